import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from textwrap import dedent

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import graphq

ROOT = Path(__file__).parents[2]

Process = subprocess.CompletedProcess[str]
Script = Callable[..., Process]


def python(*arguments: object, cwd: Path = ROOT) -> Process:
    """A process that hangs fails its test."""
    command = [sys.executable, *map(str, arguments)]
    environment = {**os.environ, "PYTHON_COLORS": "0"}
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment, timeout=120)


@pytest.fixture
def engine() -> graphq.Engine:
    return graphq.Engine()


@pytest.fixture
def script(tmp_path: Path) -> Script:
    """Runs a backtick script in a process of its own."""

    def run(source: str, *arguments: str) -> Process:
        (tmp_path / "script.py").write_text(dedent(source).lstrip("\n"), encoding="utf-8")
        return python("-m", "graphq", "script.py", *arguments, cwd=tmp_path)

    return run


@pytest.fixture
def shell(tmp_path: Path) -> InteractiveShell:
    """IPython, with the extension loaded and a new default engine."""
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path), config=config)
    shell.run_cell("%reload_ext graphq").raise_error()
    graphq.set_default_engine(graphq.Engine())
    return shell
