"""What a published page may show of a user's table: nothing about fewer than five rows."""

import numpy as np
import pandas as pd

from r2rmse.data.encoding import Prepared
from r2rmse.data.features import Feature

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


def rare_parts(prepared: Prepared) -> dict[tuple[str, str], str]:
    """The same for every level that a design's features name."""
    found = rare_levels(prepared.rows)
    # A formula can also make a category, of numbers. Each of its levels has at least the rows of its dummies.
    categories = prepared.table.select_dtypes("category").columns
    rows: dict[tuple[str, str], int] = {}
    for name, feature in prepared.recipe.features.items():
        for source, level in feature.parts:
            if level is not None and source not in categories and not feature.is_flag:
                in_dummy = int(np.count_nonzero(prepared.design[name]))
                rows[source, level] = max(rows.get((source, level), 0), in_dummy)
    return found | {part: "a rare value" for part in rows if rows[part] < FEWEST_SHOWN}


def withheld(rows: pd.DataFrame, features: dict[str, Feature]) -> list[bool]:
    """For the intercept and each feature of a fit to some rows, whether its coefficient would describe too few.

    A feature may set a few rows apart. Or a factor's dummies may leave out only a few, or two crossed factors have a
    cell with only a few: then all that is measured from there describes them.
    """
    dummies: dict[frozenset[str], list[str]] = {}
    for name, feature in features.items():
        if rows[name].isin([0, 1]).all():
            dummies.setdefault(frozenset(feature.columns), []).append(name)
    factors: set[str] = set()
    for columns, names in dummies.items():
        if len(columns) == 1:
            fewest = (~rows[names].any(axis=1)).sum()
        else:
            within = [name for others, names in dummies.items() if others <= columns for name in names]
            fewest = rows[within].value_counts().min()
        if 0 < fewest < FEWEST_SHOWN:
            factors |= columns
    crossed = {column for feature in features.values() if feature.columns & factors for column in feature.columns}

    found = [bool(factors)]
    for name, feature in features.items():
        set_apart = len(rows) - rows[name].value_counts().max()
        found.append(bool(set_apart < FEWEST_SHOWN or feature.columns & crossed))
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


def averaged(points: pd.DataFrame, along: str, rows: int = FEWEST_SHOWN) -> pd.DataFrame:
    """Means of so many ``rows``, and at least five, that are neighbours ``along`` one column.

    >>> averaged(pd.DataFrame({"x": range(11)}), "x").x.tolist()
    [2.0, 7.5]
    """
    rows = max(rows, FEWEST_SHOWN)
    count = len(points) // rows
    if not count:
        return points.head(0)
    in_order = points.sort_values(along, kind="stable")
    neighbours = np.minimum(np.arange(len(points)) // rows, count - 1)
    return in_order.groupby(neighbours).mean()
