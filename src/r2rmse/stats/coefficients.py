"""The coefficients of one least-squares fit, with standard errors and 95% intervals."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from r2rmse.kernels import exact
from r2rmse.kernels.arrays import Array, safe_unit
from r2rmse.stats.inference import UPPER
from r2rmse.stats.metrics import ratio


def with_errors(values: Array, clusters: Array | None = None) -> pd.DataFrame:
    """A row for the intercept and for each line of ``values`` but the last, which is the target.

    An aliased column's row is NaN. Where rows are independent only between ``clusters``, the errors are the
    cluster-robust ones, with Stata's factor for small samples.

    >>> with_errors(np.array([[0.0, 1, 2, 3], [1, 3, 4, 8]])).round(2).to_numpy().tolist()
    [[0.7, 0.79, -2.72, 4.12], [2.2, 0.42, 0.37, 4.03]]
    """
    units = np.array([safe_unit(line) for line in values])
    values, n = values / units[:, None], values.shape[1]
    triangle, formula = exact.reduce(values), np.arange(len(values) - 1)
    recipes = exact.basis_recipes(triangle, formula)
    *basis, residuals = recipes @ triangle.place(values)

    # Each coefficient is a weighted sum of the targets, and so its error is the same sum of their errors.
    of_slopes = (recipes[:-1, :-1] / triangle.length[:-1]).T @ np.reshape(basis, (-1, n))
    means = triangle.centre + triangle.leftover
    weights = np.vstack([1 / n - means[:-1] @ of_slopes, of_slopes])
    estimate = weights @ (values[-1] - means[-1])
    estimate[0] += means[-1]

    freedom = n - 1 - len(basis)
    if clusters is None:
        variance = ratio(residuals @ residuals, freedom) * np.sum(weights**2, axis=1)
    else:
        totals = np.array([np.bincount(clusters, line * residuals) for line in weights])
        count = totals.shape[1]
        variance = np.sum(totals**2, axis=1) * ratio(count, count - 1) * ratio(n - 1, freedom)
        freedom = count - 1
    se = np.sqrt(variance)
    reach = stdtrit(freedom, UPPER) * se
    found = pd.DataFrame({"estimate": estimate, "se": se, "low": estimate - reach, "high": estimate + reach})
    is_kept = np.append(True, exact.solve(triangle, formula[None]).kept[0])
    return found.mul(np.where(is_kept, units[-1] / np.append(1, units[:-1]), np.nan), axis=0)
