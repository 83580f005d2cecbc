"""Parquet files."""

from pathlib import Path

import pandas as pd

from r2rmse import limits


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    shape = parquet.read_metadata(path)
    limits.require_within(shape.num_rows, limits.ROWS, "rows", "Use a random sample of them.")
    limits.require_within(shape.num_rows * shape.num_columns, limits.CELLS, "cells", "Save fewer columns.")
    return pd.read_parquet(path)
