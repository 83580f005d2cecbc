"""Cross-validation inside each training set, laid out so that outer folds share their inner fits.

A fit that leaves out blocks j and k serves twice: scored on j it informs fold k's choices, and scored on k it
informs fold j's. So 8 folds nest in 28 more fits, not 56. Forward in time, a fold's inner folds are the earlier ones.
"""

from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples


@dataclass(frozen=True)
class Parting:
    """The cells that a fit trains on, and those that it is scored on."""

    training: frozenset[int]
    held: frozenset[int]


@dataclass(frozen=True, eq=False)
class Nest:
    """One repeat. Block b is cell 2b, unless it must be halved: then its second half is cell 2b + 1."""

    cells: Array  #: each row's
    inner: dict[Parting, list[Parting]]  #: for each outer fold, in order; they use only its training cells

    def rows(self, cells: frozenset[int]) -> Array:
        """The positions of the rows in some cells."""
        return rows_in(self.cells, cells)


def rows_in(cells: Array, some: frozenset[int]) -> Array:
    """The positions of the rows whose cell is one of ``some``."""
    is_wanted = np.isin(np.arange(cells.max() + 1), list(some))
    return np.flatnonzero(is_wanted.take(cells))


def _second_half(units: Array) -> Array:
    """True for the later half of some rows' units; or of the rows, if they are all one unit."""
    distinct = np.unique(units)
    if len(distinct) > 1:
        return units >= distinct[len(distinct) // 2]
    return np.arange(len(units)) >= len(units) // 2


def nest(resamples: Resamples, repeat: int, units: Array) -> Nest:
    """The layout of one repeat. ``units`` numbers each row's group or time.

    >>> layout = nest(Resamples(np.array([[1, 2, 3, 4]]), folds=4), 1, np.arange(4))
    >>> len({each.training for inner in layout.inner.values() for each in inner})
    6
    """
    blocks = resamples.labels[repeat - 1]
    present = frozenset(np.unique(blocks).tolist())
    trains_on = {fold: resamples.training_blocks(fold) & present for fold in range(1, resamples.folds + 1)}
    cells = 2 * blocks.astype(int)
    for training in trains_on.values():
        if len(training) == 1:
            is_in = blocks == min(training)
            cells[is_in] += _second_half(units[is_in])

    def parting(training: frozenset[int], held: int) -> Parting:
        halves = frozenset(cell for block in training for cell in (2 * block, 2 * block + 1))
        return Parting(halves, frozenset({2 * held, 2 * held + 1}))

    inner = {}
    for fold, training in trains_on.items():
        if len(training) == 1:
            first = 2 * min(training)
            within = [Parting(frozenset({first}), frozenset({first + 1}))]
        else:
            within = [parting(training & trains_on[block], block) for block in sorted(training - {0})]
        inner[parting(training, fold)] = within
    return Nest(cells, inner)
