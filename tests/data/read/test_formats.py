"""Files as R, Stata, SPSS, SAS and pandas write them, packed or not."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

from conftest import FAULTS
from r2rmse import InputError, compare, encode, limits, load
from r2rmse.notebook import open_study

BASE, WITH_GAPS = (60, 0.89104), (55, 0.89055)


def answer(table, formula=".", **options):
    result = compare(table, "y", formula, repeats=1, **options)
    return result.rows_used, round(result.leaderboard.r2[0], 5)


def values(column):
    return [None if pd.isna(each) else each for each in column]


@pytest.fixture
def base():
    return pd.read_csv(FAULTS / "base.csv")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("integer64-target.rds", BASE),
        ("integer64-gaps.rds", WITH_GAPS),
        ("labelled.rds", WITH_GAPS),
        ("scaled-column.rds", BASE),
        ("ascii.rds", BASE),
        ("one-frame.RData", BASE),
        ("shared-label.dta", BASE),
        ("labelled-target.sav", (60, 0.55857)),
        ("base.sas7bdat", BASE),
        ("indexed.parquet", (60, 0.73722)),
        ("leading-zeros.csv", BASE),
        ("write-table.txt", BASE),
        ("write-table.tsv", BASE),
        ("merged.xlsx", BASE),
        ("merged.xls", BASE),
        ("merged.ods", BASE),
        ("hidden-sheet.xlsx", (60, 0.73695)),
        ("hidden-sheet.xls", (60, 0.73695)),
        ("hidden-sheet.ods", (60, 0.73695)),
        ("base.xls", BASE),
        ("base.xlsm", BASE),
        ("base.ods", BASE),
    ],
)
def test_the_right_answer(name, expected):
    assert answer(load(FAULTS / name)) == expected


def test_gaps_and_levels_that_r_and_stata_declare():
    assert answer(load(FAULTS / "labelled-missing.dta"))[0] == 54
    assert list(load(FAULTS / "add-na.rds").f.cat.categories) == ["lo", "hi", "<NA>"]
    assert answer(load(FAULTS / "add-na.rds"))[0] == 120
    assert load(FAULTS / "idate.rds").d.dtype.kind == "M"


def test_r_classes():
    table = load(FAULTS / "classes.rds")
    day, moments = pd.Timestamp("2024-12-31"), [pd.Timestamp("2024-12-31 12:30"), None, pd.Timestamp("2025-01-01")]
    assert {name: values(column) for name, column in table.items()} == {
        "whole": [1, None, 3],
        "flag": ["True", None, "False"],
        "big": [-5, None, 9007199254740993],
        "day": [day, None, pd.Timestamp("9999-12-31")],
        "idate": [day, None, pd.Timestamp("1960-01-01")],
        "moment": moments,
        "parts": moments,
        "wait": [1.5, None, 3],
        "grade": ["low", None, "high"],
        "as_is": [1, 2, 3],
        "ranged": ["no", None, "yes"],
        "tagged": ["no", None, "yes"],
        "sex": ["Male", "Female", "Male"],
        "town": ["Zürich", None, "Genève"],
        "pair.low": [1, 2, 3],
        "pair.high": [4, 5, 6],
        "inner.k": [7, 8, 9],
    }
    assert list(table.index) == ["one", "two", "three"] and "'items' was not read" in table.attrs["notes"][0]


def test_one_of_several_data_frames():
    assert answer(load(FAULTS / "two-frames.rda", sheet="base")) == BASE


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("same-name.rds", "named 'x'"),
        ("two-frames.rda", "'other', 'base'"),
        ("matrix.rds", "not a data frame"),
        ("raw-column.rds", "kind of R object"),
        ("latin1.xpt", "encoding='cp1252'"),
        ("one-bad-byte.csv", "Line 5 is not UTF-8"),
        ("uncalculated.xlsx", "'B2'.*never calculated"),
        (".", "is a folder"),
    ],
)
def test_a_sound_file_is_not_called_corrupt(name, message):
    with pytest.raises(InputError, match=message) as raised:
        load(FAULTS / name)
    assert "corrupt" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["latin1", "latin-1", "cp1252"])
def test_the_encoding_reaches_the_statistical_readers(encoding):
    table = load(FAULTS / "latin1.xpt", encoding=encoding)
    assert table.c[0] == "Zürich" and answer(table)[0] == 60


@pytest.mark.parametrize("name", ["base.xls", "base.ods", "base.sas7bdat", "labelled.rds", "labelled-target.sav"])
def test_a_file_cut_short_is_called_corrupt(tmp_path, name):
    content = (FAULTS / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match="may be corrupt"):
        load(tmp_path / name)


@pytest.mark.parametrize("suffix", ["xls", "xlsx", "parquet", "rds", "dta", "sav", "xpt", "sas7bdat", "zip"])
def test_text_under_another_suffix(base, tmp_path, suffix):
    base.to_csv(tmp_path / f"t.{suffix}", compression=None)
    with pytest.raises(InputError, match="whatever its name says"):
        load(tmp_path / f"t.{suffix}")


@pytest.mark.parametrize(
    ("failure", "expected", "message"),
    [
        (MemoryError(), MemoryError, None),
        (pa.ArrowMemoryError(), MemoryError, None),
        (PermissionError(13, "Permission denied"), InputError, "Cannot open indexed.parquet: Permission denied"),
    ],
)
def test_failures_of_the_machine(monkeypatch, failure, expected, message):
    def fail(*_):
        raise failure

    monkeypatch.setattr(parquet.ParquetFile, "read", fail)
    with pytest.raises(expected, match=message):
        load(FAULTS / "indexed.parquet")


def test_spss_missing_codes_and_labelled_text(tmp_path):
    table = pd.DataFrame({"n": [1.5, 99, 97, 4], "s": ["m", "f", "x", ""], "ends": [1, 2, 3, 3.0]})
    pyreadstat.write_sav(
        table,
        tmp_path / "t.zsav",
        compress=True,
        missing_ranges={"n": [{"lo": 90, "hi": 99}], "s": ["x"]},
        variable_value_labels={"n": {99: "Refused"}, "s": {"m": "Male", "f": "Female"}, "ends": {1: "low", 3: "high"}},
    )
    read = load(tmp_path / "t.zsav")
    assert values(read.n) == [1.5, None, None, 4] and values(read.s) == ["Male", "Female", None, None]
    assert values(read.ends) == [1, 2, 3, 3] and len(read.attrs["notes"]) == 1


def test_a_labelled_target_keeps_its_codes(base, tmp_path):
    labels = {-2: "no", 0: "maybe", 2: "yes", 9: "refused"}
    base["y"] = np.resize(list(labels), 60).astype(float)
    pyreadstat.write_sav(base, tmp_path / "t.sav", variable_value_labels={"y": labels})
    with pytest.raises(InputError, match=r"not evenly spaced.*9 = refused"):
        answer(load(tmp_path / "t.sav"))
    for missing in ("9", "refused"):
        table = load(tmp_path / "t.sav", missing=[missing])[5:].rename(columns={"y": "vote"})
        assert encode(table, "vote").vote.equals(base.y[5:].loc[lambda y: y != 9])


@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress)])
@pytest.mark.parametrize("name", ["base.csv", "shared-label.dta", "merged.xlsx", "scaled-column.rds"])
def test_compressed_files(tmp_path, name, suffix, pack):
    path = tmp_path / f"{name}.{suffix}"
    path.write_bytes(pack((FAULTS / name).read_bytes()))
    assert answer(load(path)) == BASE
    assert list(tmp_path.iterdir()) == [path]


def test_a_zip_archive_of_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(FAULTS / "base.csv", "survey/base.csv")
        archive.writestr("__MACOSX/survey/._base.csv", "fork")
        archive.writestr("survey/README.txt", "About")
    assert answer(load(tmp_path / "t.zip")) == BASE
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("more.csv", "x,y\n1,2\n")
    with pytest.raises(InputError, match=r"several files.*more\.csv"):
        load(tmp_path / "t.zip")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.xz", "t.csv.zip", "t.xlsx", "t.rds"])
def test_the_size_limit_holds_after_unpacking(tmp_path, monkeypatch, name):
    table = pd.DataFrame({"x": [1000] * 3000, "y": 2000})
    if name == "t.xlsx":
        table.to_excel(tmp_path / name, index=False)
    else:
        table.to_csv(tmp_path / name, index=False, compression="gzip" if name == "t.rds" else "infer")
    monkeypatch.setattr(limits, "FILE_BYTES", (tmp_path / name).stat().st_size + 1)
    with pytest.raises(InputError, match="past the limit"):
        load(tmp_path / name)


def test_a_named_index_is_a_column(base, tmp_path):
    indexed = base.set_index(["a", "b"])
    indexed.to_parquet(tmp_path / "t.parquet")
    assert answer(load(tmp_path / "t.parquet")) == answer(indexed) == answer(base.set_index("a")) == BASE
    assert list(indexed) == list(encode(indexed, "y")) == ["x", "z", "y"]
    assert encode(indexed, "y").index.names == ["a", "b"]


@pytest.mark.parametrize("labels", [np.arange(60) * 7 + 900, [*map(str, range(59)), "58b"]])
def test_an_index_that_names_each_row_is_left_out(base, labels):
    table = base.set_axis(pd.Index(labels, name="patient"))
    assert answer(table) == BASE
    assert compare(table, "y", repeats=1).to_dict()["columns"]["patient"] == "ignored"


def test_polars_frames(base):
    frame = pl.read_csv(FAULTS / "base.csv").with_columns(pl.col("a").cast(pl.Categorical))
    assert answer(frame) == answer(pa.table(base)) == BASE
    assert encode(frame, "y").shape == (60, 6)
    with pytest.raises(InputError, match="not a LazyFrame"):
        answer(frame.lazy())


def test_an_ordered_factor_from_r_can_be_compared_with_a_level():
    result = compare(load(FAULTS / "ordered.rds"), "y", 'x + I(o > "low")')
    assert result.leaderboard.r2[0] == pytest.approx(0.492845605661, abs=1e-11)  # from R's lm


def test_levels_kept_apart_by_request_stay_apart_when_chapter_2_encodes_them(small, tmp_path):
    small.assign(g=["aa", "AA"] * 20).to_csv(tmp_path / "t.csv", index=False)
    study = open_study({"data": tmp_path / "t.csv", "target": "y", "categorical": ["g"]})
    assert list(encode(study.prepared.table, "y", codes=True)) == list(study.design) == ["a", "b", "g.2", "y"]
