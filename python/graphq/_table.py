"""Results."""

from collections.abc import Iterator
from itertools import chain
from os import PathLike
from typing import Any

from . import _native
from ._columns import to_numpy
from ._errors import UsageError
from ._jobs import finish

_SHOWN_ROWS = 20

# Iterating makes objects for this many rows at a time.
_BATCH_ROWS = 4096


class Table:
    """Rows that never change, in no particular order unless sorted. Iterating gives tuples."""

    def __init__(self, native: _native.Table) -> None:
        self._native = native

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
        columns = finish(self._native.series())
        return chain.from_iterable(
            zip(*(column.slice(start, start + _BATCH_ROWS).tolist() for column in columns), strict=True)
            for start in range(0, len(self), _BATCH_ROWS)
        )

    def sorted(self, *columns: str, descending: bool = False, limit: int | None = None) -> "Table":
        """The rows in order of `columns`, and only the first `limit`. The other columns break ties."""
        keys, limit = columns or self.columns, None if limit is None else _count(limit)
        return Table(finish(self._native.sorted(keys, descending, limit)))

    def head(self, limit: int = 5) -> "Table":
        """The first `limit` rows."""
        return Table(self._native.head(_count(limit)))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the format that the path's ending names. The file appears whole or not at all."""
        finish(self._native.save(path))

    def to_numpy(self) -> dict[str, Any]:
        """An array for each column. Those of numbers are not copies, and are read-only."""
        return {name: to_numpy(series) for name, series in self._series()}

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`, which is a copy and may be changed."""
        import pandas

        def cells(series: _native.Series) -> object:
            return (
                pandas.Series(series.tolist(), dtype=object)
                if series.type.endswith("[]")
                else to_numpy(series)
            )

        return pandas.DataFrame({name: cells(series) for name, series in self._series()})

    def to_arrow(self) -> Any:
        """A `pyarrow.Table` that shares this one's numbers and text."""
        import pyarrow

        return pyarrow.table(self)

    def to_polars(self) -> Any:
        """A `polars.DataFrame`, through Arrow."""
        import polars

        return polars.DataFrame(self)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets any package that speaks Arrow read the table."""
        return _native.arrow_stream(self._series())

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

    def _series(self) -> list[tuple[str, _native.Series]]:
        return list(zip(self.columns, finish(self._native.series()), strict=True))


def _count(limit: int) -> int:
    if limit < 0:
        raise UsageError(f"`limit` must be at least 0, not {limit}")
    return limit
