"""One run of a contender in a process of its own, with a time limit and a watch on its memory."""

import os
import re
import select
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

LOADING_SECONDS = 600
# Memory is read at this share of the time so far, so a long run is hardly disturbed.
SAMPLING_SHARE = 0.03
SHORTEST_PAUSE = 0.0005


class Overdue(Exception):
    """The run passed its time limit."""


class Failed(Exception):
    """The process ended without a result. This holds the end of what it said."""


@dataclass(frozen=True)
class Turn:
    number: int
    limit: float

    @property
    def first(self) -> bool:
        """The first turn also measures memory and finds the answer."""
        return self.number == 0


@dataclass
class Trial:
    seconds: float
    memory: int = 0
    answer: float | None = None


def anonymous_bytes(process: int) -> int:
    """Resident memory without mapped files. A process that has ended has none."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 if found else 0


class Watch:
    """Follows what a process prints."""

    def __init__(self, process: int, pipe: int) -> None:
        self.process, self.pipe = process, pipe
        self.said = self.unread = b""
        self.peak = 0

    def next_line(self, started: float, limit: float, sample: bool) -> bytes:
        """Empty at the end of the output."""
        while b"\n" not in self.unread:
            spent = time.perf_counter() - started
            if spent > limit:
                raise Overdue
            pause = max(SHORTEST_PAUSE, spent * SAMPLING_SHARE) if sample else limit - spent
            ready, _, _ = select.select([self.pipe], [], [], pause)
            if sample:
                self.peak = max(self.peak, anonymous_bytes(self.process))
            if ready:
                if not (piece := os.read(self.pipe, 1 << 16)):
                    break
                self.unread += piece
        line, end, self.unread = self.unread.partition(b"\n")
        self.said += line + end
        return line + end

    def until(self, pattern: str, limit: float = LOADING_SECONDS, sample: bool = False) -> float:
        """Reads up to a line that matches. Gives the number that its group holds, if it has one."""
        started = time.perf_counter()
        while line := self.next_line(started, limit, sample):
            if found := re.search(pattern, line.decode(errors="replace")):
                return float(found[1]) if found.groups() else 0
        raise self.failure()

    def trial(self, loaded: str, steps: Iterable[str], answer: str, turn: Turn) -> Trial:
        """Each argument is a pattern for a line. The numbers of the steps add up to the time."""
        self.until(loaded)
        before = anonymous_bytes(self.process)
        seconds = sum(self.until(step, turn.limit, turn.first) for step in steps)
        trial = Trial(seconds, max(self.peak - before, 0))
        if answer and turn.first:
            # It may have come before the time.
            self.said, self.unread = b"", self.said + self.unread
            trial.answer = self.until(answer)
        return trial

    def failure(self) -> Failed:
        return Failed(self.said[-400:].decode(errors="replace").strip() or "it ended, and said nothing")


class Command(Watch):
    """A running command, which is stopped at the end of a `with` block."""

    def __init__(self, words: Iterable[object], folder: Path, **environment: str) -> None:
        self.child = subprocess.Popen(
            [str(word) for word in words],
            cwd=folder,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert self.child.stdout
        super().__init__(self.child.pid, self.child.stdout.fileno())

    def __enter__(self) -> "Command":
        return self

    def __exit__(self, *_: object) -> None:
        self.child.kill()
        self.child.communicate()

    def finish(self, limit: float, sample: bool = False) -> None:
        started = time.perf_counter()
        while self.next_line(started, limit, sample):
            pass
        if self.child.wait() != 0:
            raise self.failure()
