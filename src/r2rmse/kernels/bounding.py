"""The subsets of each size with the least residual sum of squares, by branch and bound.

Columns are decided in a fixed order. A node has taken some of the earlier columns and left the others, and
is dropped once none of its descendants can beat the leaders. The order affects speed only: strong columns come
first, since leaving one out ends a branch early. The tree is walked a level at a time, so that many nodes
share each array operation.

Nodes are of two kinds: the fast ones of `two_sided.py`, and for any table the exact ones of `rotations.py`.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from r2rmse.kernels import rotations, two_sided
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.exact import Triangle
from r2rmse.kernels.leaders import Leaders

#: A level is divided past this many cells, to bound the memory. Fast nodes are divided sooner, to stay in cache.
NODE_CELLS = 2**21
CACHE_CELLS = 2**18

type Tree = rotations.Tree | two_sided.Tree


class TooLong(Exception):
    """The search passed the number of nodes that its caller allowed."""


def _walk(tree: Tree, leaders: Leaders, max_nodes: float, advance: Callable[[float], None]) -> None:
    most_cells = min(NODE_CELLS, CACHE_CELLS) if isinstance(tree, two_sided.Tree) else NODE_CELLS
    pending, visited = [(tree.root(leaders), 1.0)], 0
    while pending:
        nodes, share = pending.pop()
        count = len(nodes)
        visited += count
        if visited > max_nodes:
            raise TooLong
        if nodes.undecided <= 1 or count == 0:
            advance(share)
        elif count > 1 and count * (nodes.undecided + 1) ** 2 > most_cells:
            pending.append((nodes[count // 2 :], share / 2))
            pending.append((nodes[: count // 2], share / 2))
        else:
            pending.append((nodes.children(leaders), share))


def least_rss(
    triangle: Triangle,
    max_size: int,
    top: int,
    max_nodes: float = np.inf,
    advance: Callable[[float], None] = lambda share: None,
) -> tuple[list[list[int]], Array]:
    """The ``top`` subsets of each size up to ``max_size``, and their RSS. None has an aliased column.

    ``advance`` is told each share of the tree that is finished. At most 62 columns.

    ``max_nodes`` counts exact nodes. Any part of the rows may need those, even if the whole table does not, so
    only they can show that a search is quick to repeat.
    """

    def search(tree: Tree, advance: Callable[[float], None]) -> tuple[list[list[int]], Array]:
        leaders = Leaders(tree.order, min(max_size, tree.rank), top)
        _walk(tree, leaders, max_nodes, advance)
        subsets, rss = leaders.found()
        return subsets, rss * triangle.sst

    is_within_limit = 2 ** (len(triangle.root) - 1) <= max_nodes
    if is_within_limit and (fast := two_sided.tree_of(triangle)):
        return search(fast, advance)
    tree = rotations.tree_of(triangle)
    subsets, rss = search(tree, advance)
    if tree.aliased_below and not tree.independent(subsets).all():
        return search(replace(tree, check_each=True), lambda share: None)
    return subsets, rss
