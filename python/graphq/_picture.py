"""Pictures of graphs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._columns import is_a, is_arrow, readable
from ._errors import DataError, UsageError
from ._frames import frame_of
from ._jobs import finish
from ._table import Table

if TYPE_CHECKING:
    from ._graph import Graph, Path


class Picture:
    """A drawing of a graph, from `Graph.draw`. A notebook displays it."""

    def __init__(self, native: _native.Picture, interactive: bool) -> None:
        self._native, self._interactive = native, interactive

    @property
    def caption(self) -> str:
        """What is drawn, and what is left out."""
        return self._native.caption()

    def to_svg(self) -> str:
        return self._native.svg()

    def to_html(self) -> str:
        """A web page with pan, zoom, search and hover, which needs no other file and no network."""
        return self._native.html()

    def save(self, path: Path) -> None:
        """Writes a `.svg` or `.html` file, whole or not at all."""
        self._native.save(path)

    def __repr__(self) -> str:
        return f"<graphq.Picture: {self.caption}>"

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def _repr_html_(self) -> str | None:
        from html import escape

        if not self._interactive:
            return None
        # In a sandbox, the page can neither read the notebook nor change its styles.
        style = "width:100%;height:640px;border:1px solid #d8dde3"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'


def draw(
    graph: Graph,
    path: Path | None = None,
    /,
    *,
    color: object = None,
    scale: Literal["categories", "linear", "log"] | None = None,
    size: object = None,
    label: object = None,
    max_labels: int | None = None,
    title: str | None = None,
    around: object = None,
    hops: int | None = None,
    communities: bool = False,
    max_vertices: int | None = None,
    seed: int = 0,
    interactive: bool = False,
    **parameters: object,
) -> Picture:
    """A picture of the graph, which is also saved if a `.svg` or `.html` path is given.

    Args:
        color: The name of a vertex property, a bundled program or a `.dl` file. Or the values themselves: a
            result, a data frame, a mapping or pandas series by vertex, or a list of sets of vertices.
        scale: How values become colours. By default they decide.
        size: Like `color`, of numbers. By default, how many neighbours each vertex has.
        label: Like `color`. By default, the ids.
        max_labels: By default every vertex of a small graph has one, and 60 of a larger.
        around: Draw only the neighbourhood of this vertex.
        hops: How many edges that reaches, in either direction. By default 1.
        communities: Draw a disc for each community.
        max_vertices: A larger graph is drawn as its communities. By default 10,000.
        seed: Another seed gives another layout.
        interactive: A notebook shows the page with pan, zoom, search and hover, and not the still image.
        parameters: Those of the programs that are named.
    """
    if around is None and hops is not None:
        raise UsageError("`hops` applies only with `around`")
    if around is not None and communities:
        raise UsageError("give `around` or `communities`, not both")
    counts = {"max_labels": max_labels, "hops": hops, "max_vertices": max_vertices, "seed": seed}
    for keyword, count in counts.items():
        least = int(keyword == "max_vertices")
        if count is not None and count < least:
            raise UsageError(f"`{keyword}` must be at least {least}, not {count}")
    sources = {"color": color, "size": size, "label": label}
    drawing = {
        **counts,
        **{keyword: _source(graph, keyword, source) for keyword, source in sources.items()},
        "scale": scale,
        "title": title,
        "around": None if around is None else str(graph._id(around)),
        "hops": 1 if hops is None else hops,
        "communities": communities,
        "parameters": [(name, graph._as_parameter(value)) for name, value in parameters.items()],
    }
    return Picture(finish(_native.Picture.draw(graph._native, drawing, path, graph._settings)), interactive)


def _source(graph: Graph, keyword: str, source: Any) -> object:
    """A name, a native table, or a name with a column of vertices and one of values."""
    if source is None or isinstance(source, str | PathLike):
        return source and fspath(source)
    if isinstance(source, Table):
        return source._native
    if isinstance(source, Mapping):
        return _of_pairs(graph, "value", source.items())
    if is_a(source, "pandas", "Series"):
        return _of_pairs(graph, "value" if source.name is None else str(source.name), source.dropna().items())
    if is_a(source, "pandas", "DataFrame") or is_arrow(source):
        frame = frame_of(source)
        names = frame.names or ["vertex", "value"][: frame.width]
        key = names.index("vertex") if "vertex" in names else 0
        if key + 1 < len(names):
            return names[key + 1], readable(frame.column(key)), readable(frame.column(key + 1))
    elif isinstance(source, Iterable):
        groups = list(source)
        if all(isinstance(members, Set | list) for members in groups):
            return _of_groups(graph, groups)
        if all(isinstance(pair, tuple) and len(pair) == 2 for pair in groups):
            return _of_pairs(graph, "value", groups)
    raise DataError(
        f"`{keyword}` takes a name, a table or mapping of vertices and their values, or a list of sets of "
        f"vertices, and not this {type(source).__name__}"
    )


def _of_pairs(graph: Graph, name: str, pairs: Iterable[tuple[object, object]]) -> object:
    """`None` and NaN are no value."""
    known = [(graph._id(vertex), value) for vertex, value in pairs if value is not None and value == value]
    return name, [vertex for vertex, _ in known], [value for _, value in known]


def _of_groups(graph: Graph, groups: list[Any]) -> object:
    """Each goes by its least id, as the bundled programs' communities do."""
    ids: list[list[Any]] = [[graph._id(vertex) for vertex in members] for members in groups if members]
    return (
        "community",
        [id_ for members in ids for id_ in members],
        [least for members in ids for least in [min(members)] * len(members)],
    )
