"""Runs a backtick script as Python runs any other."""

import os
import sys
import tokenize
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from graphq import _backticks, _scope, returns

# Tells a process that `multiprocessing` spawns which script it came from.
_SCRIPT = "GRAPHQ_SCRIPT"


def main(arguments: list[str]) -> None:
    path = os.path.abspath(arguments[0])
    if not os.path.isfile(path):
        sys.exit(f"error: {arguments[0]}: there is no such file")
    module = ModuleType("__main__")
    # A spawned process imports the module that this names, in place of the script.
    module.__spec__ = ModuleSpec(__name__, None)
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


def _execute(path: str, variables: dict[str, Any]) -> None:
    with tokenize.open(path) as file:
        code = compile(_backticks.parse(file.read(), path), path, "exec")
    variables |= {"__file__": path, "returns": returns, _backticks.HOOK: _scope.backticks}
    exec(code, variables)


if __name__ == "__mp_main__":
    _execute(os.environ[_SCRIPT], globals())
