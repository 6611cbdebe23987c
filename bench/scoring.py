"""Scoring 100,000 rows, or one. Sides with an `answer` run the very same model; the others run
their own library's model of the same size."""

from typing import Any

import daal4py
import holdback
import lleaves
import numpy as np
import onnxmltools
import onnxruntime
import peers
import tl2cgen
import treelite
from from_c import timed_call
from onnxmltools.convert.common.data_types import FloatTensorType
from race import Race, Side
from tables import CACHE, Array, Table, cached_file

SINGLE_ROWS = 1000


def positive_column(scores: Any) -> Array:
    return np.asarray(scores).reshape(len(scores), -1)[:, -1]


def ydf_side(fit: peers.Fit, table: Table) -> Side:
    model, columns = peers.kept(fit, table), peers.as_columns(table.test_features)
    return Side("YDF", lambda: model.predict(columns))


def onnx_session(booster: Any, threads: int) -> Any:
    inputs = [("x", FloatTensorType([None, booster.num_features()]))]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    converted = onnxmltools.convert_xgboost(booster, initial_types=inputs)
    return onnxruntime.InferenceSession(converted.SerializeToString(), options)


def compiled_by_tl2cgen(table: Table) -> Any:
    model = treelite.frontend.from_xgboost(peers.kept(peers.fit_xgboost, table))
    settings = {"parallel_comp": peers.THREADS, "quantize": 1}
    library = cached_file(
        f"{table.name}-tl2cgen.so", lambda to: tl2cgen.export_lib(model, "gcc", to, settings)
    )
    return tl2cgen.Predictor(library)


def compiled_by_lleaves(table: Table) -> Any:
    booster = peers.kept(peers.fit_lightgbm, table)
    model = lleaves.Model(cached_file(f"{table.name}-lightgbm.txt", booster.save_model))
    model.compile(cache=str(CACHE / f"{table.name}-lleaves.o"))
    return model


def forest_scoring(table: Table) -> Race:
    rows, forest = table.test_features, peers.scikit_forest(table)
    model = holdback.Model.from_estimator(forest)
    converted = daal4py.mb.convert_model(treelite.sklearn.import_model(forest))
    own = peers.kept(peers.fit_onedal_forest, table)
    return Race(
        "forest scoring",
        Side("Holdback", lambda: model.score(rows), positive_column),
        [
            # Its conversion of this forest changes about 1% of the scores.
            Side("oneDAL", lambda: converted.predict(rows)),
            Side("oneDAL's own forest", lambda: own.predict_proba(rows)),
            Side("scikit-learn", lambda: forest.predict_proba(rows), positive_column),
            ydf_side(peers.fit_ydf_forest, table),
        ],
        native_seconds=timed_call("score", rows, model=model),
    )


def boosted_scoring(table: Table) -> Race:
    rows, booster = table.test_features, peers.kept(peers.fit_xgboost, table)
    model, converted = holdback.Model.from_estimator(booster), daal4py.mb.convert_model(booster)
    session = onnx_session(booster, peers.THREADS)
    by_tl2cgen, by_lleaves = compiled_by_tl2cgen(table), compiled_by_lleaves(table)
    return Race(
        "boosted scoring",
        Side("Holdback", lambda: model.score(rows), positive_column),
        [
            Side("oneDAL", lambda: converted.predict_proba(rows), positive_column),
            Side("XGBoost", lambda: booster.inplace_predict(rows), positive_column),
            Side("ONNX Runtime", lambda: session.run(None, {"x": rows})[1], positive_column),
            Side("tl2cgen", lambda: by_tl2cgen.predict(tl2cgen.DMatrix(rows)), positive_column),
            Side("lleaves", lambda: by_lleaves.predict(rows)),
            ydf_side(peers.fit_ydf_boost, table),
        ],
        {"fastest": 4},
        native_seconds=timed_call("score", rows, model=model),
    )


def one_row(table: Table) -> Race:
    """Each side is given a different row each time, in the shape that it wants."""
    booster = peers.kept(peers.fit_xgboost, table)
    model, converted = holdback.Model.from_estimator(booster), daal4py.mb.convert_model(booster)
    session, by_lleaves = onnx_session(booster, 1), compiled_by_lleaves(table)
    flat = list(table.test_features[:SINGLE_ROWS])
    rows = [row[None] for row in flat]
    sides = [
        Side("Holdback", lambda: [model.score_row(row) for row in flat], positive_column),
        Side(
            "ONNX Runtime",
            lambda: [session.run(["probabilities"], {"x": row}) for row in rows],
            positive_column,
        ),
        Side("oneDAL", lambda: [converted.predict_proba(row) for row in rows], positive_column),
        Side("XGBoost", lambda: [booster.inplace_predict(row) for row in rows], positive_column),
        Side("lleaves", lambda: [by_lleaves.predict(row, n_jobs=1) for row in rows]),
    ]
    for side in sides:
        side.share = SINGLE_ROWS
    native = timed_call("score_row", table.test_features[:SINGLE_ROWS], model=model)
    return Race("one row", sides[0], sides[1:], native_seconds=lambda: native() / SINGLE_ROWS)
