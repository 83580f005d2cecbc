"""Cross-products of the rows in each fold: the one pass over the data that serves every formula."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from r2rmse.kernels.arrays import PAD, Array, Columns, is_constant, slices
from r2rmse.kernels.fold_sums import Piece, fold_sums
from r2rmse.kernels.resamples import Resamples, require_rows

#: A table is copied only a piece at a time, of at most so many rows and cells.
PIECE_ROWS, PIECE_CELLS = 2**18, 2**23


class Products:
    """An intercept (position 0) and the columns of ``values`` (1, 2, ...), centred and of length one.

    A column that is constant, or whose squares overflow or vanish, has NaN products. No fit that uses it is then
    trusted. ``each`` is ``map``, or a stand-in that shares the pieces of a long table among threads.
    """

    def __init__(self, values: Columns, each: Callable[..., Iterable[tuple[Array, Array]]] = map) -> None:
        self.values, self.n, self._each = values, len(values[-1]), each
        with np.errstate(all="ignore"):
            self._means = np.array([column.sum() for column in values]) / self.n

    @cached_property
    def sst(self) -> float:
        """The target's sum of squares before it was scaled."""
        centred = self.values[-1] - self._means[-1]
        return float(np.sum(centred * centred))

    @cached_property
    @np.errstate(all="ignore")
    def total(self) -> Array:
        """The products of all columns over all rows, as a matrix."""
        raw = sum(block @ block.T for _, block in Piece(list(self.values), self._means).blocks())
        lengths = self._lengths(np.diagonal(raw), np.arange(len(self.values)))
        return raw / np.outer(lengths, lengths)

    def _lengths(self, squares: Array, numbers: Array) -> Array:
        """What to divide the intercept and some columns by. It is NaN for a column that cannot be used."""
        lengths = np.sqrt(squares)
        means, spread = self._means[numbers], lengths[1:] / self.n**0.5
        usable = (spread > 1e-140) & (spread < 1e140) & ~is_constant(means - spread, means + spread)
        lengths[1:][~usable] = np.nan
        return lengths

    @np.errstate(all="ignore")
    def of_splits(self, left: Array, right: Array, resamples: Resamples, folds: Array) -> tuple[Array, Array]:
        """Sums of column ``left`` × column ``right`` over the training rows and the holdouts of some ``folds``.

        Both are (pairs, repeats × folds). The pairs are in order, from the intercept, and pair each column in use
        with itself. An exactly constant column has sums of zero, so that `absent` finds it.
        """
        positions = left[left == right]
        numbers, left, right = positions[1:] - 1, positions.searchsorted(left), positions.searchsorted(right)
        total, left_out, held = self._unscaled(numbers, left, right, resamples, folds)
        scale = self._scale(total, numbers, left, right)[:, None]
        train = total[:, None] - left_out
        train *= scale
        held *= scale
        return train, held

    @np.errstate(all="ignore")
    def of_own_folds(self, formulas: Array, left: Array, right: Array, resamples: Resamples) -> tuple[Array, Array]:
        """The same for padded formula k on fold k, as (pairs, formulas, repeats).

        Here the pairs count within a formula: the intercept, its terms, the target. Padding becomes a column that
        is never held out and is orthogonal to all others, so that it changes no fit.
        """
        numbers = np.vstack([formulas.T, np.full(len(formulas), -1)])
        is_real = np.ones((len(numbers) + 1, len(formulas)), bool)
        is_real[1:-1] = formulas.T != PAD
        places, is_needed = np.cumsum(is_real, axis=0) - 1, is_real[left] & is_real[right]
        found = [
            self._unscaled(
                numbers[real[1:], k], places[left[own], k], places[right[own], k], resamples, np.array([k + 1])
            )
            for k, (real, own) in enumerate(zip(is_real.T, is_needed.T))
        ]
        total = np.zeros(is_needed.shape)
        train, held = np.zeros((2, *total.shape, resamples.repeats))
        for k, own in enumerate(is_needed.T):
            total[own, k], train[own, k], held[own, k] = found[k]
        total[left == right] = np.where(is_real, total[left == right], total[-1])
        scale = self._scale(total, numbers, left, right)[..., None]
        np.subtract(total[..., None], train, out=train)
        train *= scale
        held *= scale
        return train, held

    def _scale(self, total: Array, numbers: Array, left: Array, right: Array) -> Array:
        """What turns each pair's sums into those of unit columns. It is zero for an exactly constant column."""
        lengths = self._lengths(total[left == right], numbers)
        for place in map(tuple, np.argwhere(np.isnan(lengths[1:]))):
            if np.ptp(self.values[numbers[place]]) == 0:
                lengths[1:][place] = np.inf
        return 1 / (lengths[left] * lengths[right])

    def _unscaled(
        self, numbers: Array, left: Array, right: Array, resamples: Resamples, folds: Array
    ) -> tuple[Array, Array, Array]:
        """The sums over all rows; and by split, over those that it does not train on and those that it holds out."""
        wanted = folds if resamples.trains_on is None else np.arange(1, resamples.folds + 1)
        total, blocks = self._of_blocks(numbers, left, right, resamples.labels, wanted)
        require_rows(blocks[0], wanted)
        held = left_out = blocks
        if resamples.trains_on is not None:
            held, left_out = blocks[..., folds - 1], resamples.left_out(blocks)[..., folds - 1]
        return total, left_out.reshape(len(left), -1), held.reshape(len(left), -1)

    def _of_blocks(
        self, numbers: Array, left: Array, right: Array, labels: Array, wanted: Array
    ) -> tuple[Array, Array]:
        """The sums over all rows, and over the ``wanted`` blocks as (pairs, repeats, wanted)."""

        @np.errstate(all="ignore")
        def of_piece(rows: slice) -> tuple[Array, Array]:
            piece = Piece([self.values[number][rows] for number in numbers], self._means[numbers])
            return fold_sums(piece, left, right, labels[:, rows], wanted)

        count = math.ceil(self.n / min(PIECE_ROWS, PIECE_CELLS / (len(numbers) + 1)))
        pieces = iter(self._each(of_piece, slices(self.n, math.ceil(self.n / count))))
        total, blocks = next(pieces)
        for more_total, more_blocks in pieces:
            total += more_total
            blocks += more_blocks
        return total, blocks

    def absent(self, positions: Array, squares: Array, sums: Array, intercept: Array) -> Array:
        """Where a column is constant in a training fold, as a rare level's dummy can be.

        The other arguments are the training sums of z², of z × intercept and of intercept², with splits last.
        Cross-products cannot tell a constant from a column dwarfed by a held-out outlier, so only
        columns with two values are judged here. Others are left to the QR path.
        """
        flat = squares - sums**2 / intercept < 1e-10
        for place in map(tuple, np.argwhere(flat.any(axis=-1))):
            x = self.values[positions[place] - 1]
            flat[place] &= ((x == x.min()) | (x == x.max())).all()
        return flat
