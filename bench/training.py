"""Fitting once on all rows. Holdback's test AUC must be within 0.002 of the reference's."""

from typing import Any

import holdback
import numpy as np
import peers
from from_c import timed_call
from race import Race, Side
from sklearn.metrics import roc_auc_score
from tables import Array, Table


def training_race(
    title: str, table: Table, learner: str, settings: dict[str, Any], reference: Array
) -> Race:
    """Has no peers yet. `reference` holds the reference library's test scores."""
    least_auc = roc_auc_score(table.test_labels, reference)

    def auc_of(result: holdback.Result) -> float:
        auc = float(roc_auc_score(table.test_labels, result.model.score(table.test_features)))
        if auc < least_auc - 0.002:
            raise SystemExit(f"{title}: AUC {auc:.4f} is below the reference's {least_auc:.4f}")
        return auc

    def train() -> holdback.Result:
        return holdback.train(
            table.features, label=table.labels, learner=learner, fit_only=True, set=settings
        )

    native = timed_call(
        "train",
        np.c_[table.features, table.labels],
        f"label=c{table.features.shape[1] + 1}",
        f"learner={learner}",
        "fit-only=true",
        *(f"set={name}={value}" for name, value in settings.items()),
    )
    return Race(
        title,
        Side("Holdback", train, auc_of),
        native_seconds=native,
        remark=lambda auc: f" (AUC {auc:.4f}, reference {least_auc:.4f})",
    )


def forest_training(table: Table) -> Race:
    settings = {
        "trees": peers.FOREST_TREES,
        "max_depth": peers.FOREST_DEPTH,
        "min_leaf": peers.FOREST_LEAF,
        "split_features": peers.FOREST_FEATURES,
    }
    reference = peers.scikit_forest(table).predict_proba(table.test_features)[:, 1]
    race = training_race("forest training", table, "forest", settings, reference)
    race.targets = {"fastest": 3}
    race.peers = [
        Side("oneDAL", lambda: peers.fit_onedal_forest(table)),
        Side("XGBoost", lambda: peers.fit_xgboost_forest(table)),
        Side("YDF", lambda: peers.fit_ydf_forest(table)),
    ]
    return race


def boosting(table: Table) -> Race:
    settings = {
        "trees": peers.BOOST_TREES,
        "max_depth": peers.BOOST_DEPTH,
        "bins": peers.BOOST_BINS,
        "learning_rate": peers.BOOST_RATE,
        "split_share": 1,
    }
    reference = peers.kept(peers.fit_lightgbm, table).predict(table.test_features)
    race = training_race("boosting", table, "boost", settings, reference)
    race.peers = [
        Side("oneDAL", lambda: peers.fit_onedal_boost(table)),
        Side("LightGBM", lambda: peers.fit_lightgbm(table)),
        Side("XGBoost", lambda: peers.fit_xgboost(table)),
        Side("YDF", lambda: peers.fit_ydf_boost(table)),
    ]
    return race
