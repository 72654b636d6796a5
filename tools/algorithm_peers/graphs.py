"""The graphs of the comparison, in each contender's format. A file is made once, on first use."""

import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from commands import made_once, output_of
from compare_graphs import SERIALIZED_HEADER
from csr_file import sections
from scipy import io, sparse
from scipy.sparse import csgraph

# What a job needs of a graph. Every form is made from the same simple, undirected graph.
Shape = Literal["whole", "connected", "directed", "acyclic"]
REAL = "real"
HEAVIEST = 255


@dataclass(frozen=True)
class Graph:
    """Its vertices count from 0, and from 1 in a text or .csr file."""

    work: Path
    graphq: Path
    origin: str | Path
    """A family that graphq generates, or a file."""
    scale: int = 0
    shape: Shape = "whole"
    weighted: bool = False
    reordered: bool = False
    """Whether the vertices are numbered as graphq stores them."""

    @property
    def kind(self) -> str:
        return REAL if isinstance(self.origin, Path) else self.origin

    @property
    def title(self) -> str:
        return self.origin.stem if isinstance(self.origin, Path) else f"{self.origin} {self.scale}"

    @property
    def directed(self) -> bool:
        return self.shape in ("directed", "acyclic")

    def cached(self, ending: str, make: Callable[[Path], object]) -> Path:
        name = self.title.replace(" ", "")
        if isinstance(self.origin, Path):
            name += f"-{zlib.crc32(f'{self.origin}{self.origin.stat().st_mtime}'.encode()):08x}"
        name += f"-{self.shape}{'-weighted' * self.weighted}{'-reordered' * self.reordered}"
        return made_once(self.work / f"{name}{ending}", make)

    def matrix(self) -> Any:
        """The adjacency matrix, with sorted rows."""
        return load_matrix(self.cached(".npz", lambda path: sparse.save_npz(path, self.derive(), False)))

    def degrees(self) -> Any:
        return np.diff(self.matrix().indptr)

    def edges(self) -> Any:
        """Each edge once, as a matrix of coordinates."""
        return self.matrix().tocoo() if self.directed else sparse.triu(self.matrix(), format="coo")

    def derive(self) -> Any:
        random = np.random.default_rng(0)
        if self.reordered:
            plain = replace(self, reordered=False)
            order = np.frombuffer(sections(plain.csr())["ranks"], np.int32)
            return sorted_rows(plain.matrix()[order][:, order])
        if self.weighted:
            edges = replace(self, weighted=False).edges()
            edges.data = random.integers(1, HEAVIEST + 1, edges.nnz, np.uint8)
            return sorted_rows(edges if self.directed else edges + edges.T)
        if self.shape == "whole":
            return self.simplified_origin()
        whole = replace(self, shape="whole")
        if self.shape == "connected":
            _, labels = csgraph.connected_components(whole.matrix(), connection="strong")
            largest = np.flatnonzero(labels == np.bincount(labels).argmax())
            return sorted_rows(whole.matrix()[largest][:, largest])
        edges = whole.edges()
        if self.shape == "directed":
            turned = random.random(edges.nnz) < 0.5
            edges.row, edges.col = np.where(turned, edges.coords[::-1], edges.coords)
        return sorted_rows(edges)

    def simplified_origin(self) -> Any:
        generate = ["generate", self.origin, "--scale", self.scale]
        command = ["convert", self.origin] if self.kind == REAL else generate
        file = self.cached(".origin.csr", lambda path: output_of([self.graphq, *command, path]))
        ranks, rows, columns = stored_entries(file)
        apart = rows != columns
        ends = (ranks[rows[apart]], ranks[columns[apart]])
        matrix = sparse.csr_array((np.ones(len(ends[0]), bool), ends), shape=(len(ranks),) * 2)
        file.unlink()
        return sorted_rows((matrix + matrix.T).astype(np.uint8))

    def matrix_market(self) -> Path:
        def write(path: Path) -> None:
            field = "integer" if self.weighted else "pattern"
            symmetry = "general" if self.directed else "symmetric"
            io.mmwrite(path, self.matrix().astype(np.int32), field=field, symmetry=symmetry)

        return self.cached(".mtx", write)

    def csr(self) -> Path:
        return self.cached(
            ".csr", lambda path: output_of([self.graphq, "convert", self.matrix_market(), path])
        )

    def gap(self) -> Path:
        def parts(matrix: Any) -> list[Any]:
            header = SERIALIZED_HEADER.pack(False, matrix.nnz, matrix.shape[0])
            return [header, matrix.indptr.astype(np.int64), matrix.indices]

        return self.cached(".sg", lambda path: write_parts(path, parts(self.matrix())))

    def parlay(self) -> Path:
        """The format of GBBS, PASGAL and Toggle Tree, which knows an undirected graph by its name."""

        def write(path: Path) -> None:
            matrix = self.matrix()
            offsets, entries = matrix.indptr.astype(np.int64), matrix.indices
            if self.weighted:
                # The layout of a C++ tuple of neighbour and weight.
                entries = np.column_stack([matrix.data.astype(np.int32), entries])
            size = 24 + offsets.nbytes + entries.nbytes
            write_parts(path, [struct.pack("<3Q", matrix.shape[0], matrix.nnz, size), offsets, entries])

        return self.cached(".bin" if self.directed else "_sym.bin", write)

    def degree_folder(self, count: Literal["i", "q"]) -> Path:
        """The format of AccTD and ThunderRW, which differ in the type that counts the entries."""

        def write(path: Path) -> None:
            matrix = self.matrix()
            path.mkdir(exist_ok=True)
            header = struct.pack(f"<ii{count}", 4, matrix.shape[0], matrix.nnz)
            write_parts(path / "b_degree.bin", [header, self.degrees()])
            write_parts(path / "b_adj.bin", [matrix.indices])

        return self.cached(f".{count}", write)


@lru_cache(maxsize=4)
def load_matrix(path: Path) -> Any:
    return sparse.load_npz(path)


def sorted_rows(matrix: Any) -> Any:
    """With the 32-bit indices that every peer's format has."""
    rows = matrix.tocsr()
    rows.sort_indices()
    rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows, np.int32)
    return rows


def stored_entries(path: Path) -> tuple[Any, Any, Any]:
    """Each vertex's rank by id, and both ends of each entry, in a .csr file's own numbering."""
    stored = sections(path)
    ranks, offsets = np.frombuffer(stored["ranks"], np.int32), stored["out/offsets"]
    degrees = np.diff(np.frombuffer(offsets, f"<i{len(offsets) // (len(ranks) + 1)}"))
    rows = np.repeat(np.arange(len(ranks), dtype=np.int32), degrees)
    return ranks, rows, np.frombuffer(stored["out/neighbors"], np.int32)


def write_parts(path: Path, parts: list[Any]) -> None:
    with path.open("wb") as file:
        file.writelines(parts)
