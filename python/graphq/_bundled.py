"""The bundled programs. tools/python_functions.py writes this from the rule files."""

from typing import Unpack

from ._calls import EngineOptions, Run, Vertex, Vertices
from ._table import Table

__all__ = [
    "articulation_points",
    "betweenness",
    "bfs",
    "biconnected_components",
    "bridges",
    "closeness",
    "clustering",
    "collaborative_filtering",
    "coloring",
    "components",
    "core_numbers",
    "cycles",
    "degrees",
    "diameter",
    "distances",
    "edge_betweenness",
    "eigenvector",
    "hits",
    "independent_set",
    "katz",
    "kmeans",
    "label_propagation",
    "leiden",
    "logistic_regression",
    "louvain",
    "matching",
    "modularity",
    "mutual_neighbors",
    "pagerank",
    "paths",
    "personalized_pagerank",
    "random_walks",
    "route",
    "routes",
    "sample",
    "similarity",
    "spanning_forest",
    "sssp",
    "strong_components",
    "summary",
    "topological_order",
    "triangles",
    "truss_numbers",
    "weighted_betweenness",
    "weighted_pagerank",
]


def bfs(graph: object, source: Vertices, **options: Unpack[EngineOptions]) -> Table:
    """The fewest edges from `source` to each vertex that it reaches.

    With several sources, each vertex gets its distance from the nearest.

    Cost: at most a pass over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        source: A vertex, or several.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Depth(vertex, depth)`.
    """
    run = Run("bfs", graph, options)
    return run.result({}, source=run.ids(source))


def sssp(graph: object, source: Vertices, **options: Unpack[EngineOptions]) -> Table:
    """The least total weight from `source` to each vertex that it reaches.

    With several sources, each vertex gets its distance from the nearest.

    Cost: about a pass over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        source: A vertex, or several.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Distance(vertex, distance)`.
    """
    run = Run("sssp", graph, options)
    return run.result({}, source=run.ids(source))


def paths(graph: object, source: Vertex, **options: Unpack[EngineOptions]) -> Table:
    """A tree of shortest paths from `source`, which is its own parent.

    Cost: about a pass over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        source: A vertex.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Path(vertex, distance, parent)`.
    """
    run = Run("paths", graph, options)
    return run.result({}, source=source)


def route(graph: object, source: Vertex, target: Vertex, **options: Unpack[EngineOptions]) -> Table:
    """One shortest path from `source` to `target`, step by step.

    Cost: a search that stops at the target.

    Args:
        graph: A `Graph`, or what makes one.
        source: A vertex.
        target: A vertex.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Route(step, vertex, distance)`.
    """
    run = Run("route", graph, options)
    return run.result({}, source=source, target=target)


def routes(
    graph: object, source: Vertex, target: Vertex, *, k: int = 3, **options: Unpack[EngineOptions]
) -> Table:
    """The k shortest paths from `source` to `target` that repeat no vertex, numbered from 0, step by step.

    Cost: one whole search, and for each path a few that stop at the target.

    Args:
        graph: A `Graph`, or what makes one.
        source: A vertex.
        target: A vertex.
        k: How many paths.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Route(route, step, vertex, distance)`.
    """
    run = Run("routes", graph, options)
    return run.result({}, source=source, target=target, k=k)


def distances(
    graph: object,
    sources: Vertices,
    targets: Vertices | None = None,
    *,
    cutoff: float = 1e308,
    **options: Unpack[EngineOptions],
) -> Table:
    """The least total weight from each vertex of `Source` to each that it reaches.

    If `Target` has rows, only those vertices are listed.

    Cost: a search for each source.

    Args:
        graph: A `Graph`, or what makes one.
        sources: A vertex, several, or a table of them.
        targets: A vertex, several, or a table of them.
        cutoff: The greatest distance to list.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Distance(source, vertex, distance)`.
    """
    run = Run("distances", graph, options)
    return run.result(
        {"Source": run.vertex_rows(sources, "vertex"), "Target": run.vertex_rows(targets, "vertex")},
        cutoff=cutoff,
    )


def diameter(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The greatest distance in edges between two connected vertices, ignoring direction.

    Cost: a few dozen searches on most real graphs, but one for each vertex where all are alike, as on a ring.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Diameter(hops)`.
    """
    run = Run("diameter", graph, options)
    return run.result({})


def cycles(graph: object, *, length: int = 4, **options: Unpack[EngineOptions]) -> Table:
    """The cycles that repeat no vertex, up to a length, each from its least vertex and numbered from 0.

    In an undirected graph each is listed one way round, and going back along an edge is none.

    Cost: in proportion to the paths of up to `length` - 1 edges, which may be very many.

    Args:
        graph: A `Graph`, or what makes one.
        length: The most edges in a cycle.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Cycle(cycle, step, vertex)`.
    """
    run = Run("cycles", graph, options)
    return run.result({}, length=length)


def degrees(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The number of distinct edges out of and into each vertex.

    Cost: a pass over the vertices.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Degree(vertex, out_degree, in_degree)`.
    """
    run = Run("degrees", graph, options)
    return run.result({})


def pagerank(
    graph: object,
    start: object = None,
    *,
    damping: float = 0.85,
    iterations: int | None = None,
    tolerance: float = 1e-06,
    **options: Unpack[EngineOptions],
) -> Table:
    """PageRank over distinct edges, with the rank of dangling vertices spread evenly.

    `Start` may give ranks to start from, such as those from before a few edges changed.

    Cost: a pass over the edges for each of a few dozen steps.

    Args:
        graph: A `Graph`, or what makes one.
        start: A dict from vertex to number, or a table like `Start(vertex, rank)`.
        damping: The chance of following an edge.
        iterations: The most passes. `None` sets no limit.
        tolerance: The summed change in one pass at which to stop; 0 runs every pass.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Rank(vertex, rank)`.
    """
    run = Run("pagerank", graph, options)
    return run.result(
        {"Start": run.number_rows(start)}, damping=damping, iterations=iterations, tolerance=tolerance
    )


def weighted_pagerank(
    graph: object,
    *,
    damping: float = 0.85,
    iterations: int | None = None,
    tolerance: float = 1e-06,
    **options: Unpack[EngineOptions],
) -> Table:
    """PageRank in which each vertex shares its rank in proportion to its edges' positive weights.

    Cost: a pass over the edges for each of a few dozen steps.

    Args:
        graph: A `Graph`, or what makes one.
        damping: The chance of following an edge.
        iterations: The most passes. `None` sets no limit.
        tolerance: The summed change in one pass at which to stop; 0 runs every pass.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Rank(vertex, rank)`.
    """
    run = Run("weighted-pagerank", graph, options)
    return run.result({}, damping=damping, iterations=iterations, tolerance=tolerance)


def personalized_pagerank(
    graph: object,
    source: Vertices,
    *,
    damping: float = 0.85,
    iterations: int | None = None,
    tolerance: float = 1e-06,
    **options: Unpack[EngineOptions],
) -> Table:
    """PageRank in which every random jump, and the rank of dangling vertices, goes to `source`.

    Several sources share it equally.

    Cost: a pass over the edges for each of a few dozen steps.

    Args:
        graph: A `Graph`, or what makes one.
        source: A vertex, or several.
        damping: The chance of following an edge.
        iterations: The most passes. `None` sets no limit.
        tolerance: The summed change in one pass at which to stop; 0 runs every pass.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Rank(vertex, rank)`.
    """
    run = Run("personalized-pagerank", graph, options)
    return run.result({}, source=run.ids(source), damping=damping, iterations=iterations, tolerance=tolerance)


def betweenness(graph: object, *, samples: int = 0, seed: int = 0, **options: Unpack[EngineOptions]) -> Table:
    """How many of the shortest paths between other vertices pass through each vertex.

    Paths that tie share one count. Scores are not normalized, and a sample of sources estimates them.

    Cost: three passes over the edges for each source.

    Args:
        graph: A `Graph`, or what makes one.
        samples: How many vertices to draw; 0 takes them all.
        seed: The seed of the draw.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Betweenness(vertex, score)`.
    """
    run = Run("betweenness", graph, options)
    return run.result({}, samples=samples, seed=seed)


def weighted_betweenness(
    graph: object, *, samples: int = 0, seed: int = 0, **options: Unpack[EngineOptions]
) -> Table:
    """Betweenness along the paths of least total weight.

    Cost: a search and two passes over the edges for each source.

    Args:
        graph: A `Graph`, or what makes one.
        samples: How many vertices to draw; 0 takes them all.
        seed: The seed of the draw.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Betweenness(vertex, score)`.
    """
    run = Run("weighted-betweenness", graph, options)
    return run.result({}, samples=samples, seed=seed)


def edge_betweenness(
    graph: object, *, samples: int = 0, seed: int = 0, **options: Unpack[EngineOptions]
) -> Table:
    """How many shortest paths use each edge.

    Paths that tie share one count. Scores are not normalized, and a sample of sources estimates them.

    Cost: four passes over the edges for each source.

    Args:
        graph: A `Graph`, or what makes one.
        samples: How many vertices to draw; 0 takes them all.
        seed: The seed of the draw.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `EdgeBetweenness(source, target, score)`.
    """
    run = Run("edge-betweenness", graph, options)
    return run.result({}, samples=samples, seed=seed)


def closeness(graph: object, *, samples: int = 0, seed: int = 0, **options: Unpack[EngineOptions]) -> Table:
    """How near each vertex is to those that reach it, in edges.

    `closeness` is the inverse of their mean distance, times the share of all others that they are. `harmonic`
    is the sum of the inverse distances. A sample of sources estimates both.

    Cost: a search from each vertex or each sample. Exact searches run 256 at a time.

    Args:
        graph: A `Graph`, or what makes one.
        samples: How many sources to draw; 0 takes them all.
        seed: The seed of the draw.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Closeness(vertex, closeness, harmonic)`.
    """
    run = Run("closeness", graph, options)
    return run.result({}, samples=samples, seed=seed)


def eigenvector(
    graph: object,
    *,
    iterations: int | None = None,
    tolerance: float = 1e-08,
    **options: Unpack[EngineOptions],
) -> Table:
    """Centrality in proportion to that of a vertex's predecessors, as a vector of unit length.

    Cost: a pass over the edges for each step of power iteration. Long, thin graphs take many.

    Args:
        graph: A `Graph`, or what makes one.
        iterations: The most passes. `None` sets no limit.
        tolerance: The length of a pass's change at which to stop.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Centrality(vertex, score)`.
    """
    run = Run("eigenvector", graph, options)
    return run.result({}, iterations=iterations, tolerance=tolerance)


def katz(
    graph: object,
    *,
    alpha: float = 0.1,
    beta: float = 1.0,
    iterations: int | None = None,
    tolerance: float = 1e-10,
    **options: Unpack[EngineOptions],
) -> Table:
    """Centrality by the walks that end at a vertex, of which longer ones count less, as a vector of unit
    length.

    It is an error if the series diverges: `alpha` must be under the inverse of the graph's greatest
    eigenvalue.

    Cost: a pass over the edges for each term of the series.

    Args:
        graph: A `Graph`, or what makes one.
        alpha: What each edge of a walk multiplies its count by.
        beta: The count of a walk with no edge.
        iterations: The most passes. `None` sets no limit.
        tolerance: The length of a term, beside that of the total, at which to stop.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Centrality(vertex, score)`.
    """
    run = Run("katz", graph, options)
    return run.result({}, alpha=alpha, beta=beta, iterations=iterations, tolerance=tolerance)


def hits(
    graph: object,
    *,
    iterations: int | None = None,
    tolerance: float = 1e-08,
    **options: Unpack[EngineOptions],
) -> Table:
    """Hubs point to good authorities, and authorities are pointed to by good hubs. Each score adds up to 1.

    Cost: two passes over the edges for each step of power iteration.

    Args:
        graph: A `Graph`, or what makes one.
        iterations: The most passes. `None` sets no limit.
        tolerance: The length of a pass's change at which to stop.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Hits(vertex, hub, authority)`.
    """
    run = Run("hits", graph, options)
    return run.result({}, iterations=iterations, tolerance=tolerance)


def components(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """Weakly connected components, each named by its least id.

    Cost: at most a pass over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Component(vertex, component)`.
    """
    run = Run("components", graph, options)
    return run.result({})


def strong_components(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """Strongly connected components, each named by its least id.

    Cost: a pass over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Component(vertex, component)`.
    """
    run = Run("strong-components", graph, options)
    return run.result({})


def louvain(
    graph: object, *, resolution: float = 1.0, seed: int = 0, **options: Unpack[EngineOptions]
) -> Table:
    """Communities of high modularity, each named by its least id.

    It ignores direction and self loops.

    Cost: a few dozen passes over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        resolution: Higher gives smaller communities.
        seed: The seed of the order in which vertices move.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Community(vertex, community)`.
    """
    run = Run("louvain", graph, options)
    return run.result({}, resolution=resolution, seed=seed)


def leiden(
    graph: object,
    start: object = None,
    *,
    resolution: float = 1.0,
    rounds: int = 2,
    seed: int = 0,
    **options: Unpack[EngineOptions],
) -> Table:
    """Connected communities of high modularity, each named by its least id.

    It ignores direction and self loops. Unlike Louvain's method, it can still move a part of a community
    later. `Start` may give communities to start from, such as those from before a few edges changed.

    Cost: a few dozen passes over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        start: A dict from vertex to label, a list of sets of vertices, or a table like `Start(vertex,
            community)`.
        resolution: Higher gives smaller communities.
        rounds: How often to run the method, each time from the last result.
        seed: The seed of the order in which vertices move.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Community(vertex, community)`.
    """
    run = Run("leiden", graph, options)
    return run.result(
        {"Start": run.group_rows(start, "vertex", "community")},
        resolution=resolution,
        rounds=rounds,
        seed=seed,
    )


def label_propagation(
    graph: object, *, iterations: int | None = None, **options: Unpack[EngineOptions]
) -> Table:
    """Communities: in each pass, every vertex takes the commonest label among its neighbours.

    Cost: a pass over the edges for each step.

    Args:
        graph: A `Graph`, or what makes one.
        iterations: The most passes. `None` sets no limit.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Label(vertex, label)`.
    """
    run = Run("label-propagation", graph, options)
    return run.result({}, iterations=iterations)


def modularity(
    graph: object, communities: object, *, resolution: float = 1.0, **options: Unpack[EngineOptions]
) -> Table:
    """How much more weight lies within the given communities than chance would put there.

    It ignores direction and self loops. `Community` has a row for each vertex, and any ids name the
    communities.

    Cost: a pass over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        communities: A dict from vertex to label, a list of sets of vertices, or a table like
            `Community(vertex, community)`.
        resolution: Higher gives smaller communities.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Modularity(value)`.
    """
    run = Run("modularity", graph, options)
    return run.result(
        {"Community": run.group_rows(communities, "vertex", "community")}, resolution=resolution
    )


def similarity(
    graph: object, *, measure: str = "jaccard", top: int = 10, **options: Unpack[EngineOptions]
) -> Table:
    """For each vertex, the others whose successors are most like its own.

    Only those that share a successor are listed. A tie goes to the least id.

    Cost: the sum of the squares of the in-degrees. The pairs are not stored.

    Args:
        graph: A `Graph`, or what makes one.
        measure: `jaccard`, `cosine` or `adamic-adar`.
        top: The most rows for a vertex.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Similar(vertex, other, score)`.
    """
    run = Run("similarity", graph, options)
    return run.result({}, measure=measure, top=top)


def mutual_neighbors(graph: object, a: Vertex, b: Vertex, **options: Unpack[EngineOptions]) -> Table:
    """The other vertices that are joined to both `a` and `b`, in either direction.

    Cost: the two degrees.

    Args:
        graph: A `Graph`, or what makes one.
        a: A vertex.
        b: A vertex.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Mutual(vertex)`.
    """
    run = Run("mutual-neighbors", graph, options)
    return run.result({}, a=a, b=b)


def summary(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The size and shape of the graph, in a dozen numbers.

    Components, triangles and transitivity ignore direction. A measure that is undefined, as 0 / 0 is, is NaN.

    Cost: that of `triangles`.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Summary(measure, value)`.
    """
    run = Run("summary", graph, options)
    return run.result({})


def triangles(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The number of triangles, ignoring direction and self loops.

    Cost: at most the edges to the power 1.5, and far less on most graphs.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Triangles(count)`.
    """
    run = Run("triangles", graph, options)
    return run.result({})


def core_numbers(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The greatest k for which a vertex lies in a subgraph whose degrees are all at least k.

    It ignores direction and self loops.

    Cost: each edge once, and the remaining vertices once for each wave that is peeled.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Core(vertex, core)`.
    """
    run = Run("core-numbers", graph, options)
    return run.result({})


def truss_numbers(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The greatest k for which an edge lies in a subgraph whose edges are each in at least k - 2 of its
    triangles.

    It ignores direction and self loops.

    Cost: each triangle up to three times, and the remaining edges once for each truss number.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Truss(source, target, truss)`.
    """
    run = Run("truss-numbers", graph, options)
    return run.result({})


def spanning_forest(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """A tree for each component, of the least total weight.

    It ignores direction. Of edges that tie, it prefers those with the least ends.

    Cost: a pass over the edges each time that the trees at least halve in number.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Forest(source, target, weight)`.
    """
    run = Run("spanning-forest", graph, options)
    return run.result({})


def biconnected_components(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The blocks: the largest sets of vertices that stay connected when any one of them is removed.

    It ignores direction and self loops, and parallel edges are one edge. A block is named by a vertex of its
    own.

    Cost: a few passes over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Block(block, vertex)`.
    """
    run = Run("biconnected-components", graph, options)
    return run.result({})


def bridges(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The edges whose removal would split a component.

    It ignores direction, and parallel edges are one edge.

    Cost: that of `biconnected-components`.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Bridge(source, target)`.
    """
    run = Run("bridges", graph, options)
    return run.result({})


def articulation_points(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """The vertices whose removal would split a component, ignoring direction.

    Cost: that of `biconnected-components`.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Articulation(vertex)`.
    """
    run = Run("articulation-points", graph, options)
    return run.result({})


def clustering(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """For each vertex, the share of ordered pairs of its neighbours that an edge joins.

    Cost: that of `triangles`.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Clustering(vertex, coefficient)`.
    """
    run = Run("clustering", graph, options)
    return run.result({})


def topological_order(graph: object, **options: Unpack[EngineOptions]) -> Table:
    """Generations from 0, so that every edge leads to a later one. A cycle is an error that shows it.

    Cost: a few passes over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Level(vertex, level)`.
    """
    run = Run("topological-order", graph, options)
    return run.result({})


def coloring(graph: object, *, seed: int = 0, **options: Unpack[EngineOptions]) -> Table:
    """Colours from 0, so that no edge joins two of a colour.

    In a random order, each vertex takes the least colour that is free. It ignores direction and self loops.

    Cost: a few passes over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        seed: The seed of the order.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Color(vertex, color)`.
    """
    run = Run("coloring", graph, options)
    return run.result({}, seed=seed)


def independent_set(graph: object, *, seed: int = 0, **options: Unpack[EngineOptions]) -> Table:
    """Vertices of which no two are joined, and to which no other can be added.

    In a random order, each vertex joins unless a neighbour has. It ignores direction and self loops.

    Cost: a few passes over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        seed: The seed of the order.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Independent(vertex)`.
    """
    run = Run("independent-set", graph, options)
    return run.result({}, seed=seed)


def matching(graph: object, *, seed: int = 0, **options: Unpack[EngineOptions]) -> Table:
    """Edges of which no two share a vertex, and to which no other can be added.

    In a random order, each edge joins if both its ends are free. It ignores direction, weights and self
    loops.

    Cost: a few passes over the edges.

    Args:
        graph: A `Graph`, or what makes one.
        seed: The seed of the order.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Match(source, target)`.
    """
    run = Run("matching", graph, options)
    return run.result({}, seed=seed)


def random_walks(
    graph: object,
    *,
    length: int = 80,
    walks: int = 1,
    p: float = 1.0,
    q: float = 1.0,
    seed: int = 0,
    **options: Unpack[EngineOptions],
) -> Table:
    """Random walks from every vertex, biased as in node2vec.

    Step 0 is the start. A walk ends early at a vertex with no successor. Weights are ignored.

    Cost: in proportion to the steps.

    Args:
        graph: A `Graph`, or what makes one.
        length: The steps of a walk.
        walks: How many start at each vertex.
        p: A step back is 1 / p times as likely as one to a successor of the last vertex.
        q: Any other step is 1 / q times as likely.
        seed: The seed of the steps.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Walk(walk, step, vertex)`.
    """
    run = Run("random-walks", graph, options)
    return run.result({}, length=length, walks=walks, p=p, q=q, seed=seed)


def sample(graph: object, *, samples: int = 0, seed: int = 0, **options: Unpack[EngineOptions]) -> Table:
    """Some vertices, drawn at random without replacement.

    Cost: linear.

    Args:
        graph: A `Graph`, or what makes one.
        samples: How many vertices to draw; 0 takes them all.
        seed: The seed of the draw.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Sample(vertex)`.
    """
    run = Run("sample", graph, options)
    return run.result({}, samples=samples, seed=seed)


def kmeans(
    points: object, *, k: int = 3, iterations: int | None = None, **options: Unpack[EngineOptions]
) -> Table:
    """Lloyd's k-means on the table Point, starting from `k` points that lie far apart.

    Cost: the values times k, for each step.

    Args:
        points: The rows of `Point(id, feature, value)`, as `Engine.load` takes them.
        k: How many clusters.
        iterations: The most passes. `None` sets no limit.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Cluster(id, cluster)`.
    """
    run = Run("kmeans", None, options)
    return run.result({"Point": points}, k=k, iterations=iterations)


def logistic_regression(
    samples: object,
    labels: object,
    *,
    rate: float = 0.5,
    iterations: int | None = None,
    tolerance: float = 0.0001,
    **options: Unpack[EngineOptions],
) -> Table:
    """Logistic regression on the tables Sample and Label, by gradient descent on the mean log loss.

    Cost: a pass over the values for each step.

    Args:
        samples: The rows of `Sample(id, feature, value)`, as `Engine.load` takes them.
        labels: The rows of `Label(id, label)`, as `Engine.load` takes them.
        rate: The size of a step.
        iterations: The most passes. `None` sets no limit.
        tolerance: The gradient's length at which to stop.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Weight(feature, weight)`.
    """
    run = Run("logistic-regression", None, options)
    return run.result(
        {"Sample": samples, "Label": labels}, rate=rate, iterations=iterations, tolerance=tolerance
    )


def collaborative_filtering(
    graph: object,
    *,
    factors: int = 8,
    rate: float = 0.4,
    regularization: float = 0.02,
    iterations: int | None = None,
    tolerance: float = 1e-06,
    **options: Unpack[EngineOptions],
) -> Table:
    """Matrix factorization of a graph whose edges are ratings from users to items, by gradient descent.

    Cost: the ratings times the factors, for each step.

    Args:
        graph: A `Graph`, or what makes one.
        factors: How many numbers describe a user or an item.
        rate: The size of a step.
        regularization: The penalty on large factors.
        iterations: The most passes. `None` sets no limit.
        tolerance: The change in the squared error, as a share of the squared ratings, at which to stop.
        options: Those of `Engine`, such as `threads`.

    Returns:
        The table `Factor(vertex, factor, value)`.
    """
    run = Run("collaborative-filtering", graph, options)
    return run.result(
        {},
        factors=factors,
        rate=rate,
        regularization=regularization,
        iterations=iterations,
        tolerance=tolerance,
    )
