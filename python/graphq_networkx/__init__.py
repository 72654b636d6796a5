"""graphq as a back end of networkx.

Every `import networkx` loads this module, so it lies outside `graphq`, and imports nothing slow.
"""

from .functions import FUNCTIONS


def info() -> dict[str, object]:
    """The `networkx.backend_info` entry point."""
    return {
        "backend_name": "graphq",
        "project": "graphq-engine",
        "package": "graphq_networkx",
        "short_summary": "Datalog rules, compiled to parallel kernels.",
        "functions": {name: {} for name in FUNCTIONS},
    }
