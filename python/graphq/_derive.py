"""Graphs from graphs."""

from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any, Literal, Self

from . import _native
from ._errors import UsageError
from ._frames import Frame, frame_of
from ._jobs import finish
from ._views import GraphViews


class DerivedGraphs(GraphViews):
    """The methods of `Graph` that give another. It has the same properties, and the first does not change."""

    def subgraph(self, vertices: object) -> Self:
        """These vertices, and the edges between them. They are a collection, or a table such as a result."""
        return self._from_rows(self._derive().subgraph, self._vertex_rows(vertices))

    def filter_edges(self, condition: object, /, **parameters: object) -> Self:
        """Every vertex, and the edges that meet a condition.

        Args:
            condition: The body of a rule, in which each column of `edges()` is a variable, such as
                `'weight > $least, kind == "road"'`. Or a boolean for each row of `edges()`.
            parameters: The value of each `$name`.
        """
        return self._select_edges(condition, parameters, keeps_vertices=True)

    def edge_subgraph(self, condition: object, /, **parameters: object) -> Self:
        """The edges that `filter_edges` keeps, and only the vertices at their ends."""
        return self._select_edges(condition, parameters, keeps_vertices=False)

    def largest_component(self, *, strong: bool = False) -> Self:
        """The component with the most vertices. Of several, that with the least id.

        Args:
            strong: Take the strongly connected components. Otherwise direction is ignored.
        """
        return self._with(finish(self._derive().largest_component(strong)))

    def reverse(self) -> Self:
        """Each edge leads the other way."""
        return self._with(finish(self._derive().reverse()))

    def projection(self, vertices: object = None, *, side: Literal["left", "right"] | None = None) -> Self:
        """The undirected graph on one side of a bipartite graph, which joins those that share a neighbour.

        The weight is how many they share.

        Args:
            vertices: The side, as `subgraph` takes it.
            side: Or else those whose property `bipartite` is 0 (left, the default) or 1. Without that
                property, the left side is the sources of the edges, and the right their targets.
        """
        if vertices is None:
            return self._with(finish(self._derive().projection_of_side(side or "left")))
        if side is not None:
            raise UsageError("give `vertices` or `side`, not both")
        return self._from_rows(self._derive().projection, self._vertex_rows(vertices))

    def with_edges(self, edges: object) -> Self:
        """With an edge for each row too: a source, a target, and perhaps a weight or named properties.

        An edge that is there already gets a parallel one.
        """
        return self._from_rows(self._derive().with_edges, self._rows(edges, ends=2))

    def without_edges(self, pairs: object) -> Self:
        """Without any edge between the source and the target in each row. Every vertex stays."""
        return self._from_rows(self._derive().without_edges, self._rows(pairs, ends=2))

    def with_vertex_properties(self, table: object) -> Self:
        """With a property for each other column of a table of vertices, such as a result.

        It replaces any of its name. A vertex that has no row gets nulls.
        """
        return self._from_rows(self._derive().with_vertex_properties, self._rows(table, ends=1))

    def with_edge_properties(self, table: object) -> Self:
        """The same for a table with a source and a target.

        Parallel edges share a row, unless the table has the rows of `edges()` in order.
        """
        return self._from_rows(self._derive().with_edge_properties, self._rows(table, ends=2))

    def _select_edges(self, condition: object, parameters: dict[str, object], keeps_vertices: bool) -> Self:
        if isinstance(condition, str):
            return self._with(
                finish(self._derive().select_edges((condition, list(parameters.items())), keeps_vertices))
            )
        if parameters or callable(condition):
            raise UsageError("give a condition as text, with any parameters, or a boolean for each edge")
        mask = Frame.of_columns([condition])
        return self._from_rows(lambda header: self._derive().select_edges(header, keeps_vertices), mask)

    def _vertex_rows(self, vertices: Any) -> Frame:
        is_table = any(hasattr(vertices, sign) for sign in ("columns", "dtype", "__arrow_c_stream__"))
        if is_table:
            return frame_of(vertices)
        if isinstance(vertices, str) or not isinstance(vertices, Iterable):
            raise UsageError(f"give a collection of vertices, such as [{vertices!r}]")
        return frame_of([self._ids.get(vertex, vertex) for vertex in vertices])

    def _rows(self, rows: Any, ends: int) -> Frame:
        """The first columns of a list of rows may hold the nodes of a networkx graph."""
        if isinstance(rows, str | PathLike):
            raise UsageError("give the rows in memory, not in a file")
        frame = frame_of(rows)
        if not self._ids or not isinstance(rows, list):
            return frame

        def column(at: int) -> object:
            values: Any = frame.column(at)
            return [self._ids.get(node, node) for node in values] if at < ends else values

        return frame._replace(column=column)

    def _from_rows(self, start: "Callable[[Any], _native.Job[_native.Graph]]", rows: Frame) -> Self:
        return self._with(finish(start(rows.header), {"rows": rows}))

    def _with(self, native: "_native.Graph") -> Self:
        graph = object.__new__(type(self))
        graph._native, graph._settings, graph._ids = native, self._settings, {}
        if self._ids:
            kept = set(graph.vertices()._series["id"].tolist())
            graph._ids = {node: id_ for node, id_ in self._ids.items() if id_ in kept}
        return graph
