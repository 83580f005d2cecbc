"""Text files: CSV, TSV and the like."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from r2rmse import limits
from r2rmse.data.cells import column_name, numberlike
from r2rmse.data.read.archives import Content, all_bytes
from r2rmse.data.read.grids import SAMPLE_ROWS, header_row, named_table
from r2rmse.data.read.options import Options
from r2rmse.data.read.text import decoded
from r2rmse.errors import InputError, option

#: On a tie the earlier one wins: a comma is the likeliest to turn up inside a value.
DELIMITERS = "\t;|,"
SAMPLE_CHARACTERS = 2**22
#: Rows, each with the number of the line on which it ends.
Sample = list[tuple[list[str], int]]

_QUOTED_NAMES_AND_SPACES = re.compile(r'"[^"\r\n]*"(?: "[^"\r\n]*")+ *[\r\n]')
_UNCLOSED = "A quote is opened and never closed. Close or delete it."


def _rows(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _sample(text: str, delimiter: str) -> Sample:
    reader = _rows(text[:SAMPLE_CHARACTERS], delimiter)
    sample = []
    try:
        for row in islice(reader, SAMPLE_ROWS):
            sample.append((row, reader.line_num))
    except csv.Error:  # a quote that is never closed; the rows before it still show the delimiter
        pass
    return sample


def _regularity(sample: Sample) -> int:
    """How many rows share the commonest width, if that is more than one."""
    widths = Counter(len(row) for row, _ in sample if "".join(row).strip())
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return count if width > 1 else 0


def _numeric_length(sample: Sample) -> int:
    """How many characters lie in fields that are numbers."""
    cells = pd.Series([cell.strip() for row, _ in sample for cell in row], dtype="str")
    return int(cells[numberlike(cells)].str.len().sum())


def _find_delimiter(text: str) -> str:
    """The one that gives rows of one width. If several do, it is the one that leaves most as numbers."""
    if _QUOTED_NAMES_AND_SPACES.match(text):  # R's write.table, whose decimal commas would mislead
        return " "
    samples = {delimiter: _sample(text, delimiter) for delimiter in DELIMITERS}
    scores = {delimiter: _regularity(sample) for delimiter, sample in samples.items()}
    best = max(scores.values())
    if not best:  # spaces are too common inside values to compete with the others
        spaced = _sample(_without_padding(text[:SAMPLE_CHARACTERS]), " ")
        if _regularity(spaced) and _numeric_length(spaced):
            return " "
        raise InputError(
            "It does not hold a table: two columns are needed, split by commas, semicolons, tabs, bars or spaces. "
            f"Name any other character with {option('delimiter')}."
        )
    tied = [delimiter for delimiter in DELIMITERS if scores[delimiter] == best]
    return tied[0] if len(tied) == 1 else max(tied, key=lambda each: _numeric_length(samples[each]))


def _without_padding(text: str) -> str:
    """Text that spaces separate, with none at the end of a line, and R's escaped quotes written as CSV's."""
    lines = io.StringIO(text.replace('\\"', '""'), newline=None)
    return "".join(line.rstrip() + "\n" for line in lines)


def _requoted(text: str, delimiter: str, new_delimiter: str) -> str:
    """The same rows without the spaces that pad their fields."""
    out = io.StringIO()
    try:
        csv.writer(out, delimiter=new_delimiter).writerows(_rows(text, delimiter))
    except csv.Error:
        raise InputError(_UNCLOSED) from None
    return out.getvalue()


def _line_number(text: str, row: str, after: int) -> int:
    """The line on which a row begins."""
    opening = re.split(r"[\r\n]", row)[0]
    lines = enumerate(io.StringIO(text, newline=None), 1)
    return next((number for number, line in lines if number > after and line.rstrip("\n") == opening), after + 1)


def _require_closed_quotes(cells: pa.Table, text: str, delimiter: str) -> None:
    """Refuse a stray quote that has drawn the following rows into one cell."""
    if '"' not in text:
        return
    width = cells.num_columns
    last = cells.column(width - 1)[-1].as_py()
    if "\n" in last and text.count('"') % 2:
        line = text.count("\n", 0, text.rfind('"')) + 1
        raise InputError(f"The quote on line {line}, before {last[:20]!r}, is never closed. Close or delete it.")
    if width < 3 or text.count("\n") <= cells.num_rows + 1:
        return
    for place, column in enumerate(cells.columns):
        for cell in column.filter(compute.match_substring(column, "\n")).to_pylist():
            # Swallowed rows bring just the delimiters that they would have had as rows.
            counts = [line.count(delimiter) for line in cell.split("\n")]
            if counts == [width - 1 - place, *[width - 1] * (len(counts) - 2), place]:
                start = max(text.find('"' + cell.partition("\n")[0]), 0)
                line = text.count("\n", 0, start) + 1
                raise InputError(f"The quote on line {line} joins {len(counts)} rows into one. Close or delete it.")


def _cells(text: str, delimiter: str, header_line: int, width: int) -> pd.DataFrame:
    """Everything below the header, as text. A line of another width is an error, unless it is blank."""
    faults: list[Any] = []

    def ragged(row: Any) -> str:
        if not row.text.strip(delimiter + ' \t"\x1a'):
            return "skip"
        faults.append(row)
        return "error"

    names = [str(i) for i in range(width)]
    try:
        cells = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(skip_rows=header_line, column_names=names, use_threads=False, block_size=2**24),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=ragged),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        if not faults:
            raise InputError(_UNCLOSED if "straddl" in str(error) else f"Its rows cannot be split ({error}).") from None
        fault = faults[0]
        raise InputError(
            f"Line {_line_number(text, fault.text, header_line)} has {fault.actual_columns} fields where the "
            f"header has {width}: {fault.text.splitlines()[0][:60]!r}. Mend or delete that line: look for a stray "
            "delimiter or quote, or a column that the header does not name."
        ) from None
    limits.require_within(cells.num_rows, limits.ROWS, "rows", "Use a random sample of them.")
    _require_closed_quotes(cells, text, delimiter)
    return cells.to_pandas()


def _has_row_names(header: list[str], body: list[list[str]], text: str, delimiter: str) -> bool:
    """Whether each row opens with a name that the header has no field for, as R's write.table leaves it.

    A header that lacks its last name, or an unquoted decimal comma, also makes rows one field longer. To take
    those for row names would shift every column, so the file must look like R's in other ways too.
    """
    longer = [row for row in body if len(row) == len(header) + 1]
    firsts = pd.Series([row[0] for row in longer], dtype="str")
    if 2 * len(longer) <= len(body) or not firsts.is_unique or firsts.str.fullmatch(r"-?\d*[.,]\d+|").any():
        return False
    if re.match(r'"[^\r\n]*[\r\n]+"', text):
        return True
    names_the_rows = re.search(r"(?i)(^|[\W_])(id|name|row|no|index)$", header[0].strip())
    return delimiter in "\t " and not names_the_rows


def _one_column(text: str, options: Options) -> pd.DataFrame:
    """Rows to predict, with one predictor. Nothing splits a line, and a blank one is a gap."""
    header, *cells = ["".join(row) for row in _rows(text, "\t")]
    if not cells:
        raise InputError("It has a header but no rows.")
    return named_table(pd.DataFrame({0: cells}, dtype="str"), [header], options)


def read_delimited(content: Content, options: Options) -> pd.DataFrame:
    """A text file of rows and fields."""
    text = written = decoded(all_bytes(content), options.encoding)
    if column_name(text[:1000].partition("\n")[0].strip().strip('"')) in (options.expected or ()):
        return _one_column(text, options)
    delimiter = options.delimiter or _find_delimiter(text)
    # Arrow splits at one ASCII character, and takes a quote after a space for part of the value.
    if delimiter == " ":
        text, delimiter = _requoted(_without_padding(text), " ", "\t"), "\t"
    elif not delimiter.isascii():
        text, delimiter = _requoted(text, delimiter, "\t"), "\t"
    elif f'{delimiter} "' in text[:SAMPLE_CHARACTERS]:
        text = _requoted(text, delimiter, delimiter)

    sample = _sample(text, delimiter)
    rows = [row for row, _ in sample]
    if options.delimiter and not any(len(row) > 1 for row in rows):
        raise InputError(f"No line is split by {options.delimiter!r}. Correct {option('delimiter')}, or leave it out.")
    start = header_row(rows, options.expected)
    header, header_line = sample[start]
    body = [row for row in rows[start + 1 :] if "".join(row).strip()]
    if not body:
        raise InputError(_UNCLOSED if text.count('"') % 2 else "It has a header but no rows.")
    limits.require_within(len(header), limits.COLUMNS, "columns", "Save only the columns that you need.")
    if all(len(row) == len(header) + 1 and not row[-1].strip() for row in body):
        header = [*header, ""]  # a delimiter ends every row but the header
    elif all(len(row) == len(header) - 1 for row in body) and not header[-1].strip():
        header = header[:-1]  # or the header alone
    elif _has_row_names(header, body, written, delimiter):
        header = ["", *header]
    cells = _cells(text, delimiter, header_line, len(header))
    return named_table(cells, header, options, usual=None if delimiter == ";" else ".")
