"""Load a named table or a user's file."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from r2rmse import limits
from r2rmse.data import nhanes
from r2rmse.data.read.frames import as_pandas, index_as_columns
from r2rmse.data.read.options import Options, checked_delimiter, checked_encoding
from r2rmse.errors import InputError, listing
from r2rmse.locations import NAMED_TABLES

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
R_FILES = (".rds", ".rdata", ".rda")
STATISTICAL = (".xpt", ".sas7bdat", ".dta", ".sav", ".zsav")
_NAMED = "r2rmse table"


def _read(path: Path, options: Options) -> pd.DataFrame:
    """Each reader is imported only for its own files, since the libraries behind them are slow to load."""
    from r2rmse.data.read.archives import unpacked

    content, suffix = unpacked(path)
    if suffix in WORKBOOKS:
        from r2rmse.data.read.workbooks import read_workbook

        return read_workbook(content, options)
    if suffix in PARQUET:
        from r2rmse.data.read.parquet import read_parquet

        return read_parquet(content, options)
    if suffix in R_FILES:
        from r2rmse.data.read.r import read_r

        return read_r(content, options)
    if suffix in STATISTICAL:
        from r2rmse.data.read.statistical import read_statistical

        return read_statistical(content, suffix, options)
    from r2rmse.data.read.delimited import read_delimited

    return read_delimited(content, options)


def _require_file(path: Path, source: str | Path) -> None:
    if path.is_dir():
        raise InputError(f"{str(source)!r} is a folder. Give the path of one file that holds the table.")
    if not path.is_file():
        raise InputError(f"There is no file {str(source)!r}. Give a path, or one of {listing(NAMED_TABLES)}.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty. Save the table again.")
    limits.require_within(path.stat().st_size, limits.FILE_BYTES, "bytes", "Use a random sample of the rows.")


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
        a CSV, TSV, Excel, Parquet, R, SAS, Stata or SPSS file, which may be compressed.
    missing
        Values that mean missing, besides blanks, ``NA`` and the like. Include ``""`` to keep only blanks.
    decimal, encoding, sheet, delimiter
        Needed only where the file leaves them in doubt. ``sheet`` also picks a data frame of an .RData file.
        ``delimiter`` is one character, ``"tab"`` or ``"space"``.
    categorical
        Columns whose text is to be kept as it is written, so that ``1.1`` and ``1.10`` are two levels.

    Examples
    --------
    >>> load("nhanes-2017").shape
    (5265, 9)
    """
    options = Options(missing, decimal, categorical, checked_encoding(encoding), sheet, checked_delimiter(delimiter))
    return load_with(source, options)


def load_with(source: str | Path, options: Options) -> pd.DataFrame:
    """`load`, with options that have been checked."""
    if source in NAMED_TABLES:
        table = nhanes.nhanes_2017() if source == "nhanes-2017" else nhanes.nhanes_2015()
        table.attrs[_NAMED] = source
        return options.tidy(table) if options.missing or options.copies else table
    path = Path(source).expanduser()
    try:
        _require_file(path, source)
        try:
            return _read(path, options)
        except InputError as error:
            raise InputError(f"Cannot use {path.name}. {error}") from error.__cause__
    except OSError as error:
        raise InputError(f"Cannot open {path.name}: {error.strerror or error}.") from error


def from_frame(
    table: Any,
    missing: Sequence[str] = (),
    decimal: str | None = None,
    categorical: Sequence[str] = (),
    *,
    use_index: bool = True,
) -> pd.DataFrame:
    """A caller's pandas or polars data frame, typed as a file's table would be.

    With ``use_index``, each named level of the index becomes a column.
    """
    frame = as_pandas(table)
    return Options(missing, decimal, categorical).tidy(index_as_columns(frame) if use_index else frame)


def is_named_table(table: Any) -> bool:
    """Whether a data frame is one of the named tables, just as it was loaded."""
    name = table.attrs.get(_NAMED) if isinstance(table, pd.DataFrame) else None
    return name in NAMED_TABLES and table.equals(load(name))


def checksum(source: str) -> str:
    """The SHA-256 of the bytes behind a source."""
    if source == "nhanes-2015":
        return hashlib.sha256("".join(nhanes.CDC_FILES.values()).encode()).hexdigest()
    with (nhanes.BUNDLED if source == "nhanes-2017" else Path(source).expanduser()).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
