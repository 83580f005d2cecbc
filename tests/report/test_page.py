"""The one screen and the one page: what they say, what they keep back, and how they look in a browser."""

import base64
import json

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from oracles import houses, visits, walks

from r2rmse import compare, load
from r2rmse.report import plots
from r2rmse.report.text import number

HOSTILE = "<script>alert(1)</script>$x^$&"


def all_text(html):
    """With the text inside the figures."""
    soup = BeautifulSoup(html, "html.parser")
    return html + "".join(base64.b64decode(image["src"].partition(",")[2]).decode() for image in soup.select("img"))


@pytest.mark.parametrize(
    ("table", "target", "formulas"),
    [
        (load(), "lbxgh", None),
        (visits(0), "y", None),
        (walks(0), "y", None),
        (houses(0), "price", [f"poly(area, {degree}) + age" for degree in range(1, 16)]),
    ],
)
def test_the_answer_comes_first_and_fits_one_screen(table, target, formulas):
    result = compare(table, target, formulas, repeats=1)
    lines = repr(result).splitlines()
    assert lines[0].startswith(f"To predict {target}, use") and number(result.model.cv_rmse, 4) in " ".join(lines[:3])
    assert len(lines) <= 24 and max(map(len, lines)) <= 100


def test_the_json_has_the_model_and_the_families(cli):
    found = json.loads(cli("compare", "--format", "json", "--details")[1])
    families = pd.DataFrame(found["families"])
    assert list(families.family.unique()) == [
        "subset search",
        "ridge",
        "lasso",
        "relaxed lasso",
        "curves",
        "blend",
        "mean",
    ]
    assert families.weight.sum() == pytest.approx(1) and found["model"]["cv_rmse"] == families.cv_rmse.iloc[-2]
    assert [each["size"] for each in found["formulas"]] == [*range(1, 9), 0]
    assert next(iter(found["model"]["importance"])) == "diq010" and len(found["model"]["coefficients"]) > 28


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"search": "dummies"},
        {"formulas": "area + town - diagnosis - I(town == 'Zug')"},
        {"formulas": ["area + town", "area + town.Zug"]},
        {"formulas": "area + I(town == 'zug') + I(2 * town.Aarau)"},
        {"formulas": "area + factor(floors)"},
    ],
)
def test_the_page_keeps_back_rows_rare_levels_and_other_columns(options):
    table = houses(0).assign(diagnosis=1.5, owner=[f"person {i}" for i in range(200)], floors=[4321, *[1, 2] * 99, 1])
    table.loc[:1, "town"], table.loc[2, "town"], table.loc[0, ["area", "price"]] = "Zug", "Aarau", [987, 5678]
    result = compare(table, "price", exclude=["diagnosis"], repeats=1, **options)
    text = all_text(result.to_html()).replace(",", "")
    words = BeautifulSoup(text, "html.parser").get_text(" ").casefold().split()
    assert not any(secret in word for word in words for secret in ("zug", "aarau", "diagnosis", "owner", "person"))
    assert not {"987", "5678", "4321"} & set(words) and "withheld" in words
    assert result.curve("area").value.max() < 400 and result._repr_html_() in result.to_html()


def test_a_wide_tables_page_stays_under_a_megabyte():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(700, 300))).add_prefix("a long name " * 12)
    result = compare(table.assign(y=table.sum(axis=1)), "y", ".", repeats=1, folds=2)
    assert len(result.to_html().encode()) < 1e6


@pytest.mark.parametrize("width", [390, 1100])
def test_the_page_in_a_browser(tmp_path, visit, cli, width):
    table = houses(0).rename(columns={"area": HOSTILE, "age": "築年数", "price": "</title><b>y"})
    table.replace("North", HOSTILE).to_csv(tmp_path / "t.csv", index=False)
    line = ["--data", tmp_path / "t.csv", "--target", "</title><b>y", "--unit", "<i>$", "--repeats", 1]
    assert cli("compare", *line, "--report", tmp_path / "r.html")[0] == 0
    page = visit(tmp_path / "r.html", viewport={"width": width, "height": 800}, bypass_csp=True)
    assert page.locator("script, b, i").count() == 0 and HOSTILE in page.inner_text("main")
    assert page.title() == "A model for </title><b>y" and str(tmp_path) not in page.content()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert Axe().run(page).violations_count == 0


@pytest.mark.parametrize("formula", [None, "area + town", "area * town + age"])
def test_nothing_is_measured_from_a_rare_baseline(formula):
    table = houses(0)
    table.loc[0, "town"] = "Aarau"
    soup = BeautifulSoup(compare(table, "price", formula, repeats=1).to_html(), "html.parser")
    rows = soup.select("[aria-label=Coefficients] tr:has(td)")
    shown = {row.td.text for row in rows if row.select("td")[1].text not in ("withheld", "baseline")}
    assert shown == {None: {"area", "age", "junk"}, "area + town": {"area"}, "area * town + age": {"age"}}[formula]


@pytest.mark.parametrize("formula", ["b", "g * h"])
def test_an_intercept_that_is_one_rows_target_is_withheld(formula):
    g, h = [0, *[0, 1, 1] * 40], [0, *[1, 0, 1] * 40]
    table = pd.DataFrame(
        {"b": [0, *[1] * 120], "g": g, "h": h, "y": [77.12, *np.random.default_rng(0).normal(size=120)]}
    )
    result = compare(table, "y", formula, categorical=["g", "h"] if "g" in formula else [])
    assert "77.12" in result.details and "77.12" not in result.to_html()


def test_a_wild_formula_is_never_drawn_at_an_error_that_it_does_not_have():
    result = compare(houses(0, 60), "price", ["area", "poly(junk, 15)"])
    errors = result.leaderboard.cv_rmse
    assert errors[1] > 10 * errors[2]
    assert plots.error_by_size(result).data.error.tolist() == errors[[0, 2]].tolist()
    assert "1 formula errs too much to be drawn" in result.to_html()
