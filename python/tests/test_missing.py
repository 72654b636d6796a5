"""A missing value is refused in a column that is used and not optional, and nowhere else."""

from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import graphq

COLUMNS = {"payer": ["ann", "bob", "cy"], "device": ["x", None, None]}


@pytest.fixture(params=["dict", "rows", "pandas", "category", "polars", "arrow", "parquet", "csv", "tsv"])
def uses(request: pytest.FixtureRequest, tmp_path: Path) -> tuple[object, str]:
    """A table with nulls, and the place of the first."""
    frame, path = pd.DataFrame(COLUMNS), tmp_path / f"uses.{request.param}"
    if request.param == "parquet":
        pq.write_table(pa.table(COLUMNS), path)
        return path, path.name
    if request.param in ("csv", "tsv"):
        frame.to_csv(path, index=False, sep="," if request.param == "csv" else "\t")
        return path, f"{path.name}:3:"
    tables = {
        "dict": COLUMNS,
        "rows": pa.table(COLUMNS).to_pylist(),
        "pandas": frame,
        "category": frame.astype("category"),
        "polars": pl.DataFrame(COLUMNS),
        "arrow": pa.table(COLUMNS),
    }
    return tables[request.param], "row 1"


def test_a_column_that_is_not_optional_may_lack_no_value(uses: tuple[object, str]) -> None:
    table, place = uses
    with pytest.raises(graphq.DataError, match=r"`device`(.|\n)*`\?`") as refusal:
        graphq.run("T(String payer, String device). ?- T(a, d).", inputs={"T": table})
    assert place in str(refusal.value)


@pytest.mark.parametrize(
    "program",
    [
        "T(String payer, String? device). N(int n). N($inc(1)) :- T(_, d), T(_, d).",
        "x = select count(*) from scan(T) a, scan(T) b where a.device = b.device; dump(x);",
        "x = select count(device) from scan(T) t; dump(x);",
        "y = select device as d from scan(T) t; x = select count(d) from y; dump(x);",
    ],
)
def test_a_null_neither_joins_nor_counts(uses: tuple[object, str], program: str) -> None:
    assert list(graphq.run(program, inputs={"T": uses[0]})) == [(1,)]


@pytest.mark.parametrize(
    "program",
    [
        "T(String payer). N(int n). N($inc(1)) :- T(_).",
        "x = select count(payer) from scan(T) t; dump(x);",
        "x = select count(*) from scan(T) t; dump(x);",
    ],
)
def test_an_unused_column_may(uses: tuple[object, str], program: str) -> None:
    assert list(graphq.run(program, inputs={"T": uses[0]})) == [(3,)]
