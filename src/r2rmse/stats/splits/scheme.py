"""What every kind of split provides."""

from typing import Protocol

import numpy as np

from r2rmse.errors import option
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples


class Scheme(Protocol):
    """How the rows of one table may be parted. A unit is what never straddles a split: a row, a group or a time."""

    @property
    def units(self) -> Array:
        """The number of each row's unit, from 0 and without gaps."""

    @property
    def most_folds(self) -> int:
        """The most folds that these rows allow."""

    @property
    def clusters(self) -> Array:
        """A number for each row, such that errors under different numbers can be taken as independent."""

    def take(self, rows: Array) -> Scheme:
        """The scheme of some rows, given by their positions."""

    def in_training(self, share: float, seed: int) -> Array:
        """True for the rows that are not set aside as the test set. ``share`` counts units."""

    def resamples(self, folds: int, repeats: int, rng: np.random.Generator) -> Resamples:
        """The folds of each repeat. More repeats leave the earlier ones unchanged."""

    def gains_from_repeats(self, folds: int) -> bool:
        """Whether another repeat would make an estimate steadier."""

    def trial(self, n: int, pool: int, rng: np.random.Generator, most_tested: int | None = None) -> tuple[Array, Array]:
        """The positions of ``n`` random training rows, and of rows to test them on.

        Where rows depend on each other, the ``n`` come from at least ``pool`` rows that the test rows stand apart
        from. There are fewer only if no test row would otherwise be left.
        """


def fewer_folds(scheme: Scheme) -> str:
    """What to tell a user who asked for more folds than the rows allow."""
    if scheme.most_folds < 2:
        return "Use a longer table"
    return f"Give {option('folds', scheme.most_folds)}"


def numbered(values: Array) -> Array:
    """Each value's place among the distinct ones.

    >>> numbered(np.array([7.5, 2, 7.5])).tolist()
    [1, 0, 1]
    """
    return np.unique(values, return_inverse=True)[1]


def sampled(is_test: Array, n: int, rng: np.random.Generator, most_tested: int | None) -> tuple[Array, Array]:
    """Up to ``n`` of the rows that are not for testing, and up to ``most_tested`` of those that are."""
    training, test = rng.permutation(np.flatnonzero(~is_test))[:n], np.flatnonzero(is_test)
    if most_tested is not None:
        test = rng.permutation(test)[:most_tested]
    return training, test
