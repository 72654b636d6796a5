"""The arrays of a .csr file, as docs/csr-format.md lays them out."""

import mmap
import struct
from pathlib import Path

SECTION_TABLE = slice(128, 4096)
SECTION = struct.Struct("<40sQQ8x")


def mapped(path: Path) -> memoryview:
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def sections(path: Path) -> dict[str, memoryview]:
    whole = mapped(path)
    table = SECTION.iter_unpack(whole[SECTION_TABLE])
    return {name.rstrip(b"\0").decode(): whole[start : start + size] for name, start, size in table}
