"""Times, decimals, booleans and nulls on their way in and out."""

import json
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import graphq

PARIS = ZoneInfo("Europe/Paris")
NOON = datetime(2024, 1, 31, 12)

VALUES = {
    "bool": [True, False],
    "int": [-(2**31), 7],
    "long": [2**63 - 1, -1],
    "double": [0.1, -1e300],
    "String": ["", "null", "NA", " a,\n"],
    "date": [date(1, 1, 1), date(1969, 12, 31), date(9999, 12, 31)],
    "timestamp": [datetime(1969, 12, 31, 23, 59, 59, 999999), NOON],
    "timestamp(UTC)": [NOON.replace(tzinfo=UTC)],
    "timestamp(Europe/Paris)": [datetime(2024, month, 1, 2, 30, tzinfo=PARIS) for month in (1, 7)],
    "duration": [timedelta(0), timedelta(microseconds=-1), timedelta(days=400, seconds=1.5)],
    "decimal(2)": [Decimal("-0.05"), Decimal("9999999999999999.90")],
    "decimal(10)": [Decimal("1.5000000000")],
}


def loaded(columns: str, source: object, **options: str) -> graphq.Table:
    engine = graphq.Engine()
    engine.run(f"T({columns}) multiset.")
    engine.load("T", source, **options)
    return engine.table("T")


def column(ty: str, source: object, **options: str) -> tuple[str, list]:
    """The settled type and the values of a table's `x`, in the order of its `n`."""
    table = loaded(f"long n, {ty} x", source, **options)
    return table.types[1], [value for _, value in table.sorted("n")]


def numbered(values) -> dict:
    return {"n": list(range(len(values))), "x": values}


def csv(tmp_path: Path, *fields: str, separator: str = ",") -> Path:
    rows = "".join(f"{n}{separator}{field}\n" for n, field in enumerate(fields))
    (tmp_path / "t.csv").write_text(f"n{separator}x\n{rows}", encoding="utf-8")
    return tmp_path / "t.csv"


def through_file(ending: str) -> Callable[[graphq.Table, Path], object]:
    return lambda table, folder: table.save(folder / f"t.{ending}") or folder / f"t.{ending}"


def through_store(table: graphq.Table, folder: Path) -> graphq.Table:
    graphq.Engine(store=folder).run("x = scan(T); store(x, Kept);", inputs={"T": table})
    return graphq.Engine(store=folder).run("x = scan(Kept); dump(x);").answers[0]


ROUTES = {
    **{ending: through_file(ending) for ending in ["parquet", "arrow", "csv", "tsv"]},
    "rows": lambda table, _: list(table),
    "numpy": lambda table, _: table.to_numpy(),
    "pyarrow": lambda table, _: table.to_arrow(),
    "pandas": lambda table, _: table.to_pandas(),
    "polars": lambda table, _: table.to_polars(),
    "store": through_store,
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("mark", ["", "?"])
def test_each_type_survives_a_round_trip(route: str, mark: str, tmp_path: Path) -> None:
    cells = [[*values, None] if mark else values for values in VALUES.values()]
    rows = [(n, *(values[n % len(values)] for values in cells)) for n in range(5)]
    types = ["long", *(ty + mark for ty in VALUES)]
    # Only the data can settle a bare type. Text has no names of zones, and no padding beyond six places.
    bare = ["long", *(ty.partition("(")[0] + mark for ty in VALUES)]

    def declared(types: list[str]) -> str:
        return ", ".join(f"{ty} c{at}" for at, ty in enumerate(types))

    passed = ROUTES[route](loaded(declared(types), rows), tmp_path)
    assert sorted(loaded(declared(types), passed)) == rows
    settled = loaded(declared(bare), passed)
    assert sorted(settled) == rows
    assert settled.types[:-1] == [
        ty.replace("Europe/Paris", "UTC") if route in ("csv", "tsv") else ty for ty in types[:-1]
    ]


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet"])
@pytest.mark.parametrize("columns", ["String? a", "int? a", "date? a, String? b"])
def test_rows_of_nothing_but_nulls_stay(ending: str, columns: str, tmp_path: Path) -> None:
    rows = [(None,) * columns.count("?")] * 2
    assert list(loaded(columns, through_file(ending)(loaded(columns, rows), tmp_path))) == rows


def test_other_programs_read_the_times_that_we_write(tmp_path: Path) -> None:
    rows = [
        (NOON.date(), NOON, NOON.replace(tzinfo=UTC), timedelta(hours=36)),
        (date(2024, 2, 1), NOON.replace(microsecond=500), NOON.replace(tzinfo=UTC), timedelta(seconds=-1.5)),
    ]
    path = through_file("csv")(loaded("date d, timestamp t, timestamp z, duration w", rows), tmp_path)
    frame = pd.read_csv(path, parse_dates=["t", "z"])
    assert list(zip(frame.t, frame.z, pd.to_timedelta(frame.w), strict=True)) == [row[1:] for row in rows]
    assert pl.read_csv(path, try_parse_dates=True).drop("w").rows() == [row[:3] for row in rows]
    query = f"select d, t, timezone('UTC', z), w::interval from read_csv('{path}', types={{'w': 'text'}})"
    assert duckdb.sql(query).fetchall() == [(d, t, NOON, w) for d, t, _, w in rows]


ARRAYS = [
    *(
        ("timestamp?", pa.array([NOON, None], pa.timestamp(unit, zone)), expected, [moment, None])
        for unit in ["s", "ms", "us", "ns"]
        for zone, expected, moment in [
            (None, "timestamp?", NOON),
            ("Europe/Paris", "timestamp(Europe/Paris)?", NOON.replace(tzinfo=UTC)),
        ]
    ),
    *(
        ("duration", pa.array([timedelta(days=-2)], pa.duration(unit)), "duration", [timedelta(days=-2)])
        for unit in ["s", "ms", "us", "ns"]
    ),
    *(
        ("decimal?", pa.array([None, Decimal("1.5")], ty), f"decimal({scale})?", [None, Decimal("1.5")])
        for ty, scale in [
            (pa.decimal32(5, 2), 2),
            (pa.decimal64(18, 9), 9),
            (pa.decimal128(38, 18), 6),
            (pa.decimal256(70, 30), 6),
        ]
    ),
    ("date", pa.array([NOON.date()], pa.date64()), "date", [NOON.date()]),
    ("date?", pa.nulls(2), "date?", [None, None]),
    ("date?", pa.array([NOON.date(), None]).dictionary_encode(), "date?", [NOON.date(), None]),
    ("String?", pa.array(["NA", None, ""]).dictionary_encode(), "String?", ["NA", None, ""]),
    ("date[]", pa.array([[NOON.date()], []]), "date[]", [[NOON.date()], []]),
    ("timestamp", pa.array(["2024-01-31 13:00+01:00"]), "timestamp(UTC)", [NOON.replace(tzinfo=UTC)]),
    (
        "date?",
        pa.array(["1/2/24", None, "", "1/31/24"]),
        "date?",
        [date(2024, 1, 2), None, None, NOON.date()],
    ),
    ("timestamp", pa.array([NOON.date()]), "timestamp", [NOON.replace(hour=0)]),
    ("date", pa.array([NOON.replace(hour=0)]), "date", [NOON.date()]),
    ("decimal(2)", pa.array([7]), "decimal(2)", [Decimal(7)]),
    ("decimal?", pa.array([19.99, 5.0, np.nan]), "decimal(2)?", [Decimal("19.99"), 5, None]),
    ("decimal", pa.array([0.1], pa.float32()), "decimal(1)", [Decimal("0.1")]),
    ("double", pa.array([Decimal("123456.000000000000000001")]), "double", [123456.0]),
    ("long?", pa.array([3.0, np.nan, None]), "long?", [3, None, None]),
    ("double?", pa.array([0.5, np.nan, None]), "double?", [0.5, None, None]),
    ("bool", pa.array([1, 0]), "bool", [True, False]),
    ("long", pa.array([1_000_000_001], pa.timestamp("ns")), "long", [1_000_000_001]),
    ("String", pa.array([NOON]), "String", ["2024-01-31T12:00:00"]),
]


@pytest.mark.parametrize(("declared", "array", "settled", "values"), ARRAYS)
def test_arrow_types_become_declared_ones(declared, array, settled, values, tmp_path: Path) -> None:
    table = pa.table(numbered(array))
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=1)
    for source in [table, tmp_path / "t.parquet"]:
        assert column(declared, source) == (settled, values)


@pytest.mark.parametrize(
    ("declared", "array", "message"),
    [
        ("timestamp", pa.array([0, 1], pa.timestamp("ns")), "row 1: .*part of a microsecond"),
        ("timestamp", pa.array([0, 2**60], pa.timestamp("us")), "row 1: .*outside the years"),
        ("timestamp", pa.array([NOON, None]), r"row 1: .*not optional(.|\n)*`\?`"),
        ("timestamp(UTC)", pa.array([NOON]), "has no zone"),
        ("timestamp", pa.array([1706702400]), "does not tell its unit"),
        ("date", pa.array([NOON]), "row 0: 2024-01-31T12:00:00 does not fit"),
        ("date?", pa.array([None, "01/02/2024"]), "row 1: .*day or the month first(.|\n)*date_order="),
        ("decimal(1)", pa.array([0.5, 0.25]), "row 1: 0.25 has more than 1 decimal place"),
        ("decimal", pa.array([Decimal("1"), Decimal("1234567890123.0000001")]), "row 1: .*18 digits"),
        ("long?", pa.array([None, 1.5]), "row 1: 1.5 does not fit"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_row(declared, array, message, tmp_path: Path) -> None:
    table = pa.table(numbered(array))
    pq.write_table(table, tmp_path / "t.parquet")
    for source in [table, tmp_path / "t.parquet"]:
        with pytest.raises(graphq.DataError, match=f"column `x`(.|\n)*{message}"):
            column(declared, source)


def test_parquet_from_spark_and_duckdb(tmp_path: Path) -> None:
    path, never = tmp_path / "t.parquet", datetime(9999, 12, 31)
    pq.write_table(
        pa.table(numbered([never])), path, use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert column("timestamp", path) == ("timestamp", [never])
    fine = pa.table({"n": [0], "x": pa.array([1_700_000_000_000_000_001], pa.timestamp("ns"))})
    pq.write_table(fine, path, use_deprecated_int96_timestamps=True, store_schema=False)
    with pytest.raises(graphq.DataError, match="part of a microsecond"):
        column("timestamp", path)
    duckdb.sql(f"copy (select 0 n, interval '1 day 2 hours' x) to '{path}'")
    assert column("duration", path) == ("duration", [timedelta(hours=26)])
    duckdb.sql(f"copy (select 0 n, interval '1 month' x) to '{path}'")
    with pytest.raises(graphq.DataError, match="has months"):
        column("duration", path)


@pytest.mark.parametrize(
    ("declared", "values", "settled", "expected"),
    [
        ("long?", pd.Series([2**60 + 1, None], dtype="Int64"), "long?", [2**60 + 1, None]),
        ("long?", pd.Series([2**60 + 1, None], dtype="Int64").astype("category"), "long?", [2**60 + 1, None]),
        ("bool?", pd.Series([None, True], dtype="boolean"), "bool?", [None, True]),
        ("String?", pd.Series([np.nan, "a", pd.NA], dtype=object), "String?", [None, "a", None]),
        ("date?", pd.Series([pd.NaT, NOON.date()], dtype=object), "date?", [None, NOON.date()]),
        ("timestamp?", pd.Series([NOON, None], dtype="timestamp[ns][pyarrow]"), "timestamp?", [NOON, None]),
        ("duration?", pd.to_timedelta(pd.Series(["1h", None])), "duration?", [timedelta(hours=1), None]),
        ("int?", np.ma.MaskedArray([1, 2], [True, False]), "int?", [None, 2]),
        ("date?", np.array(["2024-01", "NaT"], "M8[M]"), "date?", [date(2024, 1, 1), None]),
        ("duration", np.array([90], "m8[m]"), "duration", [timedelta(minutes=90)]),
        ("timestamp", [np.datetime64(NOON, "ns"), pd.Timestamp(NOON)], "timestamp", [NOON, NOON]),
        ("decimal?", [Decimal("NaN"), 3, Decimal("1E-3")], "decimal(3)?", [None, 3, Decimal("0.001")]),
        ("timestamp?", [None, None], "timestamp?", [None, None]),
    ],
)
def test_python_has_many_ways_to_spell_a_column(declared, values, settled, expected) -> None:
    assert column(declared, numbered(values)) == (settled, expected)


def test_zones_of_objects_are_kept_or_refused() -> None:
    india = NOON.replace(tzinfo=timezone(timedelta(hours=5, minutes=30)))
    ty, [moment] = column("timestamp", numbered([india]))
    assert (ty, moment.isoformat()) == ("timestamp(+05:30)", india.isoformat())
    mixed = [india, NOON.replace(tzinfo=PARIS)]
    assert column("timestamp", numbered(mixed)) == ("timestamp(UTC)", mixed)
    with pytest.raises(graphq.DataError, match="row 1: a column of type timestamp.* cannot hold"):
        column("timestamp", numbered([india, NOON]))
    with pytest.raises(graphq.DataError, match="row 0: .* not a whole number of microseconds"):
        column("timestamp", numbered([pd.Timestamp(1)]))


def test_results_have_the_dtypes_of_numpy_and_pandas() -> None:
    table = loaded("int? i, timestamp t, duration? w", [(None, NOON.replace(tzinfo=PARIS), None)])
    assert list(map(str, table.to_pandas().dtypes)) == [
        "Int32",
        "datetime64[us, Europe/Paris]",
        "timedelta64[us]",
    ]
    assert table["i"].mask.all() and np.isnat(table["w"]).all()


def test_parameters_and_functions_take_and_give_objects() -> None:
    @graphq.returns(date, timedelta, "decimal(2)")
    def parts(moment: datetime, amount: Decimal) -> tuple[date, timedelta, Decimal]:
        return moment.date(), moment - NOON.replace(hour=0), amount / 2

    rules = "R(date d, duration w, decimal(2) a). R(d, w, a) :- (d, w, a) = $parts($moment, $amount)."
    result = graphq.run(rules, parts=parts, moment=NOON, amount=Decimal("0.5"))
    assert list(result) == [(NOON.date(), timedelta(hours=12), Decimal("0.25"))]
    with pytest.raises(graphq.ProgramError, match="`moment`: it is None"):
        graphq.run(rules, parts=parts, moment=None, amount=1)


SPELLINGS = {
    ("date", NOON.date()): "2024-01-31|2024/1/31|20240131|31.01.2024|1/31/24|31-01-2024|31 Jan 2024|31-Jan-24"
    "|31JAN2024|Jan 31, 2024|Wednesday, January 31st 2024|2024-01-31 00:00:00",
    (
        "timestamp",
        datetime(2024, 1, 31, 13, 5),
    ): "2024-01-31T13:05|2024-01-31 13:05:00.000000000|20240131T130500"
    "|1/31/2024 1:05 PM|31.01.2024, 13:05:00|Jan 31, 2024 at 1:05\u202fp.m.",
    ("timestamp", NOON.replace(hour=0)): "2024-01-31|1/31/24 12:00 AM",
    (
        "timestamp",
        NOON.replace(tzinfo=UTC),
    ): "2024-01-31T12:00:00Z|2024-01-31 12:00:00 UTC|2024-01-31 13:00:00+01"
    "|2024-01-31 06:30 -0530|Wed, 31 Jan 2024 12:00:00 GMT|2024-01-31T13:00+01:00[Europe/Paris]",
    (
        "duration",
        timedelta(hours=25.5),
    ): "25:30:00|PT25H30M|P1DT1H30M|1 days 01:30:00|1 day, 1:30:00|1d 1h 30m",
    ("duration", timedelta(minutes=-90)): "-01:30:00|-PT90M|-1 days +22:30:00|-1 day, 22:30:00|-1h -30m",
    ("decimal", Decimal("-1234.5")): "-1234.5|-1,234.50|-1.234,50|\u22121234.5|-1.2345e3",
    ("bool", True): "true|TRUE|t|Yes|y|1|on",
    ("int?", None): "|NA|N/A|#N/A|NaN|null|NULL|None|\\N|-",
    ("String?", None): "|NA|NULL|\\N",
}


@pytest.mark.parametrize(("key", "fields"), SPELLINGS.items())
def test_text_is_read_as_people_type_it(key: tuple[str, object], fields: str, tmp_path: Path) -> None:
    for field in fields.split("|"):
        assert column(key[0], csv(tmp_path, field, separator="\t"))[1] == [key[1]], field


def test_beside_empty_fields_a_mark_is_text(tmp_path: Path) -> None:
    assert column("String?", csv(tmp_path, "NA", "", '""'))[1] == ["NA", None, ""]
    assert column("String?", csv(tmp_path, "NA", '"NA"', "Nat"))[1] == [None, "NA", "Nat"]


def test_a_file_that_quotes_everything_quotes_its_nulls(tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text('"n","x"\n"0",""\n"1","NA"\n')
    assert column("String?", tmp_path / "t.csv")[1] == [None, "NA"]


# Enough rows for several chunks, which are parsed apart.
MANY = 30_000


def test_the_last_row_can_settle_a_column(tmp_path: Path) -> None:
    def ends(ty: str, usual: str, last: str) -> tuple[str, object, object]:
        table = loaded(f"long n, {ty} x", csv(tmp_path, "", *[usual] * MANY, last)).sorted("n")
        return table.types[1], table[1][1], table[-1][1]

    assert ends("date?", "01/02/2024", "01/31/2024") == ("date?", date(2024, 1, 2), NOON.date())
    assert ends("timestamp?", "1/2/24 12:00", "31/1/24 12:00") == (
        "timestamp?",
        datetime(2024, 2, 1, 12),
        NOON,
    )
    assert ends("decimal?", "1000000.5", "0.125") == ("decimal(3)?", Decimal("1000000.5"), Decimal("0.125"))


@pytest.mark.parametrize("rows", [1, MANY])
@pytest.mark.parametrize(
    ("declared", "usual", "last", "message"),
    [
        ("date", "13/01/2024", "01/13/2024", "is no date in the order of the rows above"),
        ("date", "2024-01-01", "01/02/2024", "day or the month first"),
        ("date", "2024-01-01", "24-01-31", "or the year first"),
        ("date", "2024-01-01", "2023-02-29", "is not a date"),
        ("date", "2024-01-01", "2024-01-01 10:00", "more than a date"),
        ("date", "2024-01-01", "", r"not optional(.|\n)*`\?`"),
        ("date", "2024-01-01", "NA", r"not optional(.|\n)*`\?`"),
        ("timestamp", "2024-01-01 10:00", "2024-01-01 10:00Z", "the rows above have none"),
        ("timestamp", "2024-01-01 10:00", "2024-01-01 10:00 EST", "is not a timestamp"),
        ("timestamp", "2024-01-01 10:00", "2024-01-01 10:00:00.0000001", "is not a timestamp"),
        ("duration", "01:30:00", "1:30", "not of type duration"),
        ("duration", "01:30:00", "P1M", "not of type duration"),
        ("decimal(2)", "1000000.25", "0.125", "more than 2 decimal places"),
    ],
)
def test_bad_text_is_refused_with_its_line(rows, declared, usual, last, message, tmp_path: Path) -> None:
    with pytest.raises(graphq.DataError, match=f"t.csv:{rows + 2}: column `x`: .*{message}"):
        column(declared, csv(tmp_path, *[usual] * rows, last))


def test_date_order_settles_files_and_frames(tmp_path: Path) -> None:
    for source in [csv(tmp_path, "01/02/03"), numbered(["01/02/03"])]:
        days = [column("date", source, date_order=order)[1][0] for order in ["dmy", "mdy", "ymd"]]
        assert days == [date(2003, 2, 1), date(2003, 1, 2), date(2001, 2, 3)]
    with pytest.raises(graphq.DataError, match="t.csv:2: .* order month, day, year"):
        column("date", csv(tmp_path, "31/01/2024"), date_order="mdy")


def test_a_first_row_with_a_null_is_no_header(tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text("a,b,\nc,d,2\ne,f,3\n")
    assert len(loaded("String from_here, String to_there, int? n", tmp_path / "t.csv")) == 3


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        ("String a, date b", "who,when\nx,31 Jan 2024\ny,Feb 1 2024\n"),
        ("String a, bool b", "who,ok\nx,yes\ny,no\n"),
        ("String a, int? b, int? c", "p,q,r\nx,,\ny,,\n"),
    ],
)
def test_words_above_typed_values_are_a_header(columns: str, text: str, tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text(text)
    assert sorted(row[0] for row in loaded(columns, tmp_path / "t.csv")) == ["x", "y"]


def test_three_places_are_no_thousands(tmp_path: Path) -> None:
    assert column("decimal", csv(tmp_path, "1.500", "20.000", separator="\t"))[1] == [Decimal("1.5"), 20]


def test_nulls_sort_last_and_show_apart_from_text() -> None:
    table = loaded("String? x", [(None,), ("null",), ("a",)])
    assert [x for (x,) in table.sorted("x", descending=True)] == ["null", "a", None]
    assert repr(table.sorted("x")).split()[:4] == ["x", "a", '"null"', "null"]


def test_json_has_nulls_and_keys_that_are_left_out(tmp_path: Path) -> None:
    path = tmp_path / "t.jsonl"
    path.write_text("\n".join(map(json.dumps, [{"n": 0}, {"n": 1, "x": None}, {"n": 2, "x": 1.25}])))
    assert column("decimal?", path) == ("decimal(2)?", [None, None, Decimal("1.25")])
    assert graphq.run("x = scan(T); dump(x);", inputs={"T": path}).types == ["long", "double?"]


def test_myrial_loads_settle_their_schema(tmp_path: Path) -> None:
    (path := tmp_path / "t.csv").write_text("01/02/2024 10:00Z,1.25\n")
    layout = 'csv(schema(t: timestamp, a: decimal), date_order="dmy")'
    rows = graphq.run(f'x = load("{path.as_posix()}", {layout}); dump(x);')
    assert list(rows) == [(datetime(2024, 2, 1, 10, tzinfo=UTC), Decimal("1.25"))]
