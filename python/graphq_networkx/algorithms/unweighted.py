"""Searches that count edges."""

from collections.abc import Iterator
from math import inf
from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline, number, vertex
from ..conversion import Converted, Node
from ..matrix import Matrix
from ..results import order_by, runs
from ..search import Lengths, Paths, Search


def within(G: Converted, matrix: Matrix, cutoff: Any) -> Search:
    """networkx goes one level further while the depth is under `cutoff`."""
    return Search(G, matrix, inf if cutoff is None else float(np.ceil(number("cutoff", cutoff))))


def single_source_shortest_path_length(G: Converted, source: Node, cutoff: Any = None) -> Lengths:
    return within(G, G.pattern, cutoff).lengths([vertex(G, source, "Source {} is not in G")])


def single_target_shortest_path_length(G: Converted, target: Node, cutoff: Any = None) -> Lengths:
    return within(G, G.pattern.reversed, cutoff).lengths([vertex(G, target, "Target {} is not in G")])


def all_pairs_shortest_path_length(G: Converted, cutoff: Any = None) -> Iterator[tuple[Node, Lengths]]:
    return within(G, G.pattern, cutoff).all_lengths()


def single_source_shortest_path(G: Converted, source: Node, cutoff: Any = None) -> Paths:
    return within(G, G.pattern, cutoff).paths([vertex(G, source, "Source {} not in G")])


def single_target_shortest_path(G: Converted, target: Node, cutoff: Any = None) -> Paths:
    paths = within(G, G.pattern.reversed, cutoff).paths([vertex(G, target, "Target {} not in G")])
    for path in paths.values():
        path.reverse()
    return paths


def all_pairs_shortest_path(G: Converted, cutoff: Any = None) -> Iterator[tuple[Node, Paths]]:
    return within(G, G.pattern, cutoff).all_paths()


def bidirectional_shortest_path(G: Converted, source: Node, target: Node) -> list[Node]:
    return path_between(Search(G, G.pattern), G, source, target)


def path_between(search: Search, G: Converted, source: Node, target: Node) -> list[Node]:
    if found := search.route([start_of_pair(G, source, target)], target):
        return found[1]
    raise nx.NetworkXNoPath(f"No path between {source} and {target}.")


def has_path(G: Converted, source: Node, target: Node) -> bool:
    decline("a path with one end", source is None or target is None)
    return Search(G, G.pattern).length([start_of_pair(G, source, target)], target) is not None


def start_of_pair(G: Converted, source: Node, target: Node) -> int:
    start = vertex(G, source, "Source {} is not in G")
    vertex(G, target, "Target {} is not in G")
    return start


def bfs_layers(G: Converted, sources: Any) -> Iterator[list[Node]]:
    first = list({sources} if sources in G else set(sources))
    starts = [_start(G, source) for source in first]
    if not first:
        return
    yield first
    vertices, depths = Search(G, G.pattern).reach(starts)
    order = order_by(depths, vertices)[len(starts) :]
    nodes = G.named(vertices[order])
    yield from (nodes[run] for run in runs(depths[order]))


def descendants_at_distance(G: Converted, source: Node, distance: Any) -> set[Node]:
    vertices, depths = within(G, G.pattern, number("distance", distance)).reach([_start(G, source)])
    return set(G.named(vertices[depths == distance]))


def descendants(G: Converted, source: Node) -> set[Node]:
    return _reached(G, G.pattern, source)


def ancestors(G: Converted, source: Node) -> set[Node]:
    return _reached(G, G.pattern.reversed, source)


def _reached(G: Converted, matrix: Matrix, source: Node) -> set[Node]:
    if source not in G.index:
        raise nx.NetworkXError(f"The node {source} is not in the {'di' * G.is_directed()}graph.")
    vertices, depths = Search(G, matrix).reach([G.index[source]])
    return set(G.named(vertices[depths > 0]))


def _start(G: Converted, source: Node) -> int:
    if source not in G:
        raise nx.NetworkXError(f"The node {source} is not in the graph.")
    return G.index[source]
