"""Connected, weak and strong components. Each is named by its first node, and so listed in that order."""

from collections.abc import Iterator

import networkx as nx

from ..conversion import Converted, Node
from ..results import groups
from ..search import Search


def connected_components(G: Converted) -> Iterator[set[Node]]:
    yield from groups(G, *G.pattern.bundled("components", "Component(v, c)"))


def number_connected_components(G: Converted) -> int:
    return len(G.pattern.bundled("components", "Component(v, v)")[0])


def is_connected(G: Converted) -> bool:
    return number_connected_components(_with_nodes(G)) == 1


def node_connected_component(G: Converted, n: Node) -> set[Node]:
    return set(G.named(Search(G, G.pattern).reach([G.index[n]])[0]))


weakly_connected_components = connected_components
number_weakly_connected_components = number_connected_components
is_weakly_connected = is_connected


def strongly_connected_components(G: Converted) -> Iterator[set[Node]]:
    """As in Tarjan's algorithm, each comes after all that it reaches."""
    vertices, components, heights = G.pattern.run("condensation")
    yield from groups(G, vertices, heights, components)


def number_strongly_connected_components(G: Converted) -> int:
    return len(G.pattern.bundled("strong-components", "Component(v, v)")[0])


def is_strongly_connected(G: Converted) -> bool:
    return number_strongly_connected_components(_with_nodes(G)) == 1


def attracting_components(G: Converted) -> Iterator[set[Node]]:
    yield from groups(G, *G.pattern.run("attracting"))


def number_attracting_components(G: Converted) -> int:
    vertices, components = G.pattern.run("attracting")
    return int((vertices == components).sum())


def is_attracting_component(G: Converted) -> bool:
    return number_strongly_connected_components(G) == 1


def is_bipartite(G: Converted) -> bool:
    return not G.pattern.run("odd-edges")[0].item()


def _with_nodes(G: Converted) -> Converted:
    if not len(G):
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return G
