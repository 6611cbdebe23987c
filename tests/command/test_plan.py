import json

import numpy as np
import pytest
from scipy.optimize import minimize
from support.deciding import Desk, write_rows

DAYS = 30
METRICS = ["precision", "recall"]


def stream(seed, count=20_000):
    """Scores that are true probabilities."""
    random = np.random.default_rng(seed)
    score = 1 / (1 + np.exp(3 - 3 * random.normal(size=count)))
    return score, random.lognormal(4, 1, count), random.random(count) < score


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    score, amount, _ = stream(0)
    rows = [{"id": i, "score": score[i], "amount": amount[i]} for i in range(len(score))]
    return write_rows(tmp_path_factory.mktemp("past") / "past.csv", rows), rows


def planning(data, *options):
    return ["plan", data, "--score", "score", "--threshold", 0.5, "--days", DAYS, *options]


def propensities(cli, folder, rows, policy):
    desk = Desk(cli, folder)
    desk.policy.write_text(policy)
    return np.array([float(row["propensity"]) for row in desk.decide(rows, "--amount", "amount")])


@pytest.mark.parametrize("by_count", [False, True])
@pytest.mark.parametrize("budget", ["--budget-share=0.05", "--budget-loss=3500/week"])
def test_a_plan_spends_its_budget_about_as_well_as_any_policy_could(
    cli, tmp_path, past, budget, by_count
):
    options = [budget, "--amount", "amount", "--no-unit", "--width", 0.002]
    plan = cli.json(*planning(past[0], *options, *["--by-count"] * by_count))
    score, amount, _ = stream(0)
    blocked = score >= 0.5
    chance = propensities(cli, tmp_path, past[1], plan["policy"])[blocked]
    risk, amount = np.minimum(score[blocked], 0.98), amount[blocked]
    cost, allowed = np.ones_like(risk), 0.05 * len(risk)
    if "loss" in budget:
        cost, allowed = risk * amount, 500 * DAYS
    assert 0.98 * allowed <= chance @ cost <= allowed
    assert plan["costs"]["plan"]["worst_loss_per_day"] == pytest.approx(chance @ amount / DAYS)

    noise = risk * (1 - risk) * (1 if by_count else amount**2)
    shapes = np.log([risk, 1 - risk, amount])

    def variance(chances):
        return noise @ (1 / chances) * (chances @ cost) / allowed

    best = minimize(lambda powers: np.log(variance(np.exp(powers @ shapes))), np.zeros(3))
    assert variance(chance) < 1.05 * np.exp(best.fun) < variance(np.ones_like(chance))


def test_the_widths_are_those_that_evaluate_then_gives(cli, tmp_path, past):
    plan = cli.json(*planning(past[0], "--budget-share", 0.05, "--no-unit"))
    policy = json.loads(plan["policy"])
    curve = list(zip(*policy["explore"], strict=True))
    widths = []
    for seed in range(1, 6):
        score, _, fraud = stream(seed)
        chance = np.where(score < 0.5, 1, np.maximum(np.interp(score, *curve), policy["floor"]))
        seen = np.random.default_rng(seed + 100).random(len(score)) < chance
        labels = np.where(seen, fraud.astype(int).astype(str), "")
        rows = [{"s": s, "p": p, "y": y} for s, p, y in zip(score, chance, labels, strict=True)]
        log = write_rows(tmp_path / "log.csv", rows)
        got = cli.json("evaluate", log, "--score", "s", "--propensity", "p", "--label", "y")
        widths.append([got["metrics"][m]["high"] - got["metrics"][m]["low"] for m in METRICS])
    (expected,) = (row for row in plan["widths"] if row["days"] == DAYS)
    assert np.mean(widths, axis=0) == pytest.approx([expected[m] for m in METRICS], rel=0.2)


def test_scores_that_are_not_probabilities_need_assumptions(cli, tmp_path):
    data = write_rows(tmp_path / "past.csv", [{"score": i % 100} for i in range(1000)])
    words = ["plan", data, "--score", "score", "--threshold", 90, "--budget-share", 0.1]
    assert "--assume-precision" in cli.error(*words, status=2)
    plan = cli.json(*words, "--assume-precision", 0.7, "--assume-recall", 0.6)
    assert plan["assumptions"]["precision"]["value"] == pytest.approx(0.7, abs=1e-3)
    assert plan["assumptions"]["recall"]["value"] == pytest.approx(0.6)


def test_a_log_without_outcomes_can_be_planned_from(cli, tmp_path, past):
    desk = Desk(cli, tmp_path)
    desk.decide(past[1][:2000])
    plan = cli.json("plan", desk.log, "--threshold", 0.5, "--budget-share", 0.1, "--days", 3)
    assert plan["costs"]["plan"]["share"] == pytest.approx(0.1, rel=0.02)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ([], 2, "--budget-share or --budget-loss"),
        (["--budget-loss", "50/day"], 2, "needs --amount"),
        (["--budget-loss", "50", "--amount", "amount"], 2, "5000/day"),
        (["--budget-share", 0.1, "--threshold", 2], 1, "0 rows score 2 or more"),
    ],
)
def test_what_cannot_be_planned(cli, past, options, status, cause):
    assert cause in cli.error(*planning(past[0], *options), status=status)
