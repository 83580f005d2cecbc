"""Searches of whole factors, and formulas for a log or a root, against brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from oracles import exact_fit, houses, lstsq_errors, pooled_rmse

from r2rmse import InputError, compare, encode, factor_groups, repeated_folds
from r2rmse.analysis import nested
from r2rmse.kernels import bounding
from r2rmse.models import moments, subsets, whole_terms
from r2rmse.models.designs import Design
from r2rmse.models.family import refit_in_each_split
from r2rmse.models.given import Given
from r2rmse.models.whole_terms import Long
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.time import Time


def with_factors(seed, n=120, near_copy=1.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: rng.choice(list("pqrstuvw")[:k], n) for name, k in {"f": 8, "g": 3, "h": 2}.items()})
    table["a"], apart = rng.normal(size=(2, n))
    table["b"] = table.a + near_copy * apart
    return table.assign(y=table.a + 0.5 * apart + (table.g == "q") + 0.6 * (table.f > "s") + rng.normal(size=n))


@pytest.mark.parametrize("near_copy", [1, 1e-7], ids=["fast", "exact"])
@pytest.mark.parametrize("method", ["exact", "forward"])
@pytest.mark.parametrize("seed", range(2))
def test_the_search_takes_whole_factors_by_adjusted_r2(seed, method, near_copy, monkeypatch):
    monkeypatch.setattr(subsets, "ENUMERATED_TERMS", 8 if method == "exact" else 0)
    table = with_factors(seed, near_copy=near_copy)
    design, (folds,) = encode(table, "y"), repeated_folds(120, 4, 1)
    x, y = design.drop(columns="y").to_numpy(), table.y.to_numpy()
    terms = {name: design.columns.get_indexer(each).tolist() for name, each in factor_groups(table, "y").items()}

    def columns(names):
        return [column for name in names for column in terms[name]]

    def search(size, rows):
        def variance(names):
            return np.sum(lstsq_errors(x, y, columns(names), rows, rows) ** 2) / (rows.sum() - 1 - len(columns(names)))

        if method == "exact":
            return min(combinations(terms, size), key=variance)
        before = search(size - 1, rows) if size > 1 else ()
        return min(((*before, name) for name in terms if name not in before), key=variance)

    result = compare(table, "y", folds=4, repeats=1)
    assert result.method == method and result.leaderboard["size"].tolist() == [1, 2, 3, 4, 5, 0]
    for size, row in enumerate(result.leaderboard[:5].itertuples(), 1):
        assert row.formula == " + ".join(search(size, folds > 0))
        errors = [lstsq_errors(x, y, columns(search(size, folds != k)), folds != k, folds == k) for k in range(1, 5)]
        assert row.cv_rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-6)


def rare_levels(seed, n=40):
    rng = np.random.default_rng(seed)
    g, h = rng.integers(3, size=(2, n))
    g[:3], h[2:5] = [3, 4, 5], [3, 4, -1]  # row 2 is alone in both, and row 4 is h's baseline
    dummies = [g == level for level in range(1, 6)] + [h == level for level in range(5)]
    x = np.array([*dummies, rng.integers(9, size=n)], float)[rng.permutation(11)]
    return np.vstack([x, x.sum(axis=0) + rng.integers(9, size=n)])


@pytest.mark.parametrize("seed", range(4))
def test_a_long_formula_drops_aliased_dummies_as_the_exact_way_does(seed):
    design, everything = Design(rare_levels(seed)), [list(range(11))]
    for scheme in (Rows(40), Time.of(np.arange(40))):
        resamples = scheme.resamples(4, 2, np.random.default_rng(seed))
        np.testing.assert_allclose(
            Long(everything).holdout_sse(design, resamples), Given(everything).holdout_sse(design, resamples)
        )


@pytest.mark.parametrize("seed", range(3))
def test_leave_one_out_with_one_row_levels_equals_refitting(seed):
    values = rare_levels(seed, 24)
    x, y, errors = values[:-1].T, values[-1], []
    for row in range(24):
        coefficients, _ = exact_fit(np.delete(x, row, axis=0), np.delete(y, row))
        errors.append(y[row] - np.array(coefficients, float) @ [1, *x[row]])
    ours = Given([list(range(11))]).fit(Design(values)).in_sample().loo_rmse
    assert ours == pytest.approx(np.sqrt(np.mean(np.square(errors))))


@pytest.mark.parametrize(("scale", "undo"), [("log", np.exp), ("sqrt", np.square)])
def test_a_transformed_formula_is_scored_in_the_targets_units(scale, undo):
    table, (folds,) = houses(0, skewed=True), repeated_folds(200, 5, 1)

    def smeared(training, rows):
        fit = smf.ols(f"np.{scale}(price) ~ area + town", training).fit()
        return undo(fit.predict(rows).to_numpy()[:, None] + fit.resid.to_numpy()).mean(axis=1)

    errors = [table.price[folds == k] - smeared(table[folds != k], table[folds == k]) for k in range(1, 6)]
    formula = f"{scale}(price) ~ area + town"
    result = compare(table, "price", ["area", formula, "age"], folds=5, repeats=1)
    first, ours, *_ = result.to_dict()["formulas"]
    assert ours["formula"] == formula and ours["cv_rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    splits = [(folds != k, folds == k) for k in range(1, 6)]
    assert first["cv_rmse"] == pytest.approx(
        pooled_rmse(table[["area"]].to_numpy(), table.price.to_numpy(), [0], splits)
    )
    assert {ours[name] for name in ("r2", "adj_r2", "aic", "bic", "cp", "loo_rmse")} == {None}
    assert result.picks["adj_r2"] == 0 and "other scale" in " ".join(result.notes)
    np.testing.assert_allclose(result.model.predict(table), smeared(table, table))
    assert (
        compare(table, "price", formula).picks["adj_r2"]
        is compare(table, "price", ["1", formula]).picks["adj_r2"]
        is None
    )


def test_a_transform_that_cannot_be_made_is_refused(tmp_path, cli):
    table = houses(0).assign(price=lambda t: t.price - t.price.min())
    with pytest.raises(InputError, match="zero or less in 1 of the rows"):
        compare(table, "price", "log(price) ~ area")
    for left in ("log(area)", "exp(price)", "log(price, 2)"):
        with pytest.raises(InputError, match="left side"):
            compare(table, "price", f"{left} ~ age")
    table.to_csv(tmp_path / "t.csv", index=False)
    line = ["--data", tmp_path / "t.csv", "--target", "price", "--formula", "sqrt(price) ~ area"]
    assert cli("compare", *line)[0] == 0
    status, _, message = cli("build", *line, "--out", tmp_path / "book")
    assert status == 2 and "adjusted R² cannot judge" in message


@pytest.mark.parametrize("twist", ["none", "copies", "copies but for one row", "exact fit"])
def test_forward_selection_by_products_equals_refitting_in_each_split(twist):
    rng, n = np.random.default_rng(0), 60
    x = rng.normal(size=(9, n))
    x[6:] = rng.random((3, n)) < [[0.3], [0.03], [0.1]]  # the flags of the first three
    x[:3] *= 1 - x[6:]
    if twist.startswith("copies"):
        x[4], x[8] = x[3], x[6]
    if twist == "copies but for one row":
        x[4] += 1e-6 * rng.normal(size=n) + (np.arange(n) == 7)
    y = x[0] + 2 * x[6] + x[3] + (twist != "exact fit") * rng.normal(size=n)
    design, family = Design(np.vstack([x, y]), flags={6: 0, 7: 1, 8: 2}), subsets.Forward(6)
    for scheme in (Rows(n), Time.of(np.arange(n))):
        resamples = scheme.resamples(4, 2, np.random.default_rng(0))
        refitted = refit_in_each_split(family, design, resamples, 6)
        np.testing.assert_allclose(family.holdout_sse(design, resamples), refitted, rtol=1e-9)


def test_the_whole_table_is_searched_once(monkeypatch):
    rows_searched, search = [], bounding.least_rss

    def noting(triangle, *others):
        rows_searched.append(triangle.n)
        return search(triangle, *others)

    monkeypatch.setattr(bounding, "least_rss", noting)
    compare(with_factors(0)[["a", "b", "y"]], "y", folds=4, repeats=1)
    assert rows_searched == [120, 90, 90, 90, 90]


def test_threads_and_small_stacks_change_nothing(monkeypatch):
    table = with_factors(0).assign(y=lambda t: np.exp(t.y))
    monkeypatch.setattr(subsets, "ENUMERATED_TERMS", 0)
    plain = compare(table, "y", folds=4, repeats=3)
    families = plain.families
    for module in (whole_terms, nested):
        monkeypatch.setattr(module, "WIDE", 0)
        monkeypatch.setattr(module, "STACK_CELLS", 500)
    for module in (moments, nested):
        monkeypatch.setattr(module, "MANY_CELLS", 0)
    parted = compare(table, "y", folds=4, repeats=3)
    np.testing.assert_allclose(parted.scores.holdout_sse, plain.scores.holdout_sse, rtol=1e-12)
    pd.testing.assert_frame_equal(parted.families, families, rtol=1e-9)
