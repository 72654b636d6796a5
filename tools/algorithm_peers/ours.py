"""graphq's side: `graphq run` on a .csr file."""

import io
import json
import tempfile
from pathlib import Path

import pandas as pd
from commands import output_of

from .jobs import Case
from .trial import Command, Trial, Turn


def run(case: Case, turn: Turn) -> Trial:
    job, graph = case.job, case.graph
    command = [graph.graphq, "run", job.program or job.name, graph.csr()]
    command += ["--print", job.result, "--backend", "cpu", "--threads", case.threads]
    command += [f"--param={name}={value}" for name, value in case.parameters.items()]
    command += [f"--input={name}={path}" for name, path in job.tables(graph).items()]
    with tempfile.TemporaryDirectory(dir=graph.work) as folder:
        stats = Path(folder, "stats.json")
        # The limit only shortens what is printed: the whole table is computed.
        with Command([*command, "--stats", stats, "--limit", 1], Path(folder)) as timed:
            timed.finish(turn.limit, turn.first)
        trial = Trial(json.loads(stats.read_text())["run_seconds"], timed.peak)
    if job.answer and turn.first:
        # Printing the table takes memory, so that is a run of its own.
        result = pd.read_csv(io.StringIO(output_of(command)), sep="\t")
        trial.answer = float(job.answer.of(graph, result))
    return trial
