"""Other libraries' files, through the command. tests/python holds the wider comparison."""

import csv
import json
import pickle
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.metrics import roc_auc_score

SAMPLES = Path(__file__).parent.parent / "import" / "models"
KEPT = sorted(path for path in SAMPLES.glob("*-*") if path.suffix != ".csv")


def scores(rows, columns=("score",)):
    return np.array([[float(row[column]) for column in columns] for row in rows]).squeeze()


@pytest.mark.parametrize("model", KEPT, ids=lambda path: path.name)
def test_files_of_other_versions_give_the_scores_that_they_gave(cli, model):
    data, classes = model.with_suffix(".csv"), ["p_0", "p_1", "p_2"]
    theirs = scores(csv.DictReader(data.read_text().splitlines()), classes)
    np.testing.assert_allclose(scores(cli.rows("predict", model, data), classes), theirs, 0, 1e-6)


@pytest.mark.parametrize("name", ["model.json", "model.ubj", "model.txt"])
def test_every_command_takes_the_file_and_the_data_as_they_are(cli, public_data, tmp_path, name):
    data, model = public_data / "churn/Telco-Customer-Churn.csv", tmp_path / name
    frame = pd.read_csv(data, na_values=" ").drop(columns="customerID")
    labels = frame.pop("Churn") == "Yes"
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    if name == "model.txt":
        estimator = lightgbm.LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1)
        estimator.fit(frame, labels).booster_.save_model(model)
    else:
        estimator = xgboost.XGBClassifier(n_estimators=20, n_jobs=1, enable_categorical=True)
        estimator.fit(frame, labels).save_model(model)
    theirs = estimator.predict_proba(frame)[:, 1]

    np.testing.assert_allclose(scores(cli.rows("predict", model, data)), theirs, 0, 1e-6)
    evaluated = cli.json("evaluate", data, "--label", "Churn", "--model", model, "--replicates", 99)
    assert evaluated["metrics"]["auc"]["estimate"] == pytest.approx(roc_auc_score(labels, theirs))

    cli.run("import", model, "--classes", "No,Yes", "-o", tmp_path / "ours")
    rows = cli.rows("predict", tmp_path / "ours", data)
    np.testing.assert_allclose(scores(rows), theirs, 0, 1e-6)
    assert [row["prediction"] for row in rows] == np.where(theirs >= 0.5, "Yes", "No").tolist()


def test_features_without_names_go_by_position_until_they_are_named(cli, tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 2))
    estimator = xgboost.XGBRegressor(n_estimators=5, n_jobs=1).fit(values, values @ [1, 3])
    model, data = tmp_path / "model.json", tmp_path / "data.csv"
    estimator.save_model(model)
    pd.DataFrame(values, columns=["a", "b"]).to_csv(data, index=False)
    theirs = estimator.predict(values)
    np.testing.assert_allclose(scores(cli.rows("predict", model, data)), theirs, 0, 1e-5)
    assert cli.json("import", model)["findings"][0]["kind"] == "unnamed_features"

    cli.run("import", model, "--features", "a,b", "-o", tmp_path / "named")
    pd.DataFrame({"id": 7, "b": values[:, 1], "a": values[:, 0]}).to_csv(data, index=False)
    assert "3 columns" in cli.error("predict", model, data)
    np.testing.assert_allclose(
        scores(cli.rows("predict", tmp_path / "named", data)), theirs, 0, 1e-5
    )
    assert "2 features" in cli.error("import", model, "--features", "a", status=2)


def edited(path, value):
    document = json.loads((SAMPLES / "xgboost-1.7.6.json").read_text())
    *parents, last = path
    part = document
    for step in parents:
        part = part[step]
    part[last] = value
    return json.dumps(document, indent=2).encode()


FIRST_TREE = ["learner", "gradient_booster", "gbtree", "model", "trees", 0]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (edited(["learner", "objective", "name"], "binary:hinge"), "objective 'binary:hinge'"),
        (edited(["version"], [1, 5, 2]), "XGBoost 1.5.2"),
        (edited([*FIRST_TREE, "left_children", 0], 0), "tree 0: node 0"),
        (edited([*FIRST_TREE, "sum_hessian"], []), "tree 0: 'sum_hessian'"),
        ((SAMPLES / "xgboost-1.7.6.json").read_bytes()[:900], "cut short"),
        ((SAMPLES / "xgboost-1.7.6.ubj").read_bytes()[:900], "cut short"),
        ((SAMPLES / "lightgbm-3.3.5.txt").read_bytes()[:900], "cut short"),
        (b'{"name":"tree",\n"version":"v4"}', "dump_model"),
        (pickle.dumps({"model": 1}), "from_estimator"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause_and_keeps_the_output(
    cli, tmp_path, contents, cause
):
    (tmp_path / "theirs").write_bytes(contents)
    (tmp_path / "ours").write_text("kept")
    message = cli.error("import", tmp_path / "theirs", "-o", tmp_path / "ours")
    assert "theirs" in message
    assert cause in message
    assert (tmp_path / "ours").read_text() == "kept"
