"""One column, between the forms that users have and those that the native module reads and gives."""

import sys
from collections.abc import Iterable, Mapping
from datetime import tzinfo
from itertools import accumulate, islice, pairwise
from typing import Any

from . import _native
from ._errors import DataError

_NUMBERS = {"bool", "int", "long", "float", "double"}

# NumPy's types for the times that have no zone.
_TIMES = {"date": "M8[D]", "timestamp": "M8[us]", "duration": "m8[us]"}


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
    elif is_a(column, "pandas.arrays", "IntegerArray", "FloatingArray", "BooleanArray"):
        numbers = column.to_numpy(column.dtype.numpy_dtype, na_value=column.dtype.type(0))
        return _native.Chunks.of_numbers(_packed(numbers), _packed(column.isna()))
    elif is_a(column, "pandas.arrays", "DatetimeArray") and column.tz is not None:
        return _of_times(column.tz_convert(None).to_numpy(), column.tz)
    elif is_a(column, "pandas", "Categorical") and column.isna().any():
        # As floats beside NaN, large integers would lose digits.
        column = column.astype(object)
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

    is_masked = is_a(array, "numpy.ma", "MaskedArray") and array.mask.any()
    if array.dtype.kind in "mM":
        # `tolist` would pass times off as integers.
        times = array.filled(array.dtype.type("NaT")) if is_masked else numpy.asarray(array)
        return _of_times(times) if array.ndim == 1 else list(times)
    if array.dtype.kind not in "biuf" or (is_masked and array.ndim > 1):
        return array.tolist()
    return _native.Chunks.of_numbers(_packed(array), _packed(array.mask)) if is_masked else _packed(array)


def _packed(array: Any) -> Any:
    import numpy

    return numpy.require(array, array.dtype.char, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def _of_times(times: Any, zone: tzinfo | None = None) -> _native.Chunks:
    import numpy

    kind, (unit, _) = times.dtype.kind, numpy.datetime_data(times.dtype)
    if kind == "M" and unit in ("Y", "M", "W", "D"):
        unit = "D"
    elif unit in ("W", "D", "h", "m", "generic"):
        unit = "s"
    counts = times.astype(f"{kind}8[{unit}]", copy=False).view(numpy.int64)
    if unit == "D":
        counts = counts.clip(-(2**31), 2**31 - 1).astype(numpy.int32)
    return _native.Chunks.of_numbers(_packed(counts), _packed(numpy.isnat(times)), f"{kind}8[{unit}]", zone)


def to_numpy(series: _native.Series) -> Any:
    """Numbers are shared and read-only. Lists of one length are the rows of a matrix.

    A null is masked among numbers, NaT among times, and otherwise None. NumPy has no zones and no
    decimals, so those are objects.
    """
    import numpy

    required = series.type.removesuffix("?")
    if required in _TIMES:
        return _to_times(series, _TIMES[required])
    if required in _NUMBERS:
        if (parts := series.present()) is None:
            return numpy.asarray(series)
        present, values = map(numpy.asarray, parts)
        return numpy.ma.MaskedArray(_spread(values, present, 0), ~present)
    if required != series.type:
        return numpy.fromiter(series.tolist(), object)
    if not series.type.endswith("[]"):
        return numpy.array(series.tolist(), object)
    lengths, flat = series.flattened()
    items = to_numpy(flat)
    if len(set(lengths)) == 1:
        return items.reshape(len(lengths), lengths[0], *items.shape[1:])
    lists = (items[start:end] for start, end in pairwise(accumulate(lengths, initial=0)))
    return numpy.fromiter(lists, object, len(lengths))


def _to_times(series: _native.Series, dtype: str) -> Any:
    import numpy

    present, values = series.present() or (None, series)
    times = numpy.asarray(values.counts()).astype(numpy.int64, copy=False).view(dtype)
    return times if present is None else _spread(times, numpy.asarray(present), "NaT")


def _spread(values: Any, present: Any, filler: object) -> Any:
    import numpy

    rows = numpy.full(len(present), filler, values.dtype)
    rows[present] = values
    return rows


def to_cells(series: _native.Series) -> Any:
    """Like `to_numpy`, but always with one item for each row: a list stays a list, and a null is None."""
    import numpy

    return numpy.fromiter(series.tolist(), object) if series.type.endswith(("[]", "?")) else to_numpy(series)


def to_pandas(series: _native.Series) -> Any:
    """Optional numbers get a nullable dtype. pandas has none for dates or decimals, so those are objects."""
    import numpy
    import pandas

    required = series.type.removesuffix("?")
    if (zone := series.zone()) is not None:
        return pandas.DatetimeIndex(_to_times(series, _TIMES["timestamp"]), tz="UTC").tz_convert(zone).array
    if required == "date":
        return numpy.fromiter(series.tolist(), object)
    if required in _NUMBERS and required != series.type:
        numbers = to_numpy(series)
        name = {"b": "BooleanArray", "i": "IntegerArray", "f": "FloatingArray"}[numbers.dtype.kind]
        return getattr(pandas.arrays, name)(numbers.data, numpy.ma.getmaskarray(numbers))
    return to_numpy(series) if required in _TIMES else to_cells(series)
