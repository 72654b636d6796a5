"""Parquet and Arrow files, as other tools write them."""

import random
import uuid
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastparquet
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import edges, rows

import graphq

PATH = pa.table({"source": [1, 2, 3], "target": [2, 3, 4], "weight": [0.5, 1.5, 2.5]})
PATH_EDGES = [(1, 2, 0.5), (2, 3, 1.5), (3, 4, 2.5)]
UUIDS = [uuid.UUID(int=2**127 + 10), uuid.UUID(int=255)]


def write_arrow(table: pa.Table, path: Path, codec: str | None = None) -> None:
    start = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
    with start(path, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        writer.write_table(table, max_chunksize=50_000)


def write(table: pa.Table, path: Path) -> Path:
    if path.suffix == ".parquet":
        pq.write_table(table, path)
    else:
        write_arrow(table, path)
    return path


each_format = pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.arrows"])


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_every_parquet_codec(tmp_path: Path, codec: str, version: str) -> None:
    path = tmp_path / "a"
    pq.write_table(PATH, path, compression=codec, data_page_version=version, write_page_checksum=True)
    assert edges(path) == PATH_EDGES


@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
@pytest.mark.parametrize("name", ["a.feather", "a.arrows"])
def test_every_arrow_codec_under_any_name(tmp_path: Path, codec: str | None, name: str) -> None:
    write_arrow(PATH, tmp_path / name, codec)
    path = (tmp_path / name).rename(tmp_path / "nameless")
    assert edges(path) == PATH_EDGES
    assert rows("long target, long source", path) == [(2, 1), (3, 2), (4, 3)]


def test_a_page_that_fails_its_checksum_is_refused(tmp_path: Path) -> None:
    path, marker = tmp_path / "a.parquet", 0x1122334455
    table = pa.table({"source": [0, marker, 2 * marker], "target": [1, 2, 3]})
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(marker.to_bytes(8, "little"), bytes(8)))
    with pytest.raises(graphq.DataError, match="checksum"):
        graphq.Graph(path)


@each_format
def test_files_that_are_joined_or_cut_are_refused(tmp_path: Path, name: str) -> None:
    path = tmp_path / name
    first, second, empty = (write(table, path).read_bytes() for table in [PATH[:1], PATH[1:2], PATH[:0]])
    for joined in [first + second, empty + first + second, first + empty]:
        path.write_bytes(joined)
        with pytest.raises(graphq.DataError, match="several files joined"):
            graphq.Graph(path)
    for length in range(0, len(first), 8):
        path.write_bytes(first[:length])
        with pytest.raises(graphq.DataError, match=name):
            graphq.Graph(path)


@each_format
@pytest.mark.parametrize("codec", [None, "zstd"])
def test_a_damaged_file_is_no_internal_error(
    tmp_path: Path, name: str, codec: str | None, capfd: pytest.CaptureFixture[str]
) -> None:
    names = pa.array(["ann", "bob", None]).dictionary_encode()
    views = pa.array(["x", "a name that is not inline", "z"], pa.string_view())
    table = pa.table({"lists": [[1], [], [2]], "source": names, "target": views, "weight": [1, None, 3]})
    path, chance = tmp_path / name, random.Random(1)
    if name == "a.parquet":
        pq.write_table(table, path, compression=codec, store_schema=False)
    else:
        write_arrow(table, path, codec)
    whole = path.read_bytes()
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.choice([0, 1, 8, 127, 255])
        path.write_bytes(damaged)
        try:
            graphq.Graph(path, threads=1, memory="100M")
        except graphq.Error as error:
            assert isinstance(error, graphq.DataError | graphq.MemoryLimitError), error
    assert "panicked" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("column", "ids"),
    [
        (pa.array([7, 2**63 - 1], pa.uint64()), [7, 2**63 - 1]),
        (pa.array([7, 2**64 - 1], pa.uint64()), ["7", str(2**64 - 1)]),
        (pa.array([7, -3], pa.decimal128(9, 0)), [7, -3]),
        (pa.array([7, 10**30], pa.decimal128(38, 0)), ["7", str(10**30)]),
        (pa.array([7, 2**53 + 1], pa.decimal128(38, 9)), [7, 2**53 + 1]),
        (pa.array([7, 8], pa.decimal256(50, 2)), [7, 8]),
        (pa.array([7.0, -8.0]), [7, -8]),
        (pa.array([7.0, 8.0], pa.float32()), [7, 8]),
        (pa.array([it.bytes for it in UUIDS], pa.uuid()), [str(it) for it in UUIDS]),
        (pa.array(["7", "8"]), ["7", "8"]),
        (pa.array(["7", "x"]).dictionary_encode(), ["7", "x"]),
    ],
)
def test_ids_are_the_same_from_a_file_and_a_frame(tmp_path: Path, column: pa.Array, ids: list[Any]) -> None:
    table = pa.table({"source": column[:1], "target": column[1:]})
    path = write(table, tmp_path / "a.parquet")
    sources = [path, write(table, tmp_path / "a.arrow"), table, pd.read_parquet(path)]
    if not pa.types.is_decimal256(column.type):
        sources.append(pl.read_parquet(path))
    for source in sources:
        assert edges(source) == [(*ids, 1)], type(source)
    listed = write(pa.table({"id": column}), tmp_path / "vertices.parquet")
    assert graphq.Graph(path, vertices=listed).info["vertices"] == 2


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pa.array([1.0, 2.5]), "2.5 does not fit"),
        (pa.array([1.0, float("nan")]), "NaN"),
        (pa.array([1.0, 2.0**60]), "too large"),
        (pa.array([1, Decimal("2.5")], pa.decimal128(9, 1)), "2.5 does not fit"),
        (pa.array([1, None], pa.uint64()), "missing"),
    ],
)
def test_a_value_that_is_no_id_is_refused_with_its_row(
    tmp_path: Path, column: pa.Array, message: str
) -> None:
    table = pa.table({"source": [1, 2], "target": column})
    for source in [table, write(table, tmp_path / "a.parquet")]:
        with pytest.raises(graphq.DataError, match=f"column `target`.* row 1: .*{message}"):
            graphq.Graph(source)


@each_format
def test_decimals_round_as_their_digits_would(tmp_path: Path, name: str) -> None:
    amounts = ["0.1", "-12.35", "0.123456789012345678"]
    table = PATH.set_column(2, "amount", pa.array(map(Decimal, amounts), pa.decimal128(38, 18)))
    expected = [(row + 1, row + 2, float(amount)) for row, amount in enumerate(amounts)]
    for source in [write(table, tmp_path / name), table, table.to_pandas()]:
        assert edges(source) == rows("int source, int target, double amount", source) == expected


def test_a_table_takes_wide_numbers_exactly_or_not_at_all(tmp_path: Path) -> None:
    columns = {"hash": pa.array([2**64 - 1], pa.uint64()), "key": pa.array([2**53 + 1], pa.decimal128(38, 9))}
    path = write(pa.table(columns), tmp_path / "a.parquet")
    assert rows("String hash, long key", path) == [(str(2**64 - 1), 2**53 + 1)]
    for declaration in ["long hash", "double key"]:
        with pytest.raises(graphq.DataError, match="does not fit"):
            rows(declaration, path)


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, path: frame.to_parquet(path),
        lambda frame, path: fastparquet.write(str(path), frame),
        lambda frame, path: write_arrow(pa.Table.from_pandas(frame), path),
    ],
)
def test_an_index_is_data_only_if_it_has_a_name(tmp_path: Path, save: Callable[..., None]) -> None:
    calls = pd.DataFrame({"caller": [0, 2, 4, 6], "callee": [5, 6, 7, 9]})
    everyone = [(0, 5, 1), (2, 6, 1), (4, 7, 1), (6, 9, 1)]
    for frame, expected in [
        (calls[calls.callee != 6], everyone[:1] + everyone[2:]),
        (calls.set_index(pd.RangeIndex(0, 8, 2, name="caller"))[["callee"]], everyone),
        (calls.assign(minutes=1).set_index(["caller", "callee"]), everyone),
    ]:
        save(frame, tmp_path / "a")
        assert edges(tmp_path / "a") == edges(frame) == expected
    assert edges(pa.Table.from_pandas(calls.iloc[[3, 0, 1]])) == [*everyone[:2], everyone[3]]


@each_format
def test_the_values_have_a_say_in_the_choice_of_columns(tmp_path: Path, name: str) -> None:
    calls = pa.table({"caller": [1, 2], "callee": [2, 3]})
    dated = calls.append_column("placed", pa.array([20_000, 20_001], pa.date32()))
    assert edges(write(dated, tmp_path / name)) == [(1, 2, 1), (2, 3, 1)]
    typed = calls.rename_columns(["Source", "Target"]).append_column("Type", [["Undirected"] * 2])
    assert not graphq.Graph(write(typed, tmp_path / name)).info["directed"]


@each_format
def test_a_dictionary_is_not_copied_out_all_at_once(tmp_path: Path, name: str) -> None:
    count, long = 2000, "x" * 20_000
    repeated = pa.DictionaryArray.from_arrays([0] * count, [long])
    table = pa.table({"source": repeated, "target": [f"v{row}" for row in range(count)]})
    path = write(table, tmp_path / name)
    graph = graphq.Graph(path, vertices=path, memory="30M")
    assert (graph.info["vertices"], graph.info["edges"]) == (count + 1, count)
    for source in [path, table]:
        engine = graphq.Engine(memory="30M")
        engine.run("T(String source, String target).")
        with pytest.raises(graphq.MemoryLimitError):
            engine.load("T", source)


def test_a_record_batch_beyond_the_budget_is_refused(tmp_path: Path) -> None:
    table = pa.table({"source": ["x" * 2**25], "target": ["y"]})
    write_arrow(table, tmp_path / "a.arrow", "zstd")
    with pytest.raises(graphq.MemoryLimitError, match="smaller record batches"):
        graphq.Graph(tmp_path / "a.arrow", memory="30M")
