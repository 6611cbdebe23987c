"""A result's page for a notebook, and a table's first rows. Users' text stays text in both."""

import sys
from html import escape
from typing import Any

import numpy as np

WIDEST = 40

# The frame cannot see into the page, so it asks, and the page answers whenever its height changes.
FIT_HEIGHT = (
    "window.addEventListener('message', event => {"
    " if (event.source === this.contentWindow) this.style.height = `${Number(event.data)}px` });"
    " this.contentWindow.postMessage('height?', '*')"
)


def in_notebook() -> bool:
    return "ipykernel" in sys.modules


def framed(page: str) -> str:
    """Neither styles nor scripts pass between the page and the notebook."""
    return (
        f'<iframe title="Holdback report" sandbox="allow-scripts" onload="{escape(FIT_HEIGHT)}"'
        ' style="width: 100%; height: 600px; border: 0; border-radius: 12px"'
        f' srcdoc="{escape(page)}"></iframe>'
    )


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
