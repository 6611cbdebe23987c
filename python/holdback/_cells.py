"""Single values, as the library takes them."""

import datetime
import numbers
import sys
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

Cell: TypeAlias = str | float | int | bool | None


def is_pandas(value: object, kind: str) -> bool:
    """Tells without importing pandas, which only a caller who has it can need."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def plain_cell(value: Any) -> Cell:
    if value is None or type(value) in (str, float, int, bool):
        plain: Cell = value
        return plain
    if type(value).__name__ in ("NAType", "NaTType") or value is np.ma.masked:
        return None
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, float | np.floating | Decimal):
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if is_pandas(value, "Interval") or is_pandas(value, "Period"):
        return str(value)
    raise TypeError(
        f"each argument must be a string, a number or a time, not {type(value).__name__}"
    )


def spell(value: object) -> str:
    """The value as a file would hold it."""
    cell = plain_cell(value)
    if cell is None or cell != cell:
        return ""
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
