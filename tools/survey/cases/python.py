"""The Python package: data in, data out, and calls back."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import igraph
import networkx
import pandas
import polars
import pyarrow as pa
import scipy.sparse

import graphq

from ..model import Case, columns
from ..peers import Library, edge_arrays

Work = Callable[[Any], Any]


def case(
    name: str,
    table: str,
    load: Callable[[Path], Any],
    ours: Work,
    peer: tuple[str, Work],
    answer: Work,
    usual: int,
) -> Case:
    """Both sides work on what `load` makes, and `answer` takes the result of either."""
    sides = [
        Library(label, f"{table}.parquet", load, work, answer) for label, work in [("graphq", ours), peer]
    ]
    return Case(f"Python: {name}", sides[0], sides[1], usual)


def tuples(path: Path) -> list[tuple[Any, ...]]:
    return polars.read_parquet(path).rows()


def digraph(path: Path) -> Any:
    return networkx.DiGraph(row[:2] for row in tuples(path))


def texts(rows: Any) -> graphq.Engine:
    engine = graphq.Engine(backend="cpu")
    engine.run("Texts(long id, String word, String name) multiset.", inputs={"Texts": rows})
    return engine


def loaded(path: Path) -> tuple[graphq.Engine, duckdb.DuckDBPyConnection]:
    database = duckdb.connect()
    database.execute(f"create table texts as from '{path}'")
    return texts(path), database


def score(number: int, word: str) -> int:
    return number * len(word)


def scores(both: tuple[graphq.Engine, Any]) -> int:
    rules = "Total(long n). Total($sum(n)) :- Texts(id, word, _), n = $score(id, word)."
    [(total,)] = both[0].query(rules, score=graphq.returns("long")(score))
    return int(total)


def scores_in_duckdb(both: tuple[Any, duckdb.DuckDBPyConnection]) -> int:
    return sum(score(*row) for row in both[1].sql("select id, word from texts").fetchall())


def look_ups(ask: Callable[[int], Any]) -> int:
    return sum(len(list(ask(number))) for number in range(100))


def counted(count: int) -> pa.Table:
    return columns([count])


def from_rows(rows: Any) -> pa.Table:
    return columns(*zip(*rows, strict=True))


CASES = [
    case(
        "a graph from NumPy",
        "social",
        edge_arrays,
        lambda edges: graphq.Graph.from_edges(*edges[:3]).info["edges"],
        ("SciPy", lambda edges: scipy.sparse.csr_array((edges[2], edges[:2]), (edges[3],) * 2).nnz),
        counted,
        500_000,
    ),
    case(
        "a graph of names from pandas",
        "named",
        pandas.read_parquet,
        lambda frame: graphq.Graph(frame).info["edges"],
        ("igraph", lambda frame: igraph.Graph.DataFrame(frame, use_vids=False).ecount()),
        counted,
        100_000,
    ),
    case(
        "a graph from networkx",
        "social",
        digraph,
        lambda graph: graphq.Graph(graph).info["edges"],
        ("igraph", lambda graph: igraph.Graph.from_networkx(graph).ecount()),
        counted,
        10_000,
    ),
    case(
        "a table from tuples",
        "texts",
        tuples,
        lambda rows: texts(rows).table("Texts"),
        ("Polars", lambda rows: polars.DataFrame(rows, orient="row")),
        pa.table,
        100_000,
    ),
    case(
        "rows as tuples",
        "texts",
        loaded,
        lambda both: list(both[0].table("Texts")),
        ("DuckDB", lambda both: both[1].table("texts").fetchall()),
        from_rows,
        100_000,
    ),
    case(
        "rows to pandas",
        "texts",
        loaded,
        lambda both: both[0].table("Texts").to_pandas(),
        ("DuckDB", lambda both: both[1].table("texts").df()),
        pa.table,
        100_000,
    ),
    case(
        "a function of each row",
        "texts",
        loaded,
        scores,
        ("DuckDB, a loop", scores_in_duckdb),
        counted,
        100_000,
    ),
    case(
        "a hundred look-ups",
        "texts",
        loaded,
        lambda both: look_ups(lambda number: both[0].query("Texts($id, word, name)", id=number)),
        (
            "DuckDB",
            lambda both: look_ups(lambda n: both[1].execute("from texts where id = ?", [n]).fetchall()),
        ),
        counted,
        100_000,
    ),
]
