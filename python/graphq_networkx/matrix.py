"""A graph on the vertices from 0, and running rules on it."""

import os
import re
from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphq import Engine, Graph
from graphq._engine import Call

Array: TypeAlias = NDArray[Any]
Tables: TypeAlias = Mapping[str, Mapping[str, Array]]

# Below this many vertices and entries, more threads take longer to start than they save.
_LEAST_FOR_THREADS = 2000


class Matrix:
    """An entry for each pair that is joined. An undirected edge has one each way, and a loop only one.

    Without `weights` each is 1. They are integers if all the graph's are, and then so are results.
    """

    def __init__(
        self, size: int, sources: Array, targets: Array, weights: Array | None, is_directed: bool
    ) -> None:
        self.size, self.sources, self.targets, self.weights = size, sources, targets, weights
        self.is_directed = is_directed
        self._threads = 1 if size + len(sources) < _LEAST_FOR_THREADS else None
        self._engine: tuple[int, Engine] | None = None

    def with_weights(self, weights: Array | None) -> "Matrix":
        return Matrix(self.size, self.sources, self.targets, weights, self.is_directed)

    @cached_property
    def reversed(self) -> "Matrix":
        return Matrix(self.size, self.targets, self.sources, self.weights, True) if self.is_directed else self

    @cached_property
    def edges(self) -> Array:
        """The positions of the entries that networkx lists as edges."""
        return np.flatnonzero(self.is_directed | (self.sources <= self.targets))

    @cached_property
    def values(self) -> Array:
        """The weights, even if all are 1."""
        return np.ones(len(self.sources), np.int64) if self.weights is None else self.weights

    @property
    def has_floats(self) -> bool:
        return self.weights is not None and self.weights.dtype.kind == "f"

    @cached_property
    def least_weight(self) -> float:
        return 1.0 if self.weights is None else float(self.weights.min())

    @cached_property
    def loops(self) -> Array:
        """The weight of each vertex's loop, or 0."""
        is_loop = self.sources == self.targets
        return self.spread(self.sources[is_loop], self.values[is_loop])

    @cached_property
    def has_loops(self) -> bool:
        return bool((self.sources == self.targets).any())

    @cached_property
    def row_sums(self) -> Array:
        return self.exact(np.bincount(self.sources, self.weights, self.size))

    @cached_property
    def degrees(self) -> Array:
        """As networkx counts them: in and out together, and a loop twice."""
        return self.row_sums + (self.reversed.row_sums if self.is_directed else self.loops)

    def exact(self, sums: Array) -> Array:
        """Sums of weights, in the type of the weights."""
        return sums.astype(np.float64 if self.has_floats else np.int64, copy=False)

    def spread(self, vertices: Array, values: Array) -> Array:
        """A value for every vertex, which is 0 for those that are not listed."""
        dense = np.zeros(self.size, values.dtype)
        dense[vertices] = values
        return dense

    def positions(self, sources: Array, targets: Array) -> Array:
        """Where those pairs lie among the entries."""
        order, keys = self._sorted_keys
        wanted = self._keys(sources, targets)
        # Searches in order stay in the cache.
        turns, found = np.argsort(wanted), np.empty(len(wanted), np.int64)
        found[turns] = order[np.searchsorted(keys, wanted[turns])]
        return found

    @cached_property
    def _sorted_keys(self) -> tuple[Array, Array]:
        keys = self._keys(self.sources, self.targets)
        order = np.argsort(keys)
        return order, keys[order]

    def _keys(self, sources: Array, targets: Array) -> Array:
        keys: Array = sources.astype(np.int64) * self.size + targets
        return keys

    @cached_property
    def graph(self) -> Graph:
        chosen = slice(None) if self.is_directed else self.edges
        return Graph.from_edges(
            self.sources[chosen],
            self.targets[chosen],
            None if self.weights is None else self.weights[chosen].astype(np.float64),
            vertices=np.arange(self.size, dtype=np.int32),
            undirected=not self.is_directed,
            threads=self._threads,
        )

    def run(self, *names: str, inputs: Tables | None = None, **parameters: object) -> list[Array]:
        """The columns of the query that ends these files of `rules/`, which are run as one text."""
        return self._query(_program(names, self.weights is not None), names[-1], inputs, parameters)

    def bundled(self, name: str, atom: str, **parameters: object) -> list[Array]:
        """The columns of the rows that match `atom`, in the result of a bundled program."""
        return self._query(f"use {name}.\n?- {atom}.", name, None, parameters)

    def _query(
        self, text: str, name: str, inputs: Tables | None, parameters: Mapping[str, object]
    ) -> list[Array]:
        # An engine keeps its compiled plans, but does not outlive a fork.
        if self._engine is None or self._engine[0] != os.getpid():
            self._engine = os.getpid(), Engine(self.graph, threads=self._threads)
        report = self._engine[1]._run(Call(text, parameters, inputs, origin=name, only_result=True))
        return list(report.answers[0].to_numpy().values())


@cache
def _program(names: tuple[str, ...], is_weighted: bool) -> str:
    """Each program starts with the graph: see `rules/weighted.dl`."""
    parts = ("weighted" if is_weighted else "unweighted", *names)
    text = "\n".join((files(__package__) / "rules" / f"{part}.dl").read_text("utf-8") for part in parts)
    return re.sub(r"\bWEIGHT\b", "double" if is_weighted else "int", text)
