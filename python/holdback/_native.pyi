from collections.abc import Callable
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Blocks: TypeAlias = tuple[tuple[NDArray[Any], tuple[str, ...] | None], ...]
_Arguments: TypeAlias = tuple[tuple[str, object], ...]
_Batch: TypeAlias = tuple[Any, ...]
# JSON, text, the findings as text, and the page.
_Renderings: TypeAlias = tuple[str, str, str, str]
# Name, type, placeholder, help, default, choices, positional, required.
_Option: TypeAlias = tuple[str, str, str | None, str, str | None, list[str], bool, bool]

version: str

class HoldbackError(Exception): ...
class DataError(HoldbackError, ValueError): ...
class UsageError(HoldbackError, ValueError): ...
class FileError(HoldbackError, OSError): ...

@final
class Model:
    @property
    def names(self) -> tuple[str, ...]: ...
    def describe(self) -> tuple[str, str | None, list[str], list[str], int]:
        """Task, label, classes, the inputs' types, and scores for each row."""
    def score_row(self, row: object, raw: bool, /) -> Any:
        """None unless the row is floats in a buffer, or a list, tuple or dict of plain cells."""
    def score_matrix(
        self, blocks: _Blocks, scores: NDArray[np.float64], raw: bool, threads: int, /
    ) -> None: ...
    def with_classes(self, classes: tuple[str, ...], /) -> Model: ...
    def save(self, path: bytes, /) -> None: ...
    def to_bytes(self) -> bytes: ...

def operations() -> list[tuple[str, str, str, list[_Option]]]:
    """The name, summary, product and options of each."""

def run(
    operation: str, arguments: _Arguments, wants_rows: bool, for_page: bool, /
) -> tuple[_Renderings, list[_Batch] | None, Model | None]: ...
def open_decider(arguments: _Arguments, /) -> object: ...
def ask_decider(decider: object, kind: int, request: bytes, /) -> str: ...
def describe_decider(decider: object, reload_first: bool, /) -> _Renderings: ...
def load_model(path: bytes, /) -> Model: ...
def model_from_bytes(contents: bytes, /) -> Model: ...
def model_from_blueprint(
    source: str,
    learner: str,
    task: str,
    link: str,
    link_scale: float,
    classes: tuple[str, ...] | None,
    features: tuple[tuple[str | None, tuple[str, ...] | None], ...],
    base: bytes,
    trees: tuple[tuple[object, ...], ...],
    leaf_width: int,
    rounds_to_float32: bool,
    coefficients: bytes | None,
    /,
) -> Model: ...
def import_stream(capsule: object, /) -> list[_Batch]: ...
def export_stream(batches: tuple[_Batch, ...], /) -> object: ...
def pack_texts(cells: list[Any], /) -> tuple[bytes, bytes, bytes] | None:
    """Offsets, UTF-8 and flags for missing; None if a cell is neither text nor missing."""

def bootstrap(
    function: Callable[[bytes], bytes],
    rows: int,
    groups: bytes | None,
    names: tuple[str, ...],
    arguments: _Arguments,
    /,
) -> _Renderings: ...
