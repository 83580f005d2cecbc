"""What forward selection is fitted to in the tournament: a stack of tables of one shape."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from r2rmse.kernels import paths
from r2rmse.kernels.arrays import PAD, Array
from r2rmse.kernels.samples import Samples, TrainingSets
from r2rmse.kernels.steps import Path
from r2rmse.models.designs import partners_of
from r2rmse.stats.metrics import ratio


class Stack:
    """Many tables that are fitted at once, from an array of (tables, rows, columns) with the target last."""

    unit = 1.0

    def __init__(self, tables: Array, flags: Mapping[int, int] = {}) -> None:
        count, self.n, columns = tables.shape
        self.features = columns - 1
        self.centre = np.zeros((count, columns + 1))
        self.centre[:, 1:] = np.median(tables[:, :9], axis=1)  # a data value, so a constant becomes 0
        rows = np.empty((count, self.n, columns + 1))
        rows[:, :, 0] = 1
        np.subtract(tables, self.centre[:, None, 1:], out=rows[:, :, 1:])
        self.samples = Samples(rows, np.abs(self.centre) * self.n**0.5, partners_of(self.features, flags))
        needs_gram = not paths.is_nearly_saturated(self.samples, self.features)
        self.whole = TrainingSets(self.samples, gram=self.samples.products() if needs_gram else None)

    @cached_property
    def full(self) -> Path:
        """The columns taken in order. Its one model has them all."""
        return paths.unselected(self.whole, sizes=slice(-1, None))

    @property
    def sst(self) -> Array:
        """Each target's total sum of squares."""
        return self.n * self.samples.rows[:, :, -1].var(axis=1, keepdims=True)

    @property
    def variance(self) -> Array:
        """The error variance of each table's model with every column."""
        residuals = self.samples.rows @ self.full.weights[:, -1, :, None]
        sse = np.sum(residuals**2, axis=1)
        sse[self.full.exact] = 0
        terms = (self.full.order != PAD).sum(axis=1, keepdims=True)
        return ratio(sse, self.n - 1 - terms)
