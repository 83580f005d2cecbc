"""Scores of a fit. Each is NaN where it is undefined."""

import numpy as np
from numpy.typing import ArrayLike

from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array, safe_unit, total_squares


def ratio(top: ArrayLike, bottom: ArrayLike) -> Array:
    """``top / bottom``, and NaN where the bottom is not positive."""
    return np.asarray(top) / np.where(np.asarray(bottom) > 0, bottom, np.nan)


def _pair(truth: ArrayLike, estimate: ArrayLike) -> tuple[Array, Array]:
    y, guess = np.asarray(truth, float), np.asarray(estimate, float)
    if guess.ndim and guess.shape != y.shape:
        raise InputError(f"Truth has shape {y.shape} and the estimate {guess.shape}; they must match.")
    return y, np.broadcast_to(guess, y.shape)


def mse(truth: ArrayLike, estimate: ArrayLike) -> float:
    """Mean squared error.

    >>> mse([1, 2], [1, 4])
    2.0
    """
    y, guess = _pair(truth, estimate)
    return float(np.mean((y - guess) ** 2))


def rmse(truth: ArrayLike, estimate: ArrayLike) -> float:
    """Root mean squared error.

    >>> rmse([0, 0], [3, -3])
    3.0
    """
    y, guess = _pair(truth, estimate)
    unit = safe_unit(y - guess)
    return mse(y / unit, guess / unit) ** 0.5 * unit


def r2(truth: ArrayLike, estimate: ArrayLike) -> float:
    """1 - SSE/SST: negative when the estimates do worse than the mean of ``truth``.

    >>> round(r2([100, 200, 300, 400, 500], [1, 2, 3, 4, 5]), 5)
    -4.39055
    """
    y, guess = _pair(truth, estimate)
    unit = safe_unit(y)
    y, guess = y / unit, guess / unit
    return float(1 - ratio(np.sum((y - guess) ** 2), total_squares(y)))


def squared_correlation(truth: ArrayLike, estimate: ArrayLike) -> float:
    """What yardstick calls ``rsq``. It ignores bias and scale, so it is not R² on new rows.

    >>> round(squared_correlation([100, 200, 300, 400, 500], [1, 2, 3, 4, 5]), 5)
    1.0
    """
    y, guess = _pair(truth, estimate)
    y, guess = y / safe_unit(y), guess / safe_unit(guess)
    together = (y - y.mean()) @ (guess - guess.mean())
    return float(ratio(together**2, total_squares(y) * total_squares(guess)))


def accuracy(truth: ArrayLike, estimate: ArrayLike, within: float = 0.15) -> float:
    """The share of estimates that miss by less than ``within`` times the true value.

    >>> accuracy([10, 10], [11, 12])
    0.5
    """
    y, guess = _pair(truth, estimate)
    return float(np.mean(np.abs(y - guess) < within * np.abs(y)))


def adjusted_r2(r2: ArrayLike, n: ArrayLike, terms: ArrayLike) -> Array:
    """R² charged for ``terms`` estimated slopes; the intercept is not counted among them.

    >>> float(adjusted_r2(0.5, n=11, terms=2))
    0.375
    """
    return 1 - (1 - np.asarray(r2)) * ratio(np.asarray(n) - 1, np.asarray(n) - np.asarray(terms) - 1)


def rmse_to_adjusted_r2(rmse: ArrayLike, n: ArrayLike, ss_tot: ArrayLike, terms: ArrayLike) -> Array:
    """The adjusted R² that goes with a *training* RMSE.

    >>> round(float(rmse_to_adjusted_r2(1.035591, n=985, ss_tot=1062.246, terms=4)), 5)
    0.00148
    """
    return adjusted_r2(1 - ratio(np.asarray(rmse) ** 2 * np.asarray(n), ss_tot), n, terms)


def in_sample(sse: ArrayLike, sst: ArrayLike, n: ArrayLike, rank: ArrayLike, unit: float = 1) -> dict[str, Array]:
    """R², adjusted R², AIC and BIC of fits whose ``rank`` includes the intercept.

    AIC and BIC count the error variance as a parameter, as R does and statsmodels does not. They depend on
    the target's unit, so pass ``unit`` if the target was divided by one before squaring.

    >>> round(float(in_sample(sse=5, sst=10, n=11, rank=3)["aic"]), 3)
    30.544
    """
    n, rank = np.asarray(n), np.asarray(rank)
    explained = 1 - ratio(sse, sst)
    with np.errstate(divide="ignore"):  # an exact fit has deviance -inf
        deviance = np.where(n > rank, n * (np.log(2 * np.pi * np.asarray(sse) / n) + 2 * np.log(unit) + 1), np.nan)
    return {
        "r2": explained,
        "adj_r2": adjusted_r2(explained, n, rank - 1),
        "aic": deviance + 2 * (rank + 1),
        "bic": deviance + np.log(n) * (rank + 1),
    }


def mallows_cp(sse: ArrayLike, n: ArrayLike, rank: ArrayLike, variance: ArrayLike) -> Array:
    """Mallows' Cp, given the error variance of the full model.

    >>> float(mallows_cp(sse=16, n=11, rank=3, variance=2))
    3.0
    """
    return ratio(sse, variance) - n + 2 * np.asarray(rank)
