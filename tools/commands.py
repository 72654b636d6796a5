"""Running the programs that the tools time."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path


def output_of(command: Iterable[object], **environment: str) -> str:
    """What a command prints. If it fails, this exits with all that it said."""
    words = [str(word) for word in command]
    done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def made_once(path: Path, make: Callable[[Path], object]) -> Path:
    """`path`, made if it is missing. An interrupted run leaves nothing under that name."""
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        partial = path.with_name(f"partial-{path.name}")
        make(partial)
        partial.rename(path)
    return path
