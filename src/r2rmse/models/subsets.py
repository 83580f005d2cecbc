"""The family of searches for the best formula of each size."""

from dataclasses import dataclass

from r2rmse import limits
from r2rmse.kernels import bounding
from r2rmse.kernels.paths import forward_order
from r2rmse.models.designs import Design
from r2rmse.models.given import Fitted

#: An exact search is used if it needs no more nodes than this on the whole table.
QUICK_NODES = 40_000


def is_quick(design: Design, largest: int) -> bool:
    """Whether an exact search can be repeated in every fold while the user waits."""
    if design.features > limits.BOUNDED_FEATURES:
        return False
    try:
        bounding.least_rss(design.triangle, largest, 1, QUICK_NODES)
    except bounding.TooLong:
        return False
    return True


@dataclass(frozen=True)
class Subsets:
    """Formulas of 1 to ``largest`` terms, by exact search or by forward selection."""

    largest: int
    is_exact: bool

    def stops_short(self, design: Design) -> bool:
        """Whether the search reaches its largest size with columns to spare."""
        return self.largest < design.features and self.largest < design.full.rank[0]

    def fit(self, design: Design) -> Fitted:
        """Fewer formulas if the columns run out, and the mean alone if none varies."""
        if self.is_exact:
            formulas, _ = bounding.least_rss(design.triangle, self.largest, 1)
        else:
            order = forward_order(design.triangle, self.largest)
            formulas = [order[:size] for size in range(1, len(order) + 1)]
        return Fitted(design, formulas or [[]])
