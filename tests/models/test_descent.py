import numpy as np
import pytest

from r2rmse.models.descent import descend, network_table


def test_descent_reaches_least_squares():
    rows = network_table(200, seed=3).to_numpy()
    *_, last = descend(rows[:, :5], rows[:, 5], 0.001, 150, seed=3)
    assert last == pytest.approx(np.linalg.lstsq(np.column_stack([np.ones(200), rows[:, :5]]), rows[:, 5])[0], abs=5e-4)
