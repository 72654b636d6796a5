"""Graphs."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, TypedDict, Unpack

from . import _native, _picture
from ._columns import is_a
from ._derive import DerivedGraphs
from ._errors import DataError, UsageError
from ._frames import Frame, frame_of, is_sparse
from ._igraph import IgraphView
from ._jobs import finish
from ._networkx import edges_of, ids_of, is_networkx, vertices_of

Path: TypeAlias = str | PathLike[str]
GraphFormat: TypeAlias = Literal[
    "edges",
    "mtx",
    "dimacs",
    "metis",
    "graphml",
    "gexf",
    "gml",
    "pajek",
    "dot",
    "json",
    "adjlist",
    "multiline-adjlist",
    "sif",
]


class ReadOptions(TypedDict, total=False):
    """The command's flags of the same names. All but `repeats` and `date_order` are about text files."""

    repeats: Literal["merge", "sum"] | None
    header: bool | None
    separator: str | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    comments: str | None


def checked(source: object, options: ReadOptions, **more: object) -> dict[str, object]:
    """A keyword that is misspelt, or does not apply, would otherwise be ignored."""
    for keyword in options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {keyword!r}")
    given = {"repeats": None, **options, **more}
    for keyword, value in given.items():
        if (
            keyword not in ("repeats", "date_order")
            and value is not None
            and not isinstance(source, str | PathLike)
        ):
            raise UsageError(f"`{keyword}` applies only to a file")
    return given


class Graph(DerivedGraphs):
    """An immutable graph, which any number of engines and threads can share.

    `edges` is the path of a graph file, a networkx or igraph graph, a SciPy sparse adjacency matrix, or any
    table that `Engine.load` takes, with a source, a target and perhaps a weight in each row. Other columns
    and attributes become properties, which programs read by name.

    Args:
        vertices: Ids and any properties, as a path, a column or a table. Those without edges are then kept.
        undirected: Each edge goes both ways.
        columns: The source, target and perhaps weight, by name or by position from 0.
        weight: The column or attribute that is the weight. For a networkx graph, `None` is for no weights.
        properties: The only ones to keep. By default, all.
        bipartite: Sources and targets are different vertices, with ids such as `"left:7"` and `"right:7"`.
        format: That of a file whose name and first lines do not show it.
        threads: How many build the graph. By default, one for each core.
        memory: What building it may use, in bytes or like `"8G"`. The rest spills to disk.
    """

    def __init__(
        self,
        edges: object,
        *,
        vertices: object = None,
        undirected: bool = False,
        columns: Sequence[str | int] | None = None,
        weight: str | None = "weight",
        properties: Sequence[str] | None = None,
        bipartite: bool = False,
        format: GraphFormat | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        **options: Unpack[ReadOptions],
    ) -> None:
        edges = IgraphView(edges) if is_a(edges, "igraph", "Graph") else edges
        self._settings = {"threads": threads, "memory": None if memory is None else str(memory)}
        self._ids: dict[Any, Any] = {}
        reading = {**checked(edges, options, format=format), "undirected": undirected, "bipartite": bipartite}
        if isinstance(properties, str):
            raise UsageError("`properties` is a sequence, with an item for each property")
        reading["properties"] = properties if properties is None else list(properties)
        if isinstance(vertices, str | PathLike):
            reading["vertices"], vertices = vertices, None
        if weight is None and not is_networkx(edges):
            raise UsageError("`weight=None` is for networkx graphs; give `columns` a table's two ends alone")
        if isinstance(edges, str | PathLike):
            if vertices is not None:
                raise UsageError("if the edges are in a file, the vertices must be too")
            reading.update(edge_columns(columns, weight))
            self._native: _native.Graph = finish(_native.Graph.read(edges, reading, self._settings))
        else:
            self._native = self._build(edges, vertices, columns, weight, reading)

    def _build(
        self,
        source: Any,
        vertices: object,
        columns: Sequence[str | int] | None,
        weight: str | None,
        reading: dict[str, object],
    ) -> _native.Graph:
        if vertices is not None and (is_networkx(source) or is_sparse(source)):
            raise UsageError(f"a {type(source).__name__} already says what its vertices are")
        if is_networkx(source):
            self._ids = ids_of(list(source))
            (edges, is_weighted), vertices = (
                edges_of(source, self._ids, weight),
                vertices_of(source, self._ids),
            )
            if columns is None:
                columns, reading["weight"] = (0, 1), "3" if is_weighted else None
            reading["undirected"] = reading["undirected"] or not source.is_directed()
        elif columns is None and _is_labelled_matrix(source):
            raise DataError("this is an adjacency matrix, not a list of edges; give a row for each edge")
        else:
            edges = frame_of(source)
            vertices = _ends_of(source, bool(reading["bipartite"])) if is_sparse(source) else vertices
            if weight not in (None, "weight"):
                [reading["weight"]] = _selectors([str(weight)], edges.names or []) or []
        frames = {"edges": edges}
        if vertices is not None:
            frames["vertices"] = vertices if isinstance(vertices, Frame) else frame_of(vertices)
        reading["columns"] = _selectors(columns, edges.names or [])
        listed = frames["vertices"].header if "vertices" in frames else None
        return finish(_native.Graph.build(edges.header, listed, reading, self._settings), frames)

    @classmethod
    def from_edges(cls, sources: object, targets: object, weights: object = None, **options: Any) -> Self:
        """The graph of the edges from `sources[i]` to `targets[i]`. The options are `Graph`'s."""
        weighted = {} if weights is None else {"weight": weights}
        return cls({"source": sources, "target": targets, **weighted}, **options)

    @property
    def info(self) -> dict[str, Any]:
        """What `graphq info --json` prints, but for the degrees: `vertices`, `edges` and more."""
        import json

        return dict(json.loads(self._native.info()))

    def nodes(self) -> dict[Any, Any]:
        """The node that each id stands for, if this was made from a networkx graph."""
        return {id_: node for node, id_ in self._ids.items()}

    def _as_parameter(self, value: object) -> object:
        """A node that is no number or string, such as a tuple, stands for its id. So do nodes in a list."""
        if isinstance(value, list) and not all(isinstance(item, int | float) for item in value):
            return [self._id(item) for item in value]
        return value if isinstance(value, int | float | str) else self._id(value)

    def _id(self, node: object) -> object:
        """Anything that is no node of the networkx graph stays as it is."""
        try:
            return self._ids.get(node, node)
        except TypeError:
            return node

    draw = _picture.draw

    def save(self, path: Path) -> None:
        """Writes the format that the path's ending names. A `.csr` file opens again at once."""
        finish(self._native.save(path, self._settings))

    def __getstate__(self) -> tuple[bytes, Any, dict[Any, Any]]:
        from ._pickle import packed

        return packed(self._native, self._settings), self._settings, self._ids

    def __setstate__(self, state: tuple[bytes, Any, dict[Any, Any]]) -> None:
        from ._pickle import unpacked

        contents, self._settings, self._ids = state
        self._native = unpacked(contents, self._settings)

    def __repr__(self) -> str:
        return f"<graphq.Graph: {self._native.summary()}>"


def _is_labelled_matrix(table: Any) -> bool:
    """An index without a name is no column, so the library would not see it."""
    is_labelled = is_a(table, "pandas", "DataFrame") and not is_a(table.columns, "pandas", "RangeIndex")
    return is_labelled and not table.empty and bool(table.index.equals(table.columns))


def _ends_of(matrix: Any, is_bipartite: bool) -> object:
    import numpy

    rows, columns = matrix.shape
    if is_bipartite:
        return [f"left:{row}" for row in range(rows)] + [f"right:{column}" for column in range(columns)]
    if rows != columns:
        raise DataError(
            f"an adjacency matrix is square, not {rows} by {columns}; "
            "if its rows and columns are two kinds of vertex, use `bipartite=True`"
        )
    return numpy.arange(rows)


def edge_columns(columns: Sequence[str | int] | None, weight: str | None) -> dict[str, object]:
    """The choice of a file's columns, as the library takes it."""
    return {"columns": _selectors(columns, []), "weight": None if weight == "weight" else weight}


def _selectors(columns: Sequence[str | int] | None, names: list[str]) -> list[str] | None:
    """The library counts from 1, and would take a name such as `"2"` for a position."""
    if isinstance(columns, str):
        raise UsageError("`columns` is a sequence, with an item for each column")
    if columns is None:
        return None
    chosen = [
        names.index(column) if isinstance(column, str) and column in names else column for column in columns
    ]
    return [column if isinstance(column, str) else str(column + 1) for column in chosen]
