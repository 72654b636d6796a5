"""The payments example gives DuckDB's answers, from each kind of source."""

import runpy

import polars as pl
import pyarrow as pa
import pytest
from conftest import ROOT, python

TOOL = runpy.run_path(str(ROOT / "tools/compare_payments.py"))
EXAMPLE = TOOL["EXAMPLE"]
PAYMENTS = EXAMPLE["generate"](20_000)


@pytest.fixture(scope="module", params=[*TOOL["SOURCES"], "pandas", "polars"])
def source(request, tmp_path_factory):
    if request.param in ("pandas", "polars"):
        return PAYMENTS.to_pandas() if request.param == "pandas" else pl.from_arrow(PAYMENTS)
    return TOOL["source_of"](PAYMENTS, request.param, tmp_path_factory.mktemp("payments"))


@pytest.mark.parametrize("question", EXAMPLE["QUESTIONS"])
def test_answers_are_duckdbs(question, source):
    ours = pa.table(EXAMPLE["answer"](question, source))
    theirs = TOOL["connect"](PAYMENTS, 1).sql(TOOL["SQL"][question]).to_arrow_table()
    assert len(ours) > 10
    assert TOOL["rows"](ours) == TOOL["rows"](theirs.rename_columns(ours.column_names))


def test_the_payments_have_nulls_and_repeats():
    assert PAYMENTS["device"].null_count > 0
    assert pl.from_arrow(PAYMENTS).is_duplicated().any()
    assert PAYMENTS.equals(EXAMPLE["generate"](20_000))


def test_the_script_answers_each_question(tmp_path):
    EXAMPLE["write"](PAYMENTS, tmp_path / "payments.csv")
    finished = python(ROOT / "python/examples/payments.py", tmp_path / "payments.csv")
    assert finished.returncode == 0, finished.stderr
    assert all(f"{table}: " in finished.stdout for table in ("Total", "Ring", "Cycle", "Reach"))
