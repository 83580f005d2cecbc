"""Open a study. A process that has just had the same table does not read or encode it again."""

from collections.abc import Hashable
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from r2rmse import limits
from r2rmse.analysis.shelf import Shelf
from r2rmse.analysis.study import Study
from r2rmse.data.requested import read
from r2rmse.data.sources import checksum
from r2rmse.parameters import PREPARING, READING, Parameters

_LATEST = Shelf()


def _contents(parameters: Parameters) -> Hashable:
    """A file's time and size can both survive an edit, so its bytes decide."""
    file = parameters.file
    with suppress(OSError):
        if file is None or (file.is_file() and file.stat().st_size <= limits.FILE_BYTES):
            return checksum(parameters.data)
    return object()  # like no other, so the file is read, and the reader says what is wrong


def _take_in(parameters: Parameters) -> tuple[pd.DataFrame, Shelf]:
    study = Study(parameters, read(parameters))
    source, shelf = study.as_read.sharing(study.source), study.shelf
    del study
    pa.default_memory_pool().release_unused()  # Arrow would keep the memory of the columns as they were read
    return source, shelf


def opened(parameters: Parameters, standardize: bool = True) -> Study:
    """A study of the table that the parameters name. Nothing that is done to it reaches a later one."""
    key = _contents(parameters), parameters.model_dump_json(include={*READING, *PREPARING})
    source, shelf = _LATEST.get("table", key, lambda: _take_in(parameters))
    return Study(parameters, source.copy(deep=False), standardize, shelf)


def forget() -> None:
    """Free the memory of the latest table."""
    _LATEST.clear("table")
