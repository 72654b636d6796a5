"""Shortest paths and their lengths, for any of networkx's methods."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from graphq import EvaluationError

from .conversion import Converted, Node
from .matrix import Array, Matrix
from .results import order_by, runs

Lengths: TypeAlias = dict[Node, Any]
Paths: TypeAlias = dict[Node, list[Node]]

# Searches from every node run in batches, which double up to about this many rows.
_BATCH_ROWS = 200_000


class Search:
    """Results list the nodes from the nearest. No length but a source's is over `cutoff`."""

    def __init__(self, G: Converted, matrix: Matrix, cutoff: float = inf) -> None:
        self._G, self._matrix, self._cutoff = G, matrix, cutoff
        self._tree_files = (
            ["unweighted-parents"] if matrix.weights is None else ["searches", "weighted-parents"]
        )

    def reach(self, sources: list[int]) -> tuple[Array, Array]:
        """The vertices that are reached, and the distance of each from its nearest source, in no order."""
        with self._bounded():
            if self._cutoff == inf:
                vertices, distances = self._matrix.bundled(*self._program("v"), source=sources)
            else:
                _, vertices, distances = self._matrix.run("searches", "distances", **self._from(sources))
        return vertices, self._matrix.exact(distances)

    def length(self, sources: list[int], target: Node) -> Any:
        """`None` if there is no path."""
        if target not in self._G:
            # A negative cycle is an error even so.
            self.reach(sources)
            return None
        with self._bounded():
            found = self._matrix.bundled(
                *self._program("$target"), source=sources, target=self._G.index[target]
            )
        return next(iter(self._matrix.exact(found[-1]).tolist()), None)

    def route(self, sources: list[int], target: Node) -> tuple[Any, list[Node]] | None:
        """The length and the nodes of the path that `tree` has for `target`, if it has one."""
        length = self.length(sources, target)
        if length is None or length > self._cutoff:
            return None
        parameters: dict[str, Any] = self._from(sources) | {
            "cutoff": float(length) if self._matrix.least_weight >= 0 else inf
        }
        vertices, steps = self._matrix.run(
            *self._tree_files, "route", **parameters, target=self._G.index[target]
        )
        return length, self._G.named(vertices[np.argsort(-steps)])

    def lengths(self, sources: list[int]) -> Lengths:
        vertices, distances = self.reach(sources)
        order = order_by(distances, vertices)
        return self._lengths(vertices[order], distances[order], sources)

    def tree(self, sources: list[int]) -> tuple[Lengths, Paths]:
        _, vertices, distances, parents = self._trees(sources, apart=False)
        return self._lengths(vertices, distances, sources), self._paths(vertices, parents)

    def paths(self, sources: list[int]) -> Paths:
        _, vertices, _, parents = self._trees(sources, apart=False)
        return self._paths(vertices, parents)

    def all_lengths(self) -> Iterator[tuple[Node, Lengths]]:
        for node, source, (vertices, distances) in self._from_each(with_parents=False):
            yield node, self._lengths(vertices, distances, [source])

    def all_trees(self) -> Iterator[tuple[Node, tuple[Lengths, Paths]]]:
        for node, source, (vertices, distances, parents) in self._from_each(with_parents=True):
            yield node, (self._lengths(vertices, distances, [source]), self._paths(vertices, parents))

    def all_paths(self) -> Iterator[tuple[Node, Paths]]:
        for node, _, (vertices, _, parents) in self._from_each(with_parents=True):
            yield node, self._paths(vertices, parents)

    def _from_each(self, with_parents: bool) -> Iterator[tuple[Node, int, list[Array]]]:
        start, count = 0, 1
        while sources := list(range(start, min(start + count, len(self._G)))):
            origins, *columns = self._trees(sources, apart=True) if with_parents else self._distances(sources)
            for source, run in zip(sources, runs(origins), strict=True):
                yield self._G.nodes[source], source, [column[run] for column in columns]
            start += count
            # A negative cycle must not end the results before the first source that reaches it.
            if self._matrix.least_weight >= 0:
                count = max(1, min(2 * count, count * _BATCH_ROWS // len(origins)))

    def _distances(self, sources: list[int]) -> list[Array]:
        with self._bounded():
            origins, vertices, found = self._matrix.run("searches", "distances", **self._from(sources, True))
        distances = self._matrix.exact(found)
        order = order_by(origins, distances, vertices)
        return [origins[order], vertices[order], distances[order]]

    def _trees(self, sources: list[int], apart: bool) -> list[Array]:
        """Each vertex comes after its parent."""
        with self._bounded():
            columns = self._matrix.run(*self._tree_files, "trees", **self._from(sources, apart))
        origins, vertices, found, edges, parents = columns
        distances = self._matrix.exact(found)
        keys = [edges] if self._matrix.least_weight < 0 else [distances, edges]
        order = order_by(origins, *keys, vertices)
        return [origins[order], vertices[order], distances[order], parents[order]]

    def _lengths(self, vertices: Array, distances: Array, sources: list[int]) -> Lengths:
        lengths = dict(zip(self._G.named(vertices), distances.tolist(), strict=True))
        # Even among floats.
        lengths.update((self._G.nodes[source], 0) for source in sources)
        return lengths

    def _paths(self, vertices: Array, parents: Array) -> Paths:
        paths: Paths = {}
        for node, parent in zip(self._G.named(vertices), self._G.named(parents), strict=True):
            paths[node] = [node] if node is parent else paths[parent] + [node]
        return paths

    def _program(self, vertex: str) -> tuple[str, str]:
        name, table = ("bfs", "Depth") if self._matrix.weights is None else ("sssp", "Distance")
        return name, f"{table}({vertex}, d)"

    def _from(self, sources: list[int], apart: bool = False) -> dict[str, Any]:
        return {"sources": sources, "apart": int(apart), "cutoff": self._cutoff}

    @contextmanager
    def _bounded(self) -> Iterator[None]:
        try:
            yield
        except EvaluationError as error:
            if self._matrix.least_weight >= 0:
                raise
            raise nx.NetworkXUnbounded("Negative cycle detected.") from error
