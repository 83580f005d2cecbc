"""Excel and OpenDocument workbooks."""

import re
import zipfile
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from r2rmse.data.cells import noted
from r2rmse.data.levels import level_name
from r2rmse.data.read import sheet_xml
from r2rmse.data.read.archives import Content, all_bytes, opened, require_small_archive
from r2rmse.data.read.damage import misnamed, parsing
from r2rmse.data.read.grids import SAMPLE_ROWS, filled_cells, header_row, is_words, named_table, row_with
from r2rmse.data.read.options import Options
from r2rmse.errors import InputError, listing, option, require_known

_ZIP, _COMPOUND_FILE = b"PK", b"\xd0\xcf\x11\xe0"
_PROTECTED = "It is protected by a password. Save a copy without one."


@dataclass(frozen=True)
class _Sheet:
    """The rows of a sheet that hold something, and a blank row for each run of empty ones."""

    name: str
    rows: list[list[Any]]
    numbers: list[int]  #: the place of each of those rows in the sheet, from 0
    merges: list[sheet_xml.Range]
    uncalculated: list[str]

    @property
    def holds_a_table(self) -> bool:
        spanning = sum(len(filled_cells(row)) > 1 for row in self.rows[:SAMPLE_ROWS])
        return spanning > 2 or (spanning > 0 and len(self.uncalculated) > 2)


def _open(content: Content) -> CalamineWorkbook:
    with parsing("a workbook"):
        try:
            return CalamineWorkbook.from_object(opened(content) if isinstance(content, bytes) else content)
        except PasswordError:
            raise InputError(_PROTECTED) from None


def _read_sheet(book: CalamineWorkbook, archive: zipfile.ZipFile | None, name: str) -> _Sheet:
    merges, uncalculated = None, []
    with parsing("a workbook"):
        member = sheet_xml.sheet_member(archive, name) if archive else None
        xml = archive.read(member) if archive and member else b""
        if archive and "content.xml" in archive.namelist():
            merges = sheet_xml.opendocument_merges(archive, name)
    if archive and member:
        uncalculated = sheet_xml.uncalculated_cells(archive, xml)
        if smaller := sheet_xml.without_far_notes(archive, member, xml):
            book = CalamineWorkbook.from_filelike(smaller)
    del xml  # it can take as much memory as the table
    with parsing("a workbook"):
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=merges is None)
        except CalamineError as error:
            if "limit exceeded" not in str(error):
                raise
            raise InputError(
                f"The sheet {name!r} spans too many cells. Delete any that lie far from the table, or save it as CSV."
            ) from None
    rows, numbers, after_content = [], [], False
    if sheet.start is not None:
        margin = [""] * sheet.start[1]  # calamine gives rows from the first, but columns from the first in use
        for number, row in enumerate(sheet.iter_rows()):
            has_content = row.count("") < len(row)
            if has_content or after_content:
                rows.append(margin + row)
                numbers.append(number)
            after_content = has_content
    return _Sheet(name, rows, numbers, sheet.merged_cell_ranges if merges is None else merges, uncalculated)


def _fill_merged_rows(sheet: _Sheet) -> None:
    """Repeat the value of a cell that is merged down a column, in each of its rows that holds anything else."""
    for (top, left), (bottom, _) in sheet.merges:
        first, end = bisect_left(sheet.numbers, top), bisect_right(sheet.numbers, bottom)
        if first == end or sheet.numbers[first] != top or left >= len(sheet.rows[first]):
            continue
        for row in sheet.rows[first + 1 : end]:
            if row.count("") < len(row):
                row[left] = sheet.rows[first][left]


def _group_names(sheet: _Sheet, place: int) -> dict[int, str]:
    """For each column, the cell of one row that is merged across it and others."""
    across = [(start, end) for start, end in sheet.merges if start[0] == sheet.numbers[place] and end[1] > start[1]]
    row = sheet.rows[place]
    return {
        column: level_name(row[left])
        for (_, left), (_, right) in across
        for column in range(left, right + 1)
        if left < len(row)
    }


def _header(sheet: _Sheet, options: Options) -> tuple[int, list[str]]:
    """The last row of the header, and the names. A name that recurs takes that of the group above it."""
    start = header_row(sheet.rows[:SAMPLE_ROWS], options.expected)
    while start + 2 < len(sheet.rows):
        below = sheet.rows[start + 1]
        groups = _group_names(sheet, start)
        # Under a group each column has a name of its own. Under a name that is merely wide, only the first is filled.
        has_names_below = bool(groups) and set(groups) <= set(filled_cells(below))
        merged_down = any(top <= sheet.numbers[start] < bottom for (top, _), (bottom, _) in sheet.merges)
        if not (has_names_below and (merged_down or is_words(below))):
            break
        for column in set(filled_cells(sheet.rows[start])) - set(filled_cells(below)):
            below[column] = sheet.rows[start][column]
        start += 1
    names = [level_name(cell).strip() for cell in sheet.rows[start]]
    groups = _group_names(sheet, start - 1) if start else {}
    uses = Counter(names)
    for column, name in enumerate(names):
        if name and uses[name] > 1 and column in groups and len(set(groups.values())) > 1:
            names[column] = f"{groups[column]} {name}"
    return start, names


def _require_calculated(sheet: _Sheet, header: int) -> None:
    """Refuse formulas without results, from the header down. One in a title does no harm."""
    cells = [cell for cell in sheet.uncalculated if int(re.sub(r"\D", "", cell)) > sheet.numbers[header]]
    if cells:
        raise InputError(
            f"The formulas in cells {listing(cells, 3)} were never calculated, so the file holds no values for "
            "them. Open it in Excel or LibreOffice, recalculate, and save it again."
        )


def _cell(value: Any) -> Any:
    """A workbook stores every number as a float. Among words, 3 must not become 3.0."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    return pd.Timestamp(value) if isinstance(value, date) else value


def _column(cells: tuple[Any, ...]) -> pd.Series:
    if set(map(type, cells)) != {float}:
        return pd.Series([_cell(value) for value in cells], dtype=object)
    numbers = np.array(cells)
    is_whole = (numbers == numbers.round()).all() and np.abs(numbers).max() < 2**53
    return pd.Series(numbers.astype(np.int64) if is_whole else numbers)


def _table(sheet: _Sheet, options: Options) -> pd.DataFrame:
    _fill_merged_rows(sheet)
    if sheet.uncalculated and not any(len(filled_cells(row)) > 1 for row in sheet.rows[1:SAMPLE_ROWS]):
        _require_calculated(sheet, 0)
    start, names = _header(sheet, options)
    _require_calculated(sheet, start)
    # A row whose only cells lie to the right of the table is a note.
    width = max(filled_cells(names)) + 1
    body = [row for row in sheet.rows[start + 1 :] if row[:width].count("") < width]
    if not body:
        raise InputError("It has a header but no rows.")
    columns = {place: _column(cells) for place, cells in enumerate(zip(*body))}
    return named_table(pd.DataFrame(columns, copy=False), names, options)


def _archive(content: Content) -> zipfile.ZipFile | None:
    """The zip archive that every workbook is but an .xls."""
    data = all_bytes(content)
    if data.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise InputError(_PROTECTED)
        return None
    if not data.startswith(_ZIP):
        raise misnamed("a workbook")
    with parsing("a workbook"):
        archive = zipfile.ZipFile(opened(data))
    require_small_archive(archive.infolist())
    return archive


def read_workbook(content: Content, options: Options) -> pd.DataFrame:
    """The sheet that was asked for, or else the first visible one that holds a table."""
    archive = _archive(content)
    with _open(content) as book:
        worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = [each.name for each in worksheets]
        if options.sheet:
            require_known("sheet", [options.sheet], names)
            return _table(_read_sheet(book, archive, options.sheet), options)
        visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
        short = []
        for name in visible:
            sheet = _read_sheet(book, archive, name)
            if sheet.holds_a_table or row_with(options.expected, sheet.rows[:SAMPLE_ROWS]) is not None:
                break
            short.append(sheet)
        else:
            if len(names) != 1 or not short:
                raise InputError(
                    f"No visible sheet holds a table. Choose one of {listing(names)} with {option('sheet')}."
                )
    table = _table(sheet, options)
    if len(visible) > 1:
        noted(table, [f"The sheet {name!r} was read, out of {listing(visible)}; {option('sheet')} picks another."])
    return table
