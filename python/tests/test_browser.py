"""The page that `draw` writes, in Chromium. Without one on the PATH these are skipped."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

import graphq

MARKUP = ["<script>", "</script><script>window.broken = 1</script>", "<b>bold</b>", "]]>", "<!--", "&amp;\"'"]
EDGES = [("hub", id_) for id_ in MARKUP] + [("Zürich", "hub"), ("Zürich", "bell\a"), ("far", "away")]

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        assert "GRAPHQ_REQUIRE_BROWSER" not in os.environ, "there is no Chromium"
        pytest.skip("there is no Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-sync"])


@pytest.fixture
def blank(browser: Browser) -> Iterator[Page]:
    """A page that must raise no error, and ask for nothing but one file."""
    page = browser.new_page(viewport={"width": 1200, "height": 800}, offline=True)
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert page.evaluate("window.broken") is None
    page.close()
    assert not faults and [url.split(":")[0] for url in requests] == ["file"]


@pytest.fixture
def page(blank: Page, tmp_path: Path) -> Page:
    kinds = {"hub": "<i>kind</i>", "far": "lonely"}
    graphq.Graph(EDGES).draw(tmp_path / "page.html", color=kinds, title="</title><b>")
    blank.goto((tmp_path / "page.html").as_uri())
    expect(blank.locator("#labels text")).to_have_count(11)
    return blank


def hub(page: Page) -> tuple[float, float, float]:
    """The centre and width of the largest disc, once the page has been drawn again."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box = page.locator(".vertices circle").last.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, box["width"]


def test_markup_is_shown_as_text(page: Page) -> None:
    labels = set(page.locator("#labels text").all_text_contents())
    assert labels >= {id_ for id_ in MARKUP if len(id_) < 30} | {"bell\\u0007"}
    assert page.title() == "</title><b>"
    assert "<i>kind</i>" in page.locator(".legend").text_content()
    for id_ in MARKUP:
        page.fill("#search", id_)
        page.press("#search", "Enter")
        expect(page.locator("#tooltip div").first).to_have_text(id_)
    assert page.locator("b, i").count() == 0 and page.locator("script").count() == 2


def test_hover_tells_of_a_vertex_and_a_click_keeps_it(page: Page) -> None:
    x, y, _ = hub(page)
    page.mouse.move(x, y)
    expect(page.locator("#tooltip div")).to_have_text(["hub", "value: <i>kind</i>", "neighbours: 7"])
    expect(page.locator("#highlight line[marker-end]")).to_have_count(7)
    page.mouse.move(1100, 700)
    expect(page.locator("#tooltip")).to_be_hidden()

    page.mouse.click(x, y)
    page.mouse.move(1100, 700)
    hub(page)
    expect(page.locator("#tooltip")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#highlight line")).to_have_count(0)


def test_pan_zoom_and_fit(page: Page) -> None:
    x, y, width = hub(page)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 80, y - 50, steps=4)
    page.mouse.up()
    assert hub(page) == pytest.approx((x + 80, y - 50, width), abs=1)

    page.mouse.wheel(0, -400)
    page.wait_for_function("scale => view.scale > scale", arg=page.evaluate("view.fitted"))
    *center, zoomed = hub(page)
    assert center == pytest.approx([x + 80, y - 50], abs=3) and zoomed > 2 * width
    page.click("#zoom-out")
    assert hub(page)[2] < zoomed
    page.click("#fit")
    assert hub(page) == pytest.approx((x, y, width), abs=1)


def test_search_ignores_case_and_accents_and_reads_properties(page: Page) -> None:
    for typed, found in [("ZURI", ["Zürich"]), ("lonely", ["far"]), ("nowhere", [])]:
        page.fill("#search", typed)
        expect(page.locator("#found")).to_have_text(f"{len(found)} found")
        expect(page.locator("#matches button")).to_have_text(found)
        expect(page.locator("#highlight circle")).to_have_count(len(found))
    page.fill("#search", "hub")
    page.click("#matches button")
    canvas = page.locator("#canvas").bounding_box()
    assert hub(page)[:2] == pytest.approx((canvas["width"] / 2, canvas["height"] / 2), abs=1)


def test_a_notebooks_frame_works_and_so_does_an_empty_graph(blank: Page, tmp_path: Path) -> None:
    graphs = [graphq.Graph(EDGES), graphq.Graph.from_edges([], [])]
    frames = "".join(graph.draw(interactive=True)._repr_html_() for graph in graphs)
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{frames}", encoding="utf-8")
    blank.goto((tmp_path / "notebook.html").as_uri())
    for at, count in enumerate([2, 0]):
        frame = blank.locator("iframe").nth(at).content_frame
        frame.locator("#search").fill("<script>")
        expect(frame.locator("#found")).to_have_text(f"{count} found")
