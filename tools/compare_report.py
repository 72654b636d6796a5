"""The table and the chart of a comparison."""

from statistics import geometric_mean, median
from typing import Any

from ratio_chart import Bar, panel, svg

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
    return markdown_table(rows)


def markdown_table(rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(entries)} |\n" for entries in rows)


def chart(cells: list[Cell]) -> str:
    cells = kernel_cells(cells)
    bars = [Bar(cell["kernel"], cell["kind"], speedup(cell, GAP)) for cell in cells]
    title = f"graphq's speed over GAP: geometric mean {geometric_mean(bar.ratio for bar in bars):.1f}×"
    return svg([panel(title, machine(cells), bars, COLOURS)])
