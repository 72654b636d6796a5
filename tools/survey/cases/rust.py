"""The Rust library: the nested queries of `compare_collections.py`, and programs on its table of items."""

import shlex
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
from compare_collections import QUERIES, load

from ..model import Case, Outcome, Trial, columns, timed

TOTALS = 'select "order", sum(price) as v from items group by all', "sum(v)"
# As `QUERIES`. Of several statements, the last gives the result.
PROGRAMS = {
    "rules": TOTALS,
    "MyriaL": TOTALS,
    "a_table_from_vectors": (
        "create or replace table t as from items; select count(*) as v from t",
        "sum(v)",
    ),
    "rows_as_tuples": ("from items", "sum(price)"),
    "a_function_of_each_row": ("select sum(price * (1 - discount)) as v from items", "sum(v)"),
    "a_hundred_look-ups": (";".join(f'from items where "order" = {key}' for key in range(100)), "count(*)"),
}


@cache
def sides(
    n: int, work: Path, threads: int, command: str
) -> tuple["subprocess.Popen[str]", duckdb.DuckDBPyConnection]:
    """Both stay loaded for all the queries. graphq ends when its input does."""
    folder = work / f"{n}-collections"
    folder.mkdir(exist_ok=True)
    database = load(n, threads, str(folder))
    words = [*shlex.split(command), str(folder), str(threads)]
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True), database


@dataclass(frozen=True)
class Query:
    name: str
    label: str

    def run(self, trial: Trial) -> Outcome:
        graphq, database = sides(trial.inputs.n, trial.inputs.work, trial.threads, trial.library)
        if self.label == "graphq":
            assert graphq.stdin and graphq.stdout
            print(self.name, file=graphq.stdin, flush=True)
            seconds, digest = map(float, graphq.stdout.readline().split())
        else:
            query, total = (QUERIES | PROGRAMS)[self.name]
            seconds, rows = timed(lambda: database.sql(query).to_arrow_table())
            [(digest,)] = database.from_arrow(rows).aggregate(total).fetchall()
        return Outcome(seconds, columns([float(digest or 0)]))


CASES = [
    Case(f"{interface}: {name.replace('_', ' ')}", Query(name, "graphq"), Query(name, "DuckDB"), 200_000)
    for interface, names in [("collections", QUERIES), ("Rust", PROGRAMS)]
    for name in names
]
