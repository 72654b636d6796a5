"""Python's interactive prompt, with backticks."""

import ast
import sys
from code import InteractiveConsole
from contextlib import suppress
from types import ModuleType

import graphq

from . import _backticks, _script


class _Console(InteractiveConsole):
    def runsource(self, source: str, filename: str = "<input>", symbol: str = "single") -> bool:
        """Tells whether the statement needs more lines."""
        plain = _backticks.blanked(source)
        try:
            if plain is None or self.compile(plain, filename, symbol) is None:
                return True
            code = compile(ast.Interactive(_backticks.parse(source, filename).body), filename, symbol)
        except (OverflowError, SyntaxError, ValueError) as error:
            if isinstance(error, SyntaxError) and error.lineno:
                error.text = "".join(source.split("\n")[error.lineno - 1 : error.lineno])
            self.showsyntaxerror(filename)
        else:
            self.runcode(code)
        return False

    def showtraceback(self) -> None:
        # The message has the place in the rules, and the frames above it are graphq's own.
        if isinstance(error := sys.exception(), graphq.Error):
            self.write(f"error: {error}\n")
        else:
            super().showtraceback()


def _display(value: object) -> None:
    """Rules without a query are a statement, and show nothing."""
    if not isinstance(value, graphq.Report) or value.answers:
        sys.__displayhook__(value)


def main() -> None:
    with suppress(ImportError):
        import readline  # noqa: F401

    _script.allow_imports()
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(graphq=graphq, returns=graphq.returns)
    sys.displayhook = _display
    banner = f"graphq {graphq.__version__}: Python, with rules between backticks. Ctrl-D leaves."
    _Console(vars(module), "<stdin>").interact(banner if sys.stdin.isatty() else "", exitmsg="")
