"""What follows from the degrees. They are the lengths of the converted rows, so no program is run."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arguments import decline
from ..conversion import Converted, Node
from ..matrix import Array
from ..results import by_node


def degree_centrality(G: Converted) -> dict[Node, Any]:
    return _centrality(G, G.counts.degrees)


def in_degree_centrality(G: Converted) -> dict[Node, Any]:
    return _centrality(G, G.counts.reversed.row_sums)


def out_degree_centrality(G: Converted) -> dict[Node, Any]:
    return _centrality(G, G.counts.row_sums)


def _centrality(G: Converted, degrees: Array) -> dict[Node, Any]:
    return by_node(G, degrees * (1.0 / (len(G) - 1)) if len(G) > 1 else np.ones_like(degrees))


def is_isolate(G: Converted, n: Node) -> bool:
    decline("anything but a node here", n not in G)
    return not G.pattern.degrees[G.index[n]]


def isolates(G: Converted) -> Iterator[Node]:
    yield from G.named(np.flatnonzero(G.pattern.degrees == 0))


def number_of_isolates(G: Converted) -> int:
    return len(G) - int(np.count_nonzero(G.pattern.degrees))
