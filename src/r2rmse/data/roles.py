"""The role of every column in a table, given what the user asked for."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from r2rmse.data import columns as kinds
from r2rmse.data.columns import Column
from r2rmse.data.formulas import Names, Term, parse, variables_in
from r2rmse.errors import InputError


def assign_roles(
    table: pd.DataFrame,
    target: str,
    exclude: list[str],
    include: list[str],
    categorical: list[str],
    formula: Sequence[str],
) -> tuple[dict[str, Column], list[list[Term]]]:
    """How to treat each column, and the terms of each formula."""
    candidates = [name for name in table.columns if name != target and name not in exclude]
    if len(candidates) == 1 and table[candidates[0]].nunique() > 1:
        include = candidates  # a sole predictor is meant, even if it runs 1, 2, 3

    @cache
    def usable() -> list[str]:
        roles = {name: kinds.classify(table[name], name in categorical, name in include) for name in candidates}
        return [name for name, each in roles.items() if each.role != "ignored"]

    known = Names(table, categorical)
    models = [parse(text, target, known, usable) for text in formula]
    variables = variables_in(models)
    used = {source.column for variable in variables for source in variable.sources}
    used_as_it_is = {source.column for variable in variables if not variable.factor_of for source in variable.sources}
    if clash := used & set(exclude):
        raise InputError(f"Column {min(clash)!r} is both excluded and used in a formula. Drop one of the two.")

    def role(name: str) -> Column:
        if name == target:
            return Column("target", "", int(table[name].isna().sum()))
        if name in exclude or (formula and name not in used):
            return Column("ignored", "it is excluded" if name in exclude else kinds.UNUSED, 0)
        only_as_factor = name in used and name not in used_as_it_is
        return kinds.classify(table[name], name in categorical or only_as_factor, name in include or name in used)

    return {name: role(name) for name in table.columns}, models
