"""Cross-products of the rows in each fold: the one pass over the data that serves every formula."""

import math

import numpy as np

from r2rmse.kernels.arrays import Array, is_constant, slices
from r2rmse.kernels.resamples import Resamples, require_rows

BLOCK_CELLS = 2**19
#: Rows that a gathered group should hold, to outweigh the cost of handling it.
GROUP_ROWS = 250


class Products:
    """An intercept (position 0) and the columns of ``values`` (1, 2, ...), centred and of length one.

    A column that is constant, or whose squares overflow or vanish, has NaN products. No fit that
    uses it is then trusted.
    """

    def __init__(self, values: Array) -> None:
        m, self.n = values.shape
        self.values, means = values, values.mean(axis=1)
        self._rows, raw = np.empty((self.n, m + 1)), np.zeros((m + 1, m + 1))
        with np.errstate(all="ignore"):
            for part in slices(self.n, 5000):  # in pieces, to stay in cache
                rows = self._rows[part]
                rows[:, 0], rows[:, 1:] = 1, (values[:, part] - means[:, None]).T
                raw += rows.T @ rows
            lengths = np.sqrt(raw.diagonal())
            spread = lengths[1:] / self.n**0.5
            usable = (spread > 1e-140) & (spread < 1e140) & ~is_constant(means - spread, means + spread)
            lengths[1:][~usable] = np.nan
            self._scale = 1 / np.outer(lengths, lengths)
            self.total = raw * self._scale
        self.sst = lengths[-1] ** 2

    def of_splits(self, left: Array, right: Array, resamples: Resamples, folds: Array) -> tuple[Array, Array]:
        """Sums of column ``left`` × column ``right`` over the training rows and the holdouts of some ``folds``.

        Both are (pairs, repeats × folds). The first pair must be the intercept with itself.
        """
        total = self.total[left, right, None]
        if resamples.trains_on is None:
            held = self._of_blocks(left, right, resamples.labels, folds)
            return total - held, held
        blocks = self._of_blocks(left, right, resamples.labels, np.arange(1, resamples.folds + 1))
        blocks = blocks.reshape(-1, resamples.folds)
        held = blocks[:, folds - 1].reshape(len(left), -1)
        left_out = resamples.left_out(blocks)[:, folds - 1].reshape(len(left), -1)
        return total - left_out, held

    def _of_blocks(self, left: Array, right: Array, folds: Array, labels: Array) -> Array:
        """The sums over the blocks that ``labels``, a run of whole numbers, name: (pairs, repeats × labels).

        Two methods give the same sums. Multiplying by a 0/1 membership matrix touches every row for every
        fold, but is one large matrix product; gathering each fold's rows does less arithmetic in many small
        steps. The cheaper one is used.
        """
        m, v = len(self.total), len(labels)
        together = _repeats_together(self.n, m, folds, labels)
        # Measured nanoseconds for each row and repeat.
        by_membership = v * (0.5 + 0.025 * len(left)) + len(left) / len(folds)
        by_gathering = (10 + 2 * m + 0.025 * m * m) / together + 8000 * v / self.n
        method = self._by_membership if by_membership < by_gathering else self._by_gathering
        with np.errstate(all="ignore"):
            sums = method(left, right, folds, labels).reshape(-1, len(left))
            sums = np.multiply(sums.T, self._scale[left, right, None], order="C")
        require_rows(sums[0].reshape(-1, v), labels)
        return sums

    def _by_membership(self, left: Array, right: Array, folds: Array, labels: Array) -> Array:
        v = len(labels)
        sums = np.zeros((len(folds), v, len(left)))
        row_step = min(self.n, max(512, BLOCK_CELLS // (2 * len(left))))
        repeat_step = max(1, BLOCK_CELLS // (row_step * v))
        wanted = labels.astype(folds.dtype)[:, None]
        for part in slices(self.n, row_step):
            columns = np.ascontiguousarray(self._rows[part].T)
            products = columns[left]
            products *= columns[right]
            for repeats in slices(len(folds), repeat_step):
                member = (folds[repeats, None, part] == wanted).view(np.uint8).astype(float)
                sums[repeats] += (member.reshape(-1, products.shape[1]) @ products.T).reshape(-1, v, len(left))
        return sums

    def _by_gathering(self, left: Array, right: Array, folds: Array, labels: Array) -> Array:
        """Group the rows by their folds in several repeats at once. A fold is then a sum of groups."""
        m, v = len(self.total), len(labels)
        sums, cells = np.empty((len(folds), v, len(left))), left * m + right
        for repeats in slices(len(folds), _repeats_together(self.n, m, folds, labels)):
            possible = (v + 1) ** len(folds[repeats])  # the extra place is for folds outside `labels`
            groups = np.zeros(self.n, np.min_scalar_type(possible))
            for dealt in folds[repeats]:
                groups *= v + 1
                groups += np.minimum((dealt - int(labels[0])).view(f"u{dealt.itemsize}"), v)
            order, counts = np.argsort(groups, kind="stable"), np.bincount(groups, minlength=possible)
            by_group, edges = np.zeros((possible, len(cells))), [0, *np.cumsum(counts).tolist()]
            for group in np.flatnonzero(counts[:-1]).tolist():
                held = self._rows.take(order[edges[group] : edges[group + 1]], axis=0)
                by_group[group] = (held.T @ held).take(cells)
            for place, of_repeat in enumerate(sums[repeats]):
                of_repeat[:] = by_group.reshape((v + 1) ** place, v + 1, -1, len(cells)).sum(axis=(0, 2))[:v]
        return sums

    def absent(self, positions: Array, squares: Array, sums: Array, intercept: Array) -> Array:
        """Where a column is constant in a training fold, as a rare level's dummy can be: (columns, splits).

        The other arguments are the training sums of z², of z × intercept and of intercept².
        Cross-products cannot tell a constant from a column dwarfed by a held-out outlier, so only
        columns with two values are judged here. Others are left to the QR path.
        """
        flat = squares - sums**2 / intercept < 1e-10
        for row in np.flatnonzero(flat.any(axis=1)):
            x = self.values[positions[row] - 1]
            flat[row] &= ((x == x.min()) | (x == x.max())).all()
        return flat


def _repeats_together(n: int, m: int, folds: Array, labels: Array) -> int:
    """How many repeats one gathering can serve while its groups stay large and their sums fit in memory."""
    groups = min(n / GROUP_ROWS, 2**15, 8 * BLOCK_CELLS / m**2)
    most = max(1, int(math.log(groups, len(labels) + 1) + 0.5))
    return math.ceil(len(folds) / math.ceil(len(folds) / most))  # equal passes
