"""Centralities by power iteration.

networkx stops early, and that shows in its results. So these take the same steps and stop at the same
one, where the bundled programs go on to converge.
"""

from typing import Any

import networkx as nx
import numpy as np

from ..arguments import decline, decline_given, nonnegative, number, vector
from ..conversion import Converted, Node, Weight
from ..matrix import Array, Matrix
from ..results import by_node

# The passes that we allow for each of ARPACK's restarts, which is what the `max_iter` of `hits` counts.
_PASSES_IN_A_RESTART = 100


def pagerank(
    G: Converted,
    alpha: float = 0.85,
    personalization: Any = None,
    max_iter: int = 100,
    tol: float = 1e-06,
    nstart: Any = None,
    weight: Weight = "weight",
    dangling: Any = None,
) -> dict[Node, float]:
    if not len(G):
        return {}
    jump = _shares(G, "personalization", personalization)
    sinks = jump if dangling is None else _shares(G, "dangling", dangling)
    shares = {"start": _shares(G, "nstart", nstart), "jump": jump, "dangling": sinks}
    matrix = G.matrix(weight, np.add)
    return by_node(G, _iterate(matrix, "pagerank", max_iter, tol, shares, alpha=number("alpha", alpha)))


def _shares(G: Converted, name: str, values: Any) -> Array:
    if values is None:
        return np.full(len(G), 1 / len(G))
    amounts = vector(G, name, values, is_partial=True)
    if name == "personalization" and amounts.sum() == 0:
        raise ZeroDivisionError
    decline(f"a `{name}` that adds up to 0", amounts.sum() == 0)
    return amounts / float(amounts.sum())


def eigenvector_centrality(
    G: Converted, max_iter: int = 100, tol: float = 1e-06, nstart: Any = None, weight: Weight = None
) -> dict[Node, float]:
    if not len(G):
        raise nx.NetworkXPointlessConcept("cannot compute centrality for the null graph")
    if nstart is not None and not vector(G, "nstart", nstart).any():
        raise nx.NetworkXError("initial vector cannot have all zero values")
    shares = {"start": _shares(G, "nstart", nstart)}
    return _in_order(G, _iterate(G.matrix(weight or None), "eigenvector", max_iter, tol, shares), nstart)


def katz_centrality(
    G: Converted,
    alpha: float = 0.1,
    beta: Any = 1.0,
    max_iter: int = 1000,
    tol: float = 1e-06,
    nstart: Any = None,
    normalized: bool = True,
    weight: Weight = None,
) -> dict[Node, float]:
    if not len(G):
        return {}
    if isinstance(beta, dict) and beta.keys() != G.index.keys():
        raise nx.NetworkXError("beta dictionary must have a value for every node")
    vectors = {
        "start": np.zeros(len(G)) if nstart is None else vector(G, "nstart", nstart),
        "beta": vector(G, "beta", beta) if isinstance(beta, dict) else np.full(len(G), number("beta", beta)),
    }
    scores = _iterate(G.matrix(weight), "katz", max_iter, tol, vectors, alpha=number("alpha", alpha))
    if normalized and scores.any():
        # The scores of a large acyclic graph may be too great to square.
        scores /= np.abs(scores).max()
        scores /= np.sqrt(np.square(scores).sum())
    return _in_order(G, scores, nstart)


def _iterate(
    matrix: Matrix, name: str, max_iter: int, tol: float, vectors: dict[str, Array], **parameters: Any
) -> Array:
    decline("this `max_iter`", not isinstance(max_iter, int))
    if max_iter > 0:
        inputs = {"Given": {"vertex": np.arange(matrix.size), **vectors}}
        limits = {"iterations": min(max_iter, 2**31 - 2), "tolerance": matrix.size * number("tol", tol)}
        vertices, scores = matrix.run(name, inputs=inputs, **limits, **parameters)
        if len(vertices):
            return matrix.spread(vertices, scores)
    raise nx.PowerIterationFailedConvergence(max_iter)


def _in_order(G: Converted, scores: Array, nstart: Any) -> dict[Node, float]:
    result = by_node(G, scores)
    return result if nstart is None else {node: result[node] for node in nstart}


def hits(
    G: Converted, max_iter: int = 100, tol: float = 1e-08, nstart: Any = None, normalized: bool = True
) -> tuple[dict[Node, float], dict[Node, float]]:
    if not len(G):
        return {}, {}
    decline_given(nstart=nstart)
    decline("`normalized=False`, whose scores may have either sign", not normalized)
    decline("a `max_iter` under 100, as it counts ARPACK's restarts", number("max_iter", max_iter) < 100)
    matrix = nonnegative(G, "weight", np.add)
    decline("a graph with one node or no weight", len(G) == 1 or not matrix.row_sums.any())
    # A step's change understates the error, and more so the slower the steps converge.
    tolerance = max(number("tol", tol) / 100, 1e-14)
    passes = int(min(max_iter * _PASSES_IN_A_RESTART, 2**31 - 2))
    vertices, hubs, authorities = matrix.run("hits", tolerance=tolerance, iterations=passes)
    decline("a graph on which power iteration is this slow", not len(vertices))
    hubs, authorities = (matrix.spread(vertices, scores / scores.sum()) for scores in (hubs, authorities))
    return by_node(G, hubs), by_node(G, authorities)
