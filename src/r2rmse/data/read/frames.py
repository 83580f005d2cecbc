"""Data frames that are already in memory."""

from typing import Any

import pandas as pd

from r2rmse.errors import InputError


def as_pandas(table: Any) -> pd.DataFrame:
    """A pandas or polars data frame, or an Arrow table, as pandas."""
    frame = table.to_pandas() if hasattr(type(table), "to_pandas") else table
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"The table must be a pandas or polars data frame, not a {type(table).__name__}. "
            "Read a file with r2rmse.load(path), and call collect() on a lazy frame."
        )
    return frame


def index_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    """With each named level of the index as a leading column. The rows keep their labels.

    >>> list(index_as_columns(pd.DataFrame({"g": ["a"], "y": [1]}).set_index("g")))
    ['g', 'y']
    """
    names = list(table.index.names)
    levels = [i for i, name in enumerate(names) if name is not None and name not in table.columns]
    if not levels:
        return table
    wider = table.copy(deep=False)
    for place, level in enumerate(levels):
        wider.insert(place, names[level], table.index.get_level_values(level), allow_duplicates=True)
    # pandas finds a name ambiguous if both a column and the index have it.
    wider.index = table.index.set_names([None] * len(names))
    return wider
