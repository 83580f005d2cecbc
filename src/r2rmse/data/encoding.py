"""From a table to a design of numbers and dummies, and to the recipe that made it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data import columns as kinds
from r2rmse.data.cells import column_name
from r2rmse.data.columns import Column
from r2rmse.data.features import Columns, Encoder, Learnt, evaluate
from r2rmse.data.formulas import Term, plain, spell_out, variables_in
from r2rmse.data.formulas.names import find_level
from r2rmse.data.gaps import fill_for
from r2rmse.data.levels import level_counts
from r2rmse.data.recipe import Recipe
from r2rmse.data.roles import Wishes, assign_roles
from r2rmse.data.sources import from_frame
from r2rmse.errors import InputError, option, require_known
from r2rmse.kernels.arrays import Array, require_varying

FEWEST_ROWS = 3
#: Between 2 to the minus this and 2 to this, sums of squares neither overflow nor vanish.
ORDINARY_EXPONENT = 300


@dataclass(frozen=True)
class Prepared:
    """A table made ready for modelling, with a record of what was done to it."""

    recipe: Recipe
    table: pd.DataFrame  #: every row of the columns in use; factors are categorical
    kept: Array  #: True for the rows in use
    design: pd.DataFrame  #: the rows in use: the features, then the target
    notes: list[str]
    spelt_out: list[str]  #: each formula again, naming only columns in use, and single dummies by number
    named_levels: set[tuple[str, str]]  #: the columns and levels whose text ``spelt_out`` still holds

    @property
    def rows(self) -> pd.DataFrame:
        """The design's rows before they were filled and encoded."""
        return self.table if len(self.table) == len(self.design) else self.table[self.kept]

    def sharing(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table whose columns are views of the design's, wherever the two are the same. That halves their memory."""
        columns = dict(table.items())
        for name in table.columns.intersection(self.design.columns):
            if self.design[name].equals(columns[name]):
                columns[name] = self.design[name]
        shared = pd.DataFrame(columns, copy=False)
        shared.attrs = table.attrs
        return shared

    @cached_property
    def _lines(self) -> dict[str, Array]:
        """The design's columns as arrays."""
        return dict(zip(self.design.columns.tolist(), self.design.to_numpy().T))

    @cached_property
    def _scales(self) -> dict[str, tuple[int, float, float]]:
        """For each column but the dummies: a power of two, and the mean and deviation in that unit."""
        dummies = {name for name, each in self.recipe.features.items() if each.is_dummy}
        scales: dict[str, tuple[int, float, float]] = {}
        for name, x in self._lines.items():
            if name in dummies:
                continue
            _, exponent = math.frexp(max(x.max(), -x.min()))
            if abs(exponent) > ORDINARY_EXPONENT:
                x = np.ldexp(x, -exponent)  # a power of two changes no digit
            else:
                exponent = 0
            scales[name] = exponent, x.mean(), x.std(ddof=1) or 1
        return scales

    def part(self, wanted: Array, names: Sequence[str], standardize: bool) -> pd.DataFrame:
        """Some columns of the design in the ``wanted`` rows. They are standardised by the figures of all the rows."""
        rows = np.flatnonzero(wanted)
        values = np.empty((len(names), len(rows)))
        for x, name in zip(values, names):
            x[:] = self._lines[name][rows]
            if standardize and name in self._scales:
                exponent, mean, deviation = self._scales[name]
                if exponent:
                    np.ldexp(x, -exponent, out=x)
                x -= mean
                x /= deviation
        index = self.design.index if wanted.all() else self.design.index[rows]
        return pd.DataFrame(values.T, index, names, copy=False)

    def standardized(self) -> pd.DataFrame:
        """The design with every column but the dummies centred and divided by its standard deviation."""
        return self.part(np.ones(len(self.design), bool), list(self._lines), standardize=True)


def too_few_rows(complete: int, needed: int, columns: Mapping[str, Column]) -> InputError:
    """The error for a short table, naming the columns whose gaps made it so."""
    message = f"Too few rows: {complete:,} are complete, and at least {needed} are needed."
    gappy = sorted((-each.rows_lost, name) for name, each in columns.items() if each.rows_lost)
    if not gappy:
        return InputError(f"{message} Use a longer table.")
    worst = ", ".join(f"{name!r} ({-gaps:,})" for gaps, name in gappy[:8])
    if all(columns[name].role == "target" for _, name in gappy):
        return InputError(f"{message} The target has gaps: {worst}. Use a longer table.")
    return InputError(
        f"{message} The columns with most gaps are {worst}. Keep their rows with {option('gaps', 'keep')}, or leave "
        f"them out with {option('exclude')}. If NA is a real level there, pass {option('missing', '')}."
    )


def _resolved(wishes: Wishes, names: list[str]) -> Wishes:
    """With every name as the table has it."""
    target = column_name(wishes.target)
    exclude = kinds.resolve(wishes.exclude, names)
    include = kinds.resolve(wishes.include, names)
    categorical = kinds.resolve(wishes.categorical, names)
    require_known("column", [target, *exclude, *include, *categorical], names)
    if target in (*exclude, *categorical):
        raise InputError(f"The target {target!r} cannot also be excluded or categorical.")
    return replace(wishes, target=target, exclude=exclude, include=include, categorical=categorical)


def _fills(in_use: pd.DataFrame, rows: pd.DataFrame, target: str) -> dict[str, float | str]:
    """A category's level for gaps exists if any row has one, since a formula may name it."""
    fills = {}
    for name, column in rows.items():
        judged = column if kinds.is_number(column) else in_use[name]
        if name != target and judged.array.isna().any():
            fills[str(name)] = fill_for(column)
    return fills


def _described(column: Column, name: str, values: Columns, keeps_gaps: bool) -> Column:
    """With its levels, and what became of its gaps."""
    filled = int(values.with_gaps[name].isna().sum()) if column.gaps else 0
    remarks = [_describe_levels(values.rows[name]) if column.role == "categorical" else column.note]
    if filled:
        how = "made a level" if column.role == "categorical" else "filled and flagged"
        remarks.append(f"{filled:,} {'gap' if filled == 1 else 'gaps'} {how}")
    return replace(column, note="; ".join(filter(None, remarks)), filled=filled if keeps_gaps else None)


def prepare(table: pd.DataFrame, wishes: Wishes, codes: bool = False, usable: Array | None = None) -> Prepared:
    """Classify the columns of a tidy table, choose the rows among those that are ``usable``, and encode them."""
    wishes = _resolved(wishes, list(table.columns))
    target, notes = wishes.target, table.attrs.get("notes", [])
    limits.require_within(len(table), limits.ROWS, "rows", "Use a random sample of them.")
    kinds.require_target(table[target])
    columns, models = assign_roles(table, wishes)

    convert = {"target": kinds.as_numbers, "numeric": kinds.as_numbers, "categorical": kinds.as_factor}
    converted = {name: convert[each.role](table[name]) for name, each in columns.items() if each.role != "ignored"}
    in_use = pd.DataFrame(converted, copy=False)
    predictors = [name for name in in_use if name != target]

    needed = [target] if wishes.keeps_gaps else [name for name in in_use if columns[name].gaps]
    kept = in_use[needed].notna().all(axis=1).to_numpy(copy=True)
    no_cases = np.zeros(len(table), bool) if usable is None else kept & ~usable
    if no_cases.any():
        notes = [*notes, f"Rows without a time cannot be put in order, and are left out: {no_cases.sum():,}."]
    if summaries := kinds.summary_rows(in_use, target, kept & ~no_cases, table):
        notes = [*notes, f"Rows that hold the totals or averages of others are left out: {len(summaries):,}."]
        no_cases[summaries] = True
    if no_cases.any():  # without a target they stay out of every copy of the table
        in_use[target] = in_use[target].mask(no_cases)
        kept &= ~no_cases
    rows = in_use if kept.all() else in_use[kept]
    if len(rows) < FEWEST_ROWS:
        raise too_few_rows(len(rows), FEWEST_ROWS, {target: columns[target]} if wishes.keeps_gaps else columns)
    require_varying(rows[target].to_numpy(), target)

    values = Columns(rows, Learnt(_fills(in_use, rows, target) if wishes.keeps_gaps else {}))
    features, formulas = Encoder(values, codes).features(models or [[plain(name) for name in predictors]])
    for name in predictors:
        columns[name] = _described(columns[name], name, values, wishes.keeps_gaps)
    categories = {name: in_use[name].dtype for name in predictors if columns[name].role == "categorical"}
    return Prepared(
        recipe=Recipe(target, columns, features, formulas if models else [], categories, values.learnt),
        table=in_use,
        kept=kept,
        design=evaluate(features, values, target),
        notes=notes,
        spelt_out=[spell_out(terms) for terms in models],
        named_levels=_named_levels(models, in_use),
    )


def with_predictors(prepared: Prepared) -> Prepared:
    """Refuse a table that leaves nothing to choose among."""
    recipe = prepared.recipe
    if not recipe.features and not recipe.formulas:
        why = "; ".join(f"{name!r}: {each.note}" for name, each in recipe.columns.items() if each.role == "ignored")
        raise InputError(f"No column can serve as a predictor. {why}")
    return prepared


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
    counts = {level: rows for level, rows in level_counts(column).items() if rows}
    note = f"{len(counts)} levels, baseline {next(iter(counts))!r}"
    if lone := sum(rows == 1 for rows in counts.values()):
        note += f"; {lone} with one row, scored as the baseline when held out"
    return note


def _literally(table: pd.DataFrame, target: str, codes: bool, gaps: str) -> Prepared:
    require_known("way with gaps", [gaps], ["keep", "drop"])
    clean = from_frame(table, use_index=False)
    wishes = Wishes(target, include=list(clean.columns), keeps_gaps=gaps == "keep")
    return with_predictors(prepare(clean, wishes, codes))


def encode(
    table: pd.DataFrame, target: str, codes: bool = False, standardize: bool = False, gaps: str = "drop"
) -> pd.DataFrame:
    """The rows of a table as numbers, with the index kept and the target last.

    Parameters
    ----------
    table, target
        Every other column becomes a predictor, so drop identifiers first. Text, booleans and
        categories become dummies named ``column.level``, without the first level.
    codes
        Name dummies by the level's number, as in ``column.2``.
    standardize
        Centre each numeric column, the target too, and divide by its n - 1 standard deviation.
    gaps
        ``"drop"`` keeps the complete rows. ``"keep"`` keeps every row that has a target: a category's gap
        becomes a level, and a number's is filled with the mean and flagged in ``column.(missing)``.

    Examples
    --------
    >>> encode(pd.DataFrame({"g": ["a", "b", "a", None], "y": [1, 2, 4, 3]}), "y")
       g.b    y
    0  0.0  1.0
    1  1.0  2.0
    2  0.0  4.0
    """
    prepared = _literally(table, target, codes, gaps)
    return prepared.standardized() if standardize else prepared.design


def factor_groups(table: pd.DataFrame, target: str, codes: bool = False, gaps: str = "drop") -> dict[str, list[str]]:
    """Which columns of ``encode(table, target, codes, gaps=gaps)`` belong to each predictor.

    >>> factor_groups(pd.DataFrame({"g": ["a", "b", "c"], "x": [1, 5, 2], "y": [1, 2, 4]}), "y")
    {'g': ['g.b', 'g.c'], 'x': ['x']}
    """
    return _literally(table, target, codes, gaps).recipe.groups
