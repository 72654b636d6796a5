"""Checks of arguments. `NotImplementedError` hands a call back to networkx."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from .conversion import Converted, Node, Weight
from .matrix import Array, Matrix


def decline(what: str, condition: object = True) -> None:
    if condition:
        raise NotImplementedError(f"graphq does not take {what}")


def decline_given(**options: object) -> None:
    for name, value in options.items():
        decline(f"`{name}`", value is not None)


def number(name: str, value: Any) -> float:
    is_plain = isinstance(value, int | float | np.integer | np.floating)
    decline(f"this `{name}`", not is_plain or value != value or isinstance(value, int) and abs(value) > 2**63)
    return float(value)


def vector(G: Converted, name: str, values: Any, *, is_partial: bool = False) -> Array:
    """A number for each node. One that `is_partial` leaves out is 0."""
    decline(f"this `{name}`", not isinstance(values, Mapping))
    decline(f"a `{name}` with other keys than the nodes", not is_partial and values.keys() != G.index.keys())
    given = {node: number(name, value) for node, value in values.items() if node in G.index}
    return G.pattern.spread(G.numbered(given), np.array(list(given.values()), np.float64))


def nonnegative(G: Converted, weight: Weight, parallel: np.ufunc = np.minimum) -> Matrix:
    matrix = G.matrix(weight, parallel)
    decline("negative weights here", matrix.least_weight < 0)
    return matrix


def vertex(G: Converted, node: Node, message: str) -> int:
    """The number of a node. `message` is networkx's for a missing one, which it words in many ways."""
    if node not in G:
        raise nx.NodeNotFound(message.format(node))
    return G.index[node]
