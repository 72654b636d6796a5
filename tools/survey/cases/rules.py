"""Users' own rules: on tables, on graphs, and in large programs."""

from collections.abc import Callable
from typing import Any

import networkit
import numpy as np
import pyarrow as pa
from scipy.sparse import csgraph

from ..inputs import Inputs
from ..model import Case, Contender, columns
from ..ours import Run, Text
from ..peers import DuckDB
from . import references
from .bundled import in_networkit, in_scipy
from .references import Matrix

DECLARATIONS = {
    "Facts": "Facts(long id, long few, long many, double x) multiset.",
    "Codes": "Codes(long code, long tag, double y) multiset.",
    "Texts": "Texts(long id, String word, String name) multiset.",
    "Lines": "Lines(long id, String line) multiset.",
}


def on_tables(name: str, rules: str, query: str, usual: int = 500_000, tolerance: float = 1e-9) -> Case:
    tables = [table for table in DECLARATIONS if f"{table}(" in rules]
    flags = " ".join(f"--input={table}=<{table.lower()}.parquet>" for table in tables)
    program = " ".join([*(DECLARATIONS[table] for table in tables), rules])
    return Case(f"rules: {name}", Run(program, flags, ".dl"), DuckDB(query), usual, tolerance)


def on_graph(
    name: str, graph: str, rules: str, peer: Contender, usual: int = 500_000, tolerance: float = 1e-9
) -> Case:
    edge = "Edge(long a, long b, long w)." if ", w)" in rules else "Edge(long a, long b)."
    return Case(
        f"rules: {name}",
        Run(f"Node(long id). {edge} {rules}", f"<{graph}.csr>", ".dl"),
        peer,
        usual,
        tolerance,
    )


def generated(name: str, rules: Text, query: Text, usual: int = 1_000) -> Case:
    return Case(f"rules: {name}", Run(rules, ending=".dl"), DuckDB(query), usual)


def each(line: Callable[[int], str], between: str = "\n") -> Callable[[Inputs], str]:
    return lambda inputs: between.join(map(line, range(inputs.n)))


def joined(*parts: Text) -> Callable[[Inputs], str]:
    return lambda inputs: "\n".join(part if isinstance(part, str) else part(inputs) for part in parts)


def least_parents(edges: Matrix) -> tuple[Any, Any]:
    depths = csgraph.dijkstra(edges, indices=references.SOURCE, unweighted=True)
    pairs, parents = edges.tocoo(), np.full(len(depths), len(depths))
    tight = depths[pairs.row] + 1 == depths[pairs.col]
    np.minimum.at(parents, pairs.col[tight], pairs.row[tight])
    parents[references.SOURCE] = references.SOURCE
    return depths, parents


def with_parents(tree: tuple[Any, Any]) -> pa.Table:
    reached = np.flatnonzero(np.isfinite(tree[0]))
    return columns(reached, tree[0][reached], tree[1][reached])


def core(graph: networkit.Graph) -> Any:
    return networkit.centrality.CoreDecomposition(graph).run()


LINK = "Link(long a, long b). Link(a, b) :- Edge(a, b); :- Edge(b, a)."
FRIENDS = """Result(long person, int count). Attr(long person). Attr(p) :- Node(p), p mod 10 == 0.
             Foaf(long person, {} other). Foaf(i, ff) :- Edge(i, f), Edge(f, ff).
             Result(i, $inc(1)) :- Foaf(i, ff), Attr(ff)."""
FRIENDS_SQL = """with attr as (select src from social union select dst from social)
                 select i, count(*) from (select distinct a.src as i, b.dst as ff
                                          from social a, social b where a.dst = b.src)
                 join attr on ff = attr.src and attr.src % 10 = 0 group by i"""
BASE = "T0(int a, int b). T0(a, b) :- a = $range(0, 100), b = a mod 7."
BASE_SQL = "create table t0 as select i as a, i % 7 as b from range(100) r(i);"

CASES = [
    on_tables(
        "negation",
        "Result(long id). Result(id) :- Facts(id, _, many, _), code = many * 2, !Codes(code, _, _).",
        "select distinct id from facts anti join codes on code = many * 2",
    ),
    on_tables(
        "argmin",
        "Result(long many, ArgMin id). Result(many, $argmin(id, x)) :- Facts(id, _, many, x).",
        "select many, arg_min(id, x) from facts group by many",
    ),
    on_tables(
        "distinct count",
        "Result(long few, Count n). Result(few, $count(many)) :- Facts(_, few, many, _).",
        "select few, count(distinct many) from facts group by few",
    ),
    on_tables(
        "approximate count",
        "Result(long few, ApproxCount n). Result(few, $add(many)) :- Facts(_, few, many, _).",
        "select few, approx_count_distinct(many) from facts group by few",
        tolerance=0.1,
    ),
    on_tables(
        "sums of arrays",
        """Total(long few, double[] v). Result(long few, double last).
           Total(few, $sum(v)) :- Facts(_, few, _, x), v = $darray(x, x * x, 1 - x).
           Result(few, last) :- Total(few, v), last = $itemAt(v, 0) + $itemAt(v, 1) + $itemAt(v, 2).""",
        "select few, sum(x) + sum(x * x) + sum(1 - x) from facts group by few",
    ),
    on_tables(
        "taking text apart",
        """Result(long user, long n).
           Result(user, $inc(1)) :- Texts(_, _, name), (own, _host) = $split(name, "@"),
                                    (_user, digits) = $split(own, "_"), user = $toLong(digits).""",
        "select split_part(split_part(name, '@', 1), '_', 2)::bigint, count(*) from texts group by all",
    ),
    on_tables(
        "latest before",
        """Result(long id, double y).
           Result(id, $max(y)) :- Facts(id, few, _, x), Codes(code, _, y),
                                  few mod 10 == code mod 10, y <= x.""",
        "select id, y from facts asof join codes on few % 10 = code % 10 and y <= x",
        usual=100_000,
    ),
    on_tables(
        "ranks by counting",
        "Result(long code, long rank). Result(c, $inc(1)) :- Codes(c, _, y), Codes(_, _, z), z <= y.",
        "select code, count(*) over (order by y) from codes",
        usual=100_000,
    ),
    on_graph(
        "BFS with an edge filter",
        "social",
        """Result(long v, int d).
           Result(v, $min(d)) :- v = 1, d = 0; :- Result(u, e), Edge(u, v, w), w > 30, d = e + 1.""",
        in_scipy("social", lambda edges: references.search(references.heavy(edges)), references.depths),
    ),
    on_graph(
        "BFS with the least parent",
        "social",
        """Result(long v, int d, long parent).
           Result(v, $min(d), u) :- v = 1, d = 0, u = 1; :- Result(u, e, _), Edge(u, v), d = e + 1.""",
        in_scipy("social", least_parents, with_parents),
    ),
    on_graph(
        "components with an edge filter",
        "social",
        """Link(long a, long b). Link(a, b) :- Edge(a, b, w), w > 30; :- Edge(b, a, w), w > 30.
           Result(long v, long c). Result(v, $min(c)) :- Node(v), c = v; :- Result(u, c), Link(u, v).""",
        in_scipy(
            "social", lambda edges: references.components(references.heavy(edges)), references.least_members
        ),
    ),
    on_graph(
        "a quotient for each edge",
        "social",
        """Out(long v, long n). Out(u, $sum(n)) :- Node(u), n = 0; :- Edge(u, _), n = 1.
           Result(long v, long share). Result(v, $sum(s)) :- Edge(u, v), Out(u, n), s = 1000000 / n.""",
        DuckDB(
            """select dst, sum(1000000 // n) from social
               join (select src, count(*) as n from social group by src) using (src) group by dst"""
        ),
    ),
    on_graph(
        "8-core",
        "social",
        f"""{LINK} In(long v, int pass:iter). Degree(long v, int pass:iter, int n).
            Gone(int pass:iter, long v). Result(long v).
            In(v, 0) :- Node(v).
            for t in range($N) {{
                Degree(v, $t, $inc(1)) :- In(v, $t), Link(v, u), In(u, $t).
                In(v, $t+1) :- Degree(v, $t, n), n >= 8.
                Gone($t, v) :- In(v, $t), !In(v, $t+1).
            }} until !Gone($t, _).
            Result(v) :- In(v, $t).""",
        in_networkit("social", core, lambda cores: columns(np.flatnonzero(np.array(cores.scores()) >= 8))),
    ),
    on_graph(
        "longest paths",
        "citations",
        """Result(long v, int d).
           Result(v, $max(d)) :- Node(v), d = 0; :- Result(u, e), Edge(u, v), d = e + 1.""",
        DuckDB("""with recursive r(v, d) using key (v) as (
                  select v, 0 from (select src as v from citations union select dst from citations)
                  union all select dst, max(d) + 1 from r join citations on v = src group by dst) from r"""),
        usual=10_000,
    ),
    on_graph(
        "common neighbours of each edge",
        "social",
        "Result(long a, long b, int n). Result(a, b, $inc(1)) :- Edge(a, b), Edge(a, c), Edge(b, c).",
        DuckDB(
            """select x.src, x.dst, count(*) from social x, social y, social z
               where x.src = y.src and x.dst = z.src and y.dst = z.dst group by all"""
        ),
        usual=10_000,
    ),
    on_graph(
        "a constant in a closure",
        "social",
        """Reach(long a, long b). Reach(a, b) :- Edge(a, b); :- Edge(a, m), Reach(m, b).
           Result(long b). Result(b) :- Reach(1, b).""",
        DuckDB("""with recursive r(v) as (select dst from social where src = 1
                                         union select dst from r join social on v = src) from r"""),
    ),
    on_graph(
        "a constant in a join",
        "social",
        """Two(long a, long c, long n). Two(a, c, $inc(1)) :- Edge(a, b), Edge(b, c).
           Result(long c, long n). Result(c, n) :- Two(1, c, n).""",
        DuckDB(
            "select b.dst, count(*) from social a, social b where a.src = 1 and a.dst = b.src group by all"
        ),
    ),
    Case(
        "rules: recursion on strings",
        Run(
            """Link(String src, String dst, long weight). Result(String a, String b, long weight).
               Result(a, b, w) :- Link(a, b, w), w <= 20; :- Result(a, m, w), Link(m, b, w).""",
            "--input=Link=<named.parquet>",
            ".dl",
        ),
        DuckDB("""with recursive r(a, b, w) as (from named where weight <= 20
                  union select a, dst, w from r join named on b = src and w = weight) from r"""),
        100_000,
    ),
    on_graph("friends of friends", "social", FRIENDS.format("long"), DuckDB(FRIENDS_SQL), usual=10_000),
    on_graph(
        "friends of friends, Bloom",
        "social",
        FRIENDS.format("ApproxSet"),
        DuckDB(FRIENDS_SQL),
        usual=10_000,
        tolerance=0.2,
    ),
    generated(
        "one row a round",
        "Result(long n). Result(0). Result(m) :- Result(n), n < <n>, m = n + 1.",
        "with recursive r(n) as (select 0 union select n + 1 from r where n < <n>) from r",
        usual=50_000,
    ),
    generated(
        "a chain of rules",
        joined(
            BASE,
            each(
                lambda i: (
                    f"T{i + 1}(int a, int b). T{i + 1}(a, c) :- T{i}(a, b), T0(b, d), c = (b + d + a) mod 7."
                )
            ),
            "Result(int a, int b). Result(a, b) :- T<n>(a, b).",
        ),
        joined(
            BASE_SQL,
            each(
                lambda i: (
                    f"""create table t{i + 1} as select distinct x.a, (x.b + y.b + x.a) % 7 as b
                        from t{i} x, t0 y where x.b = y.a;"""
                )
            ),
            "from t<n>",
        ),
    ),
    generated(
        "rules for one table",
        joined(
            BASE,
            "Result(int a, int b).",
            each(lambda i: f"Result(a, c) :- T0(a, b), b != {i % 7}, c = b + {i}."),
        ),
        joined(
            BASE_SQL,
            "select distinct * from (",
            each(lambda i: f"select a, b + {i} from t0 where b != {i % 7}", " union all "),
            ")",
        ),
    ),
    generated(
        "a ring of recursive rules",
        joined(
            "Result(int a). Result(0). T0(int a). T0(a) :- Result(a).",
            each(lambda i: f"T{i + 1}(int a). T{i + 1}(b) :- T{i}(a), b = a + 1."),
            "Result(a) :- T<n>(a), a < 10 * <n>.",
        ),
        """with recursive r(n) as (select 0 union select n + 1 from r where n + 1 < 10 * <n>)
           from r where n % <n> = 0""",
    ),
    generated(
        "facts in the text",
        joined("Result(int a, String b).", each(lambda i: f'Result({i}, "row {i}").')),
        joined("values", each(lambda i: f"({i}, 'row {i}')", ",")),
        usual=10_000,
    ),
]
