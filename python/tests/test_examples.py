"""The examples, each against another way to its answer, and the Python in the manual."""

import ast
import doctest
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from conftest import ROOT, Script, python
from IPython.core.interactiveshell import InteractiveShell

from graphq import _backticks

EXAMPLES = ROOT / "python/examples"
NOVEL, CLUB = nx.les_miserables_graph(), nx.karate_club_graph()
HOPS = nx.floyd_warshall_numpy(CLUB, weight=None)


def output(example: str) -> list[list[str]]:
    finished = python("-m", "graphq", EXAMPLES / example)
    assert finished.returncode == 0, finished.stderr
    return [line.split("\t") for line in finished.stdout.splitlines()]


def test_shortest_paths() -> None:
    lengths = nx.shortest_path_length(NOVEL, "Valjean", weight=lambda _, __, edge: 1 / edge["weight"])
    found = {name: float(length) for name, length in output("shortest_paths.py")}
    assert found == pytest.approx(lengths, abs=1e-6)


def test_pagerank() -> None:
    ranks = nx.pagerank(NOVEL, weight=None, tol=1e-10)
    assert {name: float(rank) for name, rank in output("pagerank.py")} == pytest.approx(ranks, abs=1e-5)


def test_kmeans() -> None:
    centers = HOPS[[0, 33]]
    for _ in range(10):
        nearest = ((HOPS[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1)
        centers = np.array([HOPS[nearest == cluster].mean(axis=0) for cluster in (0, 1)])
    assert [int(cluster) for _, cluster, _ in output("kmeans.py")] == nearest.tolist()


def test_logistic_regression() -> None:
    features, weights = np.column_stack([np.ones(34), HOPS[0], HOPS[33]]), np.zeros(3)
    labels = np.array([club == "Officer" for _, club in CLUB.nodes("club")])
    for _ in range(101):
        chances = 1 / (1 + np.exp(-features @ weights))
        weights += (labels - chances) @ features / 34
    assert [float(row[2]) for row in output("logistic_regression.py")] == pytest.approx(chances, abs=1e-6)


def test_the_backtick_examples_pass_the_linter(tmp_path: Path) -> None:
    for path in EXAMPLES.glob("*.py"):
        translated = ast.unparse(_backticks.parse(path.read_text(encoding="utf-8"), path.name))
        (tmp_path / path.name).write_text(translated, encoding="utf-8")
    # Translating loses the layout, and a rule's `$name` may be no variable.
    arguments = ["--isolated", "--select", "B,F,SIM,UP", "--ignore", "B023,F821"]
    finished = python("-m", "ruff", "check", *arguments, cwd=tmp_path)
    assert finished.returncode == 0, finished.stdout


def test_the_picture_shows_every_shortest_chain(tmp_path: Path) -> None:
    assert python(EXAMPLES / "connections.py", tmp_path / "picture.svg").returncode == 0
    picture = ElementTree.parse(tmp_path / "picture.svg")
    chains = list(nx.all_shortest_paths(NOVEL, "Napoleon", "Mabeuf"))
    assert {text.text for text in picture.findall("{*}text")} == {name for chain in chains for name in chain}
    assert len(picture.findall("{*}path")) == len(
        {tie for chain in chains for tie in nx.utils.pairwise(chain)}
    )
    assert (tmp_path / "picture.svg").read_text() == (ROOT / "docs/connections.svg").read_text()


def blocks(language: str) -> list[str]:
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    fence = re.compile(rf"^```{language}\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    found = [block for page in pages for block in fence.findall(page.read_text(encoding="utf-8"))]
    assert found
    return found


def test_the_manuals_sessions(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)
    session = doctest.DocTestParser().get_doctest("\n".join(blocks("pycon")), {}, "manual", None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session).failed == 0


@pytest.mark.parametrize("source", blocks("python"), ids=lambda source: source.splitlines()[-1][:30])
def test_the_manuals_scripts(source: str, script: Script, tmp_path: Path) -> None:
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    finished = script(source)
    assert finished.returncode == 0 and finished.stdout, finished.stderr


def test_the_manuals_cells(shell: InteractiveShell) -> None:
    results = [shell.run_cell(cell) for cell in blocks("ipython")]
    assert all(result.success for result in results) and results[-1].result
