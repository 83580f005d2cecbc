"""Rows to predict, as people have them: made to look like the training rows, with a record of what differed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2rmse.data.cells import numberlike
from r2rmse.data.columns import DATE, as_numbers, is_digits, is_number, require_finite
from r2rmse.data.encoding import Prepared
from r2rmse.data.features import Columns
from r2rmse.data.formulas.names import find_level
from r2rmse.data.gaps import fill_for
from r2rmse.data.levels import code_of, level_counts, level_name, level_numbers, with_levels
from r2rmse.data.recipe import Recipe
from r2rmse.errors import InputError, listing, nearest, option
from r2rmse.kernels.arrays import Array

#: A value is far outside the training range if it is beyond it by this share of the range.
FAR = 0.25
#: Other ways to write the levels of a column of true and false.
TRUTHS = {True: ("1", "t", "yes"), False: ("0", "f", "no")}


@dataclass(frozen=True)
class Number:
    """What training saw of a numeric column."""

    mean: float
    low: float
    high: float
    is_date: bool


@dataclass(frozen=True)
class Surprise:
    """Some rows in which a column holds what training never saw: a ``gap``, a new ``level`` or a ``far`` value.

    The ``column`` of a ``computed`` level is a term, such as ``factor(round(x))``.
    """

    kind: str
    column: str
    rows: Array  #: their positions
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Seen:
    """What training saw of the columns that a recipe reads."""

    numbers: dict[str, Number]
    levels: dict[str, list[str]]  #: those that occurred, with the baseline first
    codes: dict[str, dict[str, float]]  #: the number behind each level, where a file had value labels

    @classmethod
    def of(cls, prepared: Prepared, recipe: Recipe) -> Seen:
        """From the rows in use."""
        numbers, levels, codes, rows = {}, {}, {}, prepared.rows
        for name in recipe.predictors:
            column = rows[name]
            if name in recipe.categories:
                counts = level_counts(column)
                levels[name] = [str(level) for level in counts if counts[level]]
                codes[name] = {str(level): level.code for level in counts if code_of(level) is not None}
            else:
                mean = float(fill_for(column))
                values = column.to_numpy()
                low, high = (mean, mean) if np.isnan(values).all() else (np.nanmin(values), np.nanmax(values))
                numbers[name] = Number(mean, float(low), float(high), recipe.columns[name].note.startswith(DATE))
        return cls(numbers, levels, codes)


def _as_training_numbers(column: pd.Series, number: Number) -> pd.Series:
    """Refuse words, and dates in place of numbers or the other way round."""
    if column.array.isna().all():
        return pd.Series(np.nan, column.index, name=column.name)

    def held() -> str:
        return listing(column.dropna().head(1000).unique(), 3)

    if number.is_date and column.dtype.kind != "M":
        raise InputError(f"Column {column.name!r} held dates in training, but here {held()}. Write them as 2024-12-31.")
    if column.dtype.kind == "M" and not number.is_date:
        raise InputError(f"Column {column.name!r} held numbers in training, but here it holds dates.")
    is_coded = isinstance(column.dtype, pd.CategoricalDtype) and level_numbers(column) is not None
    if not (is_number(column) or is_coded or is_digits(column)):
        text = pd.Series(column.dropna().unique(), dtype="str")
        words = text[~numberlike(text)]
        raise InputError(
            f"Column {column.name!r} held numbers in training, but here also {listing(words) or held()}. "
            f"Correct those cells, or name them with {option('missing')}."
        )
    require_finite(column)
    return as_numbers(column)


def _by_value(levels: Iterable[str]) -> dict[float | None, str]:
    """The levels that are numbers, each a different one."""
    numbers = pd.to_numeric(pd.Series({level: level for level in levels}, dtype="str"), errors="coerce").dropna()
    return {value: str(level) for level, value in numbers.drop_duplicates(keep=False).items()}


def _training_levels(column: pd.Series, levels: list[str], codes: dict[str, float]) -> dict[object, str | None]:
    """The level that each value stands for. A spreadsheet may have turned ``007`` into 7, or ``north`` into North."""
    known = set(levels)
    values = list(column.dropna().unique())
    names = [level_name(value) for value in values]
    if known.issuperset(names):  # the usual case
        return dict(zip(values, names))
    found: dict[object, str | None] = {}
    by_value = _by_value(levels)
    by_value |= {code: level for level, code in codes.items() if level in known}
    by_truth = {word: find_level(truth, levels) for truth, words in TRUTHS.items() for word in words}
    numbers = pd.to_numeric(pd.Series(names, dtype="str").str.replace(",", "."), errors="coerce")
    for value, name, number in zip(values, names, numbers):
        by_name = name if name in known else find_level(name, levels)
        found[value] = by_name or by_value.get(number) or by_value.get(code_of(value)) or by_truth.get(name.casefold())
    return found


def _as_training_category(column: pd.Series, recipe: Recipe, seen: Seen) -> tuple[pd.Series, list[Surprise]]:
    """A new level becomes the baseline, and so does a gap unless training had a level for gaps."""
    name = str(column.name)
    dtype, has_level_for_gaps = recipe.categories[name], bool(recipe.columns[name].filled)
    levels = seen.levels[name]
    baseline = levels[0] if levels else None
    found = _training_levels(column, levels, seen.codes[name])
    new = [value for value, level in found.items() if level is None]
    surprises = [Surprise("level", name, np.flatnonzero(column.isin(new)), tuple(map(level_name, new)))] if new else []

    names = {value: level or baseline for value, level in found.items()}
    matched = with_levels(column, {value: level for value, level in names.items() if level is not None})
    matched = matched.cat.set_categories(dtype.categories, ordered=dtype.ordered)
    if matched.hasnans and not has_level_for_gaps:
        surprises.append(Surprise("gap", name, np.flatnonzero(matched.isna())))
        matched = matched.fillna(baseline)
    return matched, surprises


def _new_computed_levels(rows: pd.DataFrame, recipe: Recipe) -> list[Surprise]:
    """Those of the factors that a formula makes from numbers."""
    lookups = [lookup for feature in recipe.features.values() for lookup in feature.lookups if lookup.is_of_factor]
    columns, surprises = Columns(rows, recipe.learnt), []
    for source in dict.fromkeys(lookup.of for lookup in lookups if lookup.of not in recipe.categories):
        if isinstance(source, str):
            term, positions = f"factor({source})", columns.positions(source)
        else:
            term, positions = source.label(codes=False), columns.computed(source)[0]
        surprises.append(Surprise("computed", term, np.flatnonzero(positions < 0)))
    return surprises


def like_training(table: pd.DataFrame, recipe: Recipe, seen: Seen) -> tuple[pd.DataFrame, list[Surprise]]:
    """The columns that a recipe reads, from a tidy table, ready for ``recipe.apply``. No row is lost or moved."""
    if absent := [name for name in recipe.predictors if name not in table.columns]:
        others = [name for name in table.columns if name not in recipe.columns]
        near = nearest(absent[0], others)
        hint = f" Is {absent[0]!r} called {near!r} there?" if near else ""
        raise InputError(f"The model needs {listing(absent, 20)}, which the new rows lack.{hint}")
    columns, surprises = {}, []
    for name in recipe.predictors:
        if name in seen.levels:
            columns[name], found = _as_training_category(table[name], recipe, seen)
            surprises += found
            continue
        number = seen.numbers[name]
        column = _as_training_numbers(table[name], number)
        values, reach = column.to_numpy(), FAR * (number.high - number.low)
        surprises.append(
            Surprise("far", name, np.flatnonzero((values < number.low - reach) | (values > number.high + reach)))
        )
        is_gap = np.isnan(values)
        if is_gap.any() and name not in recipe.learnt.fills:
            surprises.append(Surprise("gap", name, np.flatnonzero(is_gap)))
            column = column.fillna(number.mean)
        columns[name] = column
    rows = pd.DataFrame(columns, table.index, copy=False)
    if len(rows):
        surprises += _new_computed_levels(rows, recipe)
    return rows, [each for each in surprises if len(each.rows)]
