"""From a table to a design: complete rows, numbers and dummies."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data import columns as kinds
from r2rmse.data.cells import column_name
from r2rmse.data.columns import Column
from r2rmse.data.features import Columns, Encoder, Learnt, evaluate
from r2rmse.data.formulas import Term, plain, spell_out, variables_in
from r2rmse.data.formulas.names import find_level
from r2rmse.data.recipe import Recipe
from r2rmse.data.roles import assign_roles
from r2rmse.data.sources import from_frame
from r2rmse.errors import InputError, option, require_known
from r2rmse.kernels.arrays import require_varying

FEWEST_ROWS = 3
#: Between 2 to the minus this and 2 to this, sums of squares neither overflow nor vanish.
ORDINARY_EXPONENT = 300


@dataclass(frozen=True)
class Prepared:
    """A table made ready for modelling, with a record of what was done to it."""

    recipe: Recipe
    table: pd.DataFrame  #: every row of the columns in use; factors are categorical
    design: pd.DataFrame  #: the rows in use: the features, then the target
    notes: list[str]
    spelt_out: list[str]  #: each formula again, naming only columns in use, and single dummies by number
    named_levels: set[tuple[str, str]]  #: the columns and levels whose text ``spelt_out`` still holds

    @property
    def rows(self) -> pd.DataFrame:
        """The design's rows before they were encoded."""
        return self.table if len(self.table) == len(self.design) else self.table.dropna()

    def standardized(self) -> pd.DataFrame:
        """The design with every column but the dummies centred and divided by its standard deviation."""
        numbers = self.design.drop(columns=[name for name, each in self.recipe.features.items() if each.is_dummy])
        _, exponents = np.frexp(np.maximum(numbers.max(), -numbers.min()))
        for name, exponent in exponents[exponents.abs() > ORDINARY_EXPONENT].items():
            numbers[name] = np.ldexp(numbers[name], -exponent)  # a power of two changes no digit
        design = self.design.copy(deep=False)
        design[numbers.columns] = (numbers - numbers.mean()) / numbers.std().replace(0, 1)
        return design


def too_few_rows(complete: int, needed: int, columns: Mapping[str, Column]) -> InputError:
    """The error for a short table, naming the columns whose gaps made it so."""
    message = f"Too few rows: {complete:,} are complete, and at least {needed} are needed."
    gappy = sorted((-each.rows_lost, name) for name, each in columns.items() if each.rows_lost)
    if not gappy:
        return InputError(f"{message} Use a longer table.")
    worst = ", ".join(f"{name!r} ({-gaps:,})" for gaps, name in gappy[:8])
    return InputError(
        f"{message} The columns with most gaps are {worst}. Leave them out with {option('exclude')}; "
        f"or, if NA is a real level there, pass {option('missing', '')} so that only blanks are missing."
    )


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
    columns, models = assign_roles(table, target, exclude, include, categorical, formula)

    convert = {"target": kinds.as_numbers, "numeric": kinds.as_numbers, "categorical": kinds.as_factor}
    kept = {name: convert[each.role](table[name]) for name, each in columns.items() if each.role != "ignored"}
    in_use = pd.DataFrame(kept, copy=False)
    rows = in_use.dropna() if any(columns[name].gaps for name in kept) else in_use
    if len(rows) < FEWEST_ROWS:
        raise too_few_rows(len(rows), FEWEST_ROWS, columns)
    require_varying(rows[target].to_numpy(), target)
    kinds.require_no_total(rows, table)

    everything = [plain(name) for name in kept if name != target]
    values = Columns(rows, Learnt())
    features, formulas = Encoder(values, codes).features(models or [everything])
    if not features and not formula:
        why = "; ".join(f"{name!r}: {each.note}" for name, each in columns.items() if each.role == "ignored")
        raise InputError(f"No column can serve as a predictor. {why}")
    for name in kept:
        if columns[name].role == "categorical":
            columns[name] = replace(columns[name], note=_describe_levels(rows[name]))
    return Prepared(
        recipe=Recipe(target, columns, features, formulas if formula else [], values.learnt),
        table=in_use,
        design=evaluate(features, values, target),
        notes=table.attrs.get("notes", []),
        spelt_out=[spell_out(terms) for terms in models],
        named_levels=_named_levels(models, in_use),
    )


def _named_levels(models: list[list[Term]], table: pd.DataFrame) -> set[tuple[str, str]]:
    """The levels in comparisons, and those of dummies that no number can name."""
    named = set()
    for variable in variables_in(models):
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
    return _literally(table, target, codes).recipe.groups
