"""Shortest paths by weights that are not negative."""

from collections.abc import Collection, Iterator
from math import inf
from typing import Any

import networkx as nx

from ..arguments import decline, nonnegative, number, vertex
from ..conversion import Converted, Node, Weight
from ..search import Lengths, Paths, Search


def within(G: Converted, weight: Weight, cutoff: Any = None) -> Search:
    return Search(G, nonnegative(G, weight), inf if cutoff is None else number("cutoff", cutoff))


def dijkstra_path(G: Converted, source: Node, target: Node, weight: Weight = "weight") -> Any:
    return single_source_dijkstra(G, source, target, None, weight)[1]


def dijkstra_path_length(G: Converted, source: Node, target: Node, weight: Weight = "weight") -> Any:
    starts = _starts(G, [source])
    length = 0 if source == target else within(G, weight).length(starts, target)
    if length is None:
        raise nx.NetworkXNoPath(f"Node {target} not reachable from {source}")
    return length


def single_source_dijkstra(
    G: Converted, source: Node, target: Node = None, cutoff: Any = None, weight: Weight = "weight"
) -> tuple[Any, Any]:
    return multi_source_dijkstra(G, {source}, target, cutoff, weight)


def single_source_dijkstra_path(
    G: Converted, source: Node, cutoff: Any = None, weight: Weight = "weight"
) -> Paths:
    return multi_source_dijkstra_path(G, {source}, cutoff, weight)


def single_source_dijkstra_path_length(
    G: Converted, source: Node, cutoff: Any = None, weight: Weight = "weight"
) -> Lengths:
    return multi_source_dijkstra_path_length(G, {source}, cutoff, weight)


def multi_source_dijkstra(
    G: Converted, sources: Any, target: Node = None, cutoff: Any = None, weight: Weight = "weight"
) -> tuple[Any, Any]:
    starts, search = _starts(G, sources), within(G, weight, cutoff)
    if target is None:
        return search.tree(starts)
    if target in sources:
        return 0, [target]
    if found := search.route(starts, target):
        return found
    raise nx.NetworkXNoPath(f"No path to {target}.")


def multi_source_dijkstra_path(
    G: Converted, sources: Any, cutoff: Any = None, weight: Weight = "weight"
) -> Paths:
    return within(G, weight, cutoff).paths(_starts(G, sources))


def multi_source_dijkstra_path_length(
    G: Converted, sources: Any, cutoff: Any = None, weight: Weight = "weight"
) -> Lengths:
    return within(G, weight, cutoff).lengths(_starts(G, sources))


def all_pairs_dijkstra(
    G: Converted, cutoff: Any = None, weight: Weight = "weight"
) -> Iterator[tuple[Node, tuple[Lengths, Paths]]]:
    return within(G, weight, cutoff).all_trees()


def all_pairs_dijkstra_path(
    G: Converted, cutoff: Any = None, weight: Weight = "weight"
) -> Iterator[tuple[Node, Paths]]:
    return within(G, weight, cutoff).all_paths()


def all_pairs_dijkstra_path_length(
    G: Converted, cutoff: Any = None, weight: Weight = "weight"
) -> Iterator[tuple[Node, Lengths]]:
    return within(G, weight, cutoff).all_lengths()


def _starts(G: Converted, sources: Any) -> list[int]:
    decline("these `sources`", not isinstance(sources, Collection))
    if not sources:
        raise ValueError("sources must not be empty")
    return [vertex(G, source, "Node {} not found in graph") for source in sources]
