"""Forests and boosting beside scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

PLAIN = {"shrinkage": 0, "noise": 0, "split_share": 1, "min_leaf": 1}


def fit_and_predict(cli, folder, training, held_out, label, *words, raw=False):
    training.to_csv(folder / "training.csv", index=False)
    held_out.to_csv(folder / "held_out.csv", index=False)
    model, scores = folder / "model.hbk", folder / "scores.csv"
    cli.run("train", folder / "training.csv", "--label", label, "--fit-only", *words, "-o", model)
    cli.run("predict", model, folder / "held_out.csv", *["--raw"] * raw, "-o", scores)
    return pd.read_csv(scores)


@pytest.mark.parametrize("loss", ["log", "square"])
def test_plain_boosting_gives_scikit_learns_margins(cli, tmp_path, loss):
    random = np.random.default_rng(0)
    features = pd.DataFrame(random.integers(0, 40, (4000, 4)) / 4, columns=list("abcd"))
    signal = np.sin(features.a) + features.b * features.c / 40 + random.normal(size=4000)
    features.loc[(signal > 1) & (random.random(4000) < 0.2), "d"] = np.nan
    labels = (signal > 1).astype(int) if loss == "log" else signal
    peer = (HistGradientBoostingClassifier if loss == "log" else HistGradientBoostingRegressor)(
        max_iter=15, max_depth=3, learning_rate=0.2, l2_regularization=2, min_samples_leaf=1
    ).fit(features, labels)
    settings = PLAIN | {"trees": 15, "max_depth": 3, "learning_rate": 0.2, "l2": 2}
    words = ["--learner", "boost", *(f"--set={name}={value}" for name, value in settings.items())]
    ours = fit_and_predict(
        cli, tmp_path, features.assign(y=labels), features, "y", *words, raw=True
    )
    expected = peer.decision_function(features) if loss == "log" else peer.predict(features)
    np.testing.assert_allclose(ours.score, expected, atol=1e-4)


# The file, its label, how it is read, and the 5-fold loss of scikit-learn's default forest.
QUALITY = {
    "churn/mlc_churn.csv": ("churn", {}, 0.1988),
    "churn/Telco-Customer-Churn.csv": ("Churn", {"index_col": "customerID"}, 0.4723),
    "bank/bank-full.csv": ("y", {"sep": ";", "usecols": lambda name: name != "duration"}, 0.3306),
    "adult/adult.data": ("c15", {"names": [f"c{i}" for i in range(1, 16)]}, 0.3384),
    "fraud/creditcard_sample.csv": ("Class", {}, 0.0763),
    "multiclass/letterdata.csv": ("letter", {}, 0.2752),
    "regression/housing.csv": ("median_house_value", {}, 48776),
}


def loss_of(scores, labels):
    if labels.nunique() > 100:
        return np.sqrt(np.mean((scores.score - labels.to_numpy()) ** 2))
    if labels.nunique() > 2:
        given = np.array([scores[f"p_{label}"][row] for row, label in enumerate(labels)])
    else:
        given = np.where(labels == labels.max(), scores.score, 1 - scores.score)
    return -np.log(given.clip(1e-6)).mean()


@pytest.mark.heavy
@pytest.mark.parametrize("name", QUALITY)
def test_the_default_forest_is_as_good_as_scikit_learns(cli, public_data, tmp_path, name):
    label, reading, peer = QUALITY[name]
    table = pd.read_csv(public_data / name, **reading)
    losses = []
    for fold in range(5):
        held = np.arange(len(table)) % 5 == fold
        scores = fit_and_predict(
            cli, tmp_path, table[~held], table[held], label, "--learner", "forest"
        )
        losses.append(loss_of(scores, table[held][label]))
    assert np.mean(losses) <= 1.02 * peer
