"""`predict`, against XGBoost's own scores and as a user would run it."""

import os

import numpy as np
import pandas as pd
import pytest
import xgboost
from conftest import ROOT

CHURN = ROOT / "examples" / "churn" / "mlc_churn.csv"


@pytest.fixture(scope="module")
def churn(cli, tmp_path_factory):
    """A model of the first 4,000 customers, those rows, and the other 1,000."""
    folder = tmp_path_factory.mktemp("churn")
    table = pd.read_csv(CHURN)
    table[:4000].to_csv(folder / "old.csv", index=False)
    cli.run(
        *("train", folder / "old.csv", "--label", "churn", "--learner", "boost", "--fit-only"),
        *("--set", "trees=20", "-o", folder / "model"),
    )
    return folder / "model", folder / "old.csv", table[4000:]


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def kinds(cli, *words, **options):
    found = cli.json(*words, "-o", os.devnull, **options)["findings"]
    return {finding["kind"]: finding for finding in found}


@pytest.mark.parametrize(("classes", "depth"), [(2, 6), (2, 14), (3, 4)])
def test_scores_equal_xgboosts(cli, tmp_path, classes, depth):
    random = np.random.default_rng(depth)
    table = pd.DataFrame(random.normal(size=(3000, 5)), columns=list("abcde"))
    label = (table.a * table.b + random.normal(size=3000)).rank() * classes // 3001
    table = table.mask(random.random(table.shape) < 0.1)
    peer = xgboost.XGBClassifier(n_estimators=10, max_depth=depth, min_child_weight=0, n_jobs=1)
    peer.fit(table, label).save_model(tmp_path / "peer.json")
    words = "predict", tmp_path / "peer.json", "-"
    text = table[list("edcba")].to_csv(index_label="id")

    rows = cli.rows(*words, input=text)
    theirs = peer.predict_proba(table)
    np.testing.assert_allclose(
        column(rows, "score"), theirs[:, 1] if classes == 2 else theirs.max(axis=1), atol=1e-6
    )
    np.testing.assert_array_equal(column(rows, "prediction"), peer.predict(table))
    raw = cli.rows(*words, "--raw", input=text)
    margins = peer.predict(table, output_margin=True)
    if classes == 2:
        np.testing.assert_allclose(column(raw, "score"), margins, atol=1e-5)
    else:
        np.testing.assert_allclose(column(rows, "p_1"), theirs[:, 1], atol=1e-6)
        np.testing.assert_allclose(column(raw, "margin_1"), margins[:, 1], atol=1e-5)
    assert cli.rows(*words, input=text, env={**os.environ, "HOLDBACK_ISA": "baseline"}) == rows
    assert cli.rows(*words, input="\n".join(text.splitlines()[:2])) == rows[:1]


def test_kept_columns_come_first_and_stay_as_they_were(cli, churn):
    model, _, new = churn
    text = new[:2].assign(id=["007", "a,b"], score=["high", "low"]).to_csv(index=False)
    rows = cli.rows("predict", model, "-", "--keep", "id,score,state", input=text)
    assert list(rows[0]) == ["id", "data_score", "state", "score", "prediction"]
    assert [(row["id"], row["data_score"]) for row in rows] == [("007", "high"), ("a,b", "low")]


def test_threshold_decides_the_prediction(cli, churn):
    model, _, new = churn
    rows = cli.rows("predict", model, "-", "--threshold", 0.2, input=new.to_csv(index=False))
    scores = column(rows, "score")
    assert ((scores >= 0.2) & (scores < 0.5)).any()
    assert [row["prediction"] == "yes" for row in rows] == list(scores >= 0.2)


def test_unseen_levels_are_missing_and_counted(cli, churn):
    model, _, new = churn
    unseen, empty = (
        new[:7].assign(international_plan=level).to_csv(index=False) for level in ("maybe", "")
    )
    words = "predict", model, "-"
    assert cli.rows(*words, input=unseen) == cli.rows(*words, input=empty)
    finding = kinds(cli, *words, input=unseen)["unseen_levels"]
    assert finding["columns"] == ["international_plan"]
    assert "7 rows" in finding["message"]
    assert not kinds(cli, *words, input=empty)


def test_training_rows_point_to_cv(cli, churn):
    model, old, new = churn
    assert "cv -o" in kinds(cli, "predict", model, old)["training_rows"]["message"]
    assert not kinds(cli, "predict", model, "-", input=new.to_csv(index=False))


def test_no_rows_give_a_header(cli, churn):
    model, _, new = churn
    done = cli.run("predict", model, "-", "--keep", "state", input=new[:0].to_csv(index=False))
    assert done.stdout == "state,score,prediction\n"


def test_bad_data_leaves_the_output_as_it_was(cli, churn, tmp_path):
    model, _, new = churn
    output = tmp_path / "scores.csv"
    output.write_text("before")
    words = "predict", model, "-", "-o", output
    lacking = new.drop(columns="total_day_minutes").to_csv(index=False)
    assert "'total_day_minutes'" in cli.error(*words, input=lacking)
    spoilt = new.assign(total_day_minutes=["1"] * 999 + ["many"]).to_csv(index=False)
    assert "line 1001" in cli.error(*words, input=spoilt)
    assert output.read_text() == "before"


def test_a_model_without_names_binds_by_position(cli, tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 3))
    peer = xgboost.XGBRegressor(n_estimators=5, n_jobs=1).fit(values, values @ [1, 2, 3])
    peer.save_model(tmp_path / "peer.json")
    text = pd.DataFrame(values, columns=list("xyz")).to_csv(index_label="id")
    words = "predict", tmp_path / "peer.json", "-"
    rows = cli.rows(*words, "--keep", "id", input=text)
    np.testing.assert_allclose(column(rows, "score"), peer.predict(values), atol=1e-5)
    assert "needs exactly 3" in cli.error(*words, input=text)
