"""The survey's tables and graphs, at any size and in any format. A file is made once, on first use."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
from commands import made_once, output_of

# `draw` is a seeded number from 0 up to 1, and `pick` a whole one below a limit.
MACROS = """
    create macro draw(i, seed) as hash(hash(i::bigint * 64 + seed)) / 2 ** 64;
    create macro pick(i, seed, most) as floor(draw(i, seed) * most)::bigint;
    create macro skewed(i, seed, most) as floor(draw(i, seed) ** 3 * most)::bigint;
    create macro sparse(i) as (hash(i::bigint) >> 2)::bigint;
"""
WIDTH = 200

# Each table as a query, of about {n} values in a column. A wide one has as many values as a narrow one.
TABLES = {
    "facts": """select i as id, pick(i, 1, 1000) as few, pick(i, 2, {n} // 10) as many, draw(i, 3) as x
                from range({n}) r(i)""",
    "codes": "select i as code, sparse(i) as tag, draw(i, 4) as y from range({n} // 10) r(i) order by y",
    "tagged": "select i as id, sparse(skewed(i, 5, {n} // 10)) as tag from range({n}) r(i)",
    "spans": """select pick(i, 6, {n}) as low, low + skewed(i, 7, 100) as high, pick(i, 8, 1000) as kind
                from range({n} // 10) r(i)""",
    "texts": """select i as id, 'word' || skewed(i, 9, 1000) as word,
                       'user_' || pick(i, 10, {n} // 10) || '@example.org' as name from range({n}) r(i)""",
    "people": """select 'user_' || i || '@example.org' as name, pick(i, 11, 90) as age
                 from range({n} // 10) r(i)""",
    "lines": """select i as id, concat_ws(' ', 'the', 'w' || skewed(i, 12, 50000), '"said",',
                       'w' || skewed(i, 13, 50000), 'and', 'w' || skewed(i, 14, 50000)) as line
                from range({n}) r(i)""",
    "wide": f"""select {", ".join(f"pick(i * {WIDTH} + {c}, 15, 1000) as c{c}" for c in range(WIDTH))}
                from range({{n}} * 4 // {WIDTH}) r(i)""",
    "points": """select 'p' || i as id, 'f' || f as feature, draw(i * 8 + f, 16) + (i % 5 = f)::int as value
                 from range({n} // 8) r(i), range(8) s(f)""",
    "labels": "select 'p' || i as id, (i % 5 < 2)::int as label from range({n} // 8) r(i)",
}

# Each directed graph as about {n} pairs (a, b). Vertex 1 reaches most of it.
GRAPHS = {
    "social": "select skewed(i, 20, {n} // 10) as a, skewed(i, 21, {n} // 10) as b from range({n}) r(i)",
    "roads": """with lanes as (select i as a, i + step as b
                               from range({n} // 3) r(i), (values (1), (sqrt({n} / 3)::int)) s(step)
                               where i < 100 or draw(i * 2 + (step > 1)::int, 22) < 0.75)
                from lanes union all select b, a from lanes""",
    "hub": """select 1 as a, i as b from range({n} // 3) r(i) union all select i, 1 from range({n} // 3) r(i)
              union all select i, pick(i, 23, {n} // 3) from range({n} // 3) r(i)""",
    "path": "select i + 1 as a, (i + 2) % ({n} + 1) as b from range({n}) r(i)",
    "citations": "select i // 5 as a, a + 1 + skewed(i, 24, 1000) as b from range({n}) r(i)",
    "ratings": """select pick(i, 25, {n} // 20) as a, {n} // 20 + skewed(i, 26, {n} // 100) as b
                  from range({n}) r(i)""",
}
# Ids count from 0 without gaps, as the peers need, and all but the first two are shuffled.
NUMBERED = """
    with pairs as materialized (select distinct a, b from ({pairs}) where a != b),
         ids as (select v, row_number() over (order by least(v, 2), hash(v)) - 1 as id
                 from (select a as v from pairs union select b from pairs))
    select s.id as src, t.id as dst, 1 + pick(sparse(a) // 512 + b, 27, 100) as weight
    from pairs join ids s on a = s.v join ids t on b = t.v order by hash(a, b)
"""
QUERIES = TABLES | {name: NUMBERED.format(pairs=pairs) for name, pairs in GRAPHS.items()}
QUERIES["named"] = f"select 'user_' || src as src, 'user_' || dst as dst, weight from ({QUERIES['social']})"

# graphq itself makes the formats that DuckDB cannot write.
GRAPH_FORMATS = {".csr": [], ".mtx": [], ".gr": [], ".graph": ["--undirected", "--repeats", "sum"]}


@dataclass(frozen=True)
class Inputs:
    """All inputs at one size."""

    n: int
    work: Path
    graphq: Path

    def file(self, name: str) -> Path:
        """The file that `name` spells as a table and an ending, such as `facts.csv.gz`."""
        return made_once(self.work / f"{self.n}-{name}", lambda path: self.make(name, path))

    def table(self, name: str) -> Path:
        return self.file(f"{name}.parquet")

    def make(self, name: str, path: Path) -> None:
        table = name.partition(".")[0]
        if path.suffix in GRAPH_FORMATS:
            output_of([self.graphq, "convert", self.table(table), path, *GRAPH_FORMATS[path.suffix]])
            return
        is_first = path.suffix == ".parquet"
        rows = QUERIES[table].format(n=self.n) if is_first else f"from '{self.table(table)}'"
        with duckdb.connect() as database:
            database.execute(f"set enable_progress_bar = false; {MACROS} copy ({rows}) to '{path}'")
