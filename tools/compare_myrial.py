#!/usr/bin/env python3
"""Times MyriaL against the same algorithms in rules, and against DuckDB.

    tools/compare_myrial.py target/release/graphq graphs kronecker20.csr
    tools/compare_myrial.py target/release/graphq tables FOLDER

Each figure is the least of several runs, without loading. The answers are compared too.
"""

import argparse
import json
import math
import os
import tempfile
import time
from pathlib import Path

import duckdb
from commands import output_of

PROGRAMS = Path(__file__).parent.parent / "tests" / "programs" / "myrial"

# Each query in MyriaL and in SQL. Both sides keep the whole result in memory.
QUERIES = {
    "filter": ("select id, x from t where x < 0.1 and few > 100", None),
    "group, 1,000 keys": (
        "select few, count(*), sum(x) from t",
        "select few, count(*), sum(x) from t group by few",
    ),
    "group, 1M keys": (
        "select many, count(*), sum(x) from t",
        "select many, count(*), sum(x) from t group by many",
    ),
    "group, 1,000 strings": (
        "select word, count(*), sum(x) from t",
        "select word, count(*), sum(x) from t group by word",
    ),
    "join with 1M rows": ("select t.id, u.y from t, u where t.many = u.code", None),
    "distinct": ("select distinct many, few % 4 from t", None),
    "top 100": ("select id, x from t order by x desc limit 100", None),
}

TABLES = {
    "t": """select i as id, (hash(i, 1) % 1000)::bigint as few,
                   (hash(i + 10000000) % 1000000)::bigint as many,
                   hash(i + 20000000) / 2 ** 64 as x, 'word ' || hash(i + 30000000) % 1000 as word
            from range(10000000) r(i)""",
    "u": "select i as code, hash(i) / 2 ** 64 as y from range(1000000) r(i) order by y",
}


def fingerprint(database: duckdb.DuckDBPyConnection, table: str) -> list[float]:
    """The number of rows, and the total of each numeric column."""
    rows = database.sql(f"from {table}")
    numbers = [name for name, kind in zip(rows.columns, rows.types, strict=True) if str(kind) != "VARCHAR"]
    totals = "".join(f', sum("{name}")' for name in numbers)
    return [float(total) for total in rows.aggregate(f"count(*){totals}").fetchall()[0]]


def time_graphq(options: argparse.Namespace, arguments: list[str | Path]) -> tuple[float, list[float]]:
    """The time of a program's table `Result`, and its fingerprint."""
    with tempfile.TemporaryDirectory() as folder:
        stats, result = Path(folder, "stats.json"), Path(folder, "result.parquet")
        command = [options.binary, "run", *arguments, "--backend", "cpu", "--threads", options.threads]
        command += ["--store", folder, "--stats", stats, "--output", f"Result={result}"]
        seconds = []
        for _ in range(options.runs):
            output_of(command)
            seconds.append(json.loads(stats.read_text())["run_seconds"])
        return min(seconds), fingerprint(duckdb.connect(), f"'{result}'")


def report(name: str, myrial: tuple[float, list[float]], other: tuple[float, list[float]]) -> None:
    if not all(math.isclose(a, b, rel_tol=1e-9) for a, b in zip(myrial[1], other[1], strict=True)):
        raise SystemExit(f"{name}: the answers differ: {myrial[1]} and {other[1]}")
    print(
        f"| {name} | {myrial[0] * 1e3:.1f} | {other[0] * 1e3:.1f} | {myrial[0] / other[0]:.2f} |", flush=True
    )


def compare_graphs(options: argparse.Namespace) -> None:
    print("| Program | MyriaL, ms | Rules, ms | Ratio |\n|---|--:|--:|--:|")
    for rules in sorted(PROGRAMS.glob(f"{options.only}*.dl")):
        programs = rules.with_suffix(".myl"), rules
        report(rules.stem, *(time_graphq(options, [program, options.path]) for program in programs))


def compare_tables(options: argparse.Namespace) -> None:
    database = duckdb.connect(config={"threads": options.threads})
    options.path.mkdir(exist_ok=True)
    for name, query in TABLES.items():
        file = options.path / f"{name}.parquet"
        if not file.exists():
            database.sql(query).write_parquet(str(file))
        database.execute(f"create table {name} as from '{file}'")
    print("| Query | MyriaL, ms | DuckDB, ms | Ratio |\n|---|--:|--:|--:|")
    for name, (myrial, sql) in QUERIES.items():
        if not name.startswith(options.only):
            continue
        seconds = []
        for _ in range(options.runs):
            started = time.perf_counter()
            result = database.sql(sql or myrial).materialize()
            seconds.append(time.perf_counter() - started)
            del result
        program = options.path / "query.myl"
        program.write_text(f"t = scan(t); u = scan(u); result = {myrial}; store(result, Result);")
        inputs = [f"--input={table}={options.path / table}.parquet" for table in TABLES]
        theirs = min(seconds), fingerprint(database, f"({sql or myrial})")
        report(name, time_graphq(options, [program, *inputs]), theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("what", choices=["graphs", "tables"])
    parser.add_argument(
        "path", type=Path, help="a graph with whole weights, or a folder to keep the tables in"
    )
    parser.add_argument("--only", default="", help="the start of the names to time")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    (compare_graphs if options.what == "graphs" else compare_tables)(options)


if __name__ == "__main__":
    main()
