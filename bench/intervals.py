"""A 95% interval from 1,000 replicates, on an exploration log of a million rows in memory."""

from collections.abc import Callable
from functools import cache
from typing import Any

import holdback
import numpy as np
import scipy.stats
from from_c import timed_call
from race import Race, Side
from sklearn.metrics import roc_auc_score
from tables import Array

ROWS, GROUPS, REPLICATES, SCIPY_REPLICATES = 1_000_000, 10_000, 1000, 10


@cache
def exploration_log() -> dict[str, Array]:
    random = np.random.default_rng(0)
    score = (1 / (1 + np.exp(5.5 - 2.4 * random.normal(size=ROWS)))).astype(np.float32)
    propensity = np.where(score < 0.5, 1, np.maximum(0.005, 0.3 * (2 - 2 * score) ** 2))
    label = np.where(random.random(ROWS) < propensity, random.random(ROWS) < score, np.nan)
    columns = {"label": label, "score": score, "propensity": propensity.astype(np.float32)}
    return {name: column.astype(np.float64) for name, column in columns.items()}


@cache
def groups() -> Array:
    return np.random.default_rng(1).integers(GROUPS, size=ROWS).astype(np.float64)


def seen_rows(keep: Array) -> tuple[Array, Array, Array]:
    log = exploration_log()
    return log["label"][keep] == 1, log["score"][keep], 1 / log["propensity"][keep]


def with_bounds(estimate: float, replicates: Array) -> Array:
    return np.array([estimate, *np.quantile(replicates, [0.025, 0.975])])


def tuned_recall() -> Array:
    """Only positives matter, and all that have weight 1 are one Poisson draw."""
    _, score, weight = seen_rows(exploration_log()["label"] == 1)
    caught, missed = weight[score >= 0.5], np.count_nonzero(score < 0.5)
    random = np.random.default_rng(0)
    hits = random.poisson(1, (REPLICATES, len(caught))) @ caught
    recall = hits / (hits + random.poisson(missed, REPLICATES))
    return with_bounds(caught.sum() / (caught.sum() + missed), recall)


def tuned_recall_by_group() -> Array:
    positive = exploration_log()["label"] == 1
    _, score, weight = seen_rows(positive)
    group = groups()[positive].astype(int)
    sums = np.c_[np.bincount(group, weight * (score >= 0.5)), np.bincount(group, weight)]
    caught, every = (np.random.default_rng(0).poisson(1, (REPLICATES, len(sums))) @ sums).T
    return with_bounds(sums[:, 0].sum() / sums[:, 1].sum(), caught / every)


def tuned_auc() -> Array:
    """Sorts once, and merges runs of one label and one weight into one Poisson draw."""
    label, score, weight = seen_rows(~np.isnan(exploration_log()["label"]))
    order = np.argsort(score)
    label, weight = label[order], weight[order]
    starts = np.flatnonzero(np.r_[True, (label[1:] != label[:-1]) | (weight[1:] != weight[:-1])])
    sizes = np.diff(starts, append=len(label))
    positive, negative = weight[starts] * label[starts], weight[starts] * ~label[starts]

    def auc(counts: Array) -> float:
        below = np.cumsum(counts * negative)
        return float((counts * positive) @ below / (counts @ positive * below[-1]))

    random = np.random.default_rng(0)
    return with_bounds(
        auc(sizes), np.array([auc(random.poisson(sizes)) for _ in range(REPLICATES)])
    )


def by_scipy(statistic: Callable[[Array, Array, Array], float]) -> Side:
    def run() -> Any:
        columns = seen_rows(~np.isnan(exploration_log()["label"]))
        options = {"paired": True, "vectorized": False, "method": "percentile", "batch": 1}
        return scipy.stats.bootstrap(columns, statistic, n_resamples=SCIPY_REPLICATES, **options)

    return Side("SciPy", run, share=SCIPY_REPLICATES / REPLICATES)


def interval_race(metric: str, textbook: bool, peers: list[Side], grouped: bool = False) -> Race:
    """The default estimator answers a sharper question, so only the textbook one is compared."""
    method = {"estimator": "ipw", "interval": "percentile"} if textbook else {}
    options: dict[str, Any] = method | {"metrics": metric, "replicates": REPLICATES}
    log = exploration_log() | ({"group": groups()} if grouped else {})
    roles = {name: name for name in log}
    if textbook:
        peers[0].answer = np.asarray
    return Race(
        f"interval, {metric}, {'textbook' if textbook else 'default'}"
        + grouped * f", {GROUPS:,} groups",
        Side(
            "Holdback",
            lambda: holdback.evaluate(log, **roles, **options),
            lambda result: np.array(list(result.to_dict()["metrics"][metric].values())[:3]),
        ),
        peers,
        tolerance=0.01 if metric == "recall" else 0.001,
        native_seconds=timed_call(
            "evaluate",
            np.column_stack(list(log.values())),
            *(f"{name}=c{number + 1}" for number, name in enumerate(log)),
            *(f"{name}={value}" for name, value in options.items()),
        ),
    )


def recall_interval(textbook: bool) -> Race:
    others = by_scipy(
        lambda label, score, weight: weight @ (label * (score >= 0.5)) / (weight @ label)
    )
    race = interval_race("recall", textbook, [Side("tuned NumPy", tuned_recall), others])
    race.targets = {"tuned NumPy": 2, "SciPy": 500}
    return race


def grouped_interval(textbook: bool) -> Race:
    return interval_race("recall", textbook, [Side("tuned NumPy", tuned_recall_by_group)], True)


def auc_interval(textbook: bool) -> Race:
    others = by_scipy(
        lambda label, score, weight: roc_auc_score(label, score, sample_weight=weight)
    )
    race = interval_race("auc", textbook, [Side("tuned NumPy", tuned_auc), others])
    race.targets = {"tuned NumPy": 10}
    return race
