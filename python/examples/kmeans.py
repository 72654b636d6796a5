# k-means finds the two factions of a karate club. A member is the point whose coordinates are the hops
# to each other member. The data is Wayne Zachary's: see datasets/README.md.
#
#     python -m graphq python/examples/kmeans.py

import networkx as nx

import graphq
from graphq import returns


@returns(float, batch=True)
def squared_gap(points, centers):
    return ((points - centers) ** 2).sum(axis=1)


club = nx.karate_club_graph()
hops = nx.floyd_warshall_numpy(club, weight=None)
instructor, president, passes = 0, 33, 10

`Point(int member, double[] place).
 Center(int cluster, int pass:iter, Avg[] mean).
 Nearest(int member, int pass:iter, ArgMin cluster) sortby member.`

graphq.default_engine().load("Point", {"member": list(club), "place": hops})

`Center(0, 0, $avg(p)) :- Point($instructor, p).
 Center(1, 0, $avg(p)) :- Point($president, p).`

for t in range(passes):
    `Nearest(m, $t+1, $argmin(c, d)) :- Point(m, p), Center(c, $t, mean), d = $squared_gap(p, mean).`
    `Center(c, $t+1, $avg(p)) :- Point(m, p), Nearest(m, $t+1, pick), c = pick.value.`

for member, _, cluster in `Nearest(m, $passes, c)`:
    print(f"{member}\t{cluster}\t{club.nodes[member]['club']}")
