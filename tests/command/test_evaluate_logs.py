"""`evaluate` on logs in which blocks hid the outcomes."""

import os

import numpy as np
import pandas as pd
import pytest

LOG = ("--label", "fraud", "--score", "score", "--propensity", "p")
WORKED = "score,p,fraud\n10,1,0\n45,1,1\n55,0.30,\n60,0.25,0\n65,0.20,1\n100,0.0005,\n"


@pytest.fixture(scope="module")
def world():
    """A log, and in `truth` every outcome."""
    random = np.random.default_rng(0)
    rows = 12_000
    truth = random.random(rows) < 0.1
    score = 1 / (1 + np.exp(2 * (2 - random.normal(size=rows) - 2.5 * truth)))
    score = score.round(4)
    p = np.where(score >= 0.5, np.maximum(0.02, 1.2 * (1 - score) ** 2), 1).round(2)
    seen = random.random(rows) < p
    amount = random.lognormal(3, size=rows).round(2)
    columns = {"score": score, "p": p, "seen": seen, "amount": amount, "truth": truth.astype(int)}
    return pd.DataFrame(columns | {"fraud": np.where(seen, truth, np.nan)})


@pytest.fixture
def evaluate(cli, tmp_path):
    def run(log, *words, refused=False):
        path = tmp_path / "log.csv"
        path.write_text(log if isinstance(log, str) else log.to_csv(index=False))
        return (cli.error if refused else cli.json)("evaluate", path, *LOG, *words)

    return run


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}


def estimates(result, key="metrics"):
    return {name: figure["estimate"] for name, figure in result[key].items()}


def recall_of(log, weights):
    return np.average(log.score >= 0.5, weights=weights * (log.fraud == 1))


@pytest.mark.parametrize(
    ("threshold", "precision", "recall"), [(50, 5 / 9, 5 / 6), (40, 0.6, 1), (62, 1, 5 / 6)]
)
def test_the_worked_log(evaluate, threshold, precision, recall):
    found = estimates(evaluate(WORKED, "--estimator", "ipw", "--threshold", threshold))
    assert (found["precision"], found["recall"], found["positives"]) == pytest.approx(
        (precision, recall, 6), rel=1e-14
    )


def test_calibration_makes_the_seen_rows_add_up_to_the_blocked(evaluate):
    result = evaluate(WORKED)
    assert (result["estimator"], result["threshold_source"]) == ("calibrated", "live")
    assert estimates(result)["blocked_positives"] == pytest.approx(4 * 5 / 9)


@pytest.mark.parametrize("estimator", ["calibrated", "dr"])
def test_known_totals_are_met_and_the_truth_is_covered(evaluate, world, estimator):
    result = evaluate(world, "--amount", "amount", "--estimator", estimator)
    plain = evaluate(world, "--estimator", "ipw", "--interval", "percentile")["metrics"]["recall"]
    blocked = world.p < 1
    for key, size in (("metrics", blocked * 0 + 1), ("amount_metrics", world.amount)):
        found, recall = estimates(result, key), result[key]["recall"]
        assert found["blocked_positives"] + found["false_alarms"] == pytest.approx(
            size[blocked].sum()
        )
        assert recall["low"] < np.average(blocked, weights=size * world.truth) < recall["high"]
    recall = result["metrics"]["recall"]
    assert recall["high"] - recall["low"] < 0.7 * (plain["high"] - plain["low"])
    assert plain["estimate"] == pytest.approx(recall_of(world, 1 / world.p), rel=1e-12)


def test_weights_and_propensities_multiply(evaluate, world):
    found = estimates(evaluate(world, "--weight", "amount", "--estimator", "ipw"))
    assert found["recall"] == pytest.approx(recall_of(world, world.amount / world.p), rel=1e-12)


def test_every_export_of_a_log_gives_its_figures_or_is_refused(evaluate, world):
    expected = estimates(evaluate(world))
    filled = world.fillna(0)
    assert "--observed" in evaluate(filled, refused=True)
    assert estimates(evaluate(filled, "--observed", "seen")) == expected
    only_bad = world.assign(
        fraud=world.fraud.where(world.fraud == 1), seen=np.where(world.seen, "allow", "block")
    )
    message = evaluate(only_bad, refused=True)
    assert "--unlabelled" in message
    assert "--observed" in message
    assert "--observed" in evaluate(only_bad, "--unlabelled", 0, refused=True)
    assert estimates(evaluate(only_bad, "--unlabelled", 0, "--observed", "seen")) == expected
    for words in ((), ("--observed", "all")):
        result = evaluate(world[world.seen], *words)
        assert (result["estimator"], "seen_rows_only" in kinds(result)) == ("ipw", True)
        assert estimates(result)["recall"] == pytest.approx(recall_of(world, 1 / world.p))


def test_a_log_that_lost_blocked_rows_is_not_calibrated(evaluate, world):
    result = evaluate(world[world.seen | (world.index % 2 == 0)])
    assert (result["estimator"], "propensity_mismatch" in kinds(result)) == ("ipw", True)


def test_rows_with_no_chance_widen_the_bounds_to_both_extremes(evaluate, world):
    ruled = world.index < 240
    log = world.assign(p=world.p.mask(ruled, 0), fraud=world.fraud.mask(ruled))
    result = evaluate(log, "--threshold", 0.5)
    assert "zero_propensity" in kinds(result)
    flagged = (log.score >= 0.5).astype(int)
    for labels, side in ((flagged, "high"), (1 - flagged, "low")):
        extreme = evaluate(
            world.assign(p=world.p.mask(ruled, 1), fraud=world.fraud.mask(ruled, labels)),
            "--threshold",
            0.5,
        )
        for name in ("recall", "precision", "accuracy", "auc"):
            assert result["metrics"][name][side] == pytest.approx(
                extreme["metrics"][name][side], abs=0.012
            ), name


def test_with_nothing_let_through_there_are_only_bounds(evaluate, world):
    result = evaluate(
        world.assign(fraud=world.fraud.where(world.p == 1), p=world.p.where(world.p == 1, 0))
    )
    recall, blocked, missed = (
        result["metrics"]["recall"],
        (world.p < 1).sum(),
        world.truth[world.p == 1].sum(),
    )
    assert (recall["estimate"], recall["low"]) == (None, 0)
    assert 0 < recall["high"] - blocked / (blocked + missed) < 0.03


def test_a_draw_ends_at_its_first_block_and_keeps_its_least_propensity(evaluate):
    log = (
        "when,card,score,p,fraud\n"
        "3,lucky,0.2,1,1\n2,lucky,0.6,0.5,1\n1,lucky,0.8,0.25,1\n0,lucky,0.1,1,1\n"
        "0,blocked,0.9,0.25,\n1,blocked,0.3,1,1\n"
        "0,,0.1,1,0\n"
    )
    result = evaluate(log, "--draw", "card", "--time", "when", "--estimator", "ipw")
    found = estimates(result)
    assert (found["blocked_positives"], found["missed_positives"]) == (4 + 4, 1 + 4)
    assert (result["rows_left_to_chance"], "retries" in kinds(result)) == (2, True)
    assert estimates(evaluate(log, "--draw", "card", "--time", "when"))[
        "missed_positives"
    ] == pytest.approx(1 + 2)


def test_young_rows_are_left_out_whatever_their_label(evaluate, world):
    log = world.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(world.index // 120, "D"))
    words = ("--time", "day", "--period", "none", "--maturity", "60d")
    for as_of, last in ((("--as-of", "2024-04-01"), "2024-02-01"), ((), "2024-02-09")):
        assert estimates(evaluate(log, *words, *as_of)) == pytest.approx(
            estimates(evaluate(log[log.day <= last]))
        )


def test_the_intended_decision_is_evaluated_in_shadow_mode(evaluate, world):
    log = world.assign(fraud=world.truth, p=1, meant=np.where(world.score > 0.7, "block", "allow"))
    found = estimates(evaluate(log, "--intended", "meant"))
    assert found["recall"] == pytest.approx((world.score[world.truth == 1] > 0.7).mean())


def test_a_candidate_is_not_mistaken_for_the_live_score(evaluate, world):
    log = world.assign(live=world.score, score=world.score * world.amount.rank(pct=True))
    assert "not_the_live_score" in kinds(evaluate(log))
    named = evaluate(log, "--threshold", 0.3, "--logged-score", "live")
    assert estimates(evaluate(log, "--threshold", 0.3, "--against", "live")) == pytest.approx(
        estimates(named)
    )


def test_the_same_seed_gives_the_same_bytes_everywhere(cli, world):
    def run(*words, **environment):
        words = ("evaluate", "-", *LOG, "--amount", "amount", "--json", *words)
        return cli.run(*words, input=text, env=os.environ | environment).stdout

    text = world.to_csv(index=False)
    assert run("--threads", 1) == run("--threads", 3, HOLDBACK_ISA="baseline") != run("--seed", 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("70,0,1", "propensity of 0"),
        ("70,1.7,1", "1.7 is not a probability"),
        ("70,,1", "missing"),
        ("70,1e-320,1", "too small"),
    ],
)
def test_a_bad_propensity_is_refused_with_its_place(evaluate, row, message):
    found = evaluate(WORKED + row + "\n", refused=True)
    assert "log.csv, line 8, column 'p'" in found
    assert message in found


@pytest.mark.parametrize("interval", ["bayesian", "percentile", "bca", "jackknife"])
def test_tiny_and_extreme_logs_give_ordered_bounds_or_none(cli, interval):
    def figures(value):
        if isinstance(value, dict) and "estimate" in value:
            yield value
        elif isinstance(value, dict | list):
            for member in value.values() if isinstance(value, dict) else value:
                yield from figures(member)

    random = np.random.default_rng(5)
    for rows in (0, 1, 3, 8, 40, 1500):
        text = "score,other,p,fraud,amount,group\n0,1,1,0,0,1\n1,1,1,1,1e9,1\n"
        for _ in range(rows):
            score, other = random.choice([0, 0.5, 1, random.random()], 2)
            p = random.choice([1, 1, 0.5, 1e-12, 0])
            label = random.integers(2) if random.random() < p else ""
            text += (
                f"{score},{other},{p},{label},{random.choice([0, 5, 1e9])},{random.integers(9)}\n"
            )
        words = ("--amount", "amount", "--against", "other", "--by", "group", "--draw", "group")
        words = (*words[: 6 if rows % 2 == 0 else 8], "--margin", 0.1, "--interval", interval)
        result = cli.json("evaluate", "-", *LOG, *words, "--replicates", 50, input=text)
        found = list(figures(result))
        assert len(found) > 100
        for figure in found:
            known = [figure[key] for key in ("low", "estimate", "high") if figure[key] is not None]
            assert known == sorted(known)
        assert all(f["low"] is None or f["low"] < f["high"] for f in result["metrics"].values())
