"""`check` beside Deepchecks' integrity suite, which needs an environment of its own."""

import warnings

import holdback
import numpy as np
import pandas as pd
import race
from deepchecks.tabular import Dataset
from deepchecks.tabular.suites import data_integrity

ROWS = 1_000_000


def million_rows() -> pd.DataFrame:
    """Twenty payment-like columns, of which `refund` gives the label away."""
    random = np.random.default_rng(0)
    columns = {f"amount{i}": random.lognormal(3, 1.2, ROWS) for i in range(5)}
    columns |= {f"count{i}": random.poisson(1 + 4 * i, ROWS) for i in range(5)}
    columns |= {f"normal{i}": random.normal(size=ROWS) for i in range(5)}
    columns |= {f"code{i}": random.integers(0, 2 + 6 * i, ROWS) for i in range(4)}
    risk = columns["normal0"] + 0.5 * np.log(columns["amount0"]) + random.logistic(size=ROWS)
    label = (risk > np.quantile(risk, 0.97)).astype(np.int64)
    return pd.DataFrame(columns | {"refund": label * columns["amount1"], "y": label})


def integrity() -> race.Race:
    """Both sides must name the leak."""
    frame = million_rows()
    codes = [name for name in frame if name.startswith("code")]
    return race.Race(
        "check, 1,000,000 rows",
        race.Side(
            "Holdback",
            lambda: holdback.check(frame, label="y"),
            lambda result: frame.columns.get_loc(result["columns.0.name"]),
        ),
        [
            race.Side(
                "Deepchecks",
                lambda: data_integrity().run(
                    Dataset(frame, label="y", cat_features=codes), with_display=False
                ),
                lambda suite: frame.columns.get_loc(
                    pd.Series(
                        suite.select_results(names={"Feature Label Correlation"})[0].value
                    ).idxmax()
                ),
            )
        ],
        targets={"Deepchecks": 10},
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(race.HEADING, race.run(integrity()), sep="\n")
