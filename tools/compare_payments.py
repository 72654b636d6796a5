#!/usr/bin/env python3
"""Times the questions of python/examples/payments.py against DuckDB, and prints a Markdown table.

Both have the same threads, take turns, and must give the same rows. A time is from the raw file or
data frame to the whole result as an Arrow table, so it includes reading.
"""

import argparse
import os
import runpy
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "python/examples/payments.py"))
SOURCES = ["parquet", "csv", "arrow"]

SQL = {
    "totals": """
        SELECT payer, date_trunc('month', "at")::DATE AS month, count(*), sum(amount), max(amount)
        FROM payments GROUP BY ALL""",
    "rings": """
        WITH RECURSIVE
        used AS MATERIALIZED (SELECT DISTINCT payer, device FROM payments WHERE device IS NOT NULL),
        link AS MATERIALIZED (
            SELECT DISTINCT a.payer AS a, b.payer AS b FROM used a JOIN used b USING (device)
            WHERE a.payer <> b.payer),
        member(account, ring) USING KEY (account) AS (
            SELECT DISTINCT a, a FROM link
            UNION ALL
            SELECT link.b, min(new.ring) FROM member new JOIN link ON link.a = new.account
            JOIN recurring.member old ON old.account = link.b AND new.ring < old.ring GROUP BY link.b)
        SELECT ring, count(*) FROM member GROUP BY ring HAVING count(*) >= 3""",
    "cycles": """
        WITH p AS MATERIALIZED (SELECT payer, payee, "at", amount FROM payments)
        SELECT DISTINCT x.payer, y.payer, z.payer, x.at, z.at - x.at, x.amount - z.amount
        FROM p x JOIN p y ON y.payer = x.payee AND x.at < y.at AND y.at <= x.at + INTERVAL 7 DAYS
        JOIN p z ON z.payer = y.payee AND z.payee = x.payer AND y.at < z.at
        WHERE z.at <= x.at + INTERVAL 7 DAYS AND z.amount <= x.amount AND z.amount >= 0.5 * x.amount""",
    "reach": """
        WITH RECURSIVE p AS MATERIALIZED (SELECT payer, payee, "at", flagged FROM payments),
        trail(origin, start, account, hops, since) AS (
            SELECT payer, "at", payee, 1, "at" FROM p WHERE flagged
            UNION ALL
            SELECT origin, start, payee, hops + 1, min("at") FROM trail JOIN p ON payer = account
            WHERE hops < 3 AND since < "at" AND "at" <= start + INTERVAL 7 DAYS GROUP BY ALL)
        SELECT origin, account, min(hops) FROM trail GROUP BY ALL""",
}


def source_of(payments: pa.Table, kind: str, folder: Path) -> Any:
    """The table itself, or a file of it."""
    if kind == "arrow":
        return payments
    EXAMPLE["write"](payments, folder / f"payments.{kind}")
    return folder / f"payments.{kind}"


def connect(source: Any, threads: int) -> duckdb.DuckDBPyConnection:
    """DuckDB, with `payments` as a view of the source."""
    duck = duckdb.connect(config={"threads": threads})
    if not isinstance(source, Path):
        return duck.register("payments", source)
    if source.suffix == ".csv":
        # DuckDB would take the amounts for doubles.
        duck.read_csv(str(source), dtype={"amount": "DECIMAL(12, 2)"}).create_view("payments")
    else:
        duck.read_parquet(str(source)).create_view("payments")
    return duck


def rows(table: pa.Table) -> list[tuple[Any, ...]]:
    """Sorted Python values, which compare exactly whatever the widths of the columns."""
    return sorted(duckdb.from_arrow(table).fetchall())


def turn(
    question: str, source: Any, duck: duckdb.DuckDBPyConnection, threads: int, check: bool
) -> list[float]:
    """The seconds that each takes, and the rows."""
    started = time.perf_counter()
    ours = pa.table(EXAMPLE["answer"](question, source, threads=threads))
    between = time.perf_counter()
    theirs = duck.sql(SQL[question]).to_arrow_table()
    ended = time.perf_counter()
    if check and rows(ours) != rows(theirs.rename_columns(ours.column_names)):
        sys.exit(f"the answers to {question} differ")
    return [between - started, ended - between, len(ours)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--payments", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument(
        "--rounds", type=int, default=5, help="timed turns, after one that checks the answers"
    )
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES)
    parser.add_argument("--questions", nargs="+", choices=SQL, default=list(SQL))
    options = parser.parse_args()
    payments, ratios = EXAMPLE["generate"](options.payments), []
    print("| Source | Question | Rows | graphq, ms | DuckDB, ms | Speed-up |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for kind in options.sources:
            source = source_of(payments, kind, Path(folder))
            duck = connect(source, options.threads)
            for name in options.questions:
                turns = [
                    turn(name, source, duck, options.threads, at == 0) for at in range(1 + options.rounds)
                ]
                ours, theirs, count = (statistics.median(side) for side in zip(*turns[1:], strict=True))
                ratios.append(theirs / ours)
                times = f"{1000 * ours:.0f} | {1000 * theirs:.0f} | {ratios[-1]:.1f}"
                print(f"| {kind} | `{name}` | {count:,.0f} | {times} |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
