"""GraphML, GEXF, GML, DOT and node-link JSON, as other packages and graphq read them back."""

import gzip
import json
import math
import warnings
from datetime import UTC, date, datetime
from decimal import Decimal

import igraph
import networkx as nx
import pydot
import pytest
from conftest import python

import graphq

# pydot uses names that its parser has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore::pyparsing.warnings.PyparsingDeprecationWarning")

ENDINGS = ["graphml", "gexf", "gml", "dot", "json"]
TEXTS = [
    "007",
    "1e5",
    "<b>x</b>",
    'say "hi"',
    "a & b &amp; c",
    "C:\\new\\",
    "two\nlines\tand",
    "é 日本 😀",
    "node",
]


def read_dot(path):
    """pydot leaves strings as they are spelled."""

    def plain(word):
        if word.startswith('"'):
            return word[1:-1].replace("\\\\", "\0").replace('\\"', '"').replace("\0", "\\")
        return word if word[0].isalpha() and word not in ("true", "false") else json.loads(word)

    def attributes(item):
        return {plain(key): plain(str(value)) for key, value in item.get_attributes().items()}

    (dot,) = pydot.graph_from_dot_file(path, encoding="utf-8")
    graph = nx.MultiDiGraph() if dot.get_type() == "digraph" else nx.MultiGraph()
    graph.add_nodes_from((plain(node.get_name()), attributes(node)) for node in dot.get_nodes())
    for edge in dot.get_edges():
        graph.add_edges_from([(plain(edge.get_source()), plain(edge.get_destination()), attributes(edge))])
    return graph


def read_gexf(path):
    graph = nx.read_gexf(path)
    for node, own in graph.nodes(data=True):
        if own["label"] == node:
            del own["label"]
    return graph


def read(path):
    readers = {".graphml": nx.read_graphml, ".gexf": read_gexf, ".gml": nx.read_gml, ".dot": read_dot}
    if path.suffix == ".json":
        return nx.node_link_graph(json.loads(path.read_text("utf-8"), parse_constant=pytest.fail))
    return readers[path.suffix](path)


def contents(graph):
    ends = tuple if graph.is_directed() else sorted
    edges = [(*ends((str(a), str(b))), sorted(own.items())) for a, b, own in graph.edges(data=True)]
    return graph.is_directed(), {str(node): own for node, own in graph.nodes(data=True)}, sorted(edges)


@pytest.fixture(params=ENDINGS)
def path(request, tmp_path):
    return tmp_path / f"graph.{request.param}"


def sample(kind):
    graph = kind()
    graph.add_node("alone", size=2**40, share=1e-7, known=True)
    graph.add_nodes_from((text, {"note": text, "share": 1e22}) for text in TEXTS)
    for at, text in enumerate(TEXTS):
        graph.add_edge(text, TEXTS[at // 2], weight=at + 0.5, note=text)
    graph.add_edge("007", "1e5", weight=-2.0, lanes=3, open=False)
    graph.add_edge("007", "1e5", weight=-2.0, lanes=4)
    return graph


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_and_graphq_read_back_text_numbers_and_structure(path, kind):
    graphq.Graph(sample(kind)).save(path)
    assert contents(read(path)) == contents(sample(kind))
    assert contents(graphq.Graph(path).to_networkx()) == contents(sample(kind))


@pytest.mark.parametrize("ending", ["graphml", "gml"])
def test_igraph_reads_back(tmp_path, ending):
    original, path = sample(nx.MultiDiGraph), tmp_path / f"graph.{ending}"
    # igraph resolves none of GML's numbered references.
    original.remove_nodes_from(TEXTS[6:8] * (ending == "gml"))
    graphq.Graph(original).save(path)
    with warnings.catch_warnings(action="error"):
        found = igraph.read(str(path))

    def given(attributes):
        return {key: value for key, value in attributes.items() if value != "" and value == value}

    # In the value of an XML attribute, igraph's parser leaves an ampersand as a reference.
    ids = [id_.replace("&#38;", "&") for id_ in found.vs["id" if ending == "graphml" else "label"]]
    assert found.is_directed() and ids == sorted(original)
    for vertex, id_ in zip(found.vs, ids, strict=True):
        assert given(vertex.attributes()).items() >= original.nodes[id_].items()
    edges = [(ids[it.source], ids[it.target], it["weight"], it["note"]) for it in found.es]
    expected = [(a, b, own["weight"], own.get("note", "")) for a, b, own in original.edges(data=True)]
    assert sorted(edges) == sorted(expected)


def test_times_money_lists_and_infinity(path):
    columns = {
        "at": datetime(2024, 3, 1, 9, 30, tzinfo=UTC),
        "day": date(2024, 2, 29),
        "fee": Decimal("12.50"),
        "tags": ["a", 'b"'],
        "far": math.inf,
    }
    rows = [{"source": -1, "target": 2, **columns}]
    graphq.Graph([(-1, 2)]).with_edge_properties(rows).save(path)
    ((source, target, own),) = read(path).edges(data=True)
    assert (int(source), int(target), float(own["far"]), own["fee"]) == (-1, 2, math.inf, 12.5)
    assert (own["at"], own["day"]) == ("2024-03-01T09:30:00Z", "2024-02-29")
    assert (own["tags"] if path.suffix == ".json" else json.loads(own["tags"])) == columns["tags"]
    assert "12.50" in path.read_text()


def test_a_property_never_takes_the_place_of_an_id_or_an_edge(path, caplog):
    vertices = {"vertex": ["n0", "n1"], "id": [7, 7], "label": [1, 2], "name": ["x", "y"], "in °C": [3, 4]}
    graph = graphq.Graph([("n0", "n1")] * 2, undirected=True).with_vertex_properties(vertices)
    graph.with_edge_properties({"source": ["n0"], "target": ["n1"], "key": [1], "directed": [1]}).save(path)
    # pydot fails on any vertex with the attribute `name`.
    for found in [graphq.Graph(path).to_networkx()] + ([] if path.suffix == ".dot" else [read(path)]):
        assert list(found.edges()) == [("n0", "n1")] * 2 and not found.is_directed()
        assert sorted(map(str, found.nodes["n1"].values())) == ["2", "4", "7", "y"]
    assert "the property `key` is written as `key_`" in caplog.text


def test_the_weight_keeps_its_name_too(path):
    graphq.Graph({"source": ["a"], "target": ["b"], "km": [5]}, weight="km").save(path)
    assert list(read(path).edges(data=True)) == [("a", "b", {"weight": 5, "km": 5})]


def test_control_characters_are_kept_or_refused(path):
    graph = graphq.Graph([("a", "b")]).with_vertex_properties({"id": ["b"], "note": ["bell\a\r\0"]})
    if path.suffix in (".gml", ".json"):
        graph.save(path)
        assert read(path).nodes["b"] == {"note": "bell\a\r\0"}
    else:
        with pytest.raises(graphq.DataError, match="vertex `b`: column `note`: .* cannot hold .* U.000[07]"):
            graph.save(path)
        assert not list(path.parent.iterdir())


@pytest.mark.parametrize("edges", [[], [(69_998, 69_999)], [(n, n // 2) for n in range(1, 70_000)]])
def test_parts_join_up_also_when_compressed_or_empty(tmp_path, edges):
    graphq.Graph(edges, vertices=range(70_000)).save(tmp_path / "graph.json.gz")
    found = json.loads(gzip.decompress((tmp_path / "graph.json.gz").read_bytes()))
    assert [(edge["source"], edge["target"]) for edge in found["edges"]] == edges
    assert [node["id"] for node in found["nodes"]] == list(range(70_000))


def test_an_empty_graph(path):
    graphq.Graph([]).save(path)
    assert len(read(path)) == graphq.Graph(path).info["vertices"] == 0


@pytest.fixture
def run(tmp_path):
    (tmp_path / "roads.csv").write_text("source,target,weight,road\na,b,1,A1\nb,c,2,A2\na,c,5,A3\nc,d,1,A4\n")

    def run(program, table, *flags):
        arguments = ["run", program, "roads.csv", "--undirected", "--output", f"{table}=out.graphml", *flags]
        finished = python("-m", "graphq", *arguments, cwd=tmp_path)
        return nx.read_graphml(tmp_path / "out.graphml") if finished.returncode == 0 else finished.stderr

    return run


def test_the_command_puts_a_result_on_the_vertices(run):
    graph = run("sssp", "Distance", "--param", "source=a", "--sort", "distance", "--limit", "3")
    assert dict(graph.nodes(data="distance")) == {"a": 0, "b": 1, "c": 3, "d": None}
    assert graph.edges["a", "c"] == {"weight": 5, "road": "A3"}
    assert dict(run("components", "Component").nodes(data="component")) == dict.fromkeys("abcd", "a")
    assert run("articulation-points", "Articulation").nodes["c"] == {"articulation": True}


def test_the_command_puts_a_result_on_the_edges(run):
    forest = run("spanning-forest", "Forest")
    assert forest.edges["b", "c"] == {"weight": 2, "road": "A2", "forest_weight": 2}
    assert forest.edges["a", "c"] == {"weight": 5, "road": "A3"}
    assert [(a, b) for a, b, flag in run("bridges", "Bridge").edges(data="bridge") if flag] == [("c", "d")]


def test_other_pairs_are_a_graph_of_their_own_and_other_tables_are_refused(run, tmp_path):
    assert run("similarity", "Similar").edges["a", "d"] == {"score": 0.5}
    assert "Diameter cannot be attached to the graph" in run("diameter", "Diameter")
    with pytest.raises(graphq.DataError, match="with_vertex_properties"):
        graphq.components([(1, 2)]).save(tmp_path / "parts.gml")
    graphq.spanning_forest([(1, 2, 5)]).save(tmp_path / "forest.gml")
    assert list(nx.read_gml(tmp_path / "forest.gml").edges(data="weight")) == [("1", "2", 5)]
