"""A caller's table as the library takes it: a path, a matrix or an Arrow stream."""

import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdback import _native
from holdback._arrow import batches_of, column_from
from holdback._cells import is_pandas
from holdback._table import Table, table_from, table_of, with_columns


class Matrix(NamedTuple):
    values: NDArray[Any]
    names: tuple[str, ...]

    def to_table(self) -> Table:
        return table_from(zip(self.names, self.values.T, strict=True))


def is_float_matrix(data: object) -> bool:
    """True for an array that the library can read where it lies."""
    return (
        type(data) is np.ndarray
        and data.ndim == 2
        and data.dtype.char in "fd"
        and data.dtype.isnative
        and data.flags.aligned
        and (data.flags.forc or all(s >= 0 and s % data.itemsize == 0 for s in data.strides))
    )


def names_for(width: int, known: tuple[str, ...]) -> tuple[str, ...]:
    """An array's columns are a model's, if it has as many; and otherwise c1, c2, ..."""
    return known if len(known) == width else tuple(f"c{i + 1}" for i in range(width))


def _is_parquet(path: Path) -> bool:
    return path.is_dir() or (path.suffix.lower() in (".parquet", ".pq") and path.is_file())


def _from_path(path: str | os.PathLike[str]) -> Any:
    if not _is_parquet(Path(path)) or importlib.util.find_spec("pyarrow") is None:
        return os.fsencode(path)
    import pyarrow.dataset

    try:
        return pyarrow.dataset.dataset(path, partitioning="hive").scanner().to_reader()
    except pyarrow.ArrowInvalid as error:
        raise _native.DataError(f"{os.fspath(path)}: {error}") from None


def _from_array(array: NDArray[Any], known: tuple[str, ...]) -> Any:
    if array.dtype.names:
        return table_of({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise TypeError(f"an array of rows has two dimensions, not {array.ndim}")
    array = array if isinstance(array, np.ma.MaskedArray) else np.asarray(array)
    if type(array) is np.ndarray and not is_float_matrix(array) and _fits_double(array):
        array = array.astype(np.float64)
    matrix = Matrix(array, names_for(array.shape[1], known))
    return matrix if is_float_matrix(array) else matrix.to_table()


def matrix_in(frame: Any) -> Matrix | None:
    """The one block of floats in which a pandas frame's columns lie, if they do."""
    first = next((column.values for _, column in frame.items()), None)
    block = getattr(first, "base", None)
    if block is not None and is_float_matrix(block) and frame.shape[1] in block.shape:
        dtypes = frame.dtypes.tolist()
        if dtypes.count(block.dtype) == len(dtypes) and is_float_matrix(values := frame.to_numpy()):
            return Matrix(values, tuple(map(str, frame.columns.tolist())))
    return None


def _from_rows(rows: list[Any] | tuple[Any, ...], known: tuple[str, ...]) -> Any:
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        return _from_array(np.array(rows, dtype=object), known)
    names = dict.fromkeys(name for row in rows for name in row)
    return table_of({name: [row.get(name) for row in rows] for name in names})


def _source(data: Any, known: tuple[str, ...]) -> Any:
    """A path in bytes, a matrix of floats, or what can export an Arrow stream."""
    if isinstance(data, str | os.PathLike):
        return _from_path(data)
    if isinstance(data, np.ndarray):
        return _from_array(data, known)
    # pandas's own export needs pyarrow, reads every number, and makes a column of the index.
    if is_pandas(data, "DataFrame"):
        return matrix_in(data) or table_from(data.items())
    if is_pandas(data, "Series"):
        return table_of({"c1" if data.name is None else data.name: data})
    if isinstance(data, Mapping):
        return table_of(data)
    if isinstance(data, list | tuple):
        return _from_rows(data, known)
    if hasattr(data, "__arrow_c_stream__"):
        return data
    remedy = next((f"; call .{m}() first" for m in ("toarray", "collect") if hasattr(data, m)), "")
    raise TypeError(
        f"expected a path, a data frame, an array or a dict of columns, "
        f"not {type(data).__name__}{remedy}"
    )


def _check_rows(beside: Mapping[str, Any], rows: int) -> None:
    for name, values in beside.items():
        if len(values) != rows:
            raise _native.DataError(f"{name} has {len(values)} values for {rows} rows")


def _blocks(matrix: Matrix, beside: Mapping[str, Any]) -> tuple[Matrix, ...] | None:
    """None unless every column beside the matrix is of plain numbers."""
    _check_rows(beside, len(matrix.values))
    blocks = [matrix]
    for name, values in beside.items():
        array = np.asanyarray(values)
        if type(array) is not np.ndarray or array.ndim != 1 or not _fits_double(array):
            return None
        blocks.append(Matrix(np.require(array, np.float64, ["C", "A"])[:, None], (name,)))
    return tuple(blocks)


def _fits_double(array: NDArray[Any]) -> bool:
    kind = array.dtype.kind
    return kind == "f" or (
        kind in "iu" and max(-int(array.min(initial=0)), int(array.max(initial=0))) < 2**53
    )


def prepare(data: object, known: tuple[str, ...], beside: Mapping[str, Any]) -> object:
    """`known` is a model's columns, or empty; `beside` holds more columns of the same rows."""
    source = _source(data, known)
    if isinstance(source, bytes):
        if beside:
            raise TypeError("with a file, a column is given by its name, not by its values")
        return source
    if isinstance(source, Matrix):
        if blocks := _blocks(source, beside):
            return blocks
        source = source.to_table()
    if beside:
        batches = batches_of(source)
        _check_rows(beside, sum(batch.length for batch in batches))
        source = with_columns(batches, [column_from(*entry) for entry in beside.items()])
    return source.__arrow_c_stream__()
