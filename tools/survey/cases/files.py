"""Each reader and writer."""

from pathlib import Path

import networkit
import pyarrow as pa
import scipy.io
import scipy.sparse

from ..model import Case, columns
from ..ours import READING, WHOLE, WRITING, Convert, Run
from ..peers import DuckDB, Library

KEEP = "result = scan(T);"
COUNT = "e = scan(Edge); result = countall(e);"


def reading(name: str, file: str) -> Case:
    return Case(
        f"read {name}", Run(KEEP, f"--input=T=<{file}>", ".myl", phases=READING), DuckDB(f"from '<{file}>'")
    )


def writing(name: str, table: str, ending: str, usual: int = 500_000) -> Case:
    ours = Run(KEEP, f"--input=T=<{table}.parquet>", ".myl", output=f"answer{ending}", phases=WRITING)
    return Case(f"write {name}", ours, DuckDB(f"from {table}", f"answer{ending}"), usual)


def graph(name: str, file: str, peer: Library | DuckDB) -> Case:
    return Case(f"read a graph, {name}", Run(COUNT, f"<{file}>", ".myl", phases=READING), peer)


def edges(count: int) -> pa.Table:
    return columns([count])


def numbering(file: str) -> DuckDB:
    """DuckDB's nearest to a graph: the edges, between numbered ids and in order."""
    return DuckDB(f"""
        create table e as from '<{file}>';
        create table ids as select v, row_number() over () as id
                            from (select src as v from e union select dst from e);
        create table numbered as select s.id as a, t.id as b, weight from e, ids s, ids t
                                 where src = s.v and dst = t.v order by a, b;
        select count(*) from numbered""")


RANGE = "Result(long a, long b) multiset. Result(a, b) :- a = $range(0, <n>), b = a mod 1000."
RANGE_SQL = "select i, i % 1000 from range(<n>) r(i)"

CASES = [
    reading("CSV of numbers", "facts.csv"),
    reading("CSV of text", "texts.csv"),
    reading("CSV with quotes", "lines.csv"),
    reading("wide CSV", "wide.csv"),
    reading("gzip CSV", "facts.csv.gz"),
    reading("zstd CSV", "facts.csv.zst"),
    reading("Parquet of numbers", "facts.parquet"),
    reading("Parquet of text", "texts.parquet"),
    reading("wide Parquet", "wide.parquet"),
    Case(
        "read two columns of wide Parquet",
        Run(
            "t = scan(T); result = select c3, c7 from t;", "--input=T=<wide.parquet>", ".myl", phases=READING
        ),
        DuckDB("select c3, c7 from '<wide.parquet>'"),
    ),
    Case(
        "read by MyriaL's load",
        Run(
            'result = load("<facts.csv>", csv(schema(a:int, b:int, c:int, x:float), skip=1));',
            ending=".myl",
            phases=READING,
        ),
        DuckDB("from '<facts.csv>'"),
    ),
    Case(
        "read CSV into a set",
        Run(
            "Result(long id, String word, String name).", "--input=Result=<texts.csv>", ".dl", phases=READING
        ),
        DuckDB("select distinct * from '<texts.csv>'"),
    ),
    Case(
        "read lines by rules",
        Run(
            'Result(String line) multiset. Result(l) :- l = $read("<facts.csv>").',
            ending=".dl",
            phases=READING,
        ),
        DuckDB("from read_csv('<facts.csv>', header = false, sep = '|')"),
    ),
    graph("edge list", "social.csv", numbering("social.csv")),
    graph("string ids", "named.csv", numbering("named.csv")),
    graph("Parquet", "social.parquet", numbering("social.parquet")),
    graph("one hub", "hub.csv", numbering("hub.csv")),
    graph(
        "Matrix Market",
        "social.mtx",
        Library("SciPy", "social.mtx", Path, lambda path: scipy.io.mmread(path).tocsr().nnz, edges),
    ),
    graph(
        "DIMACS",
        "social.gr",
        Library(
            "SciPy, Matrix Market", "social.mtx", Path, lambda path: scipy.io.mmread(path).tocsr().nnz, edges
        ),
    ),
    graph(
        "METIS",
        "social.graph",
        Library(
            "NetworKit",
            "social.graph",
            str,
            lambda path: 2 * networkit.graphio.METISGraphReader().read(path).numberOfEdges(),
            edges,
        ),
    ),
    writing("CSV of numbers", "facts", ".csv"),
    writing("CSV with quotes", "lines", ".csv"),
    writing("wide CSV", "wide", ".csv"),
    writing("gzip CSV", "facts", ".csv.gz", 100_000),
    writing("zstd CSV", "facts", ".csv.zst"),
    writing("Parquet of numbers", "facts", ".parquet"),
    writing("Parquet of text", "texts", ".parquet"),
    writing("wide Parquet", "wide", ".parquet"),
    *(
        Case(
            f"write many rows, {name}",
            Run(RANGE, ending=".dl", output=output, phases=WHOLE),
            DuckDB(RANGE_SQL, output),
            5_000_000,
        )
        for name, output in [("CSV", "answer.csv"), ("Parquet", "answer.parquet")]
    ),
    *(
        Case(
            f"convert to {name}",
            Convert("social.csr", ending),
            DuckDB("from social", "answer.csv"),
            tolerance=1e-2,
        )
        for name, ending in [("an edge list", ".csv"), ("Matrix Market", ".mtx"), ("DIMACS", ".gr")]
    ),
]
