"""Many tables of one shape, and the training sets within them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.trust import rounding_length


@dataclass(frozen=True)
class Samples:
    """Tables of one shape. Each column is measured from a typical value, so that its offset costs no digits."""

    rows: Array  #: (tables, n, m): an intercept, the predictors and the target
    offset: Array  #: (tables, m): the length of what was subtracted from each column
    partners: Array | None = None  #: (m,): as in `forward.py`

    def part(self, which: Array) -> Array:
        """The rows of one mask, or of a mask for each table. Rows of zeros make the tables equally long."""
        if which.ndim == 1:
            return self.rows.compress(which, axis=1)
        tables, _, m = self.rows.shape
        counts = which.sum(axis=1)
        rows = np.zeros((tables, counts.max(), m))
        rows[np.arange(counts.max()) < counts[:, None]] = self.rows.reshape(-1, m).compress(which.ravel(), axis=0)
        return rows

    def products(self, which: Array | None = None) -> Array:
        """Each table's cross-products over some rows, or over all."""
        rows = self.rows if which is None else self.part(which)
        return rows.transpose(0, 2, 1) @ rows


class TrainingSets:
    """The training set of each split in each table. Every array here has a line for each set, split by split.

    ``training`` is a (splits, n) or (splits, tables, n) mask; by default each table is one set. ``gram`` holds the
    sets' cross-products. Without it, those that are asked for are made from the rows.
    """

    def __init__(self, samples: Samples, training: Array | None = None, gram: Array | None = None) -> None:
        tables, n, m = samples.rows.shape
        training = np.ones((1, n), bool) if training is None else training
        self.samples, self.splits = samples, len(training)
        self.table = np.tile(np.arange(tables), self.splits)
        by_table = np.broadcast_to(training.reshape(self.splits, -1, n), (self.splits, tables, n))
        self.masks = by_table.reshape(-1, n)
        self.gram = None if gram is None else gram.reshape(-1, m, m)

    def __len__(self) -> int:
        return len(self.table)

    def _times(self, vectors: Array, rows: Array) -> Array:
        """Each set's vector times its table in ``rows``. The splits of a table share one matrix product."""
        by_table = vectors.reshape(self.splits, len(rows), -1).transpose(1, 0, 2)
        return (by_table @ rows).transpose(1, 0, 2).reshape(len(self), -1)

    @cached_property
    def squares(self) -> Array:
        """Each column's sum of squares."""
        if self.gram is None:
            return self._times(self.masks.astype(float), self.samples.rows**2)
        return np.einsum("sii->si", self.gram).copy()

    @cached_property
    def rounding(self) -> Array:
        """The length by which rounding could have moved each column."""
        return rounding_length(np.sqrt(self.squares), self.samples.offset[self.table])

    def columns(self, positions: Array, which: Array | slice = slice(None)) -> Array:
        """Some columns of each set, or of some sets, by (set, column, row). They are zero in the rows left out."""
        return self.samples.rows[self.table[which, None], :, positions] * self.masks[which, None]

    def products_with(self, vectors: Array) -> Array:
        """The product of every column with one vector for each set, which must be zero in the rows left out."""
        return self._times(vectors, self.samples.rows)

    def products_of(self, position: Array) -> Array:
        """One line of each set's cross-products."""
        if self.gram is None:
            return self.products_with(self.columns(position[:, None]))
        return self.gram[np.arange(len(self)), position]
