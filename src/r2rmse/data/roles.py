"""The role of every column in a table, given what the user asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import pandas as pd

from r2rmse.data import columns as kinds
from r2rmse.data.columns import Column
from r2rmse.data.formulas import Names, Term, parse, variables_in
from r2rmse.errors import InputError


@dataclass(frozen=True)
class Wishes:
    """What was asked of the columns."""

    target: str
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    categorical: Sequence[str] = ()
    formula: Sequence[str] = ()
    keeps_gaps: bool = False
    set_aside: Mapping[str, str] = field(default_factory=dict)  #: why each column that splits the rows is no predictor


def assign_roles(table: pd.DataFrame, wishes: Wishes) -> tuple[dict[str, Column], list[list[Term]]]:
    """How to treat each column, and the terms of each formula."""
    left_out = {wishes.target, *wishes.exclude, *wishes.set_aside}
    candidates = [name for name in table.columns if name not in left_out]
    include = wishes.include
    if len(candidates) == 1 and table[candidates[0]].nunique() > 1:
        include = candidates  # a sole predictor is meant, even if it runs 1, 2, 3

    def classified(name: str, as_factor: bool = False, is_used: bool = False) -> Column:
        categorical, forced = as_factor or name in wishes.categorical, is_used or name in include
        return kinds.classify(table[name], categorical, forced, wishes.keeps_gaps)

    @cache
    def usable() -> list[str]:
        return [name for name in candidates if classified(name).role != "ignored"]

    known = Names(table, wishes.categorical, wishes.keeps_gaps)
    models = [parse(text, wishes.target, known, usable) for text in wishes.formula]
    used = {source.column for each in variables_in(models) for source in each.sources}
    used_as_it_is = {source.column for each in variables_in(models) if not each.factor_of for source in each.sources}
    if clash := used & set(wishes.set_aside):
        name = min(clash)
        raise InputError(
            f"Column {name!r} can be no predictor, since {wishes.set_aside[name]}. Take it out of the formula."
        )
    if clash := used & set(wishes.exclude):
        raise InputError(f"Column {min(clash)!r} is both excluded and used in a formula. Drop one of the two.")

    def role(name: str) -> Column:
        if name == wishes.target:
            return Column("target", "", int(table[name].isna().sum()))
        if name in wishes.set_aside:
            return Column("ignored", wishes.set_aside[name], 0)
        if name in wishes.exclude:
            return Column("ignored", "it is excluded", 0)
        if wishes.formula and name not in used:
            return Column("ignored", kinds.UNUSED, 0)
        return classified(name, as_factor=name in used and name not in used_as_it_is, is_used=name in used)

    return {name: role(name) for name in table.columns}, models
