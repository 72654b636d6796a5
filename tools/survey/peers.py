"""The tools that a user would take instead. Loading their tables and graphs is not timed."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb
import networkit
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import scipy.sparse

from .inputs import QUERIES
from .model import Outcome, Trial, timed
from .ours import Text, spelled


def tables_in(text: str) -> list[str]:
    return sorted(QUERIES.keys() & set(re.findall(r"(?<![<\w-])\w+", text)))


@dataclass(frozen=True)
class DuckDB:
    """Statements on the tables that they name, in memory. The last gives the answer, or writes `output`."""

    statements: Text
    output: str = ""
    label: str = "DuckDB"

    def run(self, trial: Trial) -> Outcome:
        statements, output = spelled(self.statements, trial.inputs), trial.scratch / self.output
        with duckdb.connect(config={"threads": trial.threads}) as database:
            database.execute("set enable_progress_bar = false; set max_expression_depth = 100000")
            for table in tables_in(statements):
                database.execute(f"create table {table} as from '{trial.inputs.table(table)}'")
            alarm = threading.Timer(trial.time_limit, database.interrupt)
            alarm.start()
            try:
                if self.output:
                    return Outcome(
                        timed(lambda: database.sql(f"copy ({statements}) to '{output}'"))[0], output
                    )
                seconds, rows = timed(lambda: database.sql(statements).materialize())
                return Outcome(seconds, rows.to_arrow_table())
            except duckdb.InterruptException as error:
                raise TimeoutError from error
            finally:
                alarm.cancel()


@dataclass(frozen=True)
class Library:
    """`work` on what `load` makes of a file. `answer` turns its result into rows, outside the clock."""

    label: str
    file: str
    load: Callable[[Path], Any]
    work: Callable[[Any], Any]
    answer: Callable[[Any], pa.Table] = pa.table

    def run(self, trial: Trial) -> Outcome:
        loaded = self.load(trial.inputs.file(self.file))
        seconds, result = timed(lambda: self.work(loaded))
        return Outcome(seconds, self.answer(result))


def edge_arrays(path: Path) -> tuple[Any, Any, Any, int]:
    """The sources, the targets, the weights and the number of vertices."""
    sources, targets, weights = (column.to_numpy() for column in pyarrow.parquet.read_table(path).columns)
    return sources, targets, weights.astype(np.float64), int(max(sources.max(), targets.max())) + 1


@lru_cache(maxsize=3)
def matrix(path: Path) -> scipy.sparse.csr_array:
    sources, targets, weights, size = edge_arrays(path)
    return scipy.sparse.csr_array(
        (weights, (sources.astype(np.int32), targets.astype(np.int32))), (size, size)
    )


@lru_cache(maxsize=3)
def undirected_networkit(path: Path) -> networkit.Graph:
    edges = matrix(path)
    once = scipy.sparse.triu(edges + edges.T).tocoo()
    graph = networkit.Graph(edges.shape[0])
    graph.addEdges((once.row.astype(np.uint64), once.col.astype(np.uint64)))
    return graph
