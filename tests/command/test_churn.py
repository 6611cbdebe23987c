"""`label`, `campaign` and the churn example."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "churn"
OFFER = ["--cost", 10, "--value", "worth", "--accept", 0.3, "--discount", 5]
CUSTOMERS = """\
who,joined,seen,left
stays,2023-01-01,2024-01-01,
leaves,2023-01-01,2024-01-01,2024-01-02
last day,2023-01-01,2024-01-01,2024-01-31
later,2023-01-01,2024-01-01,2024-02-01
gone,2023-01-01,2024-01-01,2024-01-01
newcomer,2024-01-05,2024-01-01,
recent,2023-01-01,2024-02-15,
recent leaver,2023-01-01,2024-02-15,2024-02-16
"""


def test_the_label_is_made_from_dates(cli):
    words = ["label", "-", "--event", "left", "--horizon", "30d", "--as-of", "2024-03-01"]
    rows = cli.rows(*words, "--snapshot", "seen", "--start", "joined", input=CUSTOMERS)
    labels = {row["who"]: row["churn"] for row in rows}
    assert labels == {"stays": "0", "leaves": "1", "last day": "1", "later": "0"}
    assert list(rows[0]) == ["who", "joined", "seen", "churn"]
    rows = cli.rows(*words, "--snapshot", "2024-01-20", input=CUSTOMERS)
    assert [row["churn"] for row in rows] == list("011001")
    assert "after --as-of" in cli.error(*words, "--snapshot", "2024-02-20", input=CUSTOMERS)


@pytest.fixture(scope="module")
def customers(tmp_path_factory):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"name": [f"{i:05}" for i in range(4000)]})
    frame["p"] = random.beta(0.5, 3, len(frame))
    frame["worth"] = random.lognormal(5, 1, len(frame))
    frame["left"] = np.where(random.random(len(frame)) < frame.p, "yes", "no")
    frame["hopeful"] = frame.p**0.5
    frame["profit"] = frame.p * 0.3 * (frame.worth - 5) - (1 - frame.p) * 5 - 10
    path = tmp_path_factory.mktemp("campaign") / "customers.csv"
    frame.to_csv(path, index=False)
    return path, frame


def plan(cli, path, *words):
    out = path.with_name("list.csv")
    result = cli.json("campaign", path, "--score", "p", "--id", "name", *OFFER, "-o", out, *words)
    return result, pd.read_csv(out, dtype={"name": str})


def test_customers_are_ranked_by_expected_profit(cli, customers):
    path, frame = customers
    result, listed = plan(cli, path, "--control", 0.2)
    ranked = frame.sort_values("profit", ascending=False)
    assert list(listed.name) == list(ranked.name)
    assert list(listed.expected_profit) == approx(list(ranked.profit))
    assert ((listed.action == "skip") == (listed.expected_profit <= 0)).all()
    held = listed.index[listed.action == "control"]
    chosen = (frame.profit > 0).sum()
    assert result["control"] == len(held) == round(0.2 * chosen)
    assert np.mean(held) == approx(chosen / 2, rel=0.15)
    assert listed.propensity[0] == approx(len(held) / chosen)
    profit = listed.expected_profit[listed.action == "contact"].sum()
    assert result["profit"]["estimate"] == approx(profit)
    tenth = next(point for point in result["lift"] if point["share"] == 0.1)
    assert tenth["lift"] == approx(ranked.p[:400].mean() / frame.p.mean())


@pytest.mark.parametrize("most", [30, 300])
def test_the_profit_falls_in_its_interval(cli, customers, most):
    path, frame = customers
    result, listed = plan(cli, path, "--most", most)
    assert result["contact"] == most
    chosen = frame.loc[listed.row[listed.action == "contact"] - 1]
    draws = np.random.default_rng(1).random((4000, most))
    saved, stayed = draws < 0.3 * chosen.p.values, draws > chosen.p.values
    profits = (saved * (chosen.worth.values - 5) - stayed * 5 - 10).sum(axis=1)
    inside = (result["profit"]["low"] <= profits) & (profits <= result["profit"]["high"])
    assert inside.mean() == approx(0.955, abs=0.02)


def test_labels_check_the_plan(cli, customers):
    path, frame = customers
    result, _ = plan(cli, path, "--label", "left", "--control", 0)
    chosen, backtest = frame[frame.profit > 0], result["backtest_profit"]
    seen = np.where(chosen.left == "yes", 0.3 * (chosen.worth - 5), -5) - 10
    assert backtest["estimate"] == approx(seen.sum())
    assert backtest["low"] < chosen.profit.sum() < backtest["high"]
    assert result["findings"] == []
    result = cli.json("campaign", path, "--score", "hopeful", "--label", "left", *OFFER)
    assert result["findings"][0]["kind"] == "miscalibrated"


def test_an_offer_that_cannot_pay_and_bad_input(cli, customers):
    path, _ = customers
    result = cli.json("campaign", path, "--score", "p", "--cost", 9, "--value", 9, "--accept", 1)
    assert result["contact"] == result["profit"]["high"] == 0
    assert "not a probability" in cli.error("campaign", path, "--score", "worth", *OFFER)
    assert "MODEL DATA" in cli.error("campaign", path, *OFFER, status=2)


def test_a_model_scores_as_predict_does_and_knows_its_own_rows(cli, tmp_path):
    data, model, out = EXAMPLE / "mlc_churn.csv", tmp_path / "model", tmp_path / "list.csv"
    words = ["--label", "churn", "--learner", "forest", "--set", "trees=10", "--fit-only"]
    cli.run("train", data, *words, "-o", model)
    offer = ["--cost", 10, "--value", 300, "--accept", 0.3]
    result = cli.json("campaign", model, data, *offer, "--label", "churn", "-o", out)
    assert "training_rows" in {finding["kind"] for finding in result["findings"]}
    scores = [float(row["score"]) for row in cli.rows("predict", model, data)]
    assert list(pd.read_csv(out).sort_values("row").score) == approx(scores, abs=1e-6)


@pytest.mark.heavy
def test_the_example_runs(cli, tmp_path):
    environment = os.environ | {"HOLDBACK": str(cli.path)}
    subprocess.run([EXAMPLE / "run.sh", tmp_path], env=environment, check=True, capture_output=True)
    listed = pd.read_csv(tmp_path / "contacts.csv")
    assert (listed.churn[listed.action == "contact"] == "yes").mean() > 0.5
