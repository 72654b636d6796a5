"""Graphs from graphs, against networkx, and a graph's ways out to other packages."""

import pickle
from datetime import UTC, datetime
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphq


def random_graph(kind, seed):
    """It has loops, isolated vertices, parallel edges if it can, and attributes that some lack."""
    random, graph = np.random.default_rng(seed), kind()
    for node in range(30):
        graph.add_node(node * 3, **({"city": f"c{node % 4}"} if node % 5 else {}))
    for source, target, weight in random.integers(0, 26, (32, 3)).tolist():
        for copy in range(1 + (weight % 4 == 0)):
            toll = {"toll": weight / 2 + copy} if weight % 3 else {}
            graph.add_edge(source * 3, target * 3, weight=weight + 1, **toll)
    return graph


def contents(graph):
    ends = tuple if graph.is_directed() else sorted
    edges = sorted((*ends((a, b)), sorted(own.items())) for a, b, own in graph.edges(data=True))
    return graph.is_directed(), dict(graph.nodes(data=True)), edges


def assert_same(ours, theirs):
    assert contents(ours.to_networkx()) == contents(theirs)


@pytest.fixture(params=[nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def theirs(request):
    return random_graph(request.param, seed=1)


@pytest.fixture
def ours(theirs):
    return graphq.Graph(theirs)


def test_a_graph_goes_to_networkx_and_igraph_and_back(ours, theirs):
    assert_same(ours, theirs)
    assert type(ours.to_networkx()) is type(theirs)
    other = ours.to_igraph()
    assert other.vs["name"] == list(theirs) and other.ecount() == theirs.number_of_edges()
    assert_same(graphq.Graph(other), theirs)


@pytest.mark.parametrize("weight", ["weight", None])
def test_the_matrix_is_that_of_networkx(ours, theirs, weight):
    assert (ours.to_scipy(weight) != nx.to_scipy_sparse_array(theirs, weight=weight)).nnz == 0


def test_a_matrix_needs_a_number_for_each_edge(ours):
    with pytest.raises(graphq.DataError, match="an edge has no 'toll'"):
        ours.to_scipy("toll")
    with pytest.raises(graphq.UsageError, match="no property 'tol'"):
        ours.to_scipy("tol")


def test_subgraph(ours, theirs):
    chosen = list(range(0, 90, 6))
    for vertices in (chosen, set(chosen), np.array(chosen * 2), pd.DataFrame({"x": 0.5, "vertex": chosen})):
        assert_same(ours.subgraph(vertices), theirs.subgraph(chosen))
    assert ours.subgraph([]).info["vertices"] == 0
    with pytest.raises(graphq.DataError, match='no vertex "3"'):
        ours.subgraph(["3"])


def test_edges_by_a_condition_or_a_mask(ours, theirs):
    def kept(test):
        graph = type(theirs)()
        graph.add_edges_from(edge for edge in theirs.edges(data=True) if test(edge[2]))
        graph.add_nodes_from((node, theirs.nodes[node]) for node in list(graph))
        return graph

    heavy = kept(lambda edge: edge["weight"] > 9)
    assert_same(ours.edge_subgraph('weight > $least, "toll" != ""', least=9), heavy)
    assert_same(ours.edge_subgraph(ours.edges()["weight"] > 9), heavy)
    assert_same(ours.edge_subgraph("toll < 6"), kept(lambda edge: edge.get("toll", 6) < 6))
    heavy.add_nodes_from(theirs.nodes(data=True))
    assert_same(ours.filter_edges("weight > 9"), heavy)


def test_a_wrong_condition_is_refused(ours):
    with pytest.raises(graphq.ProgramError, match="wieght"):
        ours.filter_edges("toll > 0, wieght > 9")
    with pytest.raises(graphq.ProgramError, match="their columns are source, target, weight, toll"):
        ours.filter_edges("wieght = 9")
    with pytest.raises(graphq.ProgramError, match="no column `wieght`"):
        ours.filter_edges("toll > 0, wieght = 9")
    with pytest.raises(graphq.ProgramError, match="no parameter `most`"):
        ours.filter_edges("weight > 9", most=1)
    with pytest.raises(graphq.DataError, match="the mask has 2 items"):
        ours.filter_edges([True, False])
    with pytest.raises(graphq.DataError, match="cannot be read as bool"):
        ours.filter_edges(ours.edges()["weight"])


def test_a_condition_on_times_and_money():
    times = [datetime(2024, month, 1, tzinfo=UTC) for month in (1, 2, 3)]
    amounts = [Decimal("0.10"), Decimal("0.20"), Decimal("0.30")]
    payments = graphq.Graph({"source": [1, 1, 2], "target": [2, 2, 3], "at": times, "amount": amounts})
    late = payments.filter_edges("at >= $since, amount < 0.30", since=times[1])
    assert list(late.edges()) == [(1, 2, amounts[1], times[1])]


def test_largest_component_and_reverse(ours, theirs):
    weak = nx.connected_components(theirs.to_undirected())
    assert_same(ours.largest_component(), theirs.subgraph(max(weak, key=len)))
    strong = nx.strongly_connected_components(theirs.to_directed())
    largest = max(strong, key=lambda members: (len(members), -min(members)))
    assert_same(ours.largest_component(strong=True), theirs.subgraph(largest))
    assert_same(ours.reverse(), theirs.reverse() if theirs.is_directed() else theirs)
    assert ours.subgraph([]).largest_component().info["vertices"] == 0


def test_projection():
    visits = nx.davis_southern_women_graph()
    for side, members in (("left", visits.graph["top"]), ("right", visits.graph["bottom"])):
        expected = nx.bipartite.weighted_projected_graph(visits, members)
        assert_same(graphq.Graph(visits).projection(side=side), expected)
        assert_same(graphq.Graph(visits).projection(members), expected)
    bought = graphq.Graph([("ann", "tea"), ("ann", "tea"), ("bob", "tea"), ("bob", "jam"), ("cy", "oil")])
    assert (
        list(bought.projection().edges()) == [("ann", "bob", 1)] and len(bought.projection().vertices()) == 3
    )
    assert list(bought.projection(side="right").edges()) == [("jam", "tea", 1)]
    with pytest.raises(graphq.Error, match="an edge joins ann and tea"):
        bought.projection(["ann", "tea"])
    with pytest.raises(graphq.DataError, match="no property `bipartite`"):
        graphq.Graph([(1, 2)], undirected=True).projection()


def test_edges_added_and_removed(ours, theirs):
    pairs = list(theirs.edges())[:5]
    theirs.remove_edges_from(pairs * 4)
    assert_same(fewer := ours.without_edges(pairs), theirs)
    theirs.add_edges_from([(87, 1, {"toll": 2, "note": "new"}), (1, 2, {"toll": 3})], weight=1)
    more = fewer.with_edges({"to": [1, 2], "from": [87, 1], "toll": [2, 3], "note": ["new", None]})
    assert_same(more, theirs)
    assert_same(more.with_edges([]).without_edges([]), theirs)
    with pytest.raises(graphq.DataError, match="no edge from 87 to 84"):
        ours.without_edges([(87, 84)])
    with pytest.raises(graphq.DataError, match="ids are integers"):
        ours.with_edges([("a", "b")])


def test_added_weights_widen_and_default_to_one():
    graph = graphq.Graph([("a", "b")]).with_edges([("b", 7, 2)]).with_edges([("c", "a", 0.5)])
    assert list(graph.edges()) == [("a", "b", 1.0), ("b", "7", 2.0), ("c", "a", 0.5)]


def test_results_become_properties(ours, theirs):
    reached = graphq.bfs(ours, 3)
    nx.set_node_attributes(theirs, dict(reached), reached.columns[1])
    trusses = {(a, b): truss for a, b, truss in graphq.truss_numbers(ours) if theirs.has_edge(a, b)}
    for a, b, own in theirs.edges(data=True):
        pair = (a, b) if theirs.is_directed() else (min(a, b), max(a, b))
        own.update({"truss": trusses[pair]} if pair in trusses else {})
    rows = [{"source": a, "target": b, "truss": truss} for (a, b), truss in trusses.items()]
    assert_same(ours.with_vertex_properties(reached).with_edge_properties(rows), theirs)


def test_parallel_edges_take_values_by_position_and_conflicts_are_refused():
    graph = graphq.Graph([(1, 2, 5), (1, 2, 6), (2, 3, 7)], undirected=True)
    table = graph.edges().to_pandas().assign(twice=lambda edges: 2 * edges.weight)
    assert list(graph.with_edge_properties(table).edges()) == [(1, 2, 5, 10), (1, 2, 6, 12), (2, 3, 7, 14)]
    both_ways = {"source": [3, 2], "target": [2, 3], "x": [1, 1]}
    assert [row[3] for row in graph.with_edge_properties(both_ways).edges()] == [None, None, 1]
    with pytest.raises(graphq.DataError, match="edge from 2 to 3 has several rows"):
        graph.with_edge_properties(both_ways | {"x": [1, 2]})
    with pytest.raises(graphq.DataError, match="vertex 1 has several rows"):
        graph.with_vertex_properties({"id": [1, 1], "x": [1, 2]})
    with pytest.raises(graphq.DataError, match="each needs a weight"):
        graph.with_edge_properties([(2, 3, 9)])


def test_nodes_that_are_tuples_stay_so():
    grid = nx.grid_2d_graph(3, 3)
    corner = [(0, 0), (0, 1), (1, 0)]
    part = pickle.loads(pickle.dumps(graphq.Graph(grid).subgraph(corner)))
    assert_same(part, grid.subgraph(corner))
    assert sorted(part.nodes().values()) == corner
    assert list(part.without_edges([((0, 1), (0, 0))]).to_networkx().edges) == [((0, 0), (1, 0))]


def test_what_is_derived_cannot_replace_its_file(tmp_path):
    (path := tmp_path / "edges.csv").write_text("source,target\n1,2\n2,3\n")
    graph = graphq.Graph(path)
    for derived in (graph.edges(), graph.reverse(), graph.projection([1, 3]), graph.with_edges([(4, 5)])):
        with pytest.raises(graphq.FileError):
            derived.save(path)


def test_graphs_and_tables_pickle(ours, theirs):
    copy = pickle.loads(pickle.dumps(ours))
    assert repr(copy) == repr(ours) and dict(graphq.bfs(copy, 3)) == dict(graphq.bfs(ours, 3))
    assert_same(copy, theirs)
    rules = """T(String? s, int? n, decimal(2) d, timestamp(UTC) t, date day, double[] xs, float f) sortby f.
               T(null, 1, 1.50, "2024-01-01T10:00:00Z", "2024-02-29", xs, f)
                   :- xs = $darray(1.0), f = 0.0f / 0."""
    for table in (ours.edges(), ours.edges().head(0), graphq.pagerank(ours), graphq.run(rules)):
        copy = pickle.loads(pickle.dumps(table))
        assert (copy.name, copy.columns, copy.types) == (table.name, table.columns, table.types)
        assert repr(list(copy)) == repr(list(table))


def test_igraph_graphs_are_read_by_name_or_by_position():
    import igraph

    ring = igraph.Graph([(0, 1), (1, 2)], n=4, edge_attrs={"km": [3, 4]})
    assert [row[:2] for row in graphq.Graph(ring).edges()] == [(0, 1), (1, 2)]
    assert not graphq.Graph(ring).info["weighted"] and graphq.Graph(ring).info["vertices"] == 4
    ring.vs["name"] = list("abcd")
    assert dict(graphq.sssp(graphq.Graph(ring, weight="km"), "c")) == {"a": 7, "b": 4, "c": 0}
    ring.vs["name"] = list("aacd")
    assert [id_ for id_, _ in graphq.Graph(ring).vertices()] == [0, 1, 2, 3]
