"""The table, target and columns that a set of parameters asks for."""

from functools import lru_cache
from typing import Any

import pandas as pd

from r2rmse.data import nhanes
from r2rmse.data.cells import column_name
from r2rmse.data.columns import resolve
from r2rmse.data.encoding import Prepared, prepare
from r2rmse.data.sources import load
from r2rmse.errors import InputError, option, require_known
from r2rmse.parameters import PREPARING, Parameters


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


def prepared_for(parameters: Parameters, table: pd.DataFrame, codes: bool) -> Prepared:
    """Apply the parameters that concern columns."""
    options = {name: getattr(parameters, name) for name in PREPARING} | {"target": target_of(parameters)}
    if parameters.columns:
        listed = resolve(parameters.columns, table.columns)
        require_known("column", listed, table.columns)
        others = table.columns.difference([*listed, column_name(options["target"])])
        options["exclude"] = [*parameters.exclude, *others]
    return prepare(table, **options, codes=codes)
