"""Seeded inputs for the programs that measure.py times.

A dense input is one random graph, whose answer holds a large share of all possible rows. A sparse
one is many small graphs under shuffled ids, whose answer holds a tiny share. In a linked one, a few
edges join those graphs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]
Tables = dict[str, Rows]


@dataclass(frozen=True)
class Workload:
    program: str
    kind: str
    tables: Callable[[np.random.Generator], Tables]

    @property
    def name(self) -> str:
        return f"{self.program}-{self.kind}"


class Islands:
    """`count` groups of `size` vertices, with no edge between two groups."""

    def __init__(self, random: np.random.Generator, count: int, size: int) -> None:
        self.random, self.size = random, size
        self.ids = random.permutation(count * size)

    def edges(self, per_vertex: float) -> Rows:
        sources = self.random.integers(len(self.ids), size=int(per_vertex * len(self.ids)))
        targets = sources - sources % self.size + self.random.integers(self.size, size=len(sources))
        return self.named(sources, targets)

    def trees(self) -> Rows:
        """Each vertex but a group's first is the child of an earlier one."""
        children = np.flatnonzero(np.arange(len(self.ids)) % self.size)
        place = children % self.size
        return self.named(children - place + self.random.integers(place), children)

    def marked_edges(self, per_vertex: float, marks: int) -> Rows:
        edges = self.edges(per_vertex)
        return np.column_stack([edges, self.random.integers(1, marks + 1, size=len(edges))])

    def named(self, sources: Rows, targets: Rows) -> Rows:
        return np.column_stack([self.ids[sources], self.ids[targets]])


def pointers(variables: Islands, indirect: float) -> Tables:
    shares = {"address": 0.6, "assign": 1.0, "load": indirect, "store": indirect}
    return {table: variables.edges(share) for table, share in shares.items()}


def linked_pointers(variables: Islands, links: int) -> Tables:
    """Some assignments cross from one group to another, as calls between functions do."""
    shares = {"address": 0.4, "assign": 0.7, "load": 0.1, "store": 0.1}
    tables = {table: variables.edges(share) for table, share in shares.items()}
    calls = variables.named(*variables.random.integers(len(variables.ids), size=(2, links)))
    return tables | {"assign": np.concatenate([tables["assign"], calls])}


def procedures(statements: Islands, variables: int) -> Tables:
    """Straight lines of code with random jumps, where each statement writes one variable."""
    places = np.arange(len(statements.ids))
    falling = np.flatnonzero((places + 1) % statements.size)
    flow = np.concatenate([statements.named(falling, falling + 1), statements.edges(0.15)])
    written = places // statements.size * variables + statements.random.integers(variables, size=len(places))
    return {"flow": flow, "writes": np.column_stack([statements.ids, written])}


WORKLOADS = [
    Workload("transitive_closure", "sparse", lambda r: {"edge": Islands(r, 800, 100).edges(2)}),
    Workload("transitive_closure", "dense", lambda r: {"edge": Islands(r, 1, 12_500).edges(2)}),
    Workload("same_generation", "sparse", lambda r: {"edge": Islands(r, 2_000, 100).trees()}),
    Workload("same_generation", "dense", lambda r: {"edge": Islands(r, 1, 2_500).edges(2)}),
    Workload("points_to", "sparse", lambda r: pointers(Islands(r, 5_000, 50), 0.15)),
    Workload("points_to", "linked", lambda r: linked_pointers(Islands(r, 20_000, 20), 30_000)),
    Workload("points_to", "dense", lambda r: pointers(Islands(r, 1, 2_500), 0.03)),
    Workload("all_distances", "sparse", lambda r: {"road": Islands(r, 600, 64).marked_edges(3, 100)}),
    Workload("all_distances", "dense", lambda r: {"road": Islands(r, 1, 1_600).marked_edges(3, 100)}),
    Workload("labelled_paths", "sparse", lambda r: {"link": Islands(r, 200, 64).marked_edges(16, 8)}),
    Workload("labelled_paths", "dense", lambda r: {"link": Islands(r, 1, 600).marked_edges(32, 16)}),
    Workload("reaching_definitions", "sparse", lambda r: procedures(Islands(r, 200, 200), 30)),
    Workload("components", "sparse", lambda r: {"edge": Islands(r, 1, 1_200_000).edges(1.5)}),
]
