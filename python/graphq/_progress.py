"""The progress of long work, as one line on a terminal or in a notebook."""

import sys
from time import monotonic
from typing import Any

# Work that ends sooner is never shown.
_PATIENCE_SECONDS = 0.5


class Progress:
    def __init__(self) -> None:
        self._due = monotonic() + _PATIENCE_SECONDS
        self._shown = ""
        self._display: Any = None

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
        if _is_notebook():
            self._update_display(line)
            return
        try:
            if sys.stderr.isatty():
                sys.stderr.write(f"\r{line:{len(self._shown)}}\r")
                sys.stderr.flush()
                self._shown = line
        except (AttributeError, OSError, ValueError):
            # Standard error is missing or closed, which is no reason to stop the work.
            pass

    def _update_display(self, line: str) -> None:
        """Unlike standard error, a display can be emptied, so that nothing stays in the notebook."""
        from IPython.display import DisplayHandle

        contents, self._shown = {"text/plain": line} if line else {}, line
        if self._display is None:
            self._display = DisplayHandle()  # type: ignore[no-untyped-call]
            self._display.display(contents, raw=True)
        else:
            self._display.update(contents, raw=True)


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
