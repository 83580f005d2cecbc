"""Rows that are exact copies of one another, which must not sit on both sides of a split."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

#: Equal rows count as copies if they are this many times as common as chance would make them.
BEYOND_CHANCE = 10
NEARLY_ALWAYS = 0.75


def _equal_pairs(labels: NDArray[np.intp]) -> float:
    """How many pairs of rows share a label."""
    counts = np.bincount(labels).astype(float)
    return float(counts @ (counts - 1) / 2)


def copy_groups(rows: pd.DataFrame, target: str) -> NDArray[np.intp] | None:
    """A number for each row, from 0 in order of appearance, that its copies share; or None without copies.

    Where the columns have few values, different cases have equal rows by chance. Those are no copies, and
    keeping them apart from the training rows would overstate the error.

    >>> table = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, 8, 1], "y": [5, 3, 8, 1, 2, 9, 7, 4, 5]})
    >>> copy_groups(table, "y").tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 0]
    """
    n = len(rows)
    if rows[target].is_unique:
        return None
    all_pairs = n * (n - 1) / 2
    groups = np.zeros(n, np.intp)
    by_chance = all_pairs  # the equal pairs to expect if the columns were unrelated
    for name in [*rows.columns.drop(target), target]:
        values, distinct = pd.factorize(rows[name], use_na_sentinel=False)
        same_predictors = groups
        groups, found = pd.factorize(groups * len(distinct) + values)
        if len(found) == n:
            return None
        chance_of_a_match = _equal_pairs(values) / all_pairs
        by_chance *= chance_of_a_match
    if _equal_pairs(groups) <= BEYOND_CHANCE * by_chance:
        return None
    # Related predictors also match often. But then rows that match in all of them often differ in the target.
    same_target = _equal_pairs(groups) / _equal_pairs(same_predictors)
    return groups if same_target > min(NEARLY_ALWAYS, BEYOND_CHANCE * chance_of_a_match) else None
