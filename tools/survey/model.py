"""What a case of the survey is, and how two answers are compared."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import duckdb
import pyarrow as pa

from .inputs import Inputs

T = TypeVar("T")
# Each size, as a multiple of the usual one.
SIZES = {"small": 0.01, "usual": 1.0, "large": 10.0}


@dataclass(frozen=True)
class Trial:
    """The setting of one timed run. `scratch` is an empty folder."""

    inputs: Inputs
    scratch: Path
    threads: int
    time_limit: float
    library: str
    """The command that runs `benches/library`."""


@dataclass(frozen=True)
class Outcome:
    seconds: float
    answer: Path | pa.Table
    """The rows, or a file of them."""


class Contender(Protocol):
    @property
    def label(self) -> str: ...

    def run(self, trial: Trial) -> Outcome: ...


@dataclass(frozen=True)
class Case:
    name: str
    ours: Contender
    peer: Contender
    usual: int = 500_000
    """The rows, edges, rules or statements of the usual size."""
    tolerance: float = 1e-9
    """Relative, on the totals. If infinite, only the rows are counted."""

    def agrees(self, ours: list[float], theirs: list[float]) -> bool:
        totals = zip(ours[1:], theirs[1:], strict=True)
        return ours[0] == theirs[0] and all(math.isclose(a, b, rel_tol=self.tolerance) for a, b in totals)


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def columns(*values: Any) -> pa.Table:
    return pa.table(list(values), names=[f"c{at}" for at in range(len(values))])


def fingerprint(answer: Path | pa.Table) -> list[float]:
    """The number of rows, each column's total, and a total that ties the first column to the last."""
    with duckdb.connect() as database:
        rows = database.sql(f"from '{answer}'") if isinstance(answer, Path) else database.from_arrow(answer)
        numbers = [
            f"hash(#{at}) % 1000" if str(kind) == "VARCHAR" else f"#{at}::double"
            for at, kind in enumerate(rows.types, 1)
        ]
        totals = [f"sum({number})" for number in [*numbers, f"({numbers[0]}) * ({numbers[-1]})"]]
        return [float(total or 0) for total in rows.aggregate(", ".join(["count(*)", *totals])).fetchall()[0]]
