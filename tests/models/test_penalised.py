"""Ridge and the lasso against scikit-learn, glmnet and their own conditions of optimality."""

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.preprocessing import scale

from conftest import ROOT
from r2rmse.analysis.nested import Problem
from r2rmse.kernels.homotopy import lasso_path
from r2rmse.models import lasso, ridge
from r2rmse.models.designs import Design


def fitted_values(x, y, family):
    """By (setting, row)."""
    problem = Problem(Design(np.vstack([x.T, y])))
    ((_, _, members),) = problem.fit_each(np.zeros(len(y), int), [frozenset({0})])
    return members.take((members.family == family) & (members.scale == "own")).predict(problem.x)


def correlated(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(rows, features)) + rng.normal(size=(rows, 1))) * rng.uniform(0.1, 50, features) + 1000
    return x, scale(x)[:, :3] @ [3, -2, 1] + rng.normal(size=rows)


@pytest.mark.parametrize("shape", [(80, 10), (20, 60)])
def test_ridge_equals_scikit_learns(shape):
    x, y = correlated(*shape)
    for ours, penalty in zip(fitted_values(x, y, "ridge"), ridge.PENALTIES):
        theirs = linear_model.Ridge(penalty * len(y), solver="svd").fit(scale(x), y)
        np.testing.assert_allclose(ours, theirs.predict(scale(x)), atol=1e-6)


@pytest.mark.parametrize("shape", [(80, 10), (20, 60)])
def test_both_lassos_equal_scikit_learns(shape):
    x, y = correlated(*shape)
    z = scale(x)
    penalties = lasso.SHARES * np.abs(z.T @ (y - y.mean())).max() / len(y)
    for plain, relaxed, penalty in zip(
        fitted_values(x, y, "lasso")[1:], fitted_values(x, y, "relaxed lasso")[1:], penalties[1:]
    ):
        theirs = linear_model.LassoLars(penalty, max_iter=5000).fit(z, y)
        np.testing.assert_allclose(plain, theirs.predict(z), atol=1e-6)
        used = z[:, np.abs(theirs.coef_) > 1e-10]
        least_squares = linear_model.LinearRegression().fit(used, y).predict(used)
        np.testing.assert_allclose(relaxed, (plain + least_squares) / 2, atol=1e-6)


@pytest.mark.parametrize("rows", [60, 8])
@pytest.mark.parametrize("family", ["ridge", "lasso"])
def test_both_equal_glmnets(family, rows):
    i, j = np.arange(1, rows + 1)[:, None], np.arange(1, 13)
    x = j * np.sin(i * j + j**2) + np.cos(i)
    y = 3 * x[:, 0] - x[:, 1] + 0.2 * x[:, 6] + np.sin(i[:, 0] ** 2)
    theirs = pd.read_csv(ROOT / "tests/r/glmnet.csv").query("rows == @rows and family == @family")
    ours = fitted_values(x, y, family)[theirs.setting]
    found = np.column_stack([ours[:, 0], ours[:, -1], np.sum((ours - y) ** 2, axis=1)])
    assert len(theirs) >= 8
    np.testing.assert_allclose(found, theirs[["first", "last", "rss"]], atol=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_the_path_is_optimal_among_copies_sums_and_tied_dummies(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([6, 15, 40, 200])
    x = np.hstack([rng.normal(size=(rows, 8)), np.eye(12)[rng.integers(12, size=rows)], np.eye(3)[np.arange(rows) % 3]])
    x = np.column_stack([x, x[:, 0], -x[:, 1], x[:, 2] + x[:, 3], np.ones(rows)])[:, rng.permutation(27)]
    y = x[:, :5].sum(axis=1) + rng.normal(size=rows)
    z = scale(np.column_stack([x, y.round() if seed % 2 else y])) / rows**0.5
    among, with_target = z[:, :-1].T @ z[:, :-1], z[:, :-1].T @ z[:, -1]
    penalties = lasso.SHARES * np.abs(with_target).max()
    slopes, _ = lasso_path(among, with_target, penalties)
    left = (with_target - slopes @ among) / penalties[:, None]
    is_used = np.abs(slopes) > 1e-9
    assert np.abs(left).max() < 1 + 1e-5
    np.testing.assert_allclose(left[is_used], np.sign(slopes[is_used]), atol=1e-5)


def test_paths_in_a_stack_equal_scikit_learns_and_are_as_they_are_alone():
    tables = [correlated(rows, 90, seed) for seed, rows in enumerate([200, 30, 120])]  # paths of unequal length
    z = [scale(np.column_stack(table)) / len(table[1]) ** 0.5 for table in tables]
    products = np.array([each.T @ each for each in z])
    among, with_target, penalties = products[:, :-1, :-1], products[:, -1, :-1], np.geomspace(0.5, 1e-4, 8)
    together, _ = lasso_path(among, with_target, penalties)
    for number, each in enumerate(z):
        np.testing.assert_allclose(together[number], lasso_path(among[number], with_target[number], penalties)[0])
        theirs = linear_model.LassoLars(penalties[-1] / len(each), fit_intercept=False, max_iter=5000)
        np.testing.assert_allclose(together[number, -1], theirs.fit(each[:, :-1], each[:, -1]).coef_, atol=1e-6)


def test_ridge_takes_a_variance_that_rounding_made_negative_for_zero():
    variances = np.append(np.linspace(1, 2, 19), -1e-6)
    slopes = ridge.ridge_slopes(np.diag(variances), np.ones((1, 20)), np.array([1, 1e-8]))
    np.testing.assert_allclose(slopes[0], 1 / (np.maximum(variances, 0) + np.array([[1], [1e-8]])))


@pytest.mark.parametrize("shift", [0, -50], ids=["positive", "not positive"])
def test_a_penalty_for_each_column_gives_the_slopes_and_the_hat_matrixs_diagonal(shift):
    rng = np.random.default_rng(0)
    x, with_target, penalties = rng.normal(size=(30, 20)), rng.normal(size=20), rng.uniform(0.1, 9, 20)
    among = x.T @ x + shift * np.eye(20)
    slopes, freedom = ridge.slopes_and_freedom(among, with_target, penalties)
    expected = np.linalg.solve(among + np.diag(penalties), np.column_stack([among, with_target]))
    np.testing.assert_allclose(slopes, expected[:, -1])
    np.testing.assert_allclose(freedom, np.maximum(expected.diagonal(), 0))


@pytest.mark.parametrize("seed", range(20))
def test_of_two_features_that_differ_only_in_their_unit_the_lasso_takes_the_earlier(seed):
    x, y = correlated(40, 6, seed)
    z = scale(np.column_stack([x, 2.2 * x[:, 0], 1 - x[:, 1] / 3, y])) / 40**0.5
    products = z.T @ z
    slopes, _ = lasso_path(products[:-1, :-1], products[-1, :-1], np.geomspace(0.5, 1e-4, 8))
    assert slopes[-1, :2].all() and not slopes[:, 6:].any()
