"""The subsets of each size with the least residual sum of squares, by branch and bound.

Columns are decided in a fixed order. A node holds the columns taken so far and the triangular
factor of the undecided columns and the target, both with the taken columns projected out.

* Taking the next column deletes the factor's first row and column.
* Leaving it deletes the first column, and rotations restore the triangle.
* The factor's last column gives the RSS of adding the next 1, 2, ... columns; the last of these is
  the least that any descendant can reach. A node that cannot beat the leaders is dropped.

This is the dropping-columns tree of Gatu and Kontoghiorghes (2006), walked a level at a time so that
thousands of nodes share each array operation. Only orthogonal steps are used, so the search is as
accurate as QR.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from r2rmse.kernels.arrays import Array, padded
from r2rmse.kernels.exact import Triangle, orthogonalise, r_factor, solve
from r2rmse.kernels.paths import forward_order
from r2rmse.kernels.trust import LEAST_ROUNDING

NODE_CELLS = 2**21


class TooLong(Exception):
    """The search passed the number of nodes that its caller allowed."""


@dataclass(frozen=True)
class _Tree:
    """The order of the columns, and how to treat rounding.

    A factor does not show how far rounding has been magnified on the way to a small pivot. So only pivots
    that are certainly rounding end a branch. If an aliased subset then gets among the leaders, the search
    is run again with ``check_each``, which puts every would-be leader to the exact test.
    """

    order: Array
    aliased_below: float
    exact_below: float
    check_each: bool = False

    def subsets(self, bits: Array) -> list[list[int]]:
        """The columns of subsets in which bit j stands for column order[j]."""
        members = (bits[:, None] >> np.arange(len(self.order))) & 1 == 1
        return [sorted(self.order[row].tolist()) for row in members]


def _independent(triangle: Triangle, subsets: list[list[int]]) -> Array:
    """Which subsets have no aliased column."""
    return solve(triangle, padded(subsets)).rank - 1 == [len(each) for each in subsets]


def _without_first_column(factors: Array, singular: bool) -> Array:
    """Delete column 0 of (m + 1, m + 1, nodes) triangles and rotate them back to (m, m, nodes)."""
    m = len(factors) - 1
    result = np.zeros((m, m, factors.shape[2]))
    carried = factors[0, 1:]
    for i in range(m):
        below = factors[i + 1, i + 1 :]
        if singular:  # so that two zeros still make a rotation
            carried[0] += np.copysign(1e-150, carried[0])
        inverse = 1 / np.sqrt(carried[0] * carried[0] + below[0] * below[0])
        cos, sin = carried[0] * inverse, below[0] * inverse
        np.add(cos * carried, sin * below, out=result[i, i:])
        carried = cos * below[1:] - sin * carried[1:]
    return result


def least_rss(
    triangle: Triangle,
    max_size: int,
    top: int,
    max_nodes: float = np.inf,
    advance: Callable[[float], None] = lambda share: None,
) -> tuple[list[list[int]], Array]:
    """The ``top`` subsets of each size up to ``max_size``, and their RSS. None has an aliased column.

    ``advance`` is told each share of the tree that is finished. At most 62 columns.
    """
    p = len(triangle.root) - 1
    # The order affects speed only: leaving out a strong column ends a branch early.
    order = np.array(list(dict.fromkeys([*forward_order(triangle, p), *range(p)])))
    _, (lengths,), (doubts,) = orthogonalise(triangle, np.append(order, p)[None])
    rank = int(np.count_nonzero(lengths[:-1]))
    tree = _Tree(
        order,
        # If the whole set is independent, so is any part; and if it does not fit exactly, no part does.
        aliased_below=0 if rank == p else LEAST_ROUNDING,
        exact_below=0 if lengths[-1] else doubts[-1] ** 2,
    )
    largest = min(max_size, rank)
    subsets, rss = _walk(triangle, tree, largest, top, max_nodes, advance)
    if rank < p and not _independent(triangle, subsets).all():
        subsets, rss = _walk(triangle, replace(tree, check_each=True), largest, top, max_nodes, lambda share: None)
    return subsets, rss


def _walk(
    triangle: Triangle, tree: _Tree, max_size: int, top: int, max_nodes: float, advance: Callable[[float], None]
) -> tuple[list[list[int]], Array]:
    order, tolerance, p = tree.order, tree.aliased_below, len(tree.order)
    leaders = np.full((p + 2, top), np.inf)
    leaders[max_size + 1 :] = -np.inf
    members = np.zeros((p + 2, top), np.int64)  # bit j is column order[j]

    def record(factors: Array, sizes: Array, taken: Array, depth: int) -> None:
        """Offer each node's subsets: what it took plus the next 1, 2, ... columns."""
        rss = np.cumsum(factors[:0:-1, -1] ** 2, axis=0)[::-1]
        if tree.exact_below:  # exact fits tie, and the first one found stays
            rss[rss <= tree.exact_below] = 0
        grown = sizes + np.arange(1, len(factors))[:, None]
        better = rss < leaders[grown, -1]
        if tolerance:
            better &= np.minimum.accumulate(np.abs(np.einsum("iin->in", factors)[:-1])) > tolerance
        added, node = np.nonzero(better)
        offered = taken[node] | (((2 << added) - 1) << depth)
        if tree.check_each and len(node):
            genuine = _independent(triangle, tree.subsets(offered))
            added, node, offered = added[genuine], node[genuine], offered[genuine]
        if len(node):
            size = np.append(np.repeat(np.arange(p + 2), top), grown[added, node])
            score = np.append(leaders, rss[added, node])
            bits = np.append(members, offered)
            ranked = np.lexsort((score, size))
            best = ranked[np.searchsorted(size[ranked], np.arange(p + 2))[:, None] + np.arange(top)]
            leaders[:], members[:] = score[best], bits[best]

    def promising(floor: Array, sizes: Array, undecided: int) -> Array:
        """Whether an RSS of ``floor`` could lead at any size that ``undecided`` more columns reach."""
        reach = np.minimum(np.arange(p + 1)[:, None] + np.arange(1, undecided + 1), p + 1)
        return floor < leaders[reach, -1].max(axis=1)[sizes]

    root = r_factor(triangle.root[:, [*order, p]])[:, :, None]
    nothing = np.zeros(1, np.int64)
    record(root, nothing, nothing, 0)
    pending, nodes = [(root, nothing, nothing, 0, 1.0)], 0
    while pending:
        factors, sizes, taken, depth, share = pending.pop()
        nodes += len(sizes)
        if nodes > max_nodes:
            raise TooLong
        if len(factors) <= 2 or not len(sizes):
            advance(share)
            continue
        if factors.size > NODE_CELLS and len(sizes) > 1:  # one half at a time, to bound the memory
            for half in (slice(len(sizes) // 2, None), slice(len(sizes) // 2)):
                pending.append((factors[:, :, half], sizes[half], taken[half], depth, share / 2))
            continue
        can_take = np.abs(factors[0, 0]) > tolerance
        left = _without_first_column(factors, singular=bool(tolerance or tree.exact_below))
        record(left, sizes, taken, depth + 1)
        take = np.flatnonzero(can_take & promising(factors[-1, -1] ** 2, sizes + 1, len(left) - 1))
        leave = np.flatnonzero(promising(left[-1, -1] ** 2, sizes, len(left) - 1))
        pending.append(
            (
                np.concatenate([factors[1:, 1:].take(take, axis=2), left.take(leave, axis=2)], axis=2),
                np.append(sizes[take] + 1, sizes[leave]),
                np.append(taken[take] | (1 << depth), taken[leave]),
                depth + 1,
                share,
            )
        )
    found = np.isfinite(leaders)
    return tree.subsets(members[found]), leaders[found] * triangle.sst
