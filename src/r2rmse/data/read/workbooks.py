"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

import pandas as pd

from r2rmse.data.read.grids import SAMPLE_ROWS, filled_cells, header_row, named_table
from r2rmse.errors import listing, require_known


def read_workbook(path: Path, sheet: str | None, **options: Any) -> pd.DataFrame:
    """One sheet of an Excel or OpenDocument workbook."""
    with pd.ExcelFile(path, engine="calamine") as book:
        sheets = [str(name) for name in book.sheet_names]
        require_known("sheet", [sheet] if sheet else [], sheets)
        for name in [sheet] if sheet else sheets:
            grid = pd.read_excel(book, name, header=None, dtype=object, na_filter=False).fillna("")
            rows = grid.head(SAMPLE_ROWS).to_numpy().tolist()
            if sum(len(filled_cells(row)) > 1 for row in rows) > 2:
                break
    start = header_row(rows)
    table = named_table(grid.iloc[start + 1 :], rows[start], **options)
    if len(sheets) > 1 and not sheet:
        table.attrs["notes"] = [f"The sheet {name!r} was read, out of {listing(sheets)}; --sheet picks another."]
    return table
