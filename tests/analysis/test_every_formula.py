from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from oracles import HARD, exact_scores, hard_table, lstsq_errors

import r2rmse
from r2rmse import InputError, best_subsets, limits, repeated_folds
from r2rmse.analysis.every_formula import all_subsets
from r2rmse.kernels import bounding, enumeration


def correlated(seed, n=60, p=9):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) @ (np.eye(p) + 0.6 * rng.normal(size=(p, p)))
    return pd.DataFrame(x).add_prefix("x").assign(y=x @ rng.normal(size=p) * 0.2 * (seed % 3) + rng.normal(size=n))


def brute_force(table, folds, units):
    x, y, rows = table.drop(columns="y").to_numpy(), table.y.to_numpy(), []
    for size in range(1, len(units) + 1):
        for choice in combinations(units, size):
            columns = [column for unit in choice for column in unit]
            sse = (lstsq_errors(x, y, columns, ..., ...) ** 2).sum()
            errors = [lstsq_errors(x, y, columns, each != k, each == k) for each in folds for k in set(each)]
            adj_r2 = 1 - sse / (len(y) - len(columns) - 1) / y.var(ddof=1)
            rows.append((size, tuple(table.columns[columns]), adj_r2, np.sqrt(np.mean(np.concatenate(errors) ** 2))))
    return pd.DataFrame(rows, columns=["size", "terms", "adj_r2", "cv_rmse"])


def leaders(everything, by, top):
    ranked = everything.sort_values(["size", by], ascending=[True, by == "cv_rmse"])
    return ranked.groupby("size").head(top).reset_index(drop=True)


@pytest.mark.parametrize("seed", range(4))
def test_matches_brute_force_however_the_work_is_divided(seed, monkeypatch):
    table, folds = correlated(seed), repeated_folds(60, 3, 2, seed)
    everything = brute_force(table, folds, [[j] for j in range(9)])
    for divided in (False, True):
        if divided:
            monkeypatch.setattr(bounding, "NODE_CELLS", 300)
            monkeypatch.setattr(enumeration, "SIBLING_CELLS", 300)
        for by in ("adj_r2", "cv_rmse"):
            for max_size in (1, 2, 3, 5, 9):
                found = best_subsets(table, "y", by, max_size, top=4, folds=folds)[everything.columns]
                expected = leaders(everything[everything["size"] <= max_size], by, 4)
                pd.testing.assert_frame_equal(found, expected, rtol=1e-10)
        field = all_subsets(table, "y", 9, folds)
        np.testing.assert_allclose(field, leaders(everything, "cv_rmse", 999)[field.columns], atol=1e-10)
    monkeypatch.setattr(limits, "BOUNDED_FEATURES", 2)
    assert best_subsets(table, "y").terms.equals(leaders(everything, "adj_r2", 5).terms)


@pytest.mark.parametrize("max_size", [2, 3, 4, 6])
def test_blocks_of_pivots_score_the_same_field(max_size, monkeypatch):
    table, folds = correlated(1), repeated_folds(60, 3, 2)
    table.insert(3, "rare", np.arange(60) == 5)
    table.insert(6, "sum", table.x0 + table.x7)
    expected = all_subsets(table, "y", max_size, folds)
    monkeypatch.setattr(enumeration, "WIDE_COLUMNS", 3)
    monkeypatch.setattr(enumeration, "BLOCK_PIVOTS", 4)
    np.testing.assert_allclose(all_subsets(table, "y", max_size, folds), expected, atol=1e-10)
    plain = table.drop(columns=["rare", "sum"])
    everything = brute_force(plain, folds, [[j] for j in range(9)]).query("size <= @max_size")
    found = best_subsets(plain, "y", "cv_rmse", max_size, top=200, folds=folds)
    pd.testing.assert_frame_equal(found[everything.columns], leaders(everything, "cv_rmse", 200), rtol=1e-9)


@pytest.mark.parametrize("by", ["adj_r2", "cv_rmse"])
def test_whole_factors_match_brute_force(by):
    table, folds, units = correlated(1), repeated_folds(60, 4, 1), [[0], [1, 2, 3], [4, 5], [6], [7, 8]]
    groups = {f"g{i}": [f"x{j}" for j in unit] for i, unit in enumerate(units)}
    expected = leaders(brute_force(table, folds, units), by, 3)
    found = best_subsets(table, "y", by, top=3, folds=folds, groups=groups)
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-10)


@pytest.mark.parametrize("kind", HARD)
def test_searches_stay_exact_on_hard_data(kind):
    table, (folds,) = hard_table(kind, 4, n=24), repeated_folds(24, 3, 1)
    rows = [
        (
            size,
            exact_scores(table, terms, folds == 0)[0],
            np.sqrt(np.mean([exact_scores(table, terms, folds == k)[1] ** 2 for k in (1, 2, 3)])),
        )
        for size in range(1, 6)
        for terms in combinations("abcde", size)
    ]
    everything = pd.DataFrame(rows, columns=["size", "adj_r2", "cv_rmse"])
    for by in ("adj_r2", "cv_rmse"):
        found = best_subsets(table, "y", by, top=3, folds=folds)
        np.testing.assert_allclose(found[by], leaders(everything, by, 3)[by], rtol=1e-8)


@pytest.mark.parametrize("by", ["adj_r2", "cv_rmse"])
def test_formulas_with_an_aliased_column_are_left_out(by):
    table = correlated(2, p=5).eval("x5 = x0 - x1").assign(x6=3.0)
    table = table[sorted(table)]
    folds = repeated_folds(60, 4, 1)
    everything = brute_force(table, folds, [[j] for j in range(6)])
    independent = everything[[not {"x0", "x1", "x5"} <= set(terms) for terms in everything.terms]]
    found = best_subsets(table, "y", by, folds=folds)
    np.testing.assert_allclose(found[["size", by]], leaders(independent, by, 5)[["size", by]], rtol=1e-9)


def test_more_features_than_rows():
    found = best_subsets(correlated(1, n=7, p=12), "y", top=2)
    assert found["size"].max() == 5 and found.adj_r2.notna().all()


def test_a_huge_search_is_refused_with_a_size_that_works(design):
    with pytest.raises(InputError, match=r"268,435,455 formulas.*max_size=13 would work"):
        best_subsets(design, "lbxgh", "cv_rmse", 28, folds=repeated_folds(len(design), 8, 1))
    with pytest.raises(InputError, match="needs folds"):
        best_subsets(design, "lbxgh", "cv_rmse")


def test_factor_groups_cover_the_design(design):
    groups = r2rmse.factor_groups(r2rmse.load("nhanes-2017"), "lbxgh", codes=True)
    assert [column for group in groups.values() for column in group] == list(design)[:-1]
    assert len(groups) == 8
