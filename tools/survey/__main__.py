"""Times each case at each size, checks its answer against the peer's, and prints a Markdown table."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import duckdb
from compare_collections import GRAPHQ

from .cases import CASES
from .inputs import Inputs
from .model import SIZES, Case, Contender, Trial, fingerprint
from .report import Cell, table

# A virtual machine soon hands idle memory back to its host, and is then many times as slow to touch it.
# So runs follow one another at once: a second and a third, unless the time so far has passed these seconds.
REPEATED_BELOW = [5, 0.5]


@dataclass(frozen=True)
class Survey:
    graphq: Path
    work: Path
    threads: int
    time_limit: float
    library: str

    def time(self, contender: Contender, n: int) -> tuple[float | None, list[float]]:
        """The least seconds, unless they pass the limit, and the answer's fingerprint."""
        seconds: list[float] = []
        while True:
            with tempfile.TemporaryDirectory(dir=self.work) as scratch:
                trial = Trial(
                    Inputs(n, self.work, self.graphq),
                    Path(scratch),
                    self.threads,
                    self.time_limit,
                    self.library,
                )
                try:
                    outcome = contender.run(trial)
                except (subprocess.TimeoutExpired, TimeoutError):
                    return None, []
                seconds.append(outcome.seconds)
                if sum(seconds) > [*REPEATED_BELOW, 0][len(seconds) - 1]:
                    return min(seconds), fingerprint(outcome.answer)

    def measure(self, case: Case, size: str, usual: Cell | None) -> Cell:
        n = round(case.usual * SIZES[size])
        ours, answer = self.time(case.ours, n)
        # A library cannot be interrupted, so no peer starts what it would not finish.
        is_hopeless = size == "large" and usual and (usual.peer is None or usual.peer * 10 > self.time_limit)
        peer, expected = (None, []) if is_hopeless else self.time(case.peer, n)
        if answer and expected and not case.agrees(answer, expected):
            raise RuntimeError(f"graphq's totals are {answer}, and {case.peer.label}'s {expected}")
        return Cell(ours, peer)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="survey", description=__doc__)
    add = parser.add_argument
    add("graphq", type=Path, help="a release build of graphq")
    add("work", type=Path, help="where the inputs and the timings are kept for later runs")
    add("--only", default="", metavar="PATTERN", help="time the cases whose names have this pattern")
    add("--sizes", nargs="*", choices=SIZES, default=list(SIZES), help="with none, only print the table")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--time-limit", type=float, default=10, help="in seconds, for each run (default: 10)")
    add("--library", default=GRAPHQ, metavar="COMMAND", help="runs benches/library")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    survey = Survey(
        options.graphq.resolve(),
        options.work.resolve(),
        options.threads,
        options.time_limit,
        options.library,
    )
    survey.work.mkdir(parents=True, exist_ok=True)
    record = survey.work / "survey.json"
    earlier = json.loads(record.read_text()) if record.exists() else {}
    cells = {name: Cell(**cell) for name, cell in earlier.items()}
    cases, failures = [case for case in CASES if re.search(options.only, case.name)], 0
    for case in cases:
        for size in options.sizes:
            name = f"{case.name}, {size}"
            cells.pop(name, None)
            try:
                cells[name] = survey.measure(case, size, cells.get(f"{case.name}, usual"))
                print(f"{name}: {cells[name]}", file=sys.stderr)
            except (RuntimeError, duckdb.Error) as error:
                failures += 1
                print(f"{name}: {error}", file=sys.stderr)
            record.write_text(json.dumps({name: asdict(cell) for name, cell in cells.items()}, indent=1))
    print(table(cases, cells))
    sys.exit(f"{failures} runs failed or disagreed" if failures else 0)


if __name__ == "__main__":
    main()
