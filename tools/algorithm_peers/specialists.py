"""The fastest public programs for single jobs: how each is started, and how its output is read."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .jobs import Case, sources
from .trial import Command, Trial, Turn

# The sequential programs recurse once for each vertex of a path.
STACK_BYTES = 1 << 30
NUMBER = r"(-?\d[-+.\de]*)"


@dataclass(frozen=True)
class Specialist:
    name: str
    jobs: tuple[str, ...]
    binary: str
    arguments: Callable[[Case, Turn], list[object]]
    loaded: str
    """What it prints once it has the graph."""
    steps: list[str]
    """Patterns for its lines, in order. Their groups add up to its time, and a warm-up's has none."""
    answer: str = ""
    """A pattern for a line, whose group is the job's answer."""
    factor: Callable[[Case], float] = lambda _: 1
    """From the time that it prints to the seconds of the whole job."""

    def run(self, builds: Path, case: Case, turn: Turn) -> Trial:
        command: list[object] = ["prlimit", f"--stack={STACK_BYTES}", "stdbuf", "-oL", builds / self.binary]
        command += self.arguments(case, turn)
        threads = {name: str(case.threads) for name in ("OMP_NUM_THREADS", "PARLAY_NUM_THREADS")}
        with tempfile.TemporaryDirectory(dir=case.graph.work) as folder:
            # Some of them write logs where they run, or in the folder above.
            inner = Path(folder, "run")
            inner.mkdir()
            with Command(command, inner, OMP_PROC_BIND="true", **threads) as process:
                trial = process.trial(self.loaded, self.steps, self.answer, turn)
        return replace(trial, seconds=trial.seconds * self.factor(case))


def toggle_tree(name: str, binary: str) -> Specialist:
    return Specialist(
        name,
        ("core-numbers",),
        binary,
        lambda case, _: [case.graph.parlay(), 1],
        "Threads:",
        ["Warmup", f"Round 1 time = {NUMBER}"],
        answer=f"Maximum Res : {NUMBER}",
    )


GBBS_SECOND_ROUND = ["Running Time", f"Running Time: {NUMBER}"]


def gbbs_betweenness(name: str, *flags: str) -> Specialist:
    """A process takes one source, so each turn has another, and stands for all the samples."""

    def arguments(case: Case, turn: Turn) -> list[object]:
        source = sources(case.graph, turn.number + 1)[-1]
        return [*flags, "-s", "-b", "-rounds", 2, "-src", source, case.graph.parlay()]

    return Specialist(
        name,
        ("betweenness",),
        "gbbs-betweenness",
        arguments,
        "Application:",
        GBBS_SECOND_ROUND,
        factor=lambda case: case.parameters["samples"],
    )


def gve(job: str, loaded: str) -> Specialist:
    """One process runs Louvain and then Leiden."""
    return Specialist(
        "GVE",
        (job,),
        "gve-communities",
        lambda case, _: [case.graph.matrix_market(), 1, 0],
        loaded,
        [f"{{{NUMBER}ms.* {job}StaticOmp"],
        answer=f"{NUMBER} modularity.* {job}StaticOmp",
        factor=lambda _: 1e-3,
    )


def pasgal(name: str, jobs: tuple[str, ...], binary: str, timed: str = "Round 1") -> Specialist:
    def arguments(case: Case, _: Turn) -> list[object]:
        return ["-i", case.graph.parlay(), *["-s"] * (not case.graph.directed)]

    return Specialist(name, jobs, binary, arguments, "Running on", [f"{timed}: {NUMBER}"])


def acctd(name: str, order: str) -> Specialist:
    steps = ["Total Reordering Time", "Init Eid Time", "Init EdgeSupport Time", "Parallel K-Truss"]
    return Specialist(
        name,
        ("truss-numbers",),
        "acctd-truss",
        lambda case, _: [case.graph.degree_folder("i"), order],
        "Method:",
        [f"{step}: {NUMBER}" for step in steps],
        answer=f"Max-truss: {NUMBER}",
    )


def thunderrw_arguments(case: Case, _: Turn) -> list[object]:
    given = case.parameters
    # Its length counts vertices, not steps.
    walks = ["-l", given["length"] + 1, "-p", given["p"], "-q", given["q"]]
    return ["-f", case.graph.degree_folder("q"), "-n", case.threads, *walks]


BICONNECTIVITY = ("bridges", "articulation-points")

SPECIALISTS = [
    toggle_tree("Toggle Tree", "toggle-kcore"),
    toggle_tree("Toggle Tree, local", "toggle-kcore-local"),
    gbbs_betweenness("GBBS"),
    gbbs_betweenness("GBBS, fetch-add", "-fa"),
    Specialist(
        "GAP",
        ("betweenness",),
        "gap-bc",
        lambda case, _: ["-f", case.graph.gap(), "-i", case.parameters["samples"], "-n", 1],
        "Graph has",
        [rf"Trial Time:\s*{NUMBER}"],
    ),
    gve("louvain", "order:"),
    gve("leiden", "louvainStaticOmp"),
    Specialist(
        "GBBS",
        ("spanning-forest",),
        "gbbs-boruvka",
        lambda case, _: ["-s", "-b", "-rounds", 2, case.graph.parlay()],
        "Application:",
        GBBS_SECOND_ROUND,
        answer=f"total weight = {NUMBER}",
    ),
    pasgal("PASGAL", BICONNECTIVITY, "pasgal-fast-bcc"),
    pasgal("PASGAL, sequential", BICONNECTIVITY, "pasgal-hopcroft-tarjan"),
    pasgal("PASGAL", ("strong-components",), "pasgal-scc", "SCC: scc"),
    pasgal("PASGAL, sequential", ("strong-components",), "pasgal-tarjan"),
    acctd("AccTD", "org"),
    acctd("AccTD, by degree", "deg"),
    Specialist(
        "ThunderRW",
        ("node2vec",),
        "thunderrw-node2vec",
        thunderrw_arguments,
        "Configuration:",
        [rf"(?<!\d )Walking time \(seconds\): {NUMBER}"],
    ),
]
