"""A model that is known only by calling it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from holdback._cells import is_pandas, spell


class BlackBox:
    """Any scoring function, for `explain` and `diagnose` to take in place of a model.

    Args:
        function: takes rows in the form of `like`, and gives a number for each or, as
            `predict_proba` does, a probability for each class.
        like: typical rows, as a pandas frame or a matrix of numbers. They name the columns, and are
            the background unless another is given.
        classes: of two, the second is the positive one. Without them, a function that gives one
            number is a regression, and otherwise the classes are 0, 1, ...
    """

    def __init__(
        self, function: Callable[[Any], Any], like: Any, classes: Iterable[object] | None = None
    ) -> None:
        self.function = function
        self._is_frame = is_pandas(like, "DataFrame")
        self.like: Any = like if self._is_frame else np.asarray(like, dtype=np.float64)
        if self.like.ndim != 2 or len(self.like) == 0:
            raise TypeError("like: expected a data frame or a matrix, with some rows")
        if self._is_frame and (times := [n for n, c in like.items() if c.dtype.kind in "mM"]):
            raise TypeError(f"like: a black box cannot take the times in {times[0]!r}")
        labels = like.columns if self._is_frame else range(1, self.like.shape[1] + 1)
        self.names = tuple(str(label) if self._is_frame else f"c{label}" for label in labels)
        if classes is None:
            shape = np.shape(function(self.like[:1]))
            classes = range(shape[1]) if len(shape) == 2 and shape[1] > 1 else ()
        self.classes = tuple(map(spell, classes))

    def _levels(self, tables: Iterable[object]) -> dict[int, Any]:
        """For each column that is not of numbers, every value that it has in any frame."""
        if not self._is_frame:
            return {}
        import pandas

        frames = [self.like, *(table for table in tables if isinstance(table, pandas.DataFrame))]
        found = {}
        for place, (name, column) in enumerate(self.like.items()):
            if column.dtype.kind not in "iuf":
                parts = [frame[name].astype(object) for frame in frames if name in frame]
                found[place] = pandas.concat(parts).value_counts().index.to_numpy(object)
        return found

    def _frame(self, cells: NDArray[np.float64], levels: dict[int, Any]) -> Any:
        import pandas

        columns = {}
        for place, dtype in enumerate(self.like.dtypes):
            values = cells[:, place]
            known = ~np.isnan(values)
            if place in levels:
                codes = np.where(known, values, -1).astype(np.intp)
                values = np.append(levels[place], np.nan)[codes]
            # NumPy's integers and booleans cannot hold what is missing, nor integers a fraction.
            fits = dtype.kind not in "iub" or (
                known.all() and (dtype.kind == "b" or (values == np.floor(values)).all())
            )
            columns[place] = pandas.Series(values).astype(dtype) if fits else values
        return pandas.DataFrame(columns).set_axis(self.like.columns, axis=1)

    def _parts(self, tables: Iterable[object]) -> list[object]:
        """What the extension takes: the function on bytes, the columns and the classes."""
        levels = self._levels(tables)

        def score(packed: bytes) -> bytes:
            cells = np.frombuffer(packed).reshape(-1, len(self.names))
            rows = self._frame(cells, levels) if self._is_frame else cells.copy()
            scores = np.asarray(self.function(rows), dtype=np.float64)
            of_two = len(self.classes) == 2 and scores.shape == (len(cells), 2)
            return (scores[:, 1] if of_two else scores).tobytes()

        columns = tuple(
            (name, tuple(map(spell, levels[place])) if place in levels else None)
            for place, name in enumerate(self.names)
        )
        return [score, columns, self.classes]
