"""What the text of a table means: its delimiter and encoding, its codes, levels, dates and totals."""

import json

import numpy as np
import pandas as pd
import pytest

from conftest import FAULTS
from r2rmse import InputError, compare, encode, load


@pytest.fixture
def base():
    return pd.read_csv(FAULTS / "base.csv")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(("given", "used"), [("tab", "\t"), ("\\t", "\t"), ("space", " "), (":", ":"), ("¦", "¦")])
def test_a_given_delimiter(base, read, given, used):
    table = base.rename(columns={"a": "a,b"}).replace({"p": "p,1", "q": "q,1", "r": "r,1 2"})
    pd.testing.assert_frame_equal(read(table.to_csv(index=False, sep=used), delimiter=given), table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimiter": "::"}, "`delimiter` cannot be '::'"),
        ({"delimiter": ""}, "one character"),
        ({"delimiter": ";"}, "No line is split by ';'"),
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
        ({"encoding": "base64"}, "no encoding 'base64'"),
        ({"encoding": "utf-8"}, "Line 3 is not valid utf-8"),
    ],
)
def test_options_that_do_not_fit(read, options, message):
    with pytest.raises(InputError, match=message):
        read(b"g,y\nBern,1\nGen\xe8ve,2\n", **options)


def test_a_given_encoding_is_obeyed(read):
    assert read("g,y\né,1\n", encoding="latin1").g[0] == "Ã©"
    assert list(read("\ufeffg,y\né,1\n", encoding="utf-8")) == ["g", "y"]


def test_windows_text_that_is_utf8_by_chance(read):
    assert read("g,y\n«\xa0café\xa0»,1\n".encode("cp1252")).g[0] == "«\xa0café\xa0»"


@pytest.mark.parametrize(
    "text",
    [
        '"g" "y"\n"1" "a b" 1,5\n"2" "c" 2,5\n"3" "c" 3,5\n',
        '"g","y"\n"Fiat","a b",1.5\n"Ford","c",2.5\n"Opel","c",3.5\n',
        "g\ty\nr7\ta b\t1.5\nr3\tc\t2.5\nr9\tc\t3.5\n",
        '  g      y\n"a b"  1.5 \n  c    2.5\n\n  c    3.5\n',
        "p|q,g,y\n1|2,a b,1.5\n3|4,c,2.5\n5|6,c,3.5\n",
        "Who,,Outcome\nn,g,y\n4,a b,1.5\n2,c,2.5\n7,c,3.5\n",
    ],
)
def test_layouts(read, text):
    assert read(text)[["g", "y"]].to_dict("list") == {"g": ["a b", "c", "c"], "y": [1.5, 2.5, 3.5]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\tx\n1\t2\t3\n2\t4\t5\n", "Line 2 has 3 fields"),
        ("w\tx\n1.5\t2\t3\n2.5\t4\t5\n", "Line 2 has 3 fields"),
        ('x,g,y\n1,a,2\n2,"b,3\n3,c,4\n4,"d,5\n5,e,6\n', "line 3 joins 3 rows"),
    ],
)
def test_no_column_is_shifted_and_no_row_swallowed(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"])
def test_spreadsheet_errors_are_gaps(read, error):
    assert read(f"x,y\n{error},1\n2,2\n").x.fillna(-1).tolist() == [-1, 2]


@pytest.mark.parametrize("names", ["a", "b,a"])
def test_codes_named_categorical_stay_as_written(cli, names):
    path = FAULTS / "section-codes.csv"
    _, printed, _ = cli(
        "compare", "--data", path, "--target", "y", "--formula", ".", "--categorical", names, "--format", "json"
    )
    assert round(json.loads(printed)["formulas"][0]["r2"], 5) == 0.89104
    assert list(encode(load(path, categorical=[names]), "y"))[2:4] == ["a.1.10", "a.1.2"]


def test_categorical_numbers_keep_their_order_and_gaps(read):
    column = read("g,y\n10,1\n9.0,2\n9,3\n-200.0,4\n?,5\n", categorical="g", missing="-200").g
    assert list(column.cat.categories) == ["9", "10"] and column.count() == 3


def test_a_row_of_units_is_named(read):
    with pytest.raises(InputError, match="'kg' in the first row"):
        encode(read("x,y\nm,kg\n1,2\n3,5\n4,4\n"), "y")


@pytest.mark.parametrize("text", [",g,y\nFiat,a,?\nFord,b,2\nOpel,b,3\n", "g,,y\na,b,NA\nc,d,2\ne,f,3\n"])
def test_a_first_row_of_words_is_data(read, text):
    assert len(read(text).y) == 3


def test_leading_zeros(read):
    table = read("zip,typo,y\n00501,05,01\n10001,7,12\n,34,03\n00501,0,05\n")
    assert list(table.zip.cat.categories) == ["00501", "10001"] and table.typo.tolist() == [5, 7, 34, 0]
    assert encode(table, "y").y.tolist() == [1, 12, 5]


def test_many_codes_with_leading_zeros():
    codes = [f"{i * 7 % 601:04}" for i in range(600)]
    table = pd.DataFrame({"parcel": codes, "x": np.sin(range(600)), "y": codes[::-1]})
    assert compare(table, "y", repeats=1).to_dict()["columns"] == {"parcel": "ignored", "x": "numeric", "y": "target"}


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_levels_that_differ_by_case_or_width_are_one(base, dtype):
    table = base.replace({"p": "North"})
    table.loc[:2, "a"] = ["NORTH", "north", "\uff2eorth"]
    table = table.astype({"a": dtype})
    result = compare(table, "y", ".")
    assert round(result.leaderboard.r2[0], 5) == 0.89104 and any("case or width" in note for note in result.notes)
    assert list(encode(table, "y")) == ["x", "z", "a.q", "a.r", "b.v", "y"]


def test_case_can_be_kept(read):
    table = read("g,y\nAA,1\nAa,2\naa,4\n", categorical=["g"])
    assert list(encode(table, "y")) == ["g.Aa", "g.aa", "y"]


@pytest.mark.parametrize("style", ["%d.%m.%Y", "%m/%d/%Y", "%d-%m-%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d%b%Y", "%Y.%m.%d"])
def test_dates_whose_column_settles_the_order(read, style):
    days = pd.date_range("2024-01-02", periods=5, freq="9D", tz="UTC")
    table = read(pd.DataFrame({"day": [*days.strftime(style), None], "y": 1}).to_csv(index=False))
    assert table.day.dropna().tolist() == days.tolist()


@pytest.mark.parametrize("days", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024"], ["31/02/2024"]])
def test_dates_in_doubt_stay_text(read, days):
    assert read(pd.DataFrame({"day": days, "y": 1}).to_csv(index=False)).day.tolist() == days


def test_closing_totals_are_named():
    with pytest.raises(InputError, match=r"rows 61, 62 \('Total', 'Average'\)"):
        compare(load(FAULTS / "total-and-average.xlsx"), "y", "x + z")


def summary(table, how, label):
    return table[["x", "z", "y"]].agg([how]).round(2).assign(a=label)


@pytest.mark.parametrize(
    ("parts", "rows"),
    [
        (lambda t: [t, summary(t, "mean", "Average")], "row 61 "),
        (lambda t: [t, summary(t, "mean", "Mean"), summary(t, "std", "Std. dev.")], "rows 61, 62 "),
        (lambda t: [summary(t, "sum", "TOTAL"), t], "row 1 "),
        (lambda t: [t[:20], summary(t[:20], "sum", "p Total"), t[20:], summary(t[20:], "sum", "Subtotal")], "21, 62 "),
        (lambda t: [t, summary(t, "sum", "All"), summary(t, "mean", "Typical")], "rows 61, 62 "),
        (lambda t: [t, t[["x", "z", "y"]].agg(["mean"])], "row 61 "),
        (lambda t: [t.replace({"p": "Average"}), summary(t, "mean", "Mean")], "row 61 "),
    ],
)
def test_summary_rows_are_never_data(base, parts, rows):
    with pytest.raises(InputError, match=rows):
        compare(pd.concat(parts(base)), "y", "x + z")


def test_a_total_that_gaps_leave_out_does_no_harm(base):
    assert compare(pd.concat([base, summary(base, "sum", "Total")]), "y", ".").rows_used == 60


@pytest.mark.parametrize("seed", range(20))
def test_levels_may_be_called_average_or_total(seed):
    rng = np.random.default_rng(seed)
    grade = rng.integers(3, size=30)
    table = pd.DataFrame({"g": np.array(["Minimum", "Average", "Total"])[grade], "y": grade + rng.integers(2, size=30)})
    assert len(encode(table, "y")) == 30


def test_a_series_that_doubles_is_no_total():
    table = pd.DataFrame({"x": 2.0 ** np.arange(30), "y": 3 * 2.0 ** np.arange(30) + np.arange(30) % 3})
    assert len(encode(table, "y")) == 30
