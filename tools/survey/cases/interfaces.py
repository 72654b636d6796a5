"""The shell and the back ends."""

from dataclasses import replace

from ..model import Case
from ..ours import Run, Shell
from ..peers import DuckDB
from . import bundled, myrial, rules
from .rules import each, joined

LOAD = """Facts(long id, long few, long many, double x).
          Facts(i, f, m, 0.5) :- i = $range(0, 200000), f = i mod 1000, m = i * 7 mod 20000."""
LOAD_SQL = """create table t as select i as id, i % 1000 as few, i * 7 % 20000 as many, 0.5::double as x
              from range(200000) r(i);"""


def elsewhere(place: str, flags: str, name: str) -> Case:
    """A case on another back end, against the same on the CPU."""
    [case] = [case for case in [*bundled.CASES, *myrial.CASES] if case.name == name]
    assert isinstance(case.ours, Run)
    ours, peer = (
        replace(case.ours, flags=f"{case.ours.flags} {flags}"),
        replace(case.ours, label="graphq, CPU"),
    )
    return replace(case, name=f"{place}: {name}", ours=ours, peer=peer)


KERNELS = [f"{program}: social" for program in ["bfs", "sssp", "components", "pagerank", "triangles"]]

CASES = [
    Case(
        "shell: look-ups in a table",
        Shell(joined(LOAD, "Result(long id).", each(lambda i: f"Result(id) :- Facts(id, _, {i}, _)."))),
        DuckDB(
            joined(
                LOAD_SQL,
                "create table r(id bigint);",
                each(lambda i: f"insert into r select id from t where many = {i};"),
                "from r",
            )
        ),
        300,
    ),
    Case(
        "shell: adding rows to a table",
        Shell(
            joined(
                LOAD,
                each(lambda i: f"Facts({-1 - i}, 0, 0, 1.5)."),
                "Result(long n). Result($inc(1)) :- Facts(_, _, _, _).",
            )
        ),
        DuckDB(
            joined(
                LOAD_SQL,
                each(lambda i: f"insert into t values ({-1 - i}, 0, 0, 1.5);"),
                "select count(*) from t",
            )
        ),
        300,
    ),
    Case(
        "shell: many tables",
        Shell(
            joined(
                rules.BASE,
                each(lambda i: f"T{i + 1}(int a, int b).\nT{i + 1}(b, a) :- T{i}(a, b)."),
                "Result(int a, int b). Result(a, b) :- T<n>(a, b).",
            )
        ),
        DuckDB(
            joined(
                rules.BASE_SQL,
                each(lambda i: f"create table t{i + 1} as select b as a, a as b from t{i};"),
                "from t<n>",
            )
        ),
        300,
    ),
    *(elsewhere("software GPU", "--backend gpu", name) for name in KERNELS),
    *(
        elsewhere("2 nodes", "--nodes 2", name)
        for name in [*KERNELS, "bfs: roads", "MyriaL: group by many keys", "MyriaL: join on strings"]
    ),
]
