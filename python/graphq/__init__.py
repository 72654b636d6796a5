"""Graph analytics from short recursive rules, on CPU and GPU kernels.

>>> import graphq
>>> sorted(graphq.run("bfs", [("a", "b"), ("b", "c")], source="a"))
[('a', 0), ('b', 1), ('c', 2)]
"""

from . import _bundled
from ._bundled import *  # noqa: F403
from ._engine import Engine, Report
from ._errors import (
    ClusterError,
    DataError,
    DeviceError,
    Error,
    EvaluationError,
    FileError,
    InternalError,
    MemoryLimitError,
    ProgramError,
    UsageError,
)
from ._functions import returns
from ._graph import Graph
from ._magic import load_ipython_extension
from ._native import VERSION
from ._one_shot import algorithms, explain, run
from ._picture import Picture
from ._scope import default_engine, set_default_engine
from ._table import Table

__version__ = VERSION

__all__ = [
    "ClusterError",
    "DataError",
    "DeviceError",
    "Engine",
    "Error",
    "EvaluationError",
    "FileError",
    "Graph",
    "InternalError",
    "MemoryLimitError",
    "Picture",
    "ProgramError",
    "Report",
    "Table",
    "UsageError",
    "algorithms",
    "default_engine",
    "explain",
    "load_ipython_extension",
    "returns",
    "run",
    "set_default_engine",
]
__all__ += _bundled.__all__
