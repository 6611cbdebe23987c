"""Writes holdback/_operations.py: a typed function for each operation that the library declares.

Usage: write_operations.py EXTENSION OUTPUT
"""

import importlib.util
import keyword
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

HEAD = '''"""The operations. The build writes this file from the library's declarations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Literal

from holdback._arguments import Column, Data, FilePath, Scalar
from holdback._model import ModelLike
from holdback._result import Result
from holdback._run import run
'''

ANNOTATIONS = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "duration": "str | timedelta",
    "list": "Scalar | Iterable[Scalar]",
    "repeated": "Scalar | Iterable[Scalar] | Mapping[str, object]",
}


class Option(NamedTuple):
    name: str
    type: str
    placeholder: str | None
    help: str
    fallback: str | None
    choices: list[str]
    positional: bool
    required: bool


def identifier(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def annotation(option: Option) -> str:
    kinds = (option.placeholder or "").split("|")
    if option.type == "choice":
        return f"Literal[{', '.join(map(repr, option.choices))}]"
    if option.type == "input":
        known = {"MODEL": "ModelLike", "DATA": "Data", "COL": "Column"}
        return " | ".join(dict.fromkeys(known.get(kind, "Data | ModelLike") for kind in kinds))
    if option.type != "text":
        return ANNOTATIONS[option.type]
    if "COL" in kinds:
        return "Column"
    return "FilePath" if {"FILE", "MODEL", "LOG", "POLICY"} >= set(kinds) else "Scalar"


def default(option: Option) -> object:
    if option.type == "flag":
        return option.fallback == "true"
    if option.fallback is not None and option.type in ("integer", "number"):
        number = float(option.fallback)
        return int(number) if option.type == "integer" else number
    return option.fallback


def parameter(option: Option) -> str:
    start = f"    {identifier(option.name)}: {annotation(option)}"
    if option.required:
        return f"{start},"
    return f"{start}{' | None' * (default(option) is None)} = {default(option)!r},"


def docstring(name: str, summary: str, options: list[Option]) -> str:
    lines = [f"{summary[0].upper()}{summary[1:]}, as `holdback {name}` does.", "", "Args:"]
    for option in options:
        line = f"{identifier(option.name)}: {option.help}"
        lines += textwrap.wrap(line, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
    text = "\n".join(lines).replace("\\", "\\\\").replace('"', '\\"')
    return textwrap.indent(f'"""{text}\n"""', " " * 4)


def function(name: str, summary: str, options: list[Option]) -> str:
    leading = [option for option in options if option.positional]
    if leading and not leading[0].required:
        # As in `decide(model, data)` and `decide(data=data, score=...)`.
        leading = [option._replace(required=False) for option in leading]
    # A decision log names its own columns, so only the library can tell that one is lacking.
    named = [
        option._replace(required=option.required and option.placeholder != "COL")
        for option in options
        if not option.positional
    ]
    return "\n".join(
        [
            f"def {identifier(name)}(",
            *map(parameter, leading),
            "    *,",
            *map(parameter, named),
            ") -> Result:",
            docstring(name, summary, leading + named),
            f"    return run({name!r}, locals())\n",
        ]
    )


def main(extension: str, output: str) -> None:
    # The package cannot be imported yet, and NumPy may be absent.
    spec = importlib.util.spec_from_file_location("_native", extension)
    assert spec is not None
    operations = importlib.util.module_from_spec(spec).operations()
    functions = [
        function(name, summary, [Option(*option) for option in options])
        for name, summary, _, options in operations
    ]
    names = [identifier(name) for name, *_ in operations]
    Path(output).write_text("\n\n".join([f"{HEAD}\n__all__ = {names!r}\n", *functions]), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
