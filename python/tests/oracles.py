"""For each bundled program, a check of its rows on a `Case`, against networkx, igraph or its definition."""

import math
import random
import re
from collections import Counter, defaultdict
from itertools import islice, pairwise

import networkit
import networkx as nx
import numpy as np
import pytest
from cases import Case
from scipy.sparse.linalg import eigs, svds

import graphq

ORACLES = {}


def oracle(check):
    ORACLES[check.__name__] = check
    return check


def assert_close(found, expected, tolerance=1e-7):
    """`pytest.approx` is slow on large dicts."""
    assert found.keys() == expected.keys()
    keys = list(expected)
    ours, theirs = (np.array([values[key] for key in keys], float) for values in (found, expected))
    wrong = np.flatnonzero(~np.isclose(ours, theirs, tolerance, tolerance, equal_nan=True))
    assert not len(wrong), [(keys[at], ours[at], theirs[at]) for at in wrong[:5]]


def groups_of(pairs):
    """The items of each key."""
    groups = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return groups


def sequences(rows):
    """From rows of a number, a step and more. Both count from 0, without gaps."""
    steps = groups_of((number, rest) for number, *rest in sorted(rows))
    assert list(steps) == list(range(len(steps)))
    assert all([step for step, *_ in own] == list(range(len(own))) for own in steps.values())
    return [[rest[0] if len(rest) == 1 else tuple(rest) for _, *rest in own] for own in steps.values()]


def drawn(case, samples=3):
    """The parameters of a sample, the places of its vertices, and the factor that makes up for the rest."""
    parameters = {"samples": samples, "seed": 11}
    places = [case.places[vertex] for (vertex,) in case.run(graphq.sample, **parameters)]
    return parameters, places, len(case.nodes) / max(len(places), 1)


@oracle
def sample(case):
    assert sorted(case.run(graphq.sample)) == [(node,) for node in case.nodes]
    some = case.run(graphq.sample, samples=5)
    assert len(some) == min(5, len(case.nodes)) and all(vertex in case.places for (vertex,) in some)


def check_betweenness(case, function, weight):
    if case.is_small:
        assert_close(case.mapping(function), nx.betweenness_centrality(case.simple, None, False, weight))
    if case.lightest:
        parameters, sources, scale = drawn(case)
        expected = np.array(case.numbered.betweenness(weights=weight, sources=sources)) * scale
        assert_close(case.mapping(function, **parameters), case.by_node(expected))


@oracle
def betweenness(case):
    check_betweenness(case, graphq.betweenness, None)


@oracle
def weighted_betweenness(case):
    check_betweenness(case, graphq.weighted_betweenness, "weight")


@oracle
def edge_betweenness(case):
    if case.is_small:
        expected = nx.edge_betweenness_centrality(case.simple, normalized=False)
        expected = {edge if case.directed else tuple(sorted(edge)): it for edge, it in expected.items()}
        assert_close(case.mapping(graphq.edge_betweenness), expected)
    if case.lightest:
        parameters, sources, scale = drawn(case)
        scores = zip(case.numbered.es, case.numbered.edge_betweenness(sources=sources), strict=True)
        expected = {case.ends(edge): score * scale for edge, score in scores}
        assert_close(case.mapping(graphq.edge_betweenness, **parameters), expected)


@oracle
def closeness(case):
    def found(**parameters):
        return {vertex: scores for vertex, *scores in case.run(graphq.closeness, **parameters)}

    if case.is_small:
        exact, nearness, harmonic = (
            found(),
            nx.closeness_centrality(case.simple),
            nx.harmonic_centrality(case.simple),
        )
        assert_close({vertex: scores[0] for vertex, scores in exact.items()}, nearness)
        assert_close({vertex: scores[1] for vertex, scores in exact.items()}, harmonic)
    if case.nodes:
        parameters, sources, _ = drawn(case)
        hops = np.array(case.numbered.distances(sources), float)
        others = np.maximum((hops > 0).sum(axis=0), 1)
        reaches = (hops > 0) & np.isfinite(hops)
        count, total = reaches.sum(axis=0), np.where(reaches, hops, 0).sum(axis=0)
        inverse = np.divide(1, hops, out=np.zeros_like(hops), where=reaches).sum(axis=0)
        estimates = [count / np.maximum(total, 1) * count / others, inverse * (len(case.nodes) - 1) / others]
        rows = found(**parameters)
        for column, estimate in enumerate(estimates):
            assert_close({vertex: scores[column] for vertex, scores in rows.items()}, case.by_node(estimate))


def adjacency(case):
    return nx.to_scipy_sparse_array(case.simple, case.nodes, float, weight=None)


@oracle
def eigenvector(case):
    if case.is_small:
        expected = case.nodes and nx.eigenvector_centrality(case.simple, 100_000, 1e-13)
    else:
        _, vectors = eigs(adjacency(case).T, 1, which="LR", v0=np.ones(len(case.nodes)))
        expected = case.by_node(abs(vectors[:, 0]))
    assert_close(case.mapping(graphq.eigenvector), dict(expected), 1e-5)


@oracle
def katz(case):
    # The greatest degree bounds the greatest eigenvalue.
    alpha = 0.7 / max([1, *case.numbered.outdegree()])
    expected = nx.katz_centrality(case.simple, alpha, 2.0, tol=1e-14)
    assert_close(case.mapping(graphq.katz, alpha=alpha, beta=2.0), expected)


@oracle
def hits(case):
    rows = case.run(graphq.hits)
    hubs, authorities = ({row[0]: row[column] for row in rows} for column in (1, 2))
    if len(case.links) < 3:
        # Any vector is then as good, and the even one is chosen.
        expected = [dict.fromkeys(case.nodes, 1 / max(len(case.nodes), 1))] * 2
    elif case.directed or not nx.is_bipartite(case.simple):
        expected = nx.hits(
            nx.from_scipy_sparse_array(adjacency(case), create_using=nx.DiGraph), 10_000, 1e-12
        )
        expected = [case.by_node(scores.values()) for scores in expected]
    else:
        # Each side has a singular vector of its own, so any blend of the two is right.
        matrix = adjacency(case)
        hub, authority = (np.array([scores[node] for node in case.nodes]) for scores in (hubs, authorities))
        (greatest,) = svds(matrix, 1, return_singular_vectors=False, rng=0)
        pointed = matrix @ authority
        expected = case.by_node(pointed / pointed.sum()), case.by_node(matrix.T @ pointed / greatest**2)
        assert hub.sum() == pytest.approx(1)
    assert_close(hubs, expected[0], 1e-6)
    assert_close(authorities, expected[1], 1e-6)


def membership(case, labels):
    numbers = {}
    return [numbers.setdefault(labels[node], len(numbers)) for node in case.nodes]


def modularity_of(case, labels, resolution=1.0):
    return case.numbered_links.modularity(membership(case, labels), "total", resolution) if case.links else 0


def communities(case, function, **parameters):
    """The label of each vertex, which must be the least id that has it. Leiden's must be connected."""
    labels = case.mapping(function, **parameters)
    assert sorted(labels) == case.nodes
    assert all(label == min(members) for label, members in groups_of(map(reversed, labels.items())).items())
    if function is graphq.leiden:
        inner = [at for at, (a, b) in enumerate(case.links) if labels[a] == labels[b]]
        parts = case.numbered_links.subgraph_edges(inner, delete_vertices=False).connected_components()
        assert len(parts) == len(set(labels.values()))
    return labels


def check_communities(case, function):
    """On so few vertices, one move changes the modularity much. The finer test is on larger graphs."""
    resolution = 1.5 if case.is_small else 1.0
    found = modularity_of(case, communities(case, function, resolution=resolution), resolution)
    if case.links:
        random.seed(0)
        theirs = case.numbered_links.community_multilevel("total", resolution=resolution)
        assert found >= modularity_of(case, case.by_node(theirs.membership), resolution) - 0.04


@oracle
def louvain(case):
    check_communities(case, graphq.louvain)


@oracle
def leiden(case):
    check_communities(case, graphq.leiden)


@oracle
def modularity(case):
    chance = random.Random(0)
    labels = {node: chance.choice("abc") for node in case.nodes}
    expected = modularity_of(case, labels, 0.5)
    assert case.run(graphq.modularity, labels, resolution=0.5) == [(pytest.approx(expected, abs=1e-9),)]


@oracle
def core_numbers(case):
    assert case.mapping(graphq.core_numbers) == case.by_node(case.numbered_links.coreness())


@oracle
def truss_numbers(case):
    expected, truss, k = {}, case.undirected, 2
    while truss.number_of_edges():
        expected |= {tuple(sorted(edge)): k for edge in truss.edges}
        truss, k = nx.k_truss(truss, k + 1), k + 1
    assert case.mapping(graphq.truss_numbers) == expected


@oracle
def spanning_forest(case):
    found = case.mapping(graphq.spanning_forest)
    assert all(weight == min(case.links[edge]) for edge, weight in found.items())
    assert not found or nx.is_forest(nx.Graph(list(found)))
    theirs = case.numbered_links.spanning_tree("weight").es["weight"] if case.links else []
    assert sorted(found.values()) == sorted(theirs)


@oracle
def biconnected_components(case):
    found = groups_of(case.run(graphq.biconnected_components))
    blocks = case.numbered_links.biconnected_components()
    expected = [sorted(case.nodes[place] for place in block) for block in blocks]
    assert sorted(map(sorted, found.values())) == sorted(expected)
    assert all(block in members for block, members in found.items())


@oracle
def bridges(case):
    edges = case.numbered_links.es
    assert sorted(case.run(graphq.bridges)) == sorted(
        case.ends(edges[at]) for at in case.numbered_links.bridges()
    )


@oracle
def articulation_points(case):
    expected = [(case.nodes[place],) for place in case.numbered_links.articulation_points()]
    assert sorted(case.run(graphq.articulation_points)) == sorted(expected)


@oracle
def topological_order(case):
    turns = {node: turn for turn, node in enumerate(case.some(len(case.nodes)))}
    forward = nx.empty_graph(case.nodes, nx.DiGraph)
    forward.add_edges_from((a, b) for a, b in case.lightest if turns[a] < turns[b])
    expected = {
        node: level for level, nodes in enumerate(nx.topological_generations(forward)) for node in nodes
    }
    found = Case(graphq.Graph(forward), [], [], **case.options).mapping(graphq.topological_order)
    assert found == expected and list(found.values()) == sorted(found.values())
    if case.lightest and not (case.directed and case.numbered.is_dag()):
        with pytest.raises(graphq.Error, match="has a cycle") as error:
            case.run(graphq.topological_order)
        shown = re.search(r"has a cycle: \[(.*)\]", str(error.value))[1]
        if not any("," in str(node) for node in case.nodes):
            cycle = [type(case.nodes[0])(word.strip('"')) for word in shown.split(", ")]
            assert all(edge in case.lightest for edge in pairwise([*cycle, cycle[0]]))


def neighbors(case):
    lists = case.numbered_links.get_adjlist()
    return case.by_node([case.nodes[place] for place in places] for places in lists)


@oracle
def coloring(case):
    colors = case.mapping(graphq.coloring, seed=3)
    assert sorted(colors) == case.nodes
    for node, others in neighbors(case).items():
        taken = {colors[other] for other in others}
        assert colors[node] == min(set(range(len(taken) + 1)) - taken)


@oracle
def independent_set(case):
    chosen = {vertex for (vertex,) in case.run(graphq.independent_set, seed=3)}
    assert chosen == {node for node, others in neighbors(case).items() if chosen.isdisjoint(others)}


@oracle
def matching(case):
    pairs = case.run(graphq.matching, seed=3)
    matched = {end for pair in pairs for end in pair}
    assert len(matched) == 2 * len(pairs) and all(pair in case.links for pair in pairs)
    assert all(a in matched or b in matched for a, b in case.links)


@oracle
def similarity(case):
    after, before = groups_of(case.lightest), groups_of(map(reversed, case.lightest))
    measures = {
        "jaccard": lambda shared, a, b: len(shared) / (a + b - len(shared)),
        "cosine": lambda shared, a, b: len(shared) / math.sqrt(a * b),
        "adamic-adar": lambda shared, a, b: sum(1 / math.log(len(before[middle])) for middle in shared),
    }
    for measure in measures if case.is_small else ["jaccard"]:
        rows = case.run(graphq.similarity, measure=measure, top=3)
        found = groups_of((vertex, (other, score)) for vertex, other, score in rows)
        for node in case.some(100):
            shared = groups_of((other, middle) for middle in after[node] for other in before[middle])
            shared.pop(node, None)
            scores = {
                other: measures[measure](middles, len(after[node]), len(after[other]))
                for other, middles in shared.items()
            }
            best = sorted(scores, key=lambda other: (-scores[other], other))[:3]
            assert sorted(score for _, score in found[node]) == pytest.approx(sorted(map(scores.get, best)))
            assert all(score == pytest.approx(scores[other]) for other, score in found[node])
            # The other measures round, and so may tie otherwise.
            assert measure != "jaccard" or {other for other, _ in found[node]} == set(best)


@oracle
def random_walks(case):
    length, count = (4, 2) if case.is_small else (3, 1)
    walks = sequences(case.run(graphq.random_walks, length=length, walks=count, p=0.5, q=2.0))
    assert Counter(walk[0] for walk in walks) == dict.fromkeys(case.nodes, count)
    assert all(step in case.lightest for walk in walks for step in pairwise(walk))
    sources = {source for source, _ in case.lightest}
    assert all(len(walk) == length + 1 or (len(walk) <= length and walk[-1] not in sources) for walk in walks)


@oracle
def distances(case):
    if not case.nodes:
        return
    sources, targets = case.some(3), case.some(20)
    lengths = case.numbered.distances(
        [case.places[it] for it in sources], weights=case.numbered.es["weight"] or None
    )
    expected = {
        (source, node): length
        for source, row in zip(sources, lengths, strict=True)
        for node, length in case.by_node(row).items()
        if length < math.inf
    }
    assert case.mapping(graphq.distances, sources) == expected
    cutoff = sorted(expected.values())[len(expected) // 2]
    near = {pair: length for pair, length in expected.items() if length <= cutoff and pair[1] in targets}
    assert case.mapping(graphq.distances, sources, targets, cutoff=cutoff) == near


@oracle
def routes(case):
    if not case.nodes:
        return
    source = max(case.nodes, key=case.simple.degree)
    far = list(nx.shortest_path_length(case.simple, source))[-1]
    for target in {far, *case.some(1 if len(case.nodes) < 25 else 0)}:
        found = sequences(case.run(graphq.routes, source, target, k=4))
        theirs = nx.shortest_simple_paths(case.simple, source, target, "weight")
        theirs = islice(theirs, 4) if nx.has_path(case.simple, source, target) else []
        assert [route[-1][1] for route in found] == [
            nx.path_weight(case.simple, it, "weight") for it in theirs
        ]
        assert len({tuple(route) for route in found}) == len(found)
        for route in found:
            assert (route[0], route[-1][0], len(dict(route))) == ((source, 0), target, len(route))
            assert all(after - before == case.lightest[a, b] for (a, before), (b, after) in pairwise(route))


@oracle
def cycles(case):
    def turned(cycle):
        cycle = cycle[cycle.index(min(cycle)) :] + cycle[: cycle.index(min(cycle))]
        return cycle if case.directed else min(cycle, cycle[:1] + cycle[:0:-1])

    length = 4 if case.is_small else 3
    found = sequences(case.run(graphq.cycles, length=length))
    assert all(cycle[0] == min(cycle) for cycle in found)
    if case.is_small:
        expected = nx.simple_cycles(case.simple, length)
    else:
        after = {node: set(others) for node, others in case.simple.adjacency()}
        before = {node: set(others) for node, others in case.simple.to_directed(True).pred.items()}
        pairs = [(a, b) for a, b in case.lightest if a < b]
        expected = [[a] for a in after if a in after[a]]
        expected += [[a, b] for a, b in pairs if case.directed and a in after[b]]
        expected += [
            [a, b, c]
            for a, b in pairs
            for c in after[b] & before[a]
            if c > b or (case.directed and a < c < b)
        ]
    assert sorted(map(turned, found)) == sorted(map(turned, expected))


@oracle
def diameter(case):
    if case.is_small:
        expected = case.numbered_links.diameter() if case.nodes else 0
    else:
        # igraph searches from every vertex.
        method = networkit.distance.Diameter(case.for_networkit(), networkit.distance.DiameterAlgo.EXACT)
        expected, _ = method.run().getDiameter()
    assert case.run(graphq.diameter) == [(expected,)]


@oracle
def summary(case):
    graph, links, nodes = case.numbered, case.numbered_links, len(case.nodes)
    sizes = links.connected_components().sizes()
    both_ways = graph if case.directed else graph.as_directed().simplify(loops=False)
    expected = {
        "vertices": nodes,
        "edges": graph.ecount(),
        "self_loops": sum(graph.is_loop()),
        "isolated": graph.degree().count(0),
        "mean_degree": 2 * graph.ecount() / nodes if nodes else math.nan,
        "density": graph.density() if nodes > 1 else 0,
        "reciprocity": sum(both_ways.is_mutual(loops=False)) / both_ways.ecount()
        if case.lightest
        else math.nan,
        "components": len(sizes),
        "largest_component": max(sizes, default=0),
        "triangles": len(links.list_triangles()),
        "transitivity": links.transitivity_undirected("zero"),
        "assortativity": both_ways.assortativity_degree(),
    }
    found = dict(graphq.summary(case.graph, **case.options))
    assert_close(found, expected)
