"""The exact way to branch and bound: nodes as triangular factors, which stay accurate on any data.

A node holds the triangular factor of the undecided columns and the target, both with the taken columns
projected out.

* Taking the next column deletes the factor's first row and column.
* Leaving it deletes the first column, and rotations restore the triangle.
* The factor's last column gives the RSS of adding the next 1, 2, ... columns; the last of these is
  the least that any descendant can reach.

This is the dropping-columns tree of Gatu and Kontoghiorghes (2006). Only orthogonal steps are used, so the
search is as accurate as QR.
"""

from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import Array, padded
from r2rmse.kernels.exact import Triangle, orthogonalise, r_factor, solve
from r2rmse.kernels.leaders import Leaders
from r2rmse.kernels.paths import forward_order
from r2rmse.kernels.trust import LEAST_ROUNDING


@dataclass(frozen=True)
class Tree:
    """The order of the columns, and how to treat rounding.

    A factor does not show how far rounding has been magnified on the way to a small pivot. So only pivots
    that are certainly rounding end a branch. If an aliased subset then gets among the leaders, the search
    is run again with ``check_each``, which puts every would-be leader to the exact test.
    """

    triangle: Triangle
    order: Array
    rank: int
    aliased_below: float
    exact_below: float
    check_each: bool = False

    def independent(self, subsets: list[list[int]]) -> Array:
        """Which subsets have no aliased column."""
        return solve(self.triangle, padded(subsets)).rank - 1 == [len(each) for each in subsets]

    def root(self, leaders: Leaders) -> Nodes:
        """The node at which nothing is decided."""
        factor = r_factor(self.triangle.root[:, [*self.order, -1]])
        nothing = np.zeros(1, np.int64)
        root = Nodes(self, factor[:, :, None], nothing, nothing)
        root.offer_to(leaders)
        return root


def tree_of(triangle: Triangle) -> Tree:
    """The tree of any table."""
    p = len(triangle.root) - 1
    order = np.array(list(dict.fromkeys([*forward_order(triangle, p), *range(p)])))
    _, (lengths,), (doubts,) = orthogonalise(triangle, np.append(order, p)[None])
    rank = int(np.count_nonzero(lengths[:-1]))
    return Tree(
        triangle,
        order,
        rank,
        # If the whole set is independent, so is any part; and if it does not fit exactly, no part does.
        aliased_below=0 if rank == p else LEAST_ROUNDING,
        exact_below=0 if lengths[-1] else doubts[-1] ** 2,
    )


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


@dataclass(frozen=True)
class Nodes:
    """Nodes of one depth."""

    tree: Tree
    factors: Array  #: (undecided + 1, undecided + 1, nodes)
    sizes: Array
    taken: Array

    def __len__(self) -> int:
        return len(self.taken)

    def __getitem__(self, part: slice) -> Nodes:
        return Nodes(self.tree, self.factors[:, :, part], self.sizes[part], self.taken[part])

    @property
    def undecided(self) -> int:
        """How many columns are still to be taken or left."""
        return len(self.factors) - 1

    @property
    def depth(self) -> int:
        """How many have been."""
        return len(self.tree.order) - self.undecided

    def offer_to(self, leaders: Leaders) -> None:
        """Offer each node's subsets: what it took plus the next 1, 2, ... columns."""
        tree = self.tree
        rss = np.cumsum(self.factors[:0:-1, -1] ** 2, axis=0)[::-1]
        if tree.exact_below:  # exact fits tie, and the first one found stays
            rss[rss <= tree.exact_below] = 0
        grown = self.sizes + np.arange(1, self.undecided + 1)[:, None]
        better = rss < leaders.to_beat[grown]
        if tree.aliased_below:
            pivots = np.abs(np.einsum("iin->in", self.factors)[:-1])
            better &= np.minimum.accumulate(pivots) > tree.aliased_below
        added, node = np.nonzero(better)
        offered = self.taken[node] | (((2 << added) - 1) << self.depth)
        if tree.check_each and len(node):
            genuine = tree.independent(leaders.columns(offered))
            added, node, offered = added[genuine], node[genuine], offered[genuine]
        leaders.offer(offered, rss[added, node])

    def children(self, leaders: Leaders) -> Nodes:
        """The nodes that take or leave the next column, and might still beat the leaders."""
        tree, factors, sizes, taken = self.tree, self.factors, self.sizes, self.taken
        can_take = np.abs(factors[0, 0]) > tree.aliased_below
        left = _without_first_column(factors, singular=bool(tree.aliased_below or tree.exact_below))
        Nodes(tree, left, sizes, taken).offer_to(leaders)
        p = len(tree.order)
        reach = np.minimum(np.arange(p + 1)[:, None] + np.arange(1, self.undecided), p + 1)
        easiest = leaders.to_beat[reach].max(axis=1)  # by a child's size, among the sizes that it can grow to
        take = np.flatnonzero(can_take & (factors[-1, -1] ** 2 < easiest[sizes + 1]))
        leave = np.flatnonzero(left[-1, -1] ** 2 < easiest[sizes])
        return Nodes(
            tree,
            np.concatenate([factors[1:, 1:].take(take, axis=2), left.take(leave, axis=2)], axis=2),
            np.append(sizes[take] + 1, sizes[leave]),
            np.append(taken[take] | (1 << self.depth), taken[leave]),
        )
