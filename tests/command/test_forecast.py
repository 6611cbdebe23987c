"""Forecasts use the past, and nothing else."""

import numpy as np
import pandas as pd
import pytest

ROLES = ["--label", "sales", "--time", "day", "--series", "shop"]


def kinds(result):
    return {each["kind"] for each in result["findings"]}


@pytest.fixture
def shops(tmp_path):
    """Rising sales with a weekly pattern, shuffled. Shop c closes early."""
    random = np.random.default_rng(0)
    parts = []
    for shop, days in [("a", 300), ("b", 300), ("c", 200)]:
        step = np.arange(days)
        sales = 100 + step + random.normal(0, 20, 7)[step % 7] + random.normal(0, 1, days)
        day = pd.Timestamp("2023-01-01") + pd.to_timedelta(step, "D")
        parts.append(pd.DataFrame({"day": day, "shop": shop, "sales": sales}))
    frame = pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)
    frame.to_csv(tmp_path / "shops.csv", index=False)
    return frame, tmp_path / "shops.csv", tmp_path / "shops.hbk"


def scores(cli, model, frame):
    rows = cli.rows("predict", model, "-", input=frame.to_csv(index=False))
    return pd.Series([float(row["score"]) for row in rows], frame.index)


@pytest.mark.parametrize(("learner", "horizon"), [("linear", 1), ("boost", 3), ("linear", 9)])
def test_a_score_is_the_later_value(cli, shops, learner, horizon):
    frame, data, model = shops
    result = cli.json(
        "train", data, *ROLES, "--horizon", horizon, "--learner", learner, "-o", model
    )
    assert "survivors" in kinds(result)
    assert "no_skill" not in kinds(result)
    later = frame.sort_values("day").groupby("shop").sales.shift(-horizon)
    error = (scores(cli, model, frame) - later).abs().median()
    assert error < 2.5 < (frame.sales - later).abs().median() / 4


def test_later_rows_do_not_change_a_forecast(cli, shops):
    frame, data, model = shops
    frame.loc[::11, "sales"] = np.nan
    frame.to_csv(data, index=False)
    cli.run("train", data, *ROLES, "--horizon", 2, "--learner", "linear", "--fit-only", "-o", model)
    early = frame[frame.day < "2023-04-01"]
    assert scores(cli, model, early).equals(scores(cli, model, frame)[early.index])


def test_rows_that_share_a_time_are_refused(cli, shops):
    _, data, model = shops
    message = cli.error("train", data, *ROLES[:4], "--horizon", 1, "-o", model)
    assert "column 'day'" in message
    assert "--series" in message


@pytest.mark.heavy
def test_stock_prices_show_no_skill(cli, public_data):
    data = public_data / "time" / "dash-stock-ticker-demo.csv"
    result = cli.json(
        "cv", data, "--label", "Close", "--time", "Date", "--series", "Stock", "--horizon", 1
    )
    assert "no_skill" in kinds(result)
    assert result["metrics"]["r2"]["mean"] < 0.02
