"""The graphs of a comparison, in each contender's format. A file is made once, on first use."""

import struct
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from commands import made_once, output_of
from csr_file import mapped, sections

# GAP's serialized graphs: whether directed, the entries and the vertices. Then 64-bit offsets, and
# a 32-bit neighbour for each entry, which in a .wsg file is followed by its 32-bit weight.
SERIALIZED_HEADER = struct.Struct("<?qq")


@dataclass
class GraphFiles:
    """One generated graph, which is undirected and weighted, and whose ids count from 0."""

    kind: str
    scale: int
    work: Path
    graphq: Path
    gap: Path

    @property
    def name(self) -> str:
        return f"{self.kind}{self.scale}"

    def path(self, ending: str) -> Path:
        return self.work / f"{self.name}{ending}"

    def cached(self, ending: str, make: Callable[[Path], object]) -> Path:
        return made_once(self.path(ending), make)

    def csr(self) -> Path:
        command = [self.graphq, "generate", self.kind, "--scale", self.scale, "--weighted"]
        return self.cached(".csr", lambda path: output_of([*command, path]))

    def text(self) -> Path:
        def make(path: Path) -> None:
            # Unlike `.wel`, this ending has each undirected edge once.
            table = path.with_suffix(".e")
            output_of([self.graphq, "convert", self.csr(), table])
            table.rename(path)

        return self.cached(".wel", make)

    def serialized(self, weighted: bool, reordered: bool) -> Path:
        stem = ".reordered" if reordered else ""
        if not weighted:
            return self.cached(
                f"{stem}.sg", lambda path: drop_weights(self.serialized(True, reordered), path)
            )
        return self.cached(f"{stem}.wsg", self.write_stored_rows if reordered else self.convert_with_gap)

    def convert_with_gap(self, path: Path) -> None:
        had_text = self.path(".wel").exists()
        output_of([self.gap / "converter", "-sf", self.text(), "-wb", path])
        if not had_text:
            self.text().unlink()

    def edges(self) -> int:
        return len(sections(self.csr())["out/weights"]) // 2

    def stored_numbers(self, ids: list[int]) -> list[int]:
        ascending = sections(self.csr())["ascending"].cast("I")
        return [ascending[vertex] for vertex in ids]

    def write_stored_rows(self, path: Path) -> None:
        stored, vertices = sections(self.csr()), 2**self.scale
        offsets, neighbors, weights = stored["out/offsets"], stored["out/neighbors"], stored["out/weights"]
        pairs = bytearray(2 * len(neighbors))
        memoryview(pairs).cast("I")[0::2] = neighbors.cast("I")
        # The weights are single bytes, and both formats are little-endian.
        memoryview(pairs)[4::8] = weights
        with path.open("wb") as file:
            file.write(SERIALIZED_HEADER.pack(False, len(weights), vertices))
            file.write(array("q", offsets.cast("I")) if len(offsets) == 4 * (vertices + 1) else offsets)
            file.write(pairs)


def drop_weights(weighted: Path, path: Path) -> None:
    whole = mapped(weighted)
    _, _, vertices = SERIALIZED_HEADER.unpack_from(whole)
    rows = SERIALIZED_HEADER.size + 8 * (vertices + 1)
    with path.open("wb") as file:
        file.write(whole[:rows])
        file.write(whole[rows:].cast("I")[0::2].tobytes())
