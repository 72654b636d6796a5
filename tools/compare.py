#!/usr/bin/env python3
"""Times graphq against the GAP Benchmark Suite, and writes JSON, a Markdown table and a chart.

In each round the contenders take turns on one graph, with the same sources and threads. A cell is
a kernel on a kind of graph, and its figure is the median over all rounds.
"""

import argparse
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from commands import output_of
from compare_graphs import GraphFiles
from compare_report import GAP, GAP_REORDERED, GRAPHQ, chart, tables

KINDS = ["kronecker", "uniform", "grid"]
GAP_COMMANDS = {
    "bfs": ["bfs"],
    "sssp": ["sssp"],
    "components": ["cc"],
    "pagerank": ["pr_spmv", "-i20", "-t0"],
    "triangles": ["tc"],
}
SEARCHES = {"bfs", "sssp"}
# These run for so long that a warm-up changes nothing, and one trial a round is enough.
SLOW_KERNELS = {"pagerank", "triangles"}
# Triangles grow much faster than edges on a Kronecker graph, so that cell is a smaller one.
KRONECKER_TRIANGLES_SCALE_DROP = 2


@dataclass
class Cell:
    kernel: str
    files: GraphFiles
    options: argparse.Namespace

    @property
    def trials(self) -> int:
        return 1 if self.kernel in SLOW_KERNELS else int(self.options.trials)

    def measure(self) -> dict[str, Any]:
        seconds: dict[str, list[float]] = {}
        report: dict[str, Any] = {}
        for seed in range(1, self.options.rounds + 1):
            report = self.graphq(seed, self.options.threads)
            for contender, times in self.round(seed, report["results"][0]):
                seconds.setdefault(contender, []).extend(times)
        return {
            "kind": self.files.kind,
            "scale": self.files.scale,
            "kernel": self.kernel,
            "edges": self.files.edges(),
            "machine": report["machine"],
            "seconds": seconds,
        }

    def round(self, seed: int, ours: dict[str, Any]) -> Iterator[tuple[str, list[float]]]:
        sources = [int(source) for source in ours["sources"]]
        yield GRAPHQ, ours["seconds"]
        yield GAP, self.gap(sources, reordered=False)
        if self.options.reordered:
            yield GAP_REORDERED, self.gap(self.files.stored_numbers(sources), reordered=True)
        for simd in self.options.simd:
            yield f"{GRAPHQ}, {simd}", self.graphq(seed, self.options.threads, simd)["results"][0]["seconds"]
        for threads in self.options.sweep:
            yield f"{GRAPHQ}, threads={threads}", self.graphq(seed, threads)["results"][0]["seconds"]
        # The library peers are many times slower, so noise does not change their ratio much.
        for peer in self.options.peers if seed == 1 else []:
            yield peer, self.library(peer, sources)

    def graphq(self, seed: int, threads: int, simd: str = "") -> dict[str, Any]:
        command = [self.options.graphq, "bench", self.files.csr(), "--json", "--backend", "cpu"]
        command += ["--kernels", self.kernel, "--trials", self.trials, "--seed", seed]
        nodes = self.options.nodes
        command += (
            ["--nodes", nodes, "--threads", max(threads // nodes, 1)] if nodes else ["--threads", threads]
        )
        report: dict[str, Any] = json.loads(output_of(command, GRAPHQ_SIMD=simd))
        if not report["results"][0]["validated"]:
            sys.exit(f"graphq did not finish {self.kernel} on {self.files.name}")
        return report

    def gap(self, sources: list[int], reordered: bool) -> list[float]:
        flags: list[object] = ["-f", self.files.serialized(self.kernel == "sssp", reordered)]
        if self.kernel == "sssp":
            flags += ["-d", self.best_delta([*flags, "-r", sources[0]], reordered)]
        if self.kernel in SEARCHES:
            return [self.gap_trials([*flags, "-r", source], 2)[1] for source in sources]
        warm_ups = 0 if self.kernel in SLOW_KERNELS else 1
        return self.gap_trials(flags, warm_ups + self.trials)[warm_ups:]

    def gap_trials(self, flags: list[object], count: int) -> list[float]:
        program, *fixed = GAP_COMMANDS[self.kernel]
        command = [self.options.gap / program, *fixed, *flags, "-n", count]
        said = output_of(command, OMP_NUM_THREADS=str(self.options.threads))
        if f" {self.files.edges()} undirected edges" not in said:
            sys.exit(f"GAP does not have the graph that graphq has; empty the work folder:\n{said}")
        return [float(seconds) for seconds in re.findall(r"Trial Time:\s*(\S+)", said)]

    def best_delta(self, flags: list[object], reordered: bool) -> int:
        """GAP's bucket width: the power of two that is faster than both of its neighbours."""
        note = self.files.path(f"{'.reordered' * reordered}.threads{self.options.threads}.delta")
        if not note.exists():
            seconds: dict[int, float] = {}
            best = 512 if self.files.kind == "grid" else 4
            while untried := {max(best // 2, 1), best, best * 2} - seconds.keys():
                seconds |= {delta: self.gap_trials([*flags, "-d", delta], 1)[0] for delta in untried}
                best = min(seconds, key=seconds.__getitem__)
            note.write_text(str(best))
        return int(note.read_text())

    def library(self, peer: str, sources: list[int]) -> list[float]:
        graph = self.files.serialized(weighted=True, reordered=False)
        command = [
            sys.executable,
            Path(__file__).with_name("compare_peers.py"),
            peer,
            self.kernel,
            graph,
            *sources,
        ]
        return [float(word) for word in output_of(command, OMP_NUM_THREADS=str(self.options.threads)).split()]


def whole_process(files: GraphFiles, options: argparse.Namespace) -> dict[str, Any]:
    """Seconds from a text file to its components, reading and building included."""
    text = files.text()
    ours = [options.graphq, "run", "components", text, "--undirected", "--limit", 1]
    commands = {
        GRAPHQ: [*ours, "--backend", "cpu", "--threads", options.threads],
        GAP: [options.gap / "cc", "-sf", text, "-n", 1],
    }
    seconds: dict[str, list[float]] = {}
    for contender, command in commands.items():
        started = time.perf_counter()
        output_of(command, OMP_NUM_THREADS=str(options.threads))
        seconds[contender] = [time.perf_counter() - started]
    return {"kind": files.kind, "scale": files.scale, "kernel": "text to components", "seconds": seconds}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("gap", type=Path, help="the folder of a finished build of GAP")
    add("graphq", type=Path, help="a release build of graphq")
    add("work", type=Path, help="where the graphs are made and kept for later runs")
    add("--graphs", nargs="+", choices=KINDS, default=KINDS)
    add("--kernels", nargs="+", choices=list(GAP_COMMANDS), default=list(GAP_COMMANDS))
    add("--scale", type=int, default=22, help="graphs have 2^SCALE vertices (default: 22)")
    add("--threads", type=int, default=os.cpu_count())
    add("--nodes", type=int, help="run graphq on this many local workers, which share the threads")
    add("--rounds", type=int, default=3, help="turns that each contender takes (default: 3)")
    add("--trials", type=int, default=3, help="sources or runs in a turn, for the quick kernels (default: 3)")
    add("--reordered", action="store_true", help="also give GAP the graph in graphq's vertex order")
    add(
        "--peers", nargs="+", choices=["NetworKit", "GraphBLAS"], default=[], help="these need their packages"
    )
    add(
        "--simd",
        nargs="+",
        choices=["avx512", "avx2", "portable"],
        default=[],
        help="also time graphq on these",
    )
    add("--sweep", nargs="+", type=int, default=[], metavar="THREADS", help="also time graphq on this many")
    add("--whole-process", action="store_true", help="also time both from a text file to the answer")
    add("--out", type=Path, help="the folder for comparison.json, .md and .svg (default: the work folder)")
    add(
        "--update",
        action="store_true",
        help="keep the cells of an earlier comparison.json that are not run now",
    )
    options = parser.parse_args()
    options.gap, options.graphq = options.gap.resolve(), options.graphq.resolve()
    options.out = options.out or options.work
    return options


def measurements(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    def files(kind: str, scale: int) -> GraphFiles:
        return GraphFiles(kind, scale, options.work, options.graphq, options.gap)

    for kind in options.graphs:
        for kernel in options.kernels:
            drop = KRONECKER_TRIANGLES_SCALE_DROP if (kind, kernel) == ("kronecker", "triangles") else 0
            yield Cell(kernel, files(kind, options.scale - drop), options).measure()
        if options.whole_process:
            yield whole_process(files(kind, options.scale), options)


def main() -> None:
    options = parse_options()
    for folder in (options.work, options.out):
        folder.mkdir(parents=True, exist_ok=True)
    record = options.out / "comparison.json"
    earlier = json.loads(record.read_text()) if options.update and record.exists() else []
    cells = {(cell["kind"], cell["kernel"]): cell for cell in earlier}
    for cell in measurements(options):
        medians = (f"{name} {statistics.median(times):.4f} s" for name, times in cell["seconds"].items())
        print(f"{cell['kind']} {cell['scale']} {cell['kernel']}: {'; '.join(medians)}", file=sys.stderr)
        cells[cell["kind"], cell["kernel"]] = cell
        record.write_text(json.dumps(list(cells.values()), indent=1) + "\n")
    markdown = tables(list(cells.values()))
    record.with_suffix(".md").write_text(markdown, encoding="utf-8")
    record.with_suffix(".svg").write_text(chart(list(cells.values())), encoding="utf-8")
    print(markdown, end="")


if __name__ == "__main__":
    main()
