"""Whole groups: the split for rows that share a subject, and for copies of a row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.stats.folds import deal, initial_split, require_foldable
from r2rmse.stats.splits.scheme import fewer_folds, numbered, sampled


@dataclass(frozen=True, eq=False)
class Groups:
    """Groups are dealt as rows otherwise are, and each takes its rows along. `Scheme` describes the methods.

    >>> groups = Groups.of(np.array(["b", "a", "b", "c"]))
    >>> groups.resamples(3, 1, np.random.default_rng(0)).labels.tolist()
    [[1, 3, 1, 2]]
    """

    units: Array

    @classmethod
    def of(cls, names: Array) -> Groups:
        """From each row's group."""
        return cls(numbered(names))

    @cached_property
    def sizes(self) -> Array:
        """The rows in each group."""
        return np.bincount(self.units)

    @property
    def most_folds(self) -> int:
        return len(self.sizes)

    @property
    def clusters(self) -> Array:
        return self.units

    def take(self, rows: Array) -> Groups:
        return Groups.of(self.units[rows])

    def in_training(self, share: float, seed: int) -> Array:
        return initial_split(len(self.sizes), share, seed)[self.units]

    def resamples(self, folds: int, repeats: int, rng: np.random.Generator) -> Resamples:
        count = len(self.sizes)
        if count < folds:
            raise InputError(
                f"Too few groups: {folds:,} folds need as many, and there are {count:,}. {fewer_folds(self)}."
            )
        require_foldable(len(self.units), folds, repeats)
        labels = deal(count, folds, repeats, rng).take(self.units, axis=1)
        return Resamples(labels, folds, independent_units=count)

    def gains_from_repeats(self, folds: int) -> bool:
        return folds < len(self.sizes)  # with a fold for each group, every deal is the same

    def trial(self, n: int, pool: int, rng: np.random.Generator, most_tested: int | None = None) -> tuple[Array, Array]:
        room = max(len(self.units) - pool, self.sizes.min())
        order = rng.permutation(np.flatnonzero(self.sizes <= room))
        is_test = np.zeros(len(self.sizes), bool)
        is_test[order] = np.cumsum(self.sizes[order]) <= room
        return sampled(is_test[self.units], n, rng, most_tested)
