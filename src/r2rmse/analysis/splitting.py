"""Choose how a table's rows are split, and prepare the table for that split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from r2rmse.analysis import evidence
from r2rmse.data import structure
from r2rmse.data.cells import column_name
from r2rmse.data.columns import is_number
from r2rmse.data.copies import copy_groups
from r2rmse.data.encoding import Prepared, with_predictors
from r2rmse.data.requested import named_predictors, prepared_for, target_of
from r2rmse.data.times import required_times
from r2rmse.errors import InputError, listing, option, require_known
from r2rmse.kernels.arrays import Array
from r2rmse.parameters import Parameters
from r2rmse.stats.splits.groups import Groups
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.scheme import Scheme, fewer_folds
from r2rmse.stats.splits.time import Time

#: Each kind of split that goes by a column.
SCHEMES: dict[str, Callable[[pd.Series], Scheme]] = {
    "groups": lambda column: Groups(structure.group_numbers(column)),
    "time": lambda column: Time.of(required_times(column)),
}
#: The correlation of residuals from which `auto` takes each kind.
THRESHOLDS = {"groups": 0.05, "time": 0.2}


@dataclass(frozen=True)
class Split:
    """How the rows in use are parted, and why."""

    kind: str  #: rows, groups or time
    column: str | None
    scheme: Scheme
    is_automatic: bool
    correlation: float | None = None  #: of the residuals, if that is what decided it
    untested: tuple[str, ...] = ()  #: columns that look like groups or time, but that `auto` could not take

    @property
    def units(self) -> int:
        """How many different rows, groups or times there are."""
        return int(self.scheme.units.max()) + 1

    @property
    def copies(self) -> int:
        """How many rows are held with an earlier one because they are copies of it."""
        return len(self.scheme.units) - self.units if self.kind == "rows" else 0

    @property
    def is_shuffled(self) -> bool:
        """Whether every row stands alone."""
        return isinstance(self.scheme, Rows)

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters that make this split again without looking at any other column."""
        return {"split": "auto" if self.copies else self.kind, "split_by": self.column}

    def stand_in(self, prepared: Prepared) -> dict[str, Array]:
        """The split's column as plain numbers, unless it is a predictor. They give the same split, and name nobody."""
        if self.column is None or self.column in prepared.table:
            return {}
        numbers = np.full(len(prepared.table), np.nan)
        numbers[prepared.kept] = self.scheme.units + 1
        return {self.column: numbers}


def require_folds(split: Split, scheme: Scheme, folds: int, where: str = "") -> None:
    """Refuse more folds than there are groups or times in some of a split's rows, and name the column."""
    if folds <= scheme.most_folds or split.is_shuffled:
        return
    units = int(scheme.units.max()) + 1
    if split.copies:
        cause = f"The {len(scheme.units):,} rows{where} are copies of only {units:,} different ones, too few"
    else:
        noun = "groups" if split.kind == "groups" else "times"
        cause = f"Too few {noun}: {split.column!r} has {units:,}{where}, which is not enough"
    remedy = fewer_folds(scheme)
    raise InputError(f"{cause} for {folds:,} folds. {remedy}, or shuffle with {option('split', 'rows')}.")


def folds_for(parameters: Parameters, split: Split, scheme: Scheme) -> int:
    """The folds that were asked for. Where neither they nor the split were, as many as the groups or times allow."""
    if split.is_automatic and split.column and "folds" not in parameters.model_fields_set:
        return max(2, min(parameters.folds, scheme.most_folds))
    return parameters.folds


def _names_of_groups(name: str, parameters: Parameters, table: pd.DataFrame) -> dict[str, str]:
    """The column and any others that only say the same, each with the reason for setting it aside."""
    spoken_for = {column_name(target_of(parameters)), *named_predictors(parameters, table)}
    twins = structure.other_names_for(table, name, [other for other in table.columns if other not in spoken_for])
    return dict.fromkeys([name, *twins], "it names the groups")


def _prepared_by(kind: str, name: str, parameters: Parameters, table: pd.DataFrame, codes: bool) -> Prepared:
    """No model can use the names of groups that it has not seen, nor those of times that are yet to come."""
    if kind == "groups":
        return prepared_for(parameters, table, codes, _names_of_groups(name, parameters, table))
    is_known = np.isfinite(required_times(table[name]))
    set_aside = {} if is_number(table[name]) else {name: "it puts the rows in order"}
    return prepared_for(parameters, table, codes, set_aside, usable=is_known)


def _scheme_of(kind: str, column: pd.Series, prepared: Prepared) -> Scheme:
    return SCHEMES[kind](column[prepared.kept])


def _kind_of(column: pd.Series) -> str:
    """The split that a column stands for, when only the column was given."""
    if structure.looks_like_time(column):
        return "time"
    if column.dropna().is_unique:
        raise InputError(
            f"No value of {column.name!r} repeats, so it makes no groups. "
            f"If it tells the time, give {option('split', 'time')}."
        )
    return "groups"


def _asked_for(parameters: Parameters, table: pd.DataFrame, target: str) -> tuple[str, str]:
    """The kind and the column, when the user has given one of them or both."""
    kind: str = parameters.split
    if parameters.split_by is not None:
        name = column_name(parameters.split_by)
        require_known("column", [name], table.columns)
        if name == target:
            raise InputError(f"The target {name!r} cannot also split the rows. Change {option('split_by')}.")
        if kind == "auto":
            kind = _kind_of(table[name])
        return kind, name
    found = structure.group_columns(table, target) if kind == "groups" else structure.time_columns(table, target)
    if len(found) != 1:
        doubt = f"It could be any of {listing(found)}." if found else "None looks like it."
        raise InputError(f"Name the column that holds the {kind} with {option('split_by')}. {doubt}")
    return kind, found[0]


def _strongest(kind: str, names: list[str], table: pd.DataFrame, prepared: Prepared) -> tuple[str, float] | None:
    """The column through which the residuals correlate most, if they do so enough."""
    measure = evidence.of_groups if kind == "groups" else evidence.of_time
    values = prepared.design.to_numpy().T
    found = {name: measure(table[name][prepared.kept], values) for name in names}
    clear = [name for name in names if found[name] >= THRESHOLDS[kind]]
    if not clear:
        return None
    if kind == "time":  # a date tells more times apart than its year does
        name = max(clear, key=lambda name: table[name].nunique())
    else:
        name = max(clear, key=lambda name: round(found[name], 9))
    return name, found[name]


def _automatic(parameters: Parameters, table: pd.DataFrame, codes: bool, target: str) -> tuple[Prepared, Split]:
    """Groups if the table shows them, or else time, or else shuffled rows with their copies."""
    insisted_on = named_predictors(parameters, table)
    like_groups = structure.group_columns(table, target)
    like_time = structure.time_columns(table, target)
    groups = [name for name in like_groups if name not in insisted_on and name not in like_time]
    times = [name for name in like_time if structure.can_order_rows(table[name])]
    times = [name for name in times if name not in insisted_on or is_number(table[name])]
    untested = tuple(dict.fromkeys(name for name in [*like_groups, *like_time] if name not in [*groups, *times]))

    # Residuals can show the effect of a column of labels only while it is out of the model.
    labels = [*groups, *(name for name in times if not is_number(table[name]))]
    prepared = prepared_for(parameters, table, codes, dict.fromkeys(labels, "it names the groups"))
    for kind, names in {"groups": groups, "time": times}.items():
        if found := _strongest(kind, names, table, prepared):
            name, correlation = found
            if kind == "groups":
                is_ready = labels == list(_names_of_groups(name, parameters, table))
            else:
                is_ready = not labels and not table[name].hasnans
            if not is_ready:
                prepared = _prepared_by(kind, name, parameters, table, codes)
            return prepared, Split(kind, name, _scheme_of(kind, table[name], prepared), True, correlation)

    if labels:
        prepared = prepared_for(parameters, table, codes)
    copies = copy_groups(prepared.rows, target)
    scheme = Rows(len(prepared.design)) if copies is None else Groups(copies)
    return prepared, Split("rows", None, scheme, True, untested=untested)


def _chosen(parameters: Parameters, table: pd.DataFrame, codes: bool) -> tuple[Prepared, Split]:
    target = column_name(target_of(parameters))
    if parameters.split == "rows":
        if parameters.split_by is not None:
            raise InputError(f"{option('split', 'rows')} goes by no column. Drop it or {option('split_by')}.")
        prepared = prepared_for(parameters, table, codes)
        return prepared, Split("rows", None, Rows(len(prepared.design)), False)
    if parameters.split == "auto" and parameters.split_by is None:
        return _automatic(parameters, table, codes, target)
    kind, name = _asked_for(parameters, table, target)
    prepared = _prepared_by(kind, name, parameters, table, codes)
    return prepared, Split(kind, name, _scheme_of(kind, table[name], prepared), False)


def split_table(parameters: Parameters, table: pd.DataFrame, codes: bool) -> tuple[Prepared, Split]:
    """The table made ready for modelling, and the split of its rows."""
    prepared, split = _chosen(parameters, table, codes)
    return with_predictors(prepared), split
