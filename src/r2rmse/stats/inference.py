"""Tests and intervals. All are two-sided, at 95%."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from r2rmse.kernels.arrays import Array, safe_unit, total_squares
from r2rmse.stats.metrics import ratio

UPPER = 0.975


@dataclass(frozen=True)
class Interval:
    """An estimate, its standard error, a t test against zero, and a confidence interval."""

    estimate: float
    se: float
    t: float
    df: int
    p: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        """Whether the data settle the sign."""
        return self.low > 0 or self.high < 0

    def times(self, unit: float) -> Interval:
        """The same interval in another unit."""
        return replace(self, **{name: getattr(self, name) * unit for name in ("estimate", "se", "low", "high")})


def _t_interval(estimate: float, se: float, df: int) -> Interval:
    t, reach = float(ratio(estimate, se)), float(stdtrit(df, UPPER)) * se
    return Interval(estimate, se, t, df, float(2 * stdtr(df, -abs(t))), estimate - reach, estimate + reach)


def mean_interval(values: ArrayLike, holdout_ratio: float = 0, units: int | None = None) -> Interval:
    """The t interval for a mean of J values.

    By default the values are taken as independent. For scores from overlapping splits, pass
    ``holdout_ratio`` = holdout rows / training rows. The variance is then multiplied by
    1/J + holdout_ratio instead of 1/J, which is Nadeau and Bengio's correction. If the scores all come from
    a few independent ``units``, such as groups, J counts no more than those.

    >>> round(mean_interval([1, 2, 3, 4]).se, 4), round(mean_interval([1, 2, 3, 4], 0.75).se, 4)
    (0.6455, 1.291)
    """
    x = np.ravel(values)
    if len(x) < 2:
        return _t_interval(float(x[0]) if len(x) else np.nan, np.nan, 0)
    unit = safe_unit(x)
    count = min(len(x), units or len(x))
    se = np.sqrt(np.var(x / unit, ddof=1) * (1 / count + holdout_ratio)) * unit
    return _t_interval(float(x.mean()), float(se), count - 1)


def paired_t(a: ArrayLike, b: ArrayLike) -> Interval:
    """R's ``t.test(a, b, paired = TRUE)``."""
    return mean_interval(np.asarray(a) - np.asarray(b))


def pearson(a: ArrayLike, b: ArrayLike) -> Interval:
    """R's ``cor.test(a, b)``, with Fisher's interval. It needs three pairs, and the interval four.

    >>> round(pearson([1, 2, 3, 4], [1, 3, 2, 4]).estimate, 3)
    0.8
    """
    from scipy.stats import pearsonr  # slow to load, and the commands do not need it

    x, y = np.asarray(a, float), np.asarray(b, float)
    if len(x) < 3:
        return mean_interval([])
    x, y, df = x / safe_unit(x), y / safe_unit(y), len(x) - 2
    if not (total_squares(x) > 0 and total_squares(y) > 0):
        return _t_interval(np.nan, np.nan, df)
    test = pearsonr(x - x[0], y - y[0])  # an offset would cost digits
    r = float(test.statistic)
    se = math.sqrt((1 - r * r) / df)
    low, high = test.confidence_interval() if len(x) > 3 else (np.nan, np.nan)
    return Interval(r, se, float(ratio(r, se)), df, float(test.pvalue), float(low), float(high))


def _shares(squares: Array, weights: Array) -> tuple[float, Array]:
    """The pooled RMSE, and each square as a multiple of the pooled MSE."""
    mse = np.average(squares, weights=weights)
    return float(np.sqrt(mse)), squares / mse if mse > 0 else np.ones(len(squares))


def rmse_difference(
    squares_a: ArrayLike,
    squares_b: ArrayLike,
    holdout_ratio: float = 0,
    weights: Array | None = None,
    units: int | None = None,
) -> Interval:
    """An interval for RMSE(a) - RMSE(b), from paired squared errors of rows or mean squared errors of folds.

    It is built for the logarithm of the ratio. A small change d in an MSE changes the logarithm of its
    root by d / (2 MSE), which carries the paired standard error over. One wild error can then widen the
    interval only so far, however wild it is, and no RMSE in it is negative. The ends are turned into
    differences by holding the smaller RMSE where it is. ``weights`` are fold sizes, so that the estimate
    is the pooled one.

    >>> round(rmse_difference([4, 16, 4, 12], [1, 9, 1, 5]).estimate, 3)
    1.0
    """
    a, b = np.ravel(squares_a), np.ravel(squares_b)
    if np.allclose(a, b, rtol=1e-9, atol=0):
        return _t_interval(0.0, 0.0, len(a) - 1)
    weights = np.ones(len(a)) if weights is None else np.ravel(weights) / np.mean(weights)
    root_a, shares_a = _shares(a, weights)
    root_b, shares_b = _shares(b, weights)
    spread = mean_interval(weights * (shares_a - shares_b) / 2, holdout_ratio, units)

    smaller, larger = sorted([root_a, root_b])
    sign = 1 if root_a >= root_b else -1
    log_ratio = math.log(larger / smaller) if smaller else math.inf
    test = _t_interval(sign * log_ratio, spread.se, spread.df)
    reach = spread.high - spread.estimate
    low, high = sorted(sign * (larger * math.exp(step) - smaller) for step in (-reach, reach))
    return Interval(root_a - root_b, larger * spread.se, test.t, test.df, test.p, low, high)


def clustered_difference(squares_a: ArrayLike, squares_b: ArrayLike, clusters: Array) -> Interval:
    """``rmse_difference`` on rows that are independent only between ``clusters``, which are numbered from 0.

    >>> clustered_difference([4, 16, 4, 12], [1, 9, 1, 5], np.array([0, 0, 1, 1])).df
    1
    """
    rows = np.bincount(clusters)
    means_a = np.bincount(clusters, np.ravel(squares_a)) / rows
    means_b = np.bincount(clusters, np.ravel(squares_b)) / rows
    return rmse_difference(means_a, means_b, weights=rows)


def judge(difference: Interval, margin: float) -> str:
    """Read an interval against the smallest difference that would matter.

    Returns ``"equivalent"`` if it lies within ±margin, ``"different"`` if it lies wholly beyond,
    ``"real, size unclear"`` if it excludes zero but straddles the margin, and else ``"inconclusive"``.
    """
    if -margin <= difference.low and difference.high <= margin:
        return "equivalent"
    if difference.low > margin or difference.high < -margin:
        return "different"
    return "real, size unclear" if difference.excludes_zero else "inconclusive"
