"""A networkx graph as frames."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

from ._columns import is_a
from ._errors import DataError, UsageError
from ._frames import Frame
from ._igraph import IgraphView
from ._jobs import note

_LONGS = range(-(2**63), 2**63)
_DIRECTIONS = ("directed", "undirected")


def is_networkx(source: object) -> bool:
    return is_a(source, "networkx", "Graph") or isinstance(source, IgraphView)


def edges_of(graph: Any, ids: dict[Any, Any], weight: str | None) -> tuple[Frame, bool]:
    """The ends, any weight and the other attributes, and whether there is a weight.

    As in networkx, an edge without the attribute `weight` weighs 1.
    """
    sources, targets, attributes = [], [], []
    # Keeping a tuple for each edge would have the garbage collector walk the graph again and again.
    for source, target, own in graph.edges(data=True):
        sources.append(ids[source])
        targets.append(ids[target])
        attributes.append(own)
    keys, columns = _keys_of(attributes), [("source", sources), ("target", targets)]
    is_weighted = weight is not None and weight in keys
    if is_weighted:
        keys.remove(weight)
        columns.append((str(weight), [own.get(weight, 1) for own in attributes]))
    elif attributes and weight not in (None, "weight"):
        raise UsageError(f"no edge has the attribute {weight!r}")
    return _frame(columns, keys, attributes), is_weighted


def vertices_of(graph: Any, ids: dict[Any, Any]) -> Frame:
    attributes = [own for _, own in graph.nodes(data=True)]
    return _frame([("id", list(ids.values()))], _keys_of(attributes), attributes)


def _keys_of(attributes: Iterable[Mapping[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(chain.from_iterable(attributes)))


def _would_mislead(key: object, attributes: Sequence[Mapping[Any, Any]]) -> bool:
    """Whether the library would take a column of this name for the ids, or for the edges' directions."""
    name = str(key).lower()
    return name == "id" or (
        name == "type" and any(str(own.get(key)).lower() in _DIRECTIONS for own in attributes)
    )


def _frame(
    leading: Sequence[tuple[str, list[Any]]], keys: list[Any], attributes: Sequence[Mapping[Any, Any]]
) -> Frame:
    """An attribute's values are gathered only if the graph keeps it."""

    def column(at: int) -> list[Any]:
        if at < len(leading):
            return leading[at][1]
        key = keys[at - len(leading)]
        return [own.get(key) for own in attributes]

    names = [name for name, _ in leading]
    names += [f"{key}_2" if _would_mislead(key, attributes) else str(key) for key in keys]
    return Frame(names, len(names), column)


def ids_of(nodes: list[Any]) -> dict[Any, Any]:
    """The id of each node. Ids are all integers or all strings, so any other labels are spelled."""
    if all(isinstance(node, Integral) and int(node) in _LONGS for node in nodes):
        return {node: int(node) for node in nodes}
    labels: dict[str, Any] = {}
    for node in nodes:
        if (other := labels.setdefault(str(node), node)) is not node:
            raise DataError(
                f"the nodes {other!r} and {node!r} would both have the id {str(node)!r}; "
                "relabel them, as `networkx.convert_node_labels_to_integers` does"
            )
    if not all(isinstance(node, str) for node in nodes):
        note("the nodes are not all integers or all strings, so each has the id `str(node)`")
    return {node: label for label, node in labels.items()}
