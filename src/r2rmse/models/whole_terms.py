"""Least squares on wide terms, such as whole factors: a forward search among them, and a long formula as it stands.

A table with many rare levels has aliased dummies in every fold, which would send `Given` the exact way each time.
Here they are skipped in the fast way, wherever the table leaves no doubt about which they are.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, batched
from typing import Any

import numpy as np

from r2rmse.kernels import terms as forward
from r2rmse.kernels.arrays import Array, filled_out, slices
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design
from r2rmse.models.family import Advance, refit_in_each_split, sse_of_refit, unheard
from r2rmse.models.given import Fitted, Given
from r2rmse.models.moments import MOST_CELLS, STACK_CELLS, WIDE, Standard, training_sets
from r2rmse.threads import side_by_side


def sse_of_steps(
    family: Any,
    design: Design,
    resamples: Resamples,
    candidates: int,
    select: Callable[[Array, Array], list[forward.Selected]],
    advance: Advance = unheard,
) -> Array:
    """By (repeat, fold, candidate), where each step that ``select`` takes in a training set is a candidate.

    It is given the correlations of a stack of training sets, and their numbers of rows.
    """
    if not design.is_well_conditioned or resamples.folds * design.features**2 > MOST_CELLS:
        return refit_in_each_split(family, design, resamples, candidates, advance)
    standard = Standard.of(design.values)
    values = standard.place(design.values)
    stacked = math.ceil(STACK_CELLS / len(values) ** 2)

    def of_repeats(some: Resamples) -> Iterator[Array]:
        for batch in batched(training_sets(values, some), stacked, strict=False):
            sets = [moments for moments, *_ in batch]
            selected = select(np.array([each.correlation for each in sets]), np.array([each.n for each in sets]))
            for (moments, repeat, fold), found in zip(batch, selected):
                held = some.assessment(repeat, fold)
                if found.order and found.is_trusted:
                    sse = moments.sse(found.slopes[1:], values, held) * standard.unit[-1] ** 2
                    yield filled_out(sse, candidates)
                else:
                    yield sse_of_refit(family, design, some.analysis(repeat, fold), held, candidates)
                advance()

    is_wide = design.features >= WIDE
    together = min(math.ceil(stacked / resamples.folds), math.ceil(resamples.repeats / (2 if is_wide else 1)))
    shares = [resamples.of_repeats(part) for part in slices(resamples.repeats, together)]
    by_share = side_by_side(lambda some: list(of_repeats(some)), shares, is_worthwhile=is_wide)
    return np.concatenate(list(by_share)).reshape(resamples.repeats, resamples.folds, candidates)


@dataclass(frozen=True)
class WholeTerms:
    """Formulas of 1 to ``largest`` terms, by forward selection."""

    largest: int
    is_exact = False

    def fit(self, design: Design) -> Fitted:
        """Fewer formulas if the columns or the rows run out, and the mean alone if no column varies."""
        order = forward.by_orthogonalisation(design.triangle, design.terms, self.largest)
        return Fitted(design, list(accumulate(design.terms[term] for term in order)) or [[]])

    def holdout_sse(self, design: Design, resamples: Resamples, advance: Advance = unheard) -> Array:
        """By (repeat, fold, size), for every size up to the largest."""

        def select(grams: Array, n: Array) -> list[forward.Selected]:
            return forward.by_products(grams, design.terms, n, self.largest)

        return sse_of_steps(self, design, resamples, self.largest, select, advance)


class Long(Given):
    """One given formula with many columns."""

    def holdout_sse(self, design: Design, resamples: Resamples, advance: Advance = unheard) -> Array:
        """By (repeat, fold, formula)."""
        (formula,) = self.formulas

        def select(grams: Array, n: Array) -> list[forward.Selected]:
            return forward.by_products(grams, [formula], n, steps=1, choice="next")

        return sse_of_steps(self, design, resamples, 1, select)
