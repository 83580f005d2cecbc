"""The kinds of test row whose errors chapter 7 compares."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from r2rmse.analysis.study import Study
from r2rmse.data.columns import is_number, resolve
from r2rmse.data.privacy import pool_small
from r2rmse.data.requested import about_table

MOST_VALUES = 4


def subgroup_columns(study: Study) -> list[str]:
    """The columns that define subgroups: as given, or else the two simplest predictors."""
    parameters = study.parameters
    if parameters.group_by:
        return resolve(parameters.group_by, study.source.columns)
    table = study.prepared.table.drop(columns=study.target)
    if usual := [name for name in about_table(parameters).get("group_by", []) if name in table]:
        return usual
    distinct = table.nunique()

    def awkwardness(name: str) -> tuple[bool, int]:
        commonest = table[name].value_counts(normalize=True).max()
        return commonest > 0.9, min(distinct[name], MOST_VALUES + 1)

    return sorted(distinct.index[distinct > 1], key=awkwardness)[:2]


def _kinds(column: pd.Series) -> pd.Series:
    """A number cut at its median, or the commonest values of anything else."""
    if column.nunique() > MOST_VALUES and is_number(column):
        text = pd.Series(np.where(column > column.median(), "high", "low"), column.index)
    else:
        text = column.astype("str").str.removesuffix(".0")
        shown = MOST_VALUES if text.nunique() <= MOST_VALUES else 2
        text = text.where(text.isin(text.value_counts().index[:shown]), "other")
    return text.where(column.notna(), "missing")


def subgroups(study: Study, label: Callable[[str], str]) -> pd.Series:
    """A name for each test row's subgroup, with each column called by its ``label``. Small groups are pooled."""
    test = study.test.index
    columns = subgroup_columns(study)
    if not columns:
        return pd.Series("all rows", test)
    first, *others = (f"{label(name)}: " + _kinds(study.source[name].loc[test]) for name in columns)
    return pool_small(first.str.cat(others, sep="\n") if others else first)
