"""NumPy's and pandas's columns to and from Arrow's layout, without pyarrow."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdback import _native
from holdback._cells import is_pandas, plain_cell, spell

FORMATS = {
    np.dtype(name): letter
    for name, letter in zip(
        ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"], "cCsSiIlLfg", strict=True
    )
}
TYPES = {letter: dtype for dtype, letter in FORMATS.items()}
TIME_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}


class Array(NamedTuple):
    """Arrow's array and its schema. `owner` keeps the memory at `addresses` alive."""

    format: str
    name: str
    length: int
    null_count: int
    offset: int
    addresses: list[int]
    children: list[Any]
    dictionary: Any
    owner: object


def batches_of(exporter: Any) -> list[Array]:
    return [Array(*batch) for batch in _native.import_stream(exporter.__arrow_c_stream__())]


def batch_of(columns: list[Array]) -> Array:
    rows = columns[0].length if columns else 0
    for column in columns:
        if column.length != rows:
            raise _native.DataError(
                f"column {column.name!r} has {column.length} rows, and {columns[0].name!r} {rows}"
            )
    return Array("+s", "", rows, 0, 0, [0], columns, None, None)


def _over(
    format: str, length: int, buffers: list[NDArray[Any]], missing: NDArray[np.bool_] | None = None
) -> Array:
    addresses = [buffer.ctypes.data for buffer in buffers]
    if missing is None or not missing.any():
        return Array(format, "", length, 0, 0, [0, *addresses], [], None, buffers)
    valid = np.packbits(~missing, bitorder="little")
    addresses.insert(0, valid.ctypes.data)
    return Array(format, "", length, int(missing.sum()), 0, addresses, [], None, (buffers, valid))


def _from_objects(cells: list[Any]) -> Array:
    packed = _native.pack_texts(cells)
    if packed is None:
        cells = [plain_cell(cell) for cell in cells]
        if all(c is None or type(c) is float or (type(c) is int and abs(c) < 2**53) for c in cells):
            return _from_numpy(np.array(cells, dtype=np.float64))
        return _from_objects([c if isinstance(c, str) else spell(c) or None for c in cells])
    offsets = np.frombuffer(packed[0], np.int64)
    buffers: list[NDArray[Any]] = [offsets, np.frombuffer(packed[1], np.uint8)]
    return _over("U", len(cells), buffers, np.frombuffer(packed[2], np.bool_))


def _from_numpy(values: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> Array:
    kind = values.dtype.kind
    if kind in "OUT":
        return _from_objects(np.ma.array(values, mask=missing is not None and missing).tolist())
    if kind == "b":
        return _over("b", len(values), [np.packbits(values, bitorder="little")], missing)
    if kind == "M":
        times = np.ascontiguousarray(values, "datetime64[us]")
        return _over(
            "tsu:", len(values), [times], np.isnat(times) | (missing is not None and missing)
        )
    if kind not in "iuf":
        raise TypeError(f"values of type {values.dtype} are not supported")
    dtype = values.dtype.newbyteorder("=")
    values = np.require(values, dtype if dtype in FORMATS else np.float64, ["C", "A"])
    return _over(FORMATS[values.dtype], len(values), [values], missing)


def _from_pandas(values: Any) -> Array:
    """From what a Series or an Index holds."""
    import pandas

    if isinstance(values, pandas.Categorical):
        codes = _from_numpy(values.codes, values.codes < 0)
        return codes._replace(dictionary=_from_pandas(values.categories.array))
    if isinstance(values, pandas.arrays.ArrowExtensionArray):
        import pyarrow

        chunks = pyarrow.chunked_array(values.__arrow_array__())
        whole = (
            chunks if chunks.num_chunks == 1 else pyarrow.chunked_array([chunks.combine_chunks()])
        )
        return batches_of(whole)[0]
    if isinstance(values, pandas.arrays.DatetimeArray):
        return _from_numpy(np.asarray(values.tz_convert(None) if values.tz else values))
    masked = pandas.arrays.IntegerArray, pandas.arrays.FloatingArray, pandas.arrays.BooleanArray
    if isinstance(values, masked):
        return _from_numpy(values.to_numpy(values.dtype.numpy_dtype, na_value=0), values.isna())
    return _from_numpy(np.asarray(values))


def column_from(name: object, values: Any) -> Array:
    """Numbers that lie side by side are not copied."""
    try:
        if is_pandas(values, "Series") or is_pandas(values, "Index"):
            is_plain = isinstance(values.dtype, np.dtype)
            column = _from_numpy(values.values) if is_plain else _from_pandas(values.array)
        elif is_pandas(values, "Categorical"):
            column = _from_pandas(values)
        elif isinstance(values, list | tuple):
            column = _from_objects(list(values))
        elif np.ndim(values) != 1:
            raise TypeError(f"expected one dimension, not {np.ndim(values)}")
        else:
            mask = np.ma.getmaskarray(values) if isinstance(values, np.ma.MaskedArray) else None
            column = _from_numpy(np.asarray(values), mask)
    except TypeError as error:
        raise TypeError(f"column {str(name)!r}: {error}") from None
    return column._replace(name=str(name))


class _Memory:
    """Some of an array's buffer, as NumPy takes it."""

    def __init__(self, array: Array, buffer: int, dtype: np.dtype[Any], count: int) -> None:
        self.owner = array.owner
        self.__array_interface__ = {
            "version": 3,
            "shape": (count,),
            "typestr": dtype.str,
            "data": (array.addresses[buffer], True),
        }


def _view(array: Array, buffer: int, dtype: Any, start: int, end: int) -> NDArray[Any]:
    if end == 0 or array.length == 0:
        return np.zeros(end - start, dtype)
    return np.asarray(_Memory(array, buffer, np.dtype(dtype), end))[start:]


def _bits(array: Array, buffer: int) -> NDArray[np.bool_]:
    end = array.offset + array.length
    packed = _view(array, buffer, np.uint8, 0, (end + 7) // 8)
    return np.unpackbits(packed, bitorder="little")[array.offset : end].view(np.bool_)


def _texts(array: Array, rows: Iterable[int] | None = None) -> NDArray[Any]:
    width = np.int64 if array.format == "U" else np.int32
    offsets = _view(array, 1, width, array.offset, array.offset + array.length + 1)
    text = _view(array, 2, np.uint8, 0, int(offsets[-1])).data
    starts, ends = offsets[:-1], offsets[1:]
    if rows is not None:
        starts, ends = starts[list(rows)], ends[list(rows)]
    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    return np.array([str(text[start:end], "utf-8") for start, end in spans], dtype=object)


def to_numpy(array: Array) -> NDArray[Any]:
    """From one of the library's columns. Text becomes objects, with None where it is missing."""
    span = array.offset, array.offset + array.length
    missing = ~_bits(array, 0) if array.null_count and array.addresses[0] else None
    blank: Any = None
    values: NDArray[Any]
    if array.dictionary is not None:
        codes = _view(array, 1, TYPES[array.format], *span)
        codes = codes if missing is None else np.where(missing, 0, codes)
        dictionary = Array(*array.dictionary)
        levels = np.empty(max(dictionary.length, 1), dtype=object)
        if dictionary.length:
            used = np.flatnonzero(np.bincount(codes))
            levels[used] = _texts(dictionary, used)
        values = levels[codes]
    elif array.format in ("u", "U"):
        values = _texts(array)
    elif array.format.startswith("ts"):
        values = _view(array, 1, f"datetime64[{TIME_UNITS[array.format[2]]}]", *span)
        blank = np.datetime64("NaT")
    else:
        values = (
            _bits(array, 1) if array.format == "b" else _view(array, 1, TYPES[array.format], *span)
        )
        blank = np.nan
    return values if missing is None else np.where(missing, blank, values)
