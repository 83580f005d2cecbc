"""Data frames saved by R."""

import warnings
from pathlib import Path

import pandas as pd

from r2rmse.errors import InputError


def read_rds(path: Path) -> pd.DataFrame:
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
