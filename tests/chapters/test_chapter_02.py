import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run
from sklearn.metrics import root_mean_squared_error
from sklearn.preprocessing import OneHotEncoder


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(400, 3)).round(2), columns=["a", "b", "y"])


@pytest.fixture
def said(tmp_path):
    def about(rows, **values):
        rows.to_csv(tmp_path / "t.csv", index=False)
        chapter = run("02_prepare", data=str(tmp_path / "t.csv"), target="y", **values)
        return " ".join(chapter.text.replace("\\", "").split())

    return about


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks(seed):
    chapter = run("02_prepare", seed=seed)
    names = chapter.names
    categories = names.sample[names.factors].astype(str)
    dummies = OneHotEncoder(drop="first").fit_transform(categories).shape[1]
    chapter.marks("2.1", dummies, OneHotEncoder().fit_transform(categories).shape[1], "reference level")

    everyone, sampled = names.raw.dropna().lbxgh, names.sample.lbxgh
    rmse = root_mean_squared_error(sampled, [everyone.mean()] * 12)
    standardised = root_mean_squared_error(names.by_hand.lbxgh.iloc[names.chosen], [0] * 12)
    chapter.marks("2.2", rmse, standardised, "standard deviations")

    z = names.by_hand.lbxgh.iloc[names.chosen].mean()
    chapter.marks("2.3", z, sampled.mean() - everyone.mean(), "not scaled")


def test_values_keep_their_digits_beside_large_ones(rows, said):
    rows["a"] = rows.a + 3500
    rows.loc[0, "b"] = 11.5
    text = said(rows, show_rows=True)
    assert "b number 11.5 " in text and f"a number {rows.a[0]:.2f}" in text
    assert f"{rows.a.min():,.2f} to {rows.a.max():,.2f}" in text


def test_a_mean_has_the_digits_of_its_spread(rows, said):
    rows["a"] = rows.a + 3500
    assert f"mean {rows.a.mean():,.2f}" in said(rows)


def test_one_lost_row_is_not_none(rows, said):
    rows.loc[0, "a"] = np.nan
    assert "**399 are complete**: we lose 0.2%. Only a has any gap." in said(rows, gaps="drop")


def test_a_tie_for_the_most_gaps_is_a_tie(rows, said):
    rows.loc[:22, "a"] = np.nan
    rows.loc[23:45, "b"] = np.nan
    text = said(rows)
    assert "would lose 11.5%. a and b tie for the most gaps." in text
    assert "all **400 rows** that have a target. That takes a flag for 2 numbers." in text


def test_a_table_without_gaps_or_categories_is_not_said_to_have_them(rows, said):
    text = said(rows, gaps="drop")
    assert "the choice changes nothing" in text and "This run drops" not in text
    assert "**Answer: 0.** This table has no category" in text


def test_lists_that_are_cut_short_say_so(said):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(100, 40))).add_prefix("x")
    rows = rows.mask(np.eye(100, 40, dtype=bool)).assign(y=rng.normal(size=100))
    text = said(rows, show_rows=True)
    for words in ("first 30 of 41 columns", "10 of the 40 columns", "40 columns tie", "first 7 of 41"):
        assert words in text


def test_rows_without_a_target_are_not_said_to_be_kept(rows, said):
    rows.loc[:29, "y"] = np.nan
    assert f"lost either way, which leaves {rows.y.count()} rows" in said(rows)
