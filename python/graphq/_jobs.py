"""Waiting for the engine, and doing meanwhile what it needs of Python."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from ._columns import first_values, readable
from ._frames import Frame
from ._functions import Function
from ._native import Job
from ._progress import Progress

_Result = TypeVar("_Result")


def finish(
    job: Job[_Result], frames: Mapping[str, Frame] = {}, functions: Mapping[str, Function] = {}
) -> _Result:
    """Serves a job until it ends. Ctrl-C stops it, and so does any other `BaseException`."""
    progress = Progress()
    try:
        while request := job.next_request():
            try:
                match request:
                    case ("note", text):
                        progress.clear()
                        note(text)
                    case ("progress", task, done, total):
                        progress.show(task, done, total)
                    case ("column", name, position):
                        job.reply([readable(frames[name].column(position))])
                    case ("first", name, position, rows):
                        job.reply([first_values(frames[name].column(position), rows)])
                    case ("call", name, arguments, rows):
                        job.reply(functions[name].call(arguments, rows))
                    case ("fold", name, groups):
                        job.reply([functions[name].fold(groups)])
            except Exception as error:
                # The engine may have called ahead of a guard, and then it goes on without the result.
                job.fail(error)
    except BaseException:
        job.cancel()
        raise
    finally:
        progress.clear()
    return job.result()


def note(text: str) -> None:
    # Most runs have nothing to say, and `logging` is slow to import.
    import logging

    logging.getLogger("graphq").warning("%s", text)
