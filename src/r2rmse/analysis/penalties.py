"""Ridge regression or the lasso along a range of penalties, each scored by cross-validation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from r2rmse import limits
from r2rmse.errors import InputError, require_known
from r2rmse.kernels.arrays import Array, require_varying
from r2rmse.kernels.homotopy import lasso_path
from r2rmse.kernels.resamples import Resamples, require_rows
from r2rmse.kernels.trust import LEAST_ROUNDING
from r2rmse.models import lasso, ridge
from r2rmse.models.moments import MANY_CELLS, STACK_CELLS, Moments, Standard, Sums, training_sets
from r2rmse.stats.folds import as_resamples
from r2rmse.stats.frames import matrix
from r2rmse.threads import one_thread, side_by_side

#: How many penalties a path has, unless they are given.
DEFAULT_COUNT = 100

type Solver = Callable[[Sequence[Moments]], Array]


@dataclass(frozen=True, repr=False)
class PenaltyPath:
    """Each of these has a row for each penalty, from the largest down. The models are fitted to all the rows."""

    scores: pd.DataFrame  #: ``size``, the number of slopes that are not zero, and the pooled ``cv_rmse``
    intercepts: pd.Series
    slopes: pd.DataFrame  #: in the columns' own units

    @property
    def best(self) -> float:
        """The penalty with the least holdout error."""
        return float(self.scores.cv_rmse.idxmin())

    def __repr__(self) -> str:
        return f"PenaltyPath({len(self.scores)} penalties, best={self.best:.4g})"


def _checked(penalties: ArrayLike, family: str) -> Array:
    """A caller's penalties, each once and from the largest down."""
    given = np.atleast_1d(penalties)
    if given.ndim != 1 or given.dtype.kind not in "fiu" or not given.size or not np.all((given > 0) & (given < np.inf)):
        raise InputError("penalties must be one or more positive numbers. For no penalty, use cross_validate.")
    if family == "ridge" and given.min() < ridge.PENALTIES[-1]:
        raise InputError(
            f"A ridge penalty below {ridge.PENALTIES[-1]:g} is lost in rounding. For no penalty, use cross_validate."
        )
    limits.require_within(len(given), limits.PENALTIES, "penalties", "Give fewer.")
    return np.unique(given.astype(float))[::-1]


def _default_penalties(whole: Moments, family: str, unit: float) -> Array:
    """The range that `compare` tries, in finer steps."""
    if family == "ridge":
        return np.geomspace(ridge.PENALTIES[0], ridge.PENALTIES[-1], DEFAULT_COUNT)
    strongest = np.abs(whole.with_targets).max() or 1
    keeps_nothing = strongest * whole.sd[-1] * unit * (1 + LEAST_ROUNDING)
    return keeps_nothing * np.geomspace(1, lasso.SHARES[-1], DEFAULT_COUNT)


def _slopes(family: str, penalties: Array, unit: float, sets: Sequence[Moments]) -> Array:
    """By (training set, penalty, feature), for columns of length one. The target is counted in ``unit``."""
    if family == "ridge":
        return np.concatenate([ridge.ridge_slopes(each.among_features, each.with_targets, penalties) for each in sets])
    among = np.array([each.among_features for each in sets])
    with_target = np.concatenate([each.with_targets for each in sets])
    target_sd = np.array([each.sd[-1] or 1 for each in sets])
    slopes, _ = lasso_path(among, with_target, penalties / unit / target_sd[:, None])
    return slopes


def _fit_and_score(
    values: Array, whole: Moments, resamples: Resamples, slopes_of: Solver, stacked: int
) -> tuple[Array, Array]:
    """The slopes of the ``whole`` table, and each penalty's squared errors summed over the splits.

    So many training sets are ``stacked`` in each solve. The whole table goes with them, since alone it costs more.
    """

    def sse_of(split: tuple[tuple[Moments, int, int], Array]) -> Array:
        (moments, repeat, fold), slopes = split
        return moments.sse(slopes, values, resamples.assessment(repeat, fold))

    by_split: list[Array] = []
    for batch in batched(training_sets(values, resamples), stacked, strict=False):
        of_whole, *paths = slopes_of([whole, *(moments for moments, *_ in batch)])
        by_split += side_by_side(sse_of, zip(batch, paths), is_worthwhile=values.size >= MANY_CELLS)
    return of_whole, np.sum(by_split, axis=0)


def _require_feasible(features: int, resamples: Resamples) -> None:
    if not features:
        raise InputError("The design has no column besides the target, so there is nothing to shrink.")
    limits.require_within(features, limits.FEATURES, "features", "Leave some columns out.")
    limits.require_within(len(resamples), limits.NESTED_SEARCHES, "paths (repeats × folds)", "Use fewer of either.")
    limits.require_within(features**2 * resamples.folds, limits.SEARCH_CELLS, "features² × folds", "Use fewer folds.")
    require_rows(resamples.held_rows, np.arange(1, resamples.folds + 1))


def penalty_path(
    design: pd.DataFrame, target: str, family: str, folds: ArrayLike | Resamples, penalties: ArrayLike | None = None
) -> PenaltyPath:
    """Cross-validate the lasso or ridge regression at each of many penalties.

    With the features standardised within each training set of n rows, the lasso minimises
    SSE / 2n + penalty × Σ|slope|, and ridge SSE / n + penalty × Σ slope².

    Parameters
    ----------
    design, target
        Numeric columns with no gaps, as from ``encode``, and the name of the one to predict from all the others.
    family
        ``"lasso"`` or ``"ridge"``.
    folds
        As for ``cross_validate``.
    penalties
        Positive numbers. By default there are 100, over the range that ``compare`` tries.

    Returns
    -------
    A ``PenaltyPath`` with ``scores``, ``intercepts`` and ``slopes`` by penalty, and the ``best`` penalty. Its score
    chose it, and so is optimistic.

    Examples
    --------
    >>> design = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "z": [0, 1, 1, 0, 1, 0], "y": [1, 3, 2, 5, 4, 6]})
    >>> path = penalty_path(design, "y", "lasso", [[1, 2, 3, 1, 2, 3]], penalties=[2, 0.5, 0.01])
    >>> path.scores["size"].tolist()
    [0, 1, 2]
    """
    require_known("family", [family], ["lasso", "ridge"])
    features = [name for name in design.columns if name != target]
    resamples = as_resamples(folds, len(design))
    _require_feasible(len(features), resamples)
    values = matrix(design, [*features, target])
    require_varying(values[-1], target)

    standard = Standard.of(values)
    values, unit = standard.place(values), standard.unit[-1]
    with one_thread():
        whole = Sums(values[:-1], values[-1:], np.zeros(len(design), int)).moments({0})
        tried = _default_penalties(whole, family, unit) if penalties is None else _checked(penalties, family)
        slopes_of = partial(_slopes, family, tried, unit)
        stacked = math.ceil(STACK_CELLS / (len(features) * max(len(features), len(tried))))
        standardised, sse = _fit_and_score(values, whole, resamples, slopes_of, stacked)

    slopes = whole.in_units(standardised) * (unit / standard.unit[:-1])
    means = standard.centre + standard.unit * whole.mean
    cv_rmse = np.sqrt(sse / resamples.held_rows.sum()) * unit
    index = pd.Index(tried, name="penalty")
    return PenaltyPath(
        scores=pd.DataFrame({"size": np.count_nonzero(slopes, axis=1), "cv_rmse": cv_rmse}, index),
        intercepts=pd.Series(means[-1] - slopes @ means[:-1], index),
        slopes=pd.DataFrame(slopes, index, features),
    )
