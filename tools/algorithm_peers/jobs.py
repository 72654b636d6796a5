"""What is compared: each job's program, graph, parameters and answer."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csgraph

from .graphs import REAL, Graph, Shape

Parameters = dict[str, Any]
SMALLEST_SCALE = 8
BLOCK = 1024


@dataclass(frozen=True)
class Answer:
    """One number that sums up a result."""

    name: str
    of: Callable[[Graph, Any], float]
    """From graphq's result, which is a data frame."""
    tolerance: float | None = 1e-6
    """None for a quality, which contenders need not share."""


@dataclass(frozen=True)
class Job:
    name: str
    result: str
    """The table that is asked for."""
    program: str = ""
    """The bundled program, if it has another name."""
    shape: Shape = "whole"
    weighted: bool = False
    parameters: Callable[[Graph], Parameters] = lambda _: {}
    tables: Callable[[Graph], dict[str, Path]] = lambda _: {}
    smaller: dict[str, int] = field(default_factory=dict)
    """What to take off the scale of a family, where the work grows faster than the graph."""
    answer: Answer | None = None

    def graph(self, whole: Graph) -> Graph:
        drop = self.smaller.get(whole.kind, 0)
        scale = max(whole.scale - drop, min(whole.scale, SMALLEST_SCALE))
        return replace(whole, scale=scale, shape=self.shape, weighted=self.weighted)


def sources(graph: Graph, count: int) -> list[int]:
    vertices = graph.matrix().shape[0]
    return [int(v) for v in np.random.default_rng(1).choice(vertices, min(count, vertices), replace=False)]


@lru_cache
def far_apart(graph: Graph) -> tuple[int, int]:
    """A random vertex of a connected graph, and one that is the most hops from it."""
    [source] = sources(graph, 1)
    return source, int(csgraph.breadth_first_order(graph.matrix(), source, return_predecessors=False)[-1])


def ends(graph: Graph) -> Parameters:
    source, target = far_apart(graph)
    return {"source": source + 1, "target": target + 1}


@lru_cache
def distance_sources(graph: Graph) -> list[int]:
    return sources(graph, 8)


def blocks(graph: Graph) -> Any:
    """A community for each vertex."""
    return np.arange(graph.matrix().shape[0]) // BLOCK


def table(graph: Graph, name: str, header: str, *columns: Any) -> dict[str, Path]:
    def write(path: Path) -> None:
        np.savetxt(path, np.column_stack(columns) + 1, "%d", ",", header=header, comments="")

    return {name: graph.cached(f".{name}.csv", write)}


def community_table(graph: Graph) -> dict[str, Path]:
    return table(graph, "Community", "vertex,community", np.arange(graph.matrix().shape[0]), blocks(graph))


def modularity(graph: Graph, communities: Any) -> float:
    """Of an unweighted graph, given each vertex's community."""
    communities, matrix, degrees = np.asarray(communities, np.int32), graph.matrix(), graph.degrees()
    inside = np.count_nonzero(np.repeat(communities, degrees) == communities[matrix.indices])
    return float(inside / matrix.nnz - np.square(np.bincount(communities, degrees) / matrix.nnz).sum())


def rows(name: str, tolerance: float | None = 0) -> Answer:
    return Answer(name, lambda _, result: len(result), tolerance)


def reduced(name: str, column: str, how: str, tolerance: float | None = 1e-6) -> Answer:
    return Answer(name, lambda _, result: result[column].agg(how), tolerance)


def fixed(**parameters: object) -> Callable[[Graph], Parameters]:
    return lambda _: dict(parameters)


MODULARITY = Answer(
    "modularity", lambda g, result: modularity(g, result.sort_values("vertex").community), None
)
ROUTE_LENGTHS = Answer("total length", lambda _, result: result.groupby("route").distance.max().sum())

# Those that have a specialist come first. Searches start in the largest component, so that none is free.
JOBS = [
    Job("core-numbers", "Core", answer=reduced("greatest core", "core", "max")),
    Job("betweenness", "Betweenness", shape="connected", parameters=fixed(samples=16)),
    Job("louvain", "Community", answer=MODULARITY),
    Job("leiden", "Community", answer=MODULARITY),
    Job("spanning-forest", "Forest", weighted=True, answer=reduced("weight", "weight", "sum")),
    Job("bridges", "Bridge", answer=rows("bridges")),
    Job("articulation-points", "Articulation", answer=rows("points")),
    Job(
        "strong-components",
        "Component",
        shape="directed",
        answer=reduced("components", "component", "nunique"),
    ),
    Job("truss-numbers", "Truss", smaller={"kronecker": 3}, answer=reduced("greatest truss", "truss", "max")),
    Job("node2vec", "Walk", program="random-walks", parameters=fixed(length=80, p=2, q=0.5)),
    Job(
        "route",
        "Route",
        shape="connected",
        weighted=True,
        parameters=ends,
        answer=reduced("length", "distance", "max"),
    ),
    Job("weighted-betweenness", "Betweenness", shape="connected", weighted=True, parameters=fixed(samples=4)),
    Job("edge-betweenness", "EdgeBetweenness", shape="connected", parameters=fixed(samples=4)),
    Job("closeness", "Closeness", shape="connected", parameters=fixed(samples=32)),
    # A grid's leading eigenvalues lie closer together as it grows, so the passes grow too.
    Job(
        "eigenvector",
        "Centrality",
        smaller={"grid": 6},
        answer=reduced("greatest score", "score", "max", 0.01),
    ),
    Job(
        "katz",
        "Centrality",
        parameters=lambda graph: {"alpha": 1 / (int(graph.degrees().max()) + 1)},
    ),
    Job(
        "hits",
        "Hits",
        shape="directed",
        smaller={"grid": 6},
        answer=reduced("greatest hub", "hub", "max", 0.01),
    ),
    Job(
        "modularity", "Modularity", tables=community_table, answer=reduced("modularity", "value", "max", 1e-4)
    ),
    Job("topological-order", "Level", shape="acyclic"),
    Job("coloring", "Color", answer=reduced("colours", "color", "nunique", None)),
    Job("independent-set", "Independent", answer=rows("vertices", None)),
    Job("matching", "Match", answer=rows("edges", None)),
    Job("similarity", "Similar", smaller={"kronecker": 6}),
    Job("random-walks", "Walk", shape="connected", parameters=fixed(length=10)),
    Job(
        "distances",
        "Distance",
        shape="connected",
        weighted=True,
        tables=lambda graph: table(graph, "Source", "vertex", distance_sources(graph)),
        answer=reduced("total distance", "distance", "sum"),
    ),
    Job(
        "routes",
        "Route",
        shape="connected",
        weighted=True,
        parameters=lambda graph: ends(graph) | {"k": 10},
        smaller={"kronecker": 4, "grid": 6},
        answer=ROUTE_LENGTHS,
    ),
    Job(
        "cycles",
        "Cycle",
        shape="directed",
        # A grid has no triangles.
        parameters=lambda graph: {"length": 3 if graph.kind in ("kronecker", REAL) else 4},
        smaller={"kronecker": 7, "grid": 6},
        answer=reduced("cycles", "cycle", "nunique"),
    ),
    Job("diameter", "Diameter", answer=reduced("hops", "hops", "max")),
    Job("summary", "Summary", smaller={"kronecker": 2}),
]


@dataclass(frozen=True)
class Case:
    """A job on a graph."""

    job: Job
    graph: Graph
    threads: int
    parameters: Parameters
