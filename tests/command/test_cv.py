import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict


def save(table, folder):
    table.to_csv(folder / "data.csv", index=False)
    return folder / "data.csv"


def test_given_folds_equal_scikit_learn(cli, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(120, 3)), columns=["a", "b", "y"])
    table["y"] += table.a
    table["w"] = random.uniform(0.5, 3, 120)
    table["k"] = (np.arange(120) * 7) % 12
    result = cli.json(
        *("cv", save(table, tmp_path), "--label", "y", "--weight", "w", "--fold-column", "k"),
        *("--learner", "linear", "-o", tmp_path / "scores.csv"),
    )
    expected = cross_val_predict(
        LinearRegression(),
        table[["a", "b"]],
        table.y,
        cv=PredefinedSplit(table.k),
        params={"sample_weight": table.w},
    )
    np.testing.assert_allclose(pd.read_csv(tmp_path / "scores.csv").score, expected, atol=1e-9)
    squares = (table.w * (table.y - expected) ** 2).groupby(table.k).sum()
    errors = np.sqrt(squares / table.w.groupby(table.k).sum())
    assert [fold["fold"] for fold in result["folds"]] == [str(k) for k in range(12)]
    assert [fold["rmse"] for fold in result["folds"]] == pytest.approx(list(errors))
    assert result["metrics"]["rmse"]["mean"] == pytest.approx(errors.mean())
    assert result["metrics"]["rmse"]["se"] == pytest.approx(errors.std() / np.sqrt(12))


def test_scores_of_several_classes(cli, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=300), "name": range(300)})
    table["y"] = np.array(["a", "b", "c"])[np.digitize(table.x + random.normal(size=300), [-1, 1])]
    table.loc[5, "y"] = None
    result = cli.json(
        *("cv", save(table, tmp_path), "--label", "y", "--id", "name", "--folds", 3),
        *("--learner", "linear", "-o", tmp_path / "scores.csv"),
    )
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores) == ["name", "y", "fold", "score", "prediction", "p_a", "p_b", "p_c"]
    assert scores.drop(columns="name").loc[5].isna().all()
    for fold, (_, rows) in zip(result["folds"], scores.groupby("fold"), strict=True):
        assert fold["log_loss"] == pytest.approx(log_loss(rows.y, rows[["p_a", "p_b", "p_c"]]))


def test_groups_stop_a_model_from_recognising_its_customers(cli, tmp_path):
    random = np.random.default_rng(0)
    customers = pd.DataFrame({"height": random.normal(size=150), "y": random.integers(0, 2, 150)})
    data = save(customers.loc[customers.index.repeat(8)].reset_index(), tmp_path)
    words = ["cv", data, "--label", "y", "--learner", "forest", "--set", "trees=10"]
    assert cli.json(*words, "--ignore", "index")["metrics"]["auc"]["mean"] > 0.95
    grouped = cli.json(*words, "--group", "index")
    assert grouped["metrics"]["auc"]["mean"] < 0.65
    assert "no_skill" in [finding["kind"] for finding in grouped["findings"]]


def test_a_held_out_label_never_reaches_its_own_fold(cli, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"shop": [f"s{i}" for i in random.integers(0, 80, 600)]})
    table["x"] = random.normal(size=600)
    table["y"] = (table.x + random.normal(size=600) > 0).astype(int)
    table["k"] = np.arange(600) % 2

    def first_fold(labels):
        data = save(table.assign(y=labels), tmp_path)
        cli.run("cv", data, "--label", "y", "--fold-column", "k", "-o", tmp_path / "scores.csv")
        return pd.read_csv(tmp_path / "scores.csv").query("fold == 0")

    honest, flipped = first_fold(table.y), first_fold(table.y.where(table.k == 1, 1 - table.y))
    assert honest.score.equals(flipped.score)
    assert roc_auc_score(honest.y, honest.score) > 0.75


def test_forward_chaining_never_sees_the_future(cli, tmp_path):
    table = pd.DataFrame({"t": np.arange(600) // 2, "x": np.arange(600) % 7})
    data = save(table.assign(y=table.t + 0.5).iloc[::-1], tmp_path)
    result = cli.json(
        *("cv", data, "--label", "y", "--time", "t", "--gap", 10, "--learner", "forest"),
        *("-o", tmp_path / "scores.csv"),
    )
    assert [fold["training_rows"] for fold in result["folds"]] == [80, 180, 280, 380, 480]
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert scores.score[scores.t < 50].isna().all()
    assert (scores.score < scores.t - 10)[scores.t >= 50].all()


def test_a_missing_fold_is_an_error(cli, tmp_path):
    (tmp_path / "data.csv").write_text("x,y,k\n1,0,1\n2,1,\n3,0,2\n")
    message = cli.error("cv", tmp_path / "data.csv", "--label", "y", "--fold-column", "k")
    assert "line 3, column 'k'" in message
