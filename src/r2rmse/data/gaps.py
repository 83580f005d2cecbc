"""Keep the rows that have gaps: a category's gap is a level, and a number's is filled and flagged."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from r2rmse.kernels.arrays import safe_unit

MISSING = "(missing)"


def gap_level(levels: Collection[str]) -> str:
    """The name of the level for gaps. It gives way to a real level of that name.

    >>> gap_level(["a"]), gap_level(["(missing)"])
    ('(missing)', '(missing)_')
    """
    name = MISSING
    while name in levels:
        name += "_"
    return name


def fill_for(column: pd.Series) -> float | str:
    """A category's level for gaps, or a number's mean.

    Beside its flag, the value that fills a number changes no fit. It counts only for a gap in a column that had
    none in the training rows.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return gap_level(column.cat.categories)
    values = column.to_numpy()
    present = values[~np.isnan(values)]
    if not len(present):
        return 0.0
    unit = safe_unit(present)
    return float((present / unit).mean() * unit)


def filled(rows: pd.DataFrame, fills: dict[str, float | str]) -> pd.DataFrame:
    """The rows with each of those columns' gaps filled."""
    rows = rows.copy(deep=False)
    for name, fill in fills.items():
        column = rows[name]
        if isinstance(fill, str) and fill not in column.cat.categories:
            column = column.cat.add_categories([fill])
        rows[name] = column.fillna(fill)
    return rows
