"""Graphs on which to run the bundled programs, each also in the forms that networkx and igraph take."""

import os
import random
from collections import defaultdict
from functools import cache, cached_property

import igraph
import networkit
import networkx as nx
import pytest
from conftest import ROOT

import graphq

REAL_FOLDER = ROOT.parent / "shared/cases/graphs"

# An unoptimized build is slow, so unless this is set each program meets only some of the real graphs.
ALL_GRAPHS = bool(os.environ.get("GRAPHQ_ALL_GRAPHS"))

# The file of each, and whether it must be told that it is undirected.
REAL = {
    "rome": ("rome99.gr", False),
    "routers": ("as20000102.txt", True),
    "stanford": ("wb-cs-stanford.mtx", False),
    "cora": ("out.subelj_cora_cora", False),
    "marvel": ("marvel-bimodal-edges.csv", True),
    "astro": ("astro-ph.graph", False),
    "enron": ("email-Enron.txt.gz", False),
    "slashdot": ("soc-Slashdot0902.txt.gz", False),
}


class Case:
    """`edges` has a source, a target and a weight for each edge, and an undirected one both ways."""

    def __init__(self, graph, nodes, edges, /, **options):
        self.graph, self.nodes, self.edges, self.options = graph, sorted(nodes), edges, options
        self.directed = graph.info["directed"]
        self.is_small = len(self.nodes) <= 300

    @classmethod
    def of_networkx(cls, graph, **options):
        edges = list(graph.to_directed().edges(data="weight", default=1))
        return cls(graphq.Graph(graph, repeats="merge"), graph, edges, **options)

    @classmethod
    def of_file(cls, path, undirected):
        graph = graphq.Graph(path, undirected=undirected, repeats="merge")
        nodes = graphq.run("Node(vertex v). ?- Node(v).", graph)["v"].tolist()
        return cls(
            graph, nodes, list(graphq.run("Edge(vertex a, vertex b, double w). ?- Edge(a, b, w).", graph))
        )

    def run(self, function, *arguments, **parameters):
        """The rows, of which no two may be equal."""
        rows = list(function(self.graph, *arguments, **parameters, **self.options))
        assert len(set(rows)) == len(rows)
        return rows

    def mapping(self, function, *arguments, **parameters):
        """The last column by the others, which must be a key."""
        rows = self.run(function, *arguments, **parameters)
        values = {row[0] if len(row) == 2 else row[:-1]: row[-1] for row in rows}
        assert len(values) == len(rows)
        return values

    def some(self, count):
        return random.Random(count).sample(self.nodes, min(count, len(self.nodes)))

    @cached_property
    def lightest(self):
        """The least weight from a source to a target."""
        return {(a, b): weight for a, b, weight in sorted(self.edges, key=lambda edge: -edge[2])}

    @cached_property
    def links(self):
        """The weights between two different vertices in either direction, with the lesser first."""
        weights = defaultdict(set)
        for a, b, weight in self.edges:
            if a != b:
                weights[(a, b) if a < b else (b, a)].add(weight)
        return dict(weights)

    @cached_property
    def simple(self):
        """For networkx, without parallel edges."""
        return self._networkx(nx.DiGraph() if self.directed else nx.Graph(), self.lightest)

    @cached_property
    def undirected(self):
        """For networkx, without direction or self loops. Of parallel edges the lightest stays."""
        return self._networkx(nx.Graph(), {pair: min(weights) for pair, weights in self.links.items()})

    @cached_property
    def places(self):
        return {node: place for place, node in enumerate(self.nodes)}

    @cached_property
    def numbered(self):
        """`simple` for igraph, in which a vertex is its place among the nodes."""
        once = {(a, b): weight for (a, b), weight in self.lightest.items() if self.directed or a <= b}
        return self._igraph(once, self.directed)

    @cached_property
    def numbered_links(self):
        """`links` for igraph. The `weight` is the least of an edge's, and `total` their sum."""
        graph = self._igraph({pair: min(weights) for pair, weights in self.links.items()}, False)
        graph.es["total"] = [sum(weights) for weights in self.links.values()]
        return graph

    def for_networkit(self, weighted=False):
        """`links`, perhaps with the sum of each one's weights."""
        graph = networkit.Graph(len(self.nodes), weighted)
        for (a, b), weights in self.links.items():
            graph.addEdge(self.places[a], self.places[b], sum(weights))
        return graph

    def by_node(self, values):
        return dict(zip(self.nodes, values, strict=True))

    def ends(self, edge):
        return tuple(self.nodes[place] for place in edge.tuple)

    def _networkx(self, graph, weights):
        graph.add_nodes_from(self.nodes)
        graph.add_weighted_edges_from((*pair, weight) for pair, weight in weights.items())
        return graph

    def _igraph(self, weights, directed):
        pairs = [(self.places[a], self.places[b]) for a, b in weights]
        return igraph.Graph(len(self.nodes), pairs, directed, edge_attrs={"weight": list(weights.values())})


def weighted(graph, seed):
    """Sums of these weights are exact, and tie often."""
    chance = random.Random(seed)
    for _, _, attributes in graph.edges(data=True):
        attributes["weight"] = chance.choice([0.5, 1, 2, 7.25])
    return graph


def named(graph):
    """The names sort otherwise than the numbers."""
    return nx.relabel_nodes(graph, lambda node: f"v{node}")


def tangled(kind, seed):
    """It has self loops, parallel edges and isolated vertices."""
    chance, graph = random.Random(seed), nx.empty_graph(range(-3, 20), kind)
    graph.add_edges_from((chance.randrange(16), chance.randrange(16)) for _ in range(50))
    graph.add_edges_from([(0, 0), (19, 19), (1, 2), (1, 2)])
    return weighted(graph, seed)


MADE = {
    "sparse": lambda: weighted(nx.gnm_random_graph(80, 90, 1), 1),
    "directed": lambda: weighted(nx.gnm_random_graph(60, 200, 2, directed=True), 2),
    "hubs-named": lambda: named(weighted(nx.powerlaw_cluster_graph(90, 4, 0.6, 3), 3)),
    "directed-named": lambda: named(nx.DiGraph(nx.scale_free_graph(70, seed=4))),
    "grid": lambda: nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 7)),
    "both-ways": lambda: nx.krackhardt_kite_graph().to_directed(),
    "tangled": lambda: tangled(nx.MultiGraph, 5),
    "tangled-directed": lambda: tangled(nx.MultiDiGraph, 6),
    "empty": nx.DiGraph,
    "no-edges": lambda: nx.empty_graph(3),
    "one-loop": lambda: nx.DiGraph([(7, 7)]),
    "one-edge": lambda: nx.Graph([("b", "a")]),
}

DATASETS = ["karate.txt", "les-miserables.csv", "florentine-families.tsv"]


@cache
def case_of(name):
    if name in MADE:
        return Case.of_networkx(MADE[name]())
    if name in DATASETS:
        return Case.of_file(ROOT / "datasets" / name, undirected=True)
    file, undirected = REAL[name]
    if not (REAL_FOLDER / file).exists():
        pytest.skip(f"{file} is not here")
    return Case.of_file(REAL_FOLDER / file, undirected)
