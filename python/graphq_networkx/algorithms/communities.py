"""Communities and their modularity."""

from itertools import chain
from typing import Any

import numpy as np
from networkx.algorithms.community.quality import NotAPartition

from ..arguments import decline, decline_given, nonnegative, number
from ..conversion import Converted, Node, Weight
from ..matrix import Matrix
from ..results import groups


def modularity(G: Converted, communities: Any, weight: Weight = "weight", resolution: float = 1) -> float:
    matrix, resolution = G.matrix(weight, np.add), number("resolution", resolution)
    communities = list(communities)
    members = np.array([G.index.get(node, -1) for node in chain.from_iterable(communities)], np.int64)
    if not np.array_equal(np.sort(members), np.arange(len(G))):
        raise NotAPartition(G.original, communities)
    labels = np.repeat(np.arange(len(communities)), np.fromiter(map(len, communities), np.int64))
    # An undirected loop is in the matrix once, and counts for both its ends.
    loops = 0 if G.is_directed() else matrix.loops
    outward, inward = (
        np.bincount(labels, (way.row_sums + loops)[members]) for way in (matrix, matrix.reversed)
    )
    total = outward.sum()
    decline("a graph with no weight here", total == 0)
    _, inside = matrix.run("inside", inputs={"Member": {"vertex": members, "community": labels}})
    return float((inside.sum() + np.sum(loops)) / total - resolution * (outward * inward).sum() / total**2)


def louvain_communities(
    G: Converted,
    weight: Weight = "weight",
    resolution: float = 1,
    threshold: float = 1e-07,
    max_level: int | None = None,
    seed: Any = None,
) -> list[set[Node]]:
    decline("a directed graph here", G.is_directed())
    decline("a `threshold`", threshold != 1e-07)
    return _communities("louvain", G, weight, resolution, max_level, seed)


def leiden_communities(
    G: Converted,
    weight: Weight = "weight",
    resolution: float = 1,
    max_level: int | None = None,
    seed: Any = None,
) -> list[set[Node]]:
    return _communities("leiden", G, weight, resolution, max_level, seed)


def _communities(
    name: str, G: Converted, weight: Weight, resolution: float, max_level: int | None, seed: Any
) -> list[set[Node]]:
    if max_level is not None and max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")
    decline_given(max_level=max_level)
    decline("a negative `resolution`", number("resolution", resolution) < 0)
    matrix = _without_loops(nonnegative(G, weight, np.add))
    settings = {"resolution": float(resolution), "seed": int(seed.random() * 2**53)}
    vertices, labels = matrix.bundled(name, "Community(v, c)", **settings)
    is_node = vertices < len(G)
    return list(groups(G, vertices[is_node], labels[is_node]))


def _without_loops(matrix: Matrix) -> Matrix:
    """The bundled programs ignore loops. An edge to a new leaf adds as much to a community's volume."""
    if not matrix.has_loops:
        return matrix
    loops = np.flatnonzero(matrix.sources == matrix.targets)
    leaves = np.arange(matrix.size, matrix.size + len(loops), dtype=np.int32)
    targets = matrix.targets.copy()
    targets[loops] = leaves
    return Matrix(
        matrix.size + len(loops),
        np.concatenate([matrix.sources, leaves]),
        np.concatenate([targets, matrix.sources[loops]]),
        None if matrix.weights is None else np.concatenate([matrix.weights, matrix.weights[loops]]),
        is_directed=False,
    )
