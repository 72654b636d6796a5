Creator "igraph" # note
graph [ directed 1
  node [ id 0 label "a &amp; b" name "x" graphics [ w 1 ] ]
  node [ id 1 label "c&#233;" name "y" ]
  edge [ source 0 target 1 value 2.5 km +INF ]
  edge [ source 1 target 1 directed 0 ]
]
