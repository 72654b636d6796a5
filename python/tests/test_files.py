"""No result replaces a file that it was read from, or depends on one once it is finished."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import python

import graphq

EDGES = "1 2\n2 3\n"


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("g.txt").write_text(EDGES)


def test_nothing_is_saved_over_what_it_was_read_from(monkeypatch: pytest.MonkeyPatch) -> None:
    pairs = graphq.run("T(int a, int b). ?- T(a, b).", inputs={"T": "g.txt"})
    results: list[graphq.Table | graphq.Graph] = [
        graphq.Graph("g.txt"),
        graphq.Graph(pairs),
        graphq.run("degrees", "g.txt").sorted().head(),
        graphq.run("x = scan(T); dump(x);", inputs={"T": pairs}),
        graphq.run("T(long a, long b). ?- T(a, b).", inputs={"T": graphq.Graph("g.txt")}),
        graphq.run('T(String s). T(s) :- s = $read("g" + $ending).', ending=".txt"),
    ]
    os.mkdir("inner")
    monkeypatch.chdir("inner")
    os.symlink("../g.txt", "link.txt")
    for result in results:
        for name in ("../g.txt", "link.txt"):
            with pytest.raises(graphq.FileError, match="is read from that file"):
                result.save(name)
        result.save("g.txt")
    assert Path("../g.txt").read_text() == EDGES


def test_a_table_answers_only_for_its_own_files(engine: graphq.Engine) -> None:
    engine.run("A(int a, int b). B(int b). C(int c).")
    engine.load("A", "g.txt")
    engine.run("B(b) :- A(_, b).")
    engine.run("C(7).")
    with pytest.raises(graphq.FileError):
        engine.table("B").save("g.txt")
    engine.table("C").save("g.txt")
    assert Path("g.txt").read_text() == "c\n7\n"


@pytest.mark.parametrize("name", ["f'old{n}'", "3 * n"])
@pytest.mark.parametrize("damage", ["os.truncate('a.csr', 0)", "open('a.csr', 'r+b').write(b'x' * size)"])
def test_results_outlive_their_graph_file(name: str, damage: str, tmp_path: Path) -> None:
    script = f"""
import os, graphq
ids = [{name} for n in range(20_000)]
graphq.Graph([(a, b, 0.1 * len(str(a))) for a, b in zip(ids, ids[1:])]).save("a.csr")
size = os.path.getsize("a.csr")
engine, filled = graphq.Engine("a.csr"), graphq.Engine()
tables = [engine.query("bfs", source=ids[0]), engine.query("components")]
engine.run("Edge(vertex a, vertex b, double w). Copy(vertex a, vertex b, double w).")
engine.run("Copy(a, b, w) :- Edge(a, b, w).")
tables += [engine.query("Edge(a, b, w)"), engine.table("Edge"), engine.table("Copy")]
arrays, arrows = [table.to_numpy() for table in tables], [table.to_arrow() for table in tables]
filled.run(f"T({{tables[0].types[0]}} a, {{tables[0].types[0]}} b, double w) multiset.")
filled.load("T", graphq.Graph("a.csr"))
engine.bind_graph([(ids[0], ids[1])])

def everything():
    kept = [*tables, engine.table("Copy"), filled.table("T")]
    columns = [column.tolist() for table in arrays for column in table.values()]
    return [list(table.sorted()) for table in kept], columns, [table.to_pylist() for table in arrows]

before = everything()
{damage}
print(everything() == before, len(before[0][-2]))
"""
    done = python("-c", script, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "True 19999\n"), done.stderr


def test_another_graph_of_the_same_length_and_time_is_noticed() -> None:
    graphq.Graph([(1, 2, 5)]).save("a.csr")
    graphq.Graph([(1, 2, 6)]).save("b.csr")
    shutil.copystat("a.csr", "b.csr")
    graph = graphq.Graph("a.csr")
    shutil.copy2("b.csr", "a.csr")
    with pytest.raises(graphq.DataError, match="changed while it was open"):
        graphq.run("sssp", graph, source=1)
