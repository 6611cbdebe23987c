"""`evaluate` on tables in which every outcome is known, against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

BASIC = ("--label", "y", "--score", "s")


def save(tmp_path, **columns):
    path = tmp_path / "table.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}


def binary_table(rows, seed=0, digits=2):
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.3).astype(int)
    noise = random.normal(size=rows)
    return {
        "y": y,
        "s": (1 / (1 + np.exp(1 - 2 * y - 1.5 * noise))).round(digits),
        "t": (1 / (1 + np.exp(1.5 - 3 * y - noise - random.normal(size=rows)))).round(digits),
        "w": random.lognormal(size=rows).round(3),
        "a": random.lognormal(3, size=rows).round(2),
    }


def binary_metrics(y, score, weight, threshold=0.5):
    flagged, by = score >= threshold, {"sample_weight": weight}
    (tn, fp), (fn, tp) = sk.confusion_matrix(y, flagged, **by)
    bands = np.minimum((score * 10).astype(int), 9)
    return {
        "precision": sk.precision_score(y, flagged, **by),
        "recall": sk.recall_score(y, flagged, **by),
        "fpr": fp / (fp + tn),
        "accuracy": sk.accuracy_score(y, flagged, **by),
        "error_rate": sk.zero_one_loss(y, flagged, **by),
        "f1": sk.f1_score(y, flagged, **by),
        "auc": sk.roc_auc_score(y, score, **by),
        "average_precision": sk.average_precision_score(y, score, **by),
        "log_loss": sk.log_loss(y, score, **by),
        "brier": sk.brier_score_loss(y, score, **by),
        "calibration_error": np.abs(np.bincount(bands, weight * (y - score))).sum() / weight.sum(),
        "block_rate": (tp + fp) / weight.sum(),
        "positives": tp + fn,
        "blocked_positives": tp,
        "missed_positives": fn,
        "false_alarms": fp,
    }


def assert_estimates(found, expected):
    assert {name: found[name]["estimate"] for name in expected} == pytest.approx(expected, rel=1e-9)
    for name in expected:
        assert found[name]["low"] <= found[name]["estimate"] <= found[name]["high"], name
        assert found[name]["low"] < found[name]["high"], name


@pytest.mark.parametrize(("rows", "digits"), [(60, 1), (9000, 2), (9000, 12)])
def test_binary_metrics_equal_scikit_learns(cli, tmp_path, rows, digits):
    table = binary_table(rows, digits=digits)
    result = cli.json("evaluate", save(tmp_path, **table), *BASIC, "--weight", "w", "--amount", "a")
    y, s, w, a = (table[name] for name in "yswa")
    assert_estimates(result["metrics"], binary_metrics(y, s, w))
    assert_estimates(result["amount_metrics"], binary_metrics(y, s, w * a))
    assert result["effective_rows"] == pytest.approx(w.sum() ** 2 / (w**2).sum())
    assert result["heaviest_weights"] == sorted(w)[:-6:-1]
    assert result["confusion"]["1"]["0"] == pytest.approx(w[(y == 1) & (s < 0.5)].sum())


def test_each_point_of_a_curve_is_the_metric_at_its_threshold(cli, tmp_path):
    table = binary_table(3000, digits=5)
    curves = cli.json("evaluate", save(tmp_path, **table), *BASIC, "--weight", "w")["curves"]
    y, s, w = table["y"], table["s"], table["w"]
    for name in ("roc", "precision_recall", "gain", "lift"):
        assert len(curves[name]) == 50
        for point in curves[name][3:-1:15]:
            expected = binary_metrics(y, s, w, point.pop("threshold"))
            expected["lift"] = expected["recall"] / expected["block_rate"]
            assert_estimates(point, {axis: expected[axis] for axis in point})
    band = (s >= 0.7) & (s < 0.8)
    expected = {
        "rate": np.average(y[band], weights=w[band]),
        "score": np.average(s[band], weights=w[band]),
    }
    assert_estimates(curves["calibration"][7], expected)


def test_regression_metrics_equal_scikit_learns(cli, tmp_path):
    random = np.random.default_rng(1)
    y = 1e9 + random.normal(size=60_000)
    s, w = y + random.normal(0.1, 0.5, y.size), random.lognormal(size=y.size)
    result = cli.json("evaluate", save(tmp_path, y=y, s=s, w=w), *BASIC, "--weight", "w")
    expected = {
        "rmse": sk.root_mean_squared_error(y, s, sample_weight=w),
        "mse": sk.mean_squared_error(y, s, sample_weight=w),
        "mae": sk.mean_absolute_error(y, s, sample_weight=w),
        "r2": sk.r2_score(y, s, sample_weight=w),
        "bias": np.average(s - y, weights=w),
    }
    assert_estimates(result["metrics"], expected)


def test_few_whole_labels_are_classes_only_if_the_predictions_are(cli, tmp_path):
    path = save(tmp_path, y=[1, 2, 3, 3], s=[1, 3, 3, 4], t=[1.5, 2, 3, 3])
    result = cli.json("evaluate", path, *BASIC)
    assert result["metrics"]["accuracy"]["estimate"] == 0.5
    assert [line["class"] for line in result["classes"]] == ["1", "2", "3", "4"]
    assert cli.json("evaluate", path, "--label", "y", "--score", "t")["task"] == "regression"


def test_multiclass_metrics_equal_scikit_learns(cli, tmp_path):
    random = np.random.default_rng(2)
    names = np.array(["ant", "bee", "cat", "dog"])
    chances = random.dirichlet([0.5] * 4, 2500)
    y = names[[random.choice(4, p=row) for row in chances]]
    guess, w = names[chances.argmax(1)], random.lognormal(size=y.size)
    columns = {f"p_{name}": chances[:, k] for k, name in reversed(list(enumerate(names)))}
    path = save(tmp_path, y=y, guess=guess, w=w, **columns)
    by = {"sample_weight": w}
    hard = {
        "accuracy": sk.accuracy_score(y, guess, **by),
        "precision": sk.precision_score(y, guess, average="macro", **by),
        "recall": sk.recall_score(y, guess, average="macro", **by),
        "f1": sk.f1_score(y, guess, average="macro", **by),
    }
    soft = {
        "log_loss": sk.log_loss(y, chances, **by),
        "brier": sk.brier_score_loss(y, chances, **by),
    }
    common = ("evaluate", path, "--label", "y", "--weight", "w")
    result = cli.json(*common, "--score", "p_*", "--against", "guess")
    assert_estimates(result["metrics"], hard | soft)
    assert result["difference"]["accuracy"]["estimate"] == pytest.approx(0, abs=1e-12)
    result = cli.json(*common, "--score", "guess", "--task", "multiclass")
    assert_estimates(result["metrics"], hard)
    matrix = [[result["confusion"][label][name] for name in names] for label in names]
    assert np.allclose(matrix, sk.confusion_matrix(y, guess, **by))
    assert_estimates(
        result["classes"][2], {"recall": sk.recall_score(y, guess, average=None, **by)[2]}
    )
    one = cli.json(*common, "--score", "p_*", "--positive", "bee")
    assert_estimates(one["metrics"], {"auc": sk.roc_auc_score(y == "bee", chances[:, 1], **by)})


def weighted_auc(y, s, w):
    wins = (s[y == 1, None] > s[y == 0]) + (s[y == 1, None] == s[y == 0]) / 2
    return w[y == 1] @ wins @ w[y == 0] / w[y == 1].sum() / w[y == 0].sum()


def weighted_recall(y, s, w):
    return (w * y * (s >= 0.5)).sum() / (w * y).sum()


@pytest.mark.parametrize("method", ["percentile", "bca"])
@pytest.mark.parametrize(
    ("name", "statistic"), [("recall", weighted_recall), ("auc", weighted_auc)]
)
def test_bootstraps_agree_with_scipy(cli, tmp_path, method, name, statistic):
    table = binary_table(150)
    data = (table["y"], table["s"], table["w"])
    expected = stats.bootstrap(
        data, statistic, paired=True, vectorized=False, method=method, n_resamples=4000, rng=0
    )
    words = ("--weight", "w", "--interval", method, "--replicates", 40_000, "--metrics", name)
    found = cli.json("evaluate", save(tmp_path, **table), *BASIC, *words)["metrics"][name]
    assert (found["low"], found["high"]) == pytest.approx(
        expected.confidence_interval, abs=0.25 * expected.standard_error
    )


def test_the_jackknife_leaves_out_one_group_or_block_at_a_time(cli, tmp_path):
    table = binary_table(600)
    group = np.random.default_rng(3).integers(30, size=600)
    y, s, w = table["y"], table["s"], table["w"]
    left_out = np.array([weighted_recall(y, s, w * (group != g)) for g in range(30)])
    reach = stats.t.ppf(0.95, 29) * np.sqrt(29 * left_out.var())
    path = save(tmp_path, **table, g=group, when=group * 86400 + np.arange(600))
    for clusters in (("--group", "g"), ("--time", "when", "--block", "1d")):
        words = ("--weight", "w", "--interval", "jackknife", "--level", 0.9, "--metrics", "recall")
        found = cli.json("evaluate", path, *BASIC, *words, *clusters)["metrics"]["recall"]
        assert found["high"] - found["estimate"] == pytest.approx(reach, rel=1e-7)


@pytest.mark.parametrize("copies", [1, 4])
def test_pooled_units_give_the_textbook_errors_on_sorted_rows(cli, tmp_path, copies):
    table = pd.DataFrame(binary_table(20_000, digits=6)).sort_values("s").reset_index()
    y, s = table["y"].to_numpy(), table["s"].to_numpy()
    below = np.searchsorted(s[y == 0], s[y == 1]) / (y == 0).sum()
    above = np.searchsorted(s[y == 1], s[y == 0]) / y.sum()
    errors = {
        "auc": np.sqrt(below.var() / below.size + above.var() / above.size),  # DeLong's
        "recall": (s[y == 1] >= 0.5).std() / np.sqrt(y.sum()),
        "positives": y.std() * np.sqrt(y.size) * copies,
    }
    path = save(tmp_path, **table.loc[table.index.repeat(copies)])
    words = ("--group", "index") if copies > 1 else ()
    found = cli.json("evaluate", path, *BASIC, "--replicates", 4000, *words)["metrics"]
    for name, error in errors.items():
        assert found[name]["high"] - found[name]["low"] == pytest.approx(3.92 * error, rel=0.08), (
            name
        )


def test_a_proportion_at_its_bound_gets_jeffreys_interval(cli, tmp_path):
    path = save(tmp_path, y=[1] * 50 + [0] * 50, s=[0.9] * 50 + [0.1] * 50)
    found = cli.json("evaluate", path, *BASIC, "--replicates", 100_000)["metrics"]["precision"]
    assert (found["low"], found["high"]) == pytest.approx(
        (stats.beta.ppf(0.025, 50, 0.5), 1), abs=0.002
    )
    for method in ("percentile", "bca", "jackknife"):
        result = cli.json("evaluate", path, *BASIC, "--interval", method)
        assert result["metrics"]["precision"] == {"estimate": 1, "low": None, "high": None}
        assert "no_interval" in kinds(result)


def test_a_comparison_is_paired_and_at_an_equal_block_rate(cli, tmp_path):
    table = binary_table(5000, digits=9)
    path = save(tmp_path, **table, same=table["s"] / 2)
    result = cli.json("evaluate", path, *BASIC, "--against", "t")
    y, s, t, ones = table["y"], table["s"], table["t"], np.ones(5000)
    threshold = np.sort(t)[-(s >= 0.5).sum()]
    assert result["against"]["threshold"] == threshold
    own, other = binary_metrics(y, s, ones), binary_metrics(y, t, ones, threshold)
    assert_estimates(result["against"]["metrics"], other)
    assert_estimates(
        result["difference"],
        {name: other[name] - own[name] for name in ("recall", "auc", "log_loss")},
    )
    assert (result["verdict"], result["difference"]["fpr"]["verdict"]) == ("better", "better")
    assert (
        cli.json("evaluate", path, "--label", "y", "--score", "t", "--against", "s")["verdict"]
        == "worse"
    )
    same = cli.json("evaluate", path, *BASIC, "--against", "same")
    assert same["verdict"] == "cannot tell yet"
    assert 0 < same["difference"]["recall"]["high"] < 0.003


def test_thresholds_meet_their_goals(cli, tmp_path):
    table = binary_table(2000, digits=3)
    y, s, a = table["y"], table["s"], table["a"]
    words = (
        "--amount",
        "a",
        "--margin",
        0.3,
        "--loss",
        15,
        "--flag-cost",
        1,
        "--goal",
        "precision=0.8,recall=0.9,fpr=0.05",
    )
    result = cli.json("evaluate", save(tmp_path, **table), *BASIC, *words)

    def profit(threshold):
        return np.where(s >= threshold, -1, np.where(y == 1, -15 - a, 0.3 * a)).sum()

    assert_estimates(result["metrics"], {"profit": profit(0.5)})
    goals = {goal["goal"]: goal for goal in result["goals"]}
    assert_estimates(goals["profit"], {"profit": max(map(profit, np.unique(s)))})
    precision, recall, _ = sk.precision_recall_curve(y, s)
    assert_estimates(goals["precision"], {"recall": recall[precision >= 0.8].max()})
    fpr, tpr, thresholds = sk.roc_curve(y, s, drop_intermediate=False)
    assert goals["recall"]["threshold"] == thresholds[tpr >= 0.9].max()
    assert_estimates(goals["fpr"], {"recall": tpr[fpr <= 0.05].max()})


def test_each_value_and_period_is_evaluated_alone(cli, tmp_path):
    table = binary_table(900)
    country = np.array(["SE", "DE", "10", "9", ""])[np.arange(900) % 5]
    when = pd.date_range("2024-01-30", periods=900, freq="2h")
    path = save(tmp_path, **table, country=country, when=when)
    result = cli.json(
        "evaluate", path, *BASIC, "--by", "country", "--time", "when", "--period", "month"
    )
    assert [line["value"] for line in result["by"]] == ["9", "10", "DE", "SE", None]
    assert [line["start"] for line in result["periods"]] == [
        f"2024-0{month}-01" for month in (1, 2, 3, 4)
    ]
    for line, rows in ((result["by"][3], country == "SE"), (result["periods"][1], when.month == 2)):
        assert line["rows"] == rows.sum()
        assert_estimates(
            line["metrics"], binary_metrics(table["y"][rows], table["s"][rows], np.ones(rows.sum()))
        )
    assert (
        cli.json("evaluate", path, *BASIC, "--time", "when")["periods"][0]["start"] == "2024-01-29"
    )


def test_a_model_scores_as_predict_does(cli, tmp_path):
    table = binary_table(800)
    table["y"] = np.where(table["y"], "yes", "no")
    path, model = save(tmp_path, **table), tmp_path / "model.hbk"
    cli.run(
        "train",
        path,
        "--label",
        "y",
        "--learner",
        "forest",
        "--set",
        "trees=5",
        "--fit-only",
        "-o",
        model,
    )
    scores = [float(row["score"]) for row in cli.rows("predict", model, path)]
    expected = {"auc": sk.roc_auc_score(table["y"], scores)}
    result = cli.json("evaluate", path, "--model", model)
    assert_estimates(result["metrics"], expected)
    assert "training_rows" in kinds(result)
    assert_estimates(
        cli.json("evaluate", path, *BASIC, "--against", model)["against"]["metrics"], expected
    )
    assert_estimates(
        cli.json("evaluate", path, "--model", model, "--positive", "no")["metrics"], expected
    )
    table["y"] = np.where(table["y"] == "yes", "maybe", "no")
    assert "never seen the label 'maybe'" in cli.error(
        "evaluate", save(tmp_path, **table), "--model", model
    )


@pytest.mark.parametrize(
    ("columns", "words", "absent", "kind"),
    [
        ({"y": [0, 1, 1], "s": [0.1, 0.2, 0.3]}, (), "precision", "undefined_metric"),
        ({"y": [0, 1, 1], "s": [-3, 20, 1e300]}, (), "log_loss", "not_probabilities"),
        (
            {"y": [2.5, 2.5, 2.5], "s": [1, 2, 3]},
            ("--task", "regression"),
            "r2",
            "undefined_metric",
        ),
        ({"y": [1.5, 2, 1e200], "s": [1, 2, -1e200]}, (), "mse", "undefined_metric"),
    ],
)
def test_what_does_not_exist_is_null_with_a_finding(cli, tmp_path, columns, words, absent, kind):
    path = save(tmp_path, **columns)
    result = cli.json("evaluate", path, *BASIC, *words)
    assert result["metrics"][absent]["estimate"] is None
    assert kind in kinds(result)
    text = cli.run("evaluate", path, *BASIC, *words)
    assert not {"nan", "inf", "-nan", "-inf"} & set(
        (text.stdout + text.stderr).replace("%", " ").split()
    )


def test_rows_without_a_label_or_a_score_are_counted(cli, tmp_path):
    path = save(
        tmp_path,
        y=[0, 1, None, 1, 0, 1],
        s=[0.1, 0.9, 0.9, None, 0.6, 0.2],
        w=[0.5, 1, 1, 1, 0.1, 1],
    )
    result = cli.json("evaluate", path, *BASIC, "--weight", "w")
    assert (result["seen_rows"], result["metrics"]["recall"]["estimate"]) == (4, 0.5)
    assert {"unlabelled_rows", "unscored_rows", "weight_like_probability"} <= kinds(result)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (("--metrics", "recal"), 2, "no metric 'recal'"),
        (("--metrics", "profit"), 2, "--gain and --loss"),
        (("--goal", "recall=2"), 2, "--goal takes"),
        (("--margin", 0.1), 2, "need --amount"),
        (("--maturity", "60d"), 2, "needs --time"),
        (("--period", "week"), 2, "needs --time"),
        (("--by", "a"), 1, "at most 400"),
        (("--against", "absent"), 1, "no column 'absent'"),
        (("--where", "y == 1"), 1, "only one class"),
    ],
)
def test_bad_requests_are_refused(cli, tmp_path, words, status, message):
    assert message in cli.error(
        "evaluate", save(tmp_path, **binary_table(500)), *BASIC, *words, status=status
    )


@pytest.mark.heavy
def test_a_stream_past_the_memory_budget_is_exact_but_for_its_stated_bound(cli, tmp_path):
    table, copies = binary_table(100_000, digits=7), 60
    header, body = save(tmp_path, **table).read_text().split("\n", 1)
    words = ("--weight", "w", "--amount", "a", "--metrics", "recall,log_loss,auc,average_precision")
    result = cli.json("evaluate", "-", *BASIC, *words, input=header + "\n" + body * copies)
    expected = binary_metrics(table["y"], table["s"], table["w"])
    assert_estimates(result["metrics"], {name: expected[name] for name in ("recall", "log_loss")})
    for name, bound in result["binning_error"].items():
        assert abs(result["metrics"][name]["estimate"] - expected[name]) <= bound < 1e-3


def test_a_forecast_is_set_against_the_later_value(cli, tmp_path):
    value = np.random.default_rng(4).normal(size=300).cumsum()
    path, model = save(tmp_path, step=np.arange(300), y=value), tmp_path / "model.hbk"
    words = ("--label", "y", "--time", "step", "--horizon", 2, "--learner", "linear", "--fit-only")
    cli.run("train", path, *words, "-o", model)
    scores = [float(row["score"]) for row in cli.rows("predict", model, path)]
    expected = {"mae": sk.mean_absolute_error(value[2:], scores[:-2])}
    assert_estimates(cli.json("evaluate", path, "--model", model)["metrics"], expected)
