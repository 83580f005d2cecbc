"""One round: every rule chooses a model from the same training rows, and is judged on rows that it never saw."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from r2rmse.errors import InputError, option
from r2rmse.kernels.arrays import Array, is_constant, safe_unit
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.family import score
from r2rmse.models.stack import Stack
from r2rmse.models.stepwise import Stepwise, path_length
from r2rmse.stats import rules
from r2rmse.stats.metrics import ratio
from r2rmse.stats.splits.scheme import Scheme

BATCH_CELLS = 2**20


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

    def test_rmse(self, weights: Array, test: Array) -> Array:
        """The error of each of one contest's models on some rows."""
        residuals = (self._with_one @ weights.T).take(test, axis=0)
        return np.sqrt(np.einsum("nr,nr->r", residuals, residuals) / len(test)) * self.unit


def is_capped(size: Any, steps: Any, features: int, flags: Mapping[int, int]) -> Any:
    """Whether a model of this size, or each of many, ends a selection that stopped with features to spare."""
    last = steps - 1 if flags else steps  # the next term might have been a pair
    return (size >= last) & (steps < features)


def batches(count: int, rows: int, columns: int, splits: int) -> Iterator[int]:
    """Sizes that add up to ``count`` tables and keep each call of ``contest`` small."""
    step = max(1, BATCH_CELLS // (columns * max(4 * rows, 2 * columns * splits)))
    return (min(step, count - start) for start in range(0, count, step))


def own_folds(scheme: Scheme, training: Array, folds: int, repeats: int, rng: np.random.Generator) -> Resamples:
    """Folds for each sample that respect its groups or its times. A small sample may allow fewer."""
    samples = [scheme.take(rows) for rows in training]
    folds = min(folds, *(sample.most_folds for sample in samples))
    if folds < 2:
        raise InputError(
            f"A sample of {training.shape[1]:,} rows holds too few groups or times to cross-validate, because a few "
            f"hold most of the rows. `r2rmse compare` can still run, and so can {option('split', 'rows')}."
        )
    if not any(sample.gains_from_repeats(folds) for sample in samples):
        repeats = 1
    own = [sample.resamples(folds, repeats, rng) for sample in samples]
    return replace(own[0], labels=np.array([each.labels for each in own]))
