"""The subsets of each size with the least residual sum of squares, by branch and bound.

Columns are decided in a fixed order. A node has taken some of the earlier columns and left the others, and
is dropped once none of its descendants can beat the leaders. The order affects speed only: strong columns come
first, since leaving one out ends a branch early. The tree is walked a level at a time, so that many nodes
share each array operation.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from r2rmse.kernels import rotations
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.exact import Triangle
from r2rmse.kernels.leaders import Leaders

NODE_CELLS = 2**21


class TooLong(Exception):
    """The search passed the number of nodes that its caller allowed."""


def _walk(root: rotations.Nodes, leaders: Leaders, max_nodes: float, advance: Callable[[float], None]) -> None:
    pending, visited = [(root, 1.0)], 0
    while pending:
        nodes, share = pending.pop()
        count = len(nodes)
        visited += count
        if visited > max_nodes:
            raise TooLong
        if nodes.undecided <= 1 or count == 0:
            advance(share)
        elif count > 1 and count * (nodes.undecided + 1) ** 2 > NODE_CELLS:  # one half at a time, to bound the memory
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
    """

    def search(tree: rotations.Tree, advance: Callable[[float], None]) -> tuple[list[list[int]], Array]:
        leaders = Leaders(tree.order, min(max_size, tree.rank), top)
        _walk(tree.root(leaders), leaders, max_nodes, advance)
        subsets, rss = leaders.found()
        return subsets, rss * triangle.sst

    tree = rotations.tree_of(triangle)
    subsets, rss = search(tree, advance)
    if tree.aliased_below and not tree.independent(subsets).all():
        return search(replace(tree, check_each=True), lambda share: None)
    return subsets, rss
