"""The table, target and columns that a set of parameters asks for."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from r2rmse.data import nhanes
from r2rmse.data.cells import column_name
from r2rmse.data.columns import resolve
from r2rmse.data.encoding import Prepared, prepare
from r2rmse.data.formulas import Names, columns_named
from r2rmse.data.roles import Wishes
from r2rmse.data.sources import load
from r2rmse.errors import InputError, option, require_known
from r2rmse.kernels.arrays import Array
from r2rmse.parameters import Parameters


def about_table(parameters: Parameters) -> dict[str, Any]:
    """What the codebook says of a named table; nothing for a user's file."""
    return {} if parameters.file else nhanes.codebook()["tables"][parameters.data]


def target_of(parameters: Parameters) -> str:
    """The target that was given, or that of the named table."""
    target = parameters.target or about_table(parameters).get("target")
    if target is None:
        raise InputError(f"Name the column to predict with {option('target')}.")
    return target


def unit_of(parameters: Parameters) -> str | None:
    """The target's unit, if it is known."""
    known = {} if parameters.file else nhanes.codebook()["columns"]
    return parameters.unit or known.get(target_of(parameters), {}).get("unit")


def read(parameters: Parameters) -> pd.DataFrame:
    """The table that the parameters name."""
    table = load(
        parameters.data,
        missing=parameters.missing,
        decimal=parameters.decimal,
        encoding=parameters.encoding,
        sheet=parameters.sheet,
        delimiter=parameters.delimiter,
        categorical=parameters.categorical,
    )
    return table if table.index.is_unique else table.reset_index(drop=True)


def named_predictors(parameters: Parameters, table: pd.DataFrame) -> set[str]:
    """The columns that the user insists on, by ``include`` or by name in a formula."""
    names = Names(table, resolve(parameters.categorical, table.columns), parameters.keeps_gaps)
    named = set(resolve(parameters.include, table.columns))
    for text in parameters.formula:
        with suppress(InputError):  # a bad formula is reported when the table is prepared
            named |= columns_named(text, names)
    return named


def prepared_for(
    parameters: Parameters,
    table: pd.DataFrame,
    codes: bool,
    set_aside: Mapping[str, str] = {},
    usable: Array | None = None,
) -> Prepared:
    """Apply the parameters that concern columns."""
    target, exclude = column_name(target_of(parameters)), parameters.exclude
    if parameters.columns:
        listed = resolve(parameters.columns, table.columns)
        require_known("column", listed, table.columns)
        exclude = [*exclude, *table.columns.difference([*listed, target])]
    wishes = Wishes(
        target=target,
        exclude=exclude,
        include=parameters.include,
        categorical=parameters.categorical,
        formula=parameters.formula,
        keeps_gaps=parameters.keeps_gaps,
        set_aside=set_aside,
    )
    return prepare(table, wishes, codes, usable)
