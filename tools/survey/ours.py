"""graphq through each of its interfaces."""

import json
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .inputs import Inputs
from .model import Outcome, Trial, timed

# A program or a query, or a function from the inputs to one.
Text = str | Callable[[Inputs], str]

# The phases of `--stats` that a case is about. With none, it is the whole process.
COMPUTING = ("compile", "run")
READING = ("load", "compile", "run")
WRITING = ("write",)
WHOLE = ()


def spelled(text: Text, inputs: Inputs) -> str:
    """`text`, with the size for each `<n>` and a path for each `<table.ending>`."""
    text = (text if isinstance(text, str) else text(inputs)).replace("<n>", str(inputs.n))
    return re.sub(r"<(\w+\.[\w.]+)>", lambda name: str(inputs.file(name[1])), text)


def seconds_of(command: Sequence[object], trial: Trial, typed: str = "") -> float:
    words = [str(word) for word in command]
    seconds, done = timed(
        lambda: subprocess.run(
            words, input=typed, cwd=trial.scratch, capture_output=True, text=True, timeout=trial.time_limit
        )
    )
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return seconds


@dataclass(frozen=True)
class Run:
    """`graphq run` of a bundled program, or of a text that goes in a file with `ending`.

    The table `result` is written to `output`. In MyriaL it is the variable `result`.
    """

    program: Text
    flags: str = ""
    ending: str = ""
    result: str = "Result"
    output: str = "answer.parquet"
    phases: tuple[str, ...] = COMPUTING
    label: str = "graphq"

    def run(self, trial: Trial) -> Outcome:
        program, stats = spelled(self.program, trial.inputs), trial.scratch / "stats.json"
        flags = spelled(self.flags, trial.inputs).split()
        if self.ending == ".myl":
            program += f' export(result, "{self.output}");'
        else:
            flags.append(f"--output={self.result}={self.output}")
        if self.ending:
            (trial.scratch / f"program{self.ending}").write_text(program)
            program = f"program{self.ending}"
        flags += [] if "--backend" in flags else ["--backend", "cpu"]
        flags += ["--threads", str(trial.threads), "--stats", str(stats)]
        seconds = seconds_of([trial.inputs.graphq, "run", program, *flags], trial)
        if self.phases:
            seconds = sum(json.loads(stats.read_text())[f"{phase}_seconds"] for phase in self.phases)
        return Outcome(seconds, trial.scratch / self.output)


@dataclass(frozen=True)
class Shell:
    """A whole session, which leaves the table `Result`."""

    entries: Text
    label: str = "graphq"

    def run(self, trial: Trial) -> Outcome:
        typed = f"{spelled(self.entries, trial.inputs)}\n:save Result answer.parquet\n"
        command = [trial.inputs.graphq, "shell", "--backend", "cpu", "--threads", trial.threads]
        return Outcome(seconds_of(command, trial, typed), trial.scratch / "answer.parquet")


@dataclass(frozen=True)
class Convert:
    """A whole `graphq convert`. The answer is the edges that the output reads back as."""

    source: str
    ending: str
    label: str = "graphq"

    def run(self, trial: Trial) -> Outcome:
        convert, output = [trial.inputs.graphq, "convert"], Path(f"graph{self.ending}")
        seconds = seconds_of([*convert, trial.inputs.file(self.source), output], trial)
        seconds_of([*convert, output, "answer.parquet"], trial)
        return Outcome(seconds, trial.scratch / "answer.parquet")
