"""Text files: CSV, TSV and the like."""

import codecs
import csv
import io
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from bs4.dammit import UnicodeDammit
from pyarrow import csv as arrow_csv

from r2rmse import limits
from r2rmse.data.read.grids import SAMPLE_ROWS, filled_cells, header_row, named_table
from r2rmse.errors import InputError

#: On a tie the earlier one wins: a comma is the likeliest to turn up inside a value.
DELIMITERS = "\t;|,"
SAMPLE_CHARACTERS = 2**22


def _sample(text: str, delimiter: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the number of the line on which it ends."""
    reader = csv.reader(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
    except csv.Error:
        return []


def _regularity(rows: list[tuple[list[str], int]]) -> int:
    """How many rows share the commonest width, if that is more than one."""
    width, count = (Counter(len(row) for row, _ in rows if filled_cells(row)).most_common(1) or [(0, 0)])[0]
    return count if width > 1 else 0


def _cells(text: str, delimiter: str, header_line: int, width: int) -> pd.DataFrame:
    """Everything below the header, as text. A line of another width is an error, unless it is blank."""
    faults: list[Any] = []

    def ragged(row: Any) -> str:
        if not row.text.strip(delimiter + ' \t"\x1a'):
            return "skip"
        faults.append(row)
        return "error"

    names = [str(i) for i in range(width)]
    if f'{delimiter} "' in text[:SAMPLE_CHARACTERS]:  # Arrow takes a quote after a space for part of the value
        text = _requoted(text, delimiter)
    try:
        cells = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(skip_rows=header_line, column_names=names, use_threads=False, block_size=2**24),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=ragged),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        if not faults:
            raise
        opening = faults[0].text.splitlines()[0]
        raise InputError(
            f"Line {text.splitlines().index(opening, header_line) + 1} has {faults[0].actual_columns} fields "
            f"where the header has {width}: {opening[:60]!r}. Mend or delete that line: look for a stray "
            f"{delimiter!r} or quote, or a column that the header does not name."
        ) from None
    limits.require_within(cells.num_rows, limits.ROWS, "rows", "Use a random sample of them.")
    last = cells.column(width - 1)[-1].as_py()
    if "\n" in last and text.count('"') % 2:
        line = text.count("\n", 0, text.rfind('"')) + 1
        raise InputError(f"The quote on line {line}, before {last[:20]!r}, is never closed. Close or delete it.")
    return cells.to_pandas()


def read_delimited(path: Path, encoding: str | None, **options: Any) -> pd.DataFrame:
    """A CSV or TSV file."""
    encodings = [codecs.lookup(encoding).name] if encoding else ["utf-8", "windows-1252"]
    text = UnicodeDammit(path.read_bytes(), user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise InputError("It is not text in a known encoding. Save it as UTF-8 CSV, or give --encoding.")
    samples = {delimiter: _sample(text, delimiter) for delimiter in DELIMITERS}
    delimiter = max(samples, key=lambda each: _regularity(samples[each]))
    rows = [row for row, _ in samples[delimiter]]
    start = header_row(rows)
    header, header_line = samples[delimiter][start]
    body = [row for row in rows[start + 1 :] if filled_cells(row)]
    if not body:
        raise InputError("It has a header but no rows.")
    limits.require_within(len(header), limits.COLUMNS, "columns", "Save only the columns that you need.")
    if all(len(row) == len(header) + 1 and not row[-1].strip() for row in body):
        header = [*header, ""]  # a delimiter ends every row but the header
    elif all(len(row) == len(header) - 1 for row in body) and not header[-1].strip():
        header = header[:-1]  # or the header alone
    cells = _cells(text, delimiter, header_line, len(header))
    return named_table(cells, header, usual=None if delimiter == ";" else ".", **options)


def _requoted(text: str, delimiter: str) -> str:
    out = io.StringIO()
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()
