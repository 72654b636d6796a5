#!/usr/bin/env python3
"""Checks and measures a GPU with a prebuilt graphq. It needs no compiler and no network.

answers   Every bundled program against the CPU, also without 64-bit types.
kernels   The five kernels against the CPU, with upload and read-back apart, and cuSPARSE if CuPy is there.
programs  Seven longer programs against the CPU, with the share of their time in GPU operators.
gap       The CPU's 15 cells against the GAP Benchmark Suite, if --gap names a build of it.

A part that fails does not stop the others. The last table sets each figure beside its target.
"""

import argparse
import importlib.util
import itertools
import json
import os
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gpu_programs
from commands import output_of
from compare_report import GAP, kernel_cells, markdown_table, speedup
from csr_file import sections
from gpu_programs import Graphq, Json

# Validating the last two takes seconds, so they get fewer trials.
TRIALS = {"bfs": 8, "sssp": 8, "components": 5, "pagerank": 3, "triangles": 3}
GPU_FIGURES = ["first_run", "first_upload", "device", "read_back", "total"]
PAGERANK_PASSES = 20
PRODUCT_TRIALS = 20
PROGRAM_TRIALS = 3
# The largest scales for validating the kernels, for comparing answers, and for GAP.
CHECK_SCALE = 16
ANSWERS_SCALE = 10
GAP_SCALE = 22
OUR_ORDER = "in graphq's order"

Trial = dict[str, float]


class Figure(NamedTuple):
    name: str
    value: float
    target: float


def bench(graphq: Graphq, graph: Path, backend: str, *flags: object) -> list[Json]:
    report = json.loads(graphq.output("bench", graph, "--backend", backend, "--json", *flags))
    for result in report["results"]:
        if not result["validated"] or result["backend"] != backend:
            sys.exit(f"{result['kernel']} on {graph.name} gave no validated result on the {backend}")
    return list(report["results"])


def run_trials(graphq: Graphq, graph: Path, kernel: str, count: int) -> dict[str, list[Trial]]:
    """The back ends take turns. Each trial has a process of its own and follows its warm-up at
    once, because a GPU lowers its clock while `bench` validates between trials."""
    trials: dict[str, list[Trial]] = {"gpu": [], "cpu": []}
    for seed, backend in itertools.product(range(1, count + 1), trials):
        [result] = bench(graphq, graph, backend, "--kernels", kernel, "--trials", 1, "--seed", seed)
        total, upload, read_back = (result[f"{part}seconds"][0] for part in ("", "upload_", "read_back_"))
        trials[backend].append(
            {
                "first_run": result["warm_up_seconds"],
                "first_upload": result["warm_up_upload_seconds"],
                "device": total - upload - read_back,
                "read_back": read_back,
                "total": total,
                "edges": result["edges"][0],
            }
        )
    return trials


def cusparse_seconds(path: Path) -> dict[str, float]:
    """One single-precision product, with the vertices as generated and in graphq's stored order."""
    import cupy
    import numpy
    from cupyx import cusparse
    from cupyx.scipy.sparse import csr_matrix

    def section(name: str) -> Any:
        return cupy.asarray(numpy.frombuffer(sections(path)[name], numpy.int32))

    def product_seconds(offsets: Any, neighbors: Any) -> float:
        vertices = len(offsets) - 1
        matrix = csr_matrix((cupy.ones(len(neighbors), "f"), neighbors, offsets), shape=(vertices, vertices))
        x, y = cupy.random.random(vertices, "f"), cupy.empty(vertices, "f")
        times = []
        for _ in range(PRODUCT_TRIALS):
            start, end = cupy.cuda.Event(), cupy.cuda.Event()
            start.record()
            cusparse.spmv(matrix, x, y)
            end.record()
            end.synchronize()
            times.append(cupy.cuda.get_elapsed_time(start, end) / 1e3)
        return float(statistics.median(times))

    offsets, neighbors, ranks = section("out/offsets"), section("out/neighbors"), section("ranks")
    stored = product_seconds(offsets, neighbors)
    rows = cupy.searchsorted(offsets, cupy.arange(len(neighbors), dtype="i"), side="right") - 1
    pairs = cupy.sort(ranks[rows].astype("q") << 32 | ranks[neighbors])
    starts = cupy.searchsorted(pairs, cupy.arange(len(offsets), dtype="q") << 32)
    generated = product_seconds(starts.astype("i"), (pairs & 0xFFFFFFFF).astype("i"))
    return {"as generated": generated, OUR_ORDER: stored}


def median(trials: list[Trial], figure: str) -> float:
    return statistics.median(trial[figure] for trial in trials)


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    print(markdown_table([heading, ["---", *["--:"] * (len(heading) - 1)], *rows]), flush=True)


def answers(graphq: Graphq, options: argparse.Namespace, record: Json) -> list[Figure]:
    found = record["answers"] = list(gpu_programs.answers(graphq, min(ANSWERS_SCALE, options.scale)))
    rows = [
        [program, *(answer["difference"] or f"same, {answer['gpu_share']:.0%}" for answer in of_program)]
        for program, of_program in itertools.groupby(found, lambda answer: answer["program"])
    ]
    print("The answer on each kind of device, and the share of its time in GPU operators.\n")
    print_table(["Program", *gpu_programs.DEVICES], rows)
    if wrong := [answer for answer in found if answer["difference"]]:
        sys.exit(f"{len(wrong)} of {len(found)} answers differ from the CPU's")
    return [Figure("Answers that are the CPU's", len(found), len(found))]


def kernels(graphq: Graphq, options: argparse.Namespace, record: Json) -> list[Figure]:
    for kind in "kronecker", "uniform", "grid":
        bench(graphq, graphq.generate(kind, min(CHECK_SCALE, options.scale)), "gpu", "--trials", 1)
    graph = graphq.generate("kronecker", options.scale)
    found = record["kernels"] = {
        kernel: run_trials(graphq, graph, kernel, options.trials or count) for kernel, count in TRIALS.items()
    }
    rows = []
    for kernel, trials in found.items():
        gpu = {figure: median(trials["gpu"], figure) for figure in GPU_FIGURES}
        cpu = median(trials["cpu"], "total")
        times = [f"{seconds * 1e3:.1f}" for seconds in (*gpu.values(), cpu)]
        rows.append([kernel, *times, f"{cpu / gpu['device']:.1f}×", f"{cpu / gpu['total']:.1f}×"])
    heading = ["First run", "Its upload", "Device", "Read-back", "GPU", "CPU", "CPU / device", "CPU / GPU"]
    print("Medians, in milliseconds.\n")
    print_table(["Kernel", *heading], rows)

    def gteps(figure: str) -> float:
        rates: list[float] = [it["edges"] / it[figure] for it in found["bfs"]["gpu"]]
        return statistics.harmonic_mean(rates) / 1e9

    one_pass = median(found["pagerank"]["gpu"], "device") / PAGERANK_PASSES
    print(f"BFS: {gteps('device'):.3g} GTEPS on the device, and {gteps('total'):.3g} with the read-back")
    print(f"PageRank pass, vertex steps included: {one_pass * 1e3:.2f} ms")
    figures = [Figure("BFS with the result in host memory, GTEPS", gteps("total"), 100)]
    if not importlib.util.find_spec("cupy"):
        print("cuSPARSE was not measured, as CuPy is missing.\n")
        return figures
    products = record["cusparse"] = cusparse_seconds(graph)
    for order, seconds in products.items():
        print(f"cuSPARSE product, {order}: {seconds * 1e3:.2f} ms, {seconds / one_pass:.2f}× the pass")
    return [*figures, Figure(f"cuSPARSE's product {OUR_ORDER} / a pass", products[OUR_ORDER] / one_pass, 2)]


def programs(graphq: Graphq, options: argparse.Namespace, record: Json) -> list[Figure]:
    scale, trials = options.program_scale or options.scale, options.trials or PROGRAM_TRIALS
    tried = record["programs"] = list(gpu_programs.timings(graphq, scale, trials))
    found = [timing for timing in tried if "failure" not in timing]

    def row(timing: Json) -> list[str]:
        times = (f"{timing[part] * 1e3:.1f}" for part in ("upload", "gpu", "cpu"))
        return [
            timing["program"],
            *times,
            f"{timing['cpu'] / timing['gpu']:.1f}×",
            f"{timing['gpu_share']:.0%}",
        ]

    print(f"Kronecker {scale}. Medians, in milliseconds. GPU has all but the upload.\n")
    print_table(["Program", "Upload", "GPU", "CPU", "CPU / GPU", "In GPU operators"], list(map(row, found)))
    if failures := [timing["failure"] for timing in tried if "failure" in timing]:
        sys.exit("\n".join(failures))
    mean = statistics.geometric_mean(timing["cpu"] / timing["gpu"] for timing in found)
    return [
        Figure("Programs, CPU / GPU, geometric mean", mean, 10),
        Figure("Programs, least share of time in GPU operators", min(it["gpu_share"] for it in found), 0.5),
    ]


def gap(graphq: Graphq, options: argparse.Namespace, record: Json) -> list[Figure]:
    if not options.gap:
        print("GAP was not measured, as --gap was not given.\n")
        return []
    command = [
        sys.executable,
        Path(__file__).with_name("compare.py"),
        options.gap,
        graphq.binary,
        graphq.folder,
    ]
    command += ["--scale", min(GAP_SCALE, options.scale), "--rounds", 1, "--trials", options.trials or 3]
    print(output_of(command))
    record["gap"] = json.loads((graphq.folder / "comparison.json").read_text())
    ratios = [speedup(cell, GAP) for cell in kernel_cells(record["gap"])]
    return [
        Figure("GAP / graphq on the CPU, geometric mean", statistics.geometric_mean(ratios), 5),
        Figure("GAP / graphq on the CPU, least cell", min(ratios), 1.5),
    ]


PARTS: dict[str, Callable[[Graphq, argparse.Namespace, Json], list[Figure]]] = {
    part.__name__: part for part in (answers, kernels, programs, gap)
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("binary", type=Path, help="a release build of graphq")
    add("--gap", type=Path, help="the folder of a finished build of GAP")
    add("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    add(
        "--device", type=int, default=int(os.environ.get("GRAPHQ_DEVICE") or 0), help="as in `graphq devices`"
    )
    add("--scale", type=int, default=24, help="the Kronecker graph has 2^SCALE vertices (default: 24)")
    add("--program-scale", type=int, help="another scale for the longer programs")
    add("--trials", type=int, help="of everything (default: 3 to 8)")
    add("--json", type=Path, help="also write every trial here")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    os.environ["GRAPHQ_DEVICE"] = str(options.device)
    figures: list[Figure] = []
    failures: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        graphq = Graphq(options.binary.resolve(), Path(folder))
        record: Json = {"devices": graphq.output("devices")}
        print(f"{record['devices']}\nThis uses device {options.device}.")
        if re.search(rf"^{options.device}: .*\n +kind +software", record["devices"], re.MULTILINE):
            print("It is a software driver: what follows are not GPU figures.")
        for part in options.parts:
            print(f"\n## {part}\n", flush=True)
            try:
                figures += PARTS[part](graphq, options, record)
            except SystemExit as failure:
                failures.append(f"{part}: {failure}")
            if options.json:
                options.json.write_text(json.dumps(record))
    print("\n## Targets\n")
    rows = [
        [it.name, f"{it.value:.3g}", f"{it.target:g}", "yes" if it.value >= it.target else "no"]
        for it in figures
    ]
    print_table(["Figure", "Measured", "Target", "Met"], rows)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
