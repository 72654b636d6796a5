"""`Graph.draw`, with each kind of thing that gives values."""

from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import polars as pl
import pytest
from IPython.core.interactiveshell import InteractiveShell

import graphq

CLUB = nx.karate_club_graph()


def discs(picture: graphq.Picture, attribute: str = "fill") -> dict[str, str]:
    circles = ElementTree.fromstring(picture.to_svg()).iterfind(".//{*}g[@class='vertices']/{*}circle")
    return {circle[0].text: circle.get(attribute) for circle in circles}


def test_a_result_in_any_form_draws_as_its_program_does() -> None:
    graph = graphq.Graph(CLUB)
    result = graphq.leiden(graph)
    frame = result.to_pandas()
    groups = [set(members) for _, members in frame.groupby("community")["vertex"]]
    expected = discs(graph.draw(color="leiden"))
    assert len(set(expected.values())) == len(groups) > 1
    forms = [result, dict(iter(result)), list(result), frame, frame.set_index("vertex")["community"], groups]
    for form in [*forms, frame.set_index("vertex"), pl.DataFrame(result)]:
        assert discs(graph.draw(color=form)) == expected


def test_mappings_are_by_node_and_may_have_gaps() -> None:
    graph = graphq.Graph(nx.grid_2d_graph(2, 2))
    ids = {node: str(id_) for id_, node in graph.nodes().items()}
    values = {(0, 0): 1.5, (0, 1): 6, (1, 0): None, (1, 1): float("nan")}
    picture = graph.draw(color=values, size=values, label={(0, 1): "corner"}, around=(0, 1))
    assert discs(picture) == {ids[0, 0]: "#fde725", ids[0, 1]: "#440154", ids[1, 1]: "#ffffff"}
    radii = discs(picture, "r")
    assert float(radii[ids[0, 1]]) == pytest.approx(2 * float(radii[ids[0, 0]]), abs=0.2)
    assert picture.caption.startswith("The neighbourhood of corner: 3 vertices within 1 hop")


def test_keywords_are_the_programs_parameters() -> None:
    graph = graphq.Graph(CLUB)
    assert len(set(discs(graph.draw(color="leiden", resolution=0.0)).values())) == 1
    with pytest.raises(graphq.ProgramError, match="`colour`"):
        graph.draw(colour="leiden")


def test_a_notebook_shows_the_image_or_the_page(shell: InteractiveShell) -> None:
    graph = graphq.Graph(CLUB)
    formatter = shell.display_formatter
    still, live = (formatter.format(graph.draw(interactive=it))[0] for it in (False, True))
    assert still == {
        "text/plain": "<graphq.Picture: 34 vertices and 78 edges.>",
        "image/svg+xml": graph.draw().to_svg(),
    }
    assert live["text/html"].startswith("<iframe") and "image/svg+xml" in live


def test_saving(tmp_path: Path) -> None:
    picture = graphq.Graph(CLUB).draw(tmp_path / "club.svg", title="Café")
    picture.save(tmp_path / "club.html")
    assert (tmp_path / "club.svg").read_text(encoding="utf-8") == picture.to_svg()
    assert (tmp_path / "club.html").read_text(encoding="utf-8") == picture.to_html()
    with pytest.raises(graphq.DataError, match=r"\.svg or \.html"):
        picture.save(tmp_path / "club.png")


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"hops": 2}, graphq.UsageError, "only with `around`"),
        ({"around": 0, "communities": True}, graphq.UsageError, "not both"),
        ({"max_vertices": 0}, graphq.UsageError, "at least 1"),
        ({"color": "leiden", "scale": "rainbow"}, graphq.UsageError, '"log"'),
        ({"color": [1, 2, 3]}, graphq.DataError, "not this list"),
        ({"color": pd.DataFrame({"vertex": [1]})}, graphq.DataError, "not this DataFrame"),
        ({"color": {"0": 1}}, graphq.DataError, "no value for any vertex"),
        ({"size": {0: "big"}}, graphq.DataError, "needs numbers"),
    ],
)
def test_mistakes(keywords: dict, error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        graphq.Graph(CLUB).draw(**keywords)
