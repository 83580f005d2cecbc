"""The table, target and columns that a set of parameters asks for."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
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


@lru_cache(maxsize=1)
def _load(source: str, version: object, **options: Any) -> pd.DataFrame:
    table = load(source, **options)
    return table if table.index.is_unique else table.reset_index(drop=True)


def read(parameters: Parameters) -> pd.DataFrame:
    """The table that the parameters name. A file is read again only if it has changed."""
    file = parameters.file
    version = (file.resolve(), file.stat().st_mtime_ns, file.stat().st_size) if file and file.is_file() else None
    table = _load(
        parameters.data,
        version,
        missing=tuple(parameters.missing),
        decimal=parameters.decimal,
        encoding=parameters.encoding,
        sheet=parameters.sheet,
        delimiter=parameters.delimiter,
        categorical=tuple(parameters.categorical),
    )
    return table.copy(deep=False)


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
