"""The bundled programs agree with networkx."""

import random
from typing import Any

import networkx as nx
import pytest

import graphq


def weighted(graph: Any, seed: int) -> Any:
    chance = random.Random(seed)
    for _, _, attributes in graph.edges(data=True):
        attributes["weight"] = chance.choice([0.5, 1, 2, 7.25])
    return graph


GRAPHS = {
    "karate": nx.karate_club_graph(),
    "les-miserables": nx.les_miserables_graph(),
    "florentine": nx.florentine_families_graph(),
    "southern-women": nx.davis_southern_women_graph(),
    "krackhardt": nx.krackhardt_kite_graph(),
    "petersen": nx.petersen_graph(),
    "no-edges": nx.empty_graph(3),
    **{f"sparse-{seed}": weighted(nx.gnm_random_graph(80, 70, seed), seed) for seed in range(3)},
    **{f"directed-{seed}": weighted(nx.gnm_random_graph(60, 150, seed, True), seed) for seed in range(3)},
    **{f"hubs-{seed}": nx.powerlaw_cluster_graph(200, 3, 0.5, seed) for seed in range(2)},
    **{f"loops-{seed}": nx.DiGraph(nx.scale_free_graph(100, seed=seed)) for seed in range(2)},
}


def result(program: str, graph: graphq.Graph, **parameters: Any) -> dict[Any, Any]:
    table = graphq.run(program, graph, **parameters)
    rows = {key: value for key, value in table}
    assert len(rows) == len(table)
    return rows


def least_members(components: Any) -> dict[Any, Any]:
    return {node: min(component) for component in components for node in component}


@pytest.mark.parametrize("name", GRAPHS)
def test_results_agree(name: str) -> None:
    theirs = GRAPHS[name]
    ours, source = graphq.Graph(theirs), max(theirs, key=theirs.degree)
    directed, undirected = theirs.to_directed(), theirs.to_undirected()
    assert (ours.info["vertices"], ours.info["edges"]) == (len(theirs), theirs.number_of_edges())
    assert result("bfs", ours, source=source) == nx.shortest_path_length(theirs, source)
    assert result("sssp", ours, source=source) == nx.single_source_dijkstra_path_length(theirs, source)
    assert result("components", ours) == least_members(nx.connected_components(undirected))
    assert result("strong-components", ours) == least_members(nx.strongly_connected_components(directed))
    assert list(graphq.run("triangles", ours)) == [(sum(nx.triangles(undirected).values()) // 3,)]
    assert result("clustering", graphq.Graph(undirected)) == pytest.approx(nx.clustering(undirected))
    for program, weight in [("pagerank", None), ("weighted-pagerank", "weight")]:
        expected = nx.pagerank(theirs, 0.8, weight=weight, tol=1e-12, max_iter=1000)
        assert result(program, ours, damping=0.8) == pytest.approx(expected, abs=1e-5)


def test_parallel_edges_stay_and_can_be_summed() -> None:
    theirs = nx.MultiDiGraph([(0, 1, {"weight": 5}), (0, 1, {"weight": 2}), (0, 2), (0, 2), (2, 0), (1, 2)])
    assert result("sssp", graphq.Graph(theirs), source=0) == {0: 0, 1: 2, 2: 1}
    with pytest.raises(graphq.DataError, match="repeated rows"):
        graphq.run("weighted-pagerank", theirs)
    ranks = result("weighted-pagerank", graphq.Graph(theirs, repeats="sum"))
    assert ranks == pytest.approx(nx.pagerank(theirs, tol=1e-12, max_iter=1000), abs=1e-5)


def test_the_weight_can_be_another_attribute_or_none() -> None:
    theirs = nx.Graph([("a", "b", {"km": 3, "weight": 9})])
    assert result("sssp", graphq.Graph(theirs, weight="km"), source="b")["a"] == 3
    assert result("sssp", graphq.Graph(theirs, weight=None), source="b")["a"] == 1
    with pytest.raises(graphq.UsageError, match="no edge has"):
        graphq.Graph(theirs, weight="miles")


def test_other_labels_are_spelled_unless_two_would_merge(caplog: pytest.LogCaptureFixture) -> None:
    grid = graphq.Graph(nx.grid_2d_graph(2, 2))
    depths = result("bfs", grid, source=(0, 0))
    assert (depths["(1, 1)"], grid.nodes()["(1, 1)"]) == (2, (1, 1))
    assert "str(node)" in caplog.text
    mixed = graphq.Graph(nx.Graph([(1, "a"), ("a", 2**70)]))
    assert result("bfs", mixed, source=1) == {"1": 0, "a": 1, str(2**70): 2}
    with pytest.raises(graphq.DataError, match="the nodes 1 and '1'"):
        graphq.Graph(nx.Graph([(1, "1")]))


def test_a_graph_or_its_views_fill_a_table(engine: graphq.Engine) -> None:
    theirs = nx.Graph([(1, 2, {"weight": 3})])
    engine.run("Pair(int a, int b). Leg(int a, int b, int w). Once(int a, int b). Id(int a).")
    for table, rows in {"Pair": theirs, "Leg": theirs, "Once": theirs.edges, "Id": theirs.nodes}.items():
        engine.load(table, rows)
    assert sorted(engine.table("Pair")) == [(1, 2), (2, 1)]
    assert sorted(engine.table("Leg")) == [(1, 2, 3), (2, 1, 3)]
    assert (list(engine.table("Once")), sorted(engine.table("Id"))) == ([(1, 2)], [(1,), (2,)])
