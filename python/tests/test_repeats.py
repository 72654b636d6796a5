"""Three equal payments stay three, or the program is refused."""

import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT

import graphq

PAYMENTS = [(1, 2, 5), (1, 2, 5), (1, 2, 5), (1, 2, 7), (1, 3, 10), (3, 3, 1), (3, 3, 1)]
PAID = "Paid(long a, long b, long x)."
EDGE = "Edge(long a, long b, long x)."
EVERY_EDGE = "Edge(long a, long b, long x) multiset."
COUNT = "e = scan(Edge); n = select count(*), sum(weight) from e; dump(n);"


def refused() -> Any:
    return pytest.raises(graphq.DataError, match="repeated rows")


@pytest.fixture
def paid(engine: graphq.Engine) -> graphq.Engine:
    engine.run(f"{PAID} Out(long a, long n). Mean(Avg x). Copy(long a, long b). Bag(long x) multiset.")
    engine.load("Paid", PAYMENTS)
    return engine


@pytest.mark.parametrize(
    "rules",
    [
        "Out(a, $inc(1)) :- Paid(a, _, _).",
        "Mean($avg(x)) :- Paid(_, _, x).",
        "Copy(2, 30). Out(a, $sum(fee)) :- Paid(a, b, _), Copy(b, fee).",
        "Paid(9, 9, 9). Out(a, $inc(1)) :- Paid(a, _, _).",
        "Paid(b, a, x) :- Paid(a, b, x). Out(a, $sum(x)) :- Paid(a, _, x).",
        "Bag(x) :- Paid(_, _, x).",
        "for t in range(2) { Bag(x) :- Paid(_, _, x). } Out(0, $inc(1)) :- Bag(_). clear Bag.",
    ],
)
def test_a_rule_that_repeats_would_change_is_refused(paid: graphq.Engine, rules: str) -> None:
    with refused():
        paid.run(rules)
    paid.load("Paid", [], repeats="merge")
    paid.run(rules)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("Out(a, $min(x)) :- Paid(a, _, x).", [(1, 5), (3, 1)]),
        ("Copy(a, b) :- Paid(a, b, _). Out(a, $inc(1)) :- Copy(a, _).", [(1, 2), (3, 1)]),
        ("Out(a, b) :- Paid(a, b, _); :- Out(a, c), Paid(c, b, _).", [(1, 2), (1, 3), (3, 3)]),
        ("Copy(2, 0). Copy(3, 0). Out(0, $sum(a)) :- Copy(a, _), !Paid(a, _, _).", [(0, 2)]),
        ("clear Paid. Paid(1, 2, 5). Out(a, $sum(x)) :- Paid(a, _, x).", [(1, 5)]),
    ],
)
def test_other_rules_need_no_choice(paid: graphq.Engine, rules: str, expected: list[tuple[int, int]]) -> None:
    assert sorted(paid.query(rules)) == expected


def test_rows_that_later_rules_add_leave_the_repeats(paid: graphq.Engine) -> None:
    paid.run("Paid(1, 2, 5). Paid(9, 9, 9).")
    assert sorted(paid.table("Paid")) == [*PAYMENTS, (9, 9, 9)]
    with refused():
        paid.run("Out(a, $inc(1)) :- Paid(a, _, _).")


def test_a_later_load_adds_repeats_and_can_make_the_choice(paid: graphq.Engine) -> None:
    paid.load("Paid", [(1, 3, 10)])
    assert len(paid.table("Paid")) == 8
    paid.load("Paid", [(1, 2, 5)], repeats="sum")
    assert sorted(paid.query("Out(a, $sum(x)) :- Paid(a, _, x).")) == [(1, 47), (3, 2)]


@pytest.mark.parametrize(
    "hand_over", [lambda table: table, list, graphq.Table.to_pandas, graphq.Table.to_arrow]
)
def test_a_table_is_handed_back_whole(paid: graphq.Engine, hand_over: Callable[[Any], Any]) -> None:
    total = "Paid(long a, long b, long x) multiset. Total(long x). Total($sum(x)) :- Paid(_, _, x)."
    for table, expected in [(paid.table("Paid"), 34), (paid.query("Paid(1, 2, x)"), 22)]:
        assert list(graphq.run(total, inputs={"Paid": hand_over(table)})) == [(expected,)]


def test_arrays_and_passes_keep_their_repeats(engine: graphq.Engine) -> None:
    engine.run("Step(int pass:iter, double[] x).")
    engine.load("Step", [(0, [1.5]), (0, [1.5])])
    assert len(engine.table("Step")) == 2
    engine.run("Step(1, x) :- Step(0, x). Step(2, x) :- Step(1, x).")
    assert [number for number, _ in engine.table("Step").sorted("pass")] == [1, 2]


def test_a_used_program_counts_as_its_user_does(tmp_path: Path) -> None:
    (tmp_path / "total.dl").write_text(f"{PAID} Total(long x). Total($sum(x)) :- Paid(_, _, x).")
    use = f'use "{(tmp_path / "total.dl").as_posix()}".'
    with refused():
        graphq.run(f"{PAID} {use}", inputs={"Paid": PAYMENTS})
    assert list(graphq.run(f"{PAID[:-1]} multiset. {use}", inputs={"Paid": PAYMENTS})) == [(34,)]


def test_edges_without_weights_stay_distinct_pairs() -> None:
    degree = "Edge(long a, long b). Out(long a, int n). Out(a, $inc(1)) :- Edge(a, _)."
    pairs = [(a, b) for a, b, _ in PAYMENTS]
    for table in [graphq.run(degree, PAYMENTS), graphq.run(degree, inputs={"Edge": pairs})]:
        assert sorted(table) == [(1, 2), (3, 1)]
    assert sorted(graphq.run(degree.replace("b).", "b) multiset.", 1), PAYMENTS)) == [(1, 5), (3, 2)]
    assert list(graphq.run("n = select count(*) from scan(Edge) e; dump(n);", pairs)) == [(3,)]
    assert dict(graphq.run("pagerank", PAYMENTS)) == pytest.approx(dict(graphq.run("pagerank", set(pairs))))


@pytest.mark.parametrize("settings", [{}, {"specialize": False}, {"nodes": 2}])
def test_weighted_edges_are_all_counted_or_refused(settings: dict[str, Any]) -> None:
    engine = graphq.Engine(PAYMENTS, **settings)
    assert list(engine.query(COUNT)) == [(7, 34)]
    count = "Out(long a, long n). Out(a, $inc(1)) :- Edge(a, _, _)."
    with refused():
        engine.run(f"{EDGE} {count}")
    assert sorted(engine.query(f"{EVERY_EDGE} {count}")) == [(1, 5), (3, 2)]


def test_the_view_of_the_edges_shows_each_repeat() -> None:
    engine = graphq.Engine(PAYMENTS)
    engine.run("Edge(String a, String b, double x).")
    spelled = [(str(a), str(b), x) for a, b, x in PAYMENTS]
    assert sorted(engine.table("Edge")) == sorted(engine.query("Edge(a, b, x)")) == spelled


def test_repeats_that_change_nothing_leave_the_kernel_its_graph() -> None:
    least = "m = select dst, min(weight) from scan(Edge) e; dump(m);"
    assert "repeated" in graphq.explain(COUNT, PAYMENTS)
    assert graphq.explain(least, PAYMENTS) == graphq.explain(least, set(PAYMENTS))


def test_the_store_and_an_export_keep_repeats(tmp_path: Path) -> None:
    exported = tmp_path / "all.csv"
    graphq.Engine(PAYMENTS, store=tmp_path).run(
        f'e = scan(Edge); store(e, Pay); export(e, "{exported.as_posix()}");'
    )
    assert list(graphq.Engine(store=tmp_path).query(COUNT.replace("Edge", "Pay"))) == [(7, 34)]
    assert list(graphq.run(COUNT, exported)) == [(7, 34)]


@pytest.mark.parametrize("undirected", [False, True])
@pytest.mark.parametrize("ending", ["csr", "tsv", "csv.gz", "parquet", "mtx", "gr"])
def test_every_format_keeps_repeats(tmp_path: Path, ending: str, undirected: bool) -> None:
    draw = random.Random(1).randint
    rows = [(draw(1, 12), draw(1, 12), draw(1, 2)) for _ in range(400)]
    expected = Counter(rows + [(b, a, x) for a, b, x in rows if undirected and a != b])
    graphq.Graph(rows, undirected=undirected).save(tmp_path / "first.csr")
    graphq.Graph(tmp_path / "first.csr").save(path := tmp_path / f"second.{ending}")
    assert Counter(graphq.run(f"{EVERY_EDGE} ?- Edge(a, b, x).", path)) == expected

    totals: Counter[tuple[int, int]] = Counter()
    for a, b, x in expected.elements():
        totals[a, b] += x
    summed = graphq.run(f"{EDGE} ?- Edge(a, b, x).", graphq.Graph(path, repeats="sum"))
    assert {(a, b): x for a, b, x in summed} == totals


def test_a_stored_graph_fills_a_table_with_every_row(paid: graphq.Engine, tmp_path: Path) -> None:
    paid.table("Paid").save(tmp_path / "paid.csr")
    paid.run("Again(long a, long b, long x).")
    paid.load("Again", tmp_path / "paid.csr", repeats="sum")
    assert sorted(paid.table("Again")) == PAYMENTS


def test_metis_refuses_to_lose_repeats(tmp_path: Path) -> None:
    with pytest.raises(graphq.DataError, match="repeated edges"):
        graphq.Graph([(1, 2), (1, 2), (2, 3)], undirected=True).save(tmp_path / "a.graph")


def test_an_undirected_graph_may_be_listed_both_ways(tmp_path: Path) -> None:
    once = [(1, 2), (2, 3), (3, 3)]
    both = [*once, (2, 1), (3, 2)]
    for rows, listed in [(both, once), (once * 2, sorted(once * 2))]:
        graphq.Graph(rows, undirected=True).save(tmp_path / "a.e")
        assert [
            tuple(map(int, line.split())) for line in (tmp_path / "a.e").read_text().splitlines()
        ] == listed

    # With weights, the two rows may be two payments.
    weighted = graphq.Graph([(a, b, 5) for a, b in both], undirected=True)
    with pytest.raises(graphq.DataError, match="both ways"):
        graphq.run(COUNT, weighted)
    assert dict(graphq.run("sssp", weighted, source=1)) == {1: 0, 2: 5, 3: 10}


def test_a_file_without_the_counts_is_not_counted() -> None:
    path = ROOT / "tests/frozen/u16.csr"
    for program in [COUNT, "e = scan(Edge); store(e, Pay);", f"{EVERY_EDGE} ?- Edge(a, b, x)."]:
        with refused():
            graphq.run(program, path)
        graphq.run(program, graphq.Graph(path, repeats="merge"))
    assert len(graphq.run(f"{EDGE} ?- Edge(a, b, x).", path)) == 3


def test_text_that_runs_again_keeps_the_loaded_repeats(paid: graphq.Engine) -> None:
    for _ in range(2):
        paid.run(f"{PAID} Paid(9, 9, 9).")
        paid.query("Paid(8, 8, 8).")
        assert [row for row in sorted(paid.table("Paid")) if row[0] < 8] == PAYMENTS
        with refused():
            paid.query("Out(a, $inc(1)) :- Paid(a, _, _).")
    paid.load("Paid", [], repeats="sum")
    paid.run(f"{PAID} Paid(9, 9, 9).")
    assert sorted(paid.table("Paid")) == [*PAYMENTS, (9, 9, 9)]


def test_edges_that_a_rule_adds_to_keep_their_repeats() -> None:
    for declaration in [EDGE, EVERY_EDGE]:
        engine = graphq.Engine(PAYMENTS)
        engine.run(f"{declaration} Edge(2, 1, 4).")
        assert sorted(engine.table("Edge")) == sorted([*PAYMENTS, (2, 1, 4)])
        assert sorted(engine.query("use degrees.")) == [(1, 2, 1), (2, 1, 1), (3, 1, 2)]
    with refused():
        graphq.run(f"{EDGE} Edge(2, 1, 4). use weighted-pagerank.", PAYMENTS)
