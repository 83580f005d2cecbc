"""The tournament's trials: the rows that each trains on, their folds, and the rows that test it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import batched, groupby

import numpy as np

from r2rmse.analysis.contest import batch_size
from r2rmse.errors import InputError, option
from r2rmse.kernels.arrays import Array, slices
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.stepwise import path_length
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.scheme import Scheme

#: Samples of groups or times are drawn in lots of about this size, and then dealt. So it decides what a seed draws.
LOT_CELLS = 2**20


@dataclass(frozen=True)
class Batch:
    """Trials that are played at once."""

    training: Array  #: (trials, rows): positions in the design
    resamples: Resamples  #: the folds that they share, or a stack with each one's own
    tests: list[Array]


def _own_folds(scheme: Scheme, training: Array, folds: int, repeats: int, rng: np.random.Generator) -> Resamples:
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


def _as_one(lots: tuple[Batch, ...]) -> Batch:
    """Lots in which each trial has its own folds."""
    labels = np.concatenate([lot.resamples.labels for lot in lots])
    training = np.concatenate([lot.training for lot in lots])
    return Batch(training, replace(lots[0].resamples, labels=labels), [test for lot in lots for test in lot.tests])


def batches(
    scheme: Scheme, n: int, pool: int, columns: int, trials: int, folds: int, repeats: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """So many trials on ``n`` rows of a design with so many ``columns``. ``pool`` is as in `Scheme.trial`."""
    # Independent rows are drawn in random order, so one deal serves every sample.
    shared = Rows(n).resamples(min(folds, n), repeats, rng)
    size = batch_size(n, columns, len(shared))

    def draw(lot: slice) -> Batch:
        drawn = [scheme.trial(n, pool, rng) for _ in range(lot.start, lot.stop)]
        training = np.array([rows for rows, _ in drawn])
        dealt = shared if isinstance(scheme, Rows) else _own_folds(scheme, training, folds, repeats, rng)
        return Batch(training, dealt, [test for _, test in drawn])

    def shape_of(lot: Batch) -> tuple[int, int, int]:
        return lot.resamples.folds, lot.resamples.repeats, path_length(columns - 1, lot.resamples)

    if isinstance(scheme, Rows):
        yield from map(draw, slices(trials, size))
        return
    lot_size = max(1, LOT_CELLS // (columns * max(4 * n, 2 * columns * len(shared))))
    for _, alike in groupby(map(draw, slices(trials, lot_size)), shape_of):
        yield from map(_as_one, batched(alike, max(1, size // lot_size), strict=False))
