"""The table and the chart of the comparison."""

import math
from statistics import geometric_mean

from compare_report import COLOURS, markdown_table
from ratio_chart import Bar, panel, svg

from .cell import Cell, Result, Role
from .graphs import REAL
from .jobs import JOBS

HEADINGS: dict[Role, str] = {
    "specialist": "Best specialist",
    "library": "Fastest library",
    "control": "Specialist, our order",
}
ANSWERS = {job.name: job.answer for job in JOBS}


def figure(number: float) -> str:
    """Three digits, or a whole number."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def milliseconds(result: Result) -> str:
    return "failed" if result.failure else f"{'> ' * (not result.seconds)}{figure(1000 * result.time)}"


def speedup(cell: Cell, role: Role) -> Bar | None:
    """A run that passed its limit gives a bound. There is none if neither side finished, or one failed."""
    ours, theirs = cell.best("graphq"), cell.best(role)
    if not (ours and theirs and (ours.seconds or theirs.seconds)) or ours.failure or theirs.failure:
        return None
    if not theirs.time:
        # It was quicker than its clock can show.
        return None
    ratio = theirs.time / ours.time
    bound = "< " if not ours.seconds else "> " if not theirs.seconds else ""
    digits = f"{ratio:.2g}" if ratio < 0.995 else f"{ratio:.1f}" if ratio < 10 else f"{ratio:,.0f}"
    return Bar(cell.job, cell.kind, ratio, f"{bound}{digits}×")


def speedups(cells: list[Cell], role: Role) -> list[Bar]:
    return [bar for cell in cells if (bar := speedup(cell, role))]


def mean(bars: list[Bar]) -> str:
    return f"{geometric_mean(bar.ratio for bar in bars):.2f}×"


def disagreeing(cell: Cell) -> list[Result]:
    """The peers whose answer is not graphq's, where only one is right."""
    answer, ours = ANSWERS[cell.job], cell.best("graphq")
    if not answer or answer.tolerance is None or not ours or ours.answer is None:
        return []
    return [
        result
        for result in cell.results
        if result.answer is not None
        and not math.isclose(result.answer, ours.answer, rel_tol=answer.tolerance, abs_tol=1e-9)
    ]


def remark(cell: Cell, shown: list[Result | None]) -> str:
    answer = ANSWERS[cell.job]
    if answer and answer.tolerance is None:
        qualities = (figure(each.answer) if each and each.answer is not None else "–" for each in shown)
        return f"{answer.name} {' / '.join(qualities)}"
    differing = ", ".join(result.name for result in disagreeing(cell))
    return f"**{answer.name} differs** from {differing}" if answer and differing else ""


def row(cell: Cell, roles: list[Role]) -> list[str]:
    def peer(role: Role) -> list[str]:
        best, bar = cell.best(role), speedup(cell, role)
        ratio = "" if not bar else f"**{bar.note}**" if bar.ratio < 1 else bar.note
        return [f"{milliseconds(best)} {best.name}" if best else "", ratio]

    shown = [cell.best("graphq"), cell.best("specialist"), cell.best("library")]
    memory = (f"{each.memory / 2**20:,.0f}" if each and each.memory is not None else "–" for each in shown)
    times = [milliseconds(shown[0]) if shown[0] else "", *(entry for role in roles for entry in peer(role))]
    return [cell.job, cell.graph, *times, " / ".join(memory), remark(cell, shown)]


def verdict(cells: list[Cell], role: Role) -> str:
    entered, bars = [cell for cell in cells if cell.best(role)], speedups(cells, role)
    unrated = f" {len(entered) - len(bars)} more have no ratio." * (len(entered) > len(bars))
    losses = sum(bar.ratio < 1 for bar in bars)
    stopped = sum(bar.note.startswith("<") for bar in bars)
    bound = f" graphq was stopped in {stopped}, so the mean is too high." * bool(stopped)
    counts = f"over {len(bars)} cells, of which graphq loses {losses}.{bound}{unrated}"
    return f"- {HEADINGS[role]}: the geometric mean is **{mean(bars)}** {counts}\n"


def table(cells: list[Cell], processor: str) -> str:
    roles = [role for role in HEADINGS if any(cell.best(role) for cell in cells)]
    peers = [heading for role in roles for heading in (f"{HEADINGS[role]}, ms", "Ratio")]
    rows = [["Job", "Graph", "graphq, ms", *peers, "Memory, MiB", "Quality"]]
    rows.append(["---", "---", *["--:"] * (len(peers) + 2), "---"])
    rows += (row(cell, roles) for cell in cells)
    verdicts = "".join(verdict(cells, role) for role in roles if speedups(cells, role))
    return f"{machine(cells, processor)}.\n\n{verdicts}\n{markdown_table(rows)}"


def machine(cells: list[Cell], processor: str) -> str:
    return f"{processor}, {' or '.join(map(str, sorted({cell.threads for cell in cells})))} threads"


def chart(cells: list[Cell], processor: str) -> str | None:
    colours = COLOURS | {REAL: "#cc79a7"}
    panels = [
        panel(f"{title}: geometric mean {mean(bars)}", machine(cells, processor), bars, colours, 520, 150, 12)
        for title, bars in [
            ("Speed over the best specialist", speedups(cells, "specialist")),
            ("Speed over the fastest library", speedups(cells, "library")),
        ]
        if bars
    ]
    return svg(panels) if panels else None
