"""Running any operation, by what the library declares of it."""

import keyword
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from holdback import _native
from holdback._arguments import is_values, texts
from holdback._arrow import Array
from holdback._black_box import BlackBox
from holdback._data import prepare
from holdback._foreign import convert, is_estimator
from holdback._render import in_notebook
from holdback._result import Result
from holdback._table import Table


class Option(NamedTuple):
    name: str
    type: str
    takes_column: bool
    required: bool


class Operation(NamedTuple):
    product: str
    options: dict[str, Option]  # by keyword


OPERATIONS = {
    operation: Operation(
        product,
        {
            name.replace("-", "_") + "_" * keyword.iskeyword(name): Option(
                name, kind, "COL" in (placeholder or "").split("|"), required
            )
            for name, kind, placeholder, *_, required in options
        },
    )
    for operation, _, product, options in _native.operations()
}


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None


def _model_in(value: Any) -> _native.Model | None:
    native = getattr(value, "_native", None)
    if isinstance(native, _native.Model):
        return native
    return convert(value) if is_estimator(value) else None


def arguments_for(
    operation: Operation, values: Mapping[str, Any], names: tuple[str, ...]
) -> Iterator[tuple[str, object]]:
    tables: dict[str, Any] = {}
    beside: dict[str, Any] = {}
    for name, value in values.items():
        option = operation.options[name]
        if value is None and (option.takes_column or not option.required):
            continue
        with _about(name):
            if option.takes_column and is_values(value):
                # The brackets keep it apart from a column of the table's own.
                beside[f"[{name}]"] = value
                yield option.name, f"[{name}]".encode()
            elif option.type != "input":
                yield from ((option.name, text) for text in texts(option.type, value))
            elif isinstance(value, BlackBox):
                names = names or value.names
                yield option.name, value._parts(values.values())
            elif (model := _model_in(value)) is not None:
                names = names or model.names
                yield option.name, model
            elif name == "model" and not isinstance(value, str | os.PathLike):
                raise TypeError(f"expected a model or its path, not {type(value).__name__}")
            else:
                tables[name] = value
    for name, value in tables.items():
        with _about(name):
            yield (
                operation.options[name].name,
                prepare(value, names, beside if name == "data" else {}),
            )


def _with_background(values: Mapping[str, Any]) -> Mapping[str, Any]:
    """A black box's typical rows are its background, though rules are found on the data."""
    box = values.get("model")
    lacks = values.get("background", "") is None and values.get("method") != "rule"
    return {**values, "background": box.like} if isinstance(box, BlackBox) and lacks else values


def call(name: str, values: Mapping[str, Any], names: tuple[str, ...] = ()) -> Result:
    """`names` are for the columns of an array, in place of a model's."""
    operation = OPERATIONS[name]
    wants_rows = operation.product != "model" and values.get("output") is None
    arguments = tuple(arguments_for(operation, _with_background(values), names))
    renderings, batches, model = _native.run(name, arguments, wants_rows, in_notebook())
    rows = None if batches is None else Table(Array(*batch) for batch in batches)
    return Result(name, renderings, rows, model, rows_are_answer=operation.product == "rows")


def run(name: str, values: Mapping[str, Any]) -> Result:
    """For the public functions, whose callers are warned of findings."""
    result = call(name, values)
    result._warn(depth=2)
    return result
