"""What a workbook's XML says and calamine does not: uncalculated formulas, far notes, OpenDocument merges."""

import io
import re
import zipfile
from collections import Counter
from xml.etree import ElementTree

from r2rmse.data.read.damage import parsing

#: The first and the last cell of a merged range, each as a row and a column from 0.
Range = tuple[tuple[int, int], tuple[int, int]]

_CELL = re.compile(rb'<c r="([A-Z]+)\d+"[^>]*(?<!/)>.*?</c>', re.DOTALL)
#: A cell's name, its other attributes and its formula's result. Libraries for .NET put x: before each tag.
_FORMULA = re.compile(
    rb'<(?:x:)?c r="([A-Z]+\d+)"([^>]*)>\s*'
    rb"<(?:x:)?f\b(?:[^>]*/>|[^<]*</(?:x:)?f>)\s*"
    rb"(?:<(?:x:)?v\b[^>]*(?<!/)>([^<]*))?"
)
_SPARSE_CELLS = 1_000_000
_FAR_COLUMNS = 50
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def sheet_member(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The file inside an .xlsx or .xlsm workbook that holds a sheet. None for the other formats."""
    members = set(archive.namelist())
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= members:
        return None
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {each.get("Id"): each.get("Target", "") for each in links}
    for each in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in each.items() if key.endswith("}id")), None)
        target = targets.get(link, "")
        member = target[1:] if target.startswith("/") else f"xl/{target}"
        if each.get("name") == sheet and member in members:
            return member
    return None


def uncalculated_cells(archive: zipfile.ZipFile, xml: bytes) -> list[str]:
    """The cells of a sheet, such as B2, that hold a formula but not its result."""
    if b"</f>" not in xml and b"</x:f>" not in xml:
        return []
    formulas = _FORMULA.findall(xml)
    # XlsxWriter stores 0 as every result, and asks the spreadsheet to calculate on opening.
    awaits_calculation = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    if awaits_calculation and all(result in (b"", b"0") for _, _, result in formulas):
        return [cell.decode() for cell, _, _ in formulas]
    return [cell.decode() for cell, attributes, result in formulas if not result and b't="str"' not in attributes]


def without_far_notes(archive: zipfile.ZipFile, member: str, xml: bytes) -> io.BytesIO | None:
    """The workbook without a sheet's lone cells far to the right of its table, or None if it has none.

    calamine sets memory aside for the whole rectangle up to the last cell: 450 MB for a note in ZZ20000.
    """
    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096])
    if not corner or _column_number(corner[1]) * int(corner[2]) < max(_SPARSE_CELLS, len(xml)):
        return None
    counts = Counter(_CELL.findall(xml))
    table_edge = max((_column_number(letters) for letters, count in counts.items() if count > 2), default=0)
    far = {letters for letters in counts if _column_number(letters) > table_edge + _FAR_COLUMNS}
    if not far:
        return None
    near = _CELL.sub(lambda cell: b"" if cell[1] in far else cell[0], xml)
    workbook = io.BytesIO()
    with parsing("a workbook"), zipfile.ZipFile(workbook, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, near if name == member else archive.read(name))
    workbook.seek(0)
    return workbook


def opendocument_merges(archive: zipfile.ZipFile, sheet: str) -> list[Range]:
    """The merged ranges of a sheet of an .ods workbook."""
    xml = archive.read("content.xml")
    if b"number-rows-spanned" not in xml and b"number-columns-spanned" not in xml:
        return []
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    table = next(each for each in tables if each.get(f"{_TABLE}name") == sheet)
    merges, top = [], 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            height = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
            width = int(cell.get(f"{_TABLE}number-columns-spanned", 1))
            if height * width > 1:
                merges.append(((top, left), (top + height - 1, left + width - 1)))
            left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{_TABLE}number-rows-repeated", 1))
    return merges
