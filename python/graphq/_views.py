"""A graph as tables, and as the graphs of other packages."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any

from ._errors import DataError, UsageError
from ._jobs import finish
from ._native import Derive, Graph, Series
from ._table import Table


class GraphViews(ABC):
    """The methods of `Graph` that give its contents."""

    _native: Graph
    _settings: Mapping[str, object]
    # The id of each node, if the graph was made from a networkx graph.
    _ids: dict[Any, Any]

    @property
    @abstractmethod
    def info(self) -> dict[str, Any]: ...

    def edges(self) -> Table:
        """`source`, `target`, any `weight`, and then the properties.

        The rows are in the order of the ids. Each parallel edge has one, and so has an undirected edge.
        """
        return Table(finish(self._derive().edges()))

    def vertices(self) -> Table:
        """`id`, from the least to the greatest, and then the properties."""
        return Table(finish(self._derive().vertices()))

    def to_networkx(self) -> Any:
        """A networkx graph, with each property that is not null. It is a multigraph only if it must be."""
        import networkx

        info, edges, vertices = self.info, self.edges(), self.vertices()
        kind = "Multi" * (len(edges) > info["edges"]) + "Di" * info["directed"] + "Graph"
        graph = getattr(networkx, kind)()
        node_of = {id_: node for node, id_ in self._ids.items()}

        def nodes(table: Table, column: str) -> list[Any]:
            ids = table._series[column].tolist()
            return [node_of.get(id_, id_) for id_ in ids] if node_of else ids

        graph.add_nodes_from(zip(nodes(vertices, "id"), _records(_lists(vertices, 1)), strict=False))
        ends = nodes(edges, "source"), nodes(edges, "target")
        graph.add_edges_from(zip(*ends, _records(self._edge_attributes(edges)), strict=False))
        return graph

    def to_igraph(self) -> Any:
        """An igraph graph, whose vertices are in the order of `vertices()` and have their ids as `name`.

        A property that is itself called `name` becomes `name_`.
        """
        import igraph

        edges, vertices = self.edges(), self.vertices()
        attributes, spare = _lists(vertices, 1), "name"
        while spare in attributes:
            spare += "_"
        if "name" in attributes:
            attributes[spare] = attributes["name"]
        return igraph.Graph(
            len(vertices),
            list(zip(*(ends.tolist() for ends in self._positions(edges)), strict=True)),
            self.info["directed"],
            vertex_attrs=attributes | {"name": vertices._series["id"].tolist()},
            edge_attrs=self._edge_attributes(edges),
        )

    def to_scipy(self, weight: str | None = "weight") -> Any:
        """The adjacency matrix as a `scipy.sparse.csr_array`, with rows in the order of `vertices()`.

        As in networkx, parallel edges add up, and an undirected edge is there both ways.

        Args:
            weight: The column of `edges()` that holds the entries. With `None`, each edge counts 1.
        """
        import numpy
        from scipy.sparse import coo_array

        info, edges = self.info, self.edges()
        sources, targets = map(numpy.asarray, self._positions(edges))
        weight = "weight" if weight is not None and weight == info.get("weight_name") else weight
        if weight is None or (weight == "weight" and not info["weighted"]):
            entries = numpy.ones(len(edges), numpy.int64)
        else:
            entries = _numbers(edges, weight)
        if not info["directed"]:
            back = sources != targets
            sources, targets = numpy.append(sources, targets[back]), numpy.append(targets, sources[back])
            entries = numpy.append(entries, entries[back])
        return coo_array((entries, (sources, targets)), shape=(info["vertices"],) * 2).tocsr()

    def _derive(self) -> Derive:
        return Derive(self._native, self._settings)

    def _positions(self, edges: Table) -> list[Series]:
        return [finish(self._derive().positions(edges._series[end])) for end in ("source", "target")]

    def _edge_attributes(self, edges: Table) -> dict[str, list[Any]]:
        """The weight is also there under the name that it had."""
        attributes, name = _lists(edges, 2), self.info.get("weight_name")
        if name and name.lower() != "weight" and "weight" in attributes:
            attributes.setdefault(name, attributes["weight"])
        return attributes


def _lists(table: Table, first: int) -> dict[str, list[Any]]:
    return {name: table._series[name].tolist() for name in table.columns[first:]}


def _records(columns: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    """Without columns, there is no end to the rows."""
    if not columns:
        return repeat({})
    rows = zip(*columns.values(), strict=True)
    return ({name: it for name, it in zip(columns, row, strict=True) if it is not None} for row in rows)


def _numbers(edges: Table, name: str) -> Any:
    import numpy

    if name not in edges.columns[2:]:
        raise UsageError(f"the edges have no property {name!r}; their columns are {', '.join(edges.columns)}")
    kind = edges._series[name].type.removesuffix("?").partition("(")[0]
    if kind not in ("int", "long", "float", "double", "decimal"):
        raise DataError(f"the entries of a matrix are numbers, and {name!r} is of type {kind}")
    if kind == "decimal" or edges._series[name].type.endswith("?"):
        values = edges._series[name].tolist()
        if None in values:
            raise DataError(f"an edge has no {name!r}")
        return numpy.array(values, float)
    return edges[name].astype(numpy.int64 if kind in ("int", "long") else float)
