"""The kinds of test row whose errors chapter 7 compares."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from r2rmse.analysis.study import Study
from r2rmse.data.columns import is_number, resolve
from r2rmse.data.privacy import pool_small
from r2rmse.data.requested import about_table

MOST_VALUES = 4
#: So many rows are enough to show that most columns of numbers have more values than that.
GLANCE = 100


def _few_values(column: pd.Series) -> int:
    """How many different values a column has, counted to one past the most that are shown."""
    if column.head(GLANCE).nunique() > MOST_VALUES:
        return MOST_VALUES + 1
    return min(column.nunique(), MOST_VALUES + 1)


def _is_lopsided(column: pd.Series) -> bool:
    """Whether over nine tenths of a column are one value. That value must be the median."""
    present = column.dropna()
    values = present.to_numpy() if is_number(column) else present.cat.codes.to_numpy()
    middle = len(values) // 2
    return bool(np.mean(values == np.partition(values, middle)[middle]) > 0.9)


def subgroup_columns(study: Study) -> list[str]:
    """The columns that define subgroups: as given, or else the two simplest predictors."""
    parameters = study.parameters
    if parameters.group_by:
        return resolve(parameters.group_by, study.source.columns)
    table = study.prepared.table.drop(columns=study.target)
    if usual := [name for name in about_table(parameters).get("group_by", []) if name in table]:
        return usual
    distinct = {name: _few_values(table[name]) for name in table}
    varying = [name for name in table if distinct[name] > 1]
    return sorted(varying, key=lambda name: (_is_lopsided(table[name]), distinct[name]))[:2]


def _kinds(column: pd.Series) -> pd.Series:
    """A number cut at its median, or the commonest values of anything else."""
    if _few_values(column) > MOST_VALUES and is_number(column):
        text = pd.Series(np.where(column > column.median(), "high", "low"), column.index)
    else:
        text = column.astype("str").str.removesuffix(".0")
        shown = MOST_VALUES if text.nunique() <= MOST_VALUES else 2
        text = text.where(text.isin(text.value_counts().index[:shown]), "other")
    return text.where(column.notna(), "missing")


def subgroups(study: Study, label: Callable[[str], str]) -> pd.Series:
    """A name for each test row's subgroup, with each column called by its ``label``. Small groups are pooled."""
    test = study.prepared.design.index[~study.in_train]
    columns = subgroup_columns(study)
    if not columns:
        return pd.Series("all rows", test)
    first, *others = (f"{label(name)}: " + _kinds(study.source[name].loc[test]) for name in columns)
    return pool_small(first.str.cat(others, sep="\n") if others else first)
