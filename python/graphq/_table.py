"""Results."""

from collections.abc import Iterator
from itertools import chain
from operator import index
from os import PathLike
from typing import Any, overload

from . import _native
from ._columns import to_cells, to_numpy, to_pandas
from ._errors import UsageError
from ._jobs import finish

_SHOWN_ROWS = 20

# Iterating makes objects for this many rows at a time.
_BATCH_ROWS = 4096


class Table:
    """Rows that never change, in no particular order unless sorted. Iterating gives tuples."""

    def __init__(self, native: _native.Table) -> None:
        self._native = native
        self._decoded: dict[str, _native.Series] | None = None
        self._cursor: Iterator[tuple[Any, ...]] | None = None

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._native.columns

    @property
    def types(self) -> list[str]:
        """The types of the columns, as rules spell them."""
        return self._native.types

    def __len__(self) -> int:
        return len(self._native)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        columns = self._series.values()
        return chain.from_iterable(
            zip(*(column.slice(start, start + _BATCH_ROWS).tolist() for column in columns), strict=True)
            for start in range(0, len(self), _BATCH_ROWS)
        )

    def next(self) -> tuple[Any, ...]:
        """The first row, then the second and so on, and then `StopIteration`. A loop still sees them all."""
        if self._cursor is None:
            self._cursor = iter(self)
        return next(self._cursor)

    @overload
    def __getitem__(self, key: int) -> tuple[Any, ...]: ...
    @overload
    def __getitem__(self, key: str) -> Any: ...
    @overload
    def __getitem__(self, key: slice) -> list[tuple[Any, ...]]: ...
    def __getitem__(self, key: int | str | slice) -> Any:
        """The row at a position, a list of rows, or the column of a name as `to_numpy` gives it."""
        if isinstance(key, slice):
            return [self[row] for row in range(len(self))[key]]
        if isinstance(key, str):
            if key not in self._series:
                raise KeyError(
                    f"{self.name} has no column {key!r}; its columns are {', '.join(self.columns)}"
                )
            return to_numpy(self._series[key])
        if not -len(self) <= index(key) < len(self):
            raise IndexError(f"{self.name} has no row {key}")
        row = key % len(self)
        return tuple(series.slice(row, row + 1).tolist()[0] for series in self._series.values())

    def sorted(self, *columns: str, descending: bool = False, limit: int | None = None) -> "Table":
        """The rows in order of `columns`, and only the first `limit`. The other columns break ties."""
        keys, limit = columns or self.columns, None if limit is None else _count(limit)
        return Table(finish(self._native.sorted(keys, descending, limit)))

    def head(self, limit: int = 5) -> "Table":
        """The first `limit` rows."""
        return Table(self._native.head(_count(limit)))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the format that the path's ending names.

        The file appears whole or not at all, and may not be one that the rows were read from.
        """
        finish(self._native.save(path))

    def to_numpy(self) -> dict[str, Any]:
        """An array for each column. Those of numbers are not copies, and are read-only."""
        return {name: to_numpy(series) for name, series in self._series.items()}

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`, which is a copy and may be changed."""
        import pandas

        return pandas.DataFrame({name: to_pandas(series) for name, series in self._series.items()})

    def to_arrow(self) -> Any:
        """A `pyarrow.Table` that shares this one's numbers and text."""
        import pyarrow

        return pyarrow.table(self)

    def to_polars(self) -> Any:
        """A `polars.DataFrame`, through Arrow."""
        import polars

        return polars.DataFrame(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """A matrix. If the columns are of several kinds it holds objects, so that no value changes."""
        import numpy

        if copy is False:
            raise UsageError("the rows can only be copied; `to_numpy` shares the columns")
        columns = [to_cells(series) for series in self._series.values()]
        if len({column.dtype.kind for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return numpy.asarray(numpy.column_stack(columns), dtype)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets any package that speaks Arrow read the table."""
        return _native.arrow_stream(list(self._series.items()))

    def __getstate__(self) -> tuple[str, list[str], bytes]:
        return self.name, self.types, _native.packed_columns(list(self._series.items()))

    def __setstate__(self, state: tuple[str, list[str], bytes]) -> None:
        Table.__init__(self, _native.unpacked_table(*state))

    def __repr__(self) -> str:
        return self._native.preview(_SHOWN_ROWS)

    def _repr_html_(self) -> str:
        from html import escape

        def row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        head = row("th", self.columns)
        body = "".join(row("td", cells) for cells in self._native.cells(_SHOWN_ROWS))
        size = escape(repr(self).rpartition("\n")[2])
        # The classes keep MathJax from typesetting what lies between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table><p>{size}</p></div>"
        )

    @property
    def _series(self) -> dict[str, _native.Series]:
        if self._decoded is None:
            self._decoded = dict(zip(self.columns, finish(self._native.series()), strict=True))
        return self._decoded


def _count(limit: int) -> int:
    if limit < 0:
        raise UsageError(f"`limit` must be at least 0, not {limit}")
    return limit
