"""How the two ends of edges are related."""

from math import nan, sqrt
from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline, decline_given
from ..conversion import Converted, Weight
from ..matrix import Array, Matrix
from ..results import of_nodes, with_zeros


def neighbor_sums(matrix: Matrix, values: Array) -> Array:
    """For each vertex, the total over its successors of their value times the edge's weight."""
    rows = {"vertex": np.arange(matrix.size), "value": values.astype(np.float64)}
    return matrix.spread(*matrix.run("neighbor-sums", inputs={"Value": rows}))


def _degrees(matrix: Matrix, direction: str) -> Array:
    if not matrix.is_directed or direction == "in+out":
        return matrix.degrees
    return (matrix if direction == "out" else matrix.reversed).row_sums


def degree_assortativity_coefficient(
    G: Converted, x: str = "out", y: str = "in", weight: Weight = None, nodes: Any = None
) -> float:
    decline_given(nodes=nodes)
    decline("these `x` and `y`", x not in ("in", "out") or y not in ("in", "out"))
    counts, weighted = G.counts, G.matrix(weight, np.add)
    if not len(counts.sources):
        return nan
    tails, tail_spread = _centered(_degrees(weighted, x), counts.row_sums)
    heads, head_spread = _centered(_degrees(weighted, y), counts.reversed.row_sums)
    if not tail_spread * head_spread:
        return nan
    return float((tails * neighbor_sums(counts, heads)).sum()) / sqrt(tail_spread * head_spread)


def _centered(values: Array, counts: Array) -> tuple[Array, float]:
    """The values less their mean, and the total of their squares."""
    # Equal floats then give exactly 0.
    shifted = (values - values[counts.argmax()]).astype(np.float64)
    centered = shifted - np.average(shifted, weights=counts)
    return centered, float((counts * centered**2).sum())


def average_neighbor_degree(
    G: Converted, source: str = "out", target: str = "out", nodes: Any = None, weight: Weight = None
) -> Any:
    directions = ("in", "out", "in+out") if G.is_directed() else ("out",)
    decline("this `source` or `target`", source not in directions or target not in directions)
    decline("the weights of a multigraph here", weight is not None and G.is_multigraph())
    decline("one node for `nodes`", nodes in G)
    matrix, theirs = G.matrix(weight), _degrees(G.counts, target)
    ways = {"out": matrix, "in": matrix.reversed}
    totals = sum(neighbor_sums(ways[way], theirs) for way in source.split("+"))
    own = _degrees(G.matrix(weight, np.add), source)
    return of_nodes(G, np.divide(totals, own, out=np.zeros(len(G)), where=own != 0), nodes)


def s_metric(G: Converted) -> float:
    counts = G.counts
    products = counts.degrees * neighbor_sums(counts, counts.degrees)
    return float((products if G.is_directed() else (products + counts.loops * counts.degrees**2) / 2).sum())


def reciprocity(G: Converted, nodes: Any = None) -> Any:
    if nodes is None:
        return overall_reciprocity(G)
    degrees = G.pattern.degrees
    result = of_nodes(G, with_zeros(2 * _mutual(G) / np.maximum(degrees, 1), degrees == 0, None), nodes)
    if result is None:
        raise nx.NetworkXError("Not defined for isolated nodes.")
    return result


def overall_reciprocity(G: Converted) -> float:
    decline("a multigraph here", G.is_multigraph())
    if not len(G.pattern.sources):
        raise nx.NetworkXError("Not defined for empty graphs")
    return int(_mutual(G).sum() - G.pattern.loops.sum()) / len(G.pattern.sources)


def _mutual(G: Converted) -> Array:
    decline("an undirected graph here", not G.is_directed())
    return G.pattern.spread(*G.pattern.run("mutual"))
