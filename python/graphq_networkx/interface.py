"""The `networkx.backends` entry point: what networkx's dispatcher calls.

The engine and NumPy are imported only once a call is really ours.
"""

import re
from collections.abc import Callable, Hashable, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from inspect import Signature, signature
from typing import Any

import networkx as nx

from . import choice
from .expected_failures import EXPECTED_FAILURES
from .functions import FUNCTIONS

# Earlier versions scale some results differently, and give iterators for some dicts.
_OLDEST_NETWORKX = (3, 6)

# A subclass that replaces one of these is not the graph that its dicts hold.
_ACCESSORS = ("__getitem__", "__iter__", "adj", "adjacency", "degree", "edges", "neighbors")


def can_run(name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bool | str:
    """An option that we lack is not found here: its function raises `NotImplementedError`."""
    return _missing_requirement() or True


def should_run(name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bool | str:
    """Whether the call is likely to be quicker here, or else why not."""

    def arguments() -> Mapping[str, Any]:
        return _bind(name, args, kwargs)

    return choice.reason_to_stay(name, args[0] if args else kwargs["G"], arguments) or True


def convert_from_nx(
    graph: Any,
    edge_attrs: Mapping[Hashable, object] | None = None,
    *_: object,
    **__: object,
) -> object:
    """Other attributes need no conversion, since the result keeps hold of `graph`."""
    from .conversion import Converted

    if not _is_plain(type(graph)):
        raise NotImplementedError(f"graphq cannot read the edges of a {type(graph).__name__}")
    if choice.is_view(graph):
        # networkx would keep a view's conversion after the graph under it had changed. It keeps it in
        # the cache that this replaces.
        graph.__networkx_cache__ = {}
    converted = Converted(graph, choice.cached_conversion(graph))
    converted.prepare(edge_attrs or [None])
    return converted


def convert_to_nx(value: Any, *, name: str | None = None) -> Any:
    """Results are networkx's own types already."""
    return value.original if getattr(value, "__networkx_backend__", None) == "graphq" else value


def on_start_tests(items: list[Any]) -> None:
    """networkx's test suite calls this, with pytest's items."""
    import pytest

    for item in items:
        for ending, reason in EXPECTED_FAILURES.items():
            if item.nodeid.endswith(ending):
                item.add_marker(pytest.mark.xfail(reason=reason))


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def call(*args: Any, **kwargs: Any) -> Any:
        return _function(name)(**_bind(name, args, kwargs))

    globals()[name] = call
    return call


def __dir__() -> list[str]:
    return sorted({*globals(), *FUNCTIONS})


def _bind(name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Mapping[str, Any]:
    """A later networkx may have a parameter that we do not know."""
    try:
        return _signature(name).bind(*args, **kwargs).arguments
    except TypeError as error:
        raise NotImplementedError(f"graphq's {name} does not take these arguments: {error}") from error


@cache
def _function(name: str) -> Any:
    return getattr(import_module(f".algorithms.{FUNCTIONS[name].module}", __package__), name)


@cache
def _signature(name: str) -> Signature:
    return signature(_function(name))


@cache
def _missing_requirement() -> str | None:
    if tuple(map(int, re.findall(r"\d+", nx.__version__))) < _OLDEST_NETWORKX:
        return "graphq needs networkx 3.6 or later"
    return None if find_spec("numpy") else "graphq needs NumPy to run networkx's functions"


def _is_plain(kind: type) -> bool:
    return any(
        all(getattr(kind, name, None) is getattr(base, name) for name in _ACCESSORS)
        for base in (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph)
    )
