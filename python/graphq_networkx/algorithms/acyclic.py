"""Directed acyclic graphs."""

from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline
from ..conversion import Converted, Node, Weight
from .components import number_strongly_connected_components


def has_cycle(G: Converted) -> bool:
    if not G.is_directed():
        raise nx.NetworkXError("Topological sort not defined on undirected graphs.")
    return G.pattern.has_loops or number_strongly_connected_components(G) < len(G)


def is_directed_acyclic_graph(G: Converted) -> bool:
    return G.is_directed() and not has_cycle(G)


def dag_longest_path_length(G: Converted, weight: Weight = "weight", default_weight: Any = 1) -> Any:
    decline("a `default_weight`", default_weight != 1 or not isinstance(default_weight, int))
    matrix = G.matrix(weight, np.maximum)
    if has_cycle(G):
        raise nx.NetworkXUnfeasible("Graph contains a cycle or graph changed during iteration")
    return matrix.exact(matrix.run("longest-path")[0]).item() or 0


def lowest_common_ancestor(G: Converted, node1: Node, node2: Node, default: Any = None) -> Any:
    if has_cycle(G):
        raise nx.NetworkXError("LCA only defined on directed acyclic graphs.")
    if not len(G):
        raise nx.NetworkXPointlessConcept("LCA meaningless on null graphs.")
    if missing := {node1, node2} - G.index.keys():
        raise nx.NodeNotFound(f"Node(s) {missing} from pair {(node1, node2)} not in G.")
    (lowest,) = G.pattern.reversed.run("nearest-common", a=G.index[node1], b=G.index[node2])
    return G.nodes[lowest.min()] if len(lowest) else default
