"""Linear and polynomial models against NIST's certified values and scikit-learn."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.preprocessing import PolynomialFeatures, StandardScaler


@pytest.fixture
def fit(cli, tmp_path):
    """Fits a frame's `y`, and gives the coefficients and the fitted values."""

    def run(frame, *words, **settings):
        data, model = tmp_path / "data.csv", tmp_path / "model.hbk"
        frame.to_csv(data, index=False)
        learner = "polynomial" if "degree" in settings else "linear"
        for name, value in settings.items():
            words += ("--set", f"{name}={value}")
        cli.run(
            "train", data, "--label", "y", "--learner", learner, "--fit-only", "-o", model, *words
        )
        coefficients = pd.DataFrame(cli.json("inspect", model)["coefficients"])
        return coefficients, pd.DataFrame(cli.rows("predict", model, data))

    return run


def read_nist(path):
    lines = path.read_text().splitlines()
    certified = [float(line.split()[1]) for line in lines[:60] if re.match(r"\s+B\d+\s", line)]
    cells = [line.split() for line in lines[60:] if line.strip()]
    names = ["y"] + [f"x{i}" for i in range(1, len(cells[0]))]
    return pd.DataFrame(cells, columns=names), certified


@pytest.mark.parametrize(
    "name", ["Norris", "Pontius", "Longley", "Filip", "Wampler1", "Wampler3", "Wampler5"]
)
def test_nist_certified_coefficients(fit, public_data, name):
    frame, certified = read_nist(public_data / "nist" / f"{name}.dat")
    settings = {} if name == "Longley" else {"degree": len(certified) - 1}
    coefficients, _ = fit(frame, **settings)
    np.testing.assert_allclose(coefficients.value, certified, rtol=1e-8)


def test_nearly_dependent_columns_are_still_solved(fit, public_data):
    frame, certified = read_nist(public_data / "nist" / "Filip.dat")
    for power in range(2, 11):
        frame[f"x{power}"] = frame.x1.astype(float) ** power
    np.testing.assert_allclose(fit(frame)[0].value, certified, rtol=1e-6)


def sample(rows=600):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 6))
    x[:, 1] += x[:, 0]
    margin = x[:, :4] @ [1, -0.5, 0.3, 2] + random.normal(size=rows)
    frame = pd.DataFrame(x * [1, 100, 0.01, 1, 1, 5] + [0, 0, 3, 1e4, 0, 0], columns=list("abcdef"))
    frame["kind"] = random.choice(["p", "q", "r"], rows)
    frame["w"] = random.uniform(0.2, 3, rows)
    frame.loc[::9, "e"] = np.nan
    return frame, margin + (frame.kind == "q")


def design(frame):
    """The columns that the penalties apply to."""
    numbers = frame[list("abcdef")]
    standard = StandardScaler().fit(numbers, sample_weight=frame.w).transform(numbers)
    return np.c_[np.nan_to_num(standard), frame.e.isna(), pd.get_dummies(frame.kind)]


@pytest.mark.parametrize(("l1", "l2"), [(0, 0), (0, 30), (60, 0), (25, 10)])
def test_least_squares_equals_scikit_learn(fit, l1, l2):
    frame, frame["y"] = sample()
    if l1:
        peer = linear_model.ElasticNet(
            (l1 + l2) / frame.w.sum(), l1_ratio=l1 / (l1 + l2), tol=1e-12
        )
    else:
        peer = linear_model.Ridge(l2) if l2 else linear_model.LinearRegression()
    peer.fit(design(frame), frame.y, sample_weight=frame.w)
    coefficients, rows = fit(frame, "--weight", "w", l1=l1, l2=l2)
    np.testing.assert_allclose(
        rows.score.astype(float), peer.predict(design(frame)), atol=2e-5 if l1 else 1e-8
    )
    numbers = coefficients.set_index("name").value[list("abcdef")]
    assert list(numbers == 0) == list(peer.coef_[:6] == 0)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("l1", "l2"), [(0, 1), (8, 2)])
def test_log_loss_equals_scikit_learn(fit, classes, l1, l2):
    frame, margin = sample()
    frame["y"] = pd.qcut(margin, classes, labels=False)
    peer = linear_model.LogisticRegression(
        C=1 / (l1 + l2),
        l1_ratio=l1 / (l1 + l2),
        solver="saga" if l1 else "newton-cg",
        tol=1e-10,
        max_iter=5000,
    )
    peer.fit(design(frame), frame.y, sample_weight=frame.w)
    _, rows = fit(frame, "--weight", "w", l1=l1, l2=l2)
    ours = rows[["score"] if classes == 2 else [f"p_{k}" for k in range(classes)]].astype(float)
    np.testing.assert_allclose(
        ours, peer.predict_proba(design(frame))[:, -ours.shape[1] :], atol=5e-5
    )


def test_a_polynomial_has_every_product(fit):
    x = np.random.default_rng(1).normal(2, 1, size=(200, 3))
    frame = pd.DataFrame(x, columns=list("abc")).assign(y=np.sin(x[:, 0] * x[:, 1]) + x[:, 2] ** 2)
    powers = PolynomialFeatures(3).fit(x)
    expected = np.linalg.lstsq(powers.transform(x), frame.y, rcond=None)[0]
    names = [name.replace(" ", "*") for name in powers.get_feature_names_out(list("abc"))]
    ours = fit(frame, degree=3)[0].set_index("name").value
    assert len(ours) == len(names)
    np.testing.assert_allclose(ours[["intercept", *names[1:]]], expected, rtol=1e-7)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-200, 0), (1e200, 0), (1e6, 1e9)])
def test_a_high_degree_does_not_depend_on_units(fit, scale, shift):
    x = np.linspace(-1, 1, 400)
    y = np.abs(x) + np.sin(9 * x)
    _, rows = fit(pd.DataFrame({"x": x * scale + shift, "y": y}), degree=40)
    np.testing.assert_allclose(
        rows.score.astype(float), np.polynomial.Chebyshev.fit(x, y, 40)(x), atol=1e-9
    )


def test_the_degree_stops_where_the_distinct_values_do(fit):
    frame = pd.DataFrame({"x": [1, 2, 4] * 10, "y": [1.5, 4.5, 16.5] * 10})
    coefficients, _ = fit(frame, "--task", "regression", degree=9)
    assert list(coefficients.name) == ["intercept", "x", "x^2"]
    np.testing.assert_allclose(coefficients.value, [0.5, 0, 1], atol=1e-12)


def test_too_many_products_are_refused(cli, tmp_path):
    frame, frame["y"] = sample()
    frame.to_csv(data := tmp_path / "data.csv", index=False)
    words = ["--label", "y", "--learner", "polynomial", "--set", "degree=30", "--fit-only"]
    assert "more than 2000 powers and products" in cli.error(
        "train", data, *words, "-o", tmp_path / "m"
    )
