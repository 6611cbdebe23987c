"""What an operation returns."""

import json
import warnings
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from holdback import _native
from holdback._render import framed
from holdback._table import Table

if TYPE_CHECKING:
    import pandas
    import shap

    from holdback._arguments import Data
    from holdback._model import Model

# What `to_pandas` gives where a result has no rows and no key is named.
MAIN_TABLES = ("metrics", "test.metrics", "estimates", "columns", "coefficients", "importance")


class HoldbackWarning(UserWarning):
    """A finding that should not go unread."""


class Finding(NamedTuple):
    kind: str
    severity: str
    columns: list[str]
    message: str


class Result:
    """An operation's figures and findings, and any rows or model that it made.

    `result["metrics"]` and `result["metrics.recall.low"]` read the figures.
    """

    def __init__(
        self,
        operation: str,
        renderings: tuple[str, str, str, str],
        rows: Table | None = None,
        model: _native.Model | None = None,
        *,
        rows_are_answer: bool = False,
    ) -> None:
        from holdback._model import Model

        self._operation = operation
        self._json, self._text, self._findings_text, self._page = renderings
        self._rows = rows
        self._rows_are_answer = rows_are_answer and rows is not None
        self._model = None if model is None else Model(model)

    @property
    def rows(self) -> Table:
        if self._rows is None:
            raise AttributeError(f"this result of {self._operation} holds no rows")
        return self._rows

    @property
    def model(self) -> "Model":
        if self._model is None:
            raise AttributeError(f"{self._operation} makes no model")
        return self._model

    @property
    def _native(self) -> _native.Model | None:
        """Lets a result stand for its model."""
        return None if self._model is None else self._model._native

    @property
    def findings(self) -> list[Finding]:
        return [Finding(*(f[field] for field in Finding._fields)) for f in self["findings"]]

    @property
    def passed(self) -> bool:
        """False if `fail_on` was given, and a finding is that severe or more."""
        return "gate" not in self or bool(self["gate.passed"])

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        document: dict[str, Any] = json.loads(self._json)
        return document

    def to_html(self) -> str:
        """The page that `report=` writes, and that a notebook shows."""
        return self._page

    def __getitem__(self, path: str) -> Any:
        value: Any = self.to_dict()
        for step in str(path).split("."):
            if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            elif isinstance(value, dict) and step in value:
                value = value[step]
            else:
                known = f"; there are {list(value)}" if isinstance(value, dict) else ""
                column = "; columns are in .rows" if path in (self._rows or ()) else ""
                raise KeyError(f"the result has no {path!r}{column or known}")
        return value

    def __contains__(self, path: str) -> bool:
        try:
            self[path]
        except KeyError:
            return False
        return True

    def to_pandas(self, path: str | None = None) -> "pandas.DataFrame":
        """The table at a path such as "folds"; without one, the rows or else the main figures."""
        import pandas

        if path is None and self._rows_are_answer:
            return self.rows.to_pandas()
        path = path or next((table for table in MAIN_TABLES if table in self), None)
        value = self.to_dict() if path is None else self[path]
        if isinstance(value, dict) and all(isinstance(part, dict) for part in value.values()):
            return pandas.json_normalize(list(value.values())).set_axis(list(value))
        if isinstance(value, dict) and all(isinstance(part, list) for part in value.values()):
            return pandas.DataFrame(value)
        if isinstance(value, list) and not all(isinstance(part, dict) for part in value):
            return pandas.DataFrame(value)
        return pandas.json_normalize(value if isinstance(value, dict | list) else {path: value})

    def to_shap(self, data: "Data | None" = None) -> "shap.Explanation":
        """From `explain(..., all=True)`. shap's plots colour by `data`, the rows explained."""
        from holdback._shap import explanation

        return explanation(self, data)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__()

    def _warn(self, depth: int, ignored: Collection[str] = ()) -> None:
        """`depth` is how many of the package's frames lie between this one and the user's."""
        for finding in self.findings if self._findings_text else ():
            if finding.severity != "note" and finding.kind not in ignored:
                warnings.warn(finding.message, HoldbackWarning, stacklevel=depth + 2)

    def __repr__(self) -> str:
        words = "\n\n".join(text.rstrip() for text in (self._text, self._findings_text) if text)
        return f"{words}\n\n{repr(self._rows) if self._rows_are_answer else ''}".strip("\n")

    def _repr_html_(self) -> str:
        rows = self.rows._repr_html_() if self._rows_are_answer else ""
        return framed(self._page) + rows
