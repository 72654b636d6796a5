"""One column, between the forms that users have and those that the native module reads and gives."""

import sys
from collections.abc import Iterable, Mapping
from itertools import accumulate, islice, pairwise
from typing import Any

from . import _native
from ._errors import DataError

_NUMBERS = {"bool", "int", "long", "float", "double"}


def is_a(value: object, module: str, *classes: str) -> bool:
    """`isinstance` without an import: a package that is not loaded has made no value."""
    return isinstance(value, tuple(getattr(sys.modules.get(module), name, ()) for name in classes))


def is_arrow(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def readable(column: Any) -> object:
    """Arrow chunks, a packed array of numbers, or a list."""
    if isinstance(column, list | _native.Chunks):
        return column
    if is_a(column, "pandas", "Series", "Index"):
        column = column.array
    if is_a(column, "pandas.arrays", "ArrowExtensionArray"):
        column = column.__arrow_array__()
    elif is_a(column, "pandas.api.extensions", "ExtensionArray"):
        column = column.to_numpy()
    if is_a(column, "numpy", "ndarray") and column.ndim > 0:
        return _of_numpy(column)
    if is_arrow(column):
        names, chunks = _native.arrow_columns(column)
        if names is None:
            return chunks[0]
    elif isinstance(column, Iterable) and not isinstance(column, str | bytes | set | frozenset | Mapping):
        return list(column)
    raise DataError(f"a column is an array or a sequence of values, not of type {type(column).__name__}")


def first_values(column: Any, rows: int) -> object:
    """Arrow chunks, or else the first values as text. Either shows what a column is, be it unreadable."""
    if isinstance(column, _native.Chunks) or (is_arrow(column) and not is_a(column, "pandas", "Series")):
        return readable(column)
    head = column.array[:rows] if is_a(column, "pandas", "Series", "Index") else islice(column, rows)
    return ["" if value is None else str(value) for value in head]


def _of_numpy(array: Any) -> object:
    import numpy

    if is_a(array, "numpy.ma", "MaskedArray") and array.mask.any():
        return array.tolist()
    if array.dtype.kind in "biuf":
        return numpy.require(array, array.dtype.char, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])
    # `tolist` would pass times off as integers.
    return list(array) if array.dtype.kind in "mM" else array.tolist()


def to_numpy(series: _native.Series) -> Any:
    """Numbers are shared and read-only. Lists of one length are the rows of a matrix."""
    import numpy

    if series.type in _NUMBERS:
        return numpy.asarray(series)
    if not series.type.endswith("[]"):
        return numpy.array(series.tolist(), object)
    lengths, flat = series.flattened()
    items = to_numpy(flat)
    if len(set(lengths)) == 1:
        return items.reshape(len(lengths), lengths[0], *items.shape[1:])
    lists = (items[start:end] for start, end in pairwise(accumulate(lengths, initial=0)))
    return numpy.fromiter(lists, object, len(lengths))


def to_cells(series: _native.Series) -> Any:
    """Like `to_numpy`, but always with one item for each row: a list stays a list."""
    import numpy

    return numpy.fromiter(series.tolist(), object) if series.type.endswith("[]") else to_numpy(series)
