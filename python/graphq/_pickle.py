"""A graph as the bytes of its `.csr` file, for `pickle`."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from . import _native
from ._jobs import finish


def packed(graph: _native.Graph, settings: Mapping[str, object]) -> bytes:
    with TemporaryDirectory() as folder:
        finish(graph.save(path := Path(folder, "graph.csr"), settings))
        return path.read_bytes()


def unpacked(contents: bytes, settings: Mapping[str, object]) -> _native.Graph:
    # The graph maps the file, which outlasts its name.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "graph.csr")).write_bytes(contents)
        return finish(_native.Graph.read(path, {"repeats": None}, settings))
