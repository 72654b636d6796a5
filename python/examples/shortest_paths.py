# Shortest paths between the characters of Les Misérables, where a strong tie is a short one.
# The data is Donald Knuth's: see datasets/README.md.
#
#     python -m graphq python/examples/shortest_paths.py [CHARACTER]

import sys
from pathlib import Path

import graphq

source = sys.argv[1] if len(sys.argv) > 1 else "Valjean"
novel = Path(__file__).parents[2] / "datasets/les-miserables.csv"
graphq.default_engine().bind_graph(graphq.Graph(novel, undirected=True))

`Edge(vertex a, vertex b, double meetings).
 Distance(vertex character, double distance) sortby distance.`

`Distance(c, $min(d)) :- c = $source, d = 0.0;
                      :- Distance(b, so_far), Edge(b, c, meetings), d = so_far + 1 / meetings.`

for character, distance in `Distance(c, d)`:
    print(f"{character}\t{distance:.6f}")
