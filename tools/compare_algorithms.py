#!/usr/bin/env python3
"""Times the bundled algorithms against specialists and libraries, as docs/algorithm-performance.md says.

Results gather in the work folder, so a later call may add or redo some cells. Each call then writes the table
and the chart of them all. The status is 1 if a contender failed, or an answer differs from graphq's.
"""

import argparse
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from algorithm_peers import libraries, ours, report
from algorithm_peers.cell import Cell, Contender, Result, Schedule
from algorithm_peers.graphs import REAL, Graph
from algorithm_peers.jobs import JOBS, Case
from algorithm_peers.specialists import SPECIALISTS
from commands import output_of

KINDS = ["kronecker", "grid", REAL]
JOB_NAMES = [job.name for job in JOBS]
CONTENDERS = ["graphq", "specialists", *(library.name for library in libraries.LIBRARIES)]
RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("builds", type=Path, help="the folder of the specialists' finished builds")
    add("graphq", help="a release build of graphq")
    add("work", type=Path, help="where graphs and results are kept")
    add("--real", type=Path, metavar="FILE", help="the real graph, in any format that graphq reads")
    add("--graphs", nargs="+", choices=KINDS, help="by default all, or without --real the generated ones")
    add("--jobs", nargs="*", choices=JOB_NAMES, default=JOB_NAMES, metavar="JOB", help=", ".join(JOB_NAMES))
    add("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    add("--reordered", action="store_true", help="also give the specialists graphq's vertex order")
    add("--scale", type=int, default=20, help="generated graphs have 2^SCALE vertices (default: 20)")
    add("--threads", type=int, default=os.cpu_count())
    add("--trials", type=int, default=3, help="the most turns after the first (default: 3)")
    add("--patience", type=float, default=2, help="seconds after which a contender takes no more turns (2)")
    add("--limit", type=float, default=20, help="seconds after which a run is stopped (default: 20)")
    add("--page", type=Path, help="a Markdown page to put the table in; the chart goes beside it")
    options = parser.parse_args()
    options.graphs = options.graphs or [kind for kind in KINDS if kind != REAL or options.real]
    if REAL in options.graphs and not (options.real and options.real.is_file()):
        parser.error("--real must name the file of the real graph")
    if not (graphq := shutil.which(options.graphq)):
        parser.error(f"{options.graphq} is not a command")
    if min(options.scale, options.threads, options.limit) <= 0 or options.trials < 0:
        parser.error("--scale, --threads and --limit must be positive, and --trials not negative")
    if options.page and not (options.page.is_file() and RESULTS.search(options.page.read_text("utf-8"))):
        parser.error("--page must have the lines <!-- results --> and <!-- end of results -->")
    options.graphq = Path(graphq).resolve()
    options.builds, options.work = options.builds.resolve(), options.work.resolve()
    return options


def contenders(case: Case, options: argparse.Namespace) -> Iterator[Contender]:
    if "graphq" in options.contenders:
        yield Contender("graphq", "graphq", partial(ours.run, case))
    for specialist in SPECIALISTS if "specialists" in options.contenders else []:
        if case.job.name not in specialist.jobs:
            continue
        if not (options.builds / specialist.binary).is_file():
            print(
                f"{specialist.name} is left out: {options.builds} has no {specialist.binary}", file=sys.stderr
            )
            continue
        yield Contender(specialist.name, "specialist", partial(specialist.run, options.builds, case))
        if options.reordered:
            control = replace(case, graph=replace(case.graph, reordered=True))
            yield Contender(specialist.name, "control", partial(specialist.run, options.builds, control))
    for library in libraries.LIBRARIES:
        if library.name in options.contenders and case.job.name in library.calls():
            yield Contender(library.name, "library", partial(library.run, case))


def measurements(options: argparse.Namespace) -> Iterator[Cell]:
    schedule = Schedule(options.trials, options.limit, options.patience)
    for kind in options.graphs:
        origin, scale = (options.real.resolve(), 0) if kind == REAL else (kind, options.scale)
        whole = Graph(options.work, options.graphq, origin, scale)
        jobs = [job for job in JOBS if job.name in options.jobs]
        # The libraries are slow to build a graph, and it is large, so its jobs run together.
        for graph in dict.fromkeys(job.graph(whole) for job in jobs):
            for job in (job for job in jobs if job.graph(whole) == graph):
                case = Case(job, graph, options.threads, job.parameters(graph))
                if results := schedule.measure(list(contenders(case, options))):
                    yield Cell(job.name, kind, graph.title, case.parameters, case.threads, results)
            libraries.built.cache_clear()


def read_cells(record: Path) -> Iterator[Cell]:
    for fields in json.loads(record.read_text()) if record.exists() else []:
        if fields["job"] in JOB_NAMES:
            yield Cell(**fields | {"results": [Result(**result) for result in fields["results"]]})


def announce(cell: Cell) -> bool:
    """Prints a new cell, and says whether all is well with it."""
    times = "; ".join(f"{result.name} {report.milliseconds(result)}" for result in cell.results)
    problems = [f"{result.name}: {result.failure}" for result in cell.results if result.failure]
    problems += [f"{each.name}'s answer differs: {each.answer}" for each in report.disagreeing(cell)]
    print(f"{cell.job} on {cell.graph}, ms: {times}", *problems, sep="\n  ", file=sys.stderr)
    return not problems


def publish(cells: list[Cell], options: argparse.Namespace) -> None:
    cells.sort(key=lambda cell: (JOB_NAMES.index(cell.job), KINDS.index(cell.kind)))
    bench = [options.graphq, "bench", "--scale", 8, "--kernels", "bfs", "--backend", "cpu", "--json"]
    processor = json.loads(output_of(bench))["machine"]["processor"]
    page = options.page or options.work / "algorithms.md"
    markdown = report.table(cells, processor)
    if chart := report.chart(cells, processor):
        page.with_suffix(".svg").write_text(chart, "utf-8")
        markdown += f"\n![Every ratio of the table]({page.with_suffix('.svg').name})\n"
    whole = RESULTS.sub(lambda _: f"\n{markdown}\n", page.read_text("utf-8")) if options.page else markdown
    page.write_text(whole, "utf-8")
    print(f"wrote {page}", file=sys.stderr)


def main() -> None:
    options = parse_options()
    options.work.mkdir(parents=True, exist_ok=True)
    record = options.work / "algorithms.json"
    cells = {(cell.job, cell.kind): cell for cell in read_cells(record)}
    all_well = True
    for cell in measurements(options):
        if earlier := cells.get((cell.job, cell.kind)):
            cell.keep_rest_of(earlier)
        all_well &= announce(cell)
        cells[cell.job, cell.kind] = cell
        record.write_text(json.dumps([asdict(each) for each in cells.values()], indent=1) + "\n")
    if not cells:
        sys.exit("nothing has been measured yet")
    publish(list(cells.values()), options)
    sys.exit(0 if all_well else 1)


if __name__ == "__main__":
    main()
