"""Times the Python package. Each figure is the best of `--trials`, and every result is checked.

pipeline  from two NumPy arrays to PageRank in a data frame, in graphq, NetworKit and igraph
loop      PageRank with its loop in Python, and with its loop in the rules
calls     moving rows in and out, calling Python functions, a tiny query, and the import
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphq

DAMPING, TOLERANCE, PASSES = 0.85, 1e-6, 20

SET_UP = """
Node(int v).  Edge(int u, int v).  Degree(int u, int d).  Rank(int v, int pass:iter, float r).
clear Degree.  clear Rank.
Degree(u, $inc(1)) :- Edge(u, _).
Rank(v, 0, r) :- Node(v), r = 1.0f / $n.
"""
PASS = """
Rank(v, $t+1, $sum(r)) :- Node(v), r = 0.15f / $n;
                       :- Rank(u, $t, old), Edge(u, v), Degree(u, d), r = 0.85f * old / d.
"""


def best(trials: int, work: Callable[[], Any]) -> tuple[float, Any]:
    seconds = []
    for _ in range(trials):
        result, started = None, time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def draw_edges(family: str, scale: int) -> Any:
    """16 distinct directed edges for each vertex, in random order, as a row of sources and one of targets."""
    chance, wanted = np.random.default_rng(1), 16 << scale
    draws = wanted + wanted // 2
    ends = chance.integers(1 << scale if family == "uniform" else 1, size=(2, draws), dtype=np.int32)
    for _ in range(scale if family == "kronecker" else 0):
        # Graph500's chances for the four quadrants: 57, 19, 19 and 5 in a hundred.
        quadrant = chance.integers(100, size=draws, dtype=np.uint8)
        ends <<= 1
        ends[0] += quadrant >= 76
        ends[1] += (quadrant >= 57) ^ (quadrant >= 76) ^ (quadrant >= 95)
    pairs = np.sort(ends[0].astype(np.int64) << scale | ends[1])
    pairs = chance.permutation(pairs[np.diff(pairs, prepend=-1) > 0])[:wanted]
    return chance.permutation(1 << scale)[np.array(np.divmod(pairs, 1 << scale))]


def in_graphq(sources: Any, targets: Any, size: int) -> Any:
    graph = graphq.Graph.from_edges(sources, targets, vertices=np.arange(size))
    return graphq.run("pagerank", graph, backend="cpu", damping=DAMPING, tolerance=TOLERANCE).to_pandas()


def in_networkit(sources: Any, targets: Any, size: int) -> Any:
    nk = import_module("networkit")
    graph = nk.Graph(size, directed=True)
    graph.addEdges((sources.view(np.uint64), targets.view(np.uint64)))
    sinks = nk.centrality.SinkHandling.DistributeSinks
    ranks = nk.centrality.PageRank(graph, damp=DAMPING, tol=TOLERANCE, distributeSinks=sinks)
    ranks.norm = nk.centrality.Norm.L1_NORM
    return pd.DataFrame({"vertex": np.arange(size), "rank": ranks.run().scores()})


def in_igraph(sources: Any, targets: Any, size: int) -> Any:
    graph = import_module("igraph").Graph(size, directed=True)
    graph.add_edges(np.column_stack([sources, targets]))
    return pd.DataFrame({"vertex": np.arange(size), "rank": graph.pagerank(damping=DAMPING)})


def require_same(first: Any, second: Any) -> None:
    ranks = [frame.sort_values(frame.columns[0]).iloc[:, -1].to_numpy() for frame in (first, second)]
    if not np.abs(ranks[0] - ranks[1]).sum() < 1e-4:
        sys.exit("the ranks differ")


def pipeline(edges: Any, size: int, trials: int, peers: list[str]) -> None:
    ours, expected = best(trials, partial(in_graphq, edges[0], edges[1], size))
    print(f"graphq     {ours:6.2f} s", flush=True)
    for peer in peers:
        import_module(peer)
        work = {"networkit": in_networkit, "igraph": in_igraph}[peer]
        theirs, found = best(trials, partial(work, edges[0], edges[1], size))
        require_same(expected, found)
        print(f"{peer:10} {theirs:6.2f} s, {theirs / ours:.1f} times graphq's", flush=True)


def loop(edges: Any, size: int, trials: int) -> None:
    def run(engine: graphq.Engine, is_in_python: bool) -> graphq.Table:
        if is_in_python:
            engine.run(SET_UP, n=size)
            for t in range(PASSES):
                engine.run(PASS, t=t, n=size)
        else:
            engine.run(f"{SET_UP} for t in range({PASSES}) {{ {PASS} }}", n=size)
        return engine.query(f"Rank(v, {PASSES}, r)")

    def loaded() -> graphq.Engine:
        engine = graphq.Engine(backend="cpu")
        engine.run("Node(int v). Edge(int u, int v).", inputs={"Node": np.arange(size), "Edge": edges.T})
        return engine

    def timed(new_engine: Callable[[], graphq.Engine], is_in_python: bool) -> tuple[float, Any]:
        """Each trial has a new engine, so it compiles the rules and builds its own indexes."""
        outcomes = (best(1, partial(run, new_engine(), is_in_python)) for _ in range(trials))
        return min(outcomes, key=lambda outcome: outcome[0])

    bound = partial(graphq.Engine, graphq.Graph(edges.T, vertices=np.arange(size)), backend="cpu")
    engines: dict[str, Callable[[], graphq.Engine]] = {"bound graph": bound, "loaded table": loaded}
    for name, new_engine in engines.items():
        (python, found), (rules, expected) = timed(new_engine, True), timed(new_engine, False)
        require_same(expected.to_pandas(), found.to_pandas())
        print(f"{name:13} Python {python:.3f} s, rules {rules:.3f} s: {python / rules:.2f} times", flush=True)


def calls(trials: int) -> None:
    rows = 1_000_000
    numbers = [(n, n * 7919 % rows) for n in range(rows)]
    words = [(f"user{a}", f"user{b}") for a, b in numbers]
    frame = pd.DataFrame(words, columns=["source", "target"])

    def load(ty: str, source: object) -> graphq.Engine:
        engine = graphq.Engine()
        engine.run(f"T({ty} a, {ty} b).", inputs={"T": source})
        return engine

    of_numbers, of_words = load("int", numbers), load("String", words)

    def apply(rule: str, function: Callable[..., Any], batch: bool = False) -> None:
        of_numbers.run(f"U(long x). clear U. {rule}", f=graphq.returns("long", batch=batch)(function))

    scalar, fold = "U($sum(y)) :- T(a, b), y = $f(a, b).", "U($f((long) b)) :- T(_, b)."
    works: dict[str, Callable[[], object]] = {
        "load a million tuples of integers": lambda: load("int", numbers),
        "load a million tuples of strings": lambda: load("String", words),
        "build a graph of a million string edges in pandas": lambda: graphq.Graph(frame),
        "iterate a million rows of integers": lambda: sum(1 for _ in of_numbers.table("T")),
        "iterate a million rows of strings": lambda: sum(1 for _ in of_words.table("T")),
        "a million rows of strings to pandas": lambda: of_words.table("T").to_pandas(),
        "call a function on a million rows": lambda: apply(scalar, lambda a, b: a + b),
        "the same in batch form": lambda: apply(scalar, lambda a, b: a + b, batch=True),
        "fold a million values into one": lambda: apply(fold, lambda a, b: a + b),
        "a thousand tiny queries": lambda: [list(of_numbers.query("U($x)", x=x)) for x in range(1000)],
        "start Python": lambda: subprocess.run([sys.executable, "-c", ""], check=True),
        "start Python and import": lambda: subprocess.run(
            [sys.executable, "-c", "import graphq"], check=True
        ),
    }
    for name, work in works.items():
        print(f"{name:50} {best(trials, work)[0] * 1000:7.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("test", choices=["pipeline", "loop", "calls"])
    parser.add_argument("--graph", choices=["kronecker", "uniform"], default="kronecker")
    parser.add_argument("--scale", type=int, default=20, help="the graph has 2^SCALE vertices")
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument(
        "--peers", nargs="*", choices=["networkit", "igraph"], default=["networkit", "igraph"]
    )
    parser.add_argument("--cache", type=Path, help="a folder that keeps the edges for later runs")
    arguments = parser.parse_args()
    if arguments.test == "calls":
        return calls(arguments.trials)
    kept = arguments.cache and arguments.cache / f"{arguments.graph}-{arguments.scale}.npy"
    edges = np.load(kept) if kept and kept.exists() else draw_edges(arguments.graph, arguments.scale)
    if kept and not kept.exists():
        np.save(kept, edges)
    print(f"{arguments.graph}: {1 << arguments.scale} vertices, {edges.shape[1]} edges")
    if arguments.test == "pipeline":
        return pipeline(edges, 1 << arguments.scale, arguments.trials, arguments.peers)
    return loop(edges, 1 << arguments.scale, arguments.trials)


if __name__ == "__main__":
    main()
