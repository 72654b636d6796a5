"""Rules that stand among Python code: `$name` is a variable of that code, and the engine is implied."""

import builtins
from collections.abc import Callable, Mapping
from functools import lru_cache

from . import _native
from ._engine import Call, Engine, Report
from ._functions import is_declared
from ._table import Table

_default: list[Engine] = []

outline = lru_cache(_native.outline)


def default_engine() -> Engine:
    """The engine of backticks and of the `%%graphq` magic, which is made on first use."""
    if not _default:
        _default.append(Engine())
    return _default[0]


def set_default_engine(engine: Engine) -> None:
    """Makes backticks and the `%%graphq` magic use `engine` from now on."""
    _default[:] = [engine]


def call_of(text: str, variables: Mapping[str, object], origin: str, line: int = 1, column: int = 0) -> Call:
    """A name that Python lacks is left to the rules, for `$N`, defaults and built-in functions."""
    parameters, functions, is_atom = outline(text)
    given = {name: variables[name] for name in parameters if name in variables}
    given |= {name: variables[name] for name in functions if is_declared(variables.get(name))}
    # The padding makes errors give the place in the script.
    placed = "\n" * (line - 1) + " " * column + text
    return Call(f"?-{placed}\n." if is_atom else placed, given, origin=origin)


def backticks(
    text: str, readers: Mapping[str, Callable[[], object]], origin: str, line: int, column: int
) -> Table | Report:
    """What a pair of backticks becomes. A reader is a closure, so it sees what Python code would."""
    variables = {}
    for name, read in readers.items():
        try:
            value = read()
        except NameError:
            continue
        if not (callable(value) and value is getattr(builtins, name, None)):
            variables[name] = value
    report = default_engine()._run(call_of(text, variables, origin, line, column))
    _, _, is_atom = outline(text)
    return report.answers[0] if is_atom else report
