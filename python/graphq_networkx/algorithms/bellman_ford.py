"""Shortest paths by weights of either sign."""

from collections.abc import Iterator
from typing import Any

import networkx as nx

from ..arguments import vertex
from ..conversion import Converted, Node, Weight
from ..search import Lengths, Paths, Search


def bellman_ford_path(G: Converted, source: Node, target: Node, weight: Weight = "weight") -> Any:
    return single_source_bellman_ford(G, source, target, weight)[1]


def bellman_ford_path_length(G: Converted, source: Node, target: Node, weight: Weight = "weight") -> Any:
    if source == target:
        vertex(G, source, "Node {} not found in graph")
        return 0
    length = Search(G, G.matrix(weight)).length([_start(G, source)], target)
    if length is None:
        raise nx.NetworkXNoPath(f"node {target} not reachable from {source}")
    return length


def single_source_bellman_ford(
    G: Converted, source: Node, target: Node = None, weight: Weight = "weight"
) -> tuple[Any, Any]:
    if source == target:
        vertex(G, source, "Node {} is not found in the graph")
        return 0, [source]
    search, starts = Search(G, G.matrix(weight)), [_start(G, source)]
    if found := search.tree(starts) if target is None else search.route(starts, target):
        return found
    raise nx.NetworkXNoPath(f"Target {target} cannot be reached from given sources")


def single_source_bellman_ford_path(G: Converted, source: Node, weight: Weight = "weight") -> Paths:
    return Search(G, G.matrix(weight)).paths([_start(G, source)])


def single_source_bellman_ford_path_length(G: Converted, source: Node, weight: Weight = "weight") -> Lengths:
    return Search(G, G.matrix(weight)).lengths([_start(G, source)])


def all_pairs_bellman_ford_path(G: Converted, weight: Weight = "weight") -> Iterator[tuple[Node, Paths]]:
    return Search(G, G.matrix(weight)).all_paths()


def all_pairs_bellman_ford_path_length(
    G: Converted, weight: Weight = "weight"
) -> Iterator[tuple[Node, Lengths]]:
    return Search(G, G.matrix(weight)).all_lengths()


def negative_edge_cycle(G: Converted, weight: Weight = "weight", heuristic: bool = True) -> bool:
    """`heuristic` changes only how soon networkx finds a cycle."""
    matrix = G.matrix(weight)
    try:
        if matrix.least_weight < 0:
            Search(G, matrix).reach(list(range(len(G))))
    except nx.NetworkXUnbounded:
        return True
    return False


def _start(G: Converted, source: Node) -> int:
    return vertex(G, source, "Source {} not in G")
