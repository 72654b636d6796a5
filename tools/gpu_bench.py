#!/usr/bin/env python3
"""Measures a real GPU with a prebuilt graphq, against graphq's CPU path and cuSPARSE.

It first validates the five kernels on three small graphs, then times them on a Kronecker graph,
with upload and read-back apart. The cuSPARSE figures need CuPy, and are left out without it.
"""

import argparse
import importlib.util
import itertools
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from commands import output_of
from csr_file import sections

# Validating the last two takes seconds, so they get fewer trials.
TRIALS = {"bfs": 8, "sssp": 8, "components": 5, "pagerank": 3, "triangles": 3}
GPU_FIGURES = ["first_run", "first_upload", "device", "read_back", "total"]
PAGERANK_PASSES = 20
PRODUCT_TRIALS = 20
CHECK_SCALE = 16

Result = dict[str, Any]
Trial = dict[str, float]


class Graphq:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.folder = folder

    def output(self, *arguments: object) -> str:
        return output_of([self.binary, *arguments])

    def generate(self, kind: str, scale: int) -> Path:
        path = self.folder / f"{kind}-{scale}.csr"
        self.output("generate", kind, path, "--scale", scale, "--weighted")
        return path

    def bench(self, graph: Path, backend: str, *flags: object) -> list[Result]:
        report = json.loads(self.output("bench", graph, "--backend", backend, "--json", *flags))
        for result in report["results"]:
            if not result["validated"] or result["backend"] != backend:
                sys.exit(f"{result['kernel']} on {graph.name} gave no validated result on the {backend}")
        return list(report["results"])

    def trials(self, graph: Path, kernel: str, count: int) -> dict[str, list[Trial]]:
        """The back ends take turns. Each trial has a process of its own and follows its warm-up at
        once, because a GPU lowers its clock while `bench` validates between trials."""
        trials: dict[str, list[Trial]] = {"gpu": [], "cpu": []}
        for seed, backend in itertools.product(range(1, count + 1), trials):
            [result] = self.bench(graph, backend, "--kernels", kernel, "--trials", 1, "--seed", seed)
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
    return {"as generated": generated, "in graphq's order": stored}


def median(trials: list[Trial], figure: str) -> float:
    return statistics.median(trial[figure] for trial in trials)


def report(kernels: dict[str, dict[str, list[Trial]]], products: dict[str, float]) -> None:
    print("| Kernel | First run | Its upload | Device | Read-back | GPU | CPU | CPU / device | CPU / GPU |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for kernel, trials in kernels.items():
        gpu = {figure: median(trials["gpu"], figure) for figure in GPU_FIGURES}
        cpu = median(trials["cpu"], "total")
        times = [f"{seconds * 1e3:.1f}" for seconds in (*gpu.values(), cpu)]
        print(f"| {kernel} | {' | '.join(times)} | {cpu / gpu['device']:.1f}× | {cpu / gpu['total']:.1f}× |")

    print("\nTimes are medians, in milliseconds.")
    for name, figure in ("on the device", "device"), ("with read-back", "total"):
        rate = statistics.harmonic_mean([trial["edges"] / trial[figure] for trial in kernels["bfs"]["gpu"]])
        print(f"BFS {name}: {rate / 1e9:.0f} GTEPS")
    one_pass = median(kernels["pagerank"]["gpu"], "device") / PAGERANK_PASSES
    print(f"PageRank pass, vertex steps included: {one_pass * 1e3:.2f} ms")
    for order, seconds in products.items():
        print(f"cuSPARSE product, {order}: {seconds * 1e3:.2f} ms, {seconds / one_pass:.2f}× the pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of graphq")
    parser.add_argument("--scale", type=int, default=24, help="the Kronecker graph has 2^SCALE vertices")
    parser.add_argument("--json", type=Path, help="also write every trial here")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        graphq = Graphq(options.binary.resolve(), Path(folder))
        devices = graphq.output("devices")
        print(devices, flush=True)
        if "software" in "".join(devices.splitlines()[1:2]):
            print("The best device is a software driver: what follows are not GPU figures.\n")
        for kind in "kronecker", "uniform", "grid":
            graphq.bench(graphq.generate(kind, min(CHECK_SCALE, options.scale)), "gpu", "--trials", 2)
        graph = graphq.generate("kronecker", options.scale)
        kernels = {kernel: graphq.trials(graph, kernel, count) for kernel, count in TRIALS.items()}
        products = cusparse_seconds(graph) if importlib.util.find_spec("cupy") else {}
    report(kernels, products)
    if options.json:
        options.json.write_text(json.dumps({"devices": devices, "kernels": kernels, "cusparse": products}))


if __name__ == "__main__":
    main()
