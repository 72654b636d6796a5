"""The two functions that choose a search by their arguments."""

from typing import Any

import networkx as nx

from ..arguments import nonnegative, vertex
from ..conversion import Converted, Node, Weight
from ..search import Search
from . import bellman_ford, dijkstra, unweighted


def shortest_path(
    G: Converted, source: Node = None, target: Node = None, weight: Weight = None, method: str = "dijkstra"
) -> Any:
    search = _search(G, weight, method, is_backward=source is None and target is not None)
    if source is None and target is None:
        return search.all_paths()
    if source is None or target is None:
        is_dijkstra = weight is not None and method == "dijkstra"
        message = "Node {} not found in graph" if is_dijkstra else "Source {} not in G"
        paths = search.paths([vertex(G, target if source is None else source, message)])
        return {node: path[::-1] for node, path in paths.items()} if source is None else paths
    if weight is not None and method == "bellman-ford":
        return bellman_ford.bellman_ford_path(G, source, target, weight)
    return unweighted.path_between(search, G, source, target)


def shortest_path_length(
    G: Converted, source: Node = None, target: Node = None, weight: Weight = None, method: str = "dijkstra"
) -> Any:
    search = _search(G, weight, method, is_backward=source is None and target is not None)
    if source is None and target is None:
        return search.all_lengths()
    if source is None or target is None:
        weighted = "Node {} not found in graph" if method == "dijkstra" else "Source {} not in G"
        message = "Source {} is not in G" if weight is None else weighted
        return search.lengths([vertex(G, target if source is None else source, message)])
    if weight is not None and method == "dijkstra":
        return dijkstra.dijkstra_path_length(G, source, target, weight)
    if weight is not None:
        return bellman_ford.bellman_ford_path_length(G, source, target, weight)
    length = search.length([unweighted.start_of_pair(G, source, target)], target)
    if length is None:
        raise nx.NetworkXNoPath(f"No path between {source} and {target}.")
    return length


def _search(G: Converted, weight: Weight, method: str, is_backward: bool) -> Search:
    if method not in ("dijkstra", "bellman-ford"):
        raise ValueError(f"method not supported: {method}")
    matrix = nonnegative(G, weight) if method == "dijkstra" else G.matrix(weight)
    return Search(G, matrix.reversed if is_backward else matrix)
