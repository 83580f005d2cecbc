"""The family of formulas that were fixed in advance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2rmse.kernels import exact, leave_one_out
from r2rmse.kernels.arrays import Array, padded, used_columns
from r2rmse.kernels.chains import chain_of
from r2rmse.kernels.fast import split_sums
from r2rmse.kernels.products import Products
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design
from r2rmse.models.family import Advance, unheard
from r2rmse.stats.scores import InSample


@dataclass(frozen=True)
class Fitted:
    """Least-squares candidates: lists of column positions, fitted to one design."""

    design: Design
    formulas: list[list[int]]

    @cached_property
    def solved(self) -> exact.Solved:
        """Their coefficients."""
        triangle, formulas = self.design.triangle, padded(self.formulas)
        chain = chain_of(triangle, formulas)
        return chain.solved if chain else exact.solve(triangle, formulas)

    @property
    def aliased(self) -> list[list[int]]:
        """The columns of each that earlier ones determine."""
        return [
            [column for column, is_kept in zip(formula, kept) if not is_kept]
            for formula, kept in zip(self.formulas, self.solved.kept)
        ]

    @property
    def sizes(self) -> Array:
        """How many of the design's terms each has."""
        return np.array([sum(column not in self.design.followers for column in formula) for formula in self.formulas])

    def in_sample(self) -> InSample:
        """How each fits its own rows."""
        loo_rmse = leave_one_out.rmse(self.design.values, self.design.triangle, padded(self.formulas))
        return InSample(self.sizes, self.solved.rank, self.solved.sse, loo_rmse)

    def sse_on(self, other: Design) -> Array:
        """Each one's sum of squared errors on other rows."""
        return exact.holdout_sse(self.design.triangle, self.solved, other.values)


@dataclass(frozen=True)
class Given:
    """The same formulas on every training set."""

    formulas: list[list[int]]

    def fit(self, design: Design) -> Fitted:
        """Estimate their coefficients."""
        return Fitted(design, self.formulas)

    def holdout_sse(self, design: Design, resamples: Resamples, advance: Advance = unheard) -> Array:
        """By (repeat, fold, formula), from one pass over the rows."""
        used, own = used_columns(padded(self.formulas))
        columns = design.values if len(used) == len(design.values) else design.values[used]
        sums = split_sums(Products(columns), own, resamples)
        return sums.sse_holdout.T.reshape(resamples.repeats, resamples.folds, -1)

    def cv_rmse(self, design: Design, resamples: Resamples) -> Array:
        """Each formula's pooled holdout error, in the target's own units."""
        sse = self.holdout_sse(design, resamples).sum(axis=(0, 1))
        return np.sqrt(sse / resamples.held_rows.sum()) * design.unit
