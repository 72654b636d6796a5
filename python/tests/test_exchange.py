"""Seeded graphs that other tools write and graphq reads, and the reverse."""

import random
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import duckdb
import fastparquet
import igraph
import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse as sparse
from reading import edges, rows

import graphq

Edges = list[tuple[Any, ...]]
VERTICES = 60
NAMES = ["source", "target", "weight"]
IDS: dict[str, Callable[[int], object]] = {
    "numbers": lambda vertex: vertex + 1,
    "hashes": lambda vertex: (vertex * 0x9E3779B97F4A7C15) % 2**64 - 2**63,
    "names": lambda vertex: ["ann", "é ü", 'a "b"', "c,d", "e;f", "#g", "h\ti"][vertex % 7] + str(vertex),
}
WEIGHTS: dict[str, Callable[[random.Random], tuple[float, ...]]] = {
    "none": lambda _: (),
    "whole": lambda chance: (chance.randrange(1, 1000),),
    "real": lambda chance: (chance.uniform(-1, 1) * 10.0 ** chance.randrange(-9, 9),),
}


def seeded(ids: str, weights: str) -> Edges:
    """Every vertex has an edge, and no pair is joined twice or both ways."""
    chance = random.Random(ids + weights)
    pairs = {(vertex, vertex + 1) for vertex in range(VERTICES - 1)}
    pairs |= {tuple(sorted(chance.sample(range(VERTICES), 2))) for _ in range(300)}
    shuffled = chance.sample(sorted(pairs), len(pairs))
    return [(*map(IDS[ids], chance.sample(pair, 2)), *WEIGHTS[weights](chance)) for pair in shuffled]


def table_of(listed: Edges) -> pa.Table:
    return pa.table(list(zip(*listed, strict=True)), NAMES[: len(listed[0])])


def weighed(listed: Iterable[Iterable[Any]]) -> Edges:
    return sorted((*edge, 1)[:3] for edge in listed)


def unordered(listed: Iterable[Iterable[Any]]) -> Edges:
    return sorted((*sorted(ends), weight) for *ends, weight in weighed(listed))


def write_ipc(start: Any, table: pa.Table, path: str) -> None:
    with start(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=100)


def read_fastparquet(path: str) -> pd.DataFrame:
    with open(path, "rb") as file:
        return fastparquet.ParquetFile(file).to_pandas()


WRITERS: dict[str, Callable[[pa.Table, str], object]] = {
    "pandas.csv": lambda table, path: table.to_pandas().to_csv(path),
    "pandas.csv.gz": lambda table, path: table.to_pandas().to_csv(path, index=False),
    "pandas.tsv": lambda table, path: table.to_pandas().to_csv(path, sep="\t", index=False),
    "pandas.parquet": lambda table, path: table.to_pandas().sample(frac=1, random_state=1).to_parquet(path),
    "pandas.feather": lambda table, path: table.to_pandas().to_feather(path),
    "polars.csv": lambda table, path: pl.DataFrame(table).write_csv(path),
    "polars.parquet": lambda table, path: pl.DataFrame(table).write_parquet(path),
    "polars.arrow": lambda table, path: pl.DataFrame(table).write_ipc(path, compression="zstd"),
    "polars.arrows": lambda table, path: pl.DataFrame(table).write_ipc_stream(path),
    "polars.jsonl": lambda table, path: pl.DataFrame(table).write_ndjson(path),
    "categories.arrow": lambda table, path: (
        pl.DataFrame(table).cast({pl.String: pl.Categorical}).write_ipc(path)
    ),
    "duckdb.csv": lambda table, path: duckdb.from_arrow(table).write_csv(path),
    "duckdb.parquet": lambda table, path: duckdb.from_arrow(table).write_parquet(path),
    "duckdb-parts": lambda table, path: duckdb.from_arrow(table).write_csv(path, per_thread_output=True),
    "pyarrow.csv": pyarrow.csv.write_csv,
    "pyarrow.parquet": lambda table, path: pq.write_table(table, path, row_group_size=100),
    "pyarrow.arrow": lambda table, path: write_ipc(pa.ipc.new_file, table, path),
    "pyarrow.arrows": lambda table, path: write_ipc(pa.ipc.new_stream, table, path),
    "fastparquet.parquet": lambda table, path: fastparquet.write(path, table.to_pandas()),
    "fastparquet-parts": lambda table, path: fastparquet.write(
        path, table.to_pandas(), 100, file_scheme="hive"
    ),
}
READERS: dict[str, Callable[[str], Any]] = {
    "pandas.csv": pd.read_csv,
    "pandas.tsv.gz": lambda path: pd.read_csv(path, sep="\t"),
    "pandas.parquet": pd.read_parquet,
    "pandas.feather": pd.read_feather,
    "polars.csv": pl.read_csv,
    "polars.parquet": pl.read_parquet,
    "polars.arrow": pl.read_ipc,
    "polars.arrows": pl.read_ipc_stream,
    "duckdb.csv.zst": duckdb.read_csv,
    "duckdb.parquet": duckdb.read_parquet,
    "pyarrow.csv": pyarrow.csv.read_csv,
    "pyarrow.parquet": pq.read_table,
    "pyarrow.arrow": lambda path: pa.ipc.open_file(path).read_all(),
    "pyarrow.arrows": lambda path: pa.ipc.open_stream(path).read_all(),
    "fastparquet.parquet": read_fastparquet,
}
each_graph = pytest.mark.parametrize(("ids", "weights"), list(zip(IDS, WEIGHTS, strict=True)))


@each_graph
@pytest.mark.parametrize("name", WRITERS)
def test_graphq_reads_their_tables(tmp_path: Path, name: str, ids: str, weights: str) -> None:
    listed = seeded(ids, weights)
    WRITERS[name](table_of(listed), str(tmp_path / name))
    assert edges(tmp_path / name) == weighed(listed)


@each_graph
@pytest.mark.parametrize("undirected", [False, True])
@pytest.mark.parametrize("name", READERS)
def test_they_and_graphq_read_its_tables(
    tmp_path: Path, name: str, ids: str, weights: str, undirected: bool
) -> None:
    listed, path = seeded(ids, weights), tmp_path / name
    graph = graphq.Graph(table_of(listed), undirected=undirected)
    graph.save(path)
    found = pa.table(READERS[name](str(path))).select(NAMES[: len(listed[0])])
    comparable = unordered if undirected else weighed
    assert comparable(row.values() for row in found.to_pylist()) == comparable(listed)
    assert (graphq.Graph(path).info, edges(path)) == (
        graph.info,
        edges(table_of(listed), undirected=undirected),
    )


@pytest.mark.parametrize("name", [name for name in READERS if "sv" not in name])
def test_a_table_of_every_type_is_read_back(tmp_path: Path, name: str) -> None:
    declaration = "int i, long l, float f, double d, String s, long[] ls"
    listed = [(row, row << 40, row / 2, row / 3, f"é{row}", [row] * (row % 3)) for row in range(20_000)]
    engine = graphq.Engine()
    engine.run(f"T({declaration}).")
    engine.load("T", listed)
    engine.table("T").save(tmp_path / name)
    found = pa.table(READERS[name](str(tmp_path / name)))
    assert sorted(tuple(row.values()) for row in found.to_pylist()) == listed
    assert rows(declaration, tmp_path / name) == listed


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("undirected", [False, True])
def test_matrix_market_with_scipy(tmp_path: Path, weights: str, undirected: bool) -> None:
    listed = seeded("numbers", weights)
    expected = weighed(listed + [(b, a, *rest) for a, b, *rest in listed if undirected])
    sources, targets, values = zip(*expected, strict=True)
    matrix = sparse.coo_array(
        (values, ([it - 1 for it in sources], [it - 1 for it in targets])), (VERTICES,) * 2
    )
    field, symmetry = "pattern" if weights == "none" else None, "symmetric" if undirected else "general"
    scipy.io.mmwrite(tmp_path / "theirs.mtx", matrix, field=field, symmetry=symmetry)
    assert edges(tmp_path / "theirs.mtx") == expected
    graphq.Graph(listed, undirected=undirected).save(tmp_path / "ours.mtx")
    assert (scipy.io.mmread(tmp_path / "ours.mtx", spmatrix=False) != matrix).nnz == 0


@pytest.mark.parametrize("weights", WEIGHTS)
def test_networkx_and_igraph_read_its_edge_lists(tmp_path: Path, weights: str) -> None:
    listed, path = seeded("numbers", weights), str(tmp_path / "a.e")
    graphq.Graph(listed).save(path)
    found = nx.read_weighted_edgelist(path, nodetype=int, create_using=nx.DiGraph)
    assert sorted(found.edges(data="weight", default=1)) == weighed(listed)
    other = igraph.Graph.Read_Ncol(path)
    ids = [int(name) for name in other.vs["name"]]
    triples = ((ids[edge.source], ids[edge.target], *edge.attributes().values()) for edge in other.es)
    assert weighed(triples) == weighed(listed)


@pytest.mark.parametrize(
    ("name", "weight"), [("a.graph", 0.5), ("a.graph", 0), ("a.metis", -2), ("a.gr", 0.5)]
)
def test_a_weight_that_a_format_cannot_hold_is_refused(tmp_path: Path, name: str, weight: float) -> None:
    with pytest.raises(graphq.DataError, match="holds only weights"):
        graphq.Graph([(1, 2, weight), (2, 3, 4)], undirected=True).save(tmp_path / name)
    assert not list(tmp_path.iterdir())
    graphq.Graph([(1, 2, 3.0)], undirected=True).save(tmp_path / name)
    assert "." not in (tmp_path / name).read_text()


@pytest.mark.parametrize(
    "ending", ["net", "NET.gz", "cyjs", "sif", "edgelist", "orc", "npz", "tar.gz", "arrow.gz"]
)
def test_an_ending_of_another_format_is_refused(tmp_path: Path, ending: str) -> None:
    with pytest.raises(graphq.DataError, match="does not write this format"):
        graphq.Graph([(1, 2)]).save(tmp_path / f"a.{ending}")
