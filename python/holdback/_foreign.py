"""Other libraries' fitted objects as models. Their arrays go to the library as a blueprint."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from holdback import _native
from holdback._cells import spell

LINKS = {
    "IdentityLink": ("identity", 1.0),
    "LogLink": ("exp", 1.0),
    "LogitLink": ("logistic", 1.0),
    "HalfLogitLink": ("logistic", 2.0),
    "MultinomialLogit": ("softmax", 1.0),
}


@dataclass
class Blueprint:
    """The parts that differ from one kind of estimator to another."""

    learner: str
    base: NDArray[Any]
    link: tuple[str, float] = ("identity", 1.0)
    trees: list[tuple[object, ...]] = field(default_factory=list)
    leaf_width: int = 1
    rounds_to_float32: bool = True
    coefficients: NDArray[Any] | None = None
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)


def _refusal(estimator: object, what: str) -> _native.DataError:
    return _native.DataError(f"{type(estimator).__name__}: cannot reproduce {what}")


def _packed(values: Any, dtype: type[np.generic]) -> bytes:
    return np.asarray(values).astype(dtype).tobytes()


def _tree(
    links: tuple[Any, Any, Any],
    threshold: Any,
    missing_left: Any,
    cover: Any,
    values: Any,
    sets: tuple[Any, Any, Any] | None = None,
) -> tuple[bytes | None, ...]:
    """`links` is left, right and feature; `sets` is starts, sizes and codes."""
    return (
        *(_packed(part, np.int32) for part in links),
        _packed(threshold, np.float64),
        _packed(missing_left, np.uint8),
        _packed(cover, np.float64),
        _packed(values, np.float64),
        *((None,) * 3 if sets is None else (_packed(part, np.int32) for part in sets)),
    )


def _decision_tree(estimator: Any, values: Any) -> tuple[bytes | None, ...]:
    if getattr(estimator, "is_categorical_", None) is not None:
        raise _refusal(estimator, "categorical_features")
    tree = estimator.tree_
    links = tree.children_left, tree.children_right, tree.feature
    return _tree(
        links, tree.threshold, tree.missing_go_to_left, tree.weighted_n_node_samples, values
    )


def _link(estimator: Any, loss: Any) -> tuple[str, float]:
    name = type(loss.link).__name__
    if name not in LINKS:
        raise _refusal(estimator, f"the link {name}")
    return LINKS[name]


def _forest(estimator: Any) -> Blueprint:
    if estimator.n_outputs_ > 1:
        raise _refusal(estimator, f"a model of {estimator.n_outputs_} targets")
    members = getattr(estimator, "estimators_", [estimator])
    classes = len(getattr(estimator, "classes_", ()))
    width = classes if classes > 2 else 1
    trees: list[tuple[object, ...]] = []
    for member in members:
        values = member.tree_.value[:, 0, -width:]
        trees.append((*_decision_tree(member, values), 0, 1 / len(members)))
    return Blueprint("forest", np.zeros(width), trees=trees, leaf_width=width)


def _gradient_boosting(estimator: Any) -> Blueprint:
    if estimator.init not in (None, "zero"):
        raise _refusal(estimator, "an init estimator")
    base = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))
    trees: list[tuple[object, ...]] = [
        (*_decision_tree(member, member.tree_.value), output, estimator.learning_rate)
        for stage in estimator.estimators_
        for output, member in enumerate(stage)
    ]
    return Blueprint("boost", base, _link(estimator, estimator._loss), trees)


def _histogram_tree(predictor: Any, columns: NDArray[Any]) -> tuple[bytes | None, ...]:
    nodes = predictor.nodes
    on_set = nodes["is_categorical"].astype(bool) & ~nodes["is_leaf"].astype(bool)
    bitsets = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][on_set]]
    members = np.unpackbits(bitsets.astype("<u4").view(np.uint8), axis=1, bitorder="little")
    sizes = np.full(len(nodes), -1)
    sizes[on_set] = members.sum(axis=1)
    starts = np.cumsum(sizes.clip(0)) - sizes.clip(0)
    left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64))
    return _tree(
        (left, nodes["right"], columns[nodes["feature_idx"]]),
        nodes["num_threshold"],
        nodes["missing_go_to_left"],
        nodes["count"],
        nodes["value"],
        (starts, sizes, np.nonzero(members)[1]),
    )


def _histogram_boosting(estimator: Any) -> Blueprint:
    columns = np.arange(estimator.n_features_in_)
    levels = {}
    if estimator.is_categorical_ is not None:
        # Its trees see the categorical columns first.
        columns = np.argsort(~estimator.is_categorical_, kind="stable")
        categories = estimator._preprocessor.named_transformers_["encoder"].categories_
        for column, known in zip(columns.tolist(), categories, strict=False):
            if any(level is None for level in known):
                raise _refusal(estimator, "None as a category apart from missing values")
            levels[column] = tuple(spell(level) for level in known if level == level)
    trees: list[tuple[object, ...]] = [
        (*_histogram_tree(predictor, columns), output, 1.0)
        for stage in estimator._predictors
        for output, predictor in enumerate(stage)
    ]
    link = _link(estimator, estimator._loss)
    base = estimator._baseline_prediction
    return Blueprint("boost", base, link, trees, rounds_to_float32=False, levels=levels)


def _linear(estimator: Any, link: tuple[str, float]) -> Blueprint:
    weights = estimator.coef_
    coefficients = np.atleast_2d(weights.toarray() if hasattr(weights, "toarray") else weights)
    if len(coefficients) > 1 and link[0] != "softmax":
        raise _refusal(estimator, f"a model of {len(coefficients)} targets")
    base = np.broadcast_to(estimator.intercept_, len(coefficients))
    return Blueprint("linear", base, link, coefficients=coefficients)


def _regression(estimator: Any) -> Blueprint:
    loss = getattr(estimator, "_base_loss", None)
    return _linear(estimator, LINKS["IdentityLink"] if loss is None else _link(estimator, loss))


def _logistic(estimator: Any) -> Blueprint:
    if getattr(estimator, "loss", "log_loss") != "log_loss":
        raise _refusal(estimator, f"probabilities under the loss {estimator.loss!r}")
    scheme = getattr(estimator, "multi_class", None)
    if len(estimator.classes_) == 2:
        return _linear(estimator, ("logistic", 2.0 if scheme == "multinomial" else 1.0))
    if scheme == "ovr" or getattr(estimator, "solver", "liblinear") == "liblinear":
        raise _refusal(estimator, "one-against-the-rest probabilities")
    return _linear(estimator, ("softmax", 1.0))


# By the class whose method gives the scores, so a subclass that changes that method is refused.
READERS: dict[str, Callable[[Any], Blueprint]] = {
    **dict.fromkeys(
        ["ForestClassifier", "ForestRegressor", "DecisionTreeClassifier", "BaseDecisionTree"],
        _forest,
    ),
    **dict.fromkeys(
        ["GradientBoostingClassifier", "GradientBoostingRegressor"], _gradient_boosting
    ),
    **dict.fromkeys(
        ["HistGradientBoostingClassifier", "HistGradientBoostingRegressor"], _histogram_boosting
    ),
    **dict.fromkeys(["LogisticRegression", "SGDClassifier"], _logistic),
    **dict.fromkeys(
        [
            "LinearModel",
            "MultiOutputLinearModel",
            "ElasticNet",
            "BayesianRidge",
            "ARDRegression",
            "BaseSGDRegressor",
            "_GeneralizedLinearRegressor",
            "Ridge",
            "RidgeCV",
        ],
        _regression,
    ),
}


def _from_scikit_learn(estimator: Any) -> _native.Model:
    for method in ("predict_proba", "predict"):
        owner = next((kind for kind in type(estimator).__mro__ if method in vars(kind)), None)
        if owner is not None:
            break
    if (
        owner is None
        or not owner.__module__.startswith("sklearn.")
        or owner.__name__ not in READERS
    ):
        raise _refusal(estimator, "this kind of estimator")
    import sklearn
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(estimator)
    blueprint = READERS[owner.__name__](estimator)
    classes = _classes(estimator)
    names = getattr(estimator, "feature_names_in_", [None] * estimator.n_features_in_)
    return _native.model_from_blueprint(
        f"scikit-learn {sklearn.__version__}",
        blueprint.learner,
        "regression" if classes is None else "multiclass" if len(classes) > 2 else "binary",
        *blueprint.link,
        classes,
        tuple((name, blueprint.levels.get(column)) for column, name in enumerate(names)),
        _packed(blueprint.base, np.float64),
        tuple(blueprint.trees),
        blueprint.leaf_width,
        blueprint.rounds_to_float32,
        None if blueprint.coefficients is None else _packed(blueprint.coefficients, np.float64),
    )


def _classes(estimator: Any) -> tuple[str, ...] | None:
    return tuple(map(spell, estimator.classes_)) if hasattr(estimator, "classes_") else None


def _from_xgboost(estimator: Any) -> _native.Model:
    missing = getattr(estimator, "missing", None)
    if missing is not None and not np.isnan(missing):
        raise _refusal(estimator, f"missing={missing}; only NaN is missing here")
    booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
    return _native.model_from_bytes(bytes(booster.save_raw("ubj")))


def _from_lightgbm(estimator: Any) -> _native.Model:
    booster = estimator if hasattr(estimator, "model_to_string") else estimator.booster_
    if hasattr(estimator, "classes_") and callable(estimator.objective):
        raise _refusal(estimator, "probabilities under a custom objective; convert its booster_")
    model = _native.model_from_bytes(booster.model_to_string().encode())
    classes = _classes(estimator)
    return model if classes is None else model.with_classes(classes)


def is_estimator(value: object) -> bool:
    return any("predict" in vars(kind) for kind in type(value).__mro__)


def convert(estimator: Any) -> _native.Model:
    estimator = getattr(estimator, "best_estimator_", estimator)
    libraries = {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}
    if not is_estimator(estimator) or not libraries & {"xgboost", "lightgbm", "sklearn"}:
        raise TypeError(
            "expected a fitted model of scikit-learn, XGBoost or LightGBM, "
            f"not {type(estimator).__name__}"
        )
    if "holdback" in libraries:
        native: _native.Model = estimator._fitted()._native
        return native
    if "xgboost" in libraries:
        return _from_xgboost(estimator)
    return _from_lightgbm(estimator) if "lightgbm" in libraries else _from_scikit_learn(estimator)
