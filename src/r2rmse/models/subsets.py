"""The family of searches for the best formula of each size."""

from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from r2rmse import limits
from r2rmse.kernels import bounding, exact
from r2rmse.kernels.arrays import padded
from r2rmse.kernels.paths import forward_order
from r2rmse.models.designs import Design
from r2rmse.models.given import Fitted
from r2rmse.stats.metrics import ratio
from r2rmse.stats.rules import NO_PICK, smallest_within

#: An exact search is used if it needs no more nodes than this on the whole table.
QUICK_NODES = 40_000
#: Branch and bound takes single columns. Where terms have several, every subset of so many is fitted instead.
ENUMERATED_TERMS, ENUMERATED_FEATURES = 8, 40


def is_quick(design: Design, largest: int) -> bool:
    """Whether an exact search can be repeated in every fold while the user waits."""
    if design.followers:
        return len(design.terms) <= ENUMERATED_TERMS and design.features <= ENUMERATED_FEATURES
    if design.features > limits.BOUNDED_FEATURES:
        return False
    try:
        bounding.least_rss(design.triangle, largest, 1, QUICK_NODES)
    except bounding.TooLong:
        return False
    return True


def _by_enumeration(design: Design, largest: int) -> list[list[int]]:
    sizes = range(1, min(largest, len(design.terms)) + 1)
    choices = [choice for size in sizes for choice in combinations(design.terms, size)]
    formulas = [list(chain(*choice)) for choice in choices]
    solved = exact.solve(design.triangle, padded(formulas))
    variance = ratio(solved.sse, design.n - solved.rank)  # as in adjusted R², a factor pays for its levels
    size_of = np.array([len(choice) for choice in choices])
    best, rank = [], 1
    for size in sizes:
        pick = int(smallest_within(np.where(size_of == size, variance, np.nan), -solved.rank))
        if pick != NO_PICK and solved.rank[pick] > rank:  # or else the terms that are left are all aliased
            best.append(formulas[pick])
            rank = solved.rank[pick]
    return best


def _by_forward_selection(design: Design, largest: int) -> list[list[int]]:
    term_of = {column: term for term in design.terms for column in term}
    steps = largest + min(largest, len(design.flags))
    formulas = []
    formula: list[int] = []
    for column in forward_order(design.triangle, steps, design.partners):
        if column not in formula:
            formula = [*formula, *term_of[column]]
            formulas.append(formula)
    return formulas[:largest]


@dataclass(frozen=True)
class Subsets:
    """Formulas of 1 to ``largest`` terms, by exact search or by forward selection."""

    largest: int
    is_exact: bool

    def fit(self, design: Design) -> Fitted:
        """Fewer formulas if the columns run out, and the mean alone if none varies."""
        if not self.is_exact:
            formulas = _by_forward_selection(design, self.largest)
        elif design.followers:
            formulas = _by_enumeration(design, self.largest)
        else:
            formulas, _ = bounding.least_rss(design.triangle, self.largest, 1)
        return Fitted(design, formulas or [[]])
