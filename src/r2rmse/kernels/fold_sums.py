"""Two ways to sum products of columns over the rows in each fold. They give the same sums.

Multiplying by a 0/1 membership matrix touches every row for every fold, but is one large matrix product.
Gathering each fold's rows does less arithmetic, in many small steps.

Both take a ``piece`` of a table, the pairs of columns to multiply as ``left`` and ``right``, each row's fold in
``labels`` as (repeats, rows), and a run of ``wanted`` folds. Both return the sums over all rows, and over each
fold as (pairs, repeats, wanted).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import Array, slices

BLOCK_CELLS = 2**19
#: Rows that a gathered group should hold, to outweigh the cost of handling it.
GROUP_ROWS = 64


@dataclass(frozen=True)
class Piece:
    """Some rows of a table, to be read as an intercept and centred columns."""

    columns: list[Array]
    means: Array

    @property
    def shape(self) -> tuple[int, int]:
        """How many columns there are, with the intercept, and how many rows."""
        return len(self.columns) + 1, len(self.columns[0])

    def blocks(self, step: int = 5000) -> Iterator[tuple[slice, Array]]:
        """A few rows at a time, to stay in cache: which they are, and their values as (columns, rows)."""
        m, n = self.shape
        for part in slices(n, step):
            block = np.empty((m, part.stop - part.start))
            block[0] = 1
            for column, mean, line in zip(self.columns, self.means, block[1:]):
                np.subtract(column[part], mean, out=line)
            yield part, block


def fold_sums(piece: Piece, left: Array, right: Array, labels: Array, wanted: Array) -> tuple[Array, Array]:
    """The sums, by whichever way is quicker."""
    (m, n), v = piece.shape, len(wanted)
    # Measured nanoseconds for each row and repeat.
    of_membership = v * (0.7 + 0.04 * len(left)) + 2 * len(left) / len(labels)
    of_grouping = 25 + 1.5 * m + 0.05 * m * m + (100_000 + 300 * v) / n
    of_gathering = 1.5 + of_grouping / _repeats_together(piece, labels, wanted)
    method = by_membership if of_membership < of_gathering else by_gathering
    return method(piece, left, right, labels, wanted)


def by_membership(piece: Piece, left: Array, right: Array, labels: Array, wanted: Array) -> tuple[Array, Array]:
    """Multiply each row's products by 1 in its own fold, and by 0 in the others."""
    count = len(left)
    with_spares = np.arange(_in_fours(count)) % count
    left, right = left[with_spares], right[with_spares]
    total, sums = np.zeros(len(left)), np.zeros((len(left), len(labels), len(wanted)))
    wanted = wanted.astype(labels.dtype)[:, None]
    for part, block in piece.blocks(max(512, BLOCK_CELLS // (2 * len(left) + 256))):
        products = block[left]
        products *= block[right]
        total += products.sum(axis=1)
        n = block.shape[1]
        for repeats in slices(len(labels), max(1, BLOCK_CELLS // (n * len(wanted)))):
            member = (labels[repeats, None, part] == wanted).view(np.uint8).astype(float)
            by_fold = member.reshape(-1, n) @ products.T  # BLAS shares this among threads better than its transpose
            sums[:, repeats] += by_fold.T.reshape(len(left), -1, len(wanted))
    return total[:count], sums[:count]


def by_gathering(piece: Piece, left: Array, right: Array, labels: Array, wanted: Array) -> tuple[Array, Array]:
    """Group the rows by their folds in several repeats at once. A fold is then a sum of groups.

    A group's number has one digit for each of those repeats: its fold's place in ``wanted``.
    """
    (m, n), v = piece.shape, len(wanted)
    rows = np.zeros((n + 1, _in_fours(m)))
    for part, block in piece.blocks():
        rows[part, :m] = block.T
    cells = left * rows.shape[1] + right
    has_others = labels.min() < wanted[0] or labels.max() > wanted[-1]
    base = v + 1 if has_others else v  # the extra digit is for all other folds
    sums = np.empty((len(labels), v, len(left)))
    passes = math.ceil(len(labels) / _repeats_together(piece, labels, wanted))
    for repeats in np.array_split(np.arange(len(labels)), passes):
        possible = base ** len(repeats)
        groups = np.zeros(n, np.min_scalar_type(possible))
        for repeat in repeats:
            groups *= base
            groups += np.minimum((labels[repeat] - int(wanted[0])).view(f"u{labels.itemsize}"), v)
        sizes = np.bincount(groups, minlength=possible)
        if has_others:
            sizes[-1] = 0  # these rows are in no wanted fold
        by_group = _of_groups(rows, cells, np.argsort(groups, kind="stable"), sizes)
        for repeat in repeats:
            by_digit = by_group.reshape(base, -1, len(left))
            sums[repeat] = by_digit[:v].sum(axis=1)
            by_group = by_digit.sum(axis=0)
    total = (rows.T @ rows).take(cells) if has_others else sums[0].sum(axis=0)
    return total, sums.transpose(2, 0, 1)


def _of_groups(rows: Array, cells: Array, order: Array, sizes: Array) -> Array:
    """Some ``cells`` of each group's cross-products. ``order`` lists the rows, group after group.

    Groups of much the same size are multiplied as one stack, filled out with the last row, which is all zeros.
    """
    sums, width = np.zeros((len(sizes), len(cells))), rows.shape[1]
    starts = np.cumsum(sizes) - sizes
    waiting = np.argsort(-sizes)[: np.count_nonzero(sizes)]
    while len(waiting):
        places = np.arange(sizes[waiting[0]])
        count = max(1, BLOCK_CELLS // (4 * width * (len(places) + width)))
        batch, waiting = waiting[:count], waiting[count:]
        members = order.take(starts[batch, None] + places, mode="clip")
        members[places >= sizes[batch, None]] = -1
        held = rows.take(members, axis=0)
        sums[batch] = (held.mT @ held).reshape(len(batch), -1).take(cells, axis=1)
    return sums


def _in_fours(count: int) -> int:
    """Rounded up. Processors multiply four columns at a time, and an odd few take longer than four."""
    return 4 * math.ceil(count / 4)


def _repeats_together(piece: Piece, labels: Array, wanted: Array) -> int:
    """How many repeats one grouping can serve while its groups stay large and their sums fit in memory."""
    m, n = piece.shape
    groups = min(n / GROUP_ROWS, 8 * BLOCK_CELLS / m**2)
    most = max(1, int(math.log(groups, len(wanted) + 1) + 0.5))
    return min(most, len(labels))
