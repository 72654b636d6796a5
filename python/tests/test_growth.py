"""Work that must not grow faster than its result, told by rows and rounds."""

import random
from typing import Any

import pytest

import graphq

LEAVES = 100
STAR = [(0, leaf, 1.0 + leaf % 2) for leaf in range(1, LEAVES + 1)] + [(1, 1, 2.0)]

STEPS = ["R(a, m), {e}(m, b)", "{e}(a, m), R(m, b)", "R(a, m), {e}(b, m)", "R(a, m), R(m, b)"]
EDGES = {
    "Edge": "Edge(int a, int b).",
    "Weighted": "Edge(int a, int b, double w). Weighted(int a, int b). Weighted(a, b) :- Edge(a, b, _).",
    "Heavy": "Edge(int a, int b, double w). Heavy(int a, int b). Heavy(a, b) :- Edge(a, b, w), w > 1.",
    "Apart": "Edge(int a, int b). Apart(int a, int b). Apart(a, b) :- Edge(a, b), a != b.",
    "Link": "Edge(int a, int b). Link(int a, int b). Link(a, b) :- Edge(a, b); :- Edge(b, a).",
}
READERS = ["R(1, v), x = 0", "R(v, 1), x = 0", "R(v, v), x = 0", "R(v, x), R(x, v)"]


@pytest.mark.parametrize("undirected", [False, True])
@pytest.mark.parametrize("edges", EDGES)
def test_reachability_lists_no_pairs_that_are_not_read(edges: str, undirected: bool) -> None:
    # One edge more keeps the directed graph from being found symmetric.
    both_ways = [*STAR, *((b, a, w) for a, b, w in STAR), (0, -1, 1.0)]
    graph = graphq.Graph(STAR, undirected=True) if undirected else graphq.Graph(both_ways)
    for step in STEPS if undirected else [step for step in STEPS if "(b, m)" not in step]:
        for reader in READERS:
            program = f"""{EDGES[edges]} R(int a, int b). Found(int v, int x).
                R(a, b) :- {edges}(a, b); :- {step.format(e=edges)}.  Found(v, $min(x)) :- {reader}.
                drop R. drop {edges}."""
            engine, plain = graphq.Engine(graph), graphq.Engine(graph, specialize=False)
            operators = engine.run(program).stats["operators"]
            assert max(operator["rows"] for operator in operators) < 5 * LEAVES, program
            assert sorted(engine.table("Found")) == sorted(plain.query(program))


def test_the_least_vertex_two_steps_away_is_found_once_for_each_neighbour() -> None:
    engine = graphq.Engine(graphq.Graph(STAR, undirected=True))
    program = "Edge(int a, int b). T(int a, int m, int b). T(a, m, $min(b)) :- Edge(a, m), Edge(b, m)."
    assert "spmv min" in engine.explain(program)


def weighted_shapes() -> dict[str, list[tuple[int, int, Any]]]:
    chance = random.Random(1)
    spread = [chance.randrange(1, 10**7) for _ in range(4000)]
    return {
        "star": [(0, leaf, weight) for leaf, weight in enumerate(spread, 1)],
        "mostly light": [(0, leaf, weight if leaf % 3 == 0 else 1) for leaf, weight in enumerate(spread, 1)],
        "fractions": [(0, leaf, 0.001 if leaf % 3 else weight / 7) for leaf, weight in enumerate(spread, 1)],
        "mesh": [
            (v, chance.randrange(4000), w if v % 3 == 0 else 1)
            for w in spread * 3
            for v in [chance.randrange(4000)]
        ],
    }


@pytest.mark.parametrize("shape", weighted_shapes())
def test_a_search_on_a_cluster_takes_few_rounds(shape: str) -> None:
    graph = graphq.Graph(weighted_shapes()[shape])
    engine, source = graphq.Engine(graph, nodes=3), weighted_shapes()[shape][0][0]
    report = engine.run("sssp", source=source)
    assert report.stats["traffic"]["rounds"] < 400
    assert sorted(engine.table("Distance")) == sorted(graphq.run("sssp", graph, source=source))
