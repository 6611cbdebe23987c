"""The same jobs through the C API, by the programs in native/."""

import subprocess
from collections.abc import Callable

import holdback
import numpy as np
from tables import BUILD, CACHE, Array


def seconds_of(program: str, *words: object) -> float:
    printed = subprocess.check_output([BUILD / "bench" / program, *map(str, words)], text=True)
    return float(printed.split()[-1])


def timed_call(
    call: str, matrix: Array, *arguments: str, model: holdback.Model | None = None
) -> Callable[[], float]:
    """The matrix's columns are named c1, c2, and so on."""
    CACHE.mkdir(parents=True, exist_ok=True)
    np.ascontiguousarray(matrix, np.float32).tofile(CACHE / "matrix.f32")
    if model:
        model.save(CACHE / "model.hbk")
        arguments += (f"model={CACHE / 'model.hbk'}",)
    return lambda: seconds_of(
        "bench_time_call", CACHE / "matrix.f32", matrix.shape[1], call, *arguments
    )
