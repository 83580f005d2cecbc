"""Training sets as means and cross-products, which are all that the tuned families need.

The rows are cut into cells, and each cell is summed once. Any training set is then a sum of cells.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2rmse.kernels.arrays import Array, is_constant, slices
from r2rmse.kernels.resamples import Resamples
from r2rmse.kernels.trust import LEAST_ROUNDING, ROUNDING
from r2rmse.models.basis import Basis
from r2rmse.threads import side_by_side

BLOCK_CELLS = 2**18
#: The parts of a table of so many values are worked side by side.
MANY_CELLS = 2**19
#: The sums of all the folds of a repeat are held at once, if they have no more entries than this.
MOST_CELLS = 2**25
#: Training sets are fitted in stacks, whose correlations have at most about so many entries.
STACK_CELLS = 2**22
#: From so many features on, those stacks are fitted side by side.
WIDE = 150


@dataclass(frozen=True)
class Standard:
    """A centre and a unit for each line of an array. They spare digits, and change no straight fit."""

    centre: Array
    unit: Array

    @classmethod
    def of(cls, values: Array) -> Standard:
        """From the median and the mean distance from it. Of a constant line, only rounding is left."""
        centre = np.median(values[:, :: max(1, values.shape[1] // 10_000)], axis=1)
        unit = np.array([np.mean(np.abs(line - middle)) for line, middle in zip(values, centre)])
        is_flat = is_constant(values.min(axis=1), values.max(axis=1))
        unit[is_flat] = np.maximum(np.abs(centre[is_flat]), 1)
        return cls(centre, np.exp2(np.round(np.log2(unit))))  # dividing by a power of two loses nothing

    def place(self, values: Array) -> Array:
        """Any rows of the same lines, on this scale."""
        placed = values - self.centre[:, None]
        placed /= self.unit[:, None]
        return placed


@dataclass(frozen=True, eq=False)
class Moments:
    """One training set. Its columns are the features, then any of a basis, then the target on each scale."""

    n: int
    mean: Array
    length: Array  #: of each centred column; infinite if it is constant
    correlation: Array  #: zero for a constant column
    low: Array  #: the least value of each feature, then of the target on each scale
    high: Array
    features: int
    basis: Basis

    @property
    def targets(self) -> int:
        """The number of scales."""
        return len(self.low) - self.features

    @property
    def columns(self) -> int:
        """The number of columns besides the targets."""
        return len(self.mean) - self.targets

    @property
    def sd(self) -> Array:
        """Each column's standard deviation, over n."""
        return np.where(np.isfinite(self.length), self.length, 0) / self.n**0.5

    @cached_property
    def among_features(self) -> Array:
        """The correlations of the features with each other."""
        return self.correlation[: self.features, : self.features].copy()

    @property
    def with_targets(self) -> Array:
        """The correlations by (scale, feature)."""
        return self.correlation[-self.targets :, : self.features]

    def for_target(self, target: int) -> Array:
        """The correlations of the features and, last, of the target on one scale."""
        columns = [*range(self.features), target - self.targets]
        gram = self.correlation[: len(columns), : len(columns)].copy()
        gram[-1] = gram[:, -1] = self.correlation[columns[-1], columns]
        return gram

    def in_units(self, slopes: Array) -> Array:
        """Slopes for features and one target of length one, as slopes for the columns themselves."""
        target_length = self.sd[-1] * self.n**0.5
        return slopes * (target_length / self.length[:-1])

    def sse(self, slopes: Array, values: Array, held: Array) -> Array:
        """The squared errors of the models with such slopes, summed over the rows ``held`` of ``values``."""
        weights = np.column_stack([-self.in_units(slopes), np.ones(len(slopes))])
        sse, rows = np.zeros(len(slopes)), np.flatnonzero(held)
        for part in slices(len(rows), max(1, BLOCK_CELLS // max(weights.shape))):
            centred = values.take(rows[part], axis=1)
            centred -= self.mean[:, None]
            errors = weights @ centred
            sse += np.vecdot(errors, errors)
        return sse


class Sums:
    """The sums of each cell, for features ``x`` and ``targets`` that have a line each."""

    def __init__(self, x: Array, targets: Array, cells: Array, basis: Basis | None = None) -> None:
        self.features, self.basis = len(x), basis or Basis()
        self.sources = self.basis.sources(len(x))
        width = 1 + len(self.sources) + len(targets)
        self.places = {cell: place for place, cell in enumerate(np.unique(cells).tolist())}
        self.products = np.zeros((len(self.places), width, width))
        self.low = np.full((len(self.places), len(x) + len(targets)), np.inf)
        self.high = -self.low

        def add_up(cell: int) -> None:
            place, rows = self.places[cell], np.flatnonzero(cells == cell)
            for part in slices(len(rows), max(width, BLOCK_CELLS // width)):
                some_x, some_targets = x.take(rows[part], axis=1), targets.take(rows[part], axis=1)
                block = np.concatenate([np.ones_like(some_targets[:1]), *self.basis.parts(some_x), some_targets])
                self.products[place] += block @ block.T
                for lines, plain in ((slice(len(x)), some_x), (slice(len(x), None), some_targets)):
                    self.low[place, lines] = np.minimum(self.low[place, lines], plain.min(axis=1))
                    self.high[place, lines] = np.maximum(self.high[place, lines], plain.max(axis=1))

        list(side_by_side(add_up, self.places, is_worthwhile=x.size >= MANY_CELLS))

    def moments(self, cells: Collection[int], basis: Basis | None = None) -> Moments:
        """Those of some cells, with the columns of a ``basis`` that is part of ours, in our order.

        Adding up the cells, unlike subtracting the others, loses nothing to an outlier that is held out.
        """
        basis = basis or Basis()
        is_in = np.array([cell in cells for cell in self.places])
        wanted = {*((feature,) for feature in basis.knots), *basis.pairs}
        extra = [place for place in range(self.features, len(self.sources)) if self.sources[place] in wanted]
        width = self.products.shape[1]
        lines = np.r_[0 : self.features + 1, np.add(extra, 1).astype(int), len(self.sources) + 1 : width]
        raw = np.tensordot(is_in.astype(float), self.products, axes=1)
        if len(lines) < width:
            raw = raw.take(lines, axis=0).take(lines, axis=1)
        n, mean = round(raw[0, 0]), raw[0, 1:] / raw[0, 0]
        centred = raw[1:, 1:] - np.outer(raw[0, 1:], mean)
        varies = centred.diagonal() > ROUNDING * raw.diagonal()[1:] + n * LEAST_ROUNDING**2
        length = np.sqrt(np.where(varies, centred.diagonal(), np.inf))
        centred /= np.outer(length, length)
        low, high = self.low[is_in].min(axis=0), self.high[is_in].max(axis=0)
        return Moments(n, mean, length, centred, low, high, self.features, basis)


def training_sets(values: Array, resamples: Resamples) -> Iterator[tuple[Moments, int, int]]:
    """Each split's training set, with its repeat and fold. The last line of ``values`` is the target."""
    for repeat, labels in enumerate(resamples.labels, 1):
        sums = Sums(values[:-1], values[-1:], labels)
        for fold in range(1, resamples.folds + 1):
            yield sums.moments(resamples.training_blocks(fold)), repeat, fold
