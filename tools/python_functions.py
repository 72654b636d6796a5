#!/usr/bin/env python3
"""Writes python/graphq/_bundled.py, which has a typed function for each bundled program.

Run it after changing a rule file's comments, parameters or tables, with a command that has those rules.
"""

import argparse
import json
import subprocess
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from commands import output_of

MODULE = Path(__file__).parents[1] / "python/graphq/_bundled.py"
WIDTH = 110

HEADING = '''"""The bundled programs. tools/python_functions.py writes this from the rule files."""

from typing import Unpack

from ._calls import EngineOptions, Run, Vertex, Vertices
from ._table import Table
'''

Json = dict[str, Any]


class Argument(NamedTuple):
    name: str
    annotation: str
    default: str | None
    meaning: str
    # What the rules are given for it.
    value: str

    def declared(self) -> str:
        return f"{self.name}: {self.annotation}" + ("" if self.default is None else f" = {self.default}")


def of_parameter(parameter: Json) -> Argument:
    name, default, meaning = parameter["name"], parameter["default"], parameter["meaning"]
    meaning = f"the {name} {meaning}" if meaning.startswith("of ") else meaning
    if default is None and parameter["takes_list"]:
        return Argument(name, "Vertices", None, "A vertex, or several.", f"run.ids({name})")
    if default is None:
        return Argument(name, "Vertex", None, "A vertex.", name)
    if default == "$unlimited":
        return Argument(name, "int | None", "None", f"{sentence(meaning)} `None` sets no limit.", name)
    value = json.loads(default if default.startswith('"') else default.rstrip("fL"))
    value = float(value) if default.endswith("f") else value
    spelled = default if isinstance(value, str) else repr(value)
    return Argument(name, type(value).__name__, spelled, sentence(meaning), name)


def of_input(table: Json) -> Argument:
    name = "start" if table["name"] == "Start" else plural(table["name"].lower())
    default = "None" if table["is_optional"] else None
    columns = ", ".join(f'"{column}"' for _, column in table["columns"])
    match [kind for kind, _ in table["columns"]]:
        case ["vertex"]:
            meaning = "A vertex, several, or a table of them."
            annotation = "Vertices | None" if default else "Vertices"
            return Argument(name, annotation, default, meaning, f"run.vertex_rows({name}, {columns})")
        case ["vertex", "float" | "double"]:
            meaning = f"A dict from vertex to number, or a table like `{atom(table)}`."
            return Argument(name, "object", default, meaning, f"run.number_rows({name})")
        case ["vertex", _]:
            meaning = (
                f"A dict from vertex to label, a list of sets of vertices, or a table like `{atom(table)}`."
            )
            return Argument(name, "object", default, meaning, f"run.group_rows({name}, {columns})")
        case _:
            meaning = f"The rows of `{atom(table)}`, as `Engine.load` takes them."
            return Argument(name, "object", default, meaning, name)


def plural(noun: str) -> str:
    return f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"


def sentence(words: str) -> str:
    return words and f"{words[0].upper()}{words[1:].rstrip('.')}."


def atom(table: Json) -> str:
    return f"{table['name']}({', '.join(name for _, name in table['columns'])})"


def identifier(program: Json) -> str:
    return str(program["name"]).replace("-", "_")


def docstring(program: Json, arguments: list[Argument]) -> str:
    def wrapped(text: str, indent: int, hanging: int = 0) -> str:
        # In Python a parameter is a keyword.
        words = " ".join(named(word) for word in text.split())
        lines = textwrap.fill(words, WIDTH - indent, subsequent_indent=" " * hanging, break_on_hyphens=False)
        return textwrap.indent(lines, " " * indent)

    def named(word: str) -> str:
        name = word.rstrip(".,;:)")
        return f"`{name[1:]}`{word[len(name) :]}" if name.startswith("$") else word

    cost = program["cost"] and f"Cost: {program['cost']}"
    texts = [f'"""{program["summary"]}', program["description"], cost]
    explained = [f"{it.name}: {it.meaning}" for it in arguments if it.meaning]
    explained.append("options: Those of `Engine`, such as `threads`.")
    paragraphs = [wrapped(text, 4) for text in texts if text]
    paragraphs.append("\n".join(["    Args:", *(wrapped(line, 8, 4) for line in explained)]))
    paragraphs.append(f"    Returns:\n        The table `{atom(program['result'])}`.")
    return "\n\n".join(paragraphs) + '\n    """'


def function(program: Json) -> str:
    graph = [Argument("graph", "object", None, "A `Graph`, or what makes one.", "")] * program["needs_graph"]
    inputs = {table["name"]: of_input(table) for table in program["inputs"]}
    parameters = [of_parameter(parameter) for parameter in program["parameters"]]
    vertices = [parameter for parameter in parameters if parameter.default is None]
    settings = [parameter for parameter in parameters if parameter.default is not None]
    positional = [*graph, *vertices, *sorted(inputs.values(), key=lambda it: it.default is not None)]
    declared = [
        *map(Argument.declared, positional),
        *["*"] * bool(settings),
        *map(Argument.declared, settings),
    ]
    tables = ", ".join(f'"{table}": {it.value}' for table, it in inputs.items())
    return (
        f"def {identifier(program)}({', '.join(declared)}, **options: Unpack[EngineOptions]) -> Table:\n"
        f"{docstring(program, positional + settings)}\n"
        f'    run = Run("{program["name"]}", {"graph" if graph else None}, options)\n'
        f"    return run.result({{{tables}}}{''.join(f', {it.name}={it.value}' for it in parameters)})\n"
    )


def module(command: Sequence[object]) -> str:
    """The text of the module, for the programs that this `graphq` command bundles."""
    programs = json.loads(output_of([*command, "algorithms", "--json"]))
    names = json.dumps(sorted(map(identifier, programs)))
    text = "\n".join([HEADING, f"__all__ = {names}\n", *map(function, programs)])
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(MODULE)]
    return subprocess.run(formatter, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphq", help="the command, such as target/debug/graphq")
    MODULE.write_text(module([parser.parse_args().graphq]), encoding="utf-8")


if __name__ == "__main__":
    main()
