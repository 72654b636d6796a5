"""SciPy's matrices. The conversion already holds their entries, so no program is run."""

from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline
from ..conversion import Converted, Weight
from ..matrix import Array


def to_scipy_sparse_array(
    G: Converted, nodelist: Any = None, dtype: Any = None, weight: Weight = "weight", format: str = "csr"
) -> Any:
    from scipy.sparse import coo_array

    if not len(G):
        raise nx.NetworkXError("Graph has no nodes or edges")
    decline(
        "a `dtype` for parallel edges, which are cast one by one", G.is_multigraph() and dtype is not None
    )
    matrix = G.matrix(weight, np.add)
    size, places = len(G) if nodelist is None else len(nodelist), _places(G, nodelist)
    rows, columns, values = places[matrix.sources], places[matrix.targets], matrix.values
    if size < len(G):
        is_kept = (rows >= 0) & (columns >= 0)
        rows, columns, values = rows[is_kept], columns[is_kept], values[is_kept]
    entries = (values.copy(), (rows, columns)) if len(values) else ([], ([], []))
    array = coo_array(entries, shape=(size, size), dtype=dtype)
    try:
        return array.asformat(format)
    except ValueError as error:
        raise nx.NetworkXError(f"Unknown sparse matrix format: {format}") from error


def _places(G: Converted, nodelist: Any) -> Array:
    """The row of each vertex, or -1."""
    if nodelist is None:
        return np.arange(len(G))
    if not len(nodelist):
        raise nx.NetworkXError("nodelist has no nodes")
    if len(set(G.original.nbunch_iter(nodelist))) < len(nodelist):
        for node in nodelist:
            if node not in G:
                raise nx.NetworkXError(f"Node {node} in nodelist is not in G")
        raise nx.NetworkXError("nodelist contains duplicates.")
    return G.pattern.spread(G.numbered(nodelist), np.arange(1, len(nodelist) + 1)) - 1


def adjacency_matrix(G: Converted, nodelist: Any = None, dtype: Any = None, weight: Weight = "weight") -> Any:
    return to_scipy_sparse_array(G, nodelist, dtype, weight)


def tournament_matrix(G: Converted) -> Any:
    wins = to_scipy_sparse_array(G)
    return wins - wins.T
