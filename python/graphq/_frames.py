"""Tables in memory. A column is converted only if the engine asks for it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from io import IOBase
from operator import itemgetter
from typing import Any, NamedTuple

from . import _native
from ._columns import is_a, is_arrow
from ._errors import DataError


class Frame(NamedTuple):
    names: list[str] | None
    width: int
    column: Callable[[int], object]
    table: _native.Table | None = None

    @classmethod
    def of_columns(cls, columns: Sequence[object], names: Iterable[object] | None = None) -> "Frame":
        return cls(
            None if names is None else [str(name) for name in names], len(columns), columns.__getitem__
        )

    @property
    def header(self) -> tuple[list[str] | None, int, _native.Table | None]:
        return self.names, self.width, self.table


def frame_of(source: Any) -> Frame:
    if is_a(source, "pandas", "DataFrame"):
        return _of_pandas(source)
    if is_a(source, "pandas", "Series"):
        return _of_pandas(source.to_frame())
    if is_a(source, "pandas", "Index"):
        return _of_pandas(source.to_frame(index=False))
    if is_a(source, "polars", "DataFrame"):
        return _of_mapping(source.to_dict())
    if is_a(source, "numpy", "ndarray") and source.ndim > 0:
        return _of_numpy(source)
    if is_sparse(source):
        return _of_sparse(source)
    if is_arrow(source):
        names, columns = _native.arrow_columns(source)
        table = source._native if is_a(source, "graphq", "Table") else None
        return Frame.of_columns(columns, names)._replace(table=table)
    # A view of networkx's nodes or edges is a mapping as well, but stands for its keys.
    if isinstance(source, Mapping) and not is_a(
        source, "networkx.classes.reportviews", "NodeView", "OutEdgeView"
    ):
        return _of_mapping(source)
    if (
        isinstance(source, tuple)
        and source
        and all(hasattr(item, "__len__") and hasattr(item, "dtype") for item in source)
    ):
        raise DataError(
            "a tuple of arrays could be rows or columns; give a dict of columns, or a list of rows"
        )
    if isinstance(source, IOBase):
        raise DataError("an open file gives lines, not rows; give its path")
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return _of_rows(list(source))
    raise DataError(f"cannot read rows from a value of type {type(source).__name__}")


def is_sparse(source: object) -> bool:
    return is_a(source, "scipy.sparse", "sparray", "spmatrix")


def _of_pandas(table: Any) -> Frame:
    """An index is data only if it has a name."""
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    columns = [table.index.get_level_values(name) for name in levels]
    columns += [column for _, column in table.items()]
    is_unnamed = not levels and is_a(table.columns, "pandas", "RangeIndex")
    return Frame.of_columns(columns, None if is_unnamed else [*levels, *table.columns])


def _of_numpy(array: Any) -> Frame:
    if array.dtype.names:
        return Frame.of_columns([array[name] for name in array.dtype.names], array.dtype.names)
    if array.ndim > 1:
        return Frame.of_columns((array.A if is_a(array, "numpy", "matrix") else array).swapaxes(0, 1))
    return _of_rows(array.tolist()) if array.dtype == object or not len(array) else Frame.of_columns([array])


def _of_sparse(matrix: Any) -> Frame:
    """The row, column and value of each stored entry, even a zero. A true entry has no value."""
    if matrix.ndim != 2:
        raise DataError(f"a sparse matrix has 2 dimensions, not {matrix.ndim}")
    entries = matrix.tocsr(copy=True)
    entries.sum_duplicates()
    is_pattern = matrix.dtype == bool
    # Blocks are padded with zeros that nobody stored.
    if is_pattern or matrix.format == "bsr":
        entries.eliminate_zeros()
    entries = entries.tocoo(copy=False)
    return Frame.of_columns([entries.row, entries.col, entries.data][: 2 if is_pattern else 3])


def _of_mapping(columns: Mapping[Any, Any]) -> Frame:
    if not all(isinstance(name, str) for name in columns):
        raise DataError("a dict maps the names of columns to their values; for rows, give its `items()`")
    # A program may scan an input twice.
    lasting = [list(column) if isinstance(column, Iterator) else column for column in columns.values()]
    return Frame.of_columns(lasting, columns)


def _of_rows(rows: list[Any]) -> Frame:
    if not rows:
        return Frame.of_columns([])
    first = rows[0]
    if isinstance(first, Mapping):
        keys: Sequence[object] = list(first)
        names: Any = [str(key) for key in keys]
        _require_all(rows, lambda row: isinstance(row, Mapping) and row.keys() == first.keys())
    elif _is_row(first):
        keys, names = range(len(first)), getattr(first, "_fields", None)
        if len(set(map(type, rows))) > 1 or len(set(map(len, rows))) > 1:
            _require_all(rows, lambda row: _is_row(row) and len(row) == len(first))
    else:
        return Frame.of_columns([rows])
    return Frame(names and list(names), len(keys), lambda at: list(map(itemgetter(keys[at]), rows)))


def _is_row(row: Any) -> bool:
    is_array = is_a(row, "numpy", "ndarray") and row.ndim > 0
    return is_array or (isinstance(row, Sequence) and not isinstance(row, str | bytes))


def _require_all(rows: list[Any], fits: Callable[[Any], bool]) -> None:
    for number, row in enumerate(rows):
        if not fits(row):
            raise DataError(f"row {number}: {row!r:.60} has other columns than the first, {rows[0]!r:.60}")
