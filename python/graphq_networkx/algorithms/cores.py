"""Cores and trusses."""

from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline_given, number
from ..conversion import Converted, Node
from ..matrix import Array
from ..results import by_node, order_by, subgraph
from .mixing import neighbor_sums


def core_number(G: Converted) -> dict[Node, int]:
    return by_node(G, _cores(G))


def onion_layers(G: Converted) -> dict[Node, int]:
    _refuse_loops(G, "contains")
    vertices, _, layers, degrees = G.pattern.run("peeling")
    order = order_by(layers, degrees, vertices)
    return dict(zip(G.named(vertices[order]), layers[order].tolist(), strict=True))


def k_core(G: Converted, k: Any = None, core_number: Any = None) -> Any:
    cores = _cores(G, core_number)
    return subgraph(G, cores >= _level(cores, k))


def k_shell(G: Converted, k: Any = None, core_number: Any = None) -> Any:
    cores = _cores(G, core_number)
    return subgraph(G, cores == _level(cores, k))


def k_crust(G: Converted, k: Any = None, core_number: Any = None) -> Any:
    cores = _cores(G, core_number)
    return subgraph(G, cores <= _level(cores, k) - (k is None))


def k_corona(G: Converted, k: Any, core_number: Any = None) -> Any:
    cores = _cores(G, core_number)
    level = _level(cores, k)
    return subgraph(G, (cores == level) & (neighbor_sums(G.pattern, cores >= level) == level))


def k_truss(G: Converted, k: Any) -> Any:
    _refuse_loops(G, "has")
    pattern, triangles = G.pattern, number("k", k) - 2
    entries = pattern.edges
    if triangles > 0:
        entries = np.sort(pattern.positions(*pattern.run("truss", triangles=triangles)))
    is_kept = np.zeros(len(G), bool)
    is_kept[pattern.sources[entries]] = is_kept[pattern.targets[entries]] = True
    return subgraph(G, is_kept, entries)


def _cores(G: Converted, core_number: Any = None) -> Array:
    decline_given(core_number=core_number)
    _refuse_loops(G, "has")
    # The bundled program counts a neighbour once, even if it is joined both ways.
    found = G.pattern.run("peeling") if G.is_directed() else G.pattern.bundled("core-numbers", "Core(v, k)")
    return G.pattern.spread(*found[:2])


def _level(cores: Array, k: Any) -> float:
    return float(max(cores.tolist())) if k is None else number("k", k)


def _refuse_loops(G: Converted, verb: str) -> None:
    if G.pattern.has_loops:
        raise nx.NetworkXNotImplemented(
            f"Input graph {verb} self loops which is not permitted; "
            "Consider using G.remove_edges_from(nx.selfloop_edges(G))."
        )
