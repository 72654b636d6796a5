"""IPython's `%%graphq`."""

from typing import Any

from ._errors import UsageError
from ._scope import call_of, default_engine
from ._table import Table


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext graphq` calls."""
    cell_id: str | None = None

    def remember_cell(info: object) -> None:
        nonlocal cell_id
        cell_id = getattr(info, "cell_id", None)

    def graphq(line: str, cell: str | None = None) -> Table | None:
        """Runs rules or MyriaL on `graphq.default_engine()`, with `$name` for a Python variable.

        Shows the last query or dump, or else the last rule's table. `%%graphq NAME` assigns that to
        NAME instead, and `%graphq Table(a, b)` gives the rows that match an atom.
        """
        text, name = (line, "") if cell is None else (cell, line.strip())
        if name and not name.isidentifier():
            raise UsageError(f"`%%graphq` takes the name of a variable, not {name!r}")
        call = call_of(text, shell.user_ns, "<cell>")
        # One cell may hold several lines of `%graphq`, so only their text tells those apart.
        result = default_engine()._result(call._replace(is_cell=True, cell_id=cell and cell_id))
        if not name:
            return result
        shell.user_ns[name] = result
        return None

    from IPython.core.magic import no_var_expand

    shell.events.register("pre_run_cell", remember_cell)
    shell.events.register("post_run_cell", lambda _: remember_cell(None))
    # IPython would otherwise paste the values of `$name` into the line.
    shell.register_magic_function(no_var_expand(graphq), "line_cell", "graphq")
