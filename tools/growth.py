#!/usr/bin/env python3
"""Checks that the time of every bundled program grows as its job does.

Each runs on stars, paths and grids of two sizes, for a fixed number of passes. Its job is then the rows that
it reads and writes. The status is 1 if any time grows much faster.
"""

import argparse
import math
import random
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from commands import output_of

Edges = list[tuple[int, int]]

# Linear work stays below this, with room for sorting and for outgrowing a cache. Quadratic work gives 2.
STEEPEST = 1.4
# Shorter times are mostly noise, and count as this long.
SHORTEST_SECONDS = 0.01
SMALLEST = 16


def star(vertices: int) -> Edges:
    return [(0, leaf) for leaf in range(1, vertices)]


def path(vertices: int) -> Edges:
    return [(vertex - 1, vertex) for vertex in range(1, vertices)]


def grid(vertices: int) -> Edges:
    side = math.isqrt(vertices)
    across = [(vertex - 1, vertex) for vertex in range(side * side) if vertex % side]
    return across + [(vertex - side, vertex) for vertex in range(side, side * side)]


# Each with whether it is directed. The first edge starts a search, and the last one ends it.
SHAPES: dict[str, tuple[Callable[[int], Edges], bool]] = {
    "out-star": (star, True),
    "in-star": (lambda vertices: [(leaf, hub) for hub, leaf in star(vertices)], True),
    "star": (star, False),
    "directed path": (path, True),
    "path": (path, False),
    "directed grid": (grid, True),
    "grid": (grid, False),
}


class Sample(NamedTuple):
    """A graph, and what else a program may ask for."""

    graph: Path
    ratings: Path
    """The same shape, from users to items that have ids of their own."""
    rows: int
    parameters: dict[str, object]
    tables: dict[str, Path]


class Run(NamedTuple):
    seconds: float
    rows: int


class Failure(Exception):
    pass


def sample(graphq: Path, folder: Path, shape: str, vertices: int) -> Sample:
    """Ids are shuffled and weights are random, so that no order of the work is a lucky one."""
    make, is_directed = SHAPES[shape]
    chance, ids = random.Random(vertices), list(range(vertices))
    chance.shuffle(ids)
    edges = [(ids[a], ids[b], chance.randint(1, 100)) for a, b in make(vertices)]
    folder.mkdir()

    def written(name: str, header: str, rows: Iterator[tuple[object, ...]]) -> Path:
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")
        return folder / f"{name}.csv"

    listed, graph = written("edges", "source,target,weight", iter(edges)), folder / "graph.csr"
    output_of([graphq, "convert", listed, graph, *([] if is_directed else ["--undirected"])])
    ways = edges if is_directed else edges + [(b, a, w) for a, b, w in edges]
    ratings = written("ratings", "source,target,weight", ((a, vertices + b, 1 + w % 5) for a, b, w in ways))
    points = (
        (f"p{at}", axis, x) for at, edge in enumerate(edges) for axis, x in zip("xyz", edge, strict=True)
    )
    labels = ((f"s{a}", a % 2) for a in {a for a, _, _ in edges})
    tables = {
        "Point": written("points", "id,feature,value", points),
        "Sample": written("samples", "id,feature,value", ((f"s{a}", f"f{b}", w / 100) for a, b, w in edges)),
        "Label": written("labels", "id,label", labels),
    }
    first, last = edges[0][0], edges[-1][1]
    parameters = {"source": first, "target": last, "a": first, "b": last, "iterations": 5, "tolerance": 0}
    return Sample(graph, ratings, vertices + len(edges), dict(parameters), tables)


def arguments_of(text: str, given: Sample) -> list[object]:
    """What the text of a program asks for."""
    tables = [name for name in given.tables if re.search(rf"^{name}\(String ", text, re.MULTILINE)]
    if re.search(r"^(Edge\(|Node\(|use )", text, re.MULTILINE):
        inputs: list[object] = [given.ratings if "vertex user" in text else given.graph]
    else:
        inputs = [f"--input={name}={given.tables[name]}" for name in tables]
    asked = {name: value for name, value in given.parameters.items() if re.search(rf"\${name}\b", text)}
    return inputs + [f"--param={name}={value}" for name, value in asked.items()]


def timed(command: list[object], limit: int) -> Run:
    """On one thread, since one that waits for work spends CPU time too."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    done = subprocess.run(
        [*map(str, command), "--threads=1", "--backend=cpu"],
        capture_output=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
    )
    if done.returncode != 0:
        raise Failure(done.stderr.decode().partition("\n")[0] or f"stopped after {used() - before:.0f} s")
    return Run(used() - before, done.stdout.count(b"\n"))


def growth(
    graphq: Path, program: str, samples: list[Sample], limit: int
) -> tuple[float, float, float, float]:
    """The two times, less that of a tiny job, then how many times larger the job is, and the exponent."""
    text = output_of([graphq, "algorithms", program])
    runs = [timed([graphq, "run", program, *arguments_of(text, given)], limit) for given in samples]
    small, large = (max(run.seconds - runs[0].seconds, SHORTEST_SECONDS) for run in runs[1:])
    job = (samples[2].rows + runs[2].rows) / (samples[1].rows + runs[1].rows)
    return small, large, job, math.log(large / small, job)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphq", type=Path)
    parser.add_argument("programs", nargs="*", help="by default, all")
    parser.add_argument("--vertices", type=int, nargs=2, default=[100_000, 800_000], metavar=("FEW", "MANY"))
    parser.add_argument("--limit", type=int, default=60, help="CPU seconds for one run")
    options = parser.parse_args()
    listed = output_of([options.graphq, "algorithms"]).splitlines()
    programs = options.programs or [line.split()[0] for line in listed]

    print("| Shape | Program | Small, s | Large, s | Job | Time | Exponent |\n|---|---|--:|--:|--:|--:|--:|")
    faults = []
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            sizes = [SMALLEST, *options.vertices]
            samples = [sample(options.graphq, Path(folder, str(size)), shape, size) for size in sizes]
            for program in programs:
                try:
                    small, large, job, exponent = growth(options.graphq, program, samples, options.limit)
                except Failure as failure:
                    faults.append(f"{program} on the {shape}: {failure}")
                    continue
                figures = f"{small:.2f} | {large:.2f} | {job:.1f}× | {large / small:.1f}× | {exponent:.2f}"
                print(f"| {shape} | {program} | {figures} |", flush=True)
                if exponent > STEEPEST:
                    faults.append(
                        f"{program} on the {shape}: time grows as the job to the power {exponent:.2f}"
                    )
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
