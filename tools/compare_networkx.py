#!/usr/bin/env python3
"""Times networkx's functions with and without the back end.

Each run adds its cells to `--results`, and prints the tables of all that are there.
"""

import argparse
import gc
import json
import random
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import networkx as nx
import scipy.sparse.linalg  # noqa: F401  # so that no cell pays for the import

import graphq
from graphq_networkx import interface
from graphq_networkx.functions import FUNCTIONS

Cell = dict[str, Any]


class Case(NamedTuple):
    group: str
    name: str
    function: Any
    keywords: dict[str, Any] = {}
    # It needs an undirected graph with no loops.
    is_simple: bool = False
    # Part of networkx's work for one node, from which a run that is too long is estimated.
    for_node: Any = None


def cases(graph: Any) -> list[Case]:
    source = max(graph, key=lambda node: len(graph[node]))
    start, pair = (
        {"source": source},
        {"source": source, "target": list(nx.bfs_predecessors(graph, source))[-1][0]},
    )
    thirds = {"communities": [set(list(graph)[i::3]) for i in range(3)]}
    rows = {
        "Many passes": [
            (nx.closeness_centrality, {}, False, nx.single_target_shortest_path_length),
            (nx.betweenness_centrality, {"k": 16, "seed": 1}),
            (nx.edge_betweenness_centrality, {"k": 16, "seed": 1}),
            (nx.pagerank,),
            (nx.eigenvector_centrality, {"max_iter": 1000}),
            (nx.katz_centrality, {"alpha": 0.005}),
            (nx.hits,),
            (nx.triangles, {}, True),
            (nx.transitivity, {}, True, nx.triangles),
            (nx.clustering, {}, False, nx.clustering),
            (nx.core_number, {}, True),
            (nx.k_truss, {"k": 5}, True),
            (nx.community.louvain_communities, {"seed": 1}, True),
            (nx.degree_assortativity_coefficient,),
            (nx.bridges, {}, True),
            (nx.minimum_spanning_edges, {}, True),
        ],
        "One pass": [
            (nx.single_source_shortest_path_length, start),
            (nx.single_source_shortest_path, start),
            (nx.single_source_dijkstra_path_length, start),
            (nx.single_source_bellman_ford_path_length, start),
            (nx.descendants, start),
            (nx.connected_components, {}, True),
            (nx.articulation_points, {}, True),
            (nx.degree_centrality,),
            (nx.community.modularity, thirds),
            *([(nx.strongly_connected_components,)] if graph.is_directed() else []),
        ],
        "Local": [(nx.has_path, pair), (nx.dijkstra_path, pair)],
    }
    return [Case(group, row[0].__name__, *row) for group, some in rows.items() for row in some]


def read(path: Path, undirected: bool) -> tuple[Any, Any]:
    """The graph as it is, and undirected without loops. Whole weights are integers."""
    native = graphq.Graph(path, undirected=undirected)
    nodes = sorted(node for (node,) in graphq.run("Node(vertex id). ?- Node(v).", native))
    rows = sorted(graphq.run("Edge(vertex a, vertex b, double w). ?- Edge(a, b, w).", native))
    is_weighted = native.info["weighted"]
    edges = [(u, v, {"weight": int(w) if w.is_integer() else w} if is_weighted else {}) for u, v, w in rows]
    graph, simple = nx.DiGraph() if native.info["directed"] else nx.Graph(), nx.Graph()
    for each, kept in ((graph, edges), (simple, (edge for edge in edges if edge[0] != edge[1]))):
        each.add_nodes_from(nodes)
        each.add_edges_from(kept)
    return graph, simple


def seconds(work: Callable[[], object], limit: float = 0) -> float | None:
    """`None` if it was stopped at the limit."""
    started = time.perf_counter()
    try:
        signal.setitimer(signal.ITIMER_REAL, limit)
        result = work()
        if isinstance(result, Iterator):
            result = deque(result)
        return time.perf_counter() - started
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def stop(*_: object) -> None:
    raise TimeoutError


def best(work: Callable[[], object], limit: float = 0) -> float | None:
    """Of three, for a call that is quick."""
    first = seconds(work, limit)
    return first if first is None or first > 0.1 else min(first, *(seconds(work) or first for _ in range(2)))


def estimate(case: Case, graph: Any, limit: float) -> float:
    """From as many random nodes as fit in the limit."""
    nodes, started, done = random.Random(1).sample(list(graph), len(graph)), time.perf_counter(), 0
    while done < len(nodes) and time.perf_counter() - started < limit:
        case.for_node(graph, nodes[done])
        done += 1
    return (time.perf_counter() - started) * len(nodes) / done


def measure(case: Case, graph: Any, limit: float) -> Cell:
    call = partial(case.function, graph, **case.keywords)
    graph.__networkx_cache__.clear()
    first = seconds(partial(call, backend="graphq"))
    conversion = graph.graph["conversion"]
    later = best(partial(call, backend="graphq"))
    theirs, kind = best(partial(call, backend="networkx"), limit), "measured"
    if theirs is None:
        theirs, kind = (
            (max(estimate(case, graph, limit / 2), limit), "estimated")
            if case.for_node
            else (limit, "stopped")
        )
    times = {"conversion": conversion, "first": first, "later": later, "networkx": theirs}
    return {"group": case.group, "function": case.name, "kind": kind, **times}


def timed_conversion(convert: Callable[..., object], graph: Any, **options: Any) -> object:
    started = time.perf_counter()
    converted = convert(graph, **options)
    graph.graph["conversion"] = time.perf_counter() - started
    return converted


def ratio(cell: Cell) -> float:
    return float(cell["networkx"] / cell["later"])


def shown(value: float, kind: str = "measured") -> str:
    text = {"measured": "", "estimated": "≈ ", "stopped": "> "}[kind] + (
        f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
    )
    return f"**{text}**" if value < 1 else text


def report(cells: list[Cell]) -> Iterator[str]:
    def row(*items: str) -> str:
        return f"| {' | '.join(items)} |"

    def distinct(key: str) -> list[str]:
        return list(dict.fromkeys(cell[key] for cell in cells))

    def mean(key: str, value: str) -> str:
        return shown(geometric_mean(ratio(cell) for cell in cells if value in (cell[key], "All")))

    yield from (row("Calls", "Cells", "Geometric mean"), "|---|--:|--:|")
    for group in [*distinct("group"), "All"]:
        yield row(
            group, str(sum(group in (cell["group"], "All") for cell in cells)), mean("group", group) + "×"
        )
    graphs, by_name = distinct("graph"), {(cell["function"], cell["graph"]): cell for cell in cells}
    yield from ("", row("Function", *graphs, "Mean"), "|---|" + "--:|" * (len(graphs) + 1))
    for name in distinct("function"):
        found = (by_name.get((name, graph)) for graph in graphs)
        yield row(
            f"`{name}`", *(shown(ratio(it), it["kind"]) if it else "" for it in found), mean("function", name)
        )
    yield row("Conversion, ms", *(f"{by_name['pagerank', it]['conversion'] * 1e3:.0f}" for it in graphs), "")
    late = [it for it in cells if it["kind"] != "stopped" and it["first"] > it["networkx"] + it["conversion"]]
    yield from (
        "",
        f"First calls that took longer than networkx plus the conversion: {len(late)} of {len(cells)}.",
    )
    yield from (
        "",
        row("Function", "Graph", "First call, ms", "Conversion, ms", "networkx, ms"),
        "|---|---|--:|--:|--:|",
    )
    for cell in late:
        times = (f"{cell[key] * 1e3:.2f}" for key in ("first", "conversion", "networkx"))
        yield row(f"`{cell['function']}`", cell["graph"], *times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", type=Path, help="graph files")
    parser.add_argument(
        "--undirected", nargs="*", type=Path, default=[], help="more, to be read as undirected"
    )
    parser.add_argument("--limit", type=float, default=60, help="seconds for each of networkx's calls")
    parser.add_argument("--only", nargs="*", help="the names of some functions")
    parser.add_argument("--results", type=Path, default=Path("target/networkx.jsonl"))
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, stop)
    nx.config.warnings_to_ignore.add("cache")
    interface.convert_from_nx = partial(timed_conversion, interface.convert_from_nx)
    for function in FUNCTIONS.values():
        import_module(f"graphq_networkx.algorithms.{function.module}")
    options.results.parent.mkdir(parents=True, exist_ok=True)
    options.results.touch()
    for path in options.graphs + options.undirected:
        graph, simple = read(path, path in options.undirected)
        # Neither side then pays for the collector's walks over the graphs.
        gc.freeze()
        for case in cases(graph):
            if not options.only or case.name in options.only:
                cell = measure(case, simple if case.is_simple else graph, options.limit)
                with options.results.open("a") as results:
                    print(
                        json.dumps(cell | {"graph": path.name.removeprefix("out.").split(".")[0]}),
                        file=results,
                    )
    cells = {
        (it["graph"], it["function"]): it for it in map(json.loads, options.results.read_text().splitlines())
    }
    print("\n".join(report(list(cells.values()))))


if __name__ == "__main__":
    main()
