"""New rows as people have them, intervals, and the saved model."""

import csv
import io
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import statsmodels.formula.api as smf
from oracles import houses, visits, walks
from scipy.special import ndtr

from conftest import ROOT
from r2rmse import InputError, PredictionWarning, compare, load, load_model
from r2rmse.models import saved
from r2rmse.stats.spread import Spread

STORED = ROOT / "tests" / "stored"
EVERY_NOTATION = (
    "sqrt(price) ~ poly(area, 3) + bs(age, df=4) + ns(junk, df=2):town + I(town == 'North'):scale(area) "
    "+ factor(round(age / 40)) + I(junk - mean(junk)):town.West + poly(junk, 2, raw=TRUE):age"
)


@pytest.fixture(scope="module")
def table():
    table = houses(0, skewed=True)
    table["code"] = np.resize(["007", "010", "120"], 200)
    table["lift"] = table.junk > 0
    table["sold"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(200) * 37 % 200, "D")
    return table.assign(age=table.age.mask(table.index % 9 == 0), town=table.town.mask(table.index % 11 == 0))


@pytest.fixture(scope="module")
def model(table):
    return compare(table, "price", repeats=1).model


@pytest.fixture
def predict(model, tmp_path, cli):
    """Run the command on some text: (status, rows of output, stderr)."""
    model.save(tmp_path / "m.json")

    def run(text, *flags):
        if text is not None:
            (tmp_path / "new.csv").write_text(text)
        status, printed, said = cli("predict", "--model", tmp_path / "m.json", "--data", tmp_path / "new.csv", *flags)
        return status, list(csv.DictReader(io.StringIO(printed))), said

    return run


def numbers(rows):
    return [float(row["prediction"]) for row in rows]


@pytest.mark.filterwarnings("error")
def test_any_order_extra_columns_and_no_target(table, model):
    expected = model.predict(table)
    rows = table.drop(columns="price").iloc[::-1, ::-1].assign(extra="x").set_axis(["same"] * 200)
    rows.insert(0, "extra", "1,234", allow_duplicates=True)
    found = model.predict(rows)
    assert found.name == "prediction" and found.index.equals(rows.index)
    np.testing.assert_allclose(found, expected[::-1])
    np.testing.assert_allclose(model.predict(pl.from_pandas(table)), expected)
    np.testing.assert_allclose(model.predict(table.set_index("area")), expected)
    np.testing.assert_allclose([model.predict(table[row : row + 1]).item() for row in range(12)], expected[:12])
    assert model.predict(table[:0]).empty


@pytest.mark.filterwarnings("error")
def test_a_level_written_another_way_is_that_level(table, model):
    rows = table[table.code != "007"]
    other = rows.assign(
        code=rows.code.astype(int), town=rows.town.str.upper(), lift=rows.lift.map({True: "TRUE", False: "false"})
    )
    np.testing.assert_allclose(model.predict(rows.assign(lift=rows.lift.astype(int))), model.predict(rows))
    np.testing.assert_allclose(model.predict(other.assign(sold=rows.sold.dt.date)), model.predict(rows))


def test_what_training_never_saw_is_counted(table, model):
    rows = table[1:5].assign(code=["B", "C", "B", None], area=[np.nan, 900, 50, 50])
    with pytest.warns(PredictionWarning) as caught:
        found = model.predict(rows)
    said = " ".join(str(each.message) for each in caught)
    for words in ("3 rows have an unseen level ('B', 'C')", "'code', 1 row has a gap", "'area', 1 row has a gap"):
        assert words in said
    assert "far outside the training range" in said and "It is data row 2." in said
    with warnings.catch_warnings(action="ignore"):
        np.testing.assert_allclose(found, model.predict(rows.assign(code="007").fillna({"area": table.area.mean()})))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.rename(columns={"area": "Area"}).drop(columns="town"), "needs 'area', 'town'.*called 'Area'"),
        (lambda t: t.assign(area=["big", *t.area[1:]]), "'area' held numbers in training, but here also 'big'"),
        (lambda t: t.assign(area=np.inf), "'area' has an infinite"),
        (lambda t: t.assign(sold=43831), "'sold' held dates"),
        (lambda t: t.assign(area=t.sold), "'area' held numbers"),
        (lambda t: t.to_numpy(), "data frame"),
    ],
)
def test_rows_that_cannot_be_predicted_get_an_error_that_names_the_column(table, model, change, message):
    with pytest.raises(InputError, match=message):
        model.predict(change(table))


def test_a_formula_predicts_as_statsmodels_does_and_needs_only_its_own_columns():
    training, new = houses(0), houses(1)
    model = compare(training, "price", ["log(area) * town + I(age^2)", "junk"]).model
    theirs = smf.ols("price ~ np.log(area) * town + I(age**2)", training).fit()
    np.testing.assert_allclose(model.predict(new[["town", "age", "area"]]), theirs.predict(new))


@pytest.mark.filterwarnings("ignore::r2rmse.PredictionWarning")
@pytest.mark.parametrize("formula", [None, "area + town", "log(price) ~ log(area) + town"])
def test_intervals_cover_their_level_for_cheap_and_dear_alike(formula):
    new, covered = houses(99, 4000, skewed=True), []
    for seed in range(5):
        model = compare(houses(seed, 500, skewed=True), "price", formula, repeats=1).model
        found = [model.predict(new, interval=level) for level in (0.5, 0.9)]
        covered.append([(each.low <= new.price) & (new.price <= each.high) for each in found])
        assert (
            (found[1].low >= 0) & (found[1].low <= found[1].prediction) & (found[1].prediction <= found[1].high)
        ).all()
    covered = np.mean(covered, axis=0)
    assert covered.mean(axis=1) == pytest.approx([0.5, 0.9], abs=0.03)
    assert [covered[1, new.area < 80].mean(), covered[1, new.area > 150].mean()] == pytest.approx([0.9, 0.9], abs=0.05)


@pytest.mark.filterwarnings("ignore::r2rmse.PredictionWarning")
def test_intervals_cover_new_subjects():
    table, covered = visits(0, subjects=1200), []
    part = table.subject.factorize()[0] // 100
    for training in range(6):
        model = compare(table[part == training], "y", split_by="subject", repeats=1).model
        found, y = model.predict(table[part > 5].drop(columns="subject"), interval=0.9), table.y[part > 5]
        covered.append(((found.low <= y) & (y <= found.high)).mean())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.03)


def test_a_level_that_cannot_be_reached(table, model):
    with pytest.warns(PredictionWarning, match="covers about 99.0%"):
        model.predict(table, interval=0.999)
    for level in (0, 1, 90, np.nan, "0.9"):
        with pytest.raises(InputError, match="between 0 and 1"):
            model.predict(table, interval=level)


@pytest.mark.filterwarnings("ignore::r2rmse.PredictionWarning")
@pytest.mark.parametrize("gaps", ["keep", "drop"])
@pytest.mark.parametrize("formula", [None, "1", "code + lift + sold", EVERY_NOTATION])
def test_a_saved_model_predicts_what_the_live_one_does(table, tmp_path, formula, gaps):
    live = compare(table, "price", formula, repeats=1, gaps=gaps).model
    live.save(tmp_path / "m.json")
    again, new = (
        load_model(tmp_path / "m.json"),
        table.assign(age=1.5 * table.age, town=table.town.replace("East", "New")),
    )
    pd.testing.assert_frame_equal(again.predict(new, interval=0.8), live.predict(new, interval=0.8), rtol=1e-12)
    again.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "m.json").read_text()


def test_a_saved_model_holds_no_rows_and_no_other_column(tmp_path):
    table = houses(0, 3000).assign(secret=[f"name {i}" for i in range(3000)])
    compare(table, "price").model.save(tmp_path / "m.json")
    text = (tmp_path / "m.json").read_text()
    assert "secret" not in text and not any(repr(value) in text for value in table.price)
    assert sum(repr(value) in text for value in table.area) <= 3


@pytest.mark.parametrize("name", ["blend", "formula"])
def test_a_model_of_format_1_predicts_as_it_did(name, cli):
    """Never edit these fixtures: they stand for the files that users have stored."""
    rows = STORED / "model-format-1-rows.csv"
    _, printed, _ = cli("predict", "--model", STORED / f"model-format-1-{name}.json", "--data", rows, "--interval", 0.9)
    expected = pd.read_csv(rows).filter(like=f"{name}_")
    np.testing.assert_allclose(pd.read_csv(io.StringIO(printed)), expected, rtol=1e-9)


def resigned(stored, change):
    change(stored["model"])
    return json.dumps(stored | {"sha256": saved._checksum(stored["model"])})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-200], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"intercept": [', '"intercept": [1').replace("[1-", "[-1"), "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 2.*Upgrade"),
        (lambda text: resigned(json.loads(text), lambda model: model.pop("seen")), "damaged"),
        (lambda text: resigned(json.loads(text), lambda model: model["predictor"]["weights"].append(1)), "damaged"),
        (
            lambda text: resigned(json.loads(text), lambda m: m["recipe"]["expressions"][0].update(text="print(1)")),
            "damaged",
        ),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(tmp_path, damage, message):
    (tmp_path / "m.json").write_text(damage((STORED / "model-format-1-formula.json").read_text()))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m.json")


def test_a_file_that_was_only_laid_out_afresh_still_loads(model, tmp_path):
    stored = json.loads((STORED / "model-format-1-blend.json").read_text())
    (tmp_path / "m.json").write_text(json.dumps(stored, indent=2, sort_keys=True), encoding="utf-8-sig")
    assert load_model(tmp_path / "m.json").cv_rmse == stored["model"]["cv_rmse"]


@pytest.mark.parametrize("flag", ["--save", "--report"])
def test_only_an_earlier_file_of_its_kind_is_overwritten(tmp_path, cli, flag):
    data, link = tmp_path / "t.csv", tmp_path / "link"
    houses(0, 30).to_csv(data, index=False)
    link.symlink_to(data)
    before, line = data.read_bytes(), ["compare", "--data", data, "--target", "price", "--formula", "town", flag]
    for path in (data, link, tmp_path, tmp_path / "no" / "file"):
        assert cli(*line, path)[:2] == (2, "")
    assert cli(*line, tmp_path / "out")[0] == cli(*line, tmp_path / "out")[0] == 0
    other = "--save" if flag == "--report" else "--report"
    assert cli(*line[:-1], other, tmp_path / "out")[0] == cli(*line, tmp_path / "x", other, tmp_path / "x")[0] == 2
    assert data.read_bytes() == before and {path.name for path in tmp_path.iterdir()} == {"t.csv", "link", "out"}


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "na_rep": "NA"}])
def test_the_command_predicts_what_the_live_model_does(table, model, predict, style):
    status, rows, said = predict(table.to_csv(index=False, **style), "--interval", 0.9)
    assert (status, said, list(rows[0])) == (0, "", ["prediction", "low", "high"])
    np.testing.assert_allclose(pd.DataFrame(rows).astype(float), model.predict(table, interval=0.9))


def test_the_command_keeps_every_row_and_copies_columns_as_written(table, model, predict):
    ids = ["ab1", "AB1", "0012", "1.0", "-5", "=1+1", "NA", "12345678901234567891", 'a "b", c']
    lines = table[:9].assign(id=ids).to_csv(index=False).splitlines()
    status, rows, said = predict("\n".join([*lines[:3], "," * 8, *lines[3:]]), "--keep", "id", "code")
    assert list(rows[0]) == ["id", "code", "prediction"]
    assert [row["id"] for row in rows] == ["ab1", "AB1", "", *ids[2:5], "'=1+1", *ids[6:]] and rows[0]["code"] == "007"
    assert status == 0 and "It is data row 3." in said
    assert np.delete(numbers(rows), 2) == pytest.approx(model.predict(table[:9]))
    assert "no column 'ids'" in predict(None, "--keep", "ids")[2]
    assert "has its own 'prediction'" in predict(table.assign(prediction=1).to_csv(), "--keep", "prediction")[2]
    assert predict(table.drop(columns="age").to_csv())[::2] == (
        2,
        "r2rmse: The model needs 'age', which the new rows lack.\n",
    )


def test_a_file_of_one_column_and_a_workbook_of_one_row(tmp_path, cli):
    training = pd.DataFrame({"x": [1, 2, 3, -200, 4, 5, 6, 7, 8, 9], "y": [2, 4, 6, 0, 8, 10, 12, 14, 16, 18]})
    compare(training, "y", "x", missing=["-200"]).model.save(tmp_path / "m.json")
    (tmp_path / "new.csv").write_text("x\r\n1,5\r\n\r\n-200\r\n3\r\n\r\n")
    pd.DataFrame({"x": [4]}).to_excel(tmp_path / "new.xlsx", index=False)
    for name, expected in {"new.csv": [3, 10, 10, 6, 10], "new.xlsx": [8]}.items():
        printed = cli("predict", "--model", tmp_path / "m.json", "--data", tmp_path / name)[1]
        assert list(map(float, printed.split()[1:])) == pytest.approx(expected)


def test_a_few_errors_still_give_an_interval_of_the_right_level():
    rng, covered = np.random.default_rng(0), []
    for errors in rng.normal(size=(2000, 19)):
        low, high = Spread.of(np.zeros(19), errors, 19).interval(np.zeros(1), 0.8)
        covered.append(ndtr(high) - ndtr(low))
    assert np.mean(covered) == pytest.approx(0.8, abs=0.01)


@pytest.mark.filterwarnings("ignore::r2rmse.PredictionWarning")
def test_a_series_drift_does_not_make_its_interval_lopsided():
    found = compare(walks(0), "y", "1", split="time").model.predict(walks(1), interval=0.8)
    np.testing.assert_allclose(found.high - found.prediction, found.prediction - found.low)


@pytest.mark.filterwarnings("error::r2rmse.PredictionWarning")
def test_a_code_and_its_value_label_are_one_level(tmp_path):
    codes = pd.DataFrame({"edu": np.resize([1.0, 2, 3], 30), "y": np.resize([10.0, 20, 40], 30) + np.arange(30) / 100})
    pyreadstat.write_sav(codes, tmp_path / "t.sav", variable_value_labels={"edu": {1: "low", 2: "mid", 3: "high"}})
    labelled = load(tmp_path / "t.sav")
    expected = codes.groupby("edu").y.transform("mean")
    for training, new in [(codes, labelled), (labelled, codes)]:
        compare(training, "y", "edu", categorical="edu").model.save(tmp_path / "m.json")
        np.testing.assert_allclose(load_model(tmp_path / "m.json").predict(new), expected)


@pytest.mark.parametrize("formula", ["factor(round(k))", "factor(k) + k:area"])
def test_a_new_level_of_a_computed_factor_is_counted(formula):
    model = compare(houses(0).assign(k=np.resize([1, 2, 4], 200)), "price", formula).model
    with pytest.warns(PredictionWarning, match="In 'factor.*1 row has an unseen level"):
        model.predict(pd.DataFrame({"k": [1, 3], "area": 100}))
