"""Shuffled rows: the split for rows that are independent."""

from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.stats.folds import deal, initial_split


@dataclass(frozen=True)
class Rows:
    """Any row may go anywhere."""

    n: int

    def in_training(self, share: float, seed: int) -> Array:
        """True for the rows that are not set aside as the test set."""
        return initial_split(self.n, share, seed)

    def resamples(self, folds: int, repeats: int, rng: np.random.Generator) -> Resamples:
        """Deal the rows into folds, afresh for each repeat."""
        return Resamples(deal(self.n, folds, repeats, rng), folds)
