"""Several files as one input: folders, partitions and patterns."""

import gzip
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from reading import edges, rows

import graphq

EDGES = [(1, 2, 1), (2, 3, 1), (3, 4, 1)]


def fill(folder: Path, files: dict[str, object]) -> Path:
    """A dict of columns is written as Parquet."""
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents, dict):
            pq.write_table(pa.table(contents), folder / name)
        else:
            (folder / name).write_bytes(contents if isinstance(contents, bytes) else str(contents).encode())
    return folder


def test_a_folder_as_spark_leaves_it(tmp_path: Path) -> None:
    files = {
        "_SUCCESS": "",
        "._SUCCESS.crc": "crc",
        ".part-1.parquet.crc": "crc",
        "part-0.parquet": {"src": [], "dst": []},
        "part-1.parquet": {"src": pa.array([1, 2], pa.int32()), "dst": [2, 3]},
        "part-2.parquet": "",
        "part-3.parquet": {"dst": [4], "note": ["new"], "src": [3]},
    }
    folder = fill(tmp_path / "edges.parquet", files)
    for source in [folder, f"{folder}/*", f"{tmp_path}/**/part-?.parquet", f"{tmp_path}/edges.*"]:
        assert edges(source) == EDGES
    assert rows("int dst", folder) == [(2,), (3,), (4,)]
    total = "t = scan(T); x = select sum(src) as s from t; dump(x);"
    assert list(graphq.run(total, inputs={"T": folder})) == [(6,)]
    with pytest.raises(graphq.DataError, match=r"part-1\.parquet: column `note`: other files have it"):
        rows("String note", folder)


@pytest.mark.parametrize(
    "save",
    [
        lambda table, folder, by: pq.write_to_dataset(table, folder, by),
        lambda table, folder, by: ds.write_dataset(
            table, folder, format="ipc", partitioning=by, partitioning_flavor="hive"
        ),
        lambda table, folder, by: pl.DataFrame(table).write_parquet(folder, partition_by=by),
        lambda table, folder, by: duckdb.from_arrow(table).write_parquet(str(folder), partition_by=by),
    ],
)
@pytest.mark.parametrize("by", [["day"], ["src"], ["weight", "day"], ["dst", "src"]])
def test_partitions_are_columns(tmp_path: Path, save: Callable[..., None], by: list[str]) -> None:
    expected = [("a/b", 2, 0.5, 1), ("c d=é", 3, 2.0, 1), ("007", 4, 0.5, 2)]
    names = ["src", "dst", "weight", "day"]
    folder = tmp_path / "out"
    save(pa.table(list(zip(*expected, strict=True)), names), folder, by)
    assert edges(folder) == sorted((src, str(dst), weight) for src, dst, weight, _ in expected)
    assert rows("String src, int dst, double weight, int day", folder) == sorted(expected)
    assert rows("int day", f"{folder}/*") == [(1,), (1,), (2,)]


def test_a_partition_is_chosen_only_by_name(tmp_path: Path) -> None:
    part = {"caller": [1], "callee": [2]}
    fill(tmp_path, {"day=5/a.parquet": part, "day=__HIVE_DEFAULT_PARTITION__/a.parquet": part})
    assert rows("int a, int b", tmp_path) == [(1, 2), (1, 2)]
    assert edges(tmp_path, columns=["caller", "callee"], repeats="merge") == [(1, 2, 1)]
    with pytest.raises(graphq.DataError, match=r"columns=\[SRC, DST\]"):
        graphq.Graph(tmp_path)
    with pytest.raises(graphq.DataError, match="column `day`: a value is missing"):
        rows("int day", tmp_path)


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark stream"),
        ("_temporary/0/part", "not finished"),
    ],
)
def test_a_table_with_a_log_is_not_its_loose_files(tmp_path: Path, marker: str, message: str) -> None:
    folder = fill(tmp_path / "table", {marker: "{}", "data/day=1/a.parquet": {"src": [1], "dst": [2]}})
    for source in ["table", "table/data", "table/data/day=1/*.parquet", "**/*.parquet", "."]:
        with pytest.raises(graphq.DataError, match=message):
            graphq.Graph(tmp_path / source)
    assert edges(folder / "data/day=1/a.parquet") == EDGES[:1]


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "dst,src\n2,1", "b.csv": "", "c.csv": "dst,src\r\n", "d.csv": "\ufeffdst,src\n3,2\n4,3\n"},
        {"a.csv": "src,dst\n", "b.csv": "src,dst\n1,2\n2,3\n3,4\n"},
        {"a.csv.gz": gzip.compress(b""), "b.csv.gz": gzip.compress(b"src,dst\n1,2\n2,3\n3,4\n")},
        {"a.json": '{"src":1,"dst":2}\n{"src":2,"dst":3}\n', "b.json": '{"dst":4,"src":3}'},
        {"a.adjlist": "1 2\n2 3\n", "b.adjlist": "3 4\n"},
        {"day=1/a.csv": "src,dst\n1,2\n", "day=2/a.csv": "src,dst\n2,3\n3,4\n"},
        {"xaa": "# 1 edge\n1 2\n", "xab": "2 3\n", "more/xac": "# 11 edge\n3 4\n"},
        {"e.1": "1 2\n2 3\n", "e.2.gz": gzip.compress(b"3 4\n")},
    ],
)
def test_text_files_are_read_as_one(tmp_path: Path, files: dict[str, object]) -> None:
    assert edges(fill(tmp_path, files)) == EDGES
    assert rows("int src, int dst", f"{tmp_path}/*") == [edge[:2] for edge in EDGES]


def test_a_later_text_file_can_widen_a_type(tmp_path: Path) -> None:
    fill(tmp_path, {"a.csv": "x\n1\n", "b.csv": "x\n2.5\n"})
    found = graphq.run("t = scan(T); dump(t);", inputs={"T": tmp_path})
    assert sorted(found) == [(1.0,), (2.5,)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "src,dst\nann,bob\n", "b.csv": "dst,src\ncy,bob\n"}, r"b\.csv:1: .* `src,dst`"),
        ({"a.csv": "src,dst\n1,2\n", "b.csv": "src,dst\n2,3\n4\n"}, r"b\.csv:3: "),
        ({"a.csv": "foo,bar\nann,bob\n", "b.csv": "foo,bar\ncy,di\n"}, "header=True"),
        ({"a.csv": "src,dst\n1,2\n", "b.parquet": {"src": [1], "dst": [2]}}, "different kinds"),
        ({"a": "1 2\n", "b": {"src": [1], "dst": [2]}}, "not a text file"),
        ({"a.gr": "p sp 2 1\na 1 2 1\n", "b.gr": "p sp 2 1\na 2 1 1\n"}, "cannot be read as one"),
        ({"a.json": "[[1, 2]]", "b.json": "[[2, 3]]"}, "cannot be read as one"),
        ({"a.gv": "digraph { 1 -> 2 }", "b.gv": "digraph { 2 -> 3 }"}, "cannot be read as one"),
        ({"a.json": '{"src":1,"dst":2}\n' * 2, "b.json": '{"src":3}\n'}, r"b\.json:1: "),
        ({"src=1/a.csv": "2,5\n", "src=2/a.csv": "3,5\n"}, "`src`"),
        ({"_SUCCESS": ""}, "no file"),
    ],
)
def test_files_that_do_not_go_together(tmp_path: Path, files: dict[str, object], message: str) -> None:
    with pytest.raises(graphq.Error, match=message):
        graphq.Graph(fill(tmp_path, files))


def test_parts_agree_on_being_undirected(tmp_path: Path) -> None:
    for name in ["a.arrow", "b.arrow"]:
        graphq.Graph([(name, "c")], undirected=True).save(tmp_path / name)
    assert not graphq.Graph(tmp_path).info["directed"]
    graphq.Graph([("c", "d")]).save(tmp_path / "c.arrow")
    with pytest.raises(graphq.DataError, match=r"c\.arrow: other files have undirected edges"):
        graphq.Graph(tmp_path)


def test_vertex_lists_lines_and_loads_may_be_in_parts(tmp_path: Path) -> None:
    fill(tmp_path, {"edges.txt": "1 2\n", "ids/a.csv": "id\n1\n2\n", "ids/b.csv": "id\n9\n"})
    assert graphq.Graph(tmp_path / "edges.txt", vertices=tmp_path / "ids").info["vertices"] == 3
    lines = graphq.run("T(String s) multiset. T(s) :- s = $read($folder).", folder=str(tmp_path / "ids"))
    assert sorted(lines) == [("1",), ("2",), ("9",), ("id",), ("id",)]
    loaded = graphq.run(f"x = load('{tmp_path}/ids/*.csv', csv(schema(id:int), skip=1)); dump(x);")
    assert sorted(loaded) == [(1,), (2,), (9,)]


def test_a_name_that_exists_is_no_pattern(tmp_path: Path) -> None:
    fill(tmp_path, {"[1]/a[1].txt": "1 2\n", "[1]/a1.txt": "2 3\n", "1/a1.txt": "3 4\n"})
    assert edges(tmp_path / "[1]/a[1].txt") == EDGES[:1]
    assert edges(tmp_path / "[1]/a*") == EDGES[:2]
    with pytest.raises(graphq.FileError, match="no file matches"):
        graphq.Graph(tmp_path / "*.csv")
