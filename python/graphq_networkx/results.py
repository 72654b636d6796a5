"""From the engine's columns to the dicts, sets and graphs that networkx gives."""

from collections.abc import Iterator
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np

from .conversion import Converted, Node
from .matrix import Array


def order_by(*keys: Array) -> Array:
    """The positions of the rows in order of their keys, from the left."""
    if not len(keys[0]) or any(key.dtype.kind == "f" for key in keys):
        return np.lexsort(keys[::-1])
    spans = [int(key.max()) - int(key.min()) + 1 for key in keys]
    if prod(spans) >= 2**63:
        return np.lexsort(keys[::-1])
    # One sort of packed keys is several times as quick.
    return np.argsort(np.ravel_multi_index([key - key.min() for key in keys], spans))


def runs(keys: Array) -> Iterator[slice]:
    """Where the keys stay the same."""
    starts = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    return (slice(*ends) for ends in pairwise([0, *starts.tolist(), len(keys)] if len(keys) else []))


def by_node(G: Converted, values: Array) -> dict[Node, Any]:
    # A copy has its keys in place, so it never grows.
    result: dict[Node, Any] = G.index.copy()
    result.update(zip(G.nodes, values.tolist(), strict=True))
    return result


def of_nodes(G: Converted, values: Array, nodes: Any) -> Any:
    """The values of networkx's `nbunch`: those of all nodes, of some, or the value of one."""
    if nodes is None:
        return by_node(G, values)
    if nodes in G:
        return values.item(G.index[nodes])
    return {node: values.item(G.index[node]) for node in G.original.nbunch_iter(nodes)}


def with_zeros(values: Array, where: Array, zero: object = 0) -> Array:
    """Among floats, networkx gives the integer 0 where there was nothing to divide or add."""
    objects = values.astype(object)
    objects[where] = zero
    return objects


def groups(G: Converted, vertices: Array, *labels: Array) -> Iterator[set[Node]]:
    """The nodes of each last label, in order of the labels."""
    order = order_by(*labels)
    nodes = G.named(vertices[order])
    return (set(nodes[run]) for run in runs(labels[-1][order]))


def pairs(G: Converted, sources: Array, targets: Array) -> Iterator[tuple[Node, Node]]:
    return zip(G.named(sources), G.named(targets), strict=True)


def subgraph(G: Converted, is_kept: Array, entries: Array | None = None) -> Any:
    """A new graph with copies of the attributes. Its edges are `entries`, or all between its nodes."""
    original, sources, targets = G.original, G.pattern.sources, G.pattern.targets
    if entries is None:
        edges = G.pattern.edges
        entries = edges[is_kept[sources[edges]] & is_kept[targets[edges]]]
    result, rows, ends = original.__class__(), original._adj, pairs(G, sources[entries], targets[entries])
    result.graph.update(original.graph)
    result.add_nodes_from((node, original._node[node]) for node in G.named(np.flatnonzero(is_kept)))
    if G.is_multigraph():
        result.add_edges_from((u, v, key, edge) for u, v in ends for key, edge in rows[u][v].items())
    else:
        result.add_edges_from((u, v, rows[u][v]) for u, v in ends)
    return result
