"""Find the table in a grid of cells: its header and its rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from r2rmse.data.cells import MISSING, column_name, numberlike
from r2rmse.data.read.options import Options
from r2rmse.errors import InputError, listing

SAMPLE_ROWS = 200


def filled_cells(row: Sequence[Any]) -> list[int]:
    """The places in a row that are not blank."""
    return [i for i, cell in enumerate(row) if str(cell).strip()]


def is_words(row: Sequence[Any]) -> bool:
    """Whether no cell of a row is a number."""
    return not numberlike(pd.Series(row, dtype="str").str.strip()).any()


def _is_names(row: Sequence[Any]) -> bool:
    return is_words(row) and not any(cell in MISSING for cell in row)


def _names_groups(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the first row names groups of columns: a fuller row of names follows it, and then numbers."""
    if len(rows) < 3:
        return False
    groups, names = set(filled_cells(rows[0])), set(filled_cells(rows[1]))
    # Below a header that only lacks the name of an index, a fuller row is data.
    is_fuller = groups < names and names - groups != {min(names)}
    return is_fuller and _is_names(rows[1]) and not any(is_words(row) for row in rows[2:])


def row_with(names: Sequence[str] | None, rows: Sequence[Sequence[Any]]) -> int | None:
    """The first row that holds all of some names."""
    if not names:
        return None
    return next((i for i, row in enumerate(rows) if set(names) <= set(map(column_name, row))), None)


def header_row(rows: Sequence[Sequence[Any]], expected: Sequence[str] | None = None) -> int:
    """The row with the ``expected`` names, or else the first that spans the table. Titles above it fill fewer cells.

    >>> header_row([["Sales", "", ""], [], ["", "x", "y"], [1, 2, 3], [2, 4, 5]])
    2
    """
    if (named := row_with(expected, rows)) is not None:
        return named
    filled = [filled_cells(row) for row in rows]
    if not any(len(cells) > 1 for cells in filled):
        raise InputError("It does not hold a table: two columns are needed.")
    uses = Counter(i for cells in filled for i in cells)
    body = sorted(i for i, count in uses.items() if 2 * count > max(uses.values()))
    # The first column may lack a name, as an index does.
    needed = set(body[1:] if len(body) > 1 else body)
    spanning = (i for i, cells in enumerate(filled) if len(cells) > 1 and len(needed - set(cells)) <= len(needed) // 3)
    first = next(spanning, 0)

    # A header with one name missing may fail to span a narrow table.
    if (
        first
        and len(filled[first - 1]) == len(filled[first]) - 1 > 1
        and _is_names(rows[first - 1]) > _is_names(rows[first])
    ):
        return first - 1
    # A line such as "Exported,2024-05-01" may span one, but then a gap and a fuller row of words follow.
    after_gap = (i for i in range(first + 2, min(first + 8, len(rows))) if filled[i] and not filled[i - 1])
    later = next(after_gap, first)
    if all(len(cells) < len(filled[later]) for cells in filled[first:later]) and is_words(rows[later]):
        return later
    return first + 1 if _names_groups(rows[first : first + 5]) else first


def named_table(body: pd.DataFrame, header: Sequence[Any], options: Options, usual: str | None = ".") -> pd.DataFrame:
    """Name and type the columns, and drop empty rows and nameless empty columns."""
    names = [str(cell).strip() for cell in header]
    if numberlike(pd.Series([name for name in names if name], dtype="str")).all():
        raise InputError(f"Its first row holds numbers ({listing(names, 3)}), not names. Add a header row.")
    table = options.tidy(body.set_axis(names, axis=1), usual, typed=False)
    present = table.notna()
    copies = table.columns[len(names) :]
    wanted = [bool(name) or used for name, used in zip([*names, *copies], present.any())]
    if options.expected is not None:  # each row gets a prediction, so that they line up with the file
        return table.loc[:, wanted]
    written = present.any(axis=1)
    if not written.all():  # a row of NA is a row; a row of blanks is not
        written[~written] = [bool(filled_cells(row)) for row in body[~written].to_numpy()]
    return table.loc[written, wanted].reset_index(drop=True)
