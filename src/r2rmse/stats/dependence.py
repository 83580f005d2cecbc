"""Whether residuals are alike within groups, or along time."""

import math

import numpy as np
from scipy.special import fdtrc

from r2rmse.kernels.arrays import Array

#: A correlation within groups counts if chance would give it less often than this.
BY_CHANCE = 0.01
#: A correlation along time counts if it is this many standard errors above zero.
STANDARD_ERRORS = 2.5
#: Up to this many rows at each time are taken for parallel series.
PARALLEL_SERIES = 8


def within_groups(residuals: Array, units: Array) -> float:
    """The intraclass correlation by one-way analysis of variance, or zero if chance could explain it.

    >>> round(within_groups(np.array([1.0, 1.2, -1, -1.2, 3, 3.2]), np.array([0, 0, 1, 1, 2, 2])), 2)
    1.0
    """
    sizes = np.bincount(units)
    n, groups = len(units), len(sizes)
    if not 1 < groups < n or not residuals.any():
        return 0.0
    means = np.bincount(units, residuals) / sizes
    between = sizes @ (means - residuals.mean()) ** 2 / (groups - 1)
    within = np.sum((residuals - means[units]) ** 2) / (n - groups)
    if within > 0 and fdtrc(groups - 1, n - groups, between / within) > BY_CHANCE:
        return 0.0
    typical_size = (n - sizes @ sizes / n) / (groups - 1)
    return float((between - within) / (between + (typical_size - 1) * within))


def along_time(residuals: Array, units: Array) -> float:
    """The correlation of residuals at one time with those at the next, or zero if chance could explain it.

    The mean of a few parallel series keeps their correlation. The mean of a crowd magnifies the faintest
    drift, so there the correlation is that of single rows.

    >>> round(along_time(np.sin(np.arange(100) / 5), np.arange(100)), 2)
    0.97
    """
    sizes = np.bincount(units)
    means = np.bincount(units, residuals) / sizes
    means -= means.mean()
    if not means.any():
        return 0.0
    together = means[:-1] @ means[1:]
    of_means = together / (means @ means)
    if of_means * math.sqrt(len(means)) < STANDARD_ERRORS:
        return 0.0
    if sizes.mean() <= PARALLEL_SERIES:
        return float(of_means)
    return float(min(of_means, together / len(means) / residuals.var()))
