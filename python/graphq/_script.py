"""Runs a backtick script as Python runs any other."""

import os
import sys
import tokenize
from contextlib import suppress
from importlib import machinery
from types import CodeType, ModuleType
from typing import Any

from graphq import _backticks, returns

# Tells a process that `multiprocessing` spawns which script it came from.
_SCRIPT = "GRAPHQ_SCRIPT"


def main(arguments: list[str]) -> None:
    path = os.path.abspath(arguments[0])
    if not os.path.isfile(path):
        sys.exit(f"error: {arguments[0]}: there is no such file")
    module = ModuleType("__main__")
    # A spawned process imports the module that this names, in place of the script.
    module.__spec__ = machinery.ModuleSpec(__name__, None)
    os.environ[_SCRIPT] = path
    sys.argv, sys.modules["__main__"] = arguments, module
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(path)
    try:
        _execute(path, vars(module))
    except Exception as error:
        traceback = error.__traceback__
        while traceback and traceback.tb_frame.f_code.co_filename != path:
            traceback = traceback.tb_next
        sys.excepthook(type(error), error.with_traceback(traceback), traceback)
        sys.exit(1)


def allow_imports() -> None:
    """Lets the modules that are imported from now on have backticks."""
    loaders = [
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_Loader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    ]
    sys.path_hooks.insert(0, machinery.FileFinder.path_hook(*loaders))
    sys.path_importer_cache.clear()


def _execute(path: str, variables: dict[str, Any]) -> None:
    allow_imports()
    variables |= {"__file__": path, "returns": returns}
    exec(_compile(path), variables)


def _compile(path: str) -> CodeType:
    with tokenize.open(path) as file:
        return compile(_backticks.parse(file.read(), path), path, "exec")


class _Loader(machinery.SourceFileLoader):
    """Imports a module with backticks. Its code is never cached, so plain Python never finds it."""

    def get_code(self, fullname: str) -> CodeType | None:
        with suppress(SyntaxError):
            return super().get_code(fullname)
        return _compile(self.path)


if __name__ == "__mp_main__":
    _execute(os.environ[_SCRIPT], globals())
