"""The bundled programs as a user of SciPy would write them. Each takes a weighted adjacency matrix."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import scipy.sparse
from scipy.sparse import csgraph

from ..model import columns

Matrix: TypeAlias = scipy.sparse.csr_array
SOURCE = 1
PASSES = 20
DAMPING = 0.85


def by_vertex(values: Any) -> pa.Table:
    """A row for each vertex whose value is finite."""
    values = np.asarray(values)
    kept = np.flatnonzero(np.isfinite(values))
    return columns(kept, values[kept])


def distances(edges: Matrix) -> Any:
    return csgraph.dijkstra(edges, indices=SOURCE)


def search(edges: Matrix) -> tuple[Any, Any]:
    order, parents = csgraph.breadth_first_order(edges, SOURCE)
    return order, parents


def depths(tree: tuple[Any, Any]) -> pa.Table:
    order, parents = tree
    links = Matrix((np.ones(len(order) - 1), (parents[order[1:]], order[1:])), (len(parents),) * 2)
    return by_vertex(distances(links))


def components(edges: Matrix, connection: str = "weak") -> Any:
    return csgraph.connected_components(edges, connection=connection)[1]


def least_members(labels: Any) -> pa.Table:
    return by_vertex(np.unique(labels, return_index=True)[1][labels])


def heavy(edges: Matrix) -> Matrix:
    kept = edges.copy()
    kept.data[kept.data <= 30] = 0
    kept.eliminate_zeros()
    return kept


def pagerank(edges: Matrix, weighted: bool = False, personalized: bool = False) -> Any:
    size = edges.shape[0]
    edges = edges if weighted else Matrix((np.ones(edges.nnz), edges.indices, edges.indptr), edges.shape)
    strengths = edges.sum(axis=1)
    dangling = np.flatnonzero(strengths == 0)
    shares = DAMPING / np.maximum(strengths, 1)
    ranks = jumps = (np.arange(size) == SOURCE) * 1.0 if personalized else np.full(size, 1 / size)
    for _ in range(PASSES):
        ranks = (ranks * shares) @ edges + jumps * (1 - DAMPING + DAMPING * ranks[dangling].sum())
    return ranks


def factorize(edges: Matrix, factors: int = 8, rate: float = 0.4, regularization: float = 0.02) -> Any:
    ratings = (edges + edges.T).tocsr()
    ratings.sort_indices()
    counts, factor = np.diff(ratings.indptr), np.arange(factors)
    rows = np.repeat(np.arange(len(counts)), counts)
    noise = np.sin((factor + 1) * ((counts + ratings.data[ratings.indptr[:-1]])[:, None] + factor))
    model = np.sqrt(edges.data.mean() / factors) * (1 + noise / 2)
    misses, pattern = ratings.copy(), ratings.sign()
    for _ in range(PASSES):
        misses.data = ratings.data - np.einsum("ij,ij->i", model[rows], model[ratings.indices])
        curvature = pattern @ (model * model).sum(axis=1)
        model = model * (1 - rate * regularization) + rate * (misses @ model) / curvature[:, None]
    return model


def by_factor(model: Any) -> pa.Table:
    return columns(*(index.ravel() for index in np.indices(model.shape)), model.ravel())
