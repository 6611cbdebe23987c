"""Train, explain and evaluate models whose actions hide their outcomes.

Each command of `holdback` is a function here, and each of its options a keyword.
`holdback.sklearn` has estimators and a splitter for scikit-learn.
"""

from holdback import _native, _operations
from holdback._black_box import BlackBox
from holdback._bootstrap import bootstrap
from holdback._decider import Decider
from holdback._model import Model
from holdback._native import DataError, FileError, HoldbackError, UsageError
from holdback._operations import *  # noqa: F403
from holdback._result import Finding, HoldbackWarning, Result
from holdback._table import Table

__version__ = _native.version
__all__ = [
    "BlackBox",
    "DataError",
    "Decider",
    "FileError",
    "Finding",
    "HoldbackError",
    "HoldbackWarning",
    "Model",
    "Result",
    "Table",
    "UsageError",
    "bootstrap",
]
__all__ += _operations.__all__
