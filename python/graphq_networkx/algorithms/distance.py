"""Measures of the distances between all pairs."""

from math import inf
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from ..arguments import decline, decline_given, nonnegative, vertex
from ..conversion import Converted, Node, Weight
from ..matrix import Array, Matrix
from ..results import by_node, of_nodes, with_zeros
from .components import is_connected, is_strongly_connected


class _Totals(NamedTuple):
    """Of the distances from each vertex to those that it reaches, itself among them."""

    reached: Array
    total: Array
    inverse: Array
    farthest: Array


def _totals(matrix: Matrix, sources: Array | None = None) -> _Totals:
    sources = np.arange(matrix.size) if sources is None else np.unique(sources)
    vertices, *columns = matrix.run("totals", inputs={"Source": {"vertex": sources}})
    reached, total, inverse, farthest = (matrix.spread(vertices, column) for column in columns)
    decline("integer distances that add up to 2^53", not matrix.has_floats and (total >= 2**53).any())
    return _Totals(reached, matrix.exact(total), inverse, matrix.exact(farthest))


def _all_reach(G: Converted) -> bool:
    return is_strongly_connected(G) if G.is_directed() else is_connected(G)


def _infinite_path(G: Converted) -> Any:
    reason = "digraph is not strongly" if G.is_directed() else "graph is not"
    return nx.NetworkXError(f"Found infinite path length because the {reason} connected")


def eccentricity(G: Converted, v: Any = None, sp: Any = None, weight: Weight = None) -> Any:
    decline_given(sp=sp)
    matrix = nonnegative(G, weight)
    # networkx gives up at its first search, so all of them must not be run to find that out.
    if v is None and len(G) and not _all_reach(G):
        raise _infinite_path(G)
    nodes = list(G.original.nbunch_iter(v))
    sources = G.numbered(nodes)
    totals = _totals(matrix, sources)
    if (totals.reached[sources] < len(G)).any():
        raise _infinite_path(G)
    farthest = with_zeros(totals.farthest, totals.farthest == 0)
    return of_nodes(G, farthest, v if v is None or v in G else nodes)


def diameter(G: Converted, e: Any = None, usebounds: bool = False, weight: Weight = None) -> Any:
    if e is None and len(G) and not G.is_directed() and G.matrix(weight).weights is None and is_connected(G):
        return G.pattern.bundled("diameter", "Diameter(hops)")[0].item()
    return max(_eccentricities(G, e, usebounds, weight).values())


def radius(G: Converted, e: Any = None, usebounds: bool = False, weight: Weight = None) -> Any:
    return min(_eccentricities(G, e, usebounds, weight).values())


def center(G: Converted, e: Any = None, usebounds: bool = False, weight: Weight = None) -> list[Node]:
    decline("the null graph here", not len(G))
    return _nodes_at(min, _eccentricities(G, e, usebounds, weight))


def periphery(G: Converted, e: Any = None, usebounds: bool = False, weight: Weight = None) -> list[Node]:
    return _nodes_at(max, _eccentricities(G, e, usebounds, weight))


def _eccentricities(G: Converted, e: Any, usebounds: bool, weight: Weight) -> Any:
    decline_given(e=e, usebounds=usebounds or None)
    return eccentricity(G, weight=weight)


def _nodes_at(extreme: Any, values: dict[Node, Any]) -> list[Node]:
    best = extreme(values.values())
    return [node for node, value in values.items() if value == best]


def barycenter(G: Converted, weight: Weight = None, attr: Any = None, sp: Any = None) -> list[Node]:
    decline_given(attr=attr, sp=sp)
    decline("the null graph here", not len(G))
    matrix = nonnegative(G, weight)
    decline("float weights here, as rounding decides which nodes tie", matrix.has_floats)
    if not _all_reach(G):
        raise nx.NetworkXNoPath(
            f"Input graph {G.original} is disconnected, "
            "so every induced subgraph has infinite barycentricity."
        )
    return _nodes_at(min, by_node(G, _totals(matrix).total))


def closeness_centrality(
    G: Converted, u: Node = None, distance: Weight = None, wf_improved: bool = True
) -> Any:
    message = "Source {} is not in G" if distance is None else "Node {} not found in graph"
    sources = None if u is None else np.array([vertex(G, u, message)])
    totals = _totals(nonnegative(G, distance).reversed, sources)
    others = totals.reached - 1.0
    closeness = np.divide(others, totals.total, out=np.zeros(len(G)), where=totals.total > 0)
    return of_nodes(G, closeness * (others / max(len(G) - 1, 1)) if wf_improved else closeness, u)


def harmonic_centrality(
    G: Converted, nbunch: Any = None, distance: Weight = None, sources: Any = None
) -> Any:
    decline_given(sources=sources)
    matrix = nonnegative(G, distance).reversed
    nodes = list(G.original.nbunch_iter(nbunch))
    inverse = _totals(matrix, G.numbered(nodes)).inverse
    return of_nodes(G, with_zeros(inverse, inverse == 0), None if nbunch is None else nodes)


def average_shortest_path_length(G: Converted, weight: Weight = None, method: str | None = None) -> Any:
    if method not in (
        None,
        "unweighted",
        "dijkstra",
        "bellman-ford",
        "floyd-warshall",
        "floyd-warshall-numpy",
    ):
        raise ValueError(f"method not supported: {method}")
    if not len(G):
        raise nx.NetworkXPointlessConcept(
            "the null graph has no paths, thus there is no average shortest path length"
        )
    if len(G) == 1:
        return 0
    if not _all_reach(G):
        raise nx.NetworkXError(f"Graph is not {'strongly ' * G.is_directed()}connected.")
    matrix = nonnegative(G, None if method == "unweighted" else weight)
    return sum(_totals(matrix).total.tolist()) / (len(G) * (len(G) - 1))


def wiener_index(G: Converted, weight: Weight = None) -> Any:
    if not _all_reach(G):
        return inf
    total = sum(_totals(nonnegative(G, weight)).total.tolist()) or 0
    return total if G.is_directed() else total / 2


def global_efficiency(G: Converted) -> Any:
    return float(_totals(G.pattern).inverse.sum()) / (len(G) * (len(G) - 1)) if len(G) > 1 else 0
