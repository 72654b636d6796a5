# Logistic regression predicts whom each member of a karate club followed when it split, from the hops
# to its two leaders. The data is Wayne Zachary's: see datasets/README.md.
#
#     python -m graphq python/examples/logistic_regression.py

import math

import networkx as nx

import graphq
from graphq import returns


@returns(float)
def chance(weights, features):
    return 1 / (1 + math.exp(-sum(w * x for w, x in zip(weights, features, strict=True))))


@returns(list[float])
def scaled(vector, factor):
    return [factor * x for x in vector]


club = nx.karate_club_graph()
to_instructor, to_president = (nx.shortest_path_length(club, leader) for leader in (0, 33))
members = [(m, [1, to_instructor[m], to_president[m]], club.nodes[m]["club"] == "Officer") for m in club]
start, rate, passes = [0.0, 0.0, 0.0], 1 / len(members), 100

`Member(int id, double[] features, int label).
 Weights(int pass:iter, double[] weights).
 Prediction(int id, int label, double chance) sortby id.`

graphq.default_engine().load("Member", members)

`Weights(0, w) :- w = $start.`

for t in range(passes):
    `Weights($t+1, $sum(step)) :- Weights($t, step);
                               :- Weights($t, w), Member(_, x, label),
                                  step = $scaled(x, $rate * (label - $chance(w, x))).`

`Prediction(m, label, p) :- Member(m, x, label), Weights($passes, w), p = $chance(w, x).`

for member, label, p in `Prediction(m, label, p)`:
    print(f"{member}\t{label}\t{p:.6f}")
