#!/usr/bin/env python3
"""Runs networkx's own tests of its algorithms with graphq as the back end, on every core.

What graphq lacks falls back to networkx, so this also counts the tests in which graphq answered a call.
A few tests call one function on thousands of tiny graphs, each of which compiles its own plan. So after
`--calls` of them, which a parametrized test's cases share, networkx takes the rest.
"""

import argparse
import math
import multiprocessing
import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any

os.environ |= {"NETWORKX_TEST_BACKEND": "graphq", "NETWORKX_FALLBACK_TO_NX": "True"}
# The workers already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import networkx as nx  # noqa: E402
import pytest  # noqa: E402

from graphq_networkx import interface  # noqa: E402
from graphq_networkx.functions import FUNCTIONS  # noqa: E402

PACKAGE = Path(nx.__file__).parent

NEXT_MODULE = multiprocessing.get_context("fork").Value("i", 0)


class Worker:
    """A pytest plugin that takes one test module at a time, and counts."""

    def __init__(self, most_calls: int) -> None:
        self.most_calls = self.allowed = most_calls
        self.counts: Counter[str] = Counter()
        self.answered: Counter[str] = Counter()
        self.functions: set[str] = set()
        can_run = interface.can_run
        interface.can_run = lambda name, args, kwargs: (
            not 0 < self.allowed <= self.answered[name] and can_run(name, args, kwargs)
        )
        for name in FUNCTIONS:
            setattr(interface, name, self.watched(name, getattr(interface, name)))

    def watched(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                result = function(*args, **kwargs)
            except NotImplementedError:
                raise
            except Exception:
                self.answered[name] += 1
                raise
            self.answered[name] += 1
            return result

        return call

    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed:
            # pytest's own loop reports the errors of collection.
            return None
        modules = [list(items) for _, items in groupby(session.items, lambda item: item.path)]
        while (number := claim()) < len(modules):
            cases = Counter(item.nodeid.partition("[")[0] for item in modules[number])
            for item, following in zip_longest(modules[number], modules[number][1:]):
                self.allowed = math.ceil(self.most_calls / cases[item.nodeid.partition("[")[0]])
                self.answered.clear()
                session.ihook.pytest_runtest_protocol(item=item, nextitem=following)
                self.counts["reached"] += bool(self.answered)
                self.functions.update(self.answered)
        return True

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        self.counts.update({outcome: len(reports) for outcome, reports in terminalreporter.stats.items()})


def claim() -> int:
    with NEXT_MODULE.get_lock():
        NEXT_MODULE.value += 1
        return int(NEXT_MODULE.value) - 1


def work(arguments: list[str], most_calls: int) -> tuple[int, Counter[str], set[str]]:
    worker = Worker(most_calls)
    # This project's own settings, such as warnings as errors, are not for networkx's tests.
    settings = ["-c", os.devnull, f"--rootdir={PACKAGE}", f"--confcutdir={PACKAGE}", "-p", "no:cacheprovider"]
    status = pytest.main([*settings, "-qq", "--disable-warnings", "--tb=short", *arguments], [worker])
    sys.stdout.flush()
    return status, worker.counts, worker.functions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("paths", nargs="*", default=["."], help="within networkx/algorithms; by default all")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 8))
    parser.add_argument("--calls", type=int, default=100, help="of one function in one test; 0 for no limit")
    options, others = parser.parse_known_args()
    if "graphq" not in nx.config.backends:
        sys.exit("networkx does not find graphq's entry points; install the package, as tools/test does")
    arguments, started = [*others, *(str(PACKAGE / "algorithms" / it) for it in options.paths)], time.time()
    # Leaving this block ends the workers, even after Ctrl-C.
    with multiprocessing.get_context("fork").Pool(options.jobs) as pool:
        outcomes = pool.starmap(work, [(arguments, options.calls)] * options.jobs, chunksize=1)
    statuses, counts, functions = zip(*outcomes, strict=True)
    total: Counter[str] = sum(counts, Counter())
    failed, used = total["failed"] + total["error"], len(set().union(*functions))
    print(
        f"networkx {nx.__version__}: {total['passed']} tests passed, {failed} failed, "
        f"{total['xfailed']} failed as expected and {total['skipped']} were skipped, "
        f"in {time.time() - started:.0f} s\n"
        f"{total['reached']} reached graphq, in {used} of its {len(FUNCTIONS)} functions"
    )
    sys.exit(max(statuses) or not total["reached"])


if __name__ == "__main__":
    main()
