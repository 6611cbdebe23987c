"""Simulations of the whole loop, through `plan`, `decide`, `outcomes`, `evaluate` and `train`.

Arguments pick studies by part of their name.
"""

import hashlib
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import holdback
import numpy as np
import pandas as pd

THRESHOLD, ROWS, LOGS = 0.5, 30_000, 100
RETRY_CHANCE, MOST_RETRIES = 0.7, 3
FLAT = f'{{"threshold": {THRESHOLD}, "explore": 0.05}}'
FEATURES = ["category", "card_country", "ip_country", "device", "cvc", "account_days", "amount"]


def charges(seed: int, rows: int = ROWS, drift: float = 0) -> pd.DataFrame:
    """Every outcome is known: the simulator's own policy, which gives the score, blocks nothing."""
    policy: dict[str, Any] = {"threshold": THRESHOLD, "explore": 1, "floor": 1}
    frame = holdback.simulate("payments", rows=rows, seed=seed, drift=drift, **policy).to_pandas()
    return frame[["id", "time", "card", "score", "fraud", *FEATURES]]


class Log:
    def __init__(self, folder: str, policy: str, seed: int, unit: str | None = "card") -> None:
        self.unit = unit
        self.path, self.policy = Path(folder, "log.db"), Path(folder, "policy.json")
        self.policy.write_text(policy)
        Path(folder, "log.db.secret").write_text(hashlib.sha256(str(seed).encode()).hexdigest())

    def decide(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Decides rows by their score, and reports the outcomes of those that are allowed."""
        roles: dict[str, Any] = {"score": "score", "unit": self.unit, "time": "time"}
        answers = holdback.decide(
            data=rows, policy=self.policy, log=self.path, amount="amount", omit="fraud", **roles
        ).to_pandas()
        decided = rows.assign(allowed=answers["action"].to_numpy() == "allow")
        if decided["allowed"].any():
            holdback.outcomes(self.path, rows[decided["allowed"]][["id", "fraud"]], label="fraud")
        return decided.assign(propensity=answers["propensity"].to_numpy())


def run_policy(policy: str, unit: str | None, seed: int, rows: pd.DataFrame) -> dict[str, float]:
    """Where cards are the unit, a blocked fraudster tries the same card again a second later."""
    random = np.random.default_rng(seed)
    with TemporaryDirectory() as folder:
        log = Log(folder, policy, seed, unit)
        attempts = [log.decide(rows)]
        for _ in range(MOST_RETRIES if unit else 0):
            last = attempts[-1]
            again = last[~last["allowed"] & (last["fraud"] == 1)][rows.columns]
            again = again[random.random(len(again)) < RETRY_CHANCE]
            later = again["time"] + pd.Timedelta(seconds=1)
            attempts.append(log.decide(again.assign(id=again["id"].astype(str) + "r", time=later)))
        metrics = holdback.evaluate(log.path, metrics="precision,recall").to_dict()["metrics"]
    blocks = pd.concat(attempts).query("propensity < 1")
    # A retry exists only because its draw was unlucky, so it says nothing of the draw's odds.
    first = attempts[0].query("propensity < 1")
    return {f"{name}_{end}": metrics[name][end] for name in metrics for end in ("low", "high")} | {
        "let_through": first["allowed"].sum(),
        "expected": first["propensity"].sum(),
        "loss": (blocks["amount"] * blocks["fraud"] * blocks["allowed"]).sum(),
    }


def planned_like_flat(unit: str | None) -> str:
    """The plan that expects to lose as much money as a flat 5% does."""
    past = charges(LOGS, 10 * ROWS)
    options: dict[str, Any] = {
        "score": "score",
        "threshold": THRESHOLD,
        "days": 1,
        "by_count": True,
    }
    options |= {"label": "fraud", "amount": "amount", "no_unit": not unit}
    flat = holdback.plan(past, budget_share=0.05, **options)["costs.flat.loss_per_day"]
    return str(holdback.plan(past, budget_loss=f"{flat}/day", **options)["policy"])


def coverage_and_plan() -> None:
    """The truth is each stream's own, had nothing been blocked."""
    settings = {
        f"{name}; {'by card, with retries' if unit else 'by id'}": (policy, unit)
        for unit in ("card", None)
        for name, policy in (("flat 5%", FLAT), ("planned", planned_like_flat(unit)))
    }
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in settings}
    for seed in range(LOGS):
        rows = charges(seed)
        flagged, fraud = rows["score"] >= THRESHOLD, rows["fraud"] == 1
        truth = {"precision": fraud[flagged].mean(), "recall": flagged[fraud].mean()}
        for name, (policy, unit) in settings.items():
            runs[name].append(truth | run_policy(policy, unit, seed, rows))
    print("| policy | let through | sum of propensities | money lost ", end="")
    print("| precision: covers, width | recall: covers, width |\n" + "| --- " * 6 + "|")
    for name, results in runs.items():
        logs = pd.DataFrame(results)
        error = (logs["let_through"] - logs["expected"]).sem()
        cells = [name, f"{logs['let_through'].mean():.1f} ± {error:.1f}"]
        cells += [f"{logs['expected'].mean():.1f}", f"{logs['loss'].mean():,.0f}"]
        for metric in "precision", "recall":
            low, high = logs[f"{metric}_low"], logs[f"{metric}_high"]
            cells.append(f"{logs[metric].between(low, high).mean():.1%}, {(high - low).mean():.3f}")
        print(f"| {' | '.join(cells)} |")


def retrained_recalls(weighted: bool, periods: list[pd.DataFrame], seed: int) -> list[float]:
    """Each round's model blocks the top 2.5% of the next period, whose log trains the next."""
    options: dict[str, Any] = {"learner": "boost", "fit_only": True, "seed": seed}
    model = holdback.train(periods[0][[*FEATURES, "fraud"]], label="fraud", **options).model
    recalls = []
    for rows in periods[1:]:
        score = model.score(rows)
        threshold = np.quantile(score, 0.975)
        recalls.append(rows["fraud"][score >= threshold].sum() / rows["fraud"].sum())
        with TemporaryDirectory() as folder:
            explore = 0.1 if weighted else 0
            log = Log(folder, f'{{"threshold": {threshold}, "explore": {explore}}}', seed)
            allowed = log.decide(rows.assign(score=score)).query("allowed")
            if weighted:
                model = holdback.train(log.path, **options).model
            else:
                model = holdback.train(
                    allowed[[*FEATURES, "fraud"]], label="fraud", **options
                ).model
    return recalls


def retraining() -> None:
    rounds, repeats = 5, 3
    recalls = []
    for seed in range(repeats):
        periods = [charges(100 * seed + period, 100_000) for period in range(rounds + 1)]
        recalls.append([retrained_recalls(weighted, periods, seed) for weighted in (True, False)])
    print("| trained on | " + " | ".join(f"round {n}" for n in range(rounds)) + " |")
    print("| --- " * (rounds + 1) + "|")
    names = "the weighted log", "allowed rows alone"
    for name, means in zip(names, np.mean(recalls, axis=0), strict=True):
        print(f"| {name} | " + " | ".join(f"{recall:.3f}" for recall in means) + " |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for study in coverage_and_plan, retraining:
        if any(part in study.__name__ for part in sys.argv[1:] or [""]):
            study()
            print()
