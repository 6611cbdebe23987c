"""A trained or imported model."""

import os
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from holdback import _native
from holdback._arguments import Data, FilePath
from holdback._black_box import BlackBox
from holdback._cells import is_pandas, plain_cell
from holdback._data import is_float_matrix, matrix_in
from holdback._foreign import convert
from holdback._result import Result
from holdback._run import call


class Model:
    """A model from `train`, `Model.load` or `Model.from_estimator`.

    It never changes, so threads may share it, and it pickles.

    Attributes:
        task: "binary", "multiclass" or "regression".
        label: the column that it predicts, if that is known.
        classes: of two, the second is the positive one.
        columns: the name and type of each column that it reads, in order.
    """

    def __init__(self, native: _native.Model) -> None:
        if not isinstance(native, _native.Model):
            raise TypeError("a model comes from train, Model.load or Model.from_estimator")
        self._native = native
        self.task, self.label, self.classes, types, self._width = native.describe()
        self.columns = dict(zip(native.names, types, strict=True))
        self._names = native.names
        self._numeric_names = self._names if set(types) == {"number"} else None
        self._one_row = self._numeric_names and (1, len(types))

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Reads a file of Holdback's, XGBoost's or LightGBM's."""
        return cls(_native.load_model(os.fsencode(path)))

    @classmethod
    def from_bytes(cls, contents: bytes | bytearray | memoryview) -> "Model":
        """The same as `load`, from what the file holds."""
        return cls(_native.model_from_bytes(bytes(memoryview(contents))))

    @classmethod
    def from_estimator(cls, estimator: object) -> "Model":
        """Converts a fitted model of scikit-learn, XGBoost or LightGBM, which it then scores as.

        What it cannot reproduce raises DataError.
        """
        return cls(convert(estimator))

    def save(self, path: FilePath) -> None:
        """Replaces the file whole, or not at all."""
        self._native.save(os.fsencode(path))

    def to_bytes(self) -> bytes:
        return self._native.to_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    def score(self, data: Data, *, raw: bool = False, threads: int = 0) -> NDArray[np.float64]:
        """The positive class's probability or the regression value, for each row.

        A multiclass model gives a column for each class. Columns bind by name; an array's are the
        model's, in order. `raw` gives the margin, such as log-odds.
        """
        if type(data) is np.ndarray and data.shape == self._one_row:
            score = self._native.score_row(data[0], raw)
            if score is not None:
                return np.array((score,))
        return self._score(data, raw, threads, self._names)

    def _score(
        self, data: Any, raw: bool, threads: int, names: tuple[str, ...]
    ) -> NDArray[np.float64]:
        """`names` are for the columns of an array."""
        width = self._width
        matrix = matrix_in(data) if self._numeric_names and is_pandas(data, "DataFrame") else None
        if matrix is not None and matrix.names == self._names:
            data, names = matrix
        if names == self._numeric_names and is_float_matrix(data) and data.shape[1] == len(names):
            rows = len(data)
            scores = np.empty(rows if width == 1 else (rows, width))
            self._native.score_matrix(((data, None),), scores, raw, threads)
            return scores
        options = {"model": self, "data": data, "raw": raw, "threads": threads}
        result = call("predict", options, names)
        # Only the caller knows what the scores are for.
        result._warn(depth=2, ignored=["training_rows"])
        table = result.rows
        return table["score"] if width == 1 else table.to_numpy(table.columns[-width:])

    def score_row(self, row: Any, raw: bool = False) -> Any:
        """The same for one row, in a microsecond or two: a float, or a list for multiclass.

        The row is a mapping from column names, or a sequence in the order of `columns`.
        """
        score = self._native.score_row(row, raw)
        return self._native.score_row(self._plain_row(row), raw) if score is None else score

    def _plain_row(self, row: Any) -> object:
        if isinstance(row, Mapping) or is_pandas(row, "Series"):
            named = {str(name): cell for name, cell in row.items()}
            return {name: plain_cell(named[name]) for name in self.columns if name in named}
        if isinstance(row, list | tuple) or (isinstance(row, np.ndarray) and row.ndim == 1):
            return [plain_cell(cell) for cell in row]
        raise TypeError(
            f"a row is a mapping, a list or an array of one dimension, not {type(row).__name__}"
        )

    def __repr__(self) -> str:
        return repr(call("inspect", {"data": self}))

    def _repr_html_(self) -> str:
        return call("inspect", {"data": self})._repr_html_()


class Estimator(Protocol):
    def predict(self, *arguments: Any, **keywords: Any) -> Any: ...


ModelLike: TypeAlias = Model | Result | Estimator | BlackBox | FilePath
