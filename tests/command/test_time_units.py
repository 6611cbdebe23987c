"""Times that are exported as numbers give the result of dates, or a message."""

import numpy as np
import pandas as pd
import pytest

DAYS = pd.Series(pd.date_range("2024-01-01", periods=200))
SECONDS = (DAYS - pd.Timestamp("1970-01-01")).dt.total_seconds().astype("int64")
CODED = {
    "unix-ms": SECONDS * 10**3,
    "unix-us": SECONDS * 10**6,
    "unix-ns": SECONDS * 10**9,
    "excel": (DAYS - pd.Timestamp("1899-12-30")).dt.days,
    "%Y%m%d": DAYS.dt.strftime("%Y%m%d"),
}
MEASURING = [
    "evaluate --label y --score x --time t --maturity 60d",
    "split --time t --gap 30d --sides-only -o /dev/null",
    "estimate mean(t>'2024-03-01')",
    "cv --label x --time t --horizon 3 --gap 1d --learner linear --set l2=1e30 --folds 2",
]


def table(times):
    random = np.random.default_rng(0)
    columns = {"t": times, "x": random.random(200), "y": random.integers(2, size=200)}
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize("line", MEASURING)
@pytest.mark.parametrize("unit", CODED)
def test_a_unit_is_asked_for_and_then_gives_the_result_of_dates(cli, unit, line):
    command, *options = line.split()
    coded = table(CODED[unit])
    assert f"--date-format {unit} " in cli.error(command, "-", *options, input=coded)
    ours = cli.json(command, "-", *options, "--date-format", unit, input=coded)
    dated = cli.json(command, "-", *options, input=table(DAYS))
    ours["findings"] = [one for one in ours["findings"] if one["kind"] != "digits_kept"]
    if command == "cv":
        ours, dated = ([fold["training_rows"] for fold in one["folds"]] for one in (ours, dated))
    assert ours == dated


@pytest.mark.parametrize("unit", CODED)
def test_any_unit_orders_rows(cli, unit):
    rows = cli.rows("split", "-", "--time=t", "--sides-only", input=table(CODED[unit]))
    assert [row["part"] for row in rows] == ["train"] * 160 + ["test"] * 40


def test_seconds_that_look_like_days_can_be_declared(cli):
    options = "--time=t", "--gap=10s", "--sides-only", "--date-format=unix"
    rows = cli.rows("split", "-", *options, input=table(CODED["excel"]))
    assert sum(row["part"] == "unused" for row in rows) == 10


def test_two_tables_are_compared_in_one_unit(cli, tmp_path):
    def kinds(times, *options):
        lines = table(times).splitlines(keepends=True)
        (tmp_path / "early.csv").write_text("".join(lines[:101]))
        (tmp_path / "late.csv").write_text("".join(lines[:1] + lines[101:]))
        words = "check", "early.csv", "--against=late.csv", "--label=y", "--time=t", *options
        return [finding["kind"] for finding in cli.json(*words, cwd=tmp_path)["findings"]]

    assert kinds(CODED["unix-ms"], "--date-format=unix-ms") == kinds(DAYS)
