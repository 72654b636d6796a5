"""The `graphq` command."""

import sys
from typing import NoReturn

from . import _native


def launcher() -> list[str]:
    """Starts the command in a new process, from this very copy of the package."""
    path = [str(entry) for entry in sys.path]
    return [sys.executable, "-c", f"import sys; sys.path = {path!a}; from {__name__} import main; main()"]


def main() -> NoReturn:
    sys.exit(_native.main(launcher(), ["graphq", *sys.argv[1:]]))
