"""A networkx graph as matrices. Its nodes are numbered in their order, so any hashable will do."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from .matrix import Array, Matrix

Node: TypeAlias = Hashable
Weight: TypeAlias = Hashable
"""The name of an attribute of edges, or `None`."""

_INTEGERS, _FLOATS = {int, np.int64}, {float, np.float64}

# The engine adds weights as doubles, in which greater integers would be rounded.
_EXACT_TOTAL = 2**53

# Within this factor of 1, no square or quotient of weights overflows.
_FLOAT_RANGE = 1e100


class Converted:
    """What the back end's functions take in place of a networkx graph."""

    __networkx_backend__ = "graphq"

    original: Any
    nodes: list[Node]
    index: dict[Node, int]
    pattern: Matrix
    """Which pairs are joined."""

    def __init__(self, original: Any, earlier: "Converted | None" = None) -> None:
        """An `earlier` conversion of the same graph gives all but the weights."""
        self.original = original
        self._matrices: dict[tuple[Weight, np.ufunc], Matrix] = {}
        if earlier is not None:
            self.nodes, self.index, self.pattern = earlier.nodes, earlier.index, earlier.pattern
            return
        self.nodes = list(original)
        self.index = dict(zip(self.nodes, range(len(self.nodes)), strict=True))
        rows = self._rows()
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        sources = np.repeat(np.arange(len(rows), dtype=np.int32), lengths)
        targets = np.fromiter(map(self.index.__getitem__, chain.from_iterable(rows)), np.int32, len(sources))
        self.pattern = Matrix(len(rows), sources, targets, None, original.is_directed())

    def __reduce__(self) -> tuple[Any, ...]:
        """A graph's cache is pickled and copied with it. networkx takes `None` there for a miss."""
        return type(None), ()

    def __len__(self) -> int:
        return len(self.nodes)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, node: object) -> bool:
        try:
            return node in self.index
        except TypeError:
            return False

    def is_directed(self) -> bool:
        return self.pattern.is_directed

    def is_multigraph(self) -> bool:
        return bool(self.original.is_multigraph())

    def prepare(self, weights: Iterable[Weight]) -> None:
        """Builds the engine's graphs. Weights that we cannot take are refused by the call that needs them."""
        for weight in weights:
            with suppress(NotImplementedError):
                _ = self.matrix(weight).graph

    def matrix(self, weight: Weight, parallel: np.ufunc = np.minimum) -> Matrix:
        """An edge without the attribute weighs 1. `parallel` merges the weights of parallel edges."""
        if callable(weight):
            raise NotImplementedError("graphq takes no function for a weight")
        parallel = parallel if self.is_multigraph() else np.minimum
        if weight is None and parallel is not np.add:
            return self.pattern
        if (weight, parallel) not in self._matrices:
            weights = self._weights(weight, parallel)
            is_unit = not len(weights) or weights.dtype.kind == "i" and (weights == 1).all()
            self._matrices[weight, parallel] = self.pattern if is_unit else self.pattern.with_weights(weights)
        return self._matrices[weight, parallel]

    @property
    def counts(self) -> Matrix:
        """The number of edges between each pair."""
        return self.matrix(None, np.add)

    def named(self, vertices: Array) -> list[Node]:
        return self._objects[vertices].tolist()  # type: ignore[no-any-return]

    def numbered(self, nodes: Iterable[Node]) -> Array:
        return np.fromiter(map(self.index.__getitem__, nodes), np.int64)

    @cached_property
    def _objects(self) -> Array:
        return np.fromiter(self.nodes, object, len(self))

    def _rows(self) -> list[Any]:
        adjacency = self.original._adj
        rows = list(map(adjacency.__getitem__, self.nodes))
        # The length of a row of a multigraph's view counts neighbours that the view hides.
        return rows if type(adjacency) is dict else [{node: row[node] for node in row} for row in rows]

    def _weights(self, weight: Weight, parallel: np.ufunc) -> Array:
        entries = list(chain.from_iterable(row.values() for row in self._rows()))
        if not self.is_multigraph():
            # Most graphs have no attributes at all, which is quick to see.
            return _numbers([edge.get(weight, 1) for edge in entries] if any(entries) else [])
        counts = np.fromiter(map(len, entries), np.int64, len(entries))
        if weight is None or not entries:
            return counts
        weights = _numbers([edge.get(weight, 1) for edges in entries for edge in edges.values()])
        return parallel.reduceat(weights, np.cumsum(counts) - counts)


def _numbers(weights: list[Any]) -> Array:
    """Refuses any that doubles would not treat as Python does."""
    types = set(map(type, weights))
    if others := types - _INTEGERS - _FLOATS:
        raise NotImplementedError(f"graphq takes no weight of type {others.pop().__name__}")
    try:
        numbers = np.array(weights, np.float64)
    except OverflowError as error:
        raise NotImplementedError("graphq takes no weight beyond a double") from error
    sizes = np.abs(numbers[numbers != 0])
    if not ((sizes > 1 / _FLOAT_RANGE) & (sizes < _FLOAT_RANGE)).all():
        raise NotImplementedError("graphq takes no weight that is NaN, infinite or nearly so")
    if types & _INTEGERS and sizes.sum() >= _EXACT_TOTAL:
        raise NotImplementedError("graphq takes no integer weights that add up to 2^53")
    return numbers if types & _FLOATS else numbers.astype(np.int64)
