"""The engine."""

import os
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from threading import RLock
from typing import Any, Literal, NamedTuple, TypeVar, Unpack

from . import _native
from ._columns import is_a
from ._command import launcher
from ._errors import ProgramError, UsageError
from ._frames import Frame, frame_of
from ._functions import Function
from ._graph import Graph, Path, ReadOptions, checked, edge_columns
from ._jobs import finish
from ._networkx import is_networkx
from ._table import Table

_Result = TypeVar("_Result")
_Callable = TypeVar("_Callable", bound=Callable[..., object])

Backend = Literal["auto", "cpu", "gpu"]
Format = Literal["text", "json", "dot"]


class Call(NamedTuple):
    """A program, and all that goes with one run of it."""

    program: Path
    parameters: Mapping[str, object]
    inputs: Mapping[str, object] | None = None
    options: ReadOptions = {}
    # The file that holds the text, for errors.
    origin: str | None = None
    only_result: bool = False
    # A cell undoes its last run first. A notebook's id for it outlasts edits to its text.
    is_cell: bool = False
    cell_id: str | None = None
    outputs: Sequence[tuple[str, Path]] = ()


class Report:
    """What a run gives back, beside the tables that it leaves in the engine."""

    answers: list[Table]
    """The rows that match each `?-` query, or those of each `dump`, in order."""

    def __init__(self, answers: list[_native.Table], native: _native.Report) -> None:
        self.answers = [Table(answer) for answer in answers]
        self._native = native

    @property
    def last_table(self) -> str | None:
        """The name of the last rule's table."""
        return self._native.last_table

    @property
    def stats(self) -> dict[str, Any]:
        """What `graphq run --stats` writes: the timings, and each operator that ran."""
        import json

        return dict(json.loads(self._native.stats()))

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.answers)) or f"<graphq.Report: last table {self.last_table}>"

    def _repr_html_(self) -> str | None:
        return "".join(answer._repr_html_() for answer in self.answers) or None


class Engine:
    """Runs programs on a graph and on tables, and keeps their results.

    A call that fails or is interrupted leaves every table as it was. Threads that share an engine
    take turns.

    Args:
        graph: What `bind_graph` takes.
        backend: Where kernels run. `"auto"` takes a GPU where there is one and it should win.
        device: Which GPU to use, by its number in `graphq devices`. By default, that in `GRAPHQ_DEVICE`,
            or else the best.
        threads: By default, one for each core.
        memory: A run fails rather than use more, in bytes or like `"8G"`. By default, what is free.
        specialize: Whether to use kernels at all.
        store: A folder where MyriaL keeps what it stores. Without one, those are only tables.
        nodes: Run on this many worker processes on this machine.
        cluster: Run on these workers, each `HOST:PORT`.
        key: The cluster's shared key. By default, that in `GRAPHQ_CLUSTER_KEY`.
        checkpoint: A folder that the workers share, or an `s3://` prefix. Loops save their state
            there, and a run goes on after it loses a worker.
        checkpoint_every: The time between checkpoints, in seconds. By default, five minutes.
    """

    def __init__(
        self,
        graph: object = None,
        *,
        backend: Backend = "auto",
        device: int | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        specialize: bool = True,
        store: Path | None = None,
        nodes: int | None = None,
        cluster: str | Sequence[str] | None = None,
        key: str | None = None,
        checkpoint: Path | None = None,
        checkpoint_every: float | None = None,
    ) -> None:
        settings = {
            "backend": backend,
            "device": device,
            "threads": threads,
            "memory": None if memory is None else str(memory),
            "specialize": specialize,
            "store": store,
            "nodes": nodes,
            "command": launcher() if nodes else [],
            "cluster": cluster.split(",") if isinstance(cluster, str) else cluster,
            "key": key,
            "checkpoint": checkpoint,
            "checkpoint_every": checkpoint_every,
        }
        self._native = _native.Engine(settings)
        self._limits: dict[str, Any] = {"threads": threads, "memory": memory}
        self._functions: dict[str, Function] = {}
        self._graph: Graph | None = None
        self._lock, self._process = RLock(), os.getpid()
        if graph is not None:
            self.bind_graph(graph)

    @property
    def graph(self) -> Graph | None:
        """The bound graph, unless `read_graph` bound it."""
        return self._graph

    def bind_graph(self, graph: object) -> Graph:
        """Gives programs `$N` and the views `Edge` and `Node`, of a `Graph` or of what makes one."""
        graph = graph if isinstance(graph, Graph) else Graph(graph, **self._limits)
        with self._turn():
            self._native.bind_graph(graph._native)
            self._graph = graph
        return graph

    def read_graph(
        self,
        path: Path,
        *,
        vertices: Path | None = None,
        undirected: bool = False,
        columns: Sequence[str | int] | None = None,
        weight: str = "weight",
        **options: Unpack[ReadOptions],
    ) -> None:
        """Binds the graph in a file, a folder or a pattern, without its properties.

        A cluster's workers read it themselves if they can, and this process then never holds it.
        The keywords are those of `Graph`.
        """
        reading = {**checked(path, options), **edge_columns(columns, weight)}
        reading.update(vertices=vertices, undirected=undirected, properties=[])
        with self._turn():
            finish(self._native.read_graph(path, reading))
            self._graph = None

    def register(self, function: _Callable, name: str | None = None) -> _Callable:
        """Lets rules call a function that has `@returns`, by default under its own name."""
        new = Function(name or function.__name__, function)
        with self._turn():
            # The engine knows a function by name, so its plans outlast a new body.
            old, signature = self._functions.get(new.name), new.signature
            if old is None or old.signature != signature:
                self._native.register(new.name, signature.results, signature.generator, not signature.batch)
            self._functions = {**self._functions, new.name: new}
        return function

    def load(self, table: str, rows: object, **options: Unpack[ReadOptions]) -> None:
        """Adds rows to a declared table.

        They come from a path; an iterable of tuples or dicts; a dict of columns; a NumPy array; an
        Arrow, pandas or Polars table; a SciPy sparse matrix; a `Table`; or the edges of a graph.
        """
        self._run(Call("", {}, {table: rows}, options))

    def run(
        self, program: Path, /, *, inputs: Mapping[str, object] | None = None, **parameters: object
    ) -> Report:
        """Runs text in either language, a `.dl` or `.myl` file, or a bundled program.

        Text defines afresh each table that it declares and writes, keeping any loaded rows, and adds to
        tables that were declared earlier. A file or a bundled program has a scope of its own, and its
        results replace tables of the same name.

        Args:
            inputs: Rows for the program's tables, each as `load` takes them.
            parameters: The value of each `$name` in this run. A function is registered as that name.
        """
        return self._run(Call(program, parameters, inputs))

    def export(
        self,
        program: Path,
        folders: Mapping[str, Path],
        /,
        *,
        inputs: Mapping[str, object] | None = None,
        **parameters: object,
    ) -> Report:
        """Runs a program only to write some of its tables, each as a folder of parts, on a disk or in S3.

        A cluster's workers write their own rows if they may, and those then never reach this process.

        Args:
            folders: The folder for each table. Parts are Parquet, unless its name ends like `.csv`.
        """
        if not folders:
            raise UsageError("`folders` names no table to write")
        return self._run(Call(program, parameters, inputs, outputs=list(folders.items())))

    def query(
        self, program: Path, /, *, inputs: Mapping[str, object] | None = None, **parameters: object
    ) -> Table:
        """The rows that match an atom, such as `Path(1, d)`.

        Any other program is run, and gives its last query or dump, or else its last rule's table.
        Unlike `run`, it first undoes what it wrote last time, so it gives the same result each time.
        """
        is_atom = isinstance(program, str) and _native.outline(program)[2]
        text = f"?- {program}\n." if is_atom else program
        result = self._result(Call(text, parameters, inputs, is_cell=True))
        if result is None:
            raise ProgramError("the program has run, but has no rule, query or dump to give a table")
        return result

    def explain(
        self,
        program: Path,
        /,
        *,
        format: Format = "text",
        analyze: bool = False,
        inputs: Mapping[str, object] | None = None,
        **parameters: object,
    ) -> str:
        """The plan that `run` would follow, with the operator, method and back end of each step.

        `analyze` runs it, and adds rows, times and why an operator declined. No table or file changes.
        """
        return self._submit(
            Call(program, parameters, inputs), lambda call: self._native.explain(call, format, analyze)
        )

    def table(self, name: str) -> Table:
        """A table's rows as they are now. Later runs do not change them."""
        with self._turn():
            return Table(finish(self._native.table(name), functions=self._functions))

    @property
    def tables(self) -> list[str]:
        """The names of the tables, in order."""
        with self._turn():
            return self._native.tables()

    def _turn(self) -> RLock:
        if self._process != os.getpid():
            raise UsageError("this engine stayed in the parent process; make another, on the same Graph")
        return self._lock

    def _run(self, call: Call) -> Report:
        return Report(*self._submit(call, self._native.run))

    def _result(self, call: Call) -> Table | None:
        with self._turn():
            report = self._run(call)
            if report.answers:
                return report.answers[-1]
            return None if report.last_table is None else self.table(report.last_table)

    def _submit(self, call: Call, start: "Callable[[Mapping[str, object]], _native.Job[_Result]]") -> _Result:
        frames: dict[str, Frame] = {}
        inputs = []
        for table, rows in (call.inputs or {}).items():
            reading = checked(rows, call.options)
            if is_networkx(rows) or is_a(rows, "igraph", "Graph"):
                rows = Graph(rows, properties=(), repeats=call.options.get("repeats"), **self._limits)
            if isinstance(rows, Graph):
                rows = rows._native
            elif not isinstance(rows, str | PathLike):
                frames[table] = frame_of(rows)
                rows = frames[table].header
            inputs.append((table, rows, reading))
        with self._turn():
            values = []
            for name, value in call.parameters.items():
                if callable(value):
                    self.register(value, name)
                else:
                    values.append((name, self._graph._as_parameter(value) if self._graph else value))
            job = start({**call._asdict(), "inputs": inputs, "parameters": values})
            return finish(job, frames, self._functions)
