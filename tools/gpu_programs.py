"""Whole programs on a GPU against the CPU: their answers, and the time of those that are not one kernel."""

import itertools
import json
import math
import random
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from commands import output_of

Json = dict[str, Any]

FEATURE_PROPAGATION = Path(__file__).parent / "program-peers/programs/feature-propagation.dl"
TIMED: dict[str, list[object]] = {
    "betweenness": ["betweenness", "--param", "samples=16"],
    "closeness": ["closeness", "--param", "samples=256"],
    "core numbers": ["core-numbers"],
    "label propagation": ["label-propagation", "--param", "iterations=10"],
    "Louvain": ["louvain"],
    "random walks": ["random-walks", "--param", "length=16"],
    "feature propagation": [FEATURE_PROPAGATION],
}

# What each kind of device lacks, as GRAPHQ_GPU_WITHOUT takes it.
DEVICES = {"as it is": "", "without 64-bit types": "long,double,atomics"}
# These keep a run short, or make it converge on a graph with hubs.
PARAMETERS = {"samples": 8, "alpha": 0.001, "iterations": 10, "length": 3}
# Any of several parents is right.
ARBITRARY = {("paths", "parent")}
TOLERANCE = 1e-4


@dataclass
class Graphq:
    binary: Path
    folder: Path

    def output(self, *arguments: object, **environment: str) -> str:
        return output_of([self.binary, *arguments], **environment)

    def generate(self, kind: str, scale: int) -> Path:
        path = self.folder / f"{kind}-{scale}.csr"
        if not path.exists():
            self.output("generate", kind, path, "--scale", scale, "--weighted")
        return path

    def run(self, backend: str, *arguments: object, **environment: str) -> tuple[str, Json]:
        """What a program prints, and its statistics."""
        stats = self.folder / "stats.json"
        printed = self.output("run", *arguments, "--backend", backend, "--stats", stats, **environment)
        return printed, json.loads(stats.read_text())


def gpu_share(stats: Json) -> float:
    """Of the operators' time."""
    on_gpu = sum(operator["seconds"] for operator in stats["operators"] if operator["backend"] == "gpu")
    return float(on_gpu / (sum(operator["seconds"] for operator in stats["operators"]) or 1))


def timings(graphq: Graphq, scale: int, trials: int) -> Iterator[Json]:
    """Each run is a process. The first is not counted, as it fills the driver's cache of shaders."""
    graph = graphq.generate("kronecker", scale)
    for name, (program, *flags) in TIMED.items():
        backends = ["gpu"] + ["gpu", "cpu"] * trials
        try:
            runs = [graphq.run(backend, program, graph, *flags, "--limit", 1)[1] for backend in backends]
        except SystemExit as failure:
            yield {"program": name, "failure": str(failure)}
            continue
        gpu, cpu = runs[1::2], runs[2::2]
        yield {
            "program": name,
            "upload": statistics.median(run["upload_seconds"] for run in gpu),
            "gpu": statistics.median(run["run_seconds"] - run["upload_seconds"] for run in gpu),
            "cpu": statistics.median(run["run_seconds"] for run in cpu),
            "gpu_share": statistics.median(map(gpu_share, gpu)),
        }


def answers(graphq: Graphq, scale: int) -> Iterator[Json]:
    """Whether each bundled program gives the CPU's rows on each kind of device."""
    graph = graphq.generate("kronecker", scale)
    # This ending has each edge once, from its lesser end, so read as it is it has no cycle.
    acyclic = graphq.folder / "acyclic.e"
    graphq.output("convert", graph, acyclic)
    edges = [line.split()[:2] for line in acyclic.read_text().splitlines()]
    ratings = graphq.folder / "ratings.txt"
    ratings.write_text(
        "".join(f"{a} {int(b) + (1 << scale)} {at % 5 + 1}\n" for at, (a, b) in enumerate(edges))
    )
    graphs = {"topological-order": acyclic, "collaborative-filtering": ratings}
    ends = {"source": edges[0][0], "a": edges[0][0], "target": edges[-1][1], "b": edges[-1][1]}
    values, tables = PARAMETERS | ends, inputs(range(1 << scale))
    for program in json.loads(graphq.output("algorithms", "--json")):
        arguments: list[object] = [program["name"]]
        if program["needs_graph"]:
            arguments.append(graphs.get(program["name"], graph))
        for name in (parameter["name"] for parameter in program["parameters"]):
            arguments += ["--param", f"{name}={values[name]}"] if name in values else []
        for name in (table["name"] for table in program["inputs"] if not table["is_optional"]):
            path = graphq.folder / f"{name}.tsv"
            path.write_text("".join("\t".join(map(str, row)) + "\n" for row in tables[name]))
            arguments += ["--input", f"{name}={path}"]
        expected, _ = graphq.run("cpu", *arguments)
        for device, lacking in DEVICES.items():
            try:
                printed, stats = graphq.run("gpu", *arguments, GRAPHQ_GPU_WITHOUT=lacking)
                found = {"difference": difference(program, printed, expected), "gpu_share": gpu_share(stats)}
            except SystemExit as failure:
                found = {"difference": " ".join(str(failure).split()), "gpu_share": 0.0}
            yield {"program": program["name"], "device": device} | found


def inputs(vertices: range) -> dict[str, list[tuple[object, ...]]]:
    draw, points = random.Random(1), range(512)
    cells = itertools.product(points, range(4))
    features: list[tuple[object, ...]] = [(point, axis, draw.gauss(point % 2, 0.3)) for point, axis in cells]
    return {
        "Source": [(vertex,) for vertex in vertices[:8]],
        "Community": [(vertex, draw.choice(vertices[:8])) for vertex in vertices],
        "Point": features,
        "Sample": features,
        "Label": [(point, point % 2) for point in points],
    }


def difference(program: Json, printed: str, expected: str) -> str | None:
    """Floats may differ by rounding, and all else must be equal."""
    columns = list(enumerate(program["result"]["columns"]))
    floats = [at for at, (kind, _) in columns if kind in ("float", "double")]
    exact = [at for at, (_, name) in columns if at not in floats and (program["name"], name) not in ARBITRARY]

    def rows(text: str) -> list[tuple[list[str], list[float]]]:
        cells = (line.split("\t") for line in text.splitlines()[1:])
        return sorted(([row[at] for at in exact], [float(row[at]) for at in floats]) for row in cells)

    ours, theirs = rows(printed), rows(expected)
    if len(ours) != len(theirs):
        return f"{len(ours)} rows, not {len(theirs)}"
    for (keys, numbers), row in zip(ours, theirs, strict=True):
        pairs = zip(numbers, row[1], strict=True)
        if keys != row[0] or not all(math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=1e-9) for a, b in pairs):
            return f"{keys} {numbers}, not {row[0]} {row[1]}"
    return None
