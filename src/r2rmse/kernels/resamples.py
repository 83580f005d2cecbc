"""Which rows train and which are held out, in each split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Resamples:
    """Each repeat cuts the rows into blocks. Fold k holds out block k, and trains on some or all of the others.

    Block 0, where there is one, is in every training set. Repeats and folds count from 1.

    >>> resamples = Resamples(np.array([[1, 2, 1, 2, 1]]), folds=2)
    >>> resamples.assessment(1, 2).tolist(), resamples.training_rows.tolist()
    ([False, True, False, True, False], [[2, 3]])
    """

    labels: Array  #: (repeats, rows): each row's block. A stack of tables may have one such array for each
    folds: int
    trains_on: Array | None = None  #: (folds, folds): whether a fold trains on a block; by default on all others
    independent_units: int | None = None  #: how many groups or blocks there are, where rows are not independent

    @property
    def repeats(self) -> int:
        """How many times the rows were cut."""
        return int(self.labels.shape[-2])

    def __len__(self) -> int:
        return self.repeats * self.folds

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """The analysis and assessment rows of each split, fold by fold within repeats."""
        for repeat in range(1, self.repeats + 1):
            for fold in range(1, self.folds + 1):
                yield self.analysis(repeat, fold), self.assessment(repeat, fold)

    def analysis(self, repeat: int, fold: int) -> Array:
        """True for the rows that one split trains on."""
        blocks = self.labels[..., repeat - 1, :]
        if self.trains_on is None:
            return blocks != fold
        return np.append(True, self.trains_on[fold - 1])[blocks]

    def training_blocks(self, fold: int) -> frozenset[int]:
        """The blocks that a fold trains on, in any repeat."""
        if self.trains_on is None:
            return frozenset(range(self.folds + 1)) - {fold}
        return frozenset([0, *(np.flatnonzero(self.trains_on[fold - 1]) + 1).tolist()])

    def assessment(self, repeat: int, fold: int) -> Array:
        """True for the rows that one split holds out."""
        return self.labels[..., repeat - 1, :] == fold

    def of_repeats(self, repeats: slice) -> Resamples:
        """Some of the repeats."""
        return replace(self, labels=self.labels[..., repeats, :])

    def first(self, repeats: int) -> Resamples:
        """The first few repeats."""
        return self.of_repeats(slice(repeats))

    def left_out(self, by_block: Array) -> Array:
        """From a sum over each block, along the last axis, to the sum over all that each fold does not train on."""
        if self.trains_on is None:
            return by_block
        return by_block @ np.logical_not(self.trains_on).T.astype(by_block.dtype)

    @cached_property
    def held_rows(self) -> Array:
        """How many rows each (repeat, fold) holds out."""
        lines = self.labels.reshape(-1, self.labels.shape[-1])
        counts = np.array([np.bincount(line, minlength=self.folds + 1)[1:] for line in lines])
        return counts.reshape(*self.labels.shape[:-1], self.folds)

    @property
    def training_rows(self) -> Array:
        """How many rows each (repeat, fold) trains on."""
        return self.labels.shape[-1] - self.left_out(self.held_rows)

    @property
    def holdout_ratio(self) -> float:
        """Rows held out for each row trained on: 1 / (folds - 1), if every fold trains on all the others."""
        return float(self.held_rows.sum() / self.training_rows.sum())


def require_rows(counts: Array, labels: Array) -> None:
    """Refuse a fold without rows. ``counts`` is by (repeat, fold), for the folds whose numbers are ``labels``."""
    if not counts.all():
        repeat, place = np.argwhere(counts == 0)[0]
        raise InputError(f"Fold {labels[place]} has no rows in repeat {repeat + 1}. Use every label in every repeat.")
