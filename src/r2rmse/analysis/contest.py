"""One round: every rule chooses a model from the same training rows, and is judged on rows that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from r2rmse.kernels.arrays import Array, is_constant, safe_unit
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.family import score
from r2rmse.models.stack import Stack
from r2rmse.models.stepwise import LONGEST_PATH, Stepwise, path_length
from r2rmse.stats import rules
from r2rmse.stats.metrics import ratio

BATCH_CELLS = 2**21


def is_kept(weights: Array) -> Array:
    """By (table, rule, feature), 1 if the model has the feature and 0 if not; NaN for a rule that has no pick."""
    return np.abs(np.sign(weights[:, :, 1:-1]))


@dataclass(frozen=True)
class Picked:
    """The rules' models on a stack of tables."""

    #: By (table, rule, 1 + column), in the order of ``rules.LABELS``. Applied to a row (1, x, y), with x and y measured
    #: from the origin, they give the model's error. They are NaN for a rule that has no pick.
    weights: Array
    claims: dict[str, Array]  #: the error that adjusted R² and k-fold each report for their own pick

    @property
    def terms(self) -> Array:
        """Each model's size, by (table, rule)."""
        return is_kept(self.weights).sum(axis=2)


def contest(tables: Array, resamples: Resamples, origin: Array | float = 0, flags: Mapping[int, int] = {}) -> Picked:
    """Each rule's model on each of (tables, rows, columns) ``tables``, whose last column is the target.

    The candidates are the steps of forward selection. The in-sample rules, leave-one-out and unnested k-fold score
    those candidates as they stand. The other k-fold rules repeat the selection inside each fold, and so choose a size.
    """
    stack, count = Stack(tables, flags), len(tables)
    steps = path_length(stack.features, resamples)
    scored = score(stack, resamples, [Stepwise(steps)])
    (candidates,) = scored.candidates
    as_they_stand = candidates.unnested_sse(resamples)

    picks = rules.choose(scored.scores)
    picks["unnested"] = rules.smallest_within(as_they_stand.sum(axis=(1, 2)), scored.scores.fits.size)
    has_no_terms = scored.scores.fits.size[:, -1] == 0
    for each in picks.values():  # where the target is constant no score is defined, but the mean is all there is
        each[has_no_terms] = 0
    picks["best_fold"] = rules.best_single_fold(scored.scores.holdout_mse)
    picks["mean"] = np.zeros(count, int)
    picks["full"] = np.full(count, steps + 1)

    full = stack.full.weights[:, -1:]
    no_pick = np.full_like(full, np.nan)  # last, which is where NO_PICK, being -1, lands
    models = np.concatenate([candidates.weights, full, no_pick], axis=1)
    weights = models[np.arange(count)[:, None], np.column_stack([picks[rule] for rule in rules.LABELS])]
    weights[:, :, 0] -= (weights[:, :, 1:] * (stack.centre[:, None, 1:] - origin)).sum(axis=2)

    fits, each = scored.scores.fits, np.arange(count)
    residual_errors = np.sqrt(ratio(fits.sse, stack.n - fits.rank))  # what adjusted R² ranks by
    reported = {"adj_r2": residual_errors, "cv_rmse": scored.scores.criteria["cv_rmse"]}
    return Picked(weights, {rule: errors[each, picks[rule]] for rule, errors in reported.items()})


class Arena:
    """A design from which training rows and test rows are drawn. ``columns`` has a line for each, the target last."""

    def __init__(self, columns: Array, flags: Mapping[int, int] = {}) -> None:
        is_flat = is_constant(columns.min(axis=1), columns.max(axis=1))
        units = np.array([safe_unit(column) for column in columns])
        self.values = np.ascontiguousarray(columns.T / units)
        self.values[:, is_flat] = 0
        self.unit, self.flags = units[-1], flags
        self.origin = np.median(self.values, axis=0)
        self._with_one = np.column_stack([np.ones(len(self.values)), self.values - self.origin])

    def pick(self, training: Array, resamples: Resamples) -> Picked:
        """A contest on each line of row positions. The claims are in the target's own units."""
        picked = contest(self.values.take(training, axis=0), resamples, self.origin, self.flags)
        return replace(picked, claims={rule: errors * self.unit for rule, errors in picked.claims.items()})

    def test_rmse(self, weights: Array, tests: Sequence[Array]) -> Array:
        """By (contest, rule), each model's error on its contest's test rows."""
        contests, models, columns = weights.shape
        residuals = (weights.reshape(-1, columns) @ self._with_one.T).reshape(contests, models, -1)
        mse = [np.mean(own.take(test, axis=1) ** 2, axis=1) for own, test in zip(residuals, tests)]
        return np.sqrt(mse) * self.unit


def is_capped(size: Any, steps: Any, features: int, flags: Mapping[int, int]) -> Any:
    """Whether a model of this size, or each of many, ends a selection that stopped with features to spare."""
    last = steps - 1 if flags else steps  # the next term might have been a pair
    return (size >= last) & (steps < features)


def batch_size(rows: int, columns: int, splits: int) -> int:
    """How many tables to give ``contest`` at once: enough to share Python's own costs, and few enough for the cache."""
    path_cells = splits * min(columns, LONGEST_PATH)
    return max(1, BATCH_CELLS // (columns * (rows + 2 * path_cells)))
