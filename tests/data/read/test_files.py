"""Files as people save them."""

import csv

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from r2rmse import InputError, limits, load


def lines(change):
    return lambda table: "\n".join(change(table.to_csv(index=False).splitlines())).encode()


SAVED = {
    "tabs": lambda t: t.to_csv(index=False, sep="\t").encode(),
    "bars": lambda t: t.to_csv(index=False, sep="|").encode(),
    "decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "quoted decimal commas": lambda t: t.to_csv(index=False, decimal=",").encode(),
    "BOM and CRLF": lambda t: t.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"),
    "old Mac": lambda t: t.to_csv(index=False, lineterminator="\r").encode(),
    "UTF-16": lambda t: t.to_csv(index=False, sep="\t").encode("utf-16"),
    "all quoted": lambda t: t.to_csv(index=False, quoting=csv.QUOTE_ALL).encode(),
    "spaces before quotes": lambda t: t.to_csv(index=False, quoting=csv.QUOTE_ALL).replace(",", ", ").encode(),
    "titles": lines(lambda rows: ["Survey, spring wave", "", *rows]),
    "padded titles": lines(lambda rows: ["Survey,,,", "Exported,2024-05-01,,", ",,,", *rows]),
    "sep line": lines(lambda rows: ["sep=,", *rows]),
    "empty rows": lines(lambda rows: ["", *rows[:5], "", ",,,", "  ", *rows[5:], ",,,", ""]),
    "stray spaces": lines(lambda rows: [row.replace(",", " , ") for row in rows]),
    "empty columns": lines(lambda rows: [f",{row},," for row in rows]),
    "trailing delimiter": lines(lambda rows: [rows[0], *(row + "," for row in rows[1:])]),
}


@pytest.mark.parametrize("style", SAVED)
def test_text_files_read_as_the_clean_table(small, tmp_path, style):
    (tmp_path / "t.csv").write_bytes(SAVED[style](small))
    pd.testing.assert_frame_equal(load(tmp_path / "t.csv"), small)


WRITERS = {
    "xlsx": lambda t, path: t.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": lambda t, path: t.to_parquet(path),
    "dta": lambda t, path: t.to_stata(path, write_index=False, version=118),
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
    "rds": lambda t, path: rdata.write_rds(path, t.astype({"g": object})),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats_and_their_damaged_copies(small, tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    WRITERS[suffix](small, path)
    pd.testing.assert_frame_equal(load(path).reset_index(drop=True), small)
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match=f"t.{suffix}"):
        load(path)


@pytest.mark.parametrize("suffix", ["rds", "parquet", "dta"])
def test_factor_order_is_kept(small, tmp_path, suffix):
    levels, path = ["Wien", "Graz", "Köln"], tmp_path / f"t.{suffix}"
    small["g"] = pd.Categorical(small.g, pd.Index(levels, dtype=object))
    rdata.write_rds(path, small) if suffix == "rds" else WRITERS[suffix](small, path)
    assert list(load(path).g.cat.categories) == levels
    assert load(path).g.tolist() == small.g.tolist()


def test_a_workbook_with_a_cover_sheet(small, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["Notes"]}).to_excel(book, sheet_name="Cover", index=False)
        small.to_excel(book, sheet_name="2023", index=False)
        small[:9].to_excel(book, sheet_name="2024", index=False)
    assert "'2023' was read" in load(tmp_path / "t.xlsx").attrs["notes"][0]
    assert len(load(tmp_path / "t.xlsx", sheet="2024")) == 9


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('x,y\n"1,234",0.5\n"12,000",1\n', {}, [1234, 12000]),
        ("x;y\n1.234;0,5\n12.000;1\n", {}, [1234, 12000]),
        ("x;y\n1,234;1\n12,000;2\n", {"decimal": ","}, [1.234, 12]),
        ("x,y\n1.234,1\n12.000,2\n", {}, [1.234, 12]),
        ('x,y\n"$1,200.50",1\n($3.00),2\n', {}, [1200.5, -3]),
        ("x;y\n1 234,5;1\n−2;2\n", {}, [1234.5, -2]),
        ('x,y\n"1,200.50-",1\n\uff11\uff0e\uff15,2\n', {}, [-1200.5, 1.5]),
        ("x,y\n2-,1\n3,2\n", {}, ["2-", "3"]),
        ("x,y\n?,1\n-200.0,2\n3,3\n", {"missing": ["-200"]}, [np.nan, np.nan, 3]),
        ("x,y\nNA,1\nNone,2\n,3\n", {}, [np.nan, "None", np.nan]),
        ("x,y\nNA,1\nNone,2\n,3\n", {"missing": [""]}, ["NA", "None", np.nan]),
        ("x,y\nKöln,1\nKo\u0308ln,2\n", {}, ["Köln", "Köln"]),
        ('x,y\n"a\nb",1\nc,2\n', {}, ["a\nb", "c"]),
    ],
)
def test_values(tmp_path, text, options, expected):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    pd.testing.assert_series_equal(
        load(tmp_path / "t.csv", **options).x, pd.Series(expected, name="x"), check_dtype=False
    )


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"])
def test_dates_that_can_be_read_in_one_way(tmp_path, style):
    days = pd.date_range("2024-01-02", periods=5, freq="9D", tz="UTC")
    pd.DataFrame({"day": days.strftime(style), "y": 1}).to_csv(tmp_path / "t.csv", index=False)
    assert load(tmp_path / "t.csv").day.tolist() == days.tolist()


def test_a_named_encoding(tmp_path):
    (tmp_path / "t.csv").write_text("город,y\nПш,1\n", encoding="cp1251")
    assert list(load(tmp_path / "t.csv", encoding="cp1251")) == ["город", "y"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"x,y\n", "no rows"),
        (b"just\nwords\n", "two columns"),
        (bytes(range(256)) * 9, "t.csv"),
        (b"x,y,x\n1,2,3\n", "named 'x'"),
        (b"1,2\n3,4\n5,6\n", "header row"),
        (b"x,y\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3 has 3 fields"),
        (b"x,y,z\n1,2,3\n4,5,6\n\n5,6\n", "Line 5 has 2 fields"),
        (b"x,y\n7,2,5\n3,4,5\n", "Line 2 has 3 fields"),
        (b'x,y\n1,a\n2,"b\n3,c\n4,d\n', "line 3"),
        (b"x;y\n1,234;1\n2,500;2\n", "decimal=','"),
        (b"x;y\n1.234;1\n2.500;2\n", "decimal=','"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "t.csv")


@pytest.mark.parametrize("limit", ["ROWS", "FILE_BYTES"])
def test_limits(small, tmp_path, monkeypatch, limit):
    small.to_csv(tmp_path / "t.csv")
    monkeypatch.setattr(limits, limit, 30)
    with pytest.raises(InputError, match="past the limit of 30"):
        load(tmp_path / "t.csv")
