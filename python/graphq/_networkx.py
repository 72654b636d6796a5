"""A networkx graph as frames."""

from numbers import Integral
from typing import Any

from ._columns import is_a
from ._errors import DataError, UsageError
from ._frames import Frame
from ._jobs import note

_LONGS = range(-(2**63), 2**63)


def is_networkx(source: object) -> bool:
    return is_a(source, "networkx", "Graph")


def edges_of(graph: Any, ids: dict[Any, Any], weight: str | None) -> Frame:
    """As in networkx, an edge without the attribute `weight` weighs 1."""
    sources, targets, attributes = [], [], []
    # Keeping a tuple for each edge would have the garbage collector walk the graph again and again.
    for source, target, own in graph.edges(data=True):
        sources.append(ids[source])
        targets.append(ids[target])
        attributes.append(own)
    columns = {"source": sources, "target": targets}
    if any(weight in own for own in attributes):
        columns["weight"] = [own.get(weight, 1) for own in attributes]
    elif attributes and weight not in (None, "weight"):
        raise UsageError(f"no edge has the attribute {weight!r}")
    return Frame.of_columns(list(columns.values()), columns)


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
