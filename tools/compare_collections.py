#!/usr/bin/env python3
"""Times collection queries against DuckDB, and prints a Markdown table.

Both hold the same tables in memory, have the same threads, and take turns. A time is from the query
to its whole result: nested Rust values for graphq, and an Arrow table for DuckDB.
"""

import argparse
import math
import shlex
import statistics
import subprocess
import sys
import tempfile
import time

import duckdb

GRAPHQ = "cargo bench -q --bench library --"

# `draw(row, salt, bound)` is a number below `bound` that looks random.
TABLES = {
    "nations": "SELECT i AS key, 'nation ' || i AS name FROM range(25) t(i)",
    "customers": """SELECT i AS key, 'customer ' || i AS name,
        draw(i, 0, 25) AS nation FROM range({n} // 40) t(i)""",
    "orders": """SELECT i AS key, draw(i, 1, {n} // 40) AS customer,
        'POOOOFFFFF'[1 + draw(i, 2, 10)] AS status, draw(i, 3, 2500)::INT AS date
        FROM range({n} // 4) t(i)""",
    "items": """SELECT i // 4 AS "order", draw(i, 4, 100000)::DOUBLE AS price,
        draw(i, 5, 11) / 100 AS discount FROM range({n}) t(i)""",
    "edges": """SELECT DISTINCT draw(i, 6, 1 + draw(i, 7, {n} // 16)) AS source,
        draw(i, 8, {n} // 16) AS target, draw(i, 9, 1000)::DOUBLE AS weight
        FROM range({n} * 2 // 3) t(i)""",
    "lines": """SELECT array_to_string([('w' || draw(i * 8 + w, 10, 1 + draw(i * 8 + w, 11, 50000)))
        FOR w IN range(8)], ' ') AS c0 FROM range({n} // 8) t(i)""",
    "series": "SELECT draw(i, 12, 1000000000) AS c0 FROM range({n} // 3) t(i)",
}
CUBE = """SELECT list(line ORDER BY number) AS cell FROM
    (SELECT rowid // 5 AS number, list(c0 ORDER BY rowid) AS line FROM series GROUP BY ALL)
    GROUP BY number // 20 ORDER BY number // 20"""

# Each query, and the digest of its result that graphq's must equal.
QUERIES = {
    "revenue": (
        """WITH buyers AS (SELECT * FROM customers
            WHERE nation IN (SELECT key FROM nations WHERE name = 'nation 7')),
        pending AS (SELECT o.key, o.customer, o.date, coalesce(sum(price * (1 - discount)), 0) AS revenue
            FROM buyers c JOIN orders o ON o.customer = c.key AND o.status = 'P'
            LEFT JOIN items ON items."order" = o.key GROUP BY ALL)
        SELECT c.name, list(struct_pack(date, revenue) ORDER BY p.key) FILTER (p.key IS NOT NULL) AS v
        FROM buyers c LEFT JOIN pending p ON p.customer = c.key GROUP BY c.key, c.name ORDER BY c.key""",
        "sum(list_sum([o.revenue FOR o IN v]))",
    ),
    "every_order": (
        """SELECT coalesce(total, 0) AS v FROM orders LEFT JOIN
        (SELECT "order", sum(price) AS total FROM items GROUP BY ALL) ON "order" = key ORDER BY key""",
        "sum(v)",
    ),
    "top_neighbors": (
        """SELECT source, max_by(struct_pack(target, weight), weight, 3) AS v
        FROM edges GROUP BY source ORDER BY source""",
        "sum(list_sum([e.weight FOR e IN v]))",
    ),
    "word_count": (
        """SELECT word, count(*) AS v FROM (SELECT unnest(string_split(c0, ' ')) AS word FROM lines)
        GROUP BY word ORDER BY word""",
        "sum(v * v)",
    ),
    "running_minimum": ("SELECT min(c0) OVER (ROWS UNBOUNDED PRECEDING) AS v FROM series", "sum(v)"),
    "deep_nesting": (
        """SELECT [coalesce(list_sum([x FOR x IN line IF x % 2 = 0]), 0)::BIGINT FOR line IN cell] AS v
        FROM cube""",
        "sum(list_sum(v))",
    ),
    "sorted_gaps": ("SELECT c0 - lag(c0) OVER (ORDER BY c0) AS v FROM series", "sum(v)"),
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", help=f"some of {', '.join(QUERIES)}; by default all")
    parser.add_argument("--items", type=int, default=6_000_000, help="line items; the other tables follow")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=7, help="timed turns, after one that is not")
    parser.add_argument("--graphq", default=GRAPHQ, help="graphq's side")
    return parser.parse_args()


def load(items: int, threads: int, folder: str) -> duckdb.DuckDBPyConnection:
    """The tables in DuckDB. They are also written to `folder`, for graphq."""
    duck = duckdb.connect(config={"threads": threads})
    duck.execute("CREATE MACRO draw(row, salt, bound) AS (hash(row * 16 + salt) % bound::UBIGINT)::BIGINT")
    for name, rows in TABLES.items():
        duck.execute(f"CREATE TABLE {name} AS {rows.format(n=items)}")
        duck.table(name).write_parquet(f"{folder}/{name}.parquet")
    duck.execute(f"CREATE TABLE cube AS {CUBE}")
    return duck


def main() -> None:
    options = arguments()
    with tempfile.TemporaryDirectory() as folder:
        duck = load(options.items, options.threads, folder)
        command = [*shlex.split(options.graphq), folder, str(options.threads)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as graphq:
            print("| Query | graphq, ms | DuckDB, ms | Speed-up |\n|---|--:|--:|--:|")
            for name in options.queries or QUERIES:
                turns = [turn(name, graphq, duck) for _ in range(1 + options.rounds)]
                ours, theirs = (1000 * statistics.median(side) for side in zip(*turns[1:], strict=True))
                print(f"| `{name}` | {ours:.0f} | {theirs:.0f} | {theirs / ours:.1f} |", flush=True)


def turn(name: str, graphq: "subprocess.Popen[str]", duck: duckdb.DuckDBPyConnection) -> tuple[float, float]:
    """The seconds that each takes, once their answers are seen to agree."""
    assert graphq.stdin and graphq.stdout
    print(name, file=graphq.stdin, flush=True)
    ours, our_digest = map(float, graphq.stdout.readline().split())
    query, digest = QUERIES[name]
    started = time.perf_counter()
    result = duck.sql(query).to_arrow_table()
    theirs = time.perf_counter() - started
    [(their_digest,)] = duck.from_arrow(result).aggregate(digest).fetchall()
    if not math.isclose(our_digest, their_digest):
        sys.exit(f"the answers to {name} differ: {our_digest} and {their_digest}")
    return ours, theirs


if __name__ == "__main__":
    main()
