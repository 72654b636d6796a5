"""Rounding and NaN, on every back end."""

import itertools
import math
import operator
import random
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import pytest

import graphq

Edges = list[tuple[int, int, float]]
Run = Callable[..., list[tuple[Any, ...]]]

SETTINGS: dict[str, dict[str, Any]] = {
    "operators": {"backend": "cpu", "specialize": False},
    "kernels": {"backend": "cpu"},
    "gpu": {"backend": "gpu"},
    "cluster": {"backend": "cpu", "nodes": 3},
    "cluster operators": {"backend": "cpu", "nodes": 2, "specialize": False},
}


@pytest.fixture(params=SETTINGS)
def run(request: pytest.FixtureRequest) -> Run:
    """The sorted rows of a program, on a new engine."""
    settings = SETTINGS[request.param]
    try:
        graphq.Engine(**settings)
    except graphq.DeviceError:
        pytest.skip("there is no GPU")
    return lambda program, graph=None, **more: sorted(graphq.Engine(graph, **settings).query(program, **more))


def cycles_that_sum_to_zero(seed: int, vertices: int) -> Edges:
    """Each weight is a difference of two heights, and sometimes a little more, written with two decimals."""
    chance = random.Random(seed)
    heights = [chance.randrange(-900, 900) for _ in range(vertices)]
    pairs = {(v, (v + 1) % vertices) for v in range(vertices)}
    pairs |= {(chance.randrange(vertices), chance.randrange(vertices)) for _ in range(2 * vertices)}
    return [(a, b, (heights[b] - heights[a] + chance.choice([0, 0, 0, 7])) / 100) for a, b in sorted(pairs)]


def exact_distances(edges: Edges, source: int) -> dict[int, Fraction]:
    best = {source: Fraction(0)}
    for _, (a, b, weight) in itertools.product(range(len(edges)), edges):
        if a in best:
            offer = best[a] + Fraction(str(weight))
            best[b] = min(best.get(b, offer), offer)
    return best


SPELLINGS = {
    "bundled": ("paths", 1),
    "longest": (
        """Edge(int a, int b, double w). P(int v, double d, int parent).
           P(v, $max(d), $any(u)) :- v = $source, u = v, d = 0.0; :- P(u, e, _), Edge(u, v, w), d = e - w.""",
        -1,
    ),
    "mutual": (
        """Edge(int a, int b, double w). Via(int a, int b, double d). P(int v, double d, int parent).
           Via(u, v, $min(d)) :- P(u, e, _), Edge(u, v, w), d = w + e.
           P(v, $min(d), $any(u)) :- v = $source, u = v, d = 0.0; :- Via(u, v, d).""",
        1,
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_parents_form_a_tree_over_cycles_that_sum_to_zero(run: Run, spelling: str) -> None:
    program, sign = SPELLINGS[spelling]
    for seed, vertices in enumerate([3, 4, 6, 12, 40]):
        edges = cycles_that_sum_to_zero(seed, vertices)
        weights, exact = {(a, b): w for a, b, w in edges}, exact_distances(edges, 0)
        tree = {v: (sign * d, parent) for v, d, parent in run(program, edges, source=0)}
        assert tree.keys() == exact.keys() and tree[0] == (0, 0)
        for vertex, (distance, parent) in tree.items():
            assert distance == pytest.approx(exact[vertex], abs=1e-12)
            assert vertex == 0 or distance == tree[parent][0] + weights[parent, vertex]
            for _ in tree:
                parent = tree[parent][1]
            assert parent == 0


def test_rounding_on_a_cycle_changes_no_distance(run: Run) -> None:
    edges = [(0, 1, 0.3), (1, 2, 2.0), (2, 1, -2.0), (2, 3, 1.0)]
    assert run("sssp", edges, source=0) == [(0, 0), (1, 0.3), (2, 2.3), (3, 3.3)]
    assert [vertex for _, vertex, _ in run("route", edges, source=0, target=3)] == [0, 1, 2, 3]
    least_parent = """Edge(int a, int b, double w). P(int v, double d, int parent).
        P(v, $min(d), u) :- v = 0, u = 0, d = 0.0; :- P(u, e, _), Edge(u, v, w), d = e + w."""
    assert [parent for _, _, parent in run(least_parent, edges)] == [0, 0, 1, 2]
    narrow = """Edge(int a, int b, double w). P(int v, float d, int parent).
        P(v, $min(d), $any(u)) :- v = 0, u = 0, d = 0f; :- P(u, e, _), Edge(u, v, w), d = (float) (e + w)."""
    assert [parent for _, _, parent in run(narrow, edges)] == [0, 0, 1, 2]


@pytest.mark.parametrize("step", ["D(a, m, x), Edge(m, b, y)", "D(a, m, x), D(m, b, y)"])
def test_all_pairs_settle_over_cycles_that_sum_to_zero(run: Run, step: str) -> None:
    edges = cycles_that_sum_to_zero(9, 10)
    program = f"""Node(int v). Edge(int a, int b, double w). D(int a, int b, double d).
        D(a, b, $min(d)) :- Node(a), b = a, d = 0.0; :- Edge(a, b, d); :- {step}, d = x + y."""
    expected = [d for a in range(10) for _, d in sorted(exact_distances(edges, a).items())]
    assert [d for _, _, d in run(program, edges)] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("back", [-3.0, -2.5, -2 - 1e-12])
def test_a_cycle_that_is_truly_negative_is_refused(run: Run, back: float) -> None:
    with pytest.raises(graphq.EvaluationError, match="cycle"):
        run("sssp", [(0, 1, 0.3), (1, 2, 2.0), (2, 1, back)], source=0)


TERMS = [1e16, 1.0, 1.0, 0.0, -1e16, 1.0, 3e-3, 1e16, 1.0, -1e16]


@pytest.mark.parametrize(
    ("test", "holds"), [("<", operator.lt), ("<=", operator.le), (">", operator.gt), ("!=", operator.ne)]
)
@pytest.mark.parametrize("extra", [0.0, -1e16])
def test_a_sum_over_an_inequality_keeps_its_small_terms(test: str, holds: Any, extra: float) -> None:
    program = f"""T(int t, double x). S(int t, double s).
        S(t, $sum(x)) :- T(t, _), T(u, x), u {test} t; :- T(t, _), x = {extra}."""
    rows = list(enumerate(TERMS))
    expected = [math.fsum([extra, *(x for u, x in rows if holds(u, t))]) for t, _ in rows]
    assert "window" in graphq.Engine().explain(program, inputs={"T": rows})
    assert [s for _, s in sorted(graphq.run(program, inputs={"T": rows}))] == pytest.approx(
        expected, rel=1e-15
    )


@pytest.mark.parametrize("weight", [1e-320, 1e300])
def test_a_regrouped_product_stays_in_range(run: Run, weight: float) -> None:
    program = """Edge(int a, int b, double w). Out(int v, double all).
        Has(int v, double x). Got(int v, double x).
        Out(v, $max(w)) :- Edge(v, _, w).  Has(v, x) :- Out(v, w), x = $Math.min(1.0, 1e200 / w).
        Got(v, $sum(x)) :- Has(u, h), Out(u, all), Edge(u, v, w), x = h * w / all."""
    assert run(program, [(0, 1, weight)]) == [(1, pytest.approx(min(1, 1e200 / weight), rel=1e-9, abs=0))]


# A NaN for each multiple of 5, and otherwise the number.
WITH_NAN = "X(int k, double x). X(k, x) :- k = $range(0, {}), x = (double) k * (k mod 5) / (k mod 5)."


def with_nan(count: int) -> list[float]:
    return [k if k % 5 else math.nan for k in range(count)]


@pytest.mark.parametrize(
    ("test", "holds"), [("<", operator.lt), ("<=", operator.le), (">", operator.gt), (">=", operator.ge)]
)
def test_nan_is_neither_less_nor_greater(run: Run, test: str, holds: Any) -> None:
    numbers, table = with_nan(300), WITH_NAN.format(300)
    passing = [(k,) for k, x in enumerate(numbers) if holds(x, 100)]
    assert run(f"{table} P(int k). P(k) :- X(k, x), x {test} 100.0.") == passing
    pairs = [(a, b) for (a, x), (b, y) in itertools.product(enumerate(numbers), repeat=2) if holds(x, y)]
    assert run(f"{table} P(int a, int b). P(a, b) :- X(a, x), X(b, y), x {test} y.") == pairs
    counts = [(a, len(list(group))) for a, group in itertools.groupby(pairs, operator.itemgetter(0))]
    assert run(f"{table} C(int a, int n). C(a, $inc(1)) :- X(a, x), X(_, y), x {test} y.") == counts


def test_nan_equals_itself_and_nothing_else(run: Run) -> None:
    table = WITH_NAN.format(300)
    others = run(f"{table} C(int a, int n). C(a, $inc(1)) :- X(a, x), X(_, y), x != y.")
    assert others == [(k, 299 if k % 5 else 240) for k in range(300)]
    assert len(run(f"{table} P(int a, int b). P(a, b) :- X(a, x), X(b, y), x == y.")) == 240 + 60 * 60


@pytest.mark.parametrize(("name", "best"), [("min", min), ("max", max)])
@pytest.mark.parametrize("ty", ["float", "double"])
def test_extremes_pass_over_nan(run: Run, name: str, best: Any, ty: str) -> None:
    edges = [(a, b, 1.0) for a in range(1, 12) for b in (20, 21 + a % 5)]
    tables = f"""Node(int v). Edge(int a, int b).
        X(int k, {ty} x). B(int k, {ty} x). W(int k, {ty} x, int from).
        X(k, x) :- Node(k), k < 20, x = ({ty}) k * (k mod 5) / (k mod 5)."""
    groups = {b: [a for a, to, _ in edges if to == b and a % 5] for _, b, _ in edges}
    expected = pytest.approx(
        [best(group, default=math.nan) for _, group in sorted(groups.items())], nan_ok=True
    )
    for rule in (
        f"B(b, ${name}(x)) :- X(a, x), Edge(a, b).",
        f"W(b, ${name}(x), a) :- X(a, x), Edge(a, b).",
        f"B(b, ${name}(x)) :- X(b, x); :- B(a, x), Edge(a, b).",
        f"B(b, ${name}(x)) :- X(b, x); :- B(a, y), Edge(a, b), x = y + 0.",
    ):
        assert [row[1] for row in run(f"{tables} {rule}", edges) if row[0] >= 20] == expected, rule
    pairwise = f"{tables} B(k, y) :- X(k, x), y = ${name}(x, 7f), y == ${name}(7f, x)."
    assert run(pairwise, edges) == [(k, best(k, 7) if k % 5 else 7) for k in range(1, 12)]
    rivals = f"{tables} W(k, ${name}(x), from) :- X(k, x), from = 0; :- X(k, _), x = 7f, from = 1."
    assert [x for _, x, _ in run(rivals, edges)] == [best(k, 7) if k % 5 else 7 for k in range(1, 12)]
    filtered = f"{tables} B(b, $sum(x)) :- X(a, x), Edge(a, b), x > b - 14."
    assert run(filtered, edges) == [(20, 7 + 8 + 9 + 11), (22, 11)]


def test_myrial_has_the_same_rule_for_nan(run: Run) -> None:
    def result(query: str) -> list[tuple[Any, ...]]:
        text = f"""uda top(x) {{ [-1.0 as m]; [case when x > m then x else m end]; }};
            uda most(x) {{ [-1.0 as m]; [greatest(m * 1.0, x)]; }};
            t = [from scan(T) as t emit pow(n, 0.5) as x]; r = {query}; dump(r);"""
        return run(text, inputs={"T": {"n": [4, -1, 9, -1]}})

    assert result("select x from t where x > 2.5") == [(3,)]
    assert result("select min(x), max(x), top(x), most(x) from t") == [(2, 3, 3, 3)]
    assert result("select x from t order by x desc limit 2") == [(2,), (3,)]


def test_nan_is_sorted_last_both_ways() -> None:
    table = graphq.run(WITH_NAN.format(100_000))
    assert [k for k, _ in table.sorted("x", descending=True, limit=2)] == [99_999, 99_998]
    assert [k for k, _ in table.sorted("x", limit=2)] == [1, 2]


def test_a_factorization_that_reaches_nan_is_refused() -> None:
    with pytest.raises(graphq.ProgramError, match="do not settle"):
        graphq.run("collaborative-filtering", [(1, 2, math.inf), (1, 3, 1.0)], iterations=50)
