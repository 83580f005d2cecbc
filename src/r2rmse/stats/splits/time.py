"""Forward in time: train on the past, and score on what follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2rmse import limits
from r2rmse.errors import InputError, option
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.stats.folds import require_foldable, training_size
from r2rmse.stats.splits.scheme import fewer_folds, numbered, sampled

#: The first fold trains on at least this many rows.
FIRST_ROWS = 5
#: Neighbouring errors are alike, so an interval counts this many stretches of time in place of the rows.
STRETCHES = 8


@dataclass(frozen=True, eq=False)
class Time:
    """Rows at one time stay together. `Scheme` describes the methods.

    >>> Time.of(np.arange(11)).resamples(3, 1, np.random.default_rng(0)).labels.tolist()
    [[0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 3]]
    """

    units: Array

    @classmethod
    def of(cls, times: Array) -> Time:
        """From each row's time, in any order."""
        return cls(numbered(times))

    @cached_property
    def rows_so_far(self) -> Array:
        """The rows up to and including each time."""
        return np.cumsum(np.bincount(self.units))

    @property
    def count(self) -> int:
        """The number of distinct times."""
        return len(self.rows_so_far)

    def _times_that_hold(self, rows: int) -> int:
        return int(np.searchsorted(self.rows_so_far, rows)) + 1

    @property
    def most_folds(self) -> int:
        return self.count - self._times_that_hold(FIRST_ROWS)

    @property
    def clusters(self) -> Array:
        return self.units * min(STRETCHES, self.count) // self.count

    def take(self, rows: Array) -> Time:
        return Time.of(self.units[rows])

    def in_training(self, share: float, seed: int) -> Array:
        return self.units < training_size(self.count, share)

    def resamples(self, folds: int, repeats: int, rng: np.random.Generator) -> Resamples:
        """The first repeat cuts the times as scikit-learn's TimeSeriesSplit does.

        Each later repeat moves every cut forward at random, by up to half a block.
        """
        if self.most_folds < folds:
            raise InputError(
                f"Too few times: there are {self.count:,}, and each of {folds:,} folds needs one after the first "
                f"{FIRST_ROWS} rows. {fewer_folds(self)}."
            )
        require_foldable(len(self.units), folds, repeats)
        limits.require_within(folds, limits.FORWARD_FOLDS, "folds forward in time", f"Lower {option('folds')}.")
        block = min(self.count // (folds + 1), self.most_folds // folds)
        starts = self.count - block * np.arange(folds, 0, -1)
        labels = np.empty((repeats, len(self.units)), np.min_scalar_type(-folds - 1))
        for repeat, line in enumerate(labels):
            cuts = starts + rng.integers(block // 2 + 1, size=folds) if repeat else starts
            lengths = np.diff([0, *cuts, self.count])
            line[:] = np.repeat(np.arange(folds + 1), lengths)[self.units]
        earlier_blocks = np.tri(folds, k=-1, dtype=bool)
        return Resamples(labels, folds, earlier_blocks, independent_units=folds)

    def gains_from_repeats(self, folds: int) -> bool:
        return False  # they score the same rows, by nearly the same fits

    def trial(self, n: int, pool: int, rng: np.random.Generator, most_tested: int | None = None) -> tuple[Array, Array]:
        earliest = min(self._times_that_hold(pool), self.count - 1)
        latest = (earliest + self.count) // 2
        return sampled(self.units >= rng.integers(earliest, latest + 1), n, rng, most_tested)
