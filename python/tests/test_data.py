"""Rows in, in the forms that users have them, and out again."""

import array
import gc
import io
from collections import namedtuple
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sparse

import graphq


def loaded(declaration: str, rows: object) -> graphq.Table:
    engine = graphq.Engine()
    engine.run(f"T({declaration}) multiset.")
    engine.load("T", rows)
    return engine.table("T")


def edges(graph: object, **options: Any) -> list[tuple[Any, ...]]:
    rules = "Edge(vertex a, vertex b, double w). ?- Edge(a, b, w)."
    return sorted(graphq.run(rules, graphq.Graph(graph, **options)))


NUMBERS = [
    *(np.array([1, 0, 100], code) for code in [*"bBhHiIlLqQefdg", ">i4", ">u8", ">f8", "<i8", object]),
    np.array([1, 9, 0, 9, 100])[::2],
    np.array([100, 0, 1])[::-1],
    np.frombuffer(b"\0" + np.array([1, 0, 100]).tobytes(), np.int64, offset=1),
    np.ma.array([1, 0, 100]),
    [np.int8(1), np.float32(0), 100.0],
    [True, False, 100],
    (1, 0, 100),
    array.array("h", [1, 0, 100]),
    *(pd.Series([1, 0, 100], dtype=dtype) for dtype in ["Int64", "UInt8", "Float32", "category", object]),
    pd.Series([1, 0, 100], dtype="int16[pyarrow]"),
    pd.Series([1, 0, 100], dtype="Sparse[int]"),
    pd.Index([1, 0, 100]),
    pa.array([7, 1, 0, 100, None]).slice(1, 3),
    pa.chunked_array([[1], [], [0, 100]], pa.uint16()),
    pa.array([1, 0, 100]).dictionary_encode(),
    pl.Series([1, 0, 100], dtype=pl.UInt32),
]

WORDS = ["é", "", "a word that is too long for a view"]
STRINGS = [
    WORDS,
    *(np.array(WORDS, code) for code in "UOT"),
    *(pd.Series(WORDS, dtype=dtype) for dtype in [None, object, "category", "string[python]"]),
    *(pa.array(["x", *WORDS], ty)[1:] for ty in [pa.string(), pa.large_string(), pa.string_view()]),
    pa.chunked_array([pa.array([word]).dictionary_encode() for word in WORDS]),
    *(pl.Series(WORDS, dtype=dtype) for dtype in [pl.String(), pl.Categorical(), pl.Enum(WORDS)]),
]

MATRIX = [[1, 2], [3, 4]]
LISTS = [
    MATRIX,
    np.array(MATRIX, ">i2"),
    np.asfortranarray(MATRIX),
    pd.Series(list(np.array(MATRIX))),
    *(
        pa.array([[0, 0], *MATRIX], ty)[1:]
        for ty in [pa.list_(pa.int8()), pa.large_list(pa.float32()), pa.list_(pa.int64(), 2)]
    ),
    pl.Series(MATRIX),
]


@pytest.mark.parametrize(
    ("ty", "column", "expected"),
    [
        *((ty, column, [1, 0, 100]) for column in NUMBERS for ty in ["int", "double"]),
        *(("String", column, WORDS) for column in STRINGS),
        *(("double[]", column, MATRIX) for column in LISTS),
        ("String[]", [[], ["a"], []], [[], ["a"], []]),
        ("String[]", [[], []], [[], []]),
        ("long", [2**63 - 1, -(2**63)], [2**63 - 1, -(2**63)]),
        ("String", [], []),
        ("String", pa.array([]), []),
    ],
)
def test_a_column_keeps_its_values(ty: str, column: object, expected: list[object]) -> None:
    assert [value for (value,) in loaded(f"{ty} x", {"x": column})] == expected


COLUMNS: dict[str, Any] = {"name": ["ann", "bo"], "age": [31, 4]}
EXTRA = {"AGE": [31, 4], "unused": [None, 1.5], "Name": ["ann", "bo"]}
Person = namedtuple("Person", ["age", "name"])


@pytest.mark.parametrize(
    "rows",
    [
        [("ann", 31), ["bo", 4]],
        zip(*COLUMNS.values(), strict=True),
        {"ann": 31, "bo": 4}.items(),
        [Person(31, "ann"), Person(4, "bo")],
        [{"age": 31, "name": "ann"}, {"name": "bo", "age": 4}],
        EXTRA,
        np.array([("ann", 31), ("bo", 4)], object),
        np.array([(31, "ann"), (4, "bo")], [("age", "u1"), ("name", "U3")]),
        pd.DataFrame(EXTRA, index=[7, 3]).assign(when=pd.Timestamp(0)),
        pd.DataFrame([("ann", 31), ("bo", 4)]),
        pd.DataFrame(COLUMNS).set_index("name"),
        pd.DataFrame(COLUMNS).set_index(["age", "name"]),
        pd.DataFrame(COLUMNS).groupby("name")["age"].sum(),
        pl.DataFrame(EXTRA).with_columns(pl.Series("any", [object(), None], pl.Object)),
        pa.table(EXTRA),
        pa.concat_tables([pa.table(EXTRA)] * 2).slice(1, 2),
        pa.record_batch({"name": ["x", "ann", "bo"], "age": [0, 31, 4]})[1:],
        pa.array([None, {"name": "ann", "age": 31}, {"name": "bo", "age": 4}])[1:],
        duckdb.sql("select * from (values (31, 'ann'), (4, 'bo')) t(age, name)"),
        loaded("int age, String name", COLUMNS),
    ],
    ids=lambda rows: type(rows).__name__,
)
def test_columns_go_by_name_and_otherwise_by_position(rows: object) -> None:
    assert sorted(loaded("String name, int age", rows)) == [("ann", 31), ("bo", 4)]


@pytest.mark.parametrize(
    ("ty", "column"),
    [
        ("int", [1, 2, None]),
        ("int", [1, 2, 2.5]),
        ("int", [1, 2, "3"]),
        ("int", [1, 2, 2**31]),
        ("long", [1, 2, 2**63]),
        ("long", [1.0, 2, 2**53 + 1]),
        ("long", np.array([1, 2, 2**63], np.uint64)),
        ("long", np.ma.array([1, 2, 3], mask=[False, False, True])),
        ("long", pd.Series([1, 2, None], dtype="Int64")),
        ("long", pa.chunked_array([[1], [2, None, None]])),
        ("long", pl.Series([1, 2, None])),
        ("float", [1.0, 2.0, 1e300]),
        ("double", [1.5, 2, Decimal("0.1")]),
        ("double", [1, 2, np.complex128(1j)]),
        ("double", np.array([1, 2, np.nan, np.nan])),
        ("double[]", [[1, 2, 3], [], [4, None]]),
        ("double[]", np.array([[1, 2], [3, 4], [5, np.nan]])),
        ("double[]", pa.array([[1.0], [2.0, 3.0], [None]])),
        ("String", ["a", "b", "\ud800"]),
        *(("String", pd.Series(["a", "b", None], dtype=dtype)) for dtype in [None, object, "category"]),
        ("String", pa.array(["a", "b", None]).dictionary_encode()),
    ],
)
def test_a_bad_value_is_refused_with_its_column_and_row(ty: str, column: object) -> None:
    with pytest.raises(graphq.DataError, match="column `x` of T: row 2: "):
        loaded(f"{ty} x", {"x": column})


def holding_itself() -> list[object]:
    itself: list[object] = []
    itself.append(itself)
    return itself


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(1, 2), (3,)], "row 1: .* other columns"),
        ([(1, 2), "ab"], "row 1: .* other columns"),
        ([(1, 2, 3)], "2 columns, not 3"),
        ({"a": [1], "b": [1, 2]}, "1 and 2 rows"),
        ({"b": [1], "c": [2]}, "the table has a, b"),
        ({"a": "12", "b": "34"}, "not of type str"),
        ({"a": [holding_itself()], "b": [1]}, "no type for"),
        ({"a": np.array([0], "datetime64[ns]"), "b": [1]}, "timestamp column cannot be read as int"),
        ({"a": np.array([0], "timedelta64[ns]"), "b": [1]}, "duration column cannot be read as int"),
        ({"a": pa.array([0], pa.date32()), "b": [1]}, "date column cannot be read as int"),
        ({"a": pa.array([b"\xff"]).view(pa.string()), "b": [1]}, "UTF"),
        (pa.StructArray.from_arrays([[1], [2]], ["a", "b"], mask=pa.array([True])), "row 0"),
        ({1: 2, 3: 4}, "items"),
        ((np.arange(2), np.arange(2)), "rows or columns"),
        (np.zeros((2, 10**7), np.int8), "not 10000000"),
        (7, "type int"),
        (io.StringIO("1 2"), "give its path"),
    ],
)
def test_rows_of_the_wrong_shape_are_refused(rows: object, message: str) -> None:
    with pytest.raises(graphq.DataError, match=message):
        loaded("int a, int b", rows)


def test_a_table_does_not_change_with_the_array_that_filled_it() -> None:
    values = np.arange(3)
    table = loaded("long x", values)
    values[:] = 9
    assert list(table) == [(0,), (1,), (2,)]


def test_numbers_and_text_go_through_arrow_without_a_copy() -> None:
    given = pa.table({"x": np.arange(10_000), "s": ["some text"] * 10_000})
    table = loaded("long x, String s", given)
    back = table.to_arrow()
    for name in given.column_names:
        assert back[name].chunk(0).buffers()[-1].address == given[name].chunk(0).buffers()[-1].address
    numbers = table.to_numpy()["x"]
    assert np.shares_memory(numbers, given["x"].to_numpy()) and not numbers.flags.writeable
    del given, table, back
    gc.collect()
    assert (numbers == np.arange(10_000)).all()


def test_every_type_goes_out_in_every_form(tmp_path: Path) -> None:
    rows = {"i": [1, 2], "l": [3, 2**40], "f": [0.5, 1], "s": ["é", ""], "a": [[1.5], []], "m": MATRIX}
    declaration = "int i, long l, float f, String s, double[] a, int[] m"
    table = loaded(declaration, rows)
    assert table.types == ["int", "long", "float", "String", "double[]", "int[]"]
    assert table.to_arrow().to_pydict() == table.to_polars().to_dict(as_series=False) == rows
    frame, arrays = table.to_pandas(), table.to_numpy()
    assert frame.to_dict("list") == rows
    assert [array.dtype for array in arrays.values()] == ["i4", "i8", "f4", "O", "O", "i4"]
    assert arrays["m"].tolist() == MATRIX and [list(row) for row in arrays["a"]] == rows["a"]
    frame.loc[0, "i"] = 5
    table.save(tmp_path / "t.parquet")
    assert list(loaded(declaration, tmp_path / "t.parquet")) == list(table)
    empty = table.head(0)
    assert (empty.to_pandas().shape, empty.to_arrow().shape, len(empty.to_numpy()["m"])) == (
        (0, 6),
        (0, 6),
        0,
    )


def test_a_table_is_indexed_and_converted_without_changing_a_value() -> None:
    rows = [(2**60 + 1, 0.5, [1]), (2, 1.5, [3])]
    table = loaded("long n, float x, int[] xs", rows)
    assert (table[0], table[-1], table["x"].tolist()) == (*rows, [0.5, 1.5])
    assert table[::-1] == rows[::-1]
    assert np.asarray(table).tolist() == [list(row) for row in rows]
    assert np.asarray(loaded("int a, long b", MATRIX)).tolist() == MATRIX
    with pytest.raises(IndexError):
        table[2]
    with pytest.raises(KeyError, match="its columns are n, x, xs"):
        table["y"]


def test_iterating_gives_each_row_once() -> None:
    rows = [(number, str(number)) for number in range(10_000)]
    assert list(loaded("int n, String s", rows)) == rows


@pytest.mark.parametrize(
    "graph",
    [
        [(0, 1, 2.5), (1, 2, 0)],
        np.array([(0, 1, 2.5), (1, 2, 0)]),
        pd.DataFrame({"cost": [2.5, 0], "note": None, "to": [1, 2], "from": [0, 1]}),
        *(
            sparse.coo_array(([2, 0, 0.5], ([0, 1, 0], [1, 2, 1])), (3, 3)).asformat(form)
            for form in ["coo", "csr", "csc", "lil", "dok"]
        ),
        sparse.csr_matrix(([2.5, 0], ([0, 1], [1, 2])), (3, 3)),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_a_graph_is_built_from_any_table_or_matrix(graph: object) -> None:
    assert edges(graph) == [(0, 1, 2.5), (1, 2, 0)]


def test_the_padding_and_false_entries_of_a_matrix_are_no_edges() -> None:
    assert edges(sparse.bsr_array([[0, 2], [0, 0]], blocksize=(2, 2))) == [(0, 1, 2)]
    assert edges(sparse.coo_array(([True, False], ([0, 1], [1, 0])))) == [(0, 1, 1)]
    with pytest.raises(graphq.DataError, match="not 1 by 2"):
        graphq.Graph(sparse.csr_array([[0, 2]]))
    assert list(loaded("int row, int column, int value", sparse.csr_array([[0, 2]]))) == [(0, 1, 2)]


def test_vertices_without_edges_are_kept() -> None:
    for graph in [
        graphq.Graph(sparse.csr_array(([1], ([0], [1])), (4, 4))),
        graphq.Graph.from_edges(np.array([0], np.uint8), [1], vertices=range(4)),
        graphq.Graph([], vertices={"a", "b", "c", "d"}),
    ]:
        assert len(graphq.run("components", graph)) == graph.info["vertices"] == 4


def test_a_graphs_columns_can_be_chosen() -> None:
    table = {"1": ["a"], "0": ["b"], "x": [3], "y": [4]}
    assert edges(table, columns=["0", "1", "y"]) == edges(table, columns=[1, 0, 3]) == [("b", "a", 4)]
    assert edges(table, columns=[0, 1], undirected=True) == [("a", "b", 1), ("b", "a", 1)]
    with pytest.raises(graphq.DataError, match="cannot tell the source and target"):
        graphq.Graph(table)
    with pytest.raises(graphq.DataError, match="not 5"):
        graphq.Graph(np.zeros((2, 5), int))
    with pytest.raises(graphq.DataError, match="column `target` of the edges: row 1: 2.5"):
        graphq.Graph.from_edges([1, 2], [1, 2.5])


def test_myrial_minds_only_the_columns_that_it_uses(caplog: pytest.LogCaptureFixture) -> None:
    frame = pd.DataFrame({"note": [{}, 3], "when": pd.to_datetime([0, 1]), "n": [4, 5]}, dtype=object)

    def query(output: str) -> graphq.Table:
        return graphq.run(f"s = select {output} from scan(T) t; dump(s);", inputs={"T": frame})

    assert list(query("sum(n), count(*)")) == [(9, 2)]
    with pytest.raises(graphq.DataError, match="column `note` of T: row 0"):
        query("note")
    with pytest.raises(graphq.ProgramError):
        query("sum(note)")
    assert "has no type for {}; that column was taken for text" in caplog.text
