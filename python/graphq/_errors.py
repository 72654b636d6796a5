"""The exceptions. Each says what the command line would, with keywords in place of its flags."""


class Error(Exception):
    """Any failure in graphq. The engine's tables are as they were before the call."""

    def __init_subclass__(cls) -> None:
        # A traceback then shows the name that users import.
        cls.__module__ = cls.__module__.removesuffix("._errors")


class UsageError(Error, ValueError):
    """A call is wrong whatever the program and the data are, as with an unknown back end."""


class ProgramError(Error, ValueError):
    """A program is wrong, or does not fit its parameters or graph."""


class DataError(Error, ValueError):
    """An input is malformed, damaged, or of the wrong type."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class EvaluationError(Error, ArithmeticError):
    """A value could not be computed: overflow, division by zero, an endless recursion."""


class MemoryLimitError(Error, MemoryError):
    """The work needs more memory than it may use."""


class DeviceError(Error):
    """A GPU is missing or failed."""


class ClusterError(Error):
    """A node of a cluster is lost, unreachable, or refuses this client."""


class InternalError(Error):
    """A fault in graphq itself."""
