"""Coefficients, importance, curves and residual checks, against statsmodels and known truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from oracles import houses, visits

from r2rmse import InputError, compare


def by_term(result):
    return result.coefficients.set_index("term")


@pytest.mark.parametrize("left", ["price", "log(price)"])
def test_a_given_formulas_coefficients_are_statsmodels(left):
    table = houses(0)
    result = compare(table, "price", f"{left} ~ town + area + area:age")
    theirs = smf.ols(f"{left.replace('log', 'np.log')} ~ town + area + area:age", table).fit()
    ours = by_term(result)
    assert ours.loc["town.East", ["is_baseline", "estimate"]].tolist() == [True, 0]
    expected = np.column_stack([theirs.params, theirs.bse, theirs.conf_int()])
    np.testing.assert_allclose(ours[~ours.is_baseline][["estimate", "se", "low", "high"]], expected)
    fitted = result.to_statsmodels()
    np.testing.assert_allclose([fitted.params, fitted.bse], [theirs.params, theirs.bse])


def test_standard_errors_respect_groups():
    table = visits(0)
    result = compare(table, "y", "a", split_by="subject")
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": table.subject.factorize()[0]}, "use_t": True}
    theirs = smf.ols("y ~ a", table).fit(**robust)
    np.testing.assert_allclose(
        result.coefficients[["se", "low", "high"]], np.column_stack([theirs.bse, theirs.conf_int()])
    )
    np.testing.assert_allclose(result.to_statsmodels().bse, theirs.bse)


def test_an_aliased_term_has_no_coefficient_and_no_importance():
    result = compare(houses(0).assign(twice=lambda t: 2 * t.area), "price", "area + twice + town")
    assert by_term(result).estimate.isna().tolist() == [False, False, True, False, False, False]
    assert "twice" not in result.to_statsmodels().params
    assert result.importance[["area", "twice"]].abs().max() < 1e-3 < result.importance["town"]


def test_nothing_that_was_searched_has_standard_errors():
    result = compare(houses(0), "price", repeats=1)
    for table in (result.coefficients, result.coefficients_of(1)):
        assert table.estimate.notna().all() and table[["se", "low", "high"]].isna().all(axis=None)
    with pytest.warns(UserWarning, match="chose that formula"):
        assert result.to_statsmodels(1).rsquared_adj == pytest.approx(result.leaderboard.adj_r2[1])
    with pytest.raises(InputError, match="no row 99"):
        result.to_statsmodels(99)


def test_a_blends_effects_curves_and_importance_find_the_truth():
    table = houses(0, 1500)
    result = compare(table, "price")
    effects = by_term(result)
    truth = {"area": 7 / 3, "town.East": 0, "town.North": table.area.mean(), "town.West": 0}
    assert effects.estimate[list(truth)].tolist() == pytest.approx(list(truth.values()), rel=0.05, abs=2)
    assert effects.chosen["area"] == effects.chosen["town.West"] == 1
    assert result.importance.index.tolist() == ["area", "town", "age", "junk"] and abs(result.importance["junk"]) < 0.2
    without = compare(table, "price", exclude=["age"]).model.cv_rmse - result.model.cv_rmse
    assert result.importance["age"] == pytest.approx(without, rel=0.05)
    curve = result.curve("age")
    assert np.std(curve.prediction - 0.05 * (curve.value - 40) ** 2) < 2
    assert result.plot_curve("age").data.prediction.tolist() == curve.prediction.tolist()
    with pytest.raises(InputError, match="curve for 'town'"):
        result.curve("town")


@pytest.mark.parametrize("left", ["", "log(price) ~ "])
def test_a_formulas_importance_equals_cross_validating_it_without_the_column(left):
    formulas = {"": "area * town + poly(age, 2)", "area": "town + poly(age, 2)", "town": "area + poly(age, 2)"}
    formulas["age"] = "area * town"
    errors = compare(houses(0), "price", [left + each for each in formulas.values()]).leaderboard.cv_rmse
    importance = compare(houses(0), "price", left + formulas[""]).importance
    assert importance[["area", "town", "age"]].tolist() == pytest.approx((errors[1:4] - errors[0]).tolist())


def straight(seed, n):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.uniform(0, 4, n), "b": rng.normal(size=n), "noise": rng.normal(size=n)})
    return table.assign(y=3 * table.a + table.b + table.noise)


def test_curvature_is_named_and_goes_with_its_remedy():
    table = straight(0, 200).assign(y=lambda t: t.y + t.a**2)
    assert "curvature in the errors along 'a'." in repr(compare(table, "y", "a + b"))
    assert compare(table, "y", "ns(a, df=3) + b").checks.curved == ()


def test_unequal_spread_is_named_and_is_judged_on_the_formulas_scale():
    table = straight(0, 300).assign(y=lambda t: np.exp(t.a / 2 + t.noise / 4))
    assert compare(table, "y", "ns(a, df=3)").checks.spread > 2
    assert compare(table, "y", "log(y) ~ a").checks.spread is None


def test_the_row_that_moves_the_fit_is_named_by_its_place_in_the_file():
    table = straight(0, 60)
    table.loc[40, "a"], table.loc[3, "y"] = 25, np.nan
    result = compare(table, "y", "a + b")
    distances = smf.ols("y ~ a + b", table).fit().get_influence().cooks_distance[0]
    assert (result.checks.row, result.checks.distance) == (41, pytest.approx(distances.max()))
    assert "Data row 41 moves" in " ".join(repr(result).split()) and "row 41" not in result.to_html()
    assert compare(table, "y", columns=["a", "b"]).checks.row == 41


@pytest.mark.parametrize("rows", [40, 400])
def test_clean_residuals_raise_few_alarms(rows):
    found = [compare(straight(seed, rows), "y", "a + b", repeats=1).checks for seed in range(60)]
    assert sum(bool(each.curved or each.spread or each.row or each.worst) for each in found) <= 4


def test_a_few_rows_that_make_much_of_the_error_are_named():
    table = straight(0, 300)
    table.loc[[9, 99], "y"] += [30, 20]
    result = compare(table, "y", "a + b")
    assert result.checks.worst[:2] == (10, 100) and result.checks.worst_share == pytest.approx(1300 / 1600, abs=0.05)
    assert "data rows 10, 100" in " ".join(repr(result).split()) and "data rows" not in result.to_html()


def test_a_column_that_is_left_out_has_no_say_outside_the_training_range():
    table = straight(0, 300).assign(date=np.arange(300) + 5, y=lambda t: t.date + 4 * (t.a - 2) ** 2 + t.noise)
    result = compare(table, "y", split="time", exclude=["noise"])
    without = compare(table, "y", split="time", exclude=["noise", "date"]).recommendation.baseline
    assert result.importance["date"] + result.model.cv_rmse == pytest.approx(without, rel=0.1)


def test_checks_that_did_not_run_give_no_all_clear():
    assert "no curvature" not in compare(straight(0, 100).assign(y=lambda t: t.b**2), "y", "1").details


@pytest.mark.parametrize("rows", [70, 300])
def test_intervals_are_said_to_allow_for_unequal_spread_only_if_they_do(rows):
    table = straight(0, rows).assign(y=lambda t: 10 * t.a + t.noise * t.a**2)
    result = compare(table, "y", "a")
    found = result.model.predict(table, interval=0.8)
    widths, said = found.high - found.prediction, " ".join(repr(result).split())
    assert result.checks.spread and (widths.max() > 1.5 * widths.min()) == (rows == 300)
    assert ("Prediction intervals allow for that" in said) == (rows == 300) != ("too few rows for prediction" in said)
