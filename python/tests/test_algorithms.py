"""The bundled programs agree with networkx and igraph."""

import networkx as nx
import pytest
from cases import ALL_GRAPHS, DATASETS, MADE, REAL, Case, case_of, weighted
from oracles import ORACLES, assert_close

import graphq


@pytest.mark.parametrize("graph", [*MADE, *DATASETS])
@pytest.mark.parametrize("program", ORACLES)
def test_on_small_graphs(program, graph):
    ORACLES[program](case_of(graph))


USUAL = {
    "rome": ORACLES.keys() - {"eigenvector", "louvain", "leiden"},
    "routers": ORACLES.keys() - {"louvain", "leiden"},
    "stanford": {"eigenvector", "betweenness", "biconnected_components"},
    "cora": {"topological_order", "distances"},
    "marvel": {"matching"},
    "astro": {"core_numbers"},
    "enron": {"articulation_points"},
}

# The references would take minutes, or the rows would be millions.
TOO_LARGE = {
    "marvel": {"truss_numbers"},
    "astro": {"truss_numbers"},
    "enron": {"truss_numbers", "cycles"},
    "slashdot": {"truss_numbers", "cycles"},
}


def programs_for(graph):
    if ALL_GRAPHS:
        return sorted(ORACLES.keys() - TOO_LARGE.get(graph, set()))
    return sorted(USUAL.get(graph, []))


@pytest.mark.parametrize(("program", "graph"), [(it, graph) for graph in REAL for it in programs_for(graph)])
def test_on_real_graphs(program, graph):
    ORACLES[program](case_of(graph))


@pytest.mark.parametrize("program", ORACLES)
def test_without_kernels(program):
    ORACLES[program](Case.of_networkx(MADE["tangled-directed"](), specialize=False))


@pytest.mark.parametrize("program", ["betweenness", "leiden", "core_numbers", "spanning_forest"])
def test_on_a_cluster(program):
    ORACLES[program](Case.of_networkx(MADE["both-ways"](), nodes=2))


def test_similarity_is_what_networkx_predicts_links_by():
    theirs = nx.les_miserables_graph()
    for measure, predict in [("jaccard", nx.jaccard_coefficient), ("adamic-adar", nx.adamic_adar_index)]:
        found = {(a, b): score for a, b, score in graphq.similarity(theirs, measure=measure, top=100)}
        pairs = [(a, b) for a in theirs for b in theirs if a != b]
        assert_close(found, {(a, b): score for a, b, score in predict(theirs, pairs) if score})


def test_the_summary_has_the_measures_of_networkx():
    for theirs in [nx.les_miserables_graph(), MADE["directed"]()]:
        found = dict(graphq.summary(theirs))
        assert found["density"] == pytest.approx(nx.density(theirs))
        assert found["transitivity"] == pytest.approx(nx.transitivity(theirs.to_undirected()))
        assert found["assortativity"] == pytest.approx(nx.degree_assortativity_coefficient(theirs))
        assert found["reciprocity"] == pytest.approx(nx.overall_reciprocity(theirs.to_directed()))


def test_betweenness_survives_more_paths_than_a_double_can_count():
    diamonds = [(at + a, at + b) for at in range(0, 3300, 3) for a, b in [(0, 1), (0, 2), (1, 3), (2, 3)]]
    graph = graphq.Graph([*diamonds, (3300, 0)])
    ((source,),) = graphq.sample(graph, samples=1)
    scores = dict(graphq.betweenness(graph, samples=1))
    # All that lies beyond the source's own diamond is reached through the end of it.
    joint = source - source % 3 + 3
    assert scores[joint] / 3301 == pytest.approx(3301 - (4 if source % 3 == 0 else 2))


def test_searches_start_from_the_nearest_of_several_sources():
    theirs, sources = weighted(nx.gnm_random_graph(60, 150, 7, directed=True), 7), [3, 14, 15]
    assert dict(graphq.sssp(theirs, sources)) == nx.multi_source_dijkstra_path_length(theirs, sources)
    assert dict(graphq.bfs(theirs, sources)) == nx.multi_source_dijkstra_path_length(
        theirs, sources, weight=None
    )
    ranks = nx.pagerank(
        theirs, personalization=dict.fromkeys(sources, 1), weight=None, tol=1e-12, max_iter=1000
    )
    assert_close(dict(graphq.personalized_pagerank(theirs, sources)), ranks, 1e-5)
