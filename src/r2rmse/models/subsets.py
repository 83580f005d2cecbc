"""The family of searches for the best formula of each size."""

from dataclasses import dataclass, replace
from itertools import chain, combinations

import numpy as np

from r2rmse import limits
from r2rmse.kernels import bounding, exact, terms
from r2rmse.kernels.arrays import Array, padded
from r2rmse.kernels.paths import forward_order
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design
from r2rmse.models.family import Advance, unheard
from r2rmse.models.given import Fitted
from r2rmse.models.whole_terms import sse_of_steps
from r2rmse.stats.metrics import ratio
from r2rmse.stats.rules import NO_PICK, smallest_within

#: An exact search is used if it needs no more nodes than this on the whole table.
QUICK_NODES = 40_000
#: Branch and bound takes single columns. Where terms have several, every subset of so many is fitted instead.
ENUMERATED_TERMS, ENUMERATED_FEATURES = 8, 40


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


def _best_of_each_size(design: Design, largest: int, most_nodes: float = np.inf) -> Fitted:
    if design.followers:
        formulas = _by_enumeration(design, largest)
    else:
        formulas, _ = bounding.least_rss(design.triangle, largest, 1, most_nodes)
    return Fitted(design, formulas or [[]])


@dataclass(frozen=True)
class Subsets:
    """The best formulas of 1 to ``largest`` terms, by exact search."""

    largest: int
    of_whole: Fitted  #: those of the whole table, which showed that the search is quick
    is_exact = True

    @classmethod
    def if_quick(cls, design: Design, largest: int) -> Subsets | None:
        """The family, if its search can be repeated in every fold while the user waits."""
        if design.followers and (len(design.terms) > ENUMERATED_TERMS or design.features > ENUMERATED_FEATURES):
            return None
        if design.features > limits.BOUNDED_FEATURES:
            return None
        try:
            return cls(largest, _best_of_each_size(design, largest, QUICK_NODES))
        except bounding.TooLong:
            return None

    def fit(self, design: Design) -> Fitted:
        """Fewer formulas if the columns run out, and the mean alone if none varies."""
        return self.of_whole if design is self.of_whole.design else _best_of_each_size(design, self.largest)


@dataclass(frozen=True)
class Forward:
    """Formulas of 1 to ``largest`` terms, each step with that of the best column."""

    largest: int
    is_exact = False

    def fit(self, design: Design) -> Fitted:
        """Fewer formulas if the columns run out, and the mean alone if none varies."""
        return Fitted(design, _by_forward_selection(design, self.largest) or [[]])

    def holdout_sse(self, design: Design, resamples: Resamples, advance: Advance = unheard) -> Array:
        """By (repeat, fold, size), for every size up to the largest."""

        def checked(found: terms.Selected) -> terms.Selected:
            """Two numbers that differ mostly in the rows held out may look aliased, and not be."""
            doubtful = found.set_aside[design.full.kept[0, found.set_aside]]
            is_certain = all(exact.is_dummy(design.values[column]) for column in doubtful)
            return replace(found, is_trusted=found.is_trusted and is_certain)

        def select(grams: Array, n: Array) -> list[terms.Selected]:
            return [checked(found) for found in terms.by_products(grams, design.terms, n, self.largest, "column")]

        return sse_of_steps(self, design, resamples, self.largest, select, advance)
