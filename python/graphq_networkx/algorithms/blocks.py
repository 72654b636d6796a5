"""Biconnected components, and what separates them."""

from collections.abc import Iterator

import numpy as np

from ..arguments import decline_given
from ..conversion import Converted, Node
from ..matrix import Array
from ..results import groups, pairs


def biconnected_components(G: Converted) -> Iterator[set[Node]]:
    blocks, vertices = G.pattern.bundled("biconnected-components", "Block(b, v)")
    yield from groups(G, vertices, blocks)


def is_biconnected(G: Converted) -> bool:
    blocks, _ = G.pattern.bundled("biconnected-components", "Block(b, v)")
    return len(blocks) == len(G) > 0 and bool((blocks == blocks[0]).all())


def articulation_points(G: Converted) -> Iterator[Node]:
    yield from G.named(np.sort(G.pattern.bundled("articulation-points", "Articulation(v)")[0]))


def bridges(G: Converted, root: Node = None) -> Iterator[tuple[Node, Node]]:
    entries = _bridges(G, root)
    return (edge for edge in pairs(G, G.pattern.sources[entries], G.pattern.targets[entries]))


def has_bridges(G: Converted, root: Node = None) -> bool:
    return len(_bridges(G, root)) > 0


def _bridges(G: Converted, root: Node) -> Array:
    decline_given(root=root)
    entries = np.sort(G.pattern.positions(*G.pattern.bundled("bridges", "Bridge(a, b)")))
    return entries[G.counts.values[entries] == 1] if G.is_multigraph() else entries
