"""Value labels, which SPSS, Stata and R's haven package attach to codes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from r2rmse.data.levels import labelled, level_name
from r2rmse.errors import listing, option


def apply_labels(name: str, column: pd.Series, labels: Mapping[Any, str], notes: list[str]) -> pd.Series:
    """A category if every value has a label. Otherwise the column as it is, with a remark added to ``notes``."""
    holds_numbers = column.dtype.kind in "fiu"
    if not holds_numbers:
        column = column.mask(column == "")
    # Stata and haven also label their codes for missing, such as .a, which are gaps by now.
    usable = {code: text for code, text in labels.items() if pd.notna(code) and isinstance(code, str) != holds_numbers}
    if not column.isin(list(usable)).any():
        return column
    if (category := labelled(column, usable)) is not None:
        return category
    if holds_numbers:
        shown = listing(f"{level_name(code)} = {text}" for code, text in usable.items())
        notes.append(f"{name!r} is read as numbers, though some are labelled ({shown}); see {option('missing')}.")
    return column
