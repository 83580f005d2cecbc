"""The fast way to branch and bound: nodes as cross-products and their inverse, for a well-conditioned table.

A node looks at its undecided columns from two sides.

* From below: G is their cross-products, with the taken columns projected out. It gives the RSS of what is
  taken plus any one more column.
* From above: V is the inverse of G, b their slopes and ``floor`` the RSS if all of them are taken. Leaving out a
  set D costs b_D' V_DD⁻¹ b_D, and a bound on that cost says how low each size can go.

Taking the next column eliminates it from G and deletes it from V. Leaving it does the reverse.
"""

from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import Array, padded
from r2rmse.kernels.exact import Triangle, r_factor, solve
from r2rmse.kernels.leaders import Leaders
from r2rmse.kernels.trust import ROUNDING, TRUST, keeps_digits


def least_costs(inverse: Array, slopes: Array) -> Array:
    """By node, a lower bound on the rise in RSS from leaving out any 1, 2, ... of its columns.

    Column j alone costs a_j b_j, where a_j = b_j / V_jj. A set D costs at least 2 t'b - t'Vt for every t that is
    zero outside D. Put t_j = w_j a_j with w ≥ 0. As 2 w_i w_j ≤ w_i² + w_j², t'Vt is at most the sum of
    w_j² × overlap_j, where overlap_j adds up the positive terms a_i V_ij a_j. The best w then charges column j
    (a_j b_j)² / overlap_j, whichever columns go with it. So k columns cost at least the k smallest charges.
    """
    a = slopes / inverse.diagonal(axis1=1, axis2=2)
    alone = a * slopes
    magnitude = np.abs(a)
    # Half of x + |x| is x where that is positive, and else zero.
    overlap = (a * np.matvec(inverse, a) + magnitude * np.matvec(np.abs(inverse), magnitude)) / 2
    charges = alone**2 / np.maximum(overlap, alone + 1e-150)  # it includes `alone`, whatever rounding says
    charges.sort(axis=1)
    return charges.cumsum(axis=1)


def _eliminated(matrices: Array) -> Array:
    """Symmetric matrices after one step of elimination, without the first row and column."""
    row = matrices[:, 0, 1:]
    return np.asarray(matrices[:, 1:, 1:] - np.einsum("ni,nj->nij", row, row / matrices[:, 0, :1]))


@dataclass(frozen=True)
class Tree:
    """The order of the columns. Constant ones are not in it."""

    triangle: Triangle
    order: Array
    least_eigenvalue: float  #: of the columns' correlations; its inverse says how far rounding is magnified

    @property
    def rank(self) -> int:
        """No column is aliased."""
        return len(self.order)

    def root(self, leaders: Leaders) -> Nodes:
        """The node at which nothing is decided."""
        factor = r_factor(self.triangle.root[:, [*self.order, -1]])
        x, y = factor[:-1, :-1], factor[:, -1]
        inverse = np.linalg.inv(x)
        # Good leaders end branches early, so the first are the models on columns 0 to k, less any one of them.
        slopes = np.cumsum(inverse * y[:-1], axis=1)
        variances = np.cumsum(inverse**2, axis=1)
        rss = np.cumsum(y[:0:-1] ** 2)[::-1]
        j, k = np.triu_indices(self.rank)
        j, k = j[1:], k[1:]  # the first would be the empty model
        leaders.offer((2 << k) - 1 - (1 << j), rss[k] + slopes[j, k] ** 2 / variances[j, k])
        root = Nodes(
            self, (x.T @ x)[None], (inverse @ inverse.T)[None], slopes[None, :, -1], rss[-1:], np.zeros(1, int)
        )
        root.offer_to(leaders)
        return root


def _strongest_first(gram: Array) -> Array:
    """The order of forward selection, from cross-products with the target last. It need not be accurate."""
    gram = gram.copy()
    order = np.empty(len(gram) - 1, int)
    squares, with_target = gram.diagonal()[:-1], gram[-1, :-1]  # views, which follow the updates
    barred = np.zeros(len(order))
    for step in range(len(order)):
        best = order[step] = (with_target**2 / (squares + 1e-12) - barred).argmax()
        barred[best] = np.inf
        gram -= gram[best, :, None] * (gram[best] / gram[best, best])
    return order


def tree_of(triangle: Triangle) -> Tree | None:
    """The tree of a table, or None if cross-products cannot be trusted with it."""
    varying = np.flatnonzero(triangle.root[:, :-1].any(axis=0))
    if len(varying) == 0:
        return None
    columns = triangle.root[:, [*varying, -1]]
    gram = columns.T @ columns
    least_eigenvalue = np.linalg.eigvalsh(gram[:-1, :-1])[0]
    if not keeps_digits(least_eigenvalue):
        return None
    # If the columns less one fit exactly, or all but exactly, then rounding would choose among the subsets.
    inverse = np.linalg.inv(gram[:-1, :-1])
    weights = np.append(inverse @ gram[-1, :-1], -1)
    rss_less_one = np.sum((columns @ weights) ** 2) + np.min(weights[:-1] ** 2 / inverse.diagonal())
    rounding = np.abs(weights) @ triangle.noise[[*varying, -1]] / least_eigenvalue**0.5
    if rounding >= TRUST * rss_less_one**0.5:
        return None
    return Tree(triangle, varying[_strongest_first(gram)], least_eigenvalue)


@dataclass(frozen=True)
class Nodes:
    """Nodes of one depth. Each array has the nodes first."""

    tree: Tree
    gram: Array
    inverse: Array
    slopes: Array
    floor: Array
    taken: Array

    def __len__(self) -> int:
        return len(self.taken)

    def __getitem__(self, part: slice | Array) -> Nodes:
        return Nodes(
            self.tree, self.gram[part], self.inverse[part], self.slopes[part], self.floor[part], self.taken[part]
        )

    @property
    def undecided(self) -> int:
        """How many columns are still to be taken or left."""
        return int(self.slopes.shape[1])

    @property
    def depth(self) -> int:
        """How many have been."""
        return self.tree.rank - self.undecided

    def offer_to(self, leaders: Leaders) -> None:
        """Offer each node's subsets: what it took plus any one more column."""
        with_target = np.matvec(self.gram, self.slopes)
        before = self.floor + np.vecdot(self.slopes, with_target)
        rss = before[:, None] - with_target**2 / self.gram.diagonal(axis1=1, axis2=2)
        to_beat = leaders.to_beat[np.bitwise_count(self.taken) + 1] + ROUNDING * before  # with room for rounding
        node, column = (rss < to_beat[:, None]).nonzero()
        if len(node) == 0:
            return
        offered, rss = self.taken[node] | (1 << (self.depth + column)), rss[node, column]
        doubtful = ~keeps_digits(rss * self.tree.least_eigenvalue, before[node])
        if doubtful.any():
            triangle = self.tree.triangle
            rss[doubtful] = solve(triangle, padded(leaders.columns(offered[doubtful]))).sse / triangle.sst
        leaders.offer(offered, rss)

    def children(self, leaders: Leaders) -> Nodes:
        """The nodes that take or leave the next column, and might still beat the leaders."""
        first, later = self.slopes[:, :1], self.slopes[:, 1:]
        shift = first / self.inverse[:, 0, :1]
        both = Nodes(
            self.tree,
            np.concatenate([_eliminated(self.gram), self.gram[:, 1:, 1:]]),
            np.concatenate([self.inverse[:, 1:, 1:], _eliminated(self.inverse)]),
            np.concatenate([later, later - shift * self.inverse[:, 0, 1:]]),
            np.concatenate([self.floor, self.floor + (shift * first)[:, 0]]),
            np.concatenate([self.taken | (1 << self.depth), self.taken]),
        )
        both[: len(self)].offer_to(leaders)
        return both[both._promising(leaders).nonzero()[0]]

    def _promising(self, leaders: Leaders) -> Array:
        """Which nodes might lead with two or more further columns. Those with one have been offered."""
        sizes = np.bitwise_count(self.taken)[:, None] + np.arange(self.undecided, 1, -1)
        room = leaders.to_beat[sizes] - self.floor[:, None]  # when 0, 1, 2, ... columns are left out
        room[:, 1:] -= least_costs(self.inverse, self.slopes)[:, :-2]
        return np.asarray((room > 0).any(axis=1))
