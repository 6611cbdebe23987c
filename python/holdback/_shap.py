"""An explanation as the shap library holds one."""

from typing import TYPE_CHECKING, Any

import pandas
import shap
from numpy.typing import NDArray

from holdback._native import DataError

if TYPE_CHECKING:
    from holdback._result import Result


def _cells(data: Any, features: list[str], rows: int) -> NDArray[Any]:
    frame = data.to_pandas() if hasattr(data, "to_pandas") else pandas.DataFrame(data)
    frame = frame.rename(columns=str)
    if set(features) <= set(frame.columns):
        frame = frame[features]
    if frame.shape != (rows, len(features)):
        raise DataError(f"data must be the {rows} rows explained, with the columns {features}")
    cells: NDArray[Any] = frame.to_numpy()
    return cells


def explanation(result: "Result", data: Any) -> shap.Explanation:
    explained = {effect["column"] for effect in result["effects"]} if "effects" in result else set()
    # The last columns are one for each feature, and then the base.
    *features, base = result.rows.columns[-len(explained) - 1 :]
    if not explained or set(features) != explained:
        raise ValueError("only the result of explain(..., all=True) holds every contribution")
    return shap.Explanation(
        result.rows.to_numpy(features),
        base_values=result.rows[base],
        data=None if data is None else _cells(data, features, len(result.rows)),
        feature_names=features,
    )
