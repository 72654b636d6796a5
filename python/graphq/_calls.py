"""What the function of a bundled program does: it fits the arguments to the rules, and runs them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from os import PathLike
from typing import Any, TypeAlias, TypedDict

from ._columns import is_a
from ._engine import Backend, Call, Engine
from ._errors import DataError
from ._graph import Graph
from ._table import Table

Vertex: TypeAlias = Hashable
"""An id, or a node of the networkx graph that was given."""

Vertices: TypeAlias = Vertex | Iterable[Any]
"""One vertex, a collection of them, or a table of one column."""


class EngineOptions(TypedDict, total=False):
    """The keywords of `Engine` that say where and how a program runs."""

    backend: Backend
    device: int | None
    threads: int | None
    memory: int | str | None
    specialize: bool
    nodes: int | None
    cluster: str | Sequence[str] | None
    key: str | None


class Run:
    """One run of a bundled program, on an engine of its own."""

    def __init__(self, program: str, graph: object, options: EngineOptions) -> None:
        for keyword in options.keys() - EngineOptions.__optional_keys__:
            raise TypeError(f"{program.replace('-', '_')}() got an unexpected keyword argument {keyword!r}")
        if graph is not None and not isinstance(graph, Graph):
            limits: dict[str, Any] = {keyword: options.get(keyword) for keyword in ("threads", "memory")}
            graph = Graph(graph, properties=(), **limits)
        self._program, self._engine = program, Engine(graph, **options)

    def result(self, inputs: Mapping[str, object], /, **parameters: object) -> Table:
        """An input or a parameter that is `None` is left out."""
        given = [{name: it for name, it in some.items() if it is not None} for some in (parameters, inputs)]
        report = self._engine._run(Call(self._program, given[0], given[1], only_result=True))
        return self._engine.table(report.last_table or "")

    def ids(self, vertices: Any, *names: str) -> object:
        """The id of one vertex, or a list of ids."""
        if self._is_one(vertices):
            return self._id(vertices)
        (column,) = _columns(vertices, names or ("vertex",)) or [vertices]
        return [self._id(vertex) for vertex in _items(column)]

    def vertex_rows(self, vertices: Any, *names: str) -> object:
        """Rows for a table of one column of vertices. A string is an id, so a file is a `Path`."""
        if vertices is None or isinstance(vertices, PathLike):
            return vertices
        ids = self.ids(vertices, *names)
        if not isinstance(ids, list):
            return [ids]
        # The rules would take an empty table for one that was left out.
        if not ids:
            raise DataError("the collection of vertices is empty")
        return ids

    def number_rows(self, numbers: Any) -> object:
        """Rows of a vertex and its number, from a mapping. Anything else is rows already."""
        if isinstance(numbers, Mapping) or is_a(numbers, "pandas", "Series"):
            return [(self._id(vertex), float(number)) for vertex, number in numbers.items()]
        return numbers

    def group_rows(self, groups: Any, *names: str) -> object:
        """Rows of a vertex and its group, from labels of any type or from the groups' members."""
        if isinstance(groups, Mapping) or is_a(groups, "pandas", "Series"):
            labels = list(groups.items())
        elif columns := _columns(groups, names):
            labels = list(zip(*map(_items, columns), strict=True))
        elif isinstance(groups, str) or not isinstance(groups, Iterable):
            return groups
        else:
            labels = list(groups)
            if all(isinstance(members, Set | list) for members in labels):
                labels = [(vertex, label) for label, members in enumerate(labels) for vertex in members]
            elif not all(isinstance(pair, tuple) and len(pair) == 2 for pair in labels):
                raise DataError("give a dict from vertex to label, a list of sets of vertices, or a table")
        return _named_by_members((self._id(vertex), label) for vertex, label in labels)

    def _is_one(self, vertices: Any) -> bool:
        if isinstance(vertices, tuple | frozenset):
            return self._id(vertices) is not vertices
        return isinstance(vertices, str) or not (
            hasattr(vertices, "__len__") or isinstance(vertices, Iterable)
        )

    def _id(self, vertex: object) -> object:
        graph = self._engine.graph
        return vertex if graph is None else graph._id(vertex)


def _named_by_members(labels: Iterable[tuple[object, object]]) -> list[tuple[object, object]]:
    """The rules name a group by a vertex, so its first member stands for each label."""
    first: dict[object, object] = {}
    seen: dict[object, object] = {}
    for vertex, label in labels:
        if label is None or is_a(label, "pandas.api.typing", "NAType") or label != label:
            raise DataError(f"the label of {vertex!r} is {label}")
        if seen.setdefault(vertex, label) != label:
            raise DataError(f"the vertex {vertex} is in several groups")
        first.setdefault(label, vertex)
    return [(vertex, first[label]) for vertex, label in seen.items()]


def _columns(table: Any, names: Sequence[str]) -> list[Any]:
    """Those of these names, or else all in order. There are none unless it is a table."""
    if is_a(table, "pandas", "DataFrame") and table.index.name not in (None, *table.columns):
        table = table.reset_index()
    if is_a(table, "pyarrow", "Table"):
        own = table.column_names
    elif isinstance(table, Table) or is_a(table, "pandas", "DataFrame") or is_a(table, "polars", "DataFrame"):
        own = list(table.columns)
    else:
        return []
    if set(names) <= set(own):
        own = names
    elif len(own) != len(names):
        raise DataError(f"expected the columns {', '.join(names)}, and found {', '.join(map(str, own))}")
    return [table[name] for name in own]


def _items(column: Any) -> Iterable[Any]:
    """Python's own values, where the column is an array."""
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)
