import numpy as np
import pytest
from oracles import lstsq_errors
from statsmodels.regression.linear_model import OLS

from r2rmse.kernels import exact


def test_a_one_row_level_far_down_a_long_table():
    rng, n, lone = np.random.default_rng(0), 5000, 4500
    x = np.column_stack([rng.normal(size=n), np.arange(n) == lone])
    y = x @ [1, 40] + rng.normal(size=n)
    others = np.arange(n) != lone
    model = OLS(y[others], np.column_stack([np.ones(n - 1), x[others, 0]])).fit()
    errors = [*model.get_influence().resid_press, lstsq_errors(x, y, [0], others, lone)]
    values = np.vstack([x.T, y])
    (ours,) = exact.leave_one_out_rmse(values, exact.reduce(values), np.array([[0, 1]]))
    assert ours == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-9)
