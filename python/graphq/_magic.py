"""IPython's `%%graphq`."""

from typing import Any

from ._errors import UsageError
from ._scope import call_of, default_engine
from ._table import Table


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext graphq` calls."""

    def graphq(line: str, cell: str | None = None) -> Table | None:
        """Runs rules or MyriaL on `graphq.default_engine()`, with `$name` for a Python variable.

        Shows the last query or dump, or else the last rule's table. `%%graphq NAME` assigns that to
        NAME instead, and `%graphq Table(a, b)` gives the rows that match an atom.
        """
        text, name = (line, "") if cell is None else (cell, line.strip())
        if name and not name.isidentifier():
            raise UsageError(f"`%%graphq` takes the name of a variable, not {name!r}")
        result = default_engine()._result(call_of(text, shell.user_ns, "<cell>"))
        if not name:
            return result
        shell.user_ns[name] = result
        return None

    from IPython.core.magic import no_var_expand

    # IPython would otherwise paste the values of `$name` into the line.
    shell.register_magic_function(no_var_expand(graphq), "line_cell", "graphq")
