"""The bundled programs as functions: their signatures, what they take, and what they refuse."""

import inspect
import os
import pty
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, python

import graphq
from graphq._command import launcher

CLUB = nx.karate_club_graph()
CHAIN = [("a", "b"), ("b", "c"), ("c", "d")]


def test_the_functions_are_those_of_the_rule_files(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    import python_functions

    written = python_functions.MODULE.read_text(encoding="utf-8")
    assert written == python_functions.module(launcher()), "run tools/python_functions.py"
    assert {name.replace("-", "_") for name in graphq.algorithms()} <= set(graphq.__all__)


def test_a_function_shows_its_defaults_and_its_meaning():
    parameters = inspect.signature(graphq.distances).parameters
    assert list(parameters) == ["graph", "sources", "targets", "cutoff", "options"]
    assert inspect.signature(graphq.betweenness).parameters["seed"].default == 0
    for words in ["resolution: Higher gives", "Cost: ", "`Community(vertex, community)`"]:
        assert words in graphq.leiden.__doc__
    with pytest.raises(TypeError, match=r"core_numbers\(\) got an unexpected keyword argument 'seed'"):
        graphq.core_numbers(CHAIN, seed=1)


def test_a_type_checker_sees_the_signatures(tmp_path):
    calls = ["graphq.leiden([], resolution=2, threads=1).head()", "graphq.leiden([], resolution='2')"]
    (tmp_path / "script.py").write_text("\n".join(["import graphq", *calls]))
    (tmp_path / "graphq").symlink_to(ROOT / "python/graphq")
    flags = ["--strict", "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
    said = python("-m", "mypy", *flags, "script.py", cwd=tmp_path).stdout
    assert said.startswith('script.py:3: error: Argument "resolution"') and "Found 1 error" in said


@pytest.mark.parametrize(
    "sources",
    [
        ["a", "c"],
        ("a", "c"),
        {"a", "c"},
        {"a": 1, "c": 2}.keys(),
        nx.Graph([("a", "c")]).nodes,
        np.array(["a", "c"]),
        pd.Series(["a", "c"], name="start"),
        pd.DataFrame({"note": [1, 2], "vertex": ["a", "c"]}),
        graphq.sample([("a", "c")]),
        graphq.sample([("a", "c")]).to_arrow(),
        graphq.sample([("a", "c")]).to_polars(),
    ],
    ids=lambda sources: type(sources).__name__,
)
def test_vertices_come_in_any_collection(sources):
    assert dict(graphq.bfs(CHAIN, sources)) == {"a": 0, "b": 1, "c": 0, "d": 1}
    assert sorted(graphq.distances(CHAIN, sources, "d")) == [("a", "d", 3), ("c", "d", 1)]


def test_one_vertex_needs_no_list_and_a_path_is_a_file(tmp_path):
    assert dict(graphq.bfs([("ab", "c")], "ab")) == {"ab": 0, "c": 1}
    assert list(graphq.distances([(1, 2)], np.int64(1), range(2, 3))) == [(1, 2, 1)]
    (tmp_path / "sources.csv").write_text("vertex\nc\n")
    assert sorted(graphq.distances(CHAIN, tmp_path / "sources.csv")) == [("c", "c", 0), ("c", "d", 1)]


def test_no_targets_are_not_taken_for_all():
    with pytest.raises(graphq.DataError, match="empty"):
        graphq.distances(CHAIN, "a", [])
    with pytest.raises(graphq.Error, match="no vertex"):
        graphq.distances(CHAIN, ["a", "z"])


def test_nodes_of_networkx_stand_for_their_ids():
    grid = graphq.Graph(nx.grid_2d_graph(2, 3))
    for depths in [graphq.bfs(grid, [(0, 0), (1, 2)]), graphq.run("bfs", grid, source=[(0, 0), (1, 2)])]:
        assert sorted(depths["depth"]) == [0, 0, 1, 1, 1, 1]
    assert list(graphq.distances(grid, (0, 0), [(1, 2)])) == [("(0, 0)", "(1, 2)", 3)]
    assert len(graphq.route(grid, (0, 0), (1, 2))) == 4
    halves = {node: node[0] for node in grid.nodes().values()}
    assert list(graphq.modularity(grid, halves)) == [(pytest.approx(4 / 7 - 1 / 2),)]
    assert dict(graphq.bfs(nx.Graph([(1, "a"), ("a", 2)]), [1, 2])) == {"1": 0, "a": 1, "2": 0}


def test_communities_come_in_any_form(tmp_path):
    novel = nx.les_miserables_graph()
    table = graphq.leiden(novel)
    numbers = {name: number for number, name in enumerate(novel)}
    labels = {vertex: numbers[community] for vertex, community in table}
    groups = [{vertex for vertex in labels if labels[vertex] == label} for label in set(labels.values())]
    frame = pd.DataFrame({"community": labels.values(), "size": 1, "vertex": labels.keys()})
    table.save(tmp_path / "communities.csv")
    forms = [table, table.to_arrow(), table.to_polars(), labels, labels.items(), groups, pd.Series(labels)]
    for form in [*forms, frame, frame.set_index("vertex"), tmp_path / "communities.csv"]:
        assert list(graphq.modularity(novel, form)) == [
            (pytest.approx(nx.community.modularity(novel, groups)),)
        ]
    assert len(graphq.modularity(novel, graphq.components(novel))) == 1


@pytest.mark.parametrize(
    ("communities", "complaint"),
    [
        ({"a": 0, "b": 0, "c": 1}, "d is in no community"),
        ([{"a", "b"}, {"b", "c", "d"}], "b is in several"),
        ({"a": 0, "b": 0, "c": 1, "d": None}, "label of 'd' is None"),
        ({"a": 0, "b": 0, "c": 1, "d": 1, "z": 1}, "z"),
        (pd.Series([0, 0, 1, None], list("abcd"), "Int64"), "label of 'd' is <NA>"),
        ([0, 0, 1, 1], "give a dict"),
        (pd.DataFrame({"a": [1], "b": [2], "c": [3]}), "expected the columns vertex, community"),
    ],
)
def test_communities_must_be_a_partition(communities, complaint):
    with pytest.raises(graphq.Error, match=complaint):
        graphq.modularity(CHAIN, communities)


def test_a_program_on_tables_takes_no_graph():
    points = pd.DataFrame({"id": ["a", "b", "c"], "feature": "x", "value": [0.0, 1.0, 9.0]})
    assert dict(graphq.kmeans(points, k=2)) == {"a": 0, "b": 0, "c": 1}


REFUSED = {
    "sample": {"samples": -1},
    "betweenness": {"samples": -1},
    "weighted_betweenness": {"samples": -1},
    "edge_betweenness": {"samples": -1},
    "closeness": {"samples": -1},
    "eigenvector": {"iterations": -1, "tolerance": 0.0},
    "katz": {"alpha": -0.1, "beta": 0.0, "iterations": 0, "tolerance": 0.0},
    "hits": {"iterations": -1, "tolerance": -1.0},
    "louvain": {"resolution": -1.0, "seed": 0.5},
    "leiden": {"resolution": -1.0, "rounds": 0, "seed": "a"},
    "modularity": {"resolution": -1.0},
    "similarity": {"measure": "dice", "top": 0},
    "random_walks": {"length": -1, "walks": 0, "p": 0.0, "q": -1.0},
    "distances": {"cutoff": -1.0},
    "routes": {"k": 0},
    "cycles": {"length": 0},
}

NEEDED = {"modularity": [dict.fromkeys("abcd", 0)], "distances": ["a"], "routes": ["a", "d"]}


@pytest.mark.parametrize(
    ("program", "name"), [(program, name) for program in REFUSED for name in REFUSED[program]]
)
def test_a_parameter_out_of_range_is_refused(program, name):
    with pytest.raises(graphq.Error, match=f"`{name}`"):
        getattr(graphq, program)(CHAIN, *NEEDED.get(program, []), **{name: REFUSED[program][name]})


@pytest.mark.parametrize("program", ["weighted_betweenness", "louvain", "leiden", "modularity", "routes"])
def test_a_negative_weight_is_refused(program):
    with pytest.raises(graphq.Error, match="weights"):
        getattr(graphq, program)([("a", "b", 1), ("b", "c", -2), ("c", "d", 1)], *NEEDED.get(program, []))


def test_a_katz_series_that_diverges_is_refused():
    with pytest.raises(graphq.Error, match="does not converge"):
        graphq.katz(CLUB, alpha=0.5)


SLOW_LOOP = """
import time, graphq
rules = "T(int pass:iter, int x). T(0, 0). for t in range(8) { T($t+1, y) :- T($t, x), y = $f(x). }"
graphq.run(rules, f=graphq.returns(int)(lambda x: time.sleep(0.1) or x + 1))
"""


def test_progress_is_shown_on_a_terminal_and_then_wiped():
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown:
        subprocess.run([sys.executable, "-c", SLOW_LOOP], stderr=terminal, check=True, timeout=120)
        os.write(terminal, b"end")
        text = b""
        while not text.endswith(b"end"):
            text += shown.read(4096)
        os.close(terminal)
    lines = [line for line in text.split(b"\r") if line]
    assert lines[0].startswith(b"graphq: pass ") and lines[-2].isspace()
    assert python("-c", SLOW_LOOP).stderr == ""
