"""From a script with rules between backticks to Python, with every line and column in its place."""

import ast
import keyword
import re

from ._scope import outline

# What a pair of backticks calls. It needs no name among the module's own.
_HOOK = "__import__('graphq')._scope.backticks"

_PIECES = re.compile(
    r"""
      \#[^\n]*
    | (?P<long>'''|\"\"\") (?:\\.|(?!(?P=long))[^\\])*+ (?P=long)
    | (?P<short>['"]) (?:\\.|(?!(?P=short))[^\\\n])*+ (?P=short)
    | ` (?P<rules> (?: "(?:\\.|[^"\\\n])*+" | [^`] )*+ ) `
    | (?P<stray>`)
    """,
    re.VERBOSE | re.DOTALL,
)


def parse(source: str, filename: str) -> ast.Module:
    """Each pair of backticks is first an empty tuple of its own size, and then a call."""
    calls: dict[tuple[int, int], str] = {}

    def blank(match: re.Match[str]) -> str:
        if match["rules"] is None and match["stray"] is None:
            return match[0]
        line = source.count("\n", 0, match.start()) + 1
        before = source[source.rfind("\n", 0, match.start()) + 1 : match.start()]
        if match["stray"]:
            place = (filename, line, len(before) + 1, source.split("\n")[line - 1])
            raise SyntaxError("this backtick is never closed", place)
        # A syntax tree counts columns in bytes.
        calls[line, len(before.encode())] = _call(match["rules"], filename, line, len(before) + 1)
        return _empty_tuple(match["rules"])

    class Calls(ast.NodeTransformer):
        def generic_visit(self, node: ast.AST) -> ast.AST:
            is_empty = isinstance(node, ast.Tuple) and not node.elts and isinstance(node.ctx, ast.Load)
            if not (is_empty and isinstance(node, ast.expr) and (node.lineno, node.col_offset) in calls):
                return super().generic_visit(node)
            call = ast.parse(calls.pop((node.lineno, node.col_offset)), mode="eval").body
            for part in ast.walk(call):
                ast.copy_location(part, node)
            return call

    module = ast.parse(_PIECES.sub(blank, source), filename)
    Calls().visit(module)
    for line, column in calls:
        place = (filename, line, column + 1, source.split("\n")[line - 1])
        raise SyntaxError("backticks can only stand where an expression can", place)
    return module


def blanked(source: str) -> str | None:
    """Plain Python of the same shape, or `None` if a backtick is still open."""
    if any(piece["stray"] for piece in _PIECES.finditer(source)):
        return None
    return _PIECES.sub(lambda it: it[0] if it["rules"] is None else _empty_tuple(it["rules"]), source)


def _empty_tuple(rules: str) -> str:
    return f"({re.sub(rb'.', b' ', rules.encode()).decode()})"


def _call(text: str, filename: str, line: int, column: int) -> str:
    parameters, functions, _ = outline(text)
    names = [name for name in [*parameters, *functions] if not keyword.iskeyword(name)]
    readers = ", ".join(f"{name!r}: lambda: {name}" for name in names)
    return f"{_HOOK}({text!r}, {{{readers}}}, {filename!r}, {line}, {column})"
