"""The survey as a Markdown table."""

from dataclasses import dataclass

from .model import SIZES, Case

# A cell where graphq takes more than this many times as long as the peer is bold, unless no one would notice.
BEHIND = 2
NOTICED_SECONDS = 0.001


@dataclass(frozen=True)
class Cell:
    """Each side's seconds, unless it passed the time limit."""

    ours: float | None
    peer: float | None

    @property
    def is_behind(self) -> bool:
        if self.ours is None or self.peer is None:
            return False
        return self.ours > max(BEHIND * self.peer, self.peer + NOTICED_SECONDS)

    def __str__(self) -> str:
        if self.ours is None:
            return "**unfinished**"
        if self.peer is None:
            return f"{figure(self.ours * 1e3)} (–)"
        text = f"{figure(self.ours * 1e3)} ({figure(self.peer / self.ours)}×)"
        return f"**{text}**" if self.is_behind else text


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 0.995 else f"{value:.2g}"


def table(cases: list[Case], cells: dict[str, Cell]) -> str:
    rows = [["Case", "Peer", "Usual size", *map(str.capitalize, SIZES)], ["---"] * 2 + ["--:"] * 4]
    for case in cases:
        times = [str(cells.get(f"{case.name}, {size}", "")) for size in SIZES]
        rows += [[case.name, case.peer.label, f"{case.usual:,}", *times]] if any(times) else []
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
