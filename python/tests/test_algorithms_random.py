"""The bundled programs that draw random numbers: their seeds, and the quality of what they draw."""

import math
from collections import Counter
from statistics import mean

import networkit
import networkx as nx
import pytest
from cases import ALL_GRAPHS, DATASETS, MADE, REAL, Case, case_of, weighted
from oracles import communities, modularity_of, sequences

import graphq

SEEDED = {
    "sample": {"samples": 10},
    "betweenness": {"samples": 3},
    "weighted_betweenness": {"samples": 3},
    "edge_betweenness": {"samples": 3},
    "closeness": {"samples": 3},
    "louvain": {},
    "leiden": {},
    "coloring": {},
    "independent_set": {},
    "matching": {},
    "random_walks": {"length": 3, "p": 4.0, "q": 0.25},
}


@pytest.fixture(scope="module")
def uneven():
    """Its weights make sums depend on their order."""
    graph = nx.powerlaw_cluster_graph(1500, 3, 0.3, 1)
    return graphq.Graph([(a, b, 1 / (1 + (a + b) % 7)) for a, b in graph.edges], undirected=True)


@pytest.mark.parametrize("program", SEEDED)
def test_a_seed_gives_the_same_rows_on_any_number_of_threads(program, uneven):
    def rows(**options):
        return sorted(getattr(graphq, program)(uneven, **SEEDED[program], **options))

    assert rows(seed=5, threads=1) == rows(seed=5, threads=4) != rows(seed=6)


@pytest.mark.parametrize(
    "program", ["louvain", "leiden", "coloring", "independent_set", "matching", "random_walks"]
)
def test_a_seed_gives_the_same_rows_without_kernels(program):
    def rows(**options):
        return sorted(getattr(graphq, program)(case_of("hubs-named").graph, **SEEDED[program], **options))

    assert rows() == rows(specialize=False)


PLANTED = {
    "clear": lambda: nx.planted_partition_graph(12, 40, 0.3, 0.01, 1),
    "faint": lambda: nx.planted_partition_graph(10, 60, 0.12, 0.012, 2),
    "weighted": lambda: weighted(nx.random_partition_graph([10, 20, 40, 80, 160], 0.2, 0.01, 3), 3),
    "caves": lambda: nx.connected_caveman_graph(60, 5),
    "lattice": lambda: nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30)),
}


def modularity_in_networkit(case, program, seed):
    graph = case.for_networkit(weighted=True)
    networkit.setNumberOfThreads(1)
    networkit.setSeed(seed, False)
    method = networkit.community.PLM if program == "louvain" else networkit.community.ParallelLeiden
    return modularity_of(case, case.by_node(method(graph).run().getPartition().getVector()))


@pytest.mark.parametrize(
    "graph", [*PLANTED, *DATASETS, *(REAL if ALL_GRAPHS else ["rome", "routers", "stanford"])]
)
@pytest.mark.parametrize("program", ["louvain", "leiden"])
def test_modularity_is_as_high_as_in_networkit(program, graph):
    case = Case.of_networkx(PLANTED[graph]()) if graph in PLANTED else case_of(graph)
    # One vertex counts for much in a small graph, so luck is averaged out.
    seeds = range(3 if len(case.nodes) < 100 else 1)
    ours = mean(modularity_of(case, communities(case, getattr(graphq, program), seed=seed)) for seed in seeds)
    assert ours >= mean(modularity_in_networkit(case, program, seed) for seed in seeds) - 0.01


@pytest.mark.parametrize("function", [graphq.louvain, graphq.leiden])
def test_the_resolution_sets_the_size_of_communities(function):
    caves = Case.of_networkx(nx.connected_caveman_graph(6, 5))
    counts = [len(set(communities(caves, function, resolution=it).values())) for it in (0.0, 1.0, 100.0)]
    assert counts == [1, 6, 30]


def test_modularity_is_that_of_networkx():
    novel = nx.les_miserables_graph()
    groups = nx.community.louvain_communities(novel, seed=0)
    expected = nx.community.modularity(novel, groups, resolution=2)
    assert list(graphq.modularity(novel, groups, resolution=2.0)) == [(pytest.approx(expected),)]


def assert_frequencies(counts, weights):
    """Each count is within five deviations of its mean. The seeds are fixed, so this never flickers."""
    draws, total = counts.total(), sum(weights.values())
    assert counts.keys() <= weights.keys()
    for outcome, weight in weights.items():
        chance = weight / total
        assert abs(counts[outcome] - draws * chance) <= 5 * math.sqrt(draws * chance * (1 - chance)) + 1


@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (0.5, 2), (4, 0.25), (1e-6, 1), (1, 1e-6), (1e6, 1e6), (1e-3, 2e-3)]
)
@pytest.mark.parametrize("directed", [False, True])
def test_walks_turn_as_in_node2vec(p, q, directed):
    edges = [(0, 1), (0, 2), (1, 2), (1, 3), (1, 4), (3, 4), (2, 0), (1, 0), (4, 0), (4, 1), (2, 2)]
    graph = (nx.DiGraph if directed else nx.Graph)(edges)
    walks = sequences(graphq.random_walks(graph, length=3, walks=1000, p=p, q=q))
    for start in graph:
        assert_frequencies(
            Counter(walk[1] for walk in walks if walk[0] == start), dict.fromkeys(graph[start], 1)
        )
    turns = Counter(tuple(walk[at : at + 3]) for walk in walks for at in (0, 1))
    for last, vertex in graph.to_directed().edges:
        biases = {it: 1 / p if it == last else 1 if it in graph[last] else 1 / q for it in graph[vertex]}
        taken = Counter({turn[2]: count for turn, count in turns.items() if turn[:2] == (last, vertex)})
        assert_frequencies(taken, biases)


def test_a_sample_favours_no_vertex():
    engine = graphq.Engine(MADE["both-ways"]())
    draws = Counter(
        vertex for seed in range(200) for (vertex,) in engine.query("sample", samples=3, seed=seed)
    )
    assert_frequencies(draws, dict.fromkeys(range(10), 1))
