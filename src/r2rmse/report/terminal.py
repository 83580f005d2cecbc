"""Sections of text and tables, laid out for a terminal."""

import textwrap
from collections.abc import Iterable

import pandas as pd
from tabulate import tabulate

from r2rmse.report.text import printable

WIDTH = 100
#: The columns of a table that hold words. All others hold numbers.
WORDS = ("column", "treated as", "note", "formula", "rule", "pick", "family", "term")

#: A title, which may be empty, and what follows it.
Section = tuple[str, str | pd.DataFrame]


def wrapped(text: str, indent: str = "") -> str:
    """A paragraph."""
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def aligned(table: pd.DataFrame) -> str:
    """Numbers to the right, and words to the left."""
    sides = ["left" if name in WORDS else "right" for name in table]
    lines = [list(table.columns), *table.map(printable).to_numpy().tolist()]
    return tabulate(lines, tablefmt="plain", colalign=sides, disable_numparse=True)


def laid_out(sections: Iterable[Section]) -> str:
    """With a blank line between sections, and each title underlined."""
    blocks = []
    for title, body in sections:
        text = wrapped(body) if isinstance(body, str) else aligned(body)
        blocks.append(f"{printable(title)}\n{'─' * len(printable(title))}\n{text}" if title else text)
    return "\n\n".join(blocks)
