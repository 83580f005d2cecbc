"""The rules that pick one formula from several. `compare` and the tournament both use these."""

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.stats.metrics import ratio
from r2rmse.stats.scores import Scores

LABELS = {
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "aic": "AIC",
    "cp": "Cp",
    "bic": "BIC",
    "loo_rmse": "Leave-one-out",
    "unnested": "Unnested k-fold",
    "cv_rmse": "Repeated k-fold",
    "one_se": "One-SE rule",
    "best_fold": "Best single fold",
    "mean": "Mean only",
    "full": "Full model",
}

#: The rules that hold only if each row is an independent case.
ASSUME_INDEPENDENCE = ("adj_r2", "aic", "bic", "cp", "loo_rmse")

#: What a rule gives when its score is undefined for every candidate.
NO_PICK = -1


def smallest_within(loss: Array, size: Array, allowance: Array | float = 0) -> Array:
    """Along the last axis, the smallest candidate whose loss is within ``allowance`` of the least.

    NaN never wins. Losses that differ by rounding alone count as tied.

    >>> int(smallest_within(np.array([np.nan, 2.0, 1.0, 1.0]), size=np.array([0, 1, 3, 2])))
    3
    """
    least = np.fmin.reduce(loss, axis=-1, keepdims=True)
    close = loss <= least + 1e-12 * np.abs(np.where(np.isfinite(least), least, 0)) + allowance
    smallest = np.where(close, size, np.inf).min(axis=-1, keepdims=True)
    picks = np.where(close & (size == smallest), loss, np.inf).argmin(axis=-1)
    return np.where(close.any(axis=-1), picks, NO_PICK)


def choose(scores: Scores) -> dict[str, Array]:
    """Each rule's pick.

    The one-standard-error rule takes the smallest candidate whose cross-validated MSE is within one
    standard error of the least. That error is the standard deviation over the folds of one repeat
    divided by √folds, averaged over repeats: more repeats bring no more rows, so they do not shrink it.
    """
    size, sse = scores.fits.size, scores.fits.sse
    # R² values near 1 have few digits left to differ in, so they are ranked by what they leave unexplained.
    losses = scores.criteria | {"r2": sse, "adj_r2": ratio(sse, scores.n - scores.fits.rank)}
    picks = {rule: smallest_within(loss, size) for rule, loss in losses.items()}
    variance = scores.holdout_mse.var(axis=-2, ddof=1).mean(axis=-2)
    errors = np.sqrt(variance / scores.resamples.folds)
    allowance = np.take_along_axis(errors, picks["cv_rmse"][..., None], axis=-1)
    return {**picks, "one_se": smallest_within(scores.pooled_mse, size, allowance)}


def best_single_fold(fold_mse: Array) -> Array:
    """The R chapter's rule on candidates of size 0, 1, 2, ...

    The formula of size k is scored on fold k only, wrapping round, and the lowest single score wins.
    """
    sizes = np.arange(1, fold_mse.shape[-1])
    own = fold_mse[..., (sizes - 1) % fold_mse.shape[-2], sizes]
    return 1 + smallest_within(own.min(axis=-2), sizes)
