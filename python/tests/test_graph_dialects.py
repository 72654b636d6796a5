"""Graph files as their many writers lay them out, and those that must be refused."""

import bz2
import gzip
import io
import lzma
import pickle
import sqlite3
import tarfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import graphq


def summary(path: Path, **options: Any) -> str:
    """The edges, as `a>b:2` or once as `a-b`, and then the vertices without any."""
    graph = graphq.Graph(path, **options)
    is_directed, is_weighted = graph.info["directed"], graph.info["weighted"]
    rows = graphq.run("Edge(vertex u, vertex v, double w). ?- Edge(u, v, w).", graph)
    edges = sorted((str(u), str(v), w) for u, v, w in rows if is_directed or str(u) <= str(v))
    vertices = {str(v) for (v,) in graphq.run("Node(vertex v). ?- Node(v).", graph)}
    words = [f"{u}{'>' if is_directed else '-'}{v}" + f":{w:g}" * is_weighted for u, v, w in edges]
    return " ".join(words + sorted(vertices - {end for edge in edges for end in edge[:2]}))


def saved(folder: Path, contents: str | bytes, name: str = "a") -> Path:
    (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return folder / name


READ = {
    "graphml with a default and a directed edge": (
        """<graphml><key id="w" for="edge" attr.name="weight"><default>2</default></key>
        <graph edgedefault="undirected"><edge source="a" target="b"/><edge source="b" target="b"/>
        <edge source="b" target="c" directed="true"><data key="w"> 0.5 </data></edge>
        <node id="d"><data key="name">unused</data></node></graph></graphml>""",
        "a>b:2 b>a:2 b>b:2 b>c:0.5 d",
    ),
    "graphml from yEd": (
        """<graphml xmlns:y="y"><graph edgedefault="directed">
        <node id="n0"><data key="d"><y:NodeLabel>group<y:LabelModel/></y:NodeLabel></data><graph>
        <node id="n0::n0"><data key="d"><y:NodeLabel>a &amp; <![CDATA[b]]></y:NodeLabel></data></node>
        </graph></node><edge source="n0::n0" target="n0"/></graph></graphml>""",
        "a & b>group",
    ),
    "graphml from Cytoscape": (
        """<graphml><key id="SUID" attr.name="SUID"/><key id="name" attr.name="name"/><graph>
        <node id="71"><data key="name">a</data></node><node id="72"><data key="name">b</data></node>
        <edge source="71" target="72"><data key="SUID">73</data></edge></graph></graphml>""",
        "a>b",
    ),
    "gexf is undirected and keeps its ids": (
        """<gexf><graph><nodes><node id="0" label="a"/><node id="1" label="b"/><node id="2"/></nodes>
        <edges><edge source="0" target="1"/><edge source="1" target="1" weight="3"/></edges>
        </graph></gexf>""",
        "0-1:1 1-1:3 2",
    ),
    "gexf with a weight among its attributes": (
        """<gexf><graph defaultedgetype="directed"><attributes class="edge"><attribute id="7" title="Weight"/>
        </attributes><edges><edge source="a" target="b" type="mutual"><attvalue for="7" value="4"/></edge>
        <edge source="b" target="c" weight="2"><attvalue for="7" value="2"/></edge></edges></graph></gexf>""",
        "a>b:4 b>a:4 b>c:2",
    ),
    "gml with a repeated label": (
        """Creator "x"\ngraph\n[ node [ id 1 label "a" graphics [ id 9 ] ] node [ id 2 label "a" ] # note
        edge [ value 3 target 1 source 2 graphics [ width 5 ] ] directed 1 ]""",
        "2>1:3",
    ),
    "pajek with arcs and edges": (
        'A title\n% note\n*Network n\n*Vertices 3\n2 "b c" 0.1 box\n1 a\n3 d\n'
        '*Arcs :1 "r"\n1 2 2 c Red\n*Edges\n2 3 c Red\n',
        "a>b c:2 b c>d:1 d>b c:1",
    ),
    "pajek project of lists": (
        "*vertices 4\n*Arcs\n*Edgeslist\n1 2 3\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
        "1-2 1-3 4",
    ),
    "pajek matrix": ("*Vertices 2\n*Matrix\n0 2\n3 0.0\n", "1>2:2 2>1:3"),
    "pajek two-mode matrix": ("*Vertices 3 1\n*Matrix\n0 5\n", "1-3:5 2"),
    "dot with subgraphs and defaults": (
        """/* note */ strict Digraph "g" { rankdir=LR; node [shape=box]; edge [weight=2]
        a:p:n -> {b; b "c" + "d"} [weight=-1.5]  // note
        subgraph s { edge [weight=3] e -> f } f -> e -> <g>; h [label="x\\\ny"] }""",
        "a>b:-1.5 a>cd:-1.5 e>f:3 e>g:2 f>e:2 h",
    ),
    "d3 by position": (
        '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}],\n'
        '"links": [{"source": 1, "target": 0, "value": 8}]}',
        "b>a:8 c",
    ),
    "d3 by name": (
        '{"links": [{"source": "b", "target": "a"}], "nodes": [{"name": "a"}, {"name": "b"}]}',
        "b>a",
    ),
    "ids with links by position": (
        '{"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 1, "target": 0}], "directed": false}',
        "a-b",
    ),
    "vis": (
        '{"nodes": [{"id": 1, "label": "a"}, {"id": 3}], "edges": [{"id": 9, "from": 1, "to": 2.0}]}',
        "1>2 3",
    ),
    "json graph format": (
        '{"graph": {"directed": false, "nodes": {"a": {}, "c": {}}, '
        '"edges": [{"source": "a", "target": "b"}]}}',
        "a-b c",
    ),
    "cytoscape's flat list": (
        """[{"data": {"id": "1", "SUID": 1, "name": "a"}}, {"data": {"id": "2", "SUID": 2, "name": "b"}},
        {"data": {"id": "3", "source": "2", "target": "1"}}]""",
        "b>a",
    ),
    "lines that differ from the first": (
        '{"to":"a","from":1,"w":1.5}\n{"to":-2,"from":"\\u00e9","w":2e1}\n'
        '{"to":2.0,"from":0,"w":-3}\n{"to":"b","from":1}',
        "0>2:-3 1>a:1.5 1>b:1 é>-2:20",
    ),
    "records that start with pandas' index": (
        '[{"index": 0, "a": 5, "b": 6},\n{"index": 1, "a": 6, "b": 7}]',
        "5>6 6>7",
    ),
    "lines that start with a date": (
        '{"at": "2024-03-01", "a": 5, "b": 6}\n{"at": "2024-03-02", "a": 6, "b": 7}',
        "5>6 6>7",
    ),
    "networkx's graph attributes": (
        '{"directed": true, "graph": {"type": "undirected"}, "links": [{"source": 1, "target": 2}]}',
        "1>2",
    ),
    "scipy's unsigned matrix": (
        "%%MatrixMarket matrix coordinate unsigned-integer general\n2 2 1\n1 2 3\n",
        "1>2:3",
    ),
    "markdown's table": ("| src | dst |\n|:----|----:|\n| 1 | 2 |\n| 2 | 3 |\n", "1>2 2>3"),
    "sqlcmd's underlined header": ("src,dst,cost\n---,---,----\n1,2,5\n", "1>2:5"),
    "pairs": ("[[1, 2],\n[2, 3, 0.5]]", "1>2:1 2>3:0.5"),
    "objects over several lines": (
        '{"src": 1,\n"dst": 2}\n{"dst": 3,\n"src": 2, "weight": 4}',
        "1>2:1 2>3:4",
    ),
}


@pytest.mark.parametrize("case", READ)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_is_known_by_its_content(tmp_path: Path, case: str, line_end: str) -> None:
    text, expected = READ[case]
    assert summary(saved(tmp_path, "\ufeff" + text.replace("\n", line_end))) == expected


@pytest.mark.parametrize(
    ("declared", "codec"), [("ISO-8859-1", "latin-1"), ("windows-1252", "cp1252"), ("utf-16", "utf-8")]
)
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path: Path, declared: str, codec: str) -> None:
    text = f'<?xml version="1.0" encoding="{declared}"?><gexf><graph><node id="Zürich"/></graph></gexf>'
    assert summary(saved(tmp_path, text.encode(codec))) == "Zürich"


def test_a_later_row_does_not_make_a_table_a_pajek_file(tmp_path: Path) -> None:
    assert summary(saved(tmp_path, "from\tto\na\tb\n*Vertices\t3\n")) == "*Vertices>3 a>b"
    assert summary(saved(tmp_path, "from\tto\n*Vertices\t3\n", "a.tsv")) == "*Vertices>3"
    assert summary(saved(tmp_path, "A title\nin two lines\n*Vertices 2\n*Arcs\n1 2\n", "a.net")) == "1>2"


def test_networkx_may_give_its_first_weight_late(tmp_path: Path) -> None:
    path = saved(tmp_path, "1 2 {}\n" * 40_000 + "2 3 {'weight': 2}\n")
    assert summary(path, repeats="merge") == "1>2:1 2>3:2"


def test_lists_of_neighbours(tmp_path: Path) -> None:
    assert summary(saved(tmp_path, "a b\tpp\tc\td\ne\n", "a.sif")) == "a b>c a b>d e"
    assert summary(saved(tmp_path, "# note\n1,2,3\n4\n", "a.adjlist")) == "1>2 1>3 4"
    assert summary(saved(tmp_path, "#a b\n% note\n", "a.adjlist"), comments="%") == "#a>b"
    assert summary(saved(tmp_path, "#write.py\n# GMT today\n# \na 0\nb 0\n")) == "a b"


def test_an_unused_number_does_not_become_a_count_of_hops(tmp_path: Path) -> None:
    path = saved(tmp_path, "digraph { a -> b [id=7, km=5] }")
    assert len(graphq.run("components", graphq.Graph(path))) == 2
    with pytest.raises(graphq.Error, match="`km`"):
        graphq.run("sssp", graphq.Graph(path), source="a")


def test_a_graph_is_no_vertex_list(tmp_path: Path) -> None:
    with pytest.raises(graphq.DataError, match="no list of ids"):
        graphq.Graph(saved(tmp_path, "1 2\n"), vertices=saved(tmp_path, '[{"id": 3}]', "b"))


def test_columns_choose_an_attribute(tmp_path: Path) -> None:
    path = saved(tmp_path, "digraph { a -> b [km=5, weight=heavy] }")
    assert summary(path, columns=["target", "source", "km"]) == "b>a:5"
    assert summary(path, columns=["source", "target"]) == "a>b"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("*Vertices 2\n*Edges 3\n1 2\n", "line 2 declares 3 edges, but the file has 1"),
        ('<gexf><graph><edges count="1"/></graph></gexf>', "declares 1 edge, but the file has 0"),
        ("4 3\n0 1\n1 2\n2 3\n", "may give the numbers of vertices and edges"),
        ("digraph { a -> b [weight=2]; b -> c }", "the weight is 1 for 1 edge"),
        (b'graph [ node [ id 0 label "\xe9" ] ]', "labels are not used as ids"),
    ],
)
def test_notes(tmp_path: Path, caplog: pytest.LogCaptureFixture, text: str | bytes, note: str) -> None:
    graphq.Graph(saved(tmp_path, text))
    assert note in caplog.text


REFUSED = [
    ("a", '<graphml><graph>\n<edge source="a"/>', 2, "needs a `source` and a `target`"),
    ("a", '<graphml><graph>\n<edge source="a" target="b"/>\n', 3, "cut short"),
    ("a", "<graphml><graph/>\n<graph/></graphml>", 2, "second graph"),
    ("a", "<graphml><graph>\n<hyperedge/></graph></graphml>", 2, "hyperedge"),
    ("a", '<!DOCTYPE g [<!ENTITY e SYSTEM "b">]>\n<gexf><graph><node id="&e;"/></graph></gexf>', 2, "entity"),
    ("a", '<gexf><graph>\n<edge source="a" target="b" weight="NaN"/></graph></gexf>', 2, "not a number"),
    ("a", "graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]", 2, "`2`, which is not among the vertices"),
    ("a", "graph [ node [ id 1 ]\nnode [ id 1 ] ]", 2, "two vertices have the id `1`"),
    ("a", 'graph [\nnode [ label "a ] ]', 2, "never closed"),
    ("a", "graph [\n\u00a0\u00a0node [ id 1 ] ]", 2, "no-break space"),
    ("a", "*Vertices 2\n*Arcs\n0 1\n", 3, "not a vertex from 1 to 2"),
    ("a", "*Vertices 2\n*Matrix\n0 1\n", 2, "has 2 entries"),
    ("a", "graph {\na -> b }", 2, "digraph"),
    ("a", "digraph { a -> b\n", 2, "cut short"),
    ("a", '{"source": 1, "target": 2}\n\n{"source": 1}\n', 3, "no `target`"),
    ("a", '{"source": 1, "target": 2}\n{"source": null, "target": 2}\n', 2, "`null` is not a vertex"),
    ("a", '[{"source": 1, "target": 2},\n{"source": 1,\n"target": }]', 3, "bad JSON"),
    ("a", '{"source": 1, "target": 2}\n{"source": 01, "target": 2}\n', 2, "bad JSON"),
    ("a", '{"source": 1, "target": 2}\n{"source": 1, "target": 2} 3\n', 2, "goes on after"),
    ("a", '{"name": "x", "version": "1"}', 1, "no list of `links` or `edges`"),
    ("a", '{"nodes": [{"name": "a"}],\n"links": [{"source": 0, "target": 1}]}', 2, "not among the vertices"),
    ("a", '[{"score": 0.5, "a": 5, "b": 6},\n{"score": 0.7, "a": 6, "b": 7}]', 1, "seems to hold weights"),
    ("a", "0,1,2,3,4,5\n1,2,3,4,5,0\n", 1, "a row of sources and a row of targets"),
    ("a.sif", "a pp b\na b\n", 2, "SOURCE KIND TARGET"),
    ("a.adjlist", "a b\n#c d\n", 2, "a comment or a row"),
    ("a.adjlist", "a 2\nb {}\n", 1, "more edges than follow"),
]


@pytest.mark.parametrize(("name", "text", "line", "words"), REFUSED)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_errors_give_the_line(
    tmp_path: Path, name: str, text: str, line: int, words: str, line_end: str
) -> None:
    with pytest.raises(graphq.DataError, match=f"{name}:{line}: (?s:.*){words}"):
        graphq.Graph(saved(tmp_path, text.replace("\n", line_end), name))


def test_files_fill_tables(tmp_path: Path) -> None:
    def rows(columns: str, text: str) -> list[Any]:
        variables = ", ".join(column.split()[1] for column in columns.split(", "))
        program = f"T({columns}). ?- T({variables})."
        return sorted(map(tuple, graphq.run(program, inputs={"T": saved(tmp_path, text)})))

    assert rows("int a, int b, float c", "graph { 1 -- 2 [weight=0.5] }") == [(1, 2, 0.5), (2, 1, 0.5)]
    assert rows("String a, String b", '{"target": "x", "source": 1}\n') == [("1", "x")]
    assert rows("int age, String name", '[{"name": "x", "town": null, "age": 7}]') == [(7, "x")]
    with pytest.raises(graphq.DataError, match="a:2: column `age`"):
        rows("int age, String name", '{"name": "x", "age": 7}\n{"name": "y"}\n')


def archive(kind: str, members: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, contents in members.items():
                zipped.writestr(name, contents)
        return packed.getvalue()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, contents in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            tar.addfile(member, io.BytesIO(contents))
    compressions: dict[str, Any] = {
        "tar": bytes,
        "tgz": gzip.compress,
        "tbz": bz2.compress,
        "txz": lzma.compress,
    }
    return bytes(compressions[kind](packed.getvalue()))


@pytest.mark.parametrize("kind", ["zip", "tar", "tgz", "tbz", "txz"])
def test_archives(tmp_path: Path, kind: str) -> None:
    def read(members: dict[str, bytes]) -> str:
        return summary(saved(tmp_path, archive(kind, members)))

    assert read({"README": b"x", "__MACOSX/._g.sif": b"x", "d" * 120 + "/g.sif": b"1 pp 2\n"}) == "1>2"
    assert read({"k/ent.k.name": b"x", "k/meta.k": b"x", "k/out.k": b"% sym\n1 2\n"}) == "1-2"
    assert read({"g.gml": b"graph [ node [ id 5 ] ]", "g.txt": b"About g"}) == "5"
    assert read({"g.txt.gz": gzip.compress(b"1 2\n")}) == "1>2"
    with pytest.raises(graphq.DataError, match=r"several files of data: `g\.csv`, `h\.txt`"):
        read({"g.csv": b"1,2\n", "h.txt": b"1 2\n"})
    with pytest.raises(graphq.DataError, match=r"a/g\.sif:1"):
        read({"g.sif": b"1 2\n"})
    whole = archive(kind, {"g.txt": b"".join(b"%d %d\n" % (n, n * n) for n in range(5000))})
    with pytest.raises(graphq.Error):
        graphq.Graph(saved(tmp_path, whole[: len(whole) // 2]))


def test_a_damaged_zip_is_refused(tmp_path: Path) -> None:
    with zipfile.ZipFile(tmp_path / "a", "w") as stored:
        stored.writestr("g.txt", "1 2\n")
    with pytest.raises(graphq.Error, match="checksum"):
        graphq.Graph(saved(tmp_path, (tmp_path / "a").read_bytes().replace(b"1 2\n", b"1 3\n")))


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_compressions(tmp_path: Path, compress: Any) -> None:
    whole = compress(b"1 2\n") + compress(b"2 3\n")
    assert summary(saved(tmp_path, whole)) == "1>2 2>3"
    with pytest.raises(graphq.Error):
        graphq.Graph(saved(tmp_path, whole[:-5]))


def test_other_formats_are_named(tmp_path: Path) -> None:
    database, array = sqlite3.connect(":memory:"), io.BytesIO()
    database.execute("create table edges (a, b)")
    np.save(array, np.eye(2))
    cases: list[tuple[str | bytes, str, str]] = [
        (archive("zip", {"xl/workbook.xml": b""}), "a", "Excel"),
        (database.serialize(), "a", "SQLite"),
        (gzip.compress(pickle.dumps([(1, 2)])), "a", "pickle"),
        (array.getvalue(), "a", "NumPy"),
        ("<!DOCTYPE html>\n<html>\n<p>Not Found", "a.gml", "HTML"),
        ('<?xml version="1.0"?>\n<gxl/>', "a", "GXL"),
        ("<http://a> <http://b> <http://c> .\n", "a", "RDF"),
        ("DQc\n", "a.g6", "graph6"),
    ]
    for contents, name, words in cases:
        with pytest.raises(graphq.DataError, match=f"{words}.*which graphq does not read"):
            graphq.Graph(saved(tmp_path, contents, name))
