"""The best subsets of each size that a search has met so far."""

import numpy as np

from r2rmse.kernels.arrays import Array


class Leaders:
    """A subset is a whole number in which bit j stands for column ``order[j]``."""

    def __init__(self, order: Array, max_size: int, top: int) -> None:
        self.order = order
        self.rss = np.full((len(order) + 2, top), np.inf)
        self.rss[max_size + 1 :] = -np.inf
        self.members = np.zeros(self.rss.shape, np.int64)

    @property
    def to_beat(self) -> Array:
        """By size, the RSS that a subset must be under to lead."""
        return self.rss[:, -1]

    def offer(self, subsets: Array, rss: Array) -> None:
        """Keep the best of these and the present leaders. In a tie, the one that was met first stays."""
        sizes = np.bitwise_count(subsets)
        is_new = (self.members[sizes] != subsets[:, None]).all(axis=1)
        if not is_new.any():
            return
        every_size, top = np.arange(len(self.rss)), self.rss.shape[1]
        sizes = np.concatenate([every_size.repeat(top), sizes[is_new]])
        rss = np.concatenate([self.rss.ravel(), rss[is_new]])
        subsets = np.concatenate([self.members.ravel(), subsets[is_new]])
        ranked = np.lexsort((rss, sizes))
        firsts = sizes[ranked].searchsorted(every_size)
        best = ranked[firsts[:, None] + np.arange(top)]
        self.rss, self.members = rss[best], subsets[best]

    def columns(self, subsets: Array) -> list[list[int]]:
        """The columns of each subset, in ascending order."""
        bits = self.order.argsort()
        ascending = self.order[bits]
        is_member = (subsets[:, None] >> bits) & 1 == 1
        return [ascending[row].tolist() for row in is_member]

    def found(self) -> tuple[list[list[int]], Array]:
        """The leaders' columns and RSS: smallest first, and best first within a size."""
        is_filled = np.isfinite(self.rss)
        return self.columns(self.members[is_filled]), self.rss[is_filled]
