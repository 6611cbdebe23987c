"""Error bars on a statistic that is written in Python."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from holdback import _native
from holdback._arguments import Column, texts
from holdback._cells import is_pandas, spell
from holdback._result import Result
from holdback._table import Table


def _taker(data: Any) -> tuple[int, Callable[[NDArray[np.int64]], Any]]:
    """How many rows the data have, and a function that gives some, as data of the same kind."""
    if isinstance(data, Mapping):
        rows, take = _taker(tuple(data.values()))
        return rows, lambda chosen: dict(zip(data, take(chosen), strict=True))
    if isinstance(data, tuple):
        parts = [_taker(part) for part in data]
        if len({rows for rows, _ in parts}) != 1:
            raise _native.DataError(f"the parts of the data have {[n for n, _ in parts]} rows")
        return parts[0][0], lambda chosen: tuple(take(chosen) for _, take in parts)
    if isinstance(data, list):
        data = np.asarray(data)
    if isinstance(data, np.generic) or not getattr(data, "shape", hasattr(data, "take")):
        raise TypeError(f"data: expected an array or a data frame, not {type(data).__name__}")
    if isinstance(data, np.ndarray):
        return len(data), lambda chosen: data.take(chosen, axis=0)
    return len(data), data.take if hasattr(data, "take") else data.__getitem__


def _group_codes(data: Any, group: Any) -> bytes:
    if isinstance(group, str):
        try:
            group = data[group]
        except (LookupError, TypeError):
            raise _native.DataError(f"group: there is no column {group!r}") from None
    values = np.asarray(group)
    if values.dtype.kind == "O":
        values = np.array([spell(value) for value in values])
    # A row with no group is a group of its own, as it is in every operation.
    alone = values == "" if values.dtype.kind == "U" else values != values
    first, codes = np.unique(values, return_index=True, return_inverse=True)[1:]
    return np.where(alone, np.arange(len(values)), first[codes]).astype(np.uint32).tobytes()


def bootstrap(
    data: Any,
    function: Callable[..., Any],
    *,
    group: Column | None = None,
    interval: Literal["bca", "percentile", "jackknife"] = "bca",
    replicates: int | None = None,
    level: float | None = None,
    seed: int = 0,
) -> Result:
    """Error bars on `function(data)`, by resampling the rows.

    Args:
        data: an array, a data frame or a dict of columns; or a tuple of these with the same rows,
            which `function` is given as separate arguments.
        function: gives a number, a sequence of numbers, or a mapping from names to numbers.
        group: a column or its values; rows that share one are resampled together.
        interval: how the bounds are found.
        replicates: how many resamples to draw.
        level: how often an interval should hold the truth.
        seed: the same seed gives the same result.
    """
    if isinstance(data, Table):
        data = data.to_dict()
    rows, take = _taker(data)

    def apply(chosen: NDArray[np.int64]) -> Any:
        return function(*take(chosen)) if isinstance(data, tuple) else function(take(chosen))

    whole = apply(np.arange(rows))
    keys = list(whole.keys()) if isinstance(whole, Mapping) or is_pandas(whole, "Series") else None
    if keys is not None:
        names = tuple(map(str, keys))
    elif whole is None or isinstance(whole, str):
        raise TypeError(f"function: expected it to give numbers, not {type(whole).__name__}")
    else:
        name = getattr(function, "__name__", "<lambda>").replace("<lambda>", "statistic")
        names = tuple(f"{name}{list(place) or ''}" for place in np.ndindex(np.shape(whole)))

    def compute(chosen: bytes) -> bytes:
        figures = apply(np.frombuffer(chosen, np.int64))
        if keys is not None:
            figures = [figures.get(key, np.nan) for key in keys]
        return np.asarray(figures, dtype=np.float64).tobytes()

    options = {"interval": interval, "replicates": replicates, "level": level, "seed": seed}
    arguments = tuple((n, texts("text", v)[0]) for n, v in options.items() if v is not None)
    groups = None if group is None else _group_codes(data, group)
    result = Result("bootstrap", _native.bootstrap(compute, rows, groups, names, arguments))
    result._warn(depth=1)
    return result
