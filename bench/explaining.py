"""SHAP values on the margin's scale, for XGBoost's models. Slow sides explain fewer rows."""

from typing import Any

import holdback
import numpy as np
import pandas as pd
import peers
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
