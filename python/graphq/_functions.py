"""Python functions in rules."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce, update_wrapper
from itertools import repeat
from types import FunctionType, NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, Union, cast, get_args, get_origin

from ._columns import readable, to_numpy
from ._errors import EvaluationError, UsageError
from ._native import Series

_Callable = TypeVar("_Callable", bound=Callable[..., object])

_MARK = "_graphq_signature"

# By the names of Python's and NumPy's classes.
_RULE_TYPES = {
    "int": "int",
    "float": "double",
    "str": "String",
    "bool": "bool",
    "int32": "int",
    "int64": "long",
    "float32": "float",
    "float64": "double",
    "date": "date",
    "datetime": "timestamp",
    "timedelta": "duration",
}


class Signature(NamedTuple):
    results: tuple[str, ...]
    generator: bool
    batch: bool


def returns(*types: object, batch: bool = False, generator: bool = False) -> Callable[[_Callable], _Callable]:
    """Lets rules call a function.

    With no arguments, or only constant ones, it is called for each match. Otherwise it must give the
    same result for the same arguments.

    Args:
        types: One for each value that it returns: `int`, `float`, `str`, `date`, `list[float]`,
            `int | None` and the like, a NumPy type, or a type of the rules as a string, such as `"long"`.
        batch: It takes and returns NumPy arrays, with an item for each of many rows.
        generator: It returns an iterable, with an item for each match. `yield` implies this.
    """
    from inspect import isgeneratorfunction

    if not types:
        raise UsageError("`returns` needs the type of the result, as in `@returns(int)`")
    results = tuple(_rule_type(ty) for ty in types)

    def declare(function: _Callable) -> _Callable:
        signature = Signature(results, generator or isgeneratorfunction(function), batch)
        if signature.generator and batch:
            raise UsageError("a batch function cannot be a generator")
        # Built-ins take no attribute, and a function that is declared twice must keep both.
        can_mark = isinstance(function, FunctionType) and not is_declared(function)
        marked = function if can_mark else update_wrapper(partial(function), function)
        setattr(marked, _MARK, signature)
        return cast(_Callable, marked)

    return declare


def _rule_type(ty: object) -> str:
    if isinstance(ty, str):
        return ty
    if get_origin(ty) is list and get_args(ty):
        return f"{_rule_type(get_args(ty)[0])}[]"
    if get_origin(ty) in (Union, UnionType) and len(kinds := set(get_args(ty)) - {NoneType}) == 1:
        return f"{_rule_type(kinds.pop())}?"
    if isinstance(ty, type) and ty.__name__ == "Decimal":
        raise UsageError('give the places of a decimal result, as in `@returns("decimal(2)")`')
    if isinstance(ty, type) and ty.__name__ in _RULE_TYPES:
        return _RULE_TYPES[ty.__name__]
    raise UsageError(f"a function can return int, float, str, or a list such as list[int], but not {ty!r}")


def is_declared(value: object) -> bool:
    return callable(value) and isinstance(getattr(value, _MARK, None), Signature)


class Function:
    """A declared function, as the engine calls it: on columns."""

    def __init__(self, name: str, code: Any) -> None:
        if not is_declared(code):
            raise UsageError(f"`{name}` needs the type of its result: decorate it like `@returns(int)`")
        self.name, self.code = name, code
        self.signature: Signature = getattr(code, _MARK)

    def call(self, arguments: list[Series], rows: int) -> Sequence[object]:
        """A column for each result."""
        code, width = self.code, len(self.signature.results)
        if self.signature.batch:
            arrays = code(*map(to_numpy, arguments))
            return [readable(array) for array in ([arrays] if width == 1 else self._tuple(arrays))]
        columns = [argument.tolist() for argument in arguments]
        calls: Iterable[tuple[Any, ...]] = zip(*columns, strict=True) if columns else repeat((), rows)
        # Unlike `map`, a comprehension does not take a stray StopIteration for its end.
        if not self.signature.generator:
            results = [code(*row) for row in calls]
            return [results] if width == 1 else list(zip(*map(self._tuple, results), strict=True))
        matches = [list(code(*row)) for row in calls]
        if width == 1:
            return [matches]
        return [[[self._tuple(match)[at] for match in row] for row in matches] for at in range(width)]

    def fold(self, groups: Series) -> list[object]:
        """What is left of each list once its items have been combined in order."""
        return [reduce(self.code, group) for group in groups.tolist()]

    def _tuple(self, result: object) -> Sequence[object]:
        width = len(self.signature.results)
        if isinstance(result, tuple | list) and len(result) == width:
            return result
        raise EvaluationError(f"the function ${self.name} returned {result!r:.60}, not a tuple of {width}")
