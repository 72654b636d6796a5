"""Recognizing trees, and spanning trees."""

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline
from ..conversion import Converted, Weight
from ..matrix import Array, Matrix
from ..results import pairs, subgraph
from .components import number_connected_components


def is_forest(G: Converted) -> bool:
    edges = _edge_count(G)
    return edges < len(G) and edges + number_connected_components(G) == len(G)


def is_tree(G: Converted) -> bool:
    return _edge_count(G) == len(G) - 1 and is_forest(G)


def is_branching(G: Converted) -> bool:
    return is_forest(G) and bool(G.counts.reversed.row_sums.max() <= 1)


def is_arborescence(G: Converted) -> bool:
    return _edge_count(G) == len(G) - 1 and is_branching(G)


def _edge_count(G: Converted) -> int:
    if not len(G):
        raise nx.NetworkXPointlessConcept("G has no nodes.")
    return int(G.counts.degrees.sum()) // 2


def minimum_spanning_edges(
    G: Converted,
    algorithm: str = "kruskal",
    weight: Weight = "weight",
    keys: bool = True,
    data: bool = True,
    ignore_nan: bool = False,
) -> Iterator[Any]:
    return _listed(G, _forest(G, algorithm, weight, 1), data)


def maximum_spanning_edges(
    G: Converted,
    algorithm: str = "kruskal",
    weight: Weight = "weight",
    keys: bool = True,
    data: bool = True,
    ignore_nan: bool = False,
) -> Iterator[Any]:
    return _listed(G, _forest(G, algorithm, weight, -1), data)


def minimum_spanning_tree(
    G: Converted, weight: Weight = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
) -> Any:
    return subgraph(G, np.ones(len(G), bool), _forest(G, algorithm, weight, 1))


def maximum_spanning_tree(
    G: Converted, weight: Weight = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
) -> Any:
    return subgraph(G, np.ones(len(G), bool), _forest(G, algorithm, weight, -1))


def _forest(G: Converted, algorithm: str, weight: Weight, sign: int) -> Array:
    """The entries that Kruskal's algorithm takes, in its order.

    `keys` matters only in a multigraph and `ignore_nan` only to a NaN, and both of those are declined.
    """
    if G.is_directed():
        raise nx.NetworkXNotImplemented("not implemented for directed type")
    decline("a multigraph here", G.is_multigraph())
    decline("this `algorithm`", algorithm != "kruskal")
    matrix = G.matrix(weight)
    # Weighing each edge by its turn settles ties as networkx does.
    turns = matrix.edges[np.argsort(sign * matrix.values[matrix.edges], kind="stable")]
    ranked = Matrix(len(G), matrix.sources[turns], matrix.targets[turns], np.arange(len(turns)), True)
    *_, chosen = ranked.bundled("spanning-forest", "Forest(a, b, turn)")
    return turns[np.sort(chosen).astype(np.int64)]


def _listed(G: Converted, entries: Array, data: bool) -> Iterator[Any]:
    edges, rows = pairs(G, G.pattern.sources[entries], G.pattern.targets[entries]), G.original._adj
    return iter([(u, v, rows[u][v]) for u, v in edges]) if data else edges
