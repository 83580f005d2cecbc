"""Least squares on wide terms, such as whole factors: a forward search among them, and a long formula as it stands.

A table with many rare levels has aliased dummies in every fold, which would send `Given` the exact way each time.
Here they are skipped in the fast way, wherever the table leaves no doubt about which they are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from r2rmse.kernels import terms as forward
from r2rmse.kernels.arrays import Array, filled_out
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design
from r2rmse.models.family import refit_in_each_split, sse_of_refit
from r2rmse.models.given import Fitted, Given
from r2rmse.models.moments import Moments, Standard, Sums

#: The sums of all the folds of a repeat are held at once, if they have no more entries than this.
MOST_CELLS = 2**25


def sse_of_steps(
    family: Any,
    design: Design,
    resamples: Resamples,
    candidates: int,
    select: Callable[[Moments], forward.Selected],
    advance: Callable[[], object] = lambda: None,
) -> Array:
    """By (repeat, fold, candidate), where each step that ``select`` takes in a training set is a candidate."""
    if not design.is_well_conditioned or resamples.folds * design.features**2 > MOST_CELLS:
        return refit_in_each_split(family, design, resamples, candidates, advance)
    standard = Standard.of(design.values)
    values = standard.place(design.values)
    sse = np.empty((resamples.repeats, resamples.folds, candidates))
    for repeat, labels in enumerate(resamples.labels, 1):
        sums = Sums(values[:-1], values[-1:], labels)
        for fold in range(1, resamples.folds + 1):
            moments, held = sums.moments(resamples.training_blocks(fold)), resamples.assessment(repeat, fold)
            found = select(moments)
            slopes = found.slopes[1:]
            if len(slopes) and found.is_trusted:
                placed = (values[:, held] - moments.mean[:, None]) / moments.length[:, None]
                errors = (placed[-1] - slopes @ placed[:-1]) * moments.length[-1] * standard.unit[-1]
                sse[repeat - 1, fold - 1] = filled_out(np.einsum("sn,sn->s", errors, errors), candidates)
            else:
                training = resamples.analysis(repeat, fold)
                sse[repeat - 1, fold - 1] = sse_of_refit(family, design, training, held, candidates)
            advance()
    return sse


@dataclass(frozen=True)
class WholeTerms:
    """Formulas of 1 to ``largest`` terms, by forward selection. ``advance`` hears of each split."""

    largest: int
    advance: Callable[[], object] = lambda: None
    is_exact = False

    def fit(self, design: Design) -> Fitted:
        """Fewer formulas if the columns or the rows run out, and the mean alone if no column varies."""
        order = forward.by_orthogonalisation(design.triangle, design.terms, self.largest)
        return Fitted(design, list(accumulate(design.terms[term] for term in order)) or [[]])

    def holdout_sse(self, design: Design, resamples: Resamples) -> Array:
        """By (repeat, fold, size), for every size up to the largest."""

        def select(moments: Moments) -> forward.Selected:
            return forward.by_products(moments.correlation, design.terms, moments.n, self.largest)

        return sse_of_steps(self, design, resamples, self.largest, select, self.advance)


class Long(Given):
    """One given formula with many columns."""

    def holdout_sse(self, design: Design, resamples: Resamples) -> Array:
        """By (repeat, fold, formula)."""
        (formula,) = self.formulas

        def select(moments: Moments) -> forward.Selected:
            return forward.by_products(moments.correlation, [formula], moments.n, steps=1, choice="next")

        return sse_of_steps(self, design, resamples, 1, select)
