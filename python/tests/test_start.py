"""PageRank and Leiden from an earlier result."""

import networkx as nx
import pandas as pd
import pytest

import graphq

BEFORE = nx.gnm_random_graph(60, 200, seed=1, directed=True)


def test_the_ranks_are_those_of_a_fresh_start_after_the_graph_has_changed():
    after = BEFORE.copy()
    after.remove_node(3)
    after.add_edges_from([(0, 60), (60, 1)])
    earlier = graphq.pagerank(BEFORE)
    for start in (earlier, dict(earlier), pd.Series(dict(earlier)), earlier.to_pandas(), {0: 5, 1: 0}):
        ranks = dict(graphq.pagerank(after, start=start))
        assert ranks == pytest.approx(nx.pagerank(after, tol=1e-12), abs=1e-5)


def test_one_pass_from_the_answer_is_the_answer():
    answer = nx.pagerank(BEFORE, tol=1e-12)
    scaled = {vertex: 7 * rank for vertex, rank in answer.items()}
    assert dict(graphq.pagerank(BEFORE, start=scaled, iterations=1)) == pytest.approx(answer, rel=1e-5)
    assert dict(graphq.pagerank(BEFORE, iterations=1)) != pytest.approx(answer, rel=1e-2)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({1: -1.0}, "rank of 1 .* not negative"),
        ({1: float("inf")}, "must be finite"),
        ([(1, 0.5), (1, 0.25)], "several ranks for 1"),
        ({1: 0.0}, "no vertex of the graph"),
        ({99: 1.0}, "no vertex of the graph"),
    ],
)
def test_a_start_that_is_no_ranking_is_refused(start, message):
    with pytest.raises(graphq.Error, match=message):
        graphq.pagerank(BEFORE, start=start)


def test_the_plan_has_no_trace_of_a_start_that_is_left_out():
    assert "Guess" in graphq.explain("pagerank", BEFORE, inputs={"Start": [(1, 1.0)]})
    plan = graphq.explain("pagerank", BEFORE)
    assert not any(table in plan for table in ("Start", "Given", "Guess"))


def test_leiden_keeps_the_communities_that_it_starts_from_where_none_are_better():
    ring = nx.cycle_graph(24)
    for shift in range(3):
        start = {vertex: f"arc {(vertex + shift) % 24 // 4}" for vertex in ring}
        least = {vertex: min(v for v in ring if start[v] == start[vertex]) for vertex in ring}
        assert dict(graphq.leiden(ring, start=start)) == least


def test_leiden_starts_from_a_result_after_the_graph_has_changed():
    before = nx.ring_of_cliques(5, 5)
    earlier = graphq.leiden(before)
    after = before.copy()
    after.remove_node(0)
    after.remove_edges_from(list(after.edges(7)))
    after.add_edges_from((25, vertex) for vertex in range(10, 15))
    assert dict(graphq.leiden(after, start=earlier, rounds=1)) == dict(graphq.leiden(after))
