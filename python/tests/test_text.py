"""Rows of text as other tools write them: each is read right, or refused with what settles it."""

import io
from itertools import pairwise
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import graphq

EDGES = "Edge(vertex a, vertex b, double w). ?- Edge(a, b, w)."
PAIRS = "Edge(vertex a, vertex b). ?- Edge(a, b)."


def spelled(graph: graphq.Graph) -> str:
    """`source>target:weight` for each edge, or `source-target:weight` if the graph is undirected."""
    mark = ">" if graph.info["directed"] else "-"
    rows = sorted(graphq.run(EDGES if graph.info["weighted"] else PAIRS, graph))
    kept = [row for row in rows if mark == ">" or row[0] <= row[1]]
    return " ".join(f"{a}{mark}{b}" + "".join(f":{weight:g}" for weight in rest) for a, b, *rest in kept)


def saved(folder: Path, text: str, name: str = "edges.txt") -> Path:
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def table(path: Path, declaration: str, **options: Any) -> list[tuple[Any, ...]]:
    engine = graphq.Engine()
    engine.run(f"T({declaration}) multiset.")
    engine.load("T", path, **options)
    return sorted(engine.table("T"))


UNDER_A_HEADER = [
    ("dst_host,src_host\na,b\nc,d\n", "b>a d>c"),
    ("bytes,ip.dst,ip.src\n9,1,2\n", "2>1"),
    ("start_time,end_time,end_station,start_station\n8,9,1,2\n", "2>1"),
    ("start_lat,end_lat,start_stop,end_stop\n0.5,1.5,1,2\n", "1>2"),
    ("to_account,from_user\n1,2\n", "2>1"),
    ("from_city,to_city,minutes\na,b,7\n", "a>b:7"),
    ("protein1,protein2,fusion,combined_score\na,b,0,700\n", "a>b"),
    ("id,user_a,user_b\n1,7,8\n2,8,9\n", "7>8 8>9"),
    ("user_id_1,user_id_2\n1,2\n", "1>2"),
    ("p,q,on\nx,y,1/2/2024\n", "x>y"),
    ("u,v,key,length\n1,2,0,3.5\n", "1>2:3.5"),
    ("id:END_ID(Film),:TYPE,id:START_ID(Actor),cost:int\nf,IN,a,2\n", "a>f:2"),
    ("source,target,Length [m],cost_code\n1,2,30,4\n", "1>2:30"),
    ("count,user1,user2\n5,1,2\n", "1>2"),
    ("p,q,trips_per_day\n1,2,30\n", "1>2:30"),
    ("source,target,type\n1,2,directed\n1,3,produced\n", "1>2 1>3"),
    ("Unnamed: 0,x,y\n0,5,6\n1,6,7\n", "5>6 6>7"),
    ("index,p,q\n0,5,6\n1,6,7\n", "5>6 6>7"),
    ("id,parent,weight\n1,5,2\n2,5,3\n", "1>5:2 2>5:3"),
    ("p,q,year\n1,2,2019\n", "1>2"),
    ("p,q,at\n1,2,2024-03-01\n", "1>2"),
    ("p,q,when\n1,2,1700000000\n", "1>2"),
    ("day,p,q\n1,5,6\n1,6,7\n", "5>6 6>7"),
    ("head,relation,tail\n1,0,2\n2,0,3\n", "1>2 2>3"),
    ("Source,Target,Type,Weight\na,b,Undirected,2\n", "a-b:2"),
    ("Source,Target,Type\n1,2,Directed\n3,2,Undirected\n4,4,Undirected\n", "1>2 2>3 3>2 4>4"),
    ("source,target,type\n1,2,friend\n", "1>2"),
    ("source,target\n1,2.0\n2,3.0\n", "1>2 2>3"),
]


@pytest.mark.parametrize(("text", "expected"), UNDER_A_HEADER)
def test_a_file_and_a_frame_give_one_graph(tmp_path: Path, text: str, expected: str) -> None:
    frame = pd.read_csv(io.StringIO(text))
    frame.to_parquet(tmp_path / "edges.parquet")
    for source in [
        saved(tmp_path, text, "edges.csv"),
        frame,
        pl.from_pandas(frame),
        tmp_path / "edges.parquet",
    ]:
        assert spelled(graphq.Graph(source)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("src_ip,src_port,dst_ip,dst_port\na,1,b,2\n", "cannot tell the source and target"),
        ("target_gene,regulator\n1,2\n", "cannot tell the source and target"),
        ("day,shop,sales\n1,7,30\n", "cannot tell the source and target"),
        ("id,fan,idol\n1,7,8\n2,8,9\n", r'columns=\["fan", "idol"\]'),
        ("who,did,whom\na,met,b\nb,saw,c\n", "first and third"),
        ("source,target,type\n1,2,undirected\n2,3,both\n", "`both` is no direction"),
        ("tx,p,q\n71,1,2\n72,2,3\n75,3,1\n79,1,3\n", r'columns=\["p", "q"\]'),
        ("city,a,b\na,0,1\nb,2,0\n", "adjacency matrix"),
        ("a,b,c\n0,1,1\n1,0,0\n1,0,0\n", "adjacency matrix"),
    ],
)
def test_a_file_and_a_frame_are_refused_alike(tmp_path: Path, text: str, message: str) -> None:
    for source in [saved(tmp_path, text, "edges.csv"), pd.read_csv(io.StringIO(text))]:
        with pytest.raises(graphq.DataError, match=message):
            graphq.Graph(source)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# cost,to,from\n9,1,2\n", "2>1:9"),
        ("# weight source target\n9 1 2\n", "1>2:9"),
        ("#node1\tnode2\tnote\tscore\na\tb\tx\t1\n", "a>b"),
        ("# FromNodeId\tToNodeId\tSign\n1\t2\t-1\n", "1>2:-1"),
        ("# some small graph\n1 2 3\n", "1>2:3"),
        ('"from" "to" "weight"\n"7" "a" "b" 2\n"3" "b" "c" 4\n', "a>b:2 b>c:4"),
        ("from\tto\n1\ta\tb\n2\tb\tc\n", "a>b b>c"),
        (",0,1\n0,5,6\n", "5>6"),
        ("0,1\nann,bob\n", "ann>bob"),
        ("People,,Time\np,q,minutes\na,b,5\nb,c,6\nc,a,7\n", "a>b:5 b>c:6 c>a:7"),
        ("source,target,type\n1,2,\n3,2,Undirected\n", "1>2 2>3 3>2"),
        ("a -> b\nc <- b\n", "a>b b>c"),
        ("1 -- 2 0.5\n", "1-2:0.5"),
        ("1 2 1082040961\n2 3 1082155839\n", "1>2 2>3"),
        ("1 2 20240131\n", "1>2"),
        ("1.000000e+00 2.000000e+00 5.0e-01\n2.000000e+00 1.000000e+01 1\n", "1>2:0.5 2>10:1"),
        ("from,to\n99999,1e+05\n100000,1\n", "99999>100000 100000>1"),
        ("from,to\n1.1,2.0\n2.0,3.0\n", "1.1>2.0 2.0>3.0"),
        ('from,to\n1,"NA"\n', "1>NA"),
        ("from,to\nZA,NA\n", "ZA>NA"),
        ("from to 2\nto be 1\n", "from>to:2 to>be:1"),
        ("a b\nb c,d\n", "a>b b>c,d"),
        ("a|b|0,5\nb|c|1,5\n", "a>b:0.5 b>c:1.5"),
        ("Lee, A;Ray, B\nRay, B;Lee, A\n", "Lee, A>Ray, B Ray, B>Lee, A"),
        ("src,dst,,\n1,2,,checked\n", "1>2"),
        ("1 2\n#3 4\n# later\n2 3\n", "1>2 2>3"),
        ("a b\n# later\nb c\n", "a>b b>c"),
        ("p col 3 1\nn 1 9\ne 1 3\n", "1-3"),
        ("p edge 3 1\ne 1 3 7\n", "1-3:7"),
        ("%MatrixMarket matrix coordinate real general\n% 3 3 2\n1 1 5\n2 3 6\n", "1>1:5 2>3:6"),
        ("%%MatrixMarket matrix coordinate real general\n% 9 9 9\n3 3 1\n2 3 6\n", "2>3:6"),
    ],
)
def test_what_the_file_says_is_used(tmp_path: Path, text: str, expected: str) -> None:
    assert spelled(graphq.Graph(saved(tmp_path, text))) == expected


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        ("a\tb\n#c\ta\n", ":2: .* comment", {"comments": ""}, "#c>a a>b"),
        ("%c a 1\na b 2\n", ":1: .* comment", {"comments": "%"}, "a>b:2"),
        ("#a #b\n#b #c\n", ":1: .* comment", {"comments": "%"}, "#a>#b #b>#c"),
        ("from,to\n1,2\n#3,4\n", ":3: .* comment", {"comments": "#"}, "1>2"),
        ("# links from to\n1 2 3\n", ":1: .* header", {"header": False}, "1>2:3"),
        ("from to 2\nof a 1\n", ":1: .* header", {"header": False}, "from>to:2 of>a:1"),
        ("a b 0,5\nb c 1,5\n", 'separator=" "', {"separator": " "}, "a>b:0.5 b>c:1.5"),
        ("1,2,x;y\n2,3,y;z\n", 'separator=","', {"separator": ",", "columns": [0, 1]}, "1>2 2>3"),
        ("0 7 8\n1 8 9\n2 9 7\n3 7 9\n", r"columns=\[1, 2\]", {"columns": [1, 2]}, "7>8 7>9 8>9 9>7"),
        ("1700000000 7 8\n1700000020 8 9\n", r"columns=\[1, 2\]", {"columns": [1, 2]}, "7>8 8>9"),
        ("1 2 3 4\n2 3 4\n3 4 5 6\n", ":2: .* 3 fields", {"columns": [0, 1]}, "1>2 2>3 3>4"),
        ("(1, 2)\n(2, 3)\n", "tuple", {"separator": ",", "header": False}, "(1>2) (2>3)"),
        ("1: 2\n", "colon", {"columns": [0, 1]}, "1:>2"),
        ("1,2\n#N/A,3\n", ":2: .* comment", {"comments": "#"}, "1>2"),
        ("a,b,NA\nb,c,2\n", ":1: .*`NA`", {"columns": [0, 1]}, "a>b b>c"),
    ],
)
def test_an_option_settles_what_is_unclear(
    tmp_path: Path, text: str, message: str, options: dict[str, Any], expected: str
) -> None:
    with pytest.raises(graphq.DataError, match=message):
        graphq.Graph(saved(tmp_path, text))
    assert spelled(graphq.Graph(saved(tmp_path, text), **options)) == expected


@pytest.mark.parametrize(
    ("last", "message"),
    [("5,NA,Undirected", "missing value"), ("5,1e+18,Undirected", "too large"), ("5,6,Directed", "5 to 6")],
)
def test_a_late_row_may_speak_against_the_first(tmp_path: Path, last: str, message: str) -> None:
    rows = "".join(f"{row},{row + 1},Undirected\n" for row in range(30_000))
    with pytest.raises(graphq.DataError, match=message):
        graphq.Graph(saved(tmp_path, f"source,target,type\n{rows}{last}\n"))


def test_a_header_is_no_fact(tmp_path: Path) -> None:
    pairs = "String a, String b"
    headed = saved(tmp_path, "owner,pet\nann,rex\nbob,rex\n")
    with pytest.raises(graphq.DataError, match="`header=True` or `header=False`"):
        table(headed, pairs)
    assert table(headed, pairs, header=True) == [("ann", "rex"), ("bob", "rex")]
    assert table(saved(tmp_path, "ann,rex\nbob,rex\n"), pairs) == [("ann", "rex"), ("bob", "rex")]
    assert table(saved(tmp_path, "u1,p1\nu2,p2\n"), pairs) == [("u1", "p1"), ("u2", "p2")]
    assert table(saved(tmp_path, "ann\nbob\n"), "String a") == [("ann",), ("bob",)]
    assert table(saved(tmp_path, "dst_ip,src_ip\nx,y\n"), pairs) == [("y", "x")]
    assert table(saved(tmp_path, "# b,a\nx,1\n"), "int a, String b") == [(1, "x")]


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_networkx_attributes_are_columns(tmp_path: Path, delimiter: str) -> None:
    theirs = nx.DiGraph([("a", "b", {"note": "it's {x: 1}, 'y'", "weight": np.float64(2.5)}), ("b", "c")])
    theirs.add_edge("c", "a", weight=4, path=[1, 2], km=9)
    nx.write_edgelist(theirs, tmp_path / "a", delimiter=delimiter)
    assert spelled(graphq.Graph(tmp_path / "a")) == "a>b:2.5 b>c:1 c>a:4"
    assert spelled(graphq.Graph(tmp_path / "a", columns=["target", "source", "km"])) == "a>c:9 b>a:1 c>b:1"
    nx.write_edgelist(nx.grid_2d_graph(1, 2), tmp_path / "a", delimiter=delimiter)
    assert spelled(graphq.Graph(tmp_path / "a", undirected=True)) == "(0, 0)-(0, 1)"


@pytest.mark.parametrize("comments", ["# Nodes: 3 Edges: 3\n", "% asym unweighted\n% 3 3 3\n"])
def test_a_note_tells_of_missing_edges(
    tmp_path: Path, comments: str, caplog: pytest.LogCaptureFixture
) -> None:
    graphq.Graph(saved(tmp_path, f"{comments}1 2\n2 3\n3 1\n"))
    assert "declares" not in caplog.text
    graphq.Graph(saved(tmp_path, f"{comments}1 2\n2 3\n"))
    assert "declares 3 edges, but there are 2" in caplog.text


def test_a_note_tells_of_a_lone_column_with_blank_rows(
    tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    assert table(saved(tmp_path, "a,b\n1,2\n\n3,4\n"), "int a, int b") == [(1, 2), (3, 4)]
    assert "blank" not in caplog.text
    pl.DataFrame({"a": [1, None, 3]}).write_csv(tmp_path / "a.csv")
    assert table(tmp_path / "a.csv", "int a") == [(1,), (3,)]
    assert "may be missing values" in caplog.text


def test_a_frame_of_weights_by_label_is_no_list_of_edges() -> None:
    with pytest.raises(graphq.DataError, match="adjacency matrix"):
        graphq.Graph(nx.to_pandas_adjacency(nx.Graph([("a", "b")])))


def test_mixed_directions_keep_ids_of_two_widths_integers() -> None:
    frame = pd.DataFrame({"source": [1, 2], "target": [2, 3], "type": ["Directed", "Undirected"]})
    frame = frame.astype({"source": "int32"})
    assert sorted(graphq.run(PAIRS, graphq.Graph(frame))) == [(1, 2), (2, 3), (3, 2)]


def test_a_typed_date_is_no_weight() -> None:
    frame = pd.DataFrame({"p": [1], "q": [2], "at": pd.to_datetime(["2024-03-01"])})
    assert spelled(graphq.Graph(frame)) == spelled(graphq.Graph(pl.from_pandas(frame))) == "1>2"


def test_hops_are_not_counted_while_numbers_lie_unused(tmp_path: Path) -> None:
    frame = pd.DataFrame({"source": [1, 2], "target": [2, 3], "km": pd.array([20, None], "Int64")})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    graphq.Graph(frame).save(tmp_path / "a.csr")
    graphq.Graph(tmp_path / "a.csr", undirected=True).save(tmp_path / "b.csr")
    graphq.Graph(tmp_path / "a.csv").save(tmp_path / "b.parquet")
    graphq.Graph(tmp_path / "b.parquet").save(tmp_path / "b.arrow")
    declared = "Edge(vertex a, vertex b, double w). Out(vertex a). "
    files = [tmp_path / name for name in ["a.csv", "a.parquet", "a.csr", "b.csr", "b.arrow"]]
    for graph in map(graphq.Graph, [frame, pl.from_pandas(frame), *files]):
        with pytest.raises(graphq.DataError, match="`km`"):
            graphq.run("sssp", graph, source=1)
        with pytest.raises(graphq.DataError, match="`km`"):
            graphq.run(declared + "Out(a) :- Edge(a, _, w), w > 5.", graph)
        assert sorted(graphq.run("bfs", graph, source=1)) == [(1, 0), (2, 1), (3, 2)]
        assert list(graphq.run(declared + "Out(a) :- Edge(a, 3, _), !Edge(a, a, _).", graph)) == [(2,)]
    hops = graphq.Graph(frame, columns=["source", "target"])
    assert sorted(graphq.run("sssp", hops, source=1)) == [(1, 0), (2, 1), (3, 2)]


def test_ids_and_dates_are_no_unused_numbers(tmp_path: Path) -> None:
    path = saved(tmp_path, ",Source,Target,Id,year,note\n0,1,2,17,2019,x\n")
    assert sorted(graphq.run("sssp", path, source=1)) == [(1, 0), (2, 1)]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv.gz", "\t")])
def test_pandas_reads_an_undirected_graph_as_columns(tmp_path: Path, name: str, separator: str) -> None:
    graphq.Graph([(2, 1, 5)], undirected=True).save(tmp_path / name)
    frame = pd.read_csv(tmp_path / name, sep=separator)
    assert frame.to_dict("records") == [{"source": 1, "target": 2, "weight": 5, "type": "undirected"}]
    assert spelled(graphq.Graph(tmp_path / name)) == spelled(graphq.Graph(frame)) == "1-2:5"
    assert table(tmp_path / name, "int a, int b, int c") == [(1, 2, 5)]
    older = saved(tmp_path, "# Undirected graph: each edge is listed once\nsource,target\n1,2\n", "b.csv")
    assert spelled(graphq.Graph(older)) == "1-2"


def test_gap_gets_bare_integers_or_nothing(tmp_path: Path) -> None:
    graph = graphq.Graph([(0, 1)], undirected=True)
    for name, text in [("a.el", "0 1\n1 0\n"), ("a.wel", "0 1 1\n1 0 1\n")]:
        graph.save(tmp_path / name)
        assert (tmp_path / name).read_text() == text
    unfit = [(("a", "b"), "a.el", "ids"), ((0, 1, 2), "a.el", ".wel"), ((0, 1, 0.5), "a.wel", "weights")]
    for edge, name, message in unfit:
        with pytest.raises(graphq.DataError, match=message):
            graphq.Graph([edge]).save(tmp_path / name)


MISLEADING = [
    "1",
    "2",
    "2.0",
    "NA",
    "-",
    "a,b",
    "1,5",
    "x;y",
    "#a",
    "%b",
    "source",
    "target",
    "from",
    "to",
    "(1",
    "2)",
    "[1]",
    "{}",
    "<a>",
    "->",
    "undirected",
]


@pytest.mark.parametrize("ending", ["csv", "tsv", "txt", "e"])
def test_any_names_read_back(tmp_path: Path, ending: str) -> None:
    path = tmp_path / f"a.{ending}"
    for first, second in pairwise([*MISLEADING, "1 2", "a b", "1"]):
        graph = graphq.Graph([(first, second), ("1", "2"), ("2", "3"), ("3", "4")])
        graph.save(path)
        assert spelled(graphq.Graph(path)) == spelled(graph)
        if ending != "e":
            for declaration, row in [
                ("String a", (first,)),
                ("String source, String target", (first, second)),
            ]:
                engine = graphq.Engine()
                engine.run(f"T({declaration}).")
                engine.load("T", [row])
                engine.table("T").save(path)
                assert table(path, declaration) == [row]


def test_errors_and_notes_name_keywords(tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    graph = graphq.Graph([(1, 2)], undirected=True)
    with pytest.raises(graphq.ProgramError, match="set it with `source=VALUE`"):
        graphq.run("bfs", graph)
    graph.save(tmp_path / "graph.e")
    assert "read it with `undirected=True`" in caplog.text
