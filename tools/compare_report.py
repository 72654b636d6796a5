"""The table and the chart of a comparison."""

import math
from html import escape
from statistics import geometric_mean, median
from typing import Any

Cell = dict[str, Any]

GRAPHQ = "graphq"
GAP = "GAP"
GAP_REORDERED = "GAP, our order"
COLOURS = {"kronecker": "#0072b2", "uniform": "#e69f00", "grid": "#009e73"}


def speedup(cell: Cell, other: str) -> float:
    """How many times as long `other` took as graphq."""
    return float(median(cell["seconds"][other]) / median(cell["seconds"][GRAPHQ]))


def kernel_cells(cells: list[Cell]) -> list[Cell]:
    """Without the whole-process rows, which no mean includes."""
    return [cell for cell in cells if "machine" in cell]


def machine(cells: list[Cell]) -> str:
    found = kernel_cells(cells)[0]["machine"]
    return f"{found['processor']}, {found['instruction_set']}, {found['threads']} threads"


def tables(cells: list[Cell]) -> str:
    """One table for the peers, and one for graphq's other settings if any were timed."""
    others = list(dict.fromkeys(name for cell in cells for name in cell["seconds"] if name != GRAPHQ))
    groups = [[name for name in others if name.startswith(GRAPHQ) == ours] for ours in (False, True)]
    caption = f"Median seconds, and in brackets how many times graphq's that is. {machine(cells)}.\n"
    return "\n".join([caption, *(table(cells, group) for group in groups if group)])


def table(cells: list[Cell], others: list[str]) -> str:
    def entry(cell: Cell, name: str) -> str:
        if name not in cell["seconds"]:
            return ""
        ratio = f" ({speedup(cell, name):.2f}×)" if name != GRAPHQ else ""
        return f"{median(cell['seconds'][name]):.3g}{ratio}"

    def mean(name: str) -> str:
        ratios = [speedup(cell, name) for cell in kernel_cells(cells) if name in cell["seconds"]]
        return f"**{geometric_mean(ratios):.2f}×**"

    def row(cell: Cell) -> list[str]:
        return [
            f"{cell['kind']} {cell['scale']}",
            cell["kernel"],
            *(entry(cell, name) for name in [GRAPHQ, *others]),
        ]

    rows = [["Graph", "Kernel", GRAPHQ, *others], ["---", "---", *["--:"] * (1 + len(others))]]
    rows += map(row, kernel_cells(cells))
    rows.append(["**Geometric mean**", "", "", *map(mean, others)])
    rows += (row(cell) for cell in cells if "machine" not in cell and others[0] in cell["seconds"])
    return "".join(f"| {' | '.join(entries)} |\n" for entries in rows)


def chart(cells: list[Cell]) -> str:
    """A bar for each cell, from the line where graphq and GAP are level, on a logarithmic axis."""
    width, left, right, top, bar, gap = 720, 110, 60, 78, 16, 14
    cells = kernel_cells(cells)
    kernels = list(dict.fromkeys(cell["kernel"] for cell in cells))
    kinds = list(dict.fromkeys(cell["kind"] for cell in cells))
    ratios = [speedup(cell, GAP) for cell in cells]
    low, high = math.floor(math.log2(min(*ratios, 1))), math.ceil(math.log2(max(*ratios, 2)))
    group = len(kinds) * bar + gap
    bottom = top + len(kernels) * group

    def x(ratio: float) -> float:
        return left + (math.log2(ratio) - low) / (high - low) * (width - left - right)

    def text(at_x: float, at_y: float, words: str, style: str = "") -> str:
        return f'<text x="{at_x:.1f}" y="{at_y:.1f}" {style}>{escape(words)}</text>'

    def box(at_x: float, at_y: float, across: float, down: float, colour: str) -> str:
        return (
            f'<rect x="{at_x:.1f}" y="{at_y:.1f}" width="{across:.1f}" height="{down:.1f}" fill="{colour}"/>'
        )

    title = f"graphq's speed over GAP: geometric mean {geometric_mean(ratios):.1f}×"
    shapes = [
        box(0, 0, width, bottom + 28, "white"),
        text(16, 24, title, 'font-size="16" font-weight="bold"'),
    ]
    shapes.append(text(16, 42, machine(cells), 'fill="#555"'))
    for index, kind in enumerate(kinds):
        shapes += [
            box(left + 100 * index, 54, 11, 11, COLOURS[kind]),
            text(left + 100 * index + 16, 64, kind),
        ]
    for power in range(low, high + 1):
        shapes.append(box(x(2**power) - 0.5, top - 4, 1, bottom - top, "#ddd" if power else "#333"))
        shapes.append(text(x(2**power), bottom + 14, f"{2**power:g}×", 'text-anchor="middle"'))
    for index, kernel in enumerate(kernels):
        shapes.append(
            text(left - 10, top + index * group + (group - gap) / 2 + 4, kernel, 'text-anchor="end"')
        )
    for cell, ratio in zip(cells, ratios, strict=True):
        y = top + kernels.index(cell["kernel"]) * group + kinds.index(cell["kind"]) * bar
        start, end = sorted([x(1), x(ratio)])
        shapes += [
            box(start, y, end - start, bar - 2, COLOURS[cell["kind"]]),
            text(end + 5, y + 11, f"{ratio:.1f}×"),
        ]
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 28}" width="{width}"'
    return "\n".join([f'<svg {frame} font-family="sans-serif" font-size="12">', *shapes, "</svg>\n"])
