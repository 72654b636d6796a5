"""Times one kernel in NetworKit or GraphBLAS, and prints the seconds of each trial.

Usage: compare_peers.py PEER KERNEL GRAPH.wsg [SOURCE...]. Building the peer's graph is not timed.
"""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from compare_graphs import SERIALIZED_HEADER

Kernels = dict[str, Callable[[int], object]]
PASSES = 20
DAMPING = 0.85


def read(path: Path) -> tuple[Any, Any, Any]:
    """The offsets, neighbours and weights of an undirected graph in GAP's format."""
    with path.open("rb") as file:
        _, entries, vertices = SERIALIZED_HEADER.unpack(file.read(SERIALIZED_HEADER.size))
        offsets = np.fromfile(file, np.int64, vertices + 1)
        pairs = np.fromfile(file, np.int32, 2 * entries)
    return offsets, pairs[0::2], pairs[1::2]


def networkit_graph(vertices: int, sources: Any, targets: Any, weights: Any | None, directed: bool) -> Any:
    graph = import_module("networkit").Graph(vertices, weighted=weights is not None, directed=directed)
    ends = (sources.astype(np.uint64), targets.astype(np.uint64))
    graph.addEdges(ends if weights is None else (weights.astype(np.float64), ends))
    return graph


def networkit(offsets: Any, neighbors: Any, weights: Any | None) -> Kernels:
    nk = import_module("networkit")
    rows = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    once = rows < neighbors
    kept = None if weights is None else weights[once]
    graph = networkit_graph(len(offsets) - 1, rows[once], neighbors[once], kept, directed=False)

    def pagerank(_: int) -> object:
        ranks = nk.centrality.PageRank(graph, damp=DAMPING, tol=0)
        ranks.maxIterations = PASSES
        return ranks.run()

    return {
        "bfs": lambda source: nk.distance.BFS(graph, source, storePaths=False).run(),
        "sssp": lambda source: nk.distance.Dijkstra(graph, source, storePaths=False).run(),
        "components": lambda _: nk.components.ParallelConnectedComponents(graph).run(),
        "pagerank": pagerank,
        # Its fastest way to count triangles does so for each vertex.
        "triangles": lambda _: nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run(),
    }


def graphblas(offsets: Any, neighbors: Any, weights: Any | None) -> Kernels:
    gb = import_module("graphblas")
    gb.init("suitesparse", blocking=True)
    size = len(offsets) - 1
    matrix = gb.Matrix.from_csr(offsets, neighbors, True if weights is None else weights, ncols=size)
    degrees = np.diff(offsets)

    def bfs(source: int) -> object:
        depths, frontier = gb.Vector(np.int32, size), gb.Vector.from_coo([source], True, size=size)
        for depth in range(size):
            depths(frontier.S)[:] = depth
            # The matrix is symmetric, so a large frontier can be pulled instead of pushed.
            step = matrix @ frontier if frontier.nvals > size // 64 else frontier @ matrix
            frontier(~depths.S, replace=True) << gb.semiring.any_pair[bool](step)
            if not frontier.nvals:
                break
        return depths

    def sssp(source: int) -> object:
        distances = gb.Vector.from_scalar(np.iinfo(np.int32).max, size, np.int32)
        improved = gb.Vector.from_coo([source], 0, np.int32, size=size)
        while improved.nvals:
            distances(gb.binary.min) << improved
            offers = gb.semiring.min_plus(improved @ matrix).new()
            improved = offers.dup(mask=gb.binary.lt(offers & distances).new().V)
        return distances

    def components(_: int) -> object:
        """Hooks each tree to the least one next to it, then flattens the trees."""
        roots = np.arange(size, dtype=np.int32)
        while True:
            least = gb.semiring.min_second(matrix @ gb.Vector.from_dense(roots)).new().to_dense(size)
            if (least >= roots).all():
                return roots
            np.minimum.at(roots, roots.copy(), least)
            while not np.array_equal(further := roots[roots], roots):
                roots = further

    def pagerank(_: int) -> object:
        ranks = np.full(size, 1 / size, np.float32)
        shares, dangling = (DAMPING / np.maximum(degrees, 1)).astype(np.float32), degrees == 0
        for _ in range(PASSES):
            received = gb.semiring.plus_second(matrix @ gb.Vector.from_dense(ranks * shares)).new()
            ranks = received.to_dense(np.float32(0)) + (1 - DAMPING + DAMPING * ranks[dangling].sum()) / size
        return ranks

    def triangles(_: int) -> object:
        order = np.argsort(degrees)
        upper = gb.select.triu(matrix[order, order].new(), 1).new()
        return gb.semiring.plus_pair[np.int64](upper @ upper.T).new(mask=upper.S).reduce_scalar().new()

    return {"bfs": bfs, "sssp": sssp, "components": components, "pagerank": pagerank, "triangles": triangles}


def main() -> None:
    peer, kernel, path, *sources = sys.argv[1:]
    offsets, neighbors, weights = read(Path(path))
    build = {"NetworKit": networkit, "GraphBLAS": graphblas}[peer]
    run = build(offsets, neighbors, weights if kernel == "sssp" else None)[kernel]
    for source in map(int, sources or ["0"]):
        started = time.perf_counter()
        run(source)
        print(time.perf_counter() - started)


if __name__ == "__main__":
    main()
