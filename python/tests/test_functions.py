"""Python functions in rules."""

import functools
import math
import threading
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest

import graphq
from graphq import returns


def results(types: str, body: str, function: Any) -> list[tuple[Any, ...]]:
    """The rows of `T(types)`, whose columns are called as in `body`, with `n` from 0 to 2."""
    names = ", ".join(column.split()[1] for column in types.split(", "))
    return sorted(graphq.run(f"T({types}). T({names}) :- n = $range(0, 3), {body}.", f=function))


def test_scalars_tuples_and_lists() -> None:
    assert results("double y", "y = $f(n * n)", returns(float)(math.sqrt)) == [(0,), (1,), (2,)]
    assert results("String s", "s = $f()", returns(str)(lambda: "é")) == [("é",)]
    assert results("long y", "y = $f(1)", returns("long")(lambda x: x << 40)) == [(2**40,)]
    assert results("int n", "$f(n)", returns(bool)(lambda n: n > 1)) == [(2,)]
    pair = returns(int, list[str])(lambda n: (n, ["a"] * n))
    assert results("int a, String[] b", "(a, b) = $f(n)", pair) == [(0, []), (1, ["a"]), (2, ["a", "a"])]


def test_a_generator_gives_a_match_for_each_item() -> None:
    @returns(int, str)
    def below(n: int) -> Iterator[tuple[int, str]]:
        for smaller in range(n):
            yield smaller, "x" * n

    assert results("int a, String b", "(a, b) = $f(n)", below) == [(0, "x"), (0, "xx"), (1, "xx")]
    assert results("int a", "a = $f(n)", returns(int, generator=True)(range)) == [(0,), (1,)]
    assert results("String a", "a = $f(0)", returns(str, generator=True)(range)) == []


@pytest.mark.parametrize("batch", [False, True])
def test_an_aggregate_folds_each_group_and_folds_again(engine: graphq.Engine, batch: bool) -> None:
    plus = returns(int, batch=batch)(lambda stored, new: stored + new)
    engine.run("Sum(int key, int total).")
    for _ in range(2):
        engine.run("Sum(k, $plus(n)) :- n = $range(0, 100), k = n / 99.", plus=plus)
    assert sorted(engine.table("Sum")) == [(0, 2 * sum(range(99))), (1, 2 * 99)]


def test_a_batch_function_gets_arrays_of_many_rows() -> None:
    sizes = []

    @returns(np.int64, float, batch=True)
    def both(numbers: Any, words: Any) -> tuple[Any, Any]:
        sizes.append(len(numbers))
        return numbers[::-1][::-1] * 2, [len(word) for word in words]

    program = 'T(long a, double b). T(a, b) :- n = $range(0, 10000), (a, b) = $both(n, "ab").'
    assert sorted(graphq.run(program, both=both)) == [(2 * n, 2) for n in range(10_000)]
    assert max(sizes) > 1000


def test_any_callable_can_be_declared() -> None:
    class Scale:
        factor = 3

        @returns(int)
        def apply(self, n: int) -> int:
            return n * self.factor

    cached = functools.cache(Scale().apply)
    for function in [Scale().apply, cached]:
        assert results("int y", "y = $f(n)", function) == [(0,), (3,), (6,)]
    assert cached.cache_info().misses == 3 and Scale().apply(2) == 6


def test_a_function_can_be_replaced(engine: graphq.Engine) -> None:
    program = "T(double x). clear T. T(x) :- x = $f()."
    for expected in [1, 2, 2.5]:
        engine.register(returns(type(expected))(functools.partial(abs, expected)), "f")
        assert list(engine.query(program)) == [(expected,)]


@pytest.mark.parametrize("kind", [KeyError, StopIteration, KeyboardInterrupt, SystemExit])
def test_an_exception_comes_back_with_its_traceback(engine: graphq.Engine, kind: type[BaseException]) -> None:
    @engine.register
    @returns(int)
    def fussy(n: int) -> int:
        if n == 30_000:
            raise kind("not this one")
        return n

    engine.run("T(int x). T(-1).")
    with pytest.raises(kind, match="not this one") as caught:
        engine.run("T(y) :- n = $range(0, 50000), y = $fussy(n).")
    shown = "".join(traceback.format_exception(caught.value))
    assert "in fussy" in shown and ("<rules>:1:" in shown) == issubclass(kind, Exception)
    assert sorted(engine.query("T(y) :- y = $fussy(1).")) == [(-1,), (1,)]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (returns(int)(lambda n: None), r"the result of \$f: a value is missing"),
        (returns(int)(lambda n: 0.5), "0.5 does not fit"),
        (returns(int)(lambda n: 2**40), "does not fit the type int"),
        (returns(int)(lambda n: "1"), "cannot be read as int"),
        (returns(int, batch=True)(lambda n: n[1:]), "2 values for 3 rows"),
        (returns(int, int)(lambda n: (1, 2, 3)), "not a tuple of 2"),
    ],
)
def test_a_wrong_result_is_refused(function: Any, message: str) -> None:
    with pytest.raises(graphq.EvaluationError, match=message):
        results("int a", "(a, b) = $f(n)" if "tuple" in message else "a = $f(n)", function)


def test_a_function_needs_a_type_and_a_name_of_its_own(engine: graphq.Engine) -> None:
    with pytest.raises(graphq.UsageError, match="@returns"):
        engine.register(abs)
    with pytest.raises(graphq.UsageError, match="but not"):
        returns(dict)
    with pytest.raises(graphq.ProgramError, match="`integer` is not a type"):
        engine.register(returns("integer")(abs))
    for name in ["split", "avg"]:
        with pytest.raises(graphq.ProgramError, match="built-in"):
            engine.register(returns(int)(abs), name)


def test_a_function_runs_on_the_callers_thread_and_may_use_graphq() -> None:
    engine = graphq.Engine(threads=1)
    earlier = engine.query("Old(int x). Old(x) :- x = $range(0, 10000).")

    @returns(int)
    def nested(n: int) -> int:
        assert threading.current_thread() is threading.main_thread()
        with pytest.raises(graphq.UsageError, match="still running"):
            engine.table("Old")
        return len(graphq.run("bfs", [(0, 1)], source=0)) + len(list(earlier.sorted()))

    assert list(engine.query("T(int x). T(x) :- x = $nested(1).", nested=nested)) == [(10_002,)]
