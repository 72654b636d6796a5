"""Graphs that networkx and igraph write read back equal."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import igraph
import networkx as nx
import pytest

import graphq

Writer = Callable[[Any, str], object]

EDGES = "Edge(vertex u, vertex v, double w). ?- Edge(u, v, w)."
NODES = "Node(vertex v). ?- Node(v)."
AWKWARD = ["a b", "x&y", "<t>", "é漢", "007", "7.0", "-", "#tag", "it's", "a,b", "[1]", "%", "node", "&amp;"]
QUOTED = ['say "hi"', "back\\slash"]


def draw(seed: int, directed: bool, weighted: bool, ids: list[Any]) -> Any:
    """The last id has no edge."""
    chance, graph = random.Random(seed), nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from(ids)
    for _ in range(3 * len(ids)):
        weight = {"weight": chance.choice([0.5, -2.0, 7.25, 1e-7, 1.0, 3e20])} if weighted else {}
        graph.add_edge(*chance.choices(ids[:-1], k=2), **weight)
    return graph


def as_json(data: Callable[[Any], object], indent: int | None = None) -> Writer:
    return lambda graph, path: Path(path).write_text(json.dumps(data(graph), indent=indent))


def by_igraph(method: str) -> Writer:
    def write(graph: Any, path: str) -> None:
        place = {node: at for at, node in enumerate(graph)}
        edges = [(place[source], place[target]) for source, target in graph.edges]
        copy = igraph.Graph(len(place), edges, directed=graph.is_directed())
        copy.vs["name"] = [str(node) for node in graph]
        if nx.is_weighted(graph):
            copy.es["weight"] = [weight for _, _, weight in graph.edges(data="weight")]
        getattr(copy, method)(path)

    return write


WRITERS: dict[str, Writer] = {
    "networkx.graphml": nx.write_graphml,
    "networkx.gexf": nx.write_gexf,
    "networkx.gml": nx.write_gml,
    "networkx.net": nx.write_pajek,
    "networkx.dot": nx.nx_pydot.write_dot,
    "edges.json": as_json(nx.node_link_data),
    "links.json": as_json(lambda graph: nx.node_link_data(graph, edges="links"), indent=1),
    "networkx.cyjs": as_json(nx.cytoscape_data),
    "igraph.graphml": by_igraph("write_graphml"),
    "igraph.gml": by_igraph("write_gml"),
    "igraph.net": by_igraph("write_pajek"),
    "igraph.dot": by_igraph("write_dot"),
}
# These writers cannot spell some ids.
LOST_IDS = {
    "igraph.dot": ["-"],
    "networkx.net": ["&amp;"],
    "igraph.net": ["&amp;"],
    "networkx.dot": ["<t>", "node"],
}


def assert_equal(read: graphq.Graph, written: Any, is_connected: bool = False) -> None:
    both_ways = written if written.is_directed() else written.to_directed()
    edges = sorted((str(u), str(v), weight) for u, v, weight in both_ways.edges(data="weight", default=1))
    nodes = [node for node in written if written.degree(node) or not is_connected]
    assert read.info["directed"] == written.is_directed()
    assert sorted((str(u), str(v), w) for u, v, w in graphq.run(EDGES, read)) == edges
    assert sorted(str(node) for (node,) in graphq.run(NODES, read)) == sorted(map(str, nodes))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_formats_with_attributes(tmp_path: Path, name: str, directed: bool, weighted: bool) -> None:
    names = [node for node in AWKWARD + QUOTED if node not in LOST_IDS.get(name, [])]
    for seed, ids in enumerate([names, list(range(-3, 300, 7))]):
        graph = draw(seed, directed, weighted, ids)
        WRITERS[name](graph, str(tmp_path / name))
        assert_equal(graphq.Graph(tmp_path / name), graph)
        assert_equal(graphq.Graph((tmp_path / name).rename(tmp_path / "no-ending")), graph)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["a.adjlist", "a.adjlist.bz2", "no-ending"])
def test_adjacency_lists(tmp_path: Path, name: str, directed: bool) -> None:
    graph = draw(1, directed, False, [node for node in AWKWARD if node not in ["a b", "a,b", "&amp;"]])
    nx.write_adjlist(graph, tmp_path / name)
    assert_equal(graphq.Graph(tmp_path / name, undirected=not directed), graph)

    graph = draw(2, directed, False, AWKWARD + QUOTED)
    nx.write_adjlist(graph, tmp_path / name, delimiter="\t")
    with pytest.raises(graphq.DataError, match="`separator`"):
        graphq.Graph(tmp_path / name)
    assert_equal(graphq.Graph(tmp_path / name, undirected=not directed, separator="\t"), graph)

    for weighted in [False, True]:
        graph = draw(3, directed, weighted, AWKWARD + QUOTED)
        nx.write_multiline_adjlist(graph, tmp_path / name)
        assert_equal(graphq.Graph(tmp_path / name, undirected=not directed), graph)


@pytest.mark.parametrize("options", [{"lines": True}, {}, {"indent": 2}])
@pytest.mark.parametrize("weighted", [False, True])
def test_records_from_pandas(tmp_path: Path, options: dict[str, Any], weighted: bool) -> None:
    graph = draw(4, True, weighted, AWKWARD + QUOTED)
    nx.to_pandas_edgelist(graph).iloc[:, ::-1].to_json(tmp_path / "a.json", orient="records", **options)
    assert_equal(graphq.Graph(tmp_path / "a.json"), graph, is_connected=True)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "networkx.dot"])
def test_a_large_file_with_little_memory(tmp_path: Path, name: str) -> None:
    """Tokens cross the reader's buffers, and the edges take several batches and spill."""
    graph = nx.gnm_random_graph(500, 40_000, seed=5, directed=True)
    nx.set_edge_attributes(graph, {edge: sum(edge) / 4 for edge in graph.edges}, "weight")
    WRITERS[name](graph, str(tmp_path / name))
    assert_equal(graphq.Graph(tmp_path / name, memory="25M"), graph)


def test_numbers_stay_numbers(tmp_path: Path) -> None:
    for name, write in {**WRITERS, "networkx.adjlist": nx.write_adjlist}.items():
        write(nx.path_graph([10, 9]), str(tmp_path / name))
        assert sorted(graphq.run(NODES, graphq.Graph(tmp_path / name))) == [(9,), (10,)], name


def test_a_format_can_be_named(tmp_path: Path) -> None:
    (tmp_path / "a").write_text("1 pp 2 3\n")
    assert_equal(graphq.Graph(tmp_path / "a", format="sif"), nx.DiGraph([(1, 2), (1, 3)]))
