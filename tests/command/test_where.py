"""Expressions, through --where, against SQL as DuckDB runs it."""

import duckdb
import numpy as np
import pandas as pd
import pytest

ROWS = 3000


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "n": range(ROWS),
            "x": random.integers(-20, 20, ROWS).astype(float),
            "unit price": random.normal(10, 5, ROWS).round(2),
            "country": random.choice(["US", "GB", "it's", "Åland"], ROWS),
            "home": random.choice(["US", "GB"], ROWS),
            "flag": random.choice(["yes", "no"], ROWS),
            "made": pd.to_datetime(1704067200 + random.integers(0, 4 * 10**7, ROWS), unit="s"),
            "serial": 1234567890123456780 + random.integers(0, 3, ROWS),
        }
    )
    frame["paid"] = frame["made"] + pd.to_timedelta(random.integers(-10, 60, ROWS), "D")
    for name in ["x", "country", "flag", "paid"]:
        frame.loc[random.random(ROWS) < 0.1, name] = None
    path = tmp_path_factory.mktemp("where") / "table.csv"
    frame.to_csv(path, index=False, na_rep="NA")
    return path, frame


SAME_IN_SQL = [
    "x > 3 and x <= 10 or x = -4",
    "not x > 3",
    "not (x > 3 and country = 'US')",
    "x > 3 or country <> 'US'",
    "country in ('GB', 'it''s', 'Åland')",
    "country not in ('GB')",
    "x not in (1, -2, 3, 17, 19)",
    "country = home",
    "country != home",
    "x is null or country is not null",
    "x - 3 - 2 * x / 4 > 1",
    "abs(x) ^ 2 > 50",
    "coalesce(x, 0) = 0",
    "made >= '2024-03-01' and made < '2024-06-01 12:00:00'",
    "paid < made",
    "hour(made) < 6 and month(made) in (2, 12) or day(made) = 31 and year(made) = 2025",
    "contains(country, 'la') or starts_with(country, 'U') or ends_with(country, 's')",
    "serial = 1234567890123456781",
]
TRANSLATED = [
    ("`unit price` > 12.5 && !(x == 0)", '"unit price" > 12.5 and x <> 0'),
    ('"US" == Country', "country = 'US'"),
    ("flag", "flag = 'yes'"),
    ("flag == false", "flag = 'no'"),
    ("paid - made > 30d", "paid > made + interval 30 day"),
    ("(paid - made) / 1d >= 14", "paid >= made + interval 14 day"),
    ("weekday(made) >= 6", "isodow(made) >= 6"),
    ("date(made) == '2024-02-29'", "made::date = '2024-02-29'"),
    ("x % 3 == 1", "(x + 21) % 3 = 1"),
    ("-x^2 < -100", "x * x > 100"),
    ("1 / x is missing", "x = 0 or x is null"),
    ("if(x > 0, flag, not flag)", "(x > 0) = (flag = 'yes')"),
    ("greatest(x, 5) < 7 and least(x, 0) > -3", "x < 7 and x > -3"),
    ("round(log(exp(x))) == floor(x + 0.5) and ceil(sqrt(x)) == 3", "x > 4 and x <= 9"),
]


@pytest.mark.parametrize(("ours", "sql"), [(same, same) for same in SAME_IN_SQL] + TRANSLATED)
def test_it_keeps_the_rows_that_sql_keeps(cli, table, ours, sql):
    path, frame = table
    expected = duckdb.query_df(frame, "t", f"select n from t where {sql} order by n").fetchall()
    rows = cli.rows("sample", path, "--share", 1, "--where", ours)
    assert [(int(row["n"]),) for row in rows] == expected


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        (" ", "a value"),
        ("x >", "a value"),
        ("(x > 1", "closing bracket"),
        ("country == 'US", "closing quote"),
        ("unit price > 3", "backticks"),
        ('"unit price" > 3', "backticks"),
        ("\"country\" = 'US'", "backticks"),
        ("0 < x < 5", "between two comparisons"),
        ("x + 1", "not a condition"),
        ("x == null", "is missing"),
        ("country == ''", "is missing"),
        ("made > 2024-03-01", "quotes around a date"),
        ("x > 3y", "30d"),
        ("sqr(x) > 1", "did you mean 'sqrt'"),
        ("abs(x, 1) > 1", "takes 1 argument"),
        ("if(x = 1, true, false)", "write =="),
        ("x in (n)", "a list holds only"),
        pytest.param("(" * 5000 + "x", "500 deep", id="brackets"),
        pytest.param("x" + "+x" * 5000 + ">0", "500 deep", id="chain"),
        pytest.param("x > 1" + " " * 100_000, "100000 bytes", id="length"),
    ],
)
def test_a_faulty_expression_is_explained(cli, table, expression, words):
    message = cli.error("estimate", table[0], "count()", "--where", expression, status=2)
    assert "--where" in message
    assert words in message


def test_expressions_near_the_limits_work(cli, table):
    path, frame = table
    deep = "if(x > 100, 0, " * 490 + "x" + ")" * 490 + " > 0"
    listed = f"n in ({', '.join(map(str, range(0, 20000, 2)))})"
    for where, rows in [(deep, (frame.x > 0).sum()), (listed, ROWS / 2)]:
        assert cli.json("estimate", path, "count()", "--where", where)["rows"] == rows


def test_what_is_left_out_is_said(cli, table):
    path, frame = table
    findings = cli.json("estimate", path, "count()", "--where", "x > 0")["findings"]
    assert f"left out {frame.x.isna().sum()} of" in findings[0]["message"]
    assert "none of its 3,000 rows" in cli.error("estimate", path, "count()", "--where", "x > 99")
    assert "'country'" in cli.error("estimate", path, "count()", "--where", "contry == 'US'")
    assert "not yes or no" in cli.error("estimate", path, "count()", "--where", "home")


def test_errors_name_the_original_line(cli):
    words = ["estimate", "-", "mean(x)", "--weight", "w", "--where", "x == 1"]
    assert "line 5" in cli.error(*words, input="x,w\n0,-1\n0,1\n1,1\n1,-2\n")


def test_a_whole_read_forgets_the_labels_left_out(cli):
    words = ["weigh", "-", "--label", "y", "--where", "y != 'unknown'"]
    assert [row["y"] for row in cli.rows(*words, input="y\nunknown\nb\na\n")] == ["b", "a"]
