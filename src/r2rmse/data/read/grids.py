"""Find the table in a grid of cells: its header and its rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from r2rmse.data.cells import numberlike, tidy
from r2rmse.errors import InputError, listing

SAMPLE_ROWS = 200


def filled_cells(row: Sequence[Any]) -> list[int]:
    return [i for i, cell in enumerate(row) if str(cell).strip()]


def header_row(rows: Sequence[Sequence[Any]]) -> int:
    """The first row that spans the table. Titles and notes above it fill fewer cells.

    >>> header_row([["Sales", "", ""], [], ["", "x", "y"], [1, 2, 3], [2, 4, 5]])
    2
    """
    filled = [filled_cells(row) for row in rows]
    if not any(len(cells) > 1 for cells in filled):
        raise InputError("It does not hold a table: two columns are needed, split by commas, semicolons or tabs.")
    uses = Counter(i for cells in filled for i in cells)
    body = sorted(i for i, count in uses.items() if 2 * count > max(uses.values()))
    # The first column may lack a name, as an index does.
    needed = set(body[1:] if len(body) > 1 else body)
    spanning = (i for i, cells in enumerate(filled) if len(cells) > 1 and len(needed - set(cells)) <= len(needed) // 3)
    first = next(spanning, 0)

    def is_words(i: int) -> bool:
        return not numberlike(pd.Series(rows[i], dtype="str").str.strip()).any()

    # A header with one name missing may fail to span a narrow table.
    if first and len(filled[first - 1]) == len(filled[first]) - 1 > 1 and is_words(first - 1) > is_words(first):
        return first - 1
    # A line such as "Exported,2024-05-01" may span one, but then a gap and a fuller row of words follow.
    after_gap = (i for i in range(first + 2, min(first + 8, len(rows))) if filled[i] and not filled[i - 1])
    later = next(after_gap, first)
    return later if is_words(later) and all(len(cells) < len(filled[later]) for cells in filled[first:later]) else first


def named_table(body: pd.DataFrame, header: Sequence[Any], **options: Any) -> pd.DataFrame:
    """Name and type the columns, and drop empty rows and nameless empty columns."""
    names = [str(cell).strip() for cell in header]
    if numberlike(pd.Series([name for name in names if name], dtype="str")).all():
        raise InputError(f"Its first row holds numbers ({listing(names, 3)}), not names. Add a header row.")
    table = tidy(body.set_axis(names, axis=1), typed=False, **options)
    present = table.notna()
    wanted = [bool(name) or used for name, used in zip(names, present.any())]
    written = present.any(axis=1)
    if not written.all():  # a row of NA is a row; a row of blanks is not
        written[~written] = [bool(filled_cells(row)) for row in body[~written].to_numpy()]
    return table.loc[written, wanted].reset_index(drop=True)
