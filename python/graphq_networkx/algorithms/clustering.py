"""Triangles and squares round each node."""

from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline
from ..conversion import Converted, Weight
from ..matrix import Array
from ..results import of_nodes, with_zeros


def triangles(G: Converted, nodes: Any = None) -> Any:
    if nodes is not None:
        _refuse_multigraph(G)
    return of_nodes(G, _closed_pairs(G) // 2, nodes)


def transitivity(G: Converted) -> Any:
    _refuse_multigraph(G)
    pairs = _closed_pairs(G) if G.is_directed() else 6 * G.pattern.bundled("triangles", "Triangles(n)")[0]
    closed, neighbors = int(pairs.sum()), G.pattern.row_sums - G.pattern.loops
    return closed / int((neighbors * (neighbors - 1)).sum()) if closed else 0


def _closed_pairs(G: Converted) -> Array:
    return G.pattern.spread(*G.pattern.run("closed-pairs"))


def clustering(G: Converted, nodes: Any = None, weight: Weight = None) -> Any:
    coefficients = _coefficients(G, weight)
    return of_nodes(G, with_zeros(coefficients, coefficients == 0), nodes)


def average_clustering(
    G: Converted, nodes: Any = None, weight: Weight = None, count_zeros: bool = True
) -> float:
    decline("one node for `nodes`", nodes in G)
    coefficients = _coefficients(G, weight)
    if nodes is not None:
        coefficients = coefficients[np.unique(G.numbered(G.original.nbunch_iter(nodes)))]
    count = len(coefficients) if count_zeros else int(np.count_nonzero(coefficients))
    return (float(coefficients.sum()) or 0) / count


def _coefficients(G: Converted, weight: Weight) -> Array:
    _refuse_multigraph(G)
    matrix = G.matrix(weight)
    if matrix.weights is not None:
        decline("a greatest weight of 0", matrix.weights.max() == 0)
        found = matrix.run("clustering", "weighted-clustering", greatest=float(matrix.weights.max()))
    elif G.is_directed():
        found = matrix.run("clustering", "directed-clustering")
    else:
        found = matrix.bundled("clustering", "Clustering(v, c)")
    return matrix.spread(*found)


def square_clustering(G: Converted, nodes: Any = None) -> Any:
    decline("a directed graph here", G.is_directed())
    vertices, coefficients = G.pattern.run("square-clustering")
    is_defined = G.pattern.spread(vertices, np.ones(len(vertices), bool))
    return of_nodes(G, with_zeros(G.pattern.spread(vertices, coefficients), ~is_defined), nodes)


def _refuse_multigraph(G: Converted) -> None:
    if G.is_multigraph():
        raise nx.NetworkXNotImplemented("not implemented for multigraph type")
