"""Every bundled program, and the quick ones on awkward graphs too."""

import math
from collections.abc import Callable
from typing import Any

import networkit
import numpy as np
import polars
import pyarrow as pa
from scipy.cluster.vq import kmeans2
from scipy.sparse import csgraph

from ..model import Case, Contender, columns
from ..ours import Run
from ..peers import DuckDB, Library, matrix, undirected_networkit
from . import references
from .references import PASSES, SOURCE, Matrix, by_vertex

FROM_SOURCE = f"--param source={SOURCE}"
ALL_PASSES = f"--param iterations={PASSES} --param tolerance=0"


def in_scipy(
    graph: str, work: Callable[[Matrix], Any], answer: Callable[[Any], pa.Table] = by_vertex
) -> Library:
    return Library("SciPy", f"{graph}.parquet", matrix, work, answer)


def in_networkit(graph: str, work: Callable[[Any], Any], answer: Callable[[Any], pa.Table]) -> Library:
    return Library("NetworKit", f"{graph}.parquet", undirected_networkit, work, answer)


def case(
    program: str,
    result: str,
    graph: str,
    peer: Contender,
    flags: str = "",
    usual: int = 500_000,
    tolerance: float = 1e-4,
) -> Case:
    usual = 100_000 if graph == "path" else usual
    ours = Run(program, f"<{graph}.csr> {flags}", result=result)
    return Case(f"{program}: {graph}", ours, peer, usual, tolerance)


def coefficients(graph: networkit.Graph) -> tuple[networkit.Graph, Any]:
    return graph, networkit.centrality.LocalClusteringCoefficient(graph, turbo=True).run()


def triangles(found: tuple[networkit.Graph, Any]) -> pa.Table:
    graph, coefficients = found
    degrees = np.array(networkit.centrality.DegreeCentrality(graph).run().scores())
    return columns([round((np.array(coefficients.scores()) * degrees * (degrees - 1)).sum() / 6)])


def labels(graph: networkit.Graph) -> Any:
    return networkit.community.PLP(graph, updateThreshold=0, maxIterations=10).run()


def route(edges: Matrix) -> list[tuple[int, float]]:
    distances, parents = csgraph.dijkstra(edges, indices=SOURCE, return_predecessors=True)
    stops = [0]
    while stops[-1] != SOURCE:
        stops.append(parents[stops[-1]])
    return [(stop, distances[stop]) for stop in reversed(stops)]


def dense(points: polars.DataFrame) -> tuple[Any, Any]:
    wide = points.pivot("feature", index="id", values="value").sort("id")
    return wide["id"], wide.drop("id").to_numpy()


def kmeans(points: polars.DataFrame, k: int = 8) -> pa.Table:
    ids, rows = dense(points)
    seeds, closest = [0], np.inf
    for _ in range(k - 1):
        closest = np.minimum(closest, ((rows - rows[seeds[-1]]) ** 2).sum(axis=1))
        seeds.append(int(np.argmax(closest)))
    return columns(ids.to_arrow(), kmeans2(rows, rows[seeds], PASSES + 1, minit="matrix")[1])


def regression(points: polars.DataFrame) -> pa.Table:
    ids, rows = dense(points)
    labels = ids.str.slice(1).cast(int).to_numpy() % 5 < 2
    rows = np.column_stack([rows, np.ones(len(rows))])
    weights = np.zeros(rows.shape[1])
    for _ in range(PASSES):
        weights += 0.5 * (labels - 1 / (1 + np.exp(-rows @ weights))) @ rows / len(rows)
    return columns([*points["feature"].unique(maintain_order=True), "(intercept)"], weights)


DEGREES = """select v, sum(o), sum(i) from (select src as v, 1 as o, 0 as i from social
                                            union all select dst, 0, 1 from social) group by v"""
MUTUAL = """with links as (select src, dst from social union all select dst, src from social)
            select dst from links where src = 0 intersect select dst from links where src = 1"""
SHAPES = ["social", "roads", "hub", "path"]

CASES = [
    *(
        case("bfs", "Depth", g, in_scipy(g, references.search, references.depths), FROM_SOURCE)
        for g in SHAPES
    ),
    *(case("sssp", "Distance", g, in_scipy(g, references.distances), FROM_SOURCE) for g in SHAPES),
    case(
        "paths",
        "Path",
        "roads",
        in_scipy(
            "roads",
            lambda edges: csgraph.dijkstra(edges, indices=SOURCE, return_predecessors=True),
            lambda tree: by_vertex(tree[0]).append_column(
                "parent", by_vertex(np.where(np.isfinite(tree[0]), tree[1], np.inf))[1]
            ),
        ),
        FROM_SOURCE,
        tolerance=1e-2,
    ),
    Case(
        "route: path",
        Run("route", "<path.csr> --param source=1 --param target=0", result="Route"),
        in_scipy("path", route, lambda stops: columns(range(len(stops)), *zip(*stops, strict=True))),
        100_000,
    ),
    *(
        case("components", "Component", g, in_scipy(g, references.components, references.least_members))
        for g in SHAPES
    ),
    *(
        case(
            "strong-components",
            "Component",
            g,
            in_scipy(g, lambda e: references.components(e, "strong"), references.least_members),
        )
        for g in ["social", "citations", "path"]
    ),
    *(case("pagerank", "Rank", g, in_scipy(g, references.pagerank), ALL_PASSES) for g in SHAPES),
    case(
        "weighted-pagerank",
        "Rank",
        "social",
        in_scipy("social", lambda e: references.pagerank(e, weighted=True)),
        ALL_PASSES,
    ),
    case(
        "personalized-pagerank",
        "Rank",
        "social",
        in_scipy("social", lambda e: references.pagerank(e, personalized=True)),
        f"{ALL_PASSES} {FROM_SOURCE}",
    ),
    *(case("triangles", "Triangles", g, in_networkit(g, coefficients, triangles)) for g in ["social", "hub"]),
    # The program counts directed edges between neighbours, so only the vertices are compared.
    *(
        case(
            "clustering",
            "Clustering",
            g,
            in_networkit(g, coefficients, lambda found: by_vertex(found[1].scores())),
            tolerance=math.inf,
        )
        for g in ["social", "hub"]
    ),
    # NetworKit updates labels in place, and so finds other communities.
    *(
        case(
            "label-propagation",
            "Label",
            g,
            in_networkit(g, labels, lambda found: by_vertex(found.getPartition().getVector())),
            "--param iterations=10",
            tolerance=math.inf,
        )
        for g in ["social", "hub"]
    ),
    case("degrees", "Degree", "social", DuckDB(DEGREES)),
    case("mutual-neighbors", "Mutual", "social", DuckDB(MUTUAL), "--param a=0 --param b=1"),
    case(
        "collaborative-filtering",
        "Factor",
        "ratings",
        in_scipy("ratings", references.factorize, references.by_factor),
        f"--param iterations={PASSES}",
        usual=30_000,
    ),
    Case(
        "kmeans",
        Run(
            "kmeans",
            f"--input Point=<points.parquet> --param k=8 --param iterations={PASSES}",
            result="Cluster",
        ),
        Library("Polars, SciPy", "points.parquet", polars.read_parquet, kmeans),
        100_000,
        1e-2,
    ),
    Case(
        "logistic-regression",
        Run(
            "logistic-regression",
            f"--input Sample=<points.parquet> --input Label=<labels.parquet> --param iterations={PASSES}",
            result="Weight",
        ),
        Library("Polars, NumPy", "points.parquet", polars.read_parquet, regression),
        100_000,
        1e-6,
    ),
]
