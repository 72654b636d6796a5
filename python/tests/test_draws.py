"""Functions whose arguments are the same for every match, such as random draws."""

import itertools
from collections.abc import Iterator
from typing import Any

import pytest

import graphq

CLIQUE = list(itertools.permutations(range(4), 2))
TABLES = "Node(int v). Edge(int a, int b). T(int k, int x). U(int k, int x)."


def run(rules: str, specialize: bool) -> tuple[list[tuple[Any, ...]], int]:
    """The rows, and the number of calls. `$draw` counts from 1."""
    count = itertools.count(1)

    @graphq.returns(int)
    def draw(*_: int) -> int:
        return next(count)

    @graphq.returns(int)
    def two() -> Iterator[int]:
        yield from [next(count)] * 2

    engine = graphq.Engine(CLIQUE, specialize=specialize)
    engine.register(draw)
    engine.register(two)
    return sorted(engine.query(f"param p = 3. {TABLES} {rules}")), next(count) - 1


@pytest.mark.parametrize("specialize", [False, True])
@pytest.mark.parametrize(
    ("rules", "calls"),
    [
        ("T(k, x) :- Node(k), x = $draw().", 4),
        ("T(k, x) :- x = $draw(1, $p + 1), Node(k).", 4),
        ("T(k, x) :- low = 2, x = $draw(low), k = $range(0, 5).", 5),
        ("T(k, x) :- Node(k), x = $draw() * $draw().", 8),
        ("T(k, x) :- Node(k), x = $draw(); :- Node(k), x = $draw().", 8),
        ("T(k, x) :- Node(k), y = $draw(), y > 0, x = y - y.", 4),
        ("T(k, 0) :- Node(k), $draw() > 0, $draw() > 0.", 8),
        ("T(k, 0) :- Node(k), k == $draw().", 4),
        ("T(k, x) :- Node(k), x = $two().", 4),
        ("U(0, 5). T(k, x) :- Node(k), U(_, p), x = $draw(p).", 4),
        ("U(0, 5). T(v, $sum(x)) :- Node(u), !U(u, 1), Edge(u, v), U(_, p), x = $draw(p).", 12),
        ("T(v, $sum(x)) :- Edge(_, v), x = $draw().", 12),
        ("T(v, $min(x)) :- Edge(v, m), Edge(m, _), x = $draw().", 36),
        ("T(a, $sum(x)) :- Edge(a, b), Edge(b, c), Edge(a, c), x = $draw().", 24),
        ("T(a, $sum(x)) :- Node(a), Node(b), b < a, x = $draw().", 6),
        ("U(k, x) :- Node(k), x = $draw(). T(k, x) :- U(k, x), U(k, y), x == y, Edge(k, _).", 4),
        ("for t in range(3) { T(k, x) :- Node(k), x = $draw(). }", 12),
        ("for t in range(3) { T(k, x) :- Node(k), x = $draw($t). }", 12),
        (
            "for s in range(2) { clear U. for t in range(3) { U(0, x) :- x = $draw(). }T(k, x) :- U(k, x). }",
            6,
        ),
    ],
)
def test_a_draw_is_made_once_for_each_match(rules: str, calls: int, specialize: bool) -> None:
    assert run(rules, specialize)[1] == calls


@pytest.mark.parametrize("specialize", [False, True])
def test_each_match_keeps_its_own_draw(specialize: bool) -> None:
    rows, _ = run("T(k, x) :- Edge(k, _), x = $draw(), x mod 2 == 0.", specialize)
    assert sorted(x for _, x in rows) == [2, 4, 6, 8, 10, 12]
    rows, _ = run("T(v, $sum(x)) :- Edge(_, v), x = $draw().", specialize)
    assert sum(x for _, x in rows) == sum(range(13))
    rows, _ = run("for t in range(3) { T(k, x) :- Node(k), x = $draw(k). }", specialize)
    assert len(rows) == 12
    rows, calls = run("T(v, $min(x)) :- v = 0, x = 0; :- T(u, y), Edge(u, v), x = y + $draw().", specialize)
    assert len({x for _, x in rows}) == 4 and calls >= 12


def test_a_function_that_gives_a_join_its_key_is_called_once_for_each_row() -> None:
    assert run("U(k, k) :- k = $range(0, 500). T(a, b) :- U(a, _), U(b, _), b == $draw(a).", True)[1] <= 1000
