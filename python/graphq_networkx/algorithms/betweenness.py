"""Betweenness. The bundled programs draw their own sources, and these take networkx's draw."""

from math import nan
from typing import Any

import numpy as np

from graphq import EvaluationError

from ..arguments import decline
from ..conversion import Converted, Node, Weight
from ..matrix import Array, Matrix
from ..results import by_node, pairs


def betweenness_centrality(
    G: Converted,
    k: int | None = None,
    normalized: bool = True,
    weight: Weight = None,
    endpoints: bool = False,
    seed: Any = None,
) -> dict[Node, float]:
    matrix, k = _positive(G, weight), None if k == len(G) else k
    sources = _sources(G, k, seed)
    scores = matrix.spread(*_sweep(matrix, "through-vertices", sources, endpoints=float(bool(endpoints))))
    # The paths through a node come from every source, or every source but that node.
    ends = len(G) if endpoints else len(G) - 1
    scales = np.full(len(G), _scale(G, normalized, ends, ends if k is None else k))
    if k is not None and not endpoints:
        scales[sources] = _scale(G, normalized, ends, k - 1)
    return by_node(G, scores * scales)


def edge_betweenness_centrality(
    G: Converted, k: int | None = None, normalized: bool = True, weight: Weight = None, seed: Any = None
) -> dict[Any, float]:
    matrix = _positive(G, weight)
    sources = _sources(G, k, seed)
    tails, heads, paths = _sweep(matrix, "along-edges", sources)
    if not G.is_directed():
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
    edges = matrix.edges
    totals = np.bincount(G.pattern.positions(tails, heads), paths, len(matrix.sources))[edges]
    scaled = totals * _scale(G, normalized, len(G), len(sources))
    scores = zip(pairs(G, matrix.sources[edges], matrix.targets[edges]), scaled.tolist(), strict=True)
    if not G.is_multigraph():
        return dict(scores)
    # The lightest of parallel edges share their pair's score.
    shared = dict.fromkeys(G.original.edges, 0.0)
    for ((u, v), score), least in zip(scores, matrix.values[edges].tolist(), strict=True):
        keys = [key for key, edge in G.original[u][v].items() if edge.get(weight, 1) == least]
        shared.update(((u, v, key), score / len(keys)) for key in keys)
    return shared


def _positive(G: Converted, weight: Weight) -> Matrix:
    matrix = G.matrix(weight)
    decline("weights that are not positive here", matrix.least_weight <= 0)
    return matrix


def _sources(G: Converted, k: int | None, seed: Any) -> Array:
    decline("a `k` of 0", k == 0)
    return np.arange(len(G)) if k is None else G.numbered(seed.sample(G.nodes, k))


def _sweep(matrix: Matrix, sums: str, sources: Array, **parameters: Any) -> list[Array]:
    try:
        columns = matrix.run("brandes", sums, inputs={"Source": {"vertex": sources}}, **parameters)
    except EvaluationError as error:
        raise NotImplementedError("graphq does not take a weight that is lost in a path's length") from error
    decline("more shortest paths than a double can count", not np.isfinite(columns[-1]).all())
    return columns


def _scale(G: Converted, normalized: bool, ends: int, sources: int) -> float:
    if ends < 2:
        return 1.0
    if not sources:
        return nan
    return 1 / (sources * (ends - 1)) if normalized else ends / (sources * (1 if G.is_directed() else 2))
