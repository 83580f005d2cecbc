"""Tables for spreadsheets."""

import os
import re
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from r2rmse.data.levels import level_name
from r2rmse.threads import side_by_side

#: Set by `r2rmse build` for its kernels.
RESULTS_VARIABLE = "R2RMSE_RESULTS_DIR"


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(cell, list | tuple):
        cell = " + ".join(map(str, cell))
    if not isinstance(cell, str):
        return cell
    cell = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cell)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_csv(table: pd.DataFrame) -> str:
    """CSV without the index, in which all text stays text.

    >>> to_csv(pd.DataFrame({"=a": ["@b"], "c": [-1]})).split()
    ["'=a,c", "'@b,-1"]
    """
    text = {name: column.map(_inert) for name, column in table.items() if column.dtype.kind not in "fiub"}
    return pd.DataFrame({**table, **text}).rename(columns=_inert).to_csv(index=False, lineterminator="\n")


def export(table: pd.DataFrame, name: str) -> None:
    """Write results/NAME.csv during a build. In a notebook that runs alone, do nothing."""
    if folder := os.environ.get(RESULTS_VARIABLE):
        Path(folder, f"{name}.csv").write_text(to_csv(table), encoding="utf-8")


def _as_cells(column: pd.Series) -> pa.Array:
    """A column of a user's file, as it was written. A negative number is no formula, even as text."""
    if column.dtype.kind in "fiu":
        return pa.array(column)
    text = column.map(level_name, na_action="ignore") if column.dtype == object else column
    text = text.astype("str")
    risky = text.str.contains(r"^\s*[=+@-]|[\x00-\x1f\x7f-\x9f]", na=False)
    risky[risky] = ~text[risky].str.fullmatch(r" *[+-][\d.,]+(?:[eE][+-]?\d+)? *")
    return pa.array(text.mask(risky, text[risky].map(_inert)))


def _as_lines(batch: pa.RecordBatch) -> pa.Buffer:
    lines = pa.BufferOutputStream()
    arrow_csv.write_csv(batch, lines, arrow_csv.WriteOptions(include_header=False))
    return lines.getvalue()


def write_csv(table: pd.DataFrame, stream: BinaryIO) -> None:
    """As `to_csv`, but quick enough for millions of rows."""
    stream.write(to_csv(table.head(0)).encode())
    cells = pa.table([_as_cells(column) for _, column in table.items()], names=list(table.columns))
    batches = cells.to_batches(max_chunksize=2**16)
    for lines in side_by_side(_as_lines, batches, is_worthwhile=len(batches) > 1):
        stream.write(lines)
