"""Deciding one row at a time, in process."""

import json
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, Self, TypeAlias, overload

from holdback import _native
from holdback._arguments import FilePath
from holdback._cells import plain_cell
from holdback._model import Model
from holdback._result import Result
from holdback._run import OPERATIONS, arguments_for

Row: TypeAlias = Mapping[str, Any]
Answer: TypeAlias = dict[str, Any]


class _Kind(IntEnum):
    """The C API's hbk_request_kind."""

    DECIDE = 2
    OUTCOMES = 3
    OVERRIDES = 4


class Decider:
    """Allows or blocks rows by a policy, and logs each decision before it returns it.

    The keywords are those of `holdback.decide`. Threads may share it. Make it after `fork`.
    """

    def __init__(
        self,
        model: Model | FilePath | None = None,
        *,
        policy: FilePath,
        log: FilePath,
        score: str | None = None,
        secret: FilePath | None = None,
        id: str | None = None,
        unit: str | None = None,
        time: str | None = None,
        amount: str | None = None,
        shadow: Model | FilePath | None = None,
        omit: Iterable[str] | None = None,
        hash: Iterable[str] | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name != "self"}
        # Kept, because the models among them must outlive the decider.
        self._arguments = tuple(arguments_for(OPERATIONS["decide"], given, ()))
        self._native: object = _native.open_decider(self._arguments)
        self._describe(reload_first=False)

    @overload
    def decide(self, rows: Row) -> Answer: ...
    @overload
    def decide(self, rows: Sequence[Row]) -> list[Answer]: ...
    def decide(self, rows: Row | Sequence[Row]) -> Any:
        """`id`, `score`, `intended`, `action`, `propensity`, `draw` and `reason` for each row.

        Up to 1,000 rows share one write to the disk, and are logged all or none.
        """
        return self._ask(_Kind.DECIDE, rows)

    def outcomes(self, rows: Sequence[Row]) -> list[Answer]:
        """Records each `id`'s `label`, with an optional `time`, and says what became of it."""
        return list(self._ask(_Kind.OUTCOMES, list(rows)))

    def override(self, rows: Sequence[Row]) -> list[Answer]:
        """Records each `id`'s final `action`, with an optional `note` and `time`."""
        return list(self._ask(_Kind.OVERRIDES, list(rows)))

    def reload(self) -> Result:
        """Reads the files of the models and the policy again; on failure the old ones stay."""
        return self._describe(reload_first=True)

    def close(self) -> None:
        self._native = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> object:
        if self._native is None:
            raise _native.UsageError("the decider is closed")
        return self._native

    def _ask(self, kind: _Kind, rows: object) -> Any:
        request = json.dumps(rows, default=_plain).encode()
        return json.loads(_native.ask_decider(self._open(), kind, request))

    def _describe(self, reload_first: bool) -> Result:
        renderings = _native.describe_decider(self._open(), reload_first)
        result = Result("decide", renderings, None, None, rows_are_answer=False)
        result._warn(depth=2)
        return result


def _plain(value: Any) -> object:
    return dict(value) if hasattr(value, "keys") else plain_cell(value)
