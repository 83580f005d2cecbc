"""Load a named table or a user's file."""

import hashlib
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


def _read(path: Path, encoding: str | None, sheet: str | None, **options: Any) -> pd.DataFrame:
    from r2rmse.data.read import delimited, parquet, r, statistical, workbooks

    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return workbooks.read_workbook(path, sheet, **options)
    readers = {".parquet": parquet.read_parquet, ".pq": parquet.read_parquet, ".rds": r.read_rds}
    readers |= dict.fromkeys(statistical.STATISTICAL, statistical.read_statistical)
    if suffix not in readers:
        return delimited.read_delimited(path, encoding, **options)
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
