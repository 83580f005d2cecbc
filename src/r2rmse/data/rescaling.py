"""Columns in units so large or small that a chapter's plain arithmetic would overflow or vanish."""

import math

import pandas as pd

#: The fourth power of a number within this many powers of ten is still a float.
ORDINARY = 30


def exponents(table: pd.DataFrame) -> dict[str, int]:
    """The power of ten of each such column.

    >>> exponents(pd.DataFrame({"a": [1.0, 5e9], "b": [0, -3e-200]}))
    {'b': -200}
    """
    found = {}
    for name, column in table.select_dtypes(float).items():
        largest = max(column.max(), -column.min())
        if largest > 0 and abs(math.log10(largest)) > ORDINARY:
            found[str(name)] = math.floor(math.log10(largest))
    return found


def rescaled(table: pd.DataFrame, powers: dict[str, int]) -> pd.DataFrame:
    """The table with each of those columns counted in its own power of ten."""
    table = table.copy(deep=False)
    for name in table.columns.intersection(list(powers)):
        table[name] = table[name] / 10.0 ** powers[name]
    return table
