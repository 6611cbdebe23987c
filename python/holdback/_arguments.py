"""Keywords' values as the text that the command line would hold."""

import datetime
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from holdback._cells import plain_cell, spell


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class Values(Protocol):
    def __array__(self) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
Scalar: TypeAlias = str | float | np.generic | datetime.date | datetime.timedelta
Data: TypeAlias = FilePath | ArrowStream | NDArray[Any] | Mapping[str, Any] | Sequence[Any]
Column: TypeAlias = str | float | Values | Sequence[Any]


def is_values(value: Any) -> bool:
    """True for a column's values, as against its name."""
    return isinstance(value, list | tuple) or (hasattr(value, "__array__") and np.ndim(value) > 0)


def _text(kind: str, value: object) -> bytes:
    if isinstance(value, os.PathLike):
        return os.fsencode(value)
    if kind in ("duration", "text") and isinstance(value, datetime.timedelta):
        return f"{value.total_seconds()}s".encode()
    wanted = {"flag": "True or False", "integer": "a whole number", "number": "a number"}
    try:
        cell = plain_cell(value)
    except TypeError:
        cell = None
    if cell is None or (
        kind in wanted and (isinstance(cell, str) or (kind == "flag") != isinstance(cell, bool))
    ):
        raise TypeError(f"expected {wanted.get(kind, 'text')}, not {type(value).__name__}")
    return os.fsencode(spell(cell))


def texts(kind: str, value: Any) -> list[bytes]:
    """One for each time that the option would be typed."""
    if kind == "repeated" and isinstance(value, Mapping):
        return [_text(kind, name) + b"=" + _text(kind, setting) for name, setting in value.items()]
    if (
        kind in ("list", "repeated")
        and isinstance(value, Iterable)
        and not isinstance(value, str | bytes)
    ):
        return [_text(kind, item) for item in value]
    return [_text(kind, value)]
