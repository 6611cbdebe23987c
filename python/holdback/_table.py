"""Rows in memory."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from holdback import _native
from holdback._arrow import Array, batch_of, column_from, to_numpy
from holdback._render import preview_html, preview_text

if TYPE_CHECKING:
    import pandas


class Table:
    """The rows that an operation made.

    `table["score"]` is a NumPy array. polars, pyarrow, DuckDB and Holdback's own operations take a
    table as it is, through Arrow, without a copy.
    """

    def __init__(self, batches: Iterable[Array]) -> None:
        self._batches = tuple(batches)

    @property
    def columns(self) -> list[str]:
        return [Array(*column).name for column in self._batches[0].children]

    def __len__(self) -> int:
        return sum(batch.length for batch in self._batches)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise KeyError(f"there is no column {name!r}; there are {self.columns}")
        return self._column(self.columns.index(name))

    def _column(self, index: int) -> NDArray[Any]:
        return np.concatenate([to_numpy(Array(*batch.children[index])) for batch in self._batches])

    def to_dict(self) -> dict[str, NDArray[Any]]:
        return {name: self._column(index) for index, name in enumerate(self.columns)}

    def to_numpy(self, columns: Iterable[str] | None = None) -> NDArray[Any]:
        """A matrix of the given columns, or of all."""
        return np.stack([self[name] for name in columns or self.columns]).T

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        by_place = {index: self._column(index) for index in range(len(self.columns))}
        return pandas.DataFrame(by_place, copy=False).set_axis(self.columns, axis=1)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.export_stream(self._batches)

    def __reduce__(self) -> tuple[Any, ...]:
        return table_of, (self.to_dict(),)

    def _head(self) -> list[list[Any]]:
        columns = [Array(*column) for column in self._batches[0].children]
        return [list(to_numpy(c._replace(length=min(c.length, 10)))) for c in columns]

    def __repr__(self) -> str:
        return preview_text(self.columns, self._head(), len(self))

    def _repr_html_(self) -> str:
        return preview_html(self.columns, self._head(), len(self))


def table_from(columns: Iterable[tuple[Any, Any]]) -> Table:
    return Table([batch_of([column_from(name, values) for name, values in columns])])


def table_of(columns: Mapping[Any, Any]) -> Table:
    return table_from(columns.items())


def with_columns(batches: list[Array], columns: list[Array]) -> Table:
    """Puts whole columns, which have as many rows, beside the batches' own."""
    start, widened = 0, []
    for batch in batches:
        # A batch's offset applies to its columns, so it moves into those that are there already.
        parts = [(Array(*column), batch.offset) for column in batch.children]
        parts += [(column, start) for column in columns]
        children = [
            part._replace(
                offset=part.offset + skipped,
                length=batch.length,
                null_count=-1 if part.null_count else 0,
            )
            for part, skipped in parts
        ]
        widened.append(batch_of(children))
        start += batch.length
    return Table(widened)
