"""Load a named table or a user's file."""

import hashlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from r2rmse import limits
from r2rmse.data import nhanes
from r2rmse.data.cells import tidy
from r2rmse.errors import InputError, listing
from r2rmse.locations import NAMED_TABLES

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = {".xpt": "read_xport", ".sas7bdat": "read_sas7bdat", ".dta": "read_dta", ".sav": "read_sav"}


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    shape = parquet.read_metadata(path)
    limits.require_within(shape.num_rows, limits.ROWS, "rows", "Use a random sample of them.")
    limits.require_within(shape.num_rows * shape.num_columns, limits.CELLS, "cells", "Save fewer columns.")
    return pd.read_parquet(path)


def _read_rds(path: Path) -> pd.DataFrame:
    import rdata

    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(days, unit="D").to_numpy(),
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s").to_numpy(),
    }
    with warnings.catch_warnings(action="ignore"):  # about each class of a tibble on the way to data.frame
        table = rdata.read_rds(path, constructor_dict=classes, default_encoding="utf-8")
    if not isinstance(table, pd.DataFrame):
        raise InputError("It holds an R object that is not a data frame. Save as.data.frame(x) instead.")
    return table


def _read_statistical(path: Path) -> pd.DataFrame:
    """SAS, Stata or SPSS. A column whose values are all labelled is a factor, in the order of its codes."""
    import pyreadstat

    table, about = getattr(pyreadstat, STATISTICAL[path.suffix.lower()])(path)
    notes = []
    for name, labels in about.variable_value_labels.items():
        labelled = table[name].dropna().isin(labels)
        if labelled.all():
            levels = dict.fromkeys(label for _, label in sorted(labels.items()))
            table[name] = pd.Categorical(table[name].map(labels), list(levels))
        elif labelled.any():
            shown = listing(f"{code} = {label}" for code, label in labels.items())
            notes.append(f"{name!r} is read as numbers, though some are labelled ({shown}); see --missing.")
    table.attrs["notes"] = notes
    return table


def _read(path: Path, encoding: str | None, sheet: str | None, **options: Any) -> pd.DataFrame:
    from r2rmse.data import grids

    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return grids.read_workbook(path, sheet, **options)
    readers = {".parquet": _read_parquet, ".pq": _read_parquet, ".rds": _read_rds}
    readers |= dict.fromkeys(STATISTICAL, _read_statistical)
    if suffix not in readers:
        return grids.read_delimited(path, encoding, **options)
    raw = readers[suffix](path)
    table = tidy(raw, **options)
    table.attrs = {"notes": raw.attrs["notes"]} if raw.attrs.get("notes") else {}
    return table


def load(
    source: str | Path = NAMED_TABLES[0],
    missing: Sequence[str] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    categorical: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a table.

    Parameters
    ----------
    source
        ``"nhanes-2017"`` (bundled), ``"nhanes-2015"`` (downloaded from CDC on first use), or the path of
        a CSV, TSV, Excel, Parquet, RDS, SAS, Stata or SPSS file.
    missing
        Values that mean missing, besides blanks, ``NA`` and the like. Include ``""`` to keep only blanks.
    decimal, encoding, sheet
        Needed only where the file leaves them in doubt.

    Examples
    --------
    >>> load("nhanes-2017").shape
    (5265, 9)
    """
    missing = [missing] if isinstance(missing, str) else missing
    if source in NAMED_TABLES:
        table = nhanes.nhanes_2017() if source == "nhanes-2017" else nhanes.nhanes_2015()
        return tidy(table, missing) if missing else table
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {str(source)!r}. Give a path, or one of {listing(NAMED_TABLES)}.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Save the table again.")
    limits.require_within(path.stat().st_size, limits.FILE_BYTES, "bytes", "Use a random sample of the rows.")
    try:
        return _read(path, encoding, sheet, missing=missing, decimal=decimal)
    except InputError as error:
        raise InputError(f"Cannot use {path.name}. {error}") from None
    except Exception as error:  # each reader has its own ways of failing on a damaged file
        raise InputError(
            f"Cannot read {path.name} ({type(error).__name__}: {error}). It may be corrupt, or not of the "
            "format that its name suggests. Save it again, for example as CSV."
        ) from error


def from_frame(
    table: pd.DataFrame, missing: Sequence[str] = (), decimal: str | None = None, categorical: Sequence[str] = ()
) -> pd.DataFrame:
    """A caller's data frame, typed as a file's table would be."""
    clean = tidy(table, missing, decimal)
    clean.attrs = table.attrs
    return clean


def checksum(source: str) -> str:
    """The SHA-256 of the bytes behind a source."""
    if source == "nhanes-2015":
        return hashlib.sha256("".join(nhanes.CDC_FILES.values()).encode()).hexdigest()
    with (nhanes.BUNDLED if source == "nhanes-2017" else Path(source).expanduser()).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
