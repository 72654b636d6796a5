"""The same jobs in NetworKit, igraph and SciPy.

This process builds a library's graph, and forks for each trial. So a trial can be stopped, and leaves
nothing in the graph for the next one.
"""

import ctypes
import os
import signal
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, NoReturn

import numpy as np
from compare_peers import networkit_graph
from scipy.sparse import csgraph, linalg

from .graphs import Graph
from .jobs import Case, blocks, distance_sources, far_apart, modularity, sources
from .trial import Trial, Turn, Watch

# What is timed, and then what gives the job's answer from the result, outside the clock.
Call = tuple[Callable[[], Any], Callable[[Any], Any] | None]
Calls = dict[str, Callable[[Any, Case], Call]]
# graphq's default for its iterations.
TOLERANCE = 1e-8


def networkit() -> Any:
    return import_module("networkit")


def build_networkit(graph: Graph) -> Any:
    # OpenMP's threads would not survive a fork, so this process starts none.
    networkit().setNumberOfThreads(1)
    edges = graph.edges()
    weights = edges.data if graph.weighted else None
    return networkit_graph(edges.shape[0], edges.row, edges.col, weights, graph.directed)


def networkit_calls() -> Calls:
    nk = networkit()
    centrality, community, distance = nk.centrality, nk.community, nk.distance

    def ran(make: Callable[[Any, Case], Any], answer: Callable[[Any], Any] | None = None) -> Any:
        return lambda g, case: (lambda: run_algorithm(make(g, case)), answer)

    def run_algorithm(algorithm: Any) -> Any:
        algorithm.run()
        return algorithm

    def communities(detector: Any) -> Callable[[Any, Case], Call]:
        return lambda g, case: (
            lambda: run_algorithm(detector(g)),
            lambda done: modularity(case.graph, done.getPartition().getVector()),
        )

    def score_blocks(g: Any, case: Case) -> Call:
        members = blocks(case.graph).tolist()
        partition = nk.Partition(len(members), members)
        partition.setUpperBound(members[-1] + 1)
        return lambda: community.Modularity().getQuality(partition, g), float

    def summary(g: Any) -> object:
        degrees = centrality.DegreeCentrality(g).run().scores()
        mixing, parts = nk.correlation.Assortativity(g, degrees), nk.components.ParallelConnectedComponents(g)
        return mixing.run(), parts.run(), nk.globals.ClusteringCoefficient.exactGlobal(g)

    betweenness = ran(lambda g, c: centrality.EstimateBetweenness(g, c.parameters["samples"], False, True))
    return {
        "core-numbers": ran(lambda g, _: centrality.CoreDecomposition(g), lambda done: done.maxCoreNumber()),
        "betweenness": betweenness,
        "louvain": communities(community.PLM),
        "leiden": communities(community.ParallelLeiden),
        "spanning-forest": ran(lambda g, _: nk.graph.KruskalMSF(g), lambda done: done.getTotalWeight()),
        "strong-components": ran(
            lambda g, _: nk.components.StronglyConnectedComponents(g), lambda done: done.numberOfComponents()
        ),
        "route": ran(
            lambda g, case: distance.BidirectionalDijkstra(g, *far_apart(case.graph)),
            lambda done: done.getDistance(),
        ),
        "weighted-betweenness": betweenness,
        "closeness": ran(lambda g, case: centrality.ApproxCloseness(g, case.parameters["samples"])),
        "eigenvector": ran(lambda g, _: centrality.EigenvectorCentrality(g), lambda done: max(done.scores())),
        # Its series has other terms than networkx's, for the same passes, so the scores are not compared.
        "katz": ran(lambda g, case: centrality.KatzCentrality(g, case.parameters["alpha"], 1)),
        "modularity": score_blocks,
        "topological-order": lambda g, _: (lambda: nk.graphtools.topologicalSort(g), None),
        "independent-set": lambda g, _: (lambda: nk.independentset.Luby().run(g), sum),
        "matching": lambda g, _: (
            lambda: run_algorithm(nk.matching.SuitorMatcher(g, False)),
            lambda done: done.getMatching().size(g),
        ),
        "distances": ran(
            lambda g, case: distance.SPSP(g, distance_sources(case.graph)),
            lambda done: np.sum(done.getDistances()),
        ),
        "diameter": ran(
            lambda g, _: distance.Diameter(g, distance.DiameterAlgo.ESTIMATED_RANGE, 0),
            lambda done: done.getDiameter()[0],
        ),
        "summary": lambda g, _: (lambda: summary(g), None),
    }


def build_igraph(graph: Graph) -> Any:
    edges = graph.edges()
    pairs = np.column_stack(edges.coords).astype(np.int64)
    built = import_module("igraph").Graph(edges.shape[0], pairs, graph.directed)
    if graph.weighted:
        built.es["weight"] = edges.data.tolist()
    return built


def igraph_calls() -> Calls:
    def sampled(method: str, argument: str, **options: object) -> Callable[[Any, Case], Call]:
        def call(g: Any, case: Case) -> Call:
            chosen = {argument: sources(case.graph, case.parameters["samples"])}
            return lambda: getattr(g, method)(**chosen, **options), None

        return call

    def length(g: Any, paths: list[list[int]]) -> Any:
        return sum(g.es[edge]["weight"] for path in paths for edge in path)

    def score_blocks(g: Any, case: Case) -> Call:
        members = blocks(case.graph).tolist()
        return lambda: g.modularity(members), float

    return {
        "core-numbers": lambda g, _: (g.coreness, max),
        "betweenness": sampled("betweenness", "sources"),
        "louvain": lambda g, case: (
            g.community_multilevel,
            lambda found: modularity(case.graph, found.membership),
        ),
        "leiden": lambda g, case: (
            lambda: g.community_leiden("modularity"),
            lambda found: modularity(case.graph, found.membership),
        ),
        "spanning-forest": lambda g, _: (
            lambda: g.spanning_tree("weight", return_tree=False),
            lambda edges: length(g, [edges]),
        ),
        "bridges": lambda g, _: (g.bridges, len),
        "articulation-points": lambda g, _: (g.articulation_points, len),
        "strong-components": lambda g, _: (g.connected_components, len),
        "route": lambda g, case: (
            lambda: g.get_shortest_path(*far_apart(case.graph), "weight", output="epath"),
            lambda path: length(g, [path]),
        ),
        "weighted-betweenness": sampled("betweenness", "sources", weights="weight"),
        "edge-betweenness": sampled("edge_betweenness", "sources"),
        "closeness": sampled("closeness", "vertices"),
        "eigenvector": lambda g, _: (g.eigenvector_centrality, lambda s: max(s) / np.linalg.norm(s)),
        "hits": lambda g, _: (
            lambda: (g.hub_score(), g.authority_score()),
            lambda scores: max(scores[0]) / sum(scores[0]),
        ),
        "modularity": score_blocks,
        "topological-order": lambda g, _: (g.topological_sorting, None),
        "coloring": lambda g, _: (g.vertex_coloring_greedy, lambda colors: len(set(colors))),
        # Each call takes one walk, so one long walk is its fastest way to as many steps.
        "random-walks": lambda g, case: (
            lambda: g.random_walk(0, g.vcount() * case.parameters["length"]),
            None,
        ),
        "distances": lambda g, case: (
            lambda: g.distances(distance_sources(case.graph), weights="weight"),
            np.sum,
        ),
        "routes": lambda g, case: (
            lambda: g.get_k_shortest_paths(
                *far_apart(case.graph), case.parameters["k"], "weight", output="epath"
            ),
            lambda paths: length(g, paths),
        ),
        "cycles": lambda g, case: (lambda: g.simple_cycles(max=case.parameters["length"]), len),
        "diameter": lambda g, _: (g.diameter, float),
        "summary": lambda g, _: (
            lambda: (g.assortativity_degree(), g.transitivity_undirected(), g.connected_components()),
            None,
        ),
    }


def scipy_calls() -> Calls:
    """An undirected graph's matrix is symmetric, so the faster, directed searches serve."""

    def one_triangle(_: Any, case: Case) -> Call:
        edges = case.graph.edges().tocsr().astype(np.float64)
        return lambda: csgraph.minimum_spanning_tree(edges), lambda forest: forest.sum()

    def route(matrix: Any, case: Case) -> Call:
        source, target = far_apart(case.graph)
        return (
            lambda: csgraph.dijkstra(matrix, indices=source, return_predecessors=True),
            lambda found: found[0][target],
        )

    return {
        "spanning-forest": one_triangle,
        "strong-components": lambda m, _: (
            lambda: csgraph.connected_components(m, connection="strong"),
            lambda found: found[0],
        ),
        "route": route,
        "eigenvector": lambda m, _: (
            lambda: linalg.eigsh(m, 1, which="LA", tol=TOLERANCE),
            lambda found: np.abs(found[1]).max(),
        ),
        # This squares its tolerance.
        "hits": lambda m, _: (
            lambda: linalg.svds(m, 1, tol=TOLERANCE**0.5),
            lambda found: np.abs(found[0]).max() / np.abs(found[0]).sum(),
        ),
        # Only the counts of shared successors, with no scores and no ranking.
        "similarity": lambda m, _: (lambda: m @ m, None),
        "distances": lambda m, case: (
            lambda: csgraph.dijkstra(m, indices=distance_sources(case.graph)),
            np.sum,
        ),
        "routes": lambda m, case: (
            lambda: csgraph.yen(m, *far_apart(case.graph), case.parameters["k"]),
            np.sum,
        ),
    }


@cache
def built(library: "Library", graph: Graph) -> Any:
    return library.build(graph)


@dataclass(frozen=True)
class Library:
    name: str
    build: Callable[[Graph], Any]
    calls: Callable[[], Calls]
    use_threads: Callable[[int], object] = lambda _: None

    def run(self, case: Case, turn: Turn) -> Trial:
        call = self.calls()[case.job.name](built(self, case.graph), case)
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            self.in_child(call, case, turn, writer)
        os.close(writer)
        try:
            answer = "^answer (.*)" if call[1] else ""
            return Watch(child, reader).trial("^started", ["^took (.*)"], answer, turn)
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            os.close(reader)

    def in_child(self, call: Call, case: Case, turn: Turn, pipe: int) -> NoReturn:
        timed, answer = call
        try:
            warnings.simplefilter("ignore")
            self.use_threads(case.threads)
            # Memory that was freed but kept would hide what the job takes.
            ctypes.CDLL(None).malloc_trim(0)
            os.write(pipe, b"started\n")
            started = time.perf_counter()
            result = timed()
            os.write(pipe, f"took {time.perf_counter() - started}\n".encode())
            if answer and turn.first:
                os.write(pipe, f"answer {float(answer(result))}\n".encode())
        except Exception:
            os.write(pipe, traceback.format_exc().encode())
        finally:
            os._exit(0)


# The one that is most often fastest goes first, since its time shortens the limit of the others.
LIBRARIES = [
    Library("SciPy", lambda graph: graph.matrix().astype(np.float64), scipy_calls),
    Library("NetworKit", build_networkit, networkit_calls, lambda n: networkit().setNumberOfThreads(n)),
    Library("igraph", build_igraph, igraph_calls),
]
