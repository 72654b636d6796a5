"""MyriaL's queries, on tables in memory."""

import math
import re

import polars

from ..inputs import WIDTH
from ..model import Case, Contender
from ..ours import Run
from ..peers import DuckDB, Library, tables_in


def myrial(query: str, definitions: str = "") -> Run:
    tables = tables_in(query)
    scans = "".join(f"{table} = scan({table}); " for table in tables)
    flags = " ".join(f"--input={table}=<{table}.parquet>" for table in tables)
    return Run(f"{definitions} {scans} result = {query};", flags, ".myl")


def case(
    name: str,
    query: str,
    peer: str | Contender = "",
    definitions: str = "",
    usual: int = 500_000,
    tolerance: float = 1e-9,
) -> Case:
    """The peer is by default DuckDB on the same text, which then groups as MyriaL does."""
    if isinstance(peer, str):
        is_grouped = re.search(r"(count|sum|avg)\(", query)
        peer = DuckDB(peer or (f"{query} group by all" if is_grouped else query))
    return Case(f"MyriaL: {name}", myrial(query, definitions), peer, usual, tolerance)


def in_polars(column: polars.Expr) -> Library:
    return Library("Polars", "facts.parquet", polars.read_parquet, lambda facts: facts.select(column))


BAND = "select id, y from facts, codes where x > y - 2 / <n> and x < y + 2 / <n>"
SUMS = ", ".join(f"sum(c{column}) as s{column}" for column in range(1, WIDTH))
BEST = """uda best(id, x) {
              [0 as who, 0.0 as most]; [case when x > most then id else who end, greatest(most, x)]; who;
          };"""
SMOOTH = """apply smooth(x) {
                [0 as seen, 0.0 as level];
                [seen + 1, case when seen = 0 then x else 0.9 * level + 0.1 * x end];
                level;
            };"""

CASES = [
    case("filter", "select id, x from facts where x < 0.1 and few > 100"),
    case("arithmetic", "select id * 3 + few % 7, many // 10, sqrt(x) * x + 1 from facts"),
    case(
        "case",
        "select case when x < 0.3 then few + 1 when x < 0.6 then many * 2 else id - 5 end from facts",
    ),
    case("group by 1,000 keys", "select few, count(*), sum(x), min(id) from facts"),
    case("group by many keys", "select many, count(*), avg(x) from facts"),
    case("group by sparse keys", "select tag, count(*) from tagged"),
    case("group by few strings", "select word, count(*), sum(id) from texts"),
    case("group by many strings", "select name, count(*), max(word) from texts"),
    case("deviation", "select few, stdev(x) from facts", "select few, stddev_pop(x) from facts group by few"),
    case("group a wide table", f"select c0, {SUMS} from wide"),
    case("distinct", "select distinct many, few % 4 from facts"),
    case("distinct wide rows", "select distinct * from wide"),
    case(
        "difference",
        "diff([from facts emit many, few], [from facts emit id, few])",
        "select many, few from facts except select id, few from facts",
    ),
    case("join on dense keys", "select id, y from facts, codes where many = code"),
    case("join on sparse keys", "select id, y from tagged, codes where tagged.tag = codes.tag"),
    case("join on strings", "select id, age from texts, people where texts.name = people.name"),
    case(
        "join of four tables",
        """select few, sum(a.y * b.y) from facts, tagged, codes a, codes b
           where facts.id = tagged.id and many = a.code and tagged.tag = b.tag and a.y < 0.5""",
    ),
    case("join on quotients", "select id, code from facts, codes where many // 2 = code // 2 + 1"),
    case(
        "join on either key", "select id, code from facts, codes where many = code or id = code", usual=10_000
    ),
    case("join on a band", BAND, usual=100_000),
    case(
        "join on a distance", "select id, y from facts, codes where abs(x - y) < 2 / <n>", BAND, usual=100_000
    ),
    case(
        "join on intervals", "select id, kind from facts, spans where low <= id and id < high", usual=100_000
    ),
    case(
        "join on a key and intervals",
        "select id, low from facts, spans where few % 4 = kind % 4 and low <= id and id < high",
        usual=50_000,
    ),
    case(
        "join of overlaps",
        "select a.low, b.high from spans a, spans b where a.low < b.high and b.low < a.high",
        usual=100_000,
    ),
    case("top 100", "select id, x from facts order by x desc limit 100"),
    case("sort", "select id, x from facts order by x limit <n>"),
    case("sort strings", "select name, id from texts order by name limit <n>"),
    case("like", "select id from lines where line like '%w12%and%7'"),
    case(
        "substrings",
        "select concat(word, substr(name, 5, 9)), len(name) from texts",
        "select word || substr(name, 6, 4), length(name) from texts",
    ),
    case("numbers as text", "select int(string(many)) from facts", "select many::varchar::bigint from facts"),
    case(
        "word count",
        "select w, count(*) from [from lines emit split(line, ' ') as w] as words",
        "select w, count(*) from (select unnest(string_split(line, ' ')) as w from lines) group by w",
        usual=100_000,
    ),
    case("uda on one group", "select best(id, x) from facts", "select arg_max(id, x) from facts", BEST),
    case(
        "uda on 1,000 groups",
        "select few, best(id, x) from facts",
        "select few, arg_max(id, x) from facts group by few",
        BEST,
    ),
    case(
        "apply, running total",
        "select running(few) from facts",
        in_polars(polars.col("few").cum_sum()),
        "apply running(x) { [0 as total]; [total + x]; total; };",
    ),
    case(
        "apply, moving mean",
        "select smooth(x) from facts",
        in_polars(polars.col("x").ewm_mean(alpha=0.1, adjust=False)),
        SMOOTH,
    ),
    Case(
        "MyriaL: sample",
        Run("result = samplescan(facts, 10%, WoR);", "--input=facts=<facts.parquet>", ".myl"),
        DuckDB("from facts using sample reservoir(10%)"),
        tolerance=math.inf,
    ),
    Case(
        "MyriaL: passes of a loop",
        Run("i = [0 as t]; do i = [*i + 1 as t]; while [*i < <n>]; result = i;", ending=".myl"),
        DuckDB(
            """with recursive i(t) as (select 0 union all select t + 1 from i where t < <n>)
               select max(t) from i"""
        ),
        usual=10_000,
    ),
]
