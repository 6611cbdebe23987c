"""holdback.bootstrap, against published values and SciPy."""

import holdback
import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from scipy import stats


def test_efron_and_tibshiranis_bca_interval(public_data):
    values = pd.read_csv(public_data / "bootstrap/spatial.csv").A.to_numpy()
    figure = holdback.bootstrap(values, np.var, level=0.9, replicates=20_000)["estimates.0"]
    assert figure["estimate"] == pytest.approx(171.5, abs=0.05)
    assert (figure["low"], figure["high"]) == pytest.approx((115.8, 259.6), rel=0.02)


def test_groups_give_the_surveys_jackknife_error(public_data):
    frame = pd.read_csv(public_data / "survey/apiclus1.csv")
    result = holdback.bootstrap(frame, lambda f: f.api00.mean(), group="dnum", interval="jackknife")
    assert result["estimates.0.se"] == pytest.approx(26.6, abs=0.35)
    resampled = holdback.bootstrap(frame.api00.to_numpy(), np.mean, group=frame.dnum.astype(str))
    assert resampled["estimates.0.se"] == pytest.approx(23.78, rel=0.1)


@pytest.mark.parametrize("interval", ["percentile", "bca"])
def test_scipy_agrees_past_the_jackknifes_limit(interval):
    values = np.random.default_rng(0).lognormal(sigma=1.5, size=1500)
    theirs = stats.bootstrap((values,), np.mean, method=interval, n_resamples=9999, rng=0)
    ours = holdback.bootstrap(values, np.mean, interval=interval, replicates=9999)["estimates.0"]
    margin = 0.2 * theirs.standard_error
    assert (ours["low"], ours["high"]) == pytest.approx(theirs.confidence_interval, abs=margin)


def test_every_kind_of_data_draws_the_same_rows():
    columns = {"x": np.arange(30.0) ** 2, "y": np.arange(30.0) + 1}

    def figures(x, y):
        return {
            "ratio": np.sum(np.asarray(x)) / np.sum(np.asarray(y)),
            "mean": np.mean(np.asarray(y)),
        }

    expected = holdback.bootstrap(tuple(columns.values()), figures, replicates=99)
    assert expected.to_pandas().name.tolist() == ["ratio", "mean"]
    for kind in dict, pd.DataFrame, polars.DataFrame, pyarrow.table:
        result = holdback.bootstrap(kind(columns), lambda t: figures(t["x"], t["y"]), replicates=99)
        assert result.to_dict() == expected.to_dict()
    other = holdback.bootstrap(tuple(columns.values()), figures, replicates=99, seed=1)
    assert other["estimates"] != expected["estimates"]


def test_doubtful_intervals_come_with_a_warning():
    with pytest.warns(holdback.HoldbackWarning, match="hardly varies"):
        assert holdback.bootstrap([3.0] * 30, np.mean)["estimates.0.low"] == 3
    with pytest.warns(holdback.HoldbackWarning, match="left out"):
        holdback.bootstrap(np.arange(30), lambda v: v.mean() if 0 in v else np.nan)


def test_failures():
    def fails_later(values):
        return 1 / int(len(set(values)) == len(values))

    with pytest.raises(ZeroDivisionError):
        holdback.bootstrap(np.arange(30), fails_later)
    with pytest.raises(ValueError, match="as many figures"):
        holdback.bootstrap(np.arange(30), np.unique)
    with pytest.raises(holdback.DataError, match="two rows"):
        holdback.bootstrap([1], np.mean)
    with pytest.raises(holdback.UsageError, match="level"):
        holdback.bootstrap([1, 2], np.mean, level=95)
    with pytest.raises(ValueError, match="each row"):
        holdback.bootstrap([1, 2, 3], np.mean, group=[1, 2])
    with pytest.raises(TypeError, match="not str"):
        holdback.bootstrap("data.csv", np.mean)
