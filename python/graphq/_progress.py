"""The progress of long work, as one line on a terminal."""

import sys
from time import monotonic

# Work that ends sooner is never shown.
_PATIENCE_SECONDS = 0.5


class Progress:
    def __init__(self) -> None:
        self._due = monotonic() + _PATIENCE_SECONDS
        self._shown = ""

    def show(self, task: str, done: int, total: int | None) -> None:
        if total is not None and done >= total:
            self.clear()
        elif monotonic() >= self._due:
            self._write(
                f"graphq: {task} {done:,}" if total is None else f"graphq: {task}, {100 * done // total}%"
            )

    def clear(self) -> None:
        self._write("")

    def _write(self, line: str) -> None:
        if line == self._shown:
            return
        try:
            if sys.stderr.isatty():
                sys.stderr.write(f"\r{line:{len(self._shown)}}\r")
                sys.stderr.flush()
                self._shown = line
        except (AttributeError, OSError, ValueError):
            # Standard error is missing or closed, which is no reason to stop the work.
            pass
