"""Every Arrow type gives the values that it holds: with nulls, sliced, and in several batches."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import holdback
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

WHOLE = [3, 100, 7]
CENTS = [Decimal("-12.30"), Decimal("0.07"), Decimal("500")]
MOMENTS = [datetime(1969, 12, 31, 23, 59, 58, tzinfo=UTC), datetime(2024, 2, 29, 9, 30, tzinfo=UTC)]
WORDS = ["ja", "a string too long for a view", "Zürich"]

NUMBERS = [
    *[(t, [-128, *WHOLE]) for t in (pa.int8(), pa.int16(), pa.int32(), pa.int64())],
    *[(t, [255, *WHOLE]) for t in (pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64())],
    (pa.float16(), [np.float16(-0.5), np.float16(2048), np.float16(2**-20)]),
    *[(t, [-0.5, 1.25, 2.0**40]) for t in (pa.float32(), pa.float64())],
    *[(t(9, 2), CENTS) for t in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)],
    (pa.decimal128(38, 30), [Decimal("0.123456789012345678901234567890"), Decimal("-7")]),
]


def scrambled(kind, values):
    """Ten of each value and of null, in batches that start within their buffers."""
    array = pa.array([None] * 3 + [*values, None] * 10, kind)
    return pa.table({"x": pa.chunked_array([array[3:8], array[8:8], array[8:]])})


def described(table):
    (column,) = holdback.inspect(table).to_dict()["columns"]
    return column


@pytest.mark.parametrize(("kind", "values"), NUMBERS, ids=[str(kind) for kind, _ in NUMBERS])
def test_numbers(kind, values):
    column, expected = described(scrambled(kind, values)), list(map(float, values))
    assert (column["type"], column["missing"]) == ("number", 10)
    assert (column["min"], column["max"]) == (min(expected), max(expected))
    assert column["mean"] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_timestamps_durations_and_times_of_day(unit):
    column = described(scrambled(pa.timestamp(unit, "Asia/Tokyo"), MOMENTS))
    assert (column["min"], column["max"]) == ("1969-12-31T23:59:58Z", "2024-02-29T09:30:00Z")
    assert described(scrambled(pa.duration(unit), [timedelta(hours=-2)]))["min"] == -7200
    clock = pa.time32(unit) if unit in ("s", "ms") else pa.time64(unit)
    assert described(scrambled(clock, [time(1, 1)]))["max"] == 3660


@pytest.mark.parametrize("kind", [pa.date32(), pa.date64()], ids=str)
def test_dates(kind):
    column = described(scrambled(kind, [date(1900, 3, 1), date(2024, 2, 29)]))
    assert (column["type"], column["min"], column["max"]) == ("time", "1900-03-01", "2024-02-29")


LEVELS = [
    *[(t, WORDS, WORDS) for t in (pa.string(), pa.large_string(), pa.string_view())],
    *[(pa.dictionary(t, pa.string()), WORDS, WORDS) for t in (pa.int8(), pa.int64())],
    (pa.dictionary(pa.int32(), pa.float64()), [12.0, 0.5], ["12", "0.5"]),
    (pa.bool_(), [True, False], ["true", "false"]),
    (pa.int64(), [-(2**63), 2**53 + 1], [str(-(2**63)), str(2**53 + 1)]),
    (pa.uint64(), [2**64 - 1, 0], [str(2**64 - 1), "0"]),
]


@pytest.mark.parametrize(("kind", "values", "levels"), LEVELS, ids=[str(c[0]) for c in LEVELS])
def test_levels(kind, values, levels):
    column = described(scrambled(kind, values))
    assert column["missing"] == 10
    assert {c["level"]: c["rows"] for c in column["commonest"]} == Counter(levels * 10)


def test_decimals_as_levels_and_a_column_of_nulls():
    result = holdback.inspect(scrambled(pa.decimal128(9, 2), CENTS), type=["x=category"]).to_dict()
    assert [c["level"] for c in result["columns"][0]["commonest"]] == ["-12.3", "0.07", "500"]
    assert described(scrambled(pa.null(), [None]))["missing"] == 20


def test_strings_are_judged_by_the_whole_column():
    assert described(pa.table({"x": ["1.5", " ", "2"] * 200}))["mean"] == pytest.approx(1.75)
    assert described(pa.table({"x": ["1"] * 300 + ["a", "b"] * 300}))["levels"] == 3
    with pytest.raises(holdback.DataError, match="row 5001, column 'x': 'oops' is not a number"):
        holdback.inspect(pa.table({"x": ["1.5"] * 5000 + ["oops"]}))


def test_the_categories_of_polars_and_duckdb():
    for kind in (pl.String, pl.Categorical, pl.Enum([*WORDS, "unused"])):
        frame = pl.DataFrame({"x": pl.Series([*WORDS, None] * 3, dtype=kind)})[1:]
        assert (described(frame)["levels"], described(frame)["missing"]) == (3, 3)
    query = "SELECT unnest(['b', NULL, 'b'])::ENUM('a', 'b') AS x"
    assert described(duckdb.sql(query))["commonest"] == [{"level": "b", "rows": 2}]
    assert described(duckdb.sql("SELECT sum(i) AS x FROM range(5) t(i)"))["max"] == 10


def test_nested_values_matter_only_if_they_are_wanted(customers, churn_model):
    table = pa.table(customers).append_column("tags", pa.array([[1]] * len(customers)))
    assert len(holdback.predict(churn_model, table[:1]).to_pandas()) == 1
    with pytest.raises(holdback.DataError, match="column 'tags' holds lists"):
        holdback.inspect(table)
