"""Programs, parameters, back ends and errors."""

import json
import os
import pickle
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import ROOT, python

import graphq

KARATE = ROOT / "datasets/karate.txt"
COMMAND = Path(sysconfig.get_path("scripts")) / "graphq"


def test_text_builds_on_tables_and_a_table_is_a_snapshot(engine: graphq.Engine) -> None:
    engine.run("Edge(int s, int t). Two(int a, int c).")
    engine.load("Edge", [(1, 2), (2, 3), (3, 4)])
    rule = "Two(a, c) :- Edge(a, b), Edge(b, c), a < $limit."
    assert engine.run(rule, limit=2).last_table == "Two"
    before = engine.table("Two")
    engine.run(rule, limit=10)
    assert (list(before), sorted(engine.table("Two"))) == ([(1, 3)], [(1, 3), (2, 4)])
    assert (engine.tables, before.name, before.columns) == (["Edge", "Two"], "Two", ["a", "c"])
    assert list(engine.query("Two($a, c)", a=2)) == [(2, 4)]
    assert list(engine.table("Two").sorted("c", descending=True, limit=1)) == [(2, 4)]


@pytest.mark.parametrize(
    ("ty", "value"),
    [
        ("String", '"). drop T. `\n$x'),
        ("long", 2**40),
        ("int", np.uint8(7)),
        ("double[]", [1.5, 2]),
        ("int[]", [1]),
        ("long[]", [1]),
    ],
)
def test_a_parameter_is_a_value_and_lasts_one_run(engine: graphq.Engine, ty: str, value: object) -> None:
    program = f"T({ty} x). T(x) :- x = $value."
    assert list(engine.query(program, value=value)) == [(value,)]
    with pytest.raises(graphq.ProgramError, match="`value` has no value"):
        engine.run(program)


def test_a_program_is_text_a_file_or_a_bundled_name(tmp_path: Path) -> None:
    path, graph = tmp_path / "my search (2).dl", graphq.Graph(KARATE, undirected=True)
    path.write_text(graphq.algorithms()["bfs"])
    programs: list[str | Path] = ["bfs", path, str(path), path.read_text()]
    assert [len(graphq.run(program, graph, source=0)) for program in programs] == [34] * 4
    with pytest.raises(graphq.FileError, match="the bundled programs are"):
        graphq.run("page-rank", graph)
    with pytest.raises(graphq.ProgramError, match="a statement ends with a dot"):
        graphq.run("T(1)")


def test_a_bundled_program_takes_inputs() -> None:
    points = [(name, "x", x) for name, x in [("a", 0), ("b", 1), ("c", 50)]]
    (_, a), (_, b), (_, c) = graphq.run("kmeans", inputs={"Point": points}, k=2).sorted()
    assert a == b != c


def test_myrial_scans_frames_and_stores_tables(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    program = "t = [from scan(Paid) as p emit p.who, sum(p.amount) as total]; store(t, Total);"
    inputs = {"Paid": {"who": ["ann", "ann", "bo"], "amount": [5, 5, 2]}}
    assert sorted(graphq.run(program, inputs=inputs)) == [("ann", 10), ("bo", 2)]
    assert not os.listdir()
    graphq.Engine(store="kept").run(program, inputs=inputs)
    assert len(graphq.Engine(store="kept").query("t = scan(Total); dump(t);")) == 2


def test_repeated_rows_are_not_summed_unasked(
    engine: graphq.Engine, caplog: pytest.LogCaptureFixture
) -> None:
    engine.run("Paid(int x). Again(int x). Total(int x).")
    engine.load("Paid", [5, 5])
    assert "merged 1 repeated row" in caplog.text
    with pytest.raises(graphq.DataError, match="repeated rows"):
        engine.run("Total($sum(x)) :- Paid(x).")
    engine.load("Again", [5, 5], repeats="sum")
    assert list(engine.query("Total($sum(x)) :- Again(x).")) == [(10,)]


def test_explain_names_the_kernel_and_runs_nothing() -> None:
    engine = graphq.Engine(KARATE)
    assert "propagate" in engine.explain("bfs", source=0) and engine.tables == []
    assert "ran propagate" in engine.explain("bfs", source=0, analyze=True) and engine.tables == []
    assert json.loads(graphq.explain("triangles", KARATE, format="json"))


@pytest.mark.parametrize("is_bound", [True, False])
def test_a_python_loop_reaches_the_kernel(engine: graphq.Engine, is_bound: bool) -> None:
    edges = [(1, 2), (2, 3), (3, 1), (1, 3)]
    engine.run("Edge(int a, int b). Walks(int v, int pass:iter, long n). Walks(1, 0, 1).")
    if is_bound:
        engine.bind_graph(edges)
    else:
        engine.load("Edge", edges)
    rule = "Walks(b, $t+1, $sum(n)) :- Walks(a, $t, n), Edge(a, b)."
    reports = [engine.run(rule, t=t) for t in range(5)]
    for report in reports:
        assert any(ran["name"].startswith("spmv") for ran in report.stats["operators"])
    assert sorted(engine.query("Walks(v, 5, n)")) == [(1, 5, 2), (2, 5, 1), (3, 5, 2)]


def test_a_loop_in_python_or_in_the_rules_keeps_keys_that_have_no_edge() -> None:
    set_up = "Id(int v). Link(int u, int v). Score(int v, int pass:iter, int s). Score(v, 0, 1) :- Id(v)."
    rule = """Score(v, $t+1, $sum(s)) :- Score(v, $t, old), s = $keep * old;
                                      :- Score(u, $t, s), Link(u, v)."""
    for passes in [[(rule, {"t": t}) for t in range(4)], [(f"for t in range(4) {{ {rule} }}", {})]]:
        engine = graphq.Engine()
        engine.run(set_up, inputs={"Id": [1, 2, 3], "Link": [(1, 2), (2, 1)]})
        for text, counter in passes:
            engine.run(text, inputs=None, keep=2, **counter)
        assert sorted(engine.query("Score(v, 4, s)")) == [(1, 4, 81), (2, 4, 81), (3, 4, 16)]


def test_every_back_end_gives_the_same_rows() -> None:
    graph = graphq.Graph(KARATE, undirected=True)
    choices: list[dict[str, Any]] = [{"backend": "cpu", "threads": 1}, {"specialize": False}, {"nodes": 2}]
    if "GRAPHQ_REQUIRE_GPU" in os.environ:
        choices.append({"backend": "gpu"})
    expected = sorted(graphq.run("sssp", graph, source=0))
    for options in choices:
        assert sorted(graphq.Engine(graph, **options).query("sssp", source=0)) == expected


def test_loops_checkpoint_on_a_cluster(tmp_path: Path) -> None:
    engine = graphq.Engine(KARATE, nodes=2, checkpoint=tmp_path, checkpoint_every=0)
    assert engine.run("pagerank", iterations=4, tolerance=0.0).stats["recovery"]["checkpoints"] == 3
    assert not list(tmp_path.iterdir())
    with pytest.raises(graphq.UsageError, match="needs `nodes` or `cluster`"):
        graphq.Engine(checkpoint=tmp_path)
    with pytest.raises(graphq.UsageError, match="cannot be -1 seconds"):
        graphq.Engine(nodes=2, checkpoint=tmp_path, checkpoint_every=-1)


def test_a_cluster_needs_its_key() -> None:
    command = [str(COMMAND), "worker", "--listen", "127.0.0.1:0"]
    right, wrong = "5f" * 32, "7e" * 32
    environment = {**os.environ, "GRAPHQ_CLUSTER_KEY": right}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as worker:
        try:
            assert worker.stdout
            address = worker.stdout.readline().split()[-1]
            assert list(graphq.Engine(KARATE, cluster=[address], key=right).query("triangles")) == [(45,)]
            with pytest.raises(graphq.ClusterError):
                graphq.Engine(KARATE, cluster=address, key=wrong).run("triangles")
        finally:
            worker.kill()


def test_the_command_is_installed_and_starts_its_workers() -> None:
    assert python(COMMAND, "run", "triangles", KARATE, "--nodes", 2).stdout == "count\n45\n"
    assert python("-m", "graphq", "--version").stdout == f"graphq {graphq.__version__}\n"
    assert python(COMMAND, "rum").returncode == 2


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        ("T(x) :- U(x).", graphq.ProgramError),
        ("T(x) :- T(y), x = 1 / (y - 1).", graphq.EvaluationError),
        ('T(1) :- _line = $read("no such file").', graphq.FileError),
    ],
)
def test_an_error_is_the_commands_and_changes_nothing(
    tmp_path: Path, rule: str, kind: type[Exception]
) -> None:
    engine, path = graphq.Engine(), tmp_path / "wrong.dl"
    engine.run("T(int x). T(7).")
    path.write_text(f"T(int x). T(1).\n{rule}")
    with pytest.raises(kind) as caught:
        engine.run(path)
    assert python(COMMAND, "run", path).stderr == f"error: {caught.value}\n"
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), kind)
    assert list(engine.table("T")) == [(7,)]


def test_each_kind_of_failure_has_its_class(engine: graphq.Engine, tmp_path: Path) -> None:
    (tmp_path / "bad.txt").write_text("1 2 3\n4 5 x\n")
    with pytest.raises(graphq.DataError, match="bad.txt:2"):
        graphq.Graph(tmp_path / "bad.txt")
    with pytest.raises(graphq.MemoryLimitError):
        graphq.Engine(memory="1M").run("T(long x). T(0). T(y) :- T(x), y = 2 * x + $range(0, 2).")
    with pytest.raises(graphq.ProgramError, match="no parameter `dumping`"):
        graphq.run("pagerank", KARATE, dumping=0.5)
    with pytest.raises(graphq.ProgramError, match="the parameter `damping`: it is None"):
        graphq.run("pagerank", KARATE, damping=None)
    with pytest.raises(graphq.ProgramError, match="there is no table `T`"):
        engine.table("T")
    wrong: list[dict[str, Any]] = [{"backend": "tpu"}, {"threads": 0}, {"memory": "lots"}, {"nodes": -1}]
    for options in wrong:
        with pytest.raises(graphq.UsageError, match=next(iter(options))):
            graphq.Engine(**options)
    with pytest.raises(graphq.UsageError, match="`header` applies only to a file"):
        engine.load("T", [("a",), (1,)], header=True)
    with pytest.raises(TypeError, match="undirectd"):
        graphq.Graph(KARATE, undirectd=True)  # type: ignore[call-arg]


def test_a_graph_is_saved_and_described(tmp_path: Path) -> None:
    graph = graphq.Graph(KARATE, undirected=True)
    graph.save(tmp_path / "karate.csr")
    assert graphq.Graph(tmp_path / "karate.csr").info == graph.info
    assert repr(graph) == "<graphq.Graph: 34 vertices, 78 edges, undirected, weighted>"


def test_no_other_package_is_needed() -> None:
    folder = Path(graphq.__file__).parents[1]
    program = f"import sys; sys.path.append({str(folder)!r}); import graphq;"
    program += "print(graphq.run('degrees', [(1, 2)]).sorted(), *sys.modules.keys() & {'numpy', 'pyarrow'})"
    finished = subprocess.run([sys.executable, "-IS", "-c", program], capture_output=True, text=True)
    assert finished.stdout.endswith("2 rows\n"), finished.stderr


def test_a_query_gives_the_same_result_each_time() -> None:
    engine = graphq.Engine()
    engine.run("Paid(int amount) multiset. Total(int amount).")
    for least, total in [(0, 12), (0, 12), (6, 7)]:
        text = "Total($sum(x)) :- Paid(x), x > $least."
        assert list(engine.query(text, least=least, inputs={"Paid": [5, 7]})) == [(total,)]


def test_a_program_refuses_and_notes_in_its_own_words(caplog: pytest.LogCaptureFixture) -> None:
    with pytest.raises(graphq.ProgramError, match="between 0 and 1, and is 85"):
        graphq.run("pagerank", [(1, 2)], damping=85)
    graphq.run("pagerank", [(1, 2)], iterations=2)
    assert "did not converge in 2 passes" in caplog.text


def test_device_names_a_gpu_unless_the_program_has_such_a_parameter() -> None:
    with pytest.raises(graphq.Error, match="there is no device 99"):
        graphq.run("triangles", KARATE, device=99)
    with pytest.raises(graphq.Error, match="there is no device 99"):
        graphq.triangles(KARATE, device=99)
    with pytest.raises(graphq.UsageError, match="counts from 0"):
        graphq.Engine(device=-1)
    assert list(graphq.run("Kind(int n). Kind(n) :- n = $device.", device=99)) == [(99,)]
