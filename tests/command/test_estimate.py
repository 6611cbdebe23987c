"""`estimate` and `value` against published values, NumPy and SciPy."""

import math
import os

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

INTERVALS = ["bayesian", "percentile", "bca", "jackknife"]


@pytest.fixture
def run(cli, tmp_path):
    """Runs a command on columns."""

    def on(columns, command, *words):
        pd.DataFrame(columns).to_csv(tmp_path / "data.csv", index=False, na_rep="NA")
        return cli.json(command, tmp_path / "data.csv", *words)

    return on


def first(result):
    return result["estimates"][0]


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}


@pytest.mark.parametrize(
    ("name", "words", "mean", "error"),
    [
        ("apiclus1", "--group dnum --population fpc", 644.17, "23.54"),
        ("apiclus1", "--group dnum", 644.17, "23.78"),
        ("apiclus1", "--group dnum --population fpc --interval jackknife", 644.17, "26.3"),
        ("apiclus1", "", 644.17, "7.8"),
        ("apistrat", "--strata stype --population fpc", 662.29, "9.41"),
        ("apistrat", "--strata stype", 662.29, "9.54"),
    ],
)
def test_published_survey_errors(cli, public_data, name, words, mean, error):
    path = public_data / "survey" / f"{name}.csv"
    found = first(cli.json("estimate", path, "mean(api00)", "--weight", "pw", *words.split()))
    assert round(found["estimate"], 2) == mean
    assert f"{found['se']:.{len(error.split('.')[1])}f}" == error


def test_published_bootstrap_figures(cli, public_data):
    folder, many = public_data / "bootstrap", ["--replicates", 50000]
    words = ["var(A)", "--interval", "bca", "--level", 0.9, *many]
    found = first(cli.json("estimate", folder / "spatial.csv", *words))
    assert round(found["estimate"], 1) == 171.5
    assert (found["low"], found["high"]) == approx((115.8, 259.6), rel=0.015)
    words = ["corr(LSAT, GPA)", "--interval", "percentile", *many]
    found = first(cli.json("estimate", folder / "law.csv", *words))
    assert found["estimate"] == approx(0.776374, abs=5e-7)
    assert found["se"] == approx(0.134, abs=0.002)


def test_open_bandit_figures(cli, public_data):
    words = ["--reward", "click", "--propensity", "propensity_score", "--target", 1 / 34]
    result = cli.json("value", public_data / "obd/bts/men/men.csv", *words)
    ips, snips = result["estimates"]["ips"], result["estimates"]["snips"]
    assert ips["estimate"] == approx(0.00300863, abs=5e-9)
    assert snips["estimate"] == approx(0.00318942, abs=5e-9)
    assert result["effective_rows"] == approx(655.7, abs=0.05)
    rate = first(cli.json("estimate", public_data / "obd/random/men/men.csv", "mean(click)"))
    assert rate["estimate"] == approx(0.0046)
    assert all(found["low"] < rate["estimate"] < found["high"] for found in (ips, snips))


def test_a_weight_is_that_many_copies(run):
    random = np.random.default_rng(0)
    x, w = 1e9 + random.normal(size=20000), random.integers(0, 4, 20000)
    y = x - 1e9 + random.normal(size=20000)
    xs, ys = np.repeat(x, w), np.repeat(y, w)
    expected = {
        "sum(y)": ys.sum(),
        "count(*)": len(xs),
        "count(y > 1) / count(y)": (ys > 1).mean(),
        "mean(if(y > 0, y, missing))": ys[ys > 0].mean(),
        "var(x)": xs.var(),
        "sd(y) / abs(mean(y) - 1)": ys.std() / abs(ys.mean() - 1),
        "corr(x, y)": np.corrcoef(xs, ys)[0, 1],
        "median(y)": np.median(ys),
        "quantile(y, 0.99)": np.quantile(ys, 0.99, method="averaged_inverted_cdf"),
    }
    result = run({"x": x, "y": y, "w": w}, "estimate", *expected, "--weight", "w")
    found = {entry["expression"]: entry["estimate"] for entry in result["estimates"]}
    assert found == approx(expected, rel=1e-9)
    assert result["rows"] == (w > 0).sum()


@pytest.mark.parametrize("interval", ["percentile", "bca"])
@pytest.mark.parametrize(("name", "function"), [("mean", np.mean), ("median", np.median)])
def test_textbook_bootstraps_agree_with_scipy(run, interval, name, function):
    x = np.random.default_rng(1).lognormal(size=120)
    words = [f"{name}(x)", "--interval", interval, "--replicates", 20000]
    found = first(run({"x": x}, "estimate", *words))
    peer = stats.bootstrap((x,), function, method=interval, n_resamples=20000, rng=0)
    assert found["se"] == approx(peer.standard_error, rel=0.03)
    assert (found["low"], found["high"]) == approx(
        peer.confidence_interval, abs=0.25 * peer.standard_error
    )


def test_the_jackknife_leaves_out_each_group(run):
    random = np.random.default_rng(2)
    x, y, g = random.lognormal(size=300), random.random(300), random.integers(0, 12, 300)
    words = ["sum(y)/sum(x)", "median(x)", "--group", "g", "--interval", "jackknife"]
    result = run({"x": x, "y": y, "g": g}, "estimate", *words)
    figures = [lambda keep: y[keep].sum() / x[keep].sum(), lambda keep: np.median(x[keep])]
    for found, figure in zip(result["estimates"], figures, strict=True):
        error = math.sqrt(11 * np.var([figure(g != left) for left in range(12)]))
        assert found["se"] == approx(error)
        assert found["high"] - found["estimate"] == approx(stats.t.ppf(0.975, 11) * error)


@pytest.mark.parametrize("interval", INTERVALS)
@pytest.mark.parametrize("rows", [9000, 17000, 60000])
def test_pooled_cells_keep_the_variance_of_sorted_rows(run, interval, rows):
    x = np.sort(np.random.default_rng(3).normal(size=rows))
    found = first(run({"x": x}, "estimate", "mean(x)", "--interval", interval))
    assert found["se"] == approx(rows**-0.5, rel=0.08)
    assert found["high"] - found["low"] == approx(3.92 * rows**-0.5, rel=0.12)


def test_many_groups_and_large_strata(run):
    random = np.random.default_rng(4)
    g = np.repeat(np.arange(20000), 3)
    x = random.normal(size=20000)[g] + 10 * (g % 4)
    result = run({"x": x, "g": g, "s": g % 4}, "estimate", "mean(x)", "--group=g", "--strata=s")
    assert (result["groups"], result["strata"]) == (20000, 4)
    assert first(result)["se"] == approx(20000**-0.5, rel=0.04)


def test_strata_of_one_are_merged(run):
    columns = {"x": [1, 2, 3, 5, 8, 13], "s": list("aabbcd")}
    result = run(columns, "estimate", "sum(x)", "--strata", "s", "--interval", "jackknife")
    assert first(result)["se"] == approx(math.sqrt(1 + 4 + 25))
    assert "lone_strata" in kinds(result)


@pytest.mark.parametrize("interval", INTERVALS)
def test_threads_and_instruction_sets_change_nothing(cli, tmp_path, interval):
    path = tmp_path / "data.csv"
    pd.DataFrame({"x": np.random.default_rng(5).lognormal(size=30000)}).to_csv(path)
    words = ["estimate", path, "mean(x)", "median(x)", "--interval", interval, "--replicates", 99]
    one = cli.json(*words, "--threads", 1, env=os.environ | {"HOLDBACK_ISA": "baseline"})
    assert one == cli.json(*words, "--threads", 3)


@pytest.mark.parametrize("interval", INTERVALS)
def test_figures_that_do_not_vary_or_exist(run, interval):
    columns = {"five": [5.1] * 40, "x": range(40), "none": [None] * 40, "huge": [1e308] * 40}
    figures = ["mean(five)", "sum(x)/sum(x)", "corr(x, five)", "mean(none)", "sum(huge)"]
    result = run(columns, "estimate", *figures, "--interval", interval)
    constant, forced, *undefined = result["estimates"]
    assert constant["low"] == constant["estimate"] == constant["high"] == approx(5.1)
    assert (forced["estimate"], forced["low"], forced["high"]) == (1, None, None)
    assert all(entry["estimate"] is None and entry["low"] is None for entry in undefined)
    assert {"undefined", "no_variation", "missing_values"} <= kinds(result)
    alone = run({"x": [3]}, "estimate", "mean(x)", "--interval", interval)
    assert (first(alone)["estimate"], first(alone)["low"]) == (3, None)


def test_an_event_that_never_came_gets_the_jeffreys_bound(run):
    words = ["mean(x)", "mean(x == 0)", "sum(x)/count()", "--replicates", 40000]
    never, always, ratio = run({"x": [0] * 100}, "estimate", *words)["estimates"]
    bound = stats.beta.ppf(0.975, 0.5, 100.5)
    assert (never["low"], always["high"]) == (0, 1)
    assert [never["high"], 1 - always["low"], ratio["high"]] == approx([bound] * 3, rel=0.06)


@pytest.mark.parametrize("seen", [[], ["--label", "fraud"], ["--observed", "action"]])
def test_blocked_rows_leave_every_aggregate(run, seen):
    log = {
        "p": [1, 1, 0.3, 0.25, 0.2, 0.0005],
        "fraud": [0, 1, None, 0, 1, None],
        "action": ["allow", "allow", "block", "allow", "allow", "block"],
        "amount": [1, 2, 3, 4, 5, 6],
    }
    result = run(log, "estimate", "sum(fraud * amount) / sum(amount)", "--propensity", "p", *seen)
    assert first(result)["estimate"] == approx((2 + 25) / (1 + 2 + 16 + 25))
    assert result["blocked_rows"] == 2


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["x"], 2, "inside an aggregate"),
        (["1 + 1"], 2, "needs an aggregate"),
        (["max(x)"], 2, "no aggregate 'max'"),
        (["mean(x - mean(x))"], 2, "of one row"),
        (["quantile(x, 90)"], 2, "between 0 and 1"),
        (["corr(x)"], 2, "two arguments"),
        (["+".join(["sum(x)"] * 257)], 2, "256 aggregates"),
        (["mean(x)", "--weight", "w"], 1, "line 3, column 'w': the weight is negative"),
        (["mean(x)", "--propensity", "x"], 1, "line 3, column 'x'"),
        (["mean(x)", "--group", "g", "--strata", "x"], 1, "two strata"),
        (["mean(x)", "--population", "x"], 1, "population changes"),
        (["mean(g)"], 1, "line 2"),
    ],
)
def test_bad_input_is_explained(cli, words, status, message):
    text = "x,w,g\n1,1,a\n2,-1,a\n"
    assert message in cli.error("estimate", "-", *words, input=text, status=status)


def test_value_agrees_with_its_formulas_and_the_truth(run):
    random = np.random.default_rng(6)
    logging, target, rates = np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.1, 0.2, 0.4]])
    action = random.choice(3, 20000, p=logging)
    model = rates + 0.05
    reward, ratio = random.random(20000) < rates[action], (target / logging)[action]
    log = {"r": reward * 1, "p": logging[action], "t": target[action], "q": model[action]}
    log["v"] = target @ model
    words = ["--reward", "r", "--propensity", "p", "--target", "t"]
    result = run(log, "value", *words, "--reward-model", "q", "--target-reward", "v")
    corrected = log["v"] + ratio * (reward - log["q"])
    expected = {"ips": np.mean(ratio * reward), "dr": corrected.mean()}
    expected["snips"] = expected["ips"] / ratio.mean()
    for name, found in result["estimates"].items():
        assert found["estimate"] == approx(expected[name])
        assert found["low"] < target @ rates < found["high"]
    assert result["estimates"]["dr"]["se"] == approx(stats.sem(corrected), rel=0.03)
    assert result["difference"]["low"] > 0
    assert result["findings"] == []

    unsupported = pd.DataFrame(log)[action != 2].assign(p=lambda rows: rows.p / 0.9)
    result = run(unsupported, "value", *words)
    assert "ratio_mismatch" in kinds(result)
    assert result["estimates"]["dr"]["estimate"] is None


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,0,0.5", "not 0"), ("1,,0.5", "not missing"), ("1,0.5,2", "probability")],
)
def test_value_refuses_what_is_no_probability(cli, row, message):
    words = ["--reward", "r", "--propensity", "p", "--target", "t"]
    assert message in cli.error("value", "-", *words, input=f"r,p,t\n0,0.5,0.5\n{row}\n")
