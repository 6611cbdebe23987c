"""`drift` beside Evidently's preset, which needs an environment of its own."""

import warnings

import holdback
import numpy as np
import pandas as pd
import tables
from evidently import Report
from evidently.presets import DataDriftPreset
from race import HEADING, Race, Side, run


def drift() -> Race:
    """Holdback also fits a classifier to all columns together, which the peer does not."""
    before = pd.DataFrame(tables.synthetic().features).add_prefix("x")
    after = before.sample(frac=1, replace=True, random_state=0, ignore_index=True)
    after["x0"] *= np.float32(1.5)
    return Race(
        "drift, 1,000,000 rows by 30 columns",
        Side(
            "Holdback",
            lambda: holdback.drift(before, after),
            lambda result: sum(column["drifted"] for column in result.to_dict()["columns"]),
        ),
        [
            Side(
                "Evidently",
                lambda: Report([DataDriftPreset()]).run(after, before),
                lambda report: report.dict()["metrics"][0]["value"]["count"],
            )
        ],
        targets={"Evidently": 10},
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(HEADING, run(drift()), sep="\n")
