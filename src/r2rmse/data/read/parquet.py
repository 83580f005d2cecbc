"""Parquet files."""

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from r2rmse import limits
from r2rmse.data.cells import require_distinct
from r2rmse.data.read.archives import Content, first_bytes
from r2rmse.data.read.damage import misnamed, parsing
from r2rmse.data.read.frames import index_as_columns
from r2rmse.data.read.options import Options
from r2rmse.errors import InputError


def read_parquet(content: Content, options: Options) -> pd.DataFrame:
    """A Parquet file. An index that pandas saved under a name is a column."""
    signature = first_bytes(content, 4)
    if signature == b"PARE":
        raise InputError("It is encrypted. Save a copy without encryption.")
    if signature != b"PAR1":
        raise misnamed("a Parquet file")
    with parsing("Parquet"):
        file = parquet.ParquetFile(pa.BufferReader(content) if isinstance(content, bytes) else content)
    with file:
        shape = file.metadata
        limits.require_within(shape.num_rows, limits.ROWS, "rows", "Use a random sample of them.")
        limits.require_within(shape.num_rows * shape.num_columns, limits.CELLS, "cells", "Save fewer columns.")
        require_distinct(file.schema_arrow.names)
        with parsing("Parquet"):
            try:
                stored = file.read()
            except pa.ArrowNotImplementedError as error:
                raise InputError(f"It uses a part of Parquet that is not read ({error}). Save it as CSV.") from None
    try:
        table = stored.to_pandas()
    except (TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"It holds a type of column that is not read ({error}). Save it as CSV.") from None
    table.attrs = {}  # pandas saves these too, and notes on some other file would mislead
    return options.tidy(index_as_columns(table))
