"""From a table to a design: complete rows, numbers and dummies."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data import columns as kinds
from r2rmse.data.cells import column_name
from r2rmse.data.columns import Column
from r2rmse.data.features import Encoder, Feature
from r2rmse.data.formulas import Names, Term, Variable, parse, plain, spell_out
from r2rmse.data.formulas.names import find_level
from r2rmse.data.sources import from_frame
from r2rmse.errors import InputError, option, require_known
from r2rmse.kernels.arrays import require_varying

FEWEST_ROWS = 3
#: Between 2 to the minus this and 2 to this, sums of squares neither overflow nor vanish.
ORDINARY_EXPONENT = 300


@dataclass(frozen=True)
class Prepared:
    """A table made ready for modelling, with a record of what was done to it."""

    target: str
    table: pd.DataFrame  #: every row of the columns in use; factors are categorical
    columns: dict[str, Column]
    design: pd.DataFrame  #: complete rows: the features, then the target
    features: dict[str, Feature]
    formulas: list[list[str]]  #: the design columns of each formula that was given
    notes: list[str]
    spelt_out: list[str]  #: each formula again, naming only columns in use, and single dummies by number
    named_levels: set[tuple[str, str]]  #: the columns and levels whose text ``spelt_out`` still holds

    @property
    def groups(self) -> dict[str, list[str]]:
        """The design columns of each predictor."""
        groups: dict[str, list[str]] = {}
        for name, feature in self.features.items():
            groups.setdefault(feature.predictor, []).append(name)
        return groups

    def standardized(self) -> pd.DataFrame:
        """The design with every column but the dummies centred and divided by its standard deviation."""
        numbers = self.design.drop(columns=[name for name, each in self.features.items() if each.is_dummy])
        _, exponents = np.frexp(np.maximum(numbers.max(), -numbers.min()))
        for name, exponent in exponents[exponents.abs() > ORDINARY_EXPONENT].items():
            numbers[name] = np.ldexp(numbers[name], -exponent)  # a power of two changes no digit
        design = self.design.copy(deep=False)
        design[numbers.columns] = (numbers - numbers.mean()) / numbers.std().replace(0, 1)
        return design

    def column_report(self) -> pd.DataFrame:
        """Each column's role, the rows that its gaps cost, and a remark."""
        rows = [
            (name, each.role, each.gaps * (each.role != "ignored"), each.note) for name, each in self.columns.items()
        ]
        return pd.DataFrame(rows, columns=["column", "treated as", "rows lost", "note"])


def too_few_rows(complete: int, needed: int, columns: Mapping[str, Column]) -> InputError:
    """The error for a short table, naming the columns whose gaps made it so."""
    message = f"Too few rows: {complete:,} are complete, and at least {needed} are needed."
    gappy = sorted((-each.gaps, name) for name, each in columns.items() if each.gaps and each.role != "ignored")
    if not gappy:
        return InputError(f"{message} Use a longer table.")
    worst = ", ".join(f"{name!r} ({-gaps:,})" for gaps, name in gappy[:8])
    return InputError(
        f"{message} The columns with most gaps are {worst}. Leave them out with {option('exclude')}; "
        f"or, if NA is a real level there, pass {option('missing', '')} so that only blanks are missing."
    )


def _roles(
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
    variables = _variables(models)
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


def prepare(
    table: pd.DataFrame,
    target: str,
    exclude: Collection[str] = (),
    include: Collection[str] = (),
    categorical: Collection[str] = (),
    formula: Sequence[str] = (),
    codes: bool = False,
) -> Prepared:
    """Classify the columns of a tidy table, keep the rows complete on those in use, and encode them."""
    names, target = list(table.columns), column_name(target)
    exclude, include, categorical = (kinds.resolve(each, names) for each in (exclude, include, categorical))
    require_known("column", [target, *exclude, *include, *categorical], names)
    if target in (*exclude, *categorical):
        raise InputError(f"The target {target!r} cannot also be excluded or categorical.")
    limits.require_within(len(table), limits.ROWS, "rows", "Use a random sample of them.")
    kinds.require_target(table[target])
    columns, models = _roles(table, target, exclude, include, categorical, formula)

    convert = {"target": kinds.as_numbers, "numeric": kinds.as_numbers, "categorical": kinds.as_factor}
    kept = {name: convert[each.role](table[name]) for name, each in columns.items() if each.role != "ignored"}
    in_use = pd.DataFrame(kept, copy=False)
    rows = in_use.dropna() if any(columns[name].gaps for name in kept) else in_use
    if len(rows) < FEWEST_ROWS:
        raise too_few_rows(len(rows), FEWEST_ROWS, columns)
    require_varying(rows[target].to_numpy(), target)
    kinds.require_no_total(rows, table)

    everything = [plain(name) for name in kept if name != target]
    design, features, formulas = Encoder(rows, codes).design(models or [everything], target)
    if not features and not formula:
        why = "; ".join(f"{name!r}: {each.note}" for name, each in columns.items() if each.role == "ignored")
        raise InputError(f"No column can serve as a predictor. {why}")
    for name in kept:
        if columns[name].role == "categorical":
            columns[name] = replace(columns[name], note=_describe_levels(rows[name]))
    return Prepared(
        target=target,
        table=in_use,
        columns=columns,
        design=design,
        features=features,
        formulas=formulas if formula else [],
        notes=table.attrs.get("notes", []),
        spelt_out=[spell_out(terms) for terms in models],
        named_levels=_named_levels(models, in_use),
    )


def _variables(models: list[list[Term]]) -> set[Variable]:
    return {variable for terms in models for term in terms for variable in term}


def _named_levels(models: list[list[Term]], table: pd.DataFrame) -> set[tuple[str, str]]:
    """The levels in comparisons, and those of dummies that no number can name."""
    named = set()
    for variable in _variables(models):
        for source in variable.sources:
            ending = source.by_number.removeprefix(f"{source.column}.")
            if source.level is not None and find_level(ending, [source.level]):
                named.add((source.column, source.level))
        for column, value in variable.compared:
            levels = [] if kinds.is_number(table[column]) else table[column].cat.categories.tolist()
            if level := find_level(value, levels):
                named.add((column, level))
    return named


def _describe_levels(column: pd.Series) -> str:
    counts = column.value_counts(sort=False).loc[lambda each: each > 0]
    note = f"{len(counts)} levels, baseline {counts.index[0]!r}"
    if lone := int((counts == 1).sum()):
        note += f"; {lone} with one row, scored as the baseline when held out"
    return note


def _literally(table: pd.DataFrame, target: str, codes: bool) -> Prepared:
    clean = from_frame(table, use_index=False)
    return prepare(clean, target, include=list(clean.columns), codes=codes)


def encode(table: pd.DataFrame, target: str, codes: bool = False, standardize: bool = False) -> pd.DataFrame:
    """The complete rows of a table as numbers, with the index kept and the target last.

    Parameters
    ----------
    table, target
        Every other column becomes a predictor, so drop identifiers first. Text, booleans and
        categories become dummies named ``column.level``, without the first level.
    codes
        Name dummies by the level's number, as in ``column.2``.
    standardize
        Centre each numeric column, the target too, and divide by its n - 1 standard deviation.

    Examples
    --------
    >>> encode(pd.DataFrame({"g": ["a", "b", "a", None], "y": [1, 2, 4, 3]}), "y")
       g.b    y
    0  0.0  1.0
    1  1.0  2.0
    2  0.0  4.0
    """
    prepared = _literally(table, target, codes)
    return prepared.standardized() if standardize else prepared.design


def factor_groups(table: pd.DataFrame, target: str, codes: bool = False) -> dict[str, list[str]]:
    """Which columns of ``encode(table, target, codes)`` belong to each predictor.

    >>> factor_groups(pd.DataFrame({"g": ["a", "b", "c"], "x": [1, 5, 2], "y": [1, 2, 4]}), "y")
    {'g': ['g.b', 'g.c'], 'x': ['x']}
    """
    return _literally(table, target, codes).groups
