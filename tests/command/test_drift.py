"""`drift` against SciPy, scikit-learn and simulations whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics
from support.deciding import Desk

ALARMS = {"covariate_shift", "concept_drift", "score_drift", "loss_change"}


@pytest.fixture
def drift(cli, tmp_path):
    """Runs the command, with each frame saved as a file."""

    def run(*words, how=cli.json, **options):
        words = list(words)
        for i, word in enumerate(words):
            if isinstance(word, pd.DataFrame):
                words[i] = tmp_path / f"table{i}.csv"
                word.to_csv(words[i], index=False)
        return how("drift", *words, **options)

    return run


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}


def alarms(result):
    return kinds(result) & ALARMS


def finding(result, kind):
    return next(each for each in result["findings"] if each["kind"] == kind)


def columns(result):
    return {row["column"]: row for row in result["columns"]}


def drifted(result):
    return [row["column"] for row in result["columns"] if row["drifted"]]


def holds(estimate, truth):
    return estimate["low"] <= truth <= estimate["high"]


def world(seed, rows=4000, move=0.0, lift=0.0, slope=1.0):
    """`move` shifts an input; `lift` and `slope` change what the inputs mean."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "noise"]).round(4)
    frame["a"] += move
    frame["shop"] = random.choice(["x", "y", "z"], rows, p=[0.6, 0.3, 0.1])
    frame["score"] = special.expit(-2 + 1.5 * frame.a + frame.b)
    truth = special.expit(-2 + lift + slope * 1.5 * frame.a + frame.b)
    frame["y"] = (random.random(rows) < truth).astype(int)
    return frame


def inputs(*arguments, **options):
    return world(*arguments, **options).drop(columns=["score", "y"])


def test_shifts_are_kolmogorov_distance_total_variation_and_the_share_missing(drift):
    before, after = inputs(0), inputs(1, move=0.5)
    after["shop"] = np.random.default_rng(2).choice(["x", "y", "z"], len(after))
    after.loc[:799, "b"] = np.nan
    result = drift(before, after)
    found = {name: row["shift"] for name, row in columns(result).items()}
    assert set(drifted(result)) == {"shop", "a", "b"}
    assert found["a"]["estimate"] == pytest.approx(stats.ks_2samp(before.a, after.a)[0], abs=0.01)
    assert holds(found["a"], 2 * stats.norm.cdf(0.25) - 1)
    shares = before.shop.value_counts(normalize=True) - after.shop.value_counts(normalize=True)
    assert found["shop"]["estimate"] == pytest.approx(shares.abs().sum() / 2)
    assert holds(found["shop"], 0.6 - 1 / 3)
    assert found["b"]["estimate"] == pytest.approx(0.2)
    assert holds(found["noise"], 0)


def test_a_sure_but_small_shift_is_no_alarm_until_the_tolerance_says_so(drift):
    before, after = inputs(0, 60000)[["a"]], inputs(1, 60000, move=0.08)[["a"]]
    result = drift(before, after)
    assert columns(result)["a"]["shift"]["low"] > 0
    assert not alarms(result)
    assert drifted(drift(before, after, "--tolerance", 0.005)) == ["a"]


def test_odd_columns_give_a_sensible_line(drift, cli):
    def odd(start):
        numbers = np.arange(start, start + 500)
        return pd.DataFrame(
            {
                "constant": 7,
                "word": "same",
                "empty": None,
                "code": [f"C-{n}" for n in numbers],
                "counter": numbers,
                "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(numbers, "h"),
                "distinct": np.random.default_rng(start).random(500),
                "dies": numbers % 7,
                "born": None,
                "falls": 5,
            }
        )

    after = odd(500).assign(dies=None, born="now", falls=3)
    result = drift(odd(0), after)
    found = columns(result)
    assert set(drifted(result)) == {"dies", "born", "falls"}
    assert found["dies"]["change"] == "missing: 0%, then 100%"
    assert found["constant"]["change"] == found["word"]["change"] == "constant"
    assert found["empty"]["change"] == "always missing"
    assert "identifier" in found["code"]["change"] and "identifier" in found["counter"]["change"]
    assert "a time" in found["day"]["change"]
    assert all(0 <= value <= 1 for row in found.values() for value in row["shift"].values())
    assert "nan" not in drift(odd(0), after, how=cli.run).stdout.lower()
    assert not alarms(drift(odd(0).head(1), odd(500).head(1)))


def test_new_levels_count_only_beyond_those_that_rare_levels_promise(drift):
    random = np.random.default_rng(0)
    before, after = (
        pd.DataFrame({"city": [f"c{n}" for n in random.zipf(1.2, 4000)]}) for _ in range(2)
    )
    assert (~after.city.isin(before.city)).mean() > 0.15
    assert not drift(before, after)["findings"]

    before, after = inputs(0), inputs(1)
    after.loc[:79, "shop"] = "web"
    result = drift(before, after)
    assert not alarms(result)
    assert "'web', in 2.0%" in finding(result, "new_levels")["message"]
    assert drifted(drift(before, after.replace({"shop": {"y": "Y2"}}))) == ["shop"]


def test_columns_that_go_together_in_a_new_way(drift):
    before, after = inputs(0), inputs(1)
    after["b"] = 0.8 * after.a + 0.6 * after.b
    result = drift(before, after)
    assert not drifted(result)
    assert set(finding(result, "covariate_shift")["columns"]) == {"a", "b"}


def test_weights_and_groups(drift):
    before, after = inputs(0, 8000), inputs(1, 8000)
    thinned = after[(after.a > 0) | (after.index % 4 == 0)]
    thinned = thinned.assign(w=np.where(thinned.a > 0, 1, 4))
    assert drifted(drift(before, thinned, "--ignore", "w")) == ["a"]
    assert not alarms(drift(before, thinned, "--weight", "w"))

    before, after = (
        inputs(seed, 40).assign(user=np.arange(40) + 100 * seed).loc[np.arange(4000) // 100]
        for seed in (0, 1)
    )
    assert drifted(drift(before, after, "--ignore", "user"))
    assert not alarms(drift(before, after, "--group", "user"))


@pytest.mark.parametrize("scores", [("--score", "score"), ("--ignore", "score")])
def test_covariate_shift_and_concept_drift_are_told_apart(drift, scores):
    words = ("--label", "y", *scores)
    assert not alarms(drift(world(0), world(1), *words))

    result = drift(world(0), world(1, move=1), *words)
    loss = result["outcomes"]["loss"]
    assert alarms(result) - {"score_drift"} == {"covariate_shift"}
    assert loss["inputs"]["low"] > 0.05 and holds(loss["rest"], 0)
    assert result["columns"][0]["column"] == "a"

    result = drift(world(0), world(1, slope=0), *words)
    loss = result["outcomes"]["loss"]
    assert alarms(result) == {"concept_drift"}
    assert loss["rest"]["low"] > 0.05 and holds(loss["inputs"], 0)
    assert "ranks rows worse" in finding(result, "concept_drift")["message"]


def test_outcomes_match_scikit_learn_and_the_parts_add_up(drift):
    tables = {"before": world(0), "after": world(1, move=0.5, lift=1)}
    outcomes = drift(*tables.values(), "--label", "y", "--score", "score")["outcomes"]
    for when, table in tables.items():
        assert outcomes["label"][when] == pytest.approx(table.y.mean())
        assert outcomes["loss"][when] == pytest.approx(metrics.log_loss(table.y, table.score))
        assert outcomes["auc"][when] == pytest.approx(metrics.roc_auc_score(table.y, table.score))
    label = outcomes["label"]
    assert label["inputs"]["low"] > 0 and label["rest"]["low"] > 0
    assert label["inputs"]["estimate"] + label["rest"]["estimate"] == pytest.approx(
        label["after"] - label["before"]
    )


def test_values_many_classes_and_scores_that_are_no_probabilities(drift):
    def valued(seed, move=0.0, slope=1):
        frame = inputs(seed, 2000, move)
        return frame.assign(y=slope * frame.a + frame.b + frame.pop("noise") / 2)

    def classed(frame):
        return frame.assign(y=pd.cut(frame.y, [-99, -1, 1, 99], labels=["low", "mid", "high"]))

    for make in (lambda frame: frame), classed:
        assert alarms(drift(make(valued(0)), make(valued(1, slope=-1)), "--label", "y")) == {
            "concept_drift"
        }
        assert alarms(drift(make(valued(0)), make(valued(1, move=0.7)), "--label", "y")) == {
            "covariate_shift"
        }
    before, after = (frame.eval("score = score * 100") for frame in (world(0), world(1, slope=0)))
    result = drift(before, after, "--label", "y", "--score", "score")
    assert result["outcomes"]["scores"] == "calibrated" and alarms(result) == {"concept_drift"}


def as_log(frame, seed, chance):
    p = np.where(frame.score > 0.4, chance, 1)
    return frame.assign(p=p, y=frame.y.where(np.random.default_rng(seed).random(len(p)) < p))


def test_a_log_says_whether_there_is_more_fraud_or_the_model_is_worse(drift):
    words = ("--label", "y", "--score", "score", "--propensity", "p")
    before = as_log(world(0, 30000), 10, 0.5)
    after = world(1, 30000)
    result = drift(before, as_log(after, 11, 0.1), *words)
    assert not alarms(result) and "label_shift" not in kinds(result)
    assert result["outcomes"]["label"]["after"] == pytest.approx(after.y.mean(), abs=0.01)
    assert not alarms(drift(before, as_log(after, 11, 0.1).dropna(), *words, "--ignore", "noise"))

    more = finding(
        drift(before, as_log(world(1, 30000, lift=0.6), 11, 0.2), *words), "concept_drift"
    )
    assert "rate of y = 1 rose" in more["message"] and "about as well" in more["message"]
    worse = drift(before, as_log(world(1, 30000, slope=0.3), 11, 0.2), *words)
    assert "ranks rows worse" in finding(worse, "concept_drift")["message"]


def test_later_rows_with_one_class_or_no_labels(drift):
    words = ("--label", "y", "--score", "score")
    result = drift(world(0), world(1).assign(y=0), *words)
    assert result["outcomes"]["label"]["after"] == 0 and alarms(result) == {"concept_drift"}
    for after in world(1).assign(y=None), world(1).drop(columns="y"), world(1).head(20):
        assert kinds(drift(world(0), after, *words)) == {"concept_unchecked"}


def test_a_class_that_the_reference_lacks_is_named(drift):
    before, after = (world(seed).replace({"y": {0: "ok", 1: "bad"}}) for seed in (0, 1))
    after.loc[0, "y"] = "disputed"
    assert (
        "'disputed'"
        in finding(drift(before, after, "--label", "y"), "concept_unchecked")["message"]
    )
    result = drift(before, after, "--label", "y", "--positive", "bad")
    assert result["outcomes"]["label"]["after"] == pytest.approx((after.y == "bad").mean())


def dated(*frames):
    frame = pd.concat(frames, ignore_index=True)
    return frame.assign(t=pd.Timestamp("2024-03-01") + pd.to_timedelta(frame.index // 1000, "D"))


def test_each_change_has_its_own_date(drift):
    frame = dated(world(0, 8000), world(1, 4000, slope=0))
    frame.loc[3000:, "noise"] += 0.6
    frame.loc[5000:5999, "shop"] = None
    words = ("--time", "t", "--label", "y", "--score", "score", "--period", "day")
    result = drift(frame.sample(frac=1, random_state=0), *words)
    found = columns(result)
    assert set(drifted(result)) == {"noise", "shop"}
    assert found["noise"]["since"] == "2024-03-04" and found["shop"]["during"] == "2024-03-06"
    assert result["outcomes"]["since"] == "2024-03-09" and "concept_drift" in kinds(result)
    assert [period["label"] for period in result["periods"]] == pytest.approx(
        frame.groupby("t").y.mean().tolist()
    )
    assert not alarms(drift(dated(world(0, 12000)), *words))

    late = drift(inputs(5), dated(inputs(0, 10000), inputs(1, 2000, move=0.6)), "--time", "t")
    assert drifted(late) == ["a"] and columns(late)["a"]["since"] == "2024-03-11"


def test_a_decision_log_needs_no_options(drift, cli, tmp_path):
    frame = dated(world(0, 3000), world(1, 3000, slope=0)).assign(id=range(6000))
    frame.loc[3000:, "noise"] += 1
    desk = Desk(cli, tmp_path)
    decisions = desk.decide(frame.drop(columns="y").to_dict("records"), "--time", "t")
    assert drifted(drift(desk.log)) == ["noise"]

    allowed = frame[[decision["action"] == "allow" for decision in decisions]]
    desk.record("outcomes", allowed[["id", "y"]].to_dict("records"), "--label", "y")
    result = drift(desk.log, "--period", "day")
    assert set(columns(result)) == {"a", "b", "noise", "shop"}
    assert alarms(result) == {"covariate_shift", "concept_drift"}
    assert result["outcomes"]["since"] == "2024-03-04"
    assert result["outcomes"]["label"]["before"] == pytest.approx(frame.y[:3000].mean(), abs=0.02)
    against = drift(world(2, lift=-1.5).drop(columns="score"), desk.log, "--reference-label", "y")
    assert "concept_drift" in kinds(against) and "missing_column" not in kinds(against)


def test_a_model_as_the_reference_and_beside_its_training_rows(drift, cli, tmp_path):
    def tied(seed, **options):
        frame = world(seed, **options).drop(columns="score")
        return frame.assign(flag=(np.random.default_rng(seed + 9).random(len(frame)) < 0.03) * 0.1)

    training, model = tied(0), tmp_path / "model.hbk"
    training.to_csv(tmp_path / "training.csv", index=False)
    fit = ("--learner", "forest", "--set", "trees=20", "--fit-only")
    cli.run("train", tmp_path / "training.csv", "--label", "y", *fit, "-o", model)
    assert not alarms(drift(model, tied(1)))

    after = tied(1, move=0.4).eval("noise = noise + 1")
    after.loc[:599, "flag"] = 0.1
    from_profile, from_table = drift(model, after), drift(training, after, "--model", model)
    assert drifted(from_profile) == drifted(from_table) == ["a", "noise", "flag"]
    for name, row in columns(from_profile).items():
        assert row["shift"]["estimate"] == pytest.approx(
            columns(from_table)[name]["shift"]["estimate"], abs=0.002
        )
    # A forest fits its training rows far better than new ones, which is no drift.
    assert from_table["outcomes"]["scores"] == "stand-in"
    assert "concept_drift" not in kinds(from_table)
    held_out = drift(tied(2), tied(3, slope=0), "--model", model)
    assert held_out["outcomes"]["scores"] == "own" and alarms(held_out) == {"concept_drift"}


def test_an_imported_model_ranks_columns_but_has_no_profile(drift, cli, tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    before, model = world(0), tmp_path / "model.txt"
    data = lightgbm.Dataset(before[["noise", "b", "a"]], before.y)
    lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, data, 10).save_model(
        model
    )
    result = drift(before, world(1, move=1), "--model", model)
    assert list(columns(result)) == ["a", "b", "noise"] and "score_drift" in kinds(result)
    assert "keeps no profile" in drift(model, before, how=cli.error)


def test_the_electricity_market_drifts_and_its_random_halves_do_not(drift, public_data):
    path = public_data / "time" / "elec.csv"
    result = drift(path, "--label", "class")
    assert {"nswprice", "vicprice", "transfer"} <= set(drifted(result))
    assert "period" not in drifted(result)
    frame = pd.read_csv(path).sample(8000, random_state=0)
    assert not alarms(drift(frame[:4000], frame[4000:], "--label", "class"))


def test_the_gate_and_the_same_bytes_on_any_threads(drift, cli):
    words = (world(0), world(1, move=0.3), "--label", "y", "--json")
    outputs = {drift(*words, "--threads", n, how=cli.run).stdout for n in (1, 3)}
    assert len(outputs) == 1 and alarms(json.loads(outputs.pop()))
    drift(*words, "--fail-on", "serious", how=cli.run)
    drift(*words, "--fail-on", "warning", how=cli.run, status=3)


def test_bad_input_is_named(drift, cli):
    table = inputs(0, 200)
    assert finding(drift(table, table.drop(columns="b")), "missing_column")["columns"] == ["b"]
    assert "no column 'wieght'" in drift(table, table, "--weight", "wieght", how=cli.error)
    assert "line 2, column 'a'" in drift(table, table.assign(a="text"), how=cli.error)
    assert "column 'w'" in drift(table, table.assign(w=-1), "--weight", "w", how=cli.error)
    assert "no rows" in drift(table, table.head(0), how=cli.error)
    assert "one period" in drift(dated(table), "--time", "t", how=cli.error)
    assert "needs --time" in drift(table, "--period", "day", how=cli.error, status=2)
    long = dated(inputs(0, 3000))
    assert "1000 periods" in drift(long, "--time", "t", "--period", "1m", how=cli.error)
