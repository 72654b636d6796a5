# PageRank of the characters of Les Misérables, with a Python loop that submits one rule each pass.
# The rule is compiled once. The data is Donald Knuth's: see datasets/README.md.
#
#     python -m graphq python/examples/pagerank.py

from pathlib import Path

import graphq

novel = Path(__file__).parents[2] / "datasets/les-miserables.csv"
graphq.default_engine().bind_graph(graphq.Graph(novel, undirected=True))
damping, passes = 0.85, 60

`Node(vertex id).
 Edge(vertex source, vertex target).
 Degree(vertex id, int degree).
 Rank(vertex id, int pass:iter, double rank) sortby rank desc.`

`Degree(u, $inc(1)) :- Edge(u, _).
 Rank(v, 0, r) :- Node(v), r = 1.0 / $N.`

for t in range(passes):
    `Rank(v, $t+1, $sum(r)) :- Node(v), r = (1 - $damping) / $N;
                            :- Rank(u, $t, old), Edge(u, v), Degree(u, d), r = $damping * old / d.`

for character, _, rank in `Rank(v, $passes, r)`:
    print(f"{character}\t{rank:.6f}")
