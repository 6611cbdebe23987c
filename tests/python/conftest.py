"""Tables and models that the package's tests share."""

import holdback
import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def customers():
    """A small table with a column of each kind, and missing values."""
    random = np.random.default_rng(0)
    rows = 600
    frame = pd.DataFrame(
        {
            "spend": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(size=rows)),
            "calls": random.poisson(3, rows),
            "plan": random.choice(["basic", "plus", "süper"], rows),
            "paperless": random.random(rows) < 0.5,
            "joined": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 400, rows), "D"),
        }
    )
    risk = 0.7 * (frame.calls - 3) + 2 * (frame.plan == "süper") + frame.paperless - 1.5
    frame["churn"] = np.where(risk + random.logistic(size=rows) > 0, "yes", "no")
    return frame


@pytest.fixture(scope="session")
def churn_model(customers):
    return holdback.train(customers, label="churn", learner="forest", fit_only=True).model
