import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


def save(table, folder, name="data.csv"):
    table.to_csv(folder / name, index=False)
    return folder / name


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


def scores_of(cli, model, data):
    return np.array([float(row["score"]) for row in cli.rows("predict", model, data)])


def charges(rows, seed=0, offset=-2.0):
    """A table, and each row's true probability."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["a", "b", "noise"])
    chance = expit(offset + 1.5 * table.a + (table.b > 0))
    return table.assign(y=(random.random(rows) < chance).astype(int)), chance


def test_the_default_tests_once_and_refits_on_everything(cli, tmp_path):
    table, _ = charges(2000)
    table["y"] = table.y.astype("Int64").mask(table.index < 100)
    data, model = save(table, tmp_path), tmp_path / "model.hbk"
    result = cli.json("train", data, "--label", "y", "-o", model)
    assert (result["rows"], result["rows_left_out"]) == (1900, 100)
    assert any("100" in finding["message"] for finding in result["findings"])
    assert (result["task"], result["learner"], result["test"]["rows"]) == ("binary", "auto", 380)
    loss = result["test"]["metrics"]["log_loss"]
    assert loss["low"] < loss["estimate"] < loss["high"] < loss["baseline"]
    share = table.y.mean()
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    assert loss["baseline"] == pytest.approx(entropy, abs=0.005)
    assert [column["column"] for column in result["importance"]] == ["a", "b", "noise"]
    assert sum(member["share"] for member in result["members"]) == pytest.approx(1)

    fresh, chance = charges(2000, seed=1)
    assert np.abs(scores_of(cli, model, save(fresh, tmp_path)) - chance).mean() < 0.035


def test_the_saved_model_has_seen_the_test_rows(cli, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["x", "y"])
    data, model = save(table, tmp_path), tmp_path / "model.hbk"
    cli.run("train", data, "--label", "y", "--learner", "linear", "-o", model)
    line = np.polyval(np.polyfit(table.x, table.y, 1), table.x)
    np.testing.assert_allclose(scores_of(cli, model, data), line, atol=1e-9)


def test_a_forest_is_calibrated_and_has_out_of_bag_figures(cli, tmp_path):
    data, model = save(charges(3000)[0], tmp_path), tmp_path / "model.hbk"
    fresh, chance = charges(2000, seed=1)
    fresh = save(fresh, tmp_path, "fresh.csv")
    words = ["train", data, "--label", "y", "--learner", "forest", "-o", model]
    result = cli.json(*words)
    auc = result["test"]["metrics"]["auc"]
    assert result["calibrated"]
    assert auc["low"] < result["out_of_bag"]["metrics"]["auc"] < auc["high"]
    calibrated = np.mean((scores_of(cli, model, fresh) - chance) ** 2)
    assert "test" not in cli.json(*words, "--fit-only")
    assert calibrated < 0.8 * np.mean((scores_of(cli, model, fresh) - chance) ** 2)


@pytest.mark.parametrize("learner", ["auto", "forest"])
def test_weights_undo_downsampling(cli, tmp_path, learner):
    table, chance = charges(40000, offset=-5)
    kept = table[(table.y == 1) | (table.index % 20 == 0)]
    data = save(kept.assign(w=np.where(kept.y == 1, 1, 20)), tmp_path)
    model = tmp_path / "model.hbk"
    cli.run("train", data, "--label", "y", "--weight", "w", "--learner", learner, "-o", model)
    scores = scores_of(cli, model, save(charges(10000, seed=1, offset=-5)[0], tmp_path))
    assert scores.mean() == pytest.approx(chance.mean(), rel=0.15)


def test_a_log_is_learnt_and_tested_as_if_nothing_had_been_blocked(cli, tmp_path):
    table, chance = charges(12000)
    table["p"] = np.where(chance + table.noise / 4 > 0.4, 0.15, 1)
    seen = np.random.default_rng(1).random(len(table)) < table.p
    log = save(table.assign(y=table.y.astype("Int64").where(seen)), tmp_path)
    model = tmp_path / "model.hbk"
    result = cli.json(
        *("train", log, "--label", "y", "--propensity", "p", "--ignore", "a", "-o", model)
    )
    assert result["rows"] == seen.sum()
    assert result["test"]["estimator"] == "calibrated"
    scores = scores_of(cli, model, log)
    assert scores.mean() == pytest.approx(table.y.mean(), abs=0.015)
    assert table.y[seen].mean() < table.y.mean() - 0.05
    brier = result["test"]["metrics"]["brier"]
    assert brier["low"] < np.mean((scores - table.y) ** 2) < brier["high"]


def test_young_rows_do_not_become_the_test(cli, tmp_path):
    table, _ = charges(1000)
    table["at"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.index // 10, "D")
    result = cli.json(
        *("train", save(table.assign(p=1), tmp_path), "--label", "y", "--learner", "linear"),
        *("--propensity", "p", "--time", "at", "--maturity", "50d", "--as-of", "2024-04-09"),
    )
    assert (result["rows"], result["test"]["rows"]) == (500, 100)


def test_tuning_finds_the_degree_and_keeps_what_was_set(cli, tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, 300)
    data = save(pd.DataFrame({"x": x, "y": np.sin(5 * x) + random.normal(size=300) / 10}), tmp_path)
    words = ["train", data, "--label", "y", "--learner", "polynomial", "--set", "l2=0.25"]
    result = cli.json(*words, "--tune", 30)
    assert result["validation"]["trials"] == 30
    assert 10 < result["validation"]["dropped_early"] < 30
    assert result["members"][0]["settings"]["degree"] >= 5
    assert result["members"][0]["settings"]["l2"] == 0.25
    assert result["test"]["metrics"]["rmse"]["estimate"] < 0.16
    assert cli.json(*words, "--tune-time", "0.2s")["validation"]["trials"] > 0


@pytest.mark.heavy
def test_tuning_on_noise_finds_no_skill(cli, tmp_path):
    """With 95% coverage, more than 4 misses in 20 has a chance of 0.3%."""
    misses = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(200, 5))).add_prefix("x")
        data = save(table.assign(y=random.integers(0, 2, 200)), tmp_path)
        auc = cli.json("train", data, "--label", "y", "--tune", 50)["test"]["metrics"]["auc"]
        misses += not auc["low"] <= 0.5 <= auc["high"]
    assert misses <= 4


@pytest.mark.parametrize(
    ("rows", "degree", "by_degree", "by_rows"),
    [(2000, 1, "underfit", "underfit"), (2000, 7, "good", "underfit"), (40, 16, "overfit", None)],
)
def test_curves_give_a_verdict(cli, tmp_path, rows, degree, by_degree, by_rows):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, rows)
    data = save(pd.DataFrame({"x": x, "y": np.sin(4 * x) + random.normal(size=rows) / 3}), tmp_path)
    curves = cli.json(
        *("train", data, "--label", "y", "--learner", "polynomial", "--set", f"degree={degree}"),
        *("--curve", "degree=1,3,5,9", *(["--curve", "rows"] if by_rows else [])),
    )["curves"]
    assert curves["degree"]["verdict"] == by_degree
    training = [point["training"] for point in curves["degree"]["points"]]
    assert training == sorted(training, reverse=True)
    assert curves.get("rows", {}).get("verdict") == by_rows


def test_a_learning_curve_says_when_more_rows_would_help(cli, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(800, 2)), columns=["a", "b"])
    data = save(table.assign(y=np.sin(9 * table.a) * np.sin(9 * table.b)), tmp_path)
    done = cli.run("train", data, "--label", "y", "--learner", "forest", "--curve", "rows")
    assert "More data would help" in done.stdout


def test_a_random_walk_cannot_be_forecast_but_a_season_can(cli, tmp_path):
    random = np.random.default_rng(0)
    words = ["--label", "price", "--time", "day", "--horizon", 1]
    table = pd.DataFrame({"day": range(800), "price": 100 + random.normal(size=800).cumsum()})
    walk = cli.json("train", save(table, tmp_path), *words)
    assert walk["baseline"] == "the last value"
    assert "no_skill" in kinds(walk)
    table["price"] += 10 * np.sin(table.day)
    assert "no_skill" not in kinds(cli.json("train", save(table, tmp_path), *words))


@pytest.mark.parametrize(
    ("text", "options", "status", "words"),
    [
        ("x,y\n1,a\n2,a\n", [], 1, "data.csv, column 'y'"),
        ("x,y\n1,a\n2,b\n", ["--ignore", "x"], 1, "no column to learn from"),
        ("x,y\n1,a\n2,b\n", ["--ignore", "z"], 1, "'z'"),
        ("x,y\n1,a\n2,b\n", ["--set", "tres=5"], 2, "did you mean 'trees'"),
        ("x,y\n1,a\n2,b\n", ["--set", "trees"], 2, "NAME=VALUE"),
        ("x,y\n1,a\n2,b\n", ["--horizon", "1"], 2, "--time"),
        ("x,y\n1,a\n2,b\n", ["--curve", "loss=square"], 2, "not a numeric setting"),
        ("x,t,y\n" + "1,1,a\n" * 9 + "2,2,b\n" * 2, ["--time", "t"], 1, "only the class 'a'"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_old_model(cli, tmp_path, text, options, status, words):
    data, model = tmp_path / "data.csv", tmp_path / "model.hbk"
    data.write_text(text)
    model.write_text("old")
    assert words in cli.error("train", data, "--label", "y", "-o", model, *options, status=status)
    assert model.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [data, model]


def test_an_interrupt_leaves_no_file(cli, tmp_path):
    data = save(charges(2000)[0], tmp_path)
    words = ["train", data, "--label", "y", "--tune-time", "10m", "-o", tmp_path / "model.hbk"]
    with subprocess.Popen([cli.path, *words]) as process:
        while len(list(tmp_path.iterdir())) == 1 and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert list(tmp_path.iterdir()) == [data]


def test_a_test_of_one_class_claims_no_skill(cli, tmp_path):
    table, _ = charges(300)
    table = table.sort_values("y", ascending=False).assign(t=range(300))
    result = cli.json("train", save(table, tmp_path), "--label=y", "--time=t", "--learner=linear")
    assert result["test"]["metrics"]["auc"]["estimate"] is None
    assert "one_class" in kinds(result)


def test_a_class_that_training_lacks_does_not_ruin_the_baseline(cli, tmp_path):
    table, _ = charges(300)
    table = table.assign(t=range(300), y=["a", "b"] * 145 + ["c"] * 10)
    result = cli.json("train", save(table, tmp_path), "--label=y", "--time=t", "--learner=forest")
    expected = (50 * np.log(241 / 120) + 10 * np.log(241)) / 60
    assert result["test"]["metrics"]["log_loss"]["baseline"] == pytest.approx(expected)


def test_dates_are_not_taken_for_classes(cli, tmp_path):
    table, _ = charges(60)
    data = save(table.assign(y=pd.date_range("2024-01-01", periods=60)), tmp_path)
    assert "--task multiclass" in cli.error("train", data, "--label=y")
    result = cli.json("train", data, "--label=y", "--task=multiclass", "--learner=linear")
    assert len(result["classes"]) == 60
