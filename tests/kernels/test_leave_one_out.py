import numpy as np
import pandas as pd
import pytest
from oracles import lstsq_errors
from statsmodels.regression.linear_model import OLS

from r2rmse import compare
from r2rmse.kernels import exact, leave_one_out
from r2rmse.kernels.arrays import padded
from r2rmse.kernels.chains import chain_of


def test_a_one_row_level_far_down_a_long_table():
    rng, n, lone = np.random.default_rng(0), 5000, 4500
    x = np.column_stack([rng.normal(size=n), np.arange(n) == lone])
    y = x @ [1, 40] + rng.normal(size=n)
    others = np.arange(n) != lone
    model = OLS(y[others], np.column_stack([np.ones(n - 1), x[others, 0]])).fit()
    errors = [*model.get_influence().resid_press, lstsq_errors(x, y, [0], others, lone)]
    values = np.vstack([x.T, y])
    (ours,) = leave_one_out.rmse(values, exact.reduce(values), np.array([[0, 1]]))
    assert ours == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-9)


@pytest.mark.parametrize("noise", [1, 1e-7], ids=["together", "apart"])
def test_nested_formulas_equal_refitting_each(noise):
    rng, n = np.random.default_rng(0), 30
    x = rng.normal(size=(n, 6))
    x[:, 1], x[:, 3] = np.arange(n) == 4, np.where(np.arange(n) == 9, 2.5, 0)  # two ways for a row to be alone
    x[:, 4] = x[:, 0] - x[:, 2]
    y = x[:, 0] + x[:, 5] + noise * rng.normal(size=n)
    values, formulas = np.vstack([x.T, y]), [[], [2], [2, 1, 0], [2, 1, 0, 4], [2, 1, 0, 4, 3, 5]]
    triangle = exact.reduce(values)
    chain = chain_of(triangle, padded(formulas))
    assert (chain is not None) == (noise == 1)
    if chain:
        for ours, apart in zip(vars(chain.solved).values(), vars(exact.solve(triangle, padded(formulas))).values()):
            np.testing.assert_allclose(ours, apart, atol=1e-12)
    for ours, formula in zip(leave_one_out.rmse(values, triangle, padded(formulas)), formulas):
        errors = [lstsq_errors(x, y, formula, np.arange(n) != row, row) for row in range(n)]
        assert ours == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-6)


def test_a_formula_that_needs_too_many_refits_has_no_score_and_says_so(monkeypatch):
    monkeypatch.setattr(leave_one_out, "MOST_WORK", 10**6)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "y"])
    result = compare(table, "y", ["poly(a, 8):poly(b, 8)", "a"], repeats=1)
    assert result.leaderboard.loo_rmse.isna().tolist() == [True, False, False]
    assert result.leaderboard.cv_rmse.notna().all() and "a new fit for each such row" in " ".join(result.notes)
