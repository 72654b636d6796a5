"""One program, on an engine of its own."""

import os
import re
from collections.abc import Mapping
from typing import cast

from . import _native
from ._engine import Backend, Call, Engine, Format
from ._errors import ProgramError
from ._graph import Path
from ._table import Table


def run(
    program: Path,
    /,
    graph: object = None,
    *,
    inputs: Mapping[str, object] | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    **parameters: object,
) -> Table:
    """Runs a program, and gives its last query or dump, or else its last rule's or only stored table.

    Args:
        program: The name of a bundled program, a `.dl` or `.myl` file, or text in either language.
        graph: A `Graph`, or what makes one.
        inputs: Rows for the program's tables, each as `Engine.load` takes them.
        parameters: The value of each `$name`, or a function with `@returns`. Unless the program has a
            `$device`, `device` is that of `Engine`.
    """
    engine = Engine(graph, backend=backend, device=_take_device(program, parameters), threads=threads)
    result = engine._result(Call(program, parameters, inputs, only_result=True))
    if result is not None:
        return result
    if len(engine.tables) != 1:
        raise ProgramError("the program gives no single table; run it on an `Engine`, which keeps them all")
    return engine.table(engine.tables[0])


def explain(
    program: Path,
    /,
    graph: object = None,
    *,
    format: Format = "text",
    analyze: bool = False,
    inputs: Mapping[str, object] | None = None,
    backend: Backend = "auto",
    **parameters: object,
) -> str:
    """The plan of a program, as `Engine.explain` gives it."""
    engine = Engine(graph, backend=backend, device=_take_device(program, parameters))
    return engine.explain(program, format=format, analyze=analyze, inputs=inputs, **parameters)


def algorithms() -> dict[str, str]:
    """The rules of each bundled program, by its name."""
    return dict(_native.algorithms())


def _take_device(program: Path, parameters: dict[str, object]) -> int | None:
    """Removes the keyword `device`, unless the program has a parameter of that name."""
    if "device" not in parameters:
        return None
    text = str(program)
    if os.path.isfile(program):
        with open(program, encoding="utf-8", errors="replace") as file:
            text = file.read()
    return None if re.search(r"\$device\b", text) else cast("int | None", parameters.pop("device"))
