"""Times graphq against Ascent, FlowLog and DuckDB on recursive programs, and prints a Markdown table.

Every engine is timed from its input rows in memory to its answer in memory, and all must agree on
the number of rows. A peer runs once, and its time is kept in the work folder until that is deleted.
"""

import argparse
import json
import statistics
import subprocess
import sys
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import duckdb
import numpy as np
from workloads import WORKLOADS, Workload

HERE = Path(__file__).parent
OURS = {"graphq": [], "graphq-no-kernels": ["--no-specialize"]}
RIVALS = ["ascent", "ascent-parallel", "flowlog"]
ENGINES = [*OURS, *RIVALS, "duckdb"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    rows: int | None
    """None if the engine was stopped after `seconds`."""

    def __str__(self) -> str:
        return f"{self.seconds:.3g}" if self.rows is not None else f"> {self.seconds:.3g}"


@dataclass(frozen=True)
class Bench:
    graphq: Path
    peers: Path
    work: Path
    trials: int
    time_limit: float

    def inputs(self, workload: Workload) -> Path:
        folder = self.work / workload.name
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            partial.mkdir(parents=True, exist_ok=True)
            for table, rows in workload.tables(np.random.default_rng(1)).items():
                distinct = np.random.default_rng(2).permutation(np.unique(rows, axis=0))
                np.savetxt(partial / f"{table}.tsv", distinct, fmt="%d", delimiter="\t")
            partial.rename(folder)
        return folder

    def recorded(self, workload: Workload, engine: str) -> Timing | None:
        path = self.inputs(workload) / f"{engine}.json"
        return Timing(**json.loads(path.read_text())) if path.exists() else None

    def measure(self, workload: Workload, engine: str) -> None:
        if engine not in OURS and self.recorded(workload, engine):
            return
        try:
            if engine in OURS:
                trials = [self.run_graphq(workload, OURS[engine]) for _ in range(self.trials)]
                timing = Timing(statistics.median(trial.seconds for trial in trials), trials[0].rows)
            else:
                timing = self.run_duckdb(workload) if engine == "duckdb" else self.run_rival(workload, engine)
        except (subprocess.TimeoutExpired, duckdb.InterruptException):
            timing = Timing(self.time_limit, None)
        (self.inputs(workload) / f"{engine}.json").write_text(json.dumps(asdict(timing)))

    def output_of(self, command: list[str | Path]) -> str:
        return subprocess.check_output(command, text=True, timeout=self.time_limit)

    def run_graphq(self, workload: Workload, flags: list[str]) -> Timing:
        stats_path = self.work / "stats.json"
        command: list[str | Path] = [self.graphq, "run", HERE / "graphq" / f"{workload.program}.dl", *flags]
        for table in self.inputs(workload).glob("*.tsv"):
            command += ["--input", f"{table.stem.capitalize()}={table}"]
        self.output_of([*command, "--no-header", "--backend", "cpu", "--limit", "1", "--stats", stats_path])
        stats = json.loads(stats_path.read_text())
        return Timing(stats["run_seconds"], stats["operators"][-1]["rows"])

    def run_rival(self, workload: Workload, engine: str) -> Timing:
        rows, seconds = self.output_of([self.peers, engine, workload.program, self.inputs(workload)]).split()
        return Timing(float(seconds), int(rows))

    def run_duckdb(self, workload: Workload) -> Timing:
        with duckdb.connect() as database:
            for table in self.inputs(workload).glob("*.tsv"):
                rows = database.read_csv(str(table), header=False, sep="\t")
                columns = (f"{column}::INT AS {'abc'[at]}" for at, column in enumerate(rows.columns))
                rows.project(", ".join(columns)).create(table.stem)
            query = (HERE / "duckdb" / f"{workload.program}.sql").read_text()
            alarm = threading.Timer(self.time_limit, database.interrupt)
            alarm.start()
            start = time.perf_counter()
            try:
                [(count,)] = database.execute(query).fetchall()
            finally:
                alarm.cancel()
            return Timing(time.perf_counter() - start, count)


def report(bench: Bench, workloads: list[Workload]) -> None:
    print(f"| Program | Input | Rows | {' | '.join(ENGINES)} | Speed-up |")
    print("|---|---|" + "--:|" * (len(ENGINES) + 2))
    speed_ups = []
    for workload in workloads:
        timings = {engine: timing for engine in ENGINES if (timing := bench.recorded(workload, engine))}
        rows = {timing.rows for timing in timings.values() if timing.rows is not None}
        if len(rows) > 1:
            sys.exit(f"the engines disagree on {workload.name}: {timings}")
        cells = [workload.program, workload.kind, "".join(f"{count:,}" for count in rows)]
        cells += [str(timings.get(engine, "")) for engine in ENGINES]
        if all(engine in timings for engine in ["graphq", *RIVALS]) and timings["graphq"].rows is not None:
            speed_ups.append(min(timings[engine].seconds for engine in RIVALS) / timings["graphq"].seconds)
            cells.append(f"{speed_ups[-1]:.1f}×")
        print(f"| {' | '.join(cells)} |")
    if speed_ups:
        print(f"\nGeometric mean of {len(speed_ups)} speed-ups: {statistics.geometric_mean(speed_ups):.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the inputs and the timings")
    parser.add_argument("--graphq", type=Path, default=HERE / "../../target/release/graphq")
    parser.add_argument("--peers", type=Path, default=HERE / "target/release/examples/datalog-peers")
    parser.add_argument("--engines", nargs="*", choices=ENGINES, default=ENGINES, help="those to run now")
    parser.add_argument("--only", default="", help="a part of a workload's name, such as points_to or dense")
    parser.add_argument("--trials", type=int, default=3, help="of graphq, whose median is taken")
    parser.add_argument("--time-limit", type=float, default=60, help="in seconds, for each run")
    options = parser.parse_args()
    bench = Bench(options.graphq, options.peers, options.work, options.trials, options.time_limit)
    workloads = [workload for workload in WORKLOADS if options.only in workload.name]
    for workload in workloads:
        for engine in options.engines:
            print(f"{workload.name}: {engine}", file=sys.stderr)
            bench.measure(workload, engine)
    report(bench, workloads)


if __name__ == "__main__":
    main()
