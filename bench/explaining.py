"""Explanations of XGBoost's models. Slow sides explain fewer rows."""

from collections.abc import Callable
from typing import Any

import holdback
import numpy as np
import pandas as pd
import peers
import shap
import xgboost
from from_c import timed_call
from race import Race, Side
from tables import Array, Table
from woodelf import WoodelfExplainer

COMPARED_ROWS = 20


def shap_race(title: str, booster: Any, rows: Array, xgboost_rows: int) -> Race:
    model = holdback.Model.from_estimator(booster)
    ours = Side(
        "Holdback",
        lambda: holdback.explain(model, rows, all=True, raw=True),
        lambda result: result.to_pandas().to_numpy()[:COMPARED_ROWS, :-1],
    )
    theirs = Side(
        "XGBoost",
        lambda: booster.predict(xgboost.DMatrix(rows[:xgboost_rows]), pred_contribs=True),
        lambda values: values[:COMPARED_ROWS, :-1],
        share=xgboost_rows / len(rows),
    )
    return Race(
        f"{title}, {len(rows):,} rows",
        ours,
        [theirs],
        tolerance=1e-4,
        native_seconds=timed_call("explain", rows, "all=true", "raw=true", model=model),
    )


def woodelf_side(booster: Any, rows: Array) -> Side:
    frame = pd.DataFrame(rows).add_prefix("f")
    explainer = WoodelfExplainer(booster, feature_perturbation="tree_path_dependent")
    return Side(
        "Woodelf",
        lambda: explainer.shap_values(frame, verbose=False),
        lambda values: np.asarray(values)[:COMPARED_ROWS],
    )


def boosted_shap(table: Table) -> Race:
    booster = peers.kept(peers.fit_xgboost, table)
    race = shap_race("SHAP, boosted", booster, table.test_features, 2000)
    race.peers.append(woodelf_side(booster, table.test_features))
    race.targets = {"XGBoost": 40, "Woodelf": 2}
    return race


def forest_shap(table: Table) -> Race:
    booster = peers.kept(peers.fit_xgboost_forest, table)
    race = shap_race("SHAP, forest", booster, table.test_features[:2000], COMPARED_ROWS)
    race.targets = {"fastest": 10}
    return race


def boosted(table: Table) -> tuple[Any, holdback.Model]:
    booster = peers.kept(peers.fit_xgboost, table)
    return booster, holdback.Model.from_estimator(booster)


def one_decision(table: Table) -> Race:
    (booster, model), row = boosted(table), table.test_features[:1]
    ours = Side(
        "Holdback",
        lambda: holdback.explain(model, row, raw=True),
        lambda result: abs(result.rows["effect_1"][0]),
    )
    theirs = Side(
        "XGBoost",
        lambda: booster.predict(xgboost.DMatrix(row), pred_contribs=True),
        lambda values: abs(values[0, :-1]).max(),
    )
    return Race(
        "top three reasons for one row (target from C: 200 µs)",
        ours,
        [theirs],
        tolerance=1e-4,
        native_seconds=timed_call("explain", row, model=model),
        ratio_from_c=True,
    )


def background_shap(table: Table) -> Race:
    booster, model = boosted(table)
    rows, background = table.test_features[:2000], table.features[:100]
    explainer = shap.TreeExplainer(booster, background)
    ours = Side(
        "Holdback",
        lambda: holdback.explain(model, rows, background=background, all=True, raw=True),
        lambda result: result.to_pandas().to_numpy()[:COMPARED_ROWS, :-1],
    )
    theirs = Side(
        "shap",
        lambda: explainer.shap_values(rows[:COMPARED_ROWS], check_additivity=False),
        lambda values: values,
        share=COMPARED_ROWS / len(rows),
    )
    return Race("SHAP against 100 rows, 2,000 rows", ours, [theirs], tolerance=1e-4)


def interactions(table: Table) -> Race:
    (booster, model), rows = boosted(table), table.test_features[:2000]
    second, first = np.tril_indices(rows.shape[1])
    ours = Side(
        "Holdback",
        lambda: holdback.explain(model, rows, method="interactions", all=True, raw=True),
        lambda result: result.to_pandas().to_numpy()[:COMPARED_ROWS, :-1],
    )
    theirs = Side(
        "XGBoost",
        lambda: booster.predict(xgboost.DMatrix(rows[:COMPARED_ROWS]), pred_interactions=True),
        lambda values: values[:, first, second] * (1 + (first != second)),
        share=COMPARED_ROWS / len(rows),
    )
    return Race("interaction values, 2,000 rows", ours, [theirs], tolerance=1e-4)


def sweep(table: Table) -> Race:
    (booster, model), rows = boosted(table), table.test_features[:2000]

    def run() -> Any:
        return holdback.explain(model, rows, method="sweep")

    def rescore(column: str, value: str) -> float:
        changed = rows.copy()
        changed[:, list(model.columns).index(column)] = float(value)
        return float(booster.inplace_predict(changed).mean())

    points = run().to_pandas()[["column", "value"]].to_numpy()
    theirs = Side(
        "XGBoost",
        lambda: [rescore(*point) for point in points[:100]],
        lambda means: means,
        share=100 / len(points),
    )
    ours = Side("Holdback", run, lambda result: result.rows["score"][:100])
    return Race("partial dependence of every column, 2,000 rows", ours, [theirs])


def without_peer(name: str, count: int, **options: Any) -> Callable[[Table], Race]:
    def job(table: Table) -> Race:
        model, rows = boosted(table)[1], table.test_features[:count]

        def run() -> Any:
            if name == "diagnose":
                return holdback.diagnose(model, rows, label=table.test_labels[:count])
            background = table.features[:100] if options["method"] == "sampled" else None
            return holdback.explain(model, rows, background=background, **options)

        return Race(f"{name}, {count:,} rows", Side("Holdback", run, lambda _: 0), targets={})

    job.__name__ = name.replace(" ", "_")
    return job


WITHOUT_PEERS = [
    without_peer("explain missing", 20_000, method="missing"),
    without_peer("explain sampled", 200, method="sampled"),
    without_peer("explain rule", 100_000, method="rule"),
    without_peer("explain change", 200, method="change"),
    without_peer("diagnose", 20_000),
]
