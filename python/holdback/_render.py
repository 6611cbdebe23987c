"""The first rows of a table, for a terminal and for a notebook. Users' text stays text in both."""

from html import escape
from typing import Any

import numpy as np

WIDEST = 40


def _shown(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.15g}" if float(value).is_integer() else f"{value:.6g}"
    text = str(value)
    text = text if len(text) <= WIDEST else text[: WIDEST - 3] + "..."
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _size(rows: int, columns: int) -> str:
    return f"{rows:,} row{'s' * (rows != 1)}, {columns:,} column{'s' * (columns != 1)}"


def preview_text(names: list[str], head: list[list[Any]], rows: int) -> str:
    columns = [[_shown(name), *map(_shown, cells)] for name, cells in zip(names, head, strict=True)]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join([*map("  ".join, zip(*padded, strict=True)), f"({_size(rows, len(names))})"])


def preview_html(names: list[str], head: list[list[Any]], rows: int) -> str:
    def line(tag: str, cells: Any) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(_shown(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", cells) for cells in zip(*head, strict=True))
    # These classes keep MathJax from reading what lies between dollar signs as a formula.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><thead>{line("th", names)}</thead>'
        f"<tbody>{body}</tbody></table><p>{_size(rows, len(names))}</p>"
    )
