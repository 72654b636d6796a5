"""An igraph graph, in the terms in which a networkx graph is read."""

from collections.abc import Iterator
from math import isnan
from typing import Any

from ._jobs import note


class IgraphView:
    """A vertex goes by its `name` if each has one of its own, and otherwise by its position."""

    def __init__(self, graph: Any) -> None:
        self._graph, self._keys = graph, graph.vertex_attributes()
        self._nodes = list(range(graph.vcount()))
        if "name" in self._keys:
            names = graph.vs["name"]
            if len(set(names) - {None}) == len(names):
                self._nodes = names
                self._keys.remove("name")
            else:
                note("the vertices do not each have a `name` of their own, so their ids are their positions")

    def __iter__(self) -> Iterator[Any]:
        return iter(self._nodes)

    def is_directed(self) -> bool:
        return bool(self._graph.is_directed())

    def nodes(self, data: bool) -> Iterator[tuple[Any, dict[str, Any]]]:
        return zip(self._nodes, _attributes(self._graph.vs, self._keys), strict=True)

    def edges(self, data: bool) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
        attributes = _attributes(self._graph.es, self._graph.edge_attributes())
        for (source, target), own in zip(self._graph.get_edgelist(), attributes, strict=True):
            yield self._nodes[source], self._nodes[target], own


def _attributes(items: Any, keys: list[str]) -> Iterator[dict[str, Any]]:
    """igraph has `None` or NaN for a value that is missing."""
    columns = [(key, items[key]) for key in keys]
    for at in range(len(items)):
        yield {key: it for key, column in columns if (it := column[at]) is not None and not _is_nan(it)}


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and isnan(value)
