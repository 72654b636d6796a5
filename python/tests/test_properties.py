"""The properties of graphs that come from data frames and from networkx."""

from datetime import datetime
from decimal import Decimal

import networkx
import pandas
import pytest
import scipy.sparse

import graphq

PAYMENTS = pandas.DataFrame(
    {
        "source": ["ann", "ann", "bob"],
        "target": ["bob", "bob", "cy"],
        "amount": [Decimal("0.10"), Decimal("0.20"), Decimal("5.00")],
        "at": pandas.to_datetime(["2024-03-01", "2024-03-02", "2024-03-03"]),
        "km": [3, 1, 4],
        "odd": [1, "one", None],
    }
)


def types(graph, owners):
    return {it["name"]: it["type"] for it in graph.info[f"{owners}_properties"]}


def rows(text, graph):
    return sorted(graphq.run(text, graph))


def test_a_frame_keeps_its_columns_in_their_types():
    people = pandas.DataFrame({"country": ["NZ"], "id": ["ann"]})
    graph = graphq.Graph(PAYMENTS, vertices=people)
    assert types(graph, "edge") == {"at": "timestamp", "km": "long", "odd": "String?"}
    assert types(graph, "vertex") == {"country": "String?"}
    latest = """Edge(vertex a, vertex b, timestamp at, decimal amount) multiset.
        Node(vertex id, String? country). Sent(String country, decimal total).
        Sent(c, $sum(x)) :- Edge(a, _, _, x), Node(a, c)."""
    assert rows(latest, graph) == [("NZ", Decimal("0.30"))]
    times = 'Edge(vertex a, vertex b, timestamp at). ?- Edge("bob", b, t).'
    assert rows(times, graph) == [("bob", "cy", datetime(2024, 3, 3))]


def test_the_weight_and_the_properties_can_be_chosen():
    graph = graphq.Graph(PAYMENTS, weight="km", properties=["amount"])
    assert types(graph, "edge") == {"amount": "decimal(2)"}
    assert dict(graphq.sssp(graph, source="ann")) == {"ann": 0, "bob": 1, "cy": 5}
    with pytest.raises(graphq.DataError, match="miles"):
        graphq.Graph(PAYMENTS, weight="miles")


def test_a_networkx_multigraph_keeps_every_edge_and_attribute():
    theirs = networkx.MultiDiGraph()
    theirs.add_node(1, name="one", id="x")
    theirs.add_edges_from([(1, 2, {"km": 3, "cost": 9}), (1, 2, {"km": 3, "type": "undirected"})])
    graph = graphq.Graph(theirs, weight="km")
    assert types(graph, "vertex") == {"name": "String?", "id_2": "String?"}
    listed = "Edge(vertex a, vertex b, long km, long? cost) multiset. ?- Edge(a, b, k, c)."
    assert set(graphq.run(listed, graph)) == {(1, 2, 3, 9), (1, 2, 3, None)}
    assert not graphq.Graph(theirs).info["weighted"]


def test_a_rectangular_matrix_is_a_bipartite_graph():
    matrix = scipy.sparse.csr_array([[1, 0, 0], [1, 1, 0]])
    with pytest.raises(graphq.DataError, match="bipartite=True"):
        graphq.Graph(matrix)
    graph = graphq.Graph(matrix, bipartite=True, undirected=True)
    assert graph.info["vertices"] == 5
    assert dict(graphq.bfs(graph, source="left:0")) == {"left:0": 0, "right:0": 1, "left:1": 2, "right:1": 3}
