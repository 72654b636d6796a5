"""Every function of the networkx back end, against networkx itself, on random graphs of all four classes."""

import inspect
import random
from collections.abc import Iterator
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import issparse

from graphq_networkx.functions import FUNCTIONS

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")

CLASSES = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
LABELS = [lambda i: i, lambda i: f"n{i}", lambda i: (i, "x"), lambda i: frozenset([i]), lambda i: i + 0.5]
WEIGHTS = {
    "none": None,
    "int": lambda chance: chance.randint(1, 4),
    "float": lambda chance: chance.uniform(0.1, 3),
    "zero": lambda chance: chance.randint(0, 2),
    "negative": lambda chance: chance.randint(-2, 9),
}


def draw(kind, nodes, edges, weights="none", *, loops=0, ring=False, acyclic=False):
    chance = random.Random(f"{kind.__name__} {nodes} {edges}")
    names = [chance.choice(LABELS)(i) for i in chance.sample(range(nodes), nodes)]
    pairs = [chance.sample(range(nodes), 2) for _ in range(edges)]
    pairs += [[chance.randrange(nodes)] * 2 for _ in range(loops)]
    pairs += [[i, (i + 1) % nodes] for i in range(nodes * ring)]
    graph = kind(name=f"{kind.__name__}-{nodes}-{edges}-{weights}")
    graph.add_nodes_from((name, {"place": i}) for i, name in enumerate(chance.sample(names, nodes)))
    for pair in pairs:
        u, v = sorted(pair) if acyclic else pair
        graph.add_edge(names[u], names[v], **{"weight": WEIGHTS[weights](chance)} if WEIGHTS[weights] else {})
    return graph


def tree(kind):
    graph = kind(name=f"{kind.__name__}-tree")
    graph.add_edges_from((i // 3, i) for i in range(1, 12))
    return graph


GRAPHS = [
    graph
    for kind in CLASSES
    for graph in (
        draw(kind, 0, 0),
        draw(kind, 1, 0, "int", loops=kind is not nx.Graph),
        draw(kind, 4, 0),
        draw(kind, 20, 22, "none", loops=2),
        draw(kind, 14, 45, "int", ring=True),
        draw(kind, 13, 25, "float", loops=3, ring=True),
        draw(kind, 12, 16, "zero"),
        draw(kind, 11, 20, "negative", acyclic=True),
        tree(kind),
    )
] + [
    draw(nx.DiGraph, 9, 30, "negative"),
    draw(nx.Graph, 16, 50, ring=True),
    draw(nx.DiGraph, 15, 50, ring=True),
]


def variants(graph, name, parameters):
    """The keywords of each call: the required ones, and then each option in turn."""
    nodes = list(graph) or ["missing"]
    first, last, some = nodes[0], nodes[-1], nodes[::3]
    numbers = {node: 1 + i % 3 for i, node in enumerate(graph)}
    required = {"source": first, "sources": some, "target": last, "n": first, "node1": first, "node2": last}
    required |= {"k": 3, "distance": 2, "communities": [set(list(graph)[i::3]) for i in range(3)]}
    base = {key: required[key] for key, it in list(parameters.items())[1:] if it.default is it.empty}
    options = [
        *({key: "missing"} for key in ("source", "target", "n", "node1", "u")),
        *({key: value} for key in ("nodes", "nbunch", "v") for value in (first, [*some, "missing"])),
        *({key: numbers} for key in ("personalization", "nstart", "dangling", "beta")),
        *({key: False} for key in ("normalized", "wf_improved", "count_zeros", "center", "data", "copy")),
        *({"source": source, "target": target, "weight": weight, "method": method}
          for source, target in ((first, None), (None, last), (first, last))
          for weight, method in ((None, "dijkstra"), ("weight", "dijkstra"), ("weight", "bellman-ford"))),
        {"weight": "weight" if "weight" in parameters and parameters["weight"].default is None else None},
        {"distance": 0 if "distance" in base else "weight"},
        {"target": first}, {"target": last}, {"target": last, "cutoff": 2}, {"u": first},
        {"cutoff": 1.5}, {"cutoff": 3}, {"cutoff": -1}, {"radius": 2, "undirected": True},
        {"k": 2}, {"k": 4}, {"k": 3, "seed": 7}, {"k": 1, "seed": 7, "endpoints": True}, {"endpoints": True},
        {"max_iter": 2}, {"alpha": 0.02}, {"tol": 1e-9}, {"resolution": 0.5}, {"communities": [some]},
        {"x": "in", "y": "out"}, {"nodelist": some[::-1]}, {"nodelist": some * 2}, {"dtype": np.float32},
        {"format": "csc"}, {"method": "unknown"},
    ]  # fmt: skip
    if name == "average_neighbor_degree":
        options = [{"source": "in+out", "target": "in"}, {"weight": "weight"}, {"nodes": some}]
    if "seed" in parameters:
        options = [{"seed": 1} | option for option in options]
    return [base, *(base | option for option in options if option.keys() <= parameters.keys())]


def outcome(function, graph, keywords, backend):
    try:
        result = function(graph, **keywords, backend=backend)
        return list(result) if isinstance(result, Iterator) else result
    except (nx.NetworkXException, ArithmeticError, KeyError, ValueError) as error:
        return error


def assert_same(ours, theirs, *, ordered=True, tolerance=1e-9):
    """Equal, and of the same types throughout."""
    assert type(ours) is type(theirs)
    if isinstance(ours, Exception):
        assert str(ours) == str(theirs)
    elif isinstance(ours, nx.Graph):
        assert nx.utils.graphs_equal(ours, theirs)
    elif issparse(ours):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours.toarray(), theirs.toarray(), rtol=1e-6)
    elif isinstance(ours, dict):
        assert list(ours) == list(theirs) if ordered else ours.keys() == theirs.keys()
        assert_same([ours[key] for key in theirs], list(theirs.values()), tolerance=tolerance)
    elif isinstance(ours, list | tuple):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other, ordered=ordered, tolerance=tolerance)
    elif isinstance(ours, float):
        assert ours == pytest.approx(theirs, rel=tolerance, abs=tolerance / 100, nan_ok=True)
    else:
        assert ours == theirs


def measured(graph, weight, result):
    """Each path becomes its ends and its length, since another as short will do."""
    if isinstance(result, dict):
        return {node: measured(graph, weight, value) for node, value in result.items()}
    if isinstance(result, tuple):
        return tuple(
            measured(graph, weight, part) if isinstance(part, dict | list) else part for part in result
        )
    if not isinstance(result, list):
        return result
    assert len(set(result)) == len(result)
    edges = [graph[u][v].values() if graph.is_multigraph() else [graph[u][v]] for u, v in pairwise(result)]
    return result[-1], sum(min(edge.get(weight, 1) for edge in parallel) for parallel in edges)


def check_search(name, graph, keywords, ours, theirs):
    is_weighted = "dijkstra" in name or "bellman" in name
    weight = keywords.get("weight", "weight" if is_weighted else None)
    if (
        isinstance(theirs, list)
        and theirs
        and isinstance(theirs[0], tuple)
        and isinstance(theirs[0][1], dict | tuple)
    ):
        assert [source for source, _ in ours] == list(graph)
        for (source, one), (_, other) in zip(ours, theirs, strict=True):
            check_search(name, graph, keywords | {"source": source}, one, other)
    elif len(graph):
        assert_same(measured(graph, weight, ours), measured(graph, weight, theirs), ordered=False)
        if isinstance(ours, dict) and "length" in name:
            assert list(ours.values()) == sorted(ours.values())
        elif isinstance(ours, dict) and keywords.get("source") is not None:
            assert {path[0] for path in ours.values()} == {keywords["source"]}
    else:
        assert ours == theirs


def check_hits(graph, ours):
    """Where the greatest singular value is repeated, networkx gives any of its vectors."""
    matrix = nx.to_numpy_array(graph)
    hubs, authorities = (np.array(list(scores.values())) for scores in ours)
    assert list(ours[0]) == list(ours[1]) == list(graph) and authorities.sum() == pytest.approx(1)
    np.testing.assert_allclose(hubs, matrix @ authorities / (matrix @ authorities).sum(), atol=1e-7)
    gain = np.linalg.norm(matrix @ authorities) / np.linalg.norm(authorities)
    assert gain == pytest.approx(np.linalg.norm(matrix, 2), rel=1e-12)


def check_communities(graph, keywords, ours):
    assert nx.community.is_partition(graph, ours) and all(type(community) is set for community in ours)
    if graph.size(keywords.get("weight", "weight")):
        settings = {key: value for key, value in keywords.items() if key != "seed"}
        theirs = nx.community.louvain_communities(graph, seed=1, **settings)
        quality = [nx.community.modularity(graph, found, **settings) for found in (ours, theirs)]
        assert quality[0] > quality[1] - 0.08


def check(name, graph, keywords, ours, theirs):
    if isinstance(ours, Exception) or isinstance(theirs, Exception):
        assert_same(ours, theirs)
    elif name == "bfs_layers":
        assert [set(layer) for layer in ours] == [set(layer) for layer in theirs]
    elif "path" in name or "dijkstra" in name or "bellman" in name:
        check_search(name, graph, keywords, ours, theirs)
    elif name == "degree_assortativity_coefficient" and np.isinf(theirs):
        assert np.isnan(ours)
    elif name == "hits" and len(graph):
        check_hits(graph, ours)
    elif name == "lowest_common_ancestor" and theirs is not None:
        above = [nx.ancestors(graph, node) | {node} for node in (keywords["node1"], keywords["node2"])]
        assert ours in above[0] & above[1] and not nx.descendants(graph, ours) & above[0] & above[1]
    elif name in ("strongly_connected_components", "attracting_components", "biconnected_components"):
        assert len(ours) == len(theirs) and all(type(part) is set and part in theirs for part in ours)
        if name == "strongly_connected_components":
            place = {node: i for i, part in enumerate(ours) for node in part}
            assert all(place[u] >= place[v] for u, v in graph.edges())
    elif name == "articulation_points" or name == "barycenter" and len(theirs) == 2:
        assert len(ours) == len(theirs) and set(ours) == set(theirs)
    else:
        assert_same(ours, theirs, ordered=name != "harmonic_centrality")


def networkx_function(name):
    modules = (nx, nx.community, nx.dag, nx.tournament)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


# networkx divides 0, or a rounding error, by 0 for a graph whose degrees are all alike.
@pytest.mark.filterwarnings("ignore::RuntimeWarning:networkx")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_answer_is_networkxs(name, caplog):
    function, answered = networkx_function(name), 0
    parameters = dict(inspect.signature(function).parameters)
    del parameters["backend"], parameters["backend_kwargs"]
    for graph in GRAPHS:
        for keywords in variants(graph, name, parameters):
            try:
                ours = outcome(function, graph, keywords, "graphq")
            except NotImplementedError:
                continue
            try:
                if name.endswith("_communities") and not isinstance(ours, Exception):
                    check_communities(graph, keywords, ours)
                elif name != "leiden_communities":
                    check(name, graph, keywords, ours, outcome(function, graph, keywords, "networkx"))
            except AssertionError as error:
                error.add_note(f"on {graph.name}, with {keywords}")
                raise
            answered += not isinstance(ours, Exception)
    assert answered >= 6
    assert not caplog.messages
