"""Shuffled rows: the split for rows that are independent."""

from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.stats.folds import deal, initial_split


@dataclass(frozen=True)
class Rows:
    """Any row may go anywhere. `Scheme` describes the methods."""

    n: int

    @property
    def units(self) -> Array:
        return np.arange(self.n)

    @property
    def most_folds(self) -> int:
        return self.n

    @property
    def clusters(self) -> Array:
        return self.units

    def take(self, rows: Array) -> Rows:
        return Rows(len(rows))

    def in_training(self, share: float, seed: int) -> Array:
        return initial_split(self.n, share, seed)

    def resamples(self, folds: int, repeats: int, rng: np.random.Generator) -> Resamples:
        return Resamples(deal(self.n, folds, repeats, rng), folds)

    def gains_from_repeats(self, folds: int) -> bool:
        return folds < self.n  # with a fold for each row, every deal is the same

    def trial(self, n: int, pool: int, rng: np.random.Generator, most_tested: int | None = None) -> tuple[Array, Array]:
        if most_tested is not None:
            rows = rng.choice(self.n, min(self.n, n + most_tested), replace=False)
            return rows[:n], rows[n:]
        training = rng.choice(self.n, n, replace=False)
        is_test = np.ones(self.n, bool)
        is_test[training] = False
        return training, np.flatnonzero(is_test)
