"""Nested queries through the Rust library: those of `compare_collections.py`, at each size."""

import shlex
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
from compare_collections import QUERIES, load

from ..model import Case, Outcome, Trial, columns, timed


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
        graphq, database = sides(trial.inputs.n, trial.inputs.work, trial.threads, trial.collections)
        if self.label == "graphq":
            assert graphq.stdin and graphq.stdout
            print(self.name, file=graphq.stdin, flush=True)
            seconds, digest = map(float, graphq.stdout.readline().split())
        else:
            query, total = QUERIES[self.name]
            seconds, rows = timed(lambda: database.sql(query).to_arrow_table())
            [(digest,)] = database.from_arrow(rows).aggregate(total).fetchall()
        return Outcome(seconds, columns([float(digest or 0)]))


CASES = [
    Case(f"collections: {name.replace('_', ' ')}", Query(name, "graphq"), Query(name, "DuckDB"), 200_000)
    for name in QUERIES
]
