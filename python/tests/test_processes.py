"""Threads, signals, forks and the interpreter's exit."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Script

import graphq

ENDLESS = "for a in range(2000000000) { for b in range(2000000000) { T($max(y)) :- T(x), y = x + 0. } }"


def test_python_runs_during_a_query_and_ctrl_c_cancels_it(engine: graphq.Engine) -> None:
    engine.run("T(int x). T($max(1)).")
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The signal is sent by Python code, so it comes only if the interpreter's lock is free.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        engine.run(f"T($max(2)). {ENDLESS}")
    assert list(engine.query("T(x)")) == [(1,)]


def test_threads_that_share_an_engine_take_turns(engine: graphq.Engine) -> None:
    def add(n: int) -> list[tuple[int, ...]]:
        report = engine.run("T($n, y) :- y = $f(). ?- T($n, y).", n=n, f=graphq.returns(int)(lambda: -n))
        return list(report.answers[0])

    engine.run("T(int n, int y).")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add, range(40))) == [[(n, -n)] for n in range(40)]
    assert len(engine.table("T")) == 40


def test_graphs_and_tables_cross_a_fork_and_engines_say_that_they_do_not(script: Script) -> None:
    finished = script("""
        import os, sys, graphq

        graph = graphq.Graph.from_edges(range(70_000), range(1, 70_001))
        engine = graphq.Engine([(1, 2)], nodes=2)
        engine.run("degrees")
        depths = graphq.run("bfs", graph, source=0).sorted()
        if os.fork() == 0:
            assert len(list(depths.sorted("depth"))) == len(graphq.run("components", graph)) == 70_001
            try:
                engine.run("degrees")
            except graphq.UsageError as error:
                print(error)
            del engine
            sys.exit()
        assert os.wait()[1] == 0
        print(len(engine.query("degrees")))
    """)
    assert "parent process" in finished.stdout and finished.stdout.endswith("\n2\n"), finished.stderr


def test_the_interpreter_exits_while_daemon_threads_run_queries(script: Script) -> None:
    finished = script(f"""
        import threading, time, graphq

        called = threading.Event()

        @returns(int)
        def busy(n):
            called.set()
            while True:
                time.sleep(0.001)

        for rules, functions in [("T($max(1)). {ENDLESS}", {{}}), ("T(x) :- x = $f(1).", {{"f": busy}})]:
            program = f"T(int x). {{rules}}"
            threading.Thread(target=graphq.run, args=[program], kwargs=functions, daemon=True).start()
        called.wait()

        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        graphq.slow = Slow()
    """)
    assert (finished.returncode, finished.stderr) == (0, "")


def test_a_child_of_a_process_that_used_a_gpu_does_not_wait_for_it(script: Script) -> None:
    finished = script("""
        import os, sys, graphq

        try:
            engine = graphq.Engine([(1, 2), (2, 3)], backend="gpu")
        except graphq.DeviceError:
            sys.exit("no GPU")
        depths = engine.query("bfs", source=1)
        if os.fork() == 0:
            try:
                graphq.Engine([(1, 2)], backend="gpu").query("bfs", source=1)
            except graphq.DeviceError as error:
                print(error)
            print(sorted(depths) == sorted(graphq.run("bfs", [(1, 2), (2, 3)], source=1)))
            del depths, engine
            sys.exit()
        assert os.wait()[1] == 0
        print(len(engine.query("bfs", source=2)))
    """)
    if "no GPU" in finished.stderr:
        pytest.skip("there is no GPU")
    assert "forked" in finished.stdout and finished.stdout.endswith("\nTrue\n2\n"), finished.stderr
