"""Charts of speed ratios: bars from the line where two contenders are level, on a logarithmic axis."""

import math
from html import escape
from typing import NamedTuple

# More powers of two than this would run together on the axis.
MOST_TICKS = 8


class Bar(NamedTuple):
    group: str
    kind: str
    ratio: float
    note: str = ""
    """Replaces the ratio as the bar's label."""


class Panel(NamedTuple):
    width: int
    height: int
    shapes: list[str]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, across: float, down: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{across:.1f}" height="{down:.1f}" fill="{colour}"/>'


def panel(
    title: str,
    caption: str,
    bars: list[Bar],
    colours: dict[str, str],
    width: int = 720,
    left: int = 110,
    thickness: int = 16,
) -> Panel:
    right, top, gap = 60, 78, thickness - 2
    groups = list(dict.fromkeys(bar.group for bar in bars))
    kinds = list(dict.fromkeys(bar.kind for bar in bars))
    ratios = [bar.ratio for bar in bars]
    low, high = math.floor(math.log2(min(*ratios, 1))), math.ceil(math.log2(max(*ratios, 2)))
    pitch = len(kinds) * thickness + gap
    bottom = top + len(groups) * pitch

    def x(ratio: float) -> float:
        return left + (math.log2(ratio) - low) / (high - low) * (width - left - right)

    shapes = [text(16, 24, title, 'font-size="16" font-weight="bold"'), text(16, 42, caption, 'fill="#555"')]
    for index, kind in enumerate(kinds):
        shapes += [
            box(left + 100 * index, 54, 11, 11, colours[kind]),
            text(left + 100 * index + 16, 64, kind),
        ]
    for power in range(low, high + 1):
        if power % math.ceil((high - low) / MOST_TICKS) == 0:
            tick = f"{2**power}×" if power >= 0 else f"1/{2**-power}"
            shapes.append(box(x(2**power) - 0.5, top - 4, 1, bottom - top, "#ddd" if power else "#333"))
            shapes.append(text(x(2**power), bottom + 14, tick, 'text-anchor="middle"'))
    for index, group in enumerate(groups):
        shapes.append(
            text(left - 10, top + index * pitch + (pitch - gap) / 2 + 4, group, 'text-anchor="end"')
        )
    for bar in bars:
        y = top + groups.index(bar.group) * pitch + kinds.index(bar.kind) * thickness
        start, end = sorted([x(1), x(bar.ratio)])
        shapes.append(box(start, y, end - start, thickness - 2, colours[bar.kind]))
        shapes.append(text(end + 5, y + thickness / 2 + 3, bar.note or f"{bar.ratio:.1f}×"))
    return Panel(width, bottom + 28, shapes)


def svg(panels: list[Panel]) -> str:
    """The panels side by side."""
    width, height = sum(each.width for each in panels), max(each.height for each in panels)
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
    lines = [f'<svg {frame} font-family="sans-serif" font-size="12">', box(0, 0, width, height, "white")]
    left = 0
    for each in panels:
        lines += [f'<g transform="translate({left})">', *each.shapes, "</g>"]
        left += each.width
    return "\n".join([*lines, "</svg>\n"])
