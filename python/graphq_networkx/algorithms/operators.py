"""Graphs from graphs."""

from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline, vertex
from ..conversion import Converted, Node, Weight
from ..matrix import Matrix
from ..results import order_by, pairs, subgraph
from . import dijkstra, unweighted


def complement(G: Converted) -> Any:
    # In a multigraph, networkx adds an edge from each end.
    sources, targets = G.pattern.run("complement", both_ways=int(G.is_directed() or G.is_multigraph()))
    order, result = order_by(sources, targets), G.original.__class__()
    result.add_nodes_from(G.nodes)
    result.add_edges_from(pairs(G, sources[order], targets[order]))
    return result


def reverse(G: Converted, copy: bool = True) -> Any:
    """There is nothing to compute: all the work is in copying attributes, which the graph does itself."""
    if not G.is_directed():
        raise nx.NetworkXError("Cannot reverse an undirected graph.")
    return G.original.reverse(copy=copy)


def ego_graph(
    G: Converted,
    n: Node,
    radius: Any = 1,
    center: bool = True,
    undirected: bool = False,
    distance: Weight = None,
) -> Any:
    ignores_direction = undirected and G.is_directed()
    if distance is None:
        start = vertex(G, n, "Source {} is not in G")
        search = unweighted.within(G, _both_ways(G.pattern) if ignores_direction else G.pattern, radius)
    else:
        decline("`undirected` with a `distance`", ignores_direction)
        start = vertex(G, n, "Node {} not found in graph")
        search = dijkstra.within(G, distance, radius)
    is_kept = np.zeros(len(G), bool)
    is_kept[search.reach([start])[0]] = True
    is_kept[start] = center
    return subgraph(G, is_kept)


def _both_ways(matrix: Matrix) -> Matrix:
    ends = np.array([matrix.sources, matrix.targets])
    sources, targets = np.unique(np.hstack([ends, ends[::-1]]), axis=1)
    return Matrix(matrix.size, sources, targets, None, is_directed=False)
