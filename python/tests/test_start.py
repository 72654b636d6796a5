"""PageRank from an earlier result."""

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
