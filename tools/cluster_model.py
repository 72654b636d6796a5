#!/usr/bin/env python3
"""Measures real workers on Kronecker graphs, fits the model of docs/cluster-performance.md, and predicts.

`measure` adds samples to a file, `predict` fits them, and `check` tries the fit on links of limited rate.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from cluster_workers import KEY, Host, Worker, switch, workers_on
from commands import output_of

PROGRAMS = ["bfs", "components", "pagerank"]
# A PageRank pass is the difference between runs of this many.
FEW_PASSES, MANY_PASSES = 2, 22
# Enough for its memory to level off.
PEAK_PASSES = 10
# Graph500's generator: the chance of each quadrant, and the edges drawn for each vertex.
A, B, D, EDGE_FACTOR = 0.57, 0.19, 0.05, 16
# Assumed for a round, beyond its bytes and its processor time: two trips across a data centre.
ROUND_SECONDS = 2e-4
# Ethernet, IP and TCP take 66 bytes of a frame of 1,514.
GOODPUT = 1448 / 1514
BUSIEST_VERTEX = "Edge(vertex a, vertex b). Degree(vertex v, int n). Degree(v, $inc(1)) :- Edge(v, _)."


class Cost(NamedTuple):
    """Of a run, or of a pass of PageRank."""

    seconds: float
    # These two are the most of any worker.
    cpu_seconds: float
    received: float
    rounds: float


class Sample(NamedTuple):
    program: str
    scale: int
    # 0 is one process, with no cluster.
    workers: int
    peak: int
    client_peak: int
    cost: Cost


def degrees(scale: int) -> list[tuple[int, float]]:
    """For each number of one bits in an id: how many vertices have it, and their expected degree."""

    def degree(ones: int) -> float:
        zeros, total = scale - ones, 0.0
        for shared in range(ones + 1):
            for other in range(zeros + 1):
                chance = A ** (zeros - other) * B ** (other + ones - shared) * D**shared
                is_drawn = -math.expm1(-2 * EDGE_FACTOR * 2**scale * chance)
                total += math.comb(ones, shared) * math.comb(zeros, other) * is_drawn
        return total

    return [(math.comb(scale, ones), degree(ones)) for ones in range(scale + 1)]


def edge_ends(scale: int) -> float:
    return sum(count * degree for count, degree in degrees(scale))


def mirrors(scale: int, workers: int) -> float:
    """The other workers' vertices with a neighbour on one worker, if owners are random."""
    return (1 - 1 / workers) * sum(count * -math.expm1(-d / workers) for count, d in degrees(scale))


class Runner:
    """Runs the programs on one graph."""

    def __init__(self, graphq: Path, graph: Path, scratch: Path) -> None:
        self.graphq, self.graph = graphq, graph
        self.stats, self.notes = scratch / "stats.json", scratch / "notes.txt"
        info = json.loads(output_of([graphq, "info", graph, "--json"]))
        self.scale = round(math.log2(info["vertices"]))
        if abs(2 * info["edges"] / edge_ends(self.scale) - 1) > 0.01:
            sys.exit(f"{graph} is not what `graphq generate kronecker --scale {self.scale}` makes")
        (rules := scratch / "busiest.dl").write_text(BUSIEST_VERTEX)
        self.source = output_of([graphq, "run", rules, graph, "--sort", "n:desc", "--limit", 1]).split()[-2]

    def run(self, words: list[str], workers: list[Worker], client: Host) -> tuple[Cost, int]:
        """The cost, and the peak memory of the command itself."""
        command = [*client.prefix, str(self.graphq), "run", words[0], str(self.graph), *words[1:]]
        command += ["--threads", "1", "--backend", "cpu", "--stats", str(self.stats)]
        command += ["--cluster", ",".join(worker.address for worker in workers)] if workers else []
        before = [worker.cpu_seconds() for worker in workers]
        with self.notes.open("w") as notes:
            process = subprocess.Popen(command, env=os.environ | KEY, stdout=subprocess.DEVNULL, stderr=notes)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{self.notes.read_text()}")
        stats = json.loads(self.stats.read_text())
        seconds, traffic = stats["run_seconds"], stats["traffic"]
        spent = (worker.cpu_seconds() - start for worker, start in zip(workers, before, strict=True))
        cost = Cost(seconds, max(spent, default=seconds), traffic["most_received"], traffic["rounds"])
        return cost, usage.ru_maxrss << 10

    def pagerank(self, passes: int, workers: list[Worker], client: Host) -> tuple[Cost, int]:
        return self.run(f"pagerank --param tolerance=0 --param iterations={passes}".split(), workers, client)

    def one_pass(self, workers: list[Worker], client: Host) -> Cost:
        """Any workers must have the graph already."""
        few, many = (self.pagerank(passes, workers, client)[0] for passes in (FEW_PASSES, MANY_PASSES))
        return Cost(*((b - a) / (MANY_PASSES - FEW_PASSES) for a, b in zip(few, many, strict=True)))

    def warm_seconds(self, program: str) -> float:
        """On one thread. A first run would also verify the file."""
        flags = f"--kernels {program} --trials 3 --threads 1 --backend cpu --json".split()
        (result,) = json.loads(output_of([self.graphq, "bench", self.graph, *flags]))["results"]
        return float(statistics.median(result["seconds"]))

    def sample(self, program: str, count: int) -> Sample:
        """On fresh workers, so that their peaks include taking in the graph and no earlier run."""
        with workers_on(self.graphq, [Host()] * count) as workers:
            if program == "pagerank":
                cost, own = self.pagerank(PEAK_PASSES, workers, Host())
            else:
                source = ["--param", f"source={self.source}"] if program == "bfs" else []
                cost, own = self.run([program, *source], workers, Host())
            peak = max((worker.peak_bytes() for worker in workers), default=own)
            if program == "pagerank":
                cost = self.one_pass(workers, Host())
            elif not workers:
                cost = cost._replace(seconds=self.warm_seconds(program))
        return Sample(program, self.scale, count, peak, own, cost)


class Fit:
    """A sum of terms with weights that are not negative, and the least relative error."""

    def __init__(
        self, terms: Callable[[int, int], dict[str, float]], data: list[tuple[Sample, float]]
    ) -> None:
        # Imported late: a child's peak memory is never less than that of this process.
        import numpy
        from scipy.optimize import nnls

        rows = numpy.array([[x / value for x in terms(s.scale, s.workers).values()] for s, value in data])
        sizes = rows.max(axis=0)
        weights = nnls(rows / sizes, numpy.ones(len(rows)))[0] / sizes
        self.terms, self.error = terms, float(abs(rows @ weights - 1).max())
        self.weights = dict(zip(terms(1, 1), map(float, weights), strict=True))

    def __call__(self, scale: int, workers: int) -> float:
        return sum(self.weights[name] * x for name, x in self.terms(scale, workers).items())

    def __str__(self) -> str:
        terms = " + ".join(
            f"{weight:.3g} {name}".strip() for name, weight in self.weights.items() if weight > 1e-15
        )
        return f"{terms}, within {self.error:.0%}"


def sizes(*names: str) -> Callable[[int, int], dict[str, float]]:
    def terms(scale: int, workers: int) -> dict[str, float]:
        known = {"": 1, "scale": scale, "vertices": 2**scale, "peers": workers - 1}
        shares = {"own vertices": 2**scale / workers, "own edge ends": edge_ends(scale) / workers}
        return {name: (known | shares | {"mirrors": mirrors(scale, workers)})[name] for name in names}

    return terms


class Model:
    """Computing and sending do not overlap, and a node's cores divide its processor time evenly."""

    def __init__(self, program: str, samples: list[Sample]) -> None:
        own = [sample for sample in samples if sample.program == program]
        alone = max(
            (sample for sample in own if not sample.workers), key=lambda it: (it.scale, -it.cost.seconds)
        )
        own = [sample for sample in own if sample.workers]
        self.seconds_per_end = alone.cost.seconds / edge_ends(alone.scale)
        self.received = Fit(
            sizes("mirrors", "own vertices", "vertices", "peers"), [(s, s.cost.received) for s in own]
        )
        self.rounds = Fit(sizes("", "scale"), [(s, s.cost.rounds) for s in own])
        self.peak = Fit(sizes("own edge ends", "mirrors", "peers", ""), [(s, s.peak) for s in own])
        # Only a pass is measured without connecting and gathering. Other work is taken to divide evenly.
        spent = [(s, s.cost.cpu_seconds) for s in own]
        self.cpu = (
            Fit(sizes("own edge ends", "mirrors", "peers", ""), spent) if program == "pagerank" else None
        )

    def alone(self, scale: int, cores: float) -> float:
        return self.seconds_per_end * edge_ends(scale) / cores

    def seconds(self, scale: int, workers: int, cores: float, gbits: float) -> float:
        computing = self.cpu(scale, workers) / cores if self.cpu else self.alone(scale, cores * workers)
        sending = 8 * self.received(scale, workers) / (gbits * 1e9 * GOODPUT)
        return computing + sending + ROUND_SECONDS * self.rounds(scale, workers)

    def efficiency(self, scale: int, workers: int, cores: float, gbits: float) -> float:
        return self.alone(scale, cores * workers) / self.seconds(scale, workers, cores, gbits)


def read_samples(path: Path) -> list[Sample]:
    rows = map(json.loads, path.read_text().splitlines())
    return [Sample._make([*row[:-1], Cost(*row[-1])]) for row in rows]


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def show_header(names: Sequence[str]) -> None:
    print()
    show(*names)
    print("|---" + "|--:" * (len(names) - 1) + "|")


def measure(options: argparse.Namespace, scratch: Path) -> None:
    show_header(["Program", "Scale", "Workers", "Peak", "Client", "Bytes a vertex", "Rounds"])
    for graph in options.graphs:
        runner = Runner(options.graphq, graph, scratch)
        for program in options.programs:
            alone = runner.sample(program, 0)
            for count in [0, *options.workers]:
                sample = runner.sample(program, count) if count else alone
                with options.samples.open("a") as file:
                    print(json.dumps(sample), file=file)
                peaks = (
                    f"{it >> 20} MiB ({it / alone.peak:.1%})" for it in (sample.peak, sample.client_peak)
                )
                received = f"{sample.cost.received / 2**sample.scale:.3f}"
                show(program, sample.scale, count or "none", *peaks, received, f"{sample.cost.rounds:g}")


def predict(options: argparse.Namespace, _: Path) -> None:
    models = {program: Model(program, read_samples(options.samples)) for program in PROGRAMS}
    where = options.scale, options.workers
    print(f"A worker has {mirrors(*where):.3g} mirrors and {edge_ends(where[0]) / where[1]:.3g} edge ends.")
    for program, model in models.items():
        print(f"\n{program}: one thread takes {model.seconds_per_end * 1e9:.3g} ns for each edge end")
        fits = {"bytes": model.received, "rounds": model.rounds, "peak": model.peak, "CPU seconds": model.cpu}
        for name, fit in fits.items():
            if fit:
                print(f"  {name}: {fit(*where):.3g}, from {fit}")
    show_header(["Program", "Cores", *(f"{gbits:g} Gbit/s" for gbits in options.gbits)])
    for program, model in models.items():
        for cores in options.cores:
            cases = [(*where, cores, gbits) for gbits in options.gbits]
            show(
                program, cores, *(f"{model.efficiency(*it):.0%} ({model.seconds(*it):.2f} s)" for it in cases)
            )


def check(options: argparse.Namespace, scratch: Path) -> None:
    runner = Runner(options.graphq, options.graph, scratch)
    model = Model("pagerank", read_samples(options.samples))
    cores = min(1, len(os.sched_getaffinity(0)) / options.workers)
    show_header(["Gbit/s", "A pass, predicted", "Measured"])
    with switch(options.workers) as network, workers_on(options.graphq, network.hosts) as workers:
        runner.pagerank(FEW_PASSES, workers, network.client)
        for gbits in options.gbits:
            network.limit(round(gbits * 1e9))
            predicted = model.seconds(runner.scale, options.workers, cores, gbits)
            measured = runner.one_pass(workers, network.client).seconds
            show(f"{gbits:g}", f"{predicted * 1e3:.0f} ms", f"{measured * 1e3:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    measuring, predicting, checking = (commands.add_parser(it.__name__) for it in (measure, predict, check))
    for command, action in [(measuring, measure), (predicting, predict), (checking, check)]:
        command.add_argument("samples", type=Path, help="a file of measurements, one to a line")
        command.set_defaults(action=action)
    for command in (measuring, checking):
        command.add_argument("graphq", type=Path)
    measuring.add_argument("graphs", type=Path, nargs="+", help="from `graphq generate kronecker`")
    measuring.add_argument("--workers", type=int, nargs="+", default=[2, 4, 8, 16, 32])
    measuring.add_argument("--programs", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    predicting.add_argument("--scale", type=int, default=32)
    predicting.add_argument("--workers", type=int, default=64)
    predicting.add_argument("--cores", type=int, nargs="+", default=[4, 16, 64], help="of each node")
    predicting.add_argument("--gbits", type=float, nargs="+", default=[10, 25, 100], help="of each link")
    checking.add_argument("graph", type=Path)
    checking.add_argument("--workers", type=int, default=4)
    checking.add_argument("--gbits", type=float, nargs="+", default=[0.1, 0.3, 1])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.action(options, Path(scratch))


if __name__ == "__main__":
    main()
