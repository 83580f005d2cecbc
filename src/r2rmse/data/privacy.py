"""What a published page may show of a user's table: nothing about fewer than five rows."""

import numpy as np
import pandas as pd

FEWEST_SHOWN = 5


def rare_levels(rows: pd.DataFrame) -> dict[tuple[str, str], str]:
    """A stand-in for the name of each (column, level) with too few rows.

    >>> rare_levels(pd.DataFrame({"g": pd.Categorical(list("aaaaab"))}))
    {('g', 'b'): 'rare level 2'}
    """
    found = {}
    for name, column in rows.select_dtypes("category").items():
        for code, (level, count) in enumerate(column.value_counts(sort=False).items(), 1):
            if count < FEWEST_SHOWN:
                found[str(name), str(level)] = f"rare level {code}"
    return found


def pool_small(groups: pd.Series) -> pd.Series:
    """Merge the smallest groups until none is too small to show.

    >>> pool_small(pd.Series(list("aaaaaabbbbbc"))).value_counts().to_dict()
    {'a': 6, 'all other rows': 6}
    """
    sizes = groups.value_counts().sort_index().sort_values(kind="stable")
    if sizes.iloc[0] >= FEWEST_SHOWN:
        return groups
    pooled_before = sizes.cumsum() - sizes
    merged = sizes.index[(sizes < FEWEST_SHOWN) | (pooled_before < FEWEST_SHOWN)]
    return groups.mask(groups.isin(merged), "all other rows" if len(merged) < len(sizes) else "all rows")


def averaged(points: pd.DataFrame, along: str) -> pd.DataFrame:
    """Means of at least five neighbours ``along`` one column, in place of single rows.

    >>> averaged(pd.DataFrame({"x": range(11)}), "x").x.tolist()
    [2.0, 7.5]
    """
    count = len(points) // FEWEST_SHOWN
    if not count:
        return points.head(0)
    in_order = points.sort_values(along, kind="stable")
    neighbours = np.minimum(np.arange(len(points)) // FEWEST_SHOWN, count - 1)
    return in_order.groupby(neighbours).mean()
