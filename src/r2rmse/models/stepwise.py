"""The family of forward selection's steps, on a whole stack of tables at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from r2rmse.kernels import paths
from r2rmse.kernels.arrays import PAD, Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.kernels.samples import Samples, TrainingSets
from r2rmse.kernels.steps import Path
from r2rmse.models.family import Advance, unheard
from r2rmse.models.stack import Stack
from r2rmse.stats.scores import InSample

LONGEST_PATH = 40
#: Storing one cross-product and adding it up takes about as long as so many multiplications.
CELL_COST = 100


def most_terms(resamples: Resamples) -> int:
    """The most terms that leave every training set some error."""
    return int(resamples.training_rows.min()) - 2


def terms_that_fit(columns: int, flags: int) -> int:
    """How many terms are sure to fit into so many columns, when any term may bring one of the flags."""
    return max(1, columns - flags, columns // 2)


def path_length(terms: int, resamples: Resamples, flags: int = 0) -> int:
    """The steps of a search: as many as the terms and the rows allow, up to a cap."""
    room = terms_that_fit(most_terms(resamples), flags)
    return max(1, min(terms, room, LONGEST_PATH))


@dataclass(frozen=True)
class Steps:
    """The models of size 0, 1, 2, ... on each table."""

    stack: Stack
    path: Path

    @cached_property
    def _whole(self) -> Array:
        """By (table, step), the latest step that leaves no number without its flag."""
        return paths.whole_steps(self.stack.samples, self.path)

    @cached_property
    def _taken(self) -> Samples:
        """The tables with only the columns that were selected."""
        return paths.in_order(self.stack.samples, self.path)

    @property
    def weights(self) -> Array:
        """As in `Path`. A step that leaves a number without its flag gives the model before it."""
        return np.take_along_axis(self.path.weights, self._whole[:, :, None], axis=1)

    def in_sample(self) -> InSample:
        """By (table, size)."""
        samples, order = self.stack.samples, self.path.order
        size = np.column_stack([np.zeros(len(order), int), np.cumsum(order != PAD, axis=1)])
        residuals = samples.rows @ self.path.weights.transpose(0, 2, 1)
        squares = np.square(residuals, out=residuals)
        left_out = paths.leave_one_out_squares(self._taken, self.path, squares)
        loo_rmse = np.sqrt(np.einsum("tns->ts", left_out) / self.stack.n)
        sse = np.einsum("tns->ts", squares)
        size, sse, loo_rmse = (np.take_along_axis(each, self._whole, axis=1) for each in (size, sse, loo_rmse))
        return InSample(size, size + 1, sse, loo_rmse)

    def unnested_sse(self, resamples: Resamples) -> Array:
        """Holdout SSE by (table, repeat, fold, size), when each split refits the terms that all the rows chose."""
        sse = _sse_of_steps(self._taken, resamples, paths.unselected, with_grams=True)
        return np.take_along_axis(sse, self._whole[:, None, None], axis=-1)


def _grams(samples: Samples, resamples: Resamples, held: Array) -> tuple[Array, Array]:
    """The cross-products of the training rows and of the rows ``held``, each by (split, table)."""
    repeats, folds = resamples.repeats, resamples.folds
    tables, _, columns = samples.rows.shape
    held_gram = np.empty((len(resamples), tables, columns, columns))
    for split, rows in enumerate(held):
        held_gram[split] = samples.products(rows)

    # Adding up the training blocks, unlike subtracting the others, loses nothing to an outlier that is held out.
    trains_on = 1 - resamples.left_out(np.eye(folds)).T
    train_gram = trains_on @ held_gram.reshape(repeats, folds, -1)
    for repeat in range(repeats):
        never_held = resamples.labels[..., repeat, :] == 0
        if never_held.any():
            train_gram[repeat] += samples.products(never_held).ravel()
    return train_gram.reshape(held_gram.shape), held_gram


def _sse_of_steps(
    samples: Samples, resamples: Resamples, fit: Callable[[TrainingSets], Path], with_grams: bool
) -> Array:
    """Holdout SSE by (table, repeat, fold, size), with a path fitted to each training set."""
    training, held = (np.array(masks) for masks in zip(*resamples))
    train_gram, held_gram = _grams(samples, resamples, held) if with_grams else (None, None)
    path = fit(TrainingSets(samples, training, train_gram))
    sizes = path.weights.shape[1]
    sse = paths.holdout_sse(samples, held, held_gram, path).reshape(-1, sizes)
    sse = np.take_along_axis(sse, paths.whole_steps(samples, path), axis=1)
    return sse.reshape(resamples.repeats, resamples.folds, -1, sizes).transpose(2, 0, 1, 3)


def _grams_pay(rows: int, columns: int, steps: int, folds: int) -> bool:
    """Whether to make all the cross-products of every split, and not just one line of them at each step."""
    return columns * (rows + CELL_COST * folds) < 2 * steps * rows * folds


@dataclass(frozen=True)
class Stepwise:
    """Start from the mean, and ``steps`` times add the column that lowers the SSE most."""

    steps: int

    def fit(self, design: Stack) -> Steps:
        """Select on all the rows of each table."""
        return Steps(design, paths.selected(design.whole, self.steps))

    def holdout_sse(self, design: Stack, resamples: Resamples, advance: Advance = unheard) -> Array:
        """By (table, repeat, fold, size), selecting afresh in each split."""
        with_grams = _grams_pay(design.n, design.features, self.steps, resamples.folds)
        return _sse_of_steps(design.samples, resamples, partial(paths.selected, steps=self.steps), with_grams)
