"""Workbooks as people lay them out."""

import re
import struct
import zipfile

import openpyxl
import pandas as pd
import pytest

from conftest import FAULTS
from r2rmse import InputError, load


def workbook(folder, rows, merges=(), **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for name, value in cells.items():
        book.active[name] = value
    for merge in merges:
        book.active.merge_cells(merge)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts[member] = change(parts[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return path


ROWS = [["a", 1, 2.5], ["b", 3, 4.5], ["c", 5, 6.5]]
TABLE = {"g": ["a", "b", "c"], "x": [1, 3, 5], "y": [2.5, 4.5, 6.5]}


@pytest.mark.parametrize(
    ("head", "merges"),
    [
        ([["Survey"], ["g", "x", "y"]], ["A1:C1"]),
        ([["Survey"], [], ["g", "x", "y"]], ["A1:C2"]),
        ([["g", "Measures"], [None, "x", "y"]], ["A1:A2", "B1:C1"]),
        ([[None, "Measures"], ["g", "x", "y"]], ["B1:C1"]),
        ([["Who", "Measures"], ["g", "x", "y"]], ["B1:C1"]),
        ([["g", "x", "y"], []], ["A1:A2", "B1:B2", "C1:C2"]),
        ([['="Made "&TODAY()'], ["g", "x", "y"]], []),
    ],
)
def test_what_stands_above_the_rows(tmp_path, head, merges):
    assert load(workbook(tmp_path, [*head, *ROWS], merges)).to_dict("list") == TABLE


def test_a_name_that_recurs_takes_its_group(tmp_path):
    rows = [["shop", 2023, None, 2024], [None, "Q1", "Q2", "Q1", "Q2"], *[["a", 1, 2, 3, 4]] * 3]
    table = load(workbook(tmp_path, rows, ["A1:A2", "B1:C1", "D1:E1"]))
    assert list(table) == ["shop", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2"] and len(table) == 3


def test_merged_cells_away_from_the_corner(tmp_path):
    rows = [[], [], *([None, None, *row] for row in [["g", "x", "y"], *ROWS])]
    table = load(workbook(tmp_path, rows, ["C4:C5", "D5:D6"]))
    assert table.to_dict("list") == TABLE | {"g": ["a", "a", "c"], "x": [1, 3, 3]}


def test_a_row_two_cells_tall_is_one_row(tmp_path):
    rows = [["g", "x", "y"], ROWS[0], [], *ROWS[1:]]
    assert load(workbook(tmp_path, rows, ["A2:A3", "B2:B3", "C2:C3"])).to_dict("list") == TABLE


@pytest.mark.parametrize("cell", ["H9", "ZZ20000", "XFD1048576"])
def test_a_note_beside_the_table_is_no_row(tmp_path, cell):
    assert load(workbook(tmp_path, [["g", "x", "y"], *ROWS], **{cell: "checked"})).to_dict("list") == TABLE
    assert load(FAULTS / "far-note.xlsx").shape == (50, 3)


def test_a_hidden_sheet_is_read_only_by_name():
    assert len(load(FAULTS / "hidden-sheet.xlsx", sheet="old")) == 20
    assert not load(FAULTS / "hidden-sheet.xlsx").attrs


def test_error_cells_are_gaps_and_their_rows_are_counted(tmp_path):
    table = load(workbook(tmp_path, [["g", "x", "y"], *ROWS], B2="#DIV/0!", C3="#N/A"))
    assert table.isna().sum().tolist() == [0, 1, 1] and table.x.sum() == 8


@pytest.mark.parametrize("stored", [b"<v />", b"", b"<v>0</v>"])
def test_one_formula_without_its_result(tmp_path, stored):
    path = workbook(tmp_path, [["g", "x", "y"], *ROWS], B3="=B2+2")
    rewritten(path, "xl/worksheets/sheet1.xml", lambda xml: re.sub(rb"<v ?/>|<v></v>", stored, xml))
    with pytest.raises(InputError, match="'B3' were never calculated"):
        load(path)


def test_a_formula_without_its_result_under_prefixed_tags(tmp_path):
    def prefixed(xml):
        return re.sub(rb"<(/?)(?=[a-z])", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x=")

    path = workbook(tmp_path, [["g", "x", "y"], *ROWS], B3="=B2+2")
    with pytest.raises(InputError, match="'B3' were never calculated"):
        load(rewritten(path, "xl/worksheets/sheet1.xml", prefixed))


def test_formulas_with_their_results(tmp_path):
    path = workbook(tmp_path, [["g", "x", "y"], *ROWS], B3="=B2+2", A4='=""')

    def calculated(xml):
        xml = re.sub(rb"<v ?/>|<v></v>", b"<v>3</v>", xml, count=1)
        return xml.replace(b'<c r="A4"', b'<c r="A4" t="str"')

    table = load(rewritten(path, "xl/worksheets/sheet1.xml", calculated))
    assert table.x.tolist() == [1, 3, 5] and table.g.isna().tolist() == [False, False, True]


def test_a_password_is_not_damage(tmp_path):
    path = tmp_path / "t.ods"
    path.write_bytes((FAULTS / "base.ods").read_bytes())
    entry = b'<manifest:file-entry manifest:full-path="x"><manifest:encryption-data/></manifest:file-entry>'
    rewritten(path, "META-INF/manifest.xml", lambda xml: xml.replace(b"</manifest:m", entry + b"</manifest:m"))
    with pytest.raises(InputError, match="protected by a password"):
        load(path)


def write_xlsb(table, path):
    """The least that makes a binary workbook: no library writes one."""

    def record(kind, body=b""):
        number = bytes([kind]) if kind < 128 else bytes([kind % 128 + 128, kind // 128])
        return number + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, len(table), 0, table.shape[1] - 1)) + record(145)
    for number, row in enumerate([list(table), *table.to_numpy()]):
        sheet += record(0, struct.pack("<I", number) + bytes(13))
        for column, value in enumerate(row):
            cell = struct.pack("<II", column, 0)
            is_text = isinstance(value, str)
            sheet += record(6, cell + text(value)) if is_text else record(5, cell + struct.pack("<d", value))
    sheets = record(143) + record(156, struct.pack("<II", 0, 1) + text("rId1") + text("data")) + record(144)
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="rId1" Type="{}/{}" Target="{}"/></Relationships>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", link.format(kinds, "officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/workbook.bin", record(131) + sheets + record(157, bytes(26)) + record(132))
        archive.writestr("xl/_rels/workbook.bin.rels", link.format(kinds, "worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))


def test_a_binary_workbook(tmp_path):
    base = pd.read_csv(FAULTS / "base.csv")
    write_xlsb(base, tmp_path / "t.xlsb")
    pd.testing.assert_frame_equal(load(tmp_path / "t.xlsb"), base)
