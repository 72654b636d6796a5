"""Which calls stay in networkx when graphq only has priority, because they would be quicker there."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

import networkx as nx

from .functions import FUNCTIONS, Work

# The nodes and adjacency entries below which networkx is done before a program is compiled.
_LEAST_SIZE = {Work.SEARCH: 5000, Work.PASS: 5000, Work.PASSES: 2000, Work.SEARCHES: 400}

# A search that ends within this many nodes costs networkx about what starting a program does.
_LEAST_REACH = 200

# A graph is converted for quick calls once it has had this many, which together cost about as much.
_CALLS_BEFORE_CONVERTING = 3

# Each confines the work to a part of the graph.
_LOCAL_PARAMETERS = ("cutoff", "nbunch", "nodes", "u", "v")


def reason_to_stay(name: str, graph: Any, arguments: Callable[[], Mapping[str, Any]]) -> str | None:
    """`arguments` is put off, since it imports the engine."""
    work = FUNCTIONS[name].work
    if work is Work.LOCAL:
        return "networkx does little work for it"
    if is_view(graph) and work is not Work.SEARCHES:
        return "a view is converted for each call"
    least = _LEAST_SIZE[work]
    if len(graph) < least and len(graph) + _entries(graph) < least:
        return "the graph is small"
    if work in (Work.SEARCH, Work.PASS) and not (cached_conversion(graph) or _is_in_demand(graph)):
        return "converting the graph would take as long"
    given = arguments()
    if callable(given.get("weight", given.get("distance"))):
        return "the weight is a function"
    if any(given.get(parameter) is not None for parameter in _LOCAL_PARAMETERS):
        return "it asks about a part of the graph"
    if work is Work.SEARCH and not _goes_far(name, graph, given):
        return "the search soon ends"
    if name in ("center", "barycenter") and _entries(graph) == 2 * len(graph) - 2:
        return "networkx has a linear method for trees"
    return None


def is_view(graph: Any) -> bool:
    return hasattr(graph, "_graph")


def cached_conversion(graph: Any) -> Any:
    """Any that networkx has kept of the graph, whatever attributes it was made for."""
    kept = (_cache(graph) or {}).get("backends", {}).get("graphq", {})
    return next((it for it in list(kept.values()) if getattr(it, "original", None) is graph), None)


def _cache(graph: Any) -> Any:
    """networkx empties it when the graph changes."""
    return getattr(graph, "__networkx_cache__", None) if nx.config.cache_converted_graphs else None


def _entries(graph: Any) -> int:
    return sum(len(neighbors) for _, neighbors in graph.adjacency())


def _is_in_demand(graph: Any) -> bool:
    if (cache := _cache(graph)) is None:
        return False
    cache["graphq_calls"] = cache.get("graphq_calls", 0) + 1
    return bool(cache["graphq_calls"] > _CALLS_BEFORE_CONVERTING)


def _goes_far(name: str, graph: Any, given: Mapping[str, Any]) -> bool:
    """Lets networkx start the search, to see."""
    if "dijkstra" in name and given.get("target") is not None:
        return False
    start = next(given[key] for key in ("source", "sources", "n", "target") if key in given)
    if isinstance(start, list | set | frozenset | tuple) and start not in graph:
        start = next(iter(start), None)
    if start not in graph:
        return False
    is_backward = name == "ancestors" or name.startswith("single_target")
    neighbors = graph.predecessors if is_backward and graph.is_directed() else graph.neighbors
    edges = nx.generic_bfs_edges(graph, start, neighbors, backend="networkx")
    return next(islice(edges, _LEAST_REACH, None), None) is not None
