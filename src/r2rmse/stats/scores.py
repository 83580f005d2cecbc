"""Holdout errors by split and candidate, with the in-sample criteria. Rules, intervals and verdicts read this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.stats.inference import Interval, rmse_difference
from r2rmse.stats.metrics import in_sample, mallows_cp


@dataclass(frozen=True)
class InSample:
    """How candidates fit the rows that made them. NaN stands for what a family cannot define."""

    size: Array
    rank: Array
    sse: Array
    loo_rmse: Array


@dataclass(frozen=True)
class Scores:
    """Candidates lie along the last axis of every array. A stack of tables adds a first axis."""

    resamples: Resamples
    holdout_sse: Array  #: (repeats, folds, candidates)
    fits: InSample
    n: int
    sst: Array | float
    variance: Array | float  #: the error variance of the model with every column, which Cp takes as the truth
    unit: float = 1  #: what the target was divided by before it was squared

    @cached_property
    def holdout_mse(self) -> Array:
        """By (repeat, fold, candidate)."""
        return self.holdout_sse / self.resamples.held_rows[..., None]

    @cached_property
    def pooled_mse(self) -> Array:
        """Each candidate's mean squared error over all the rows held out."""
        rows_scored = self.resamples.held_rows.sum(axis=(-2, -1))
        return self.holdout_sse.sum(axis=(-3, -2)) / rows_scored[..., None]

    @cached_property
    def criteria(self) -> dict[str, Array]:
        """Every rule's score, with errors in the target's own units."""
        return {
            **in_sample(self.fits.sse, self.sst, self.n, self.fits.rank, self.unit),
            "cp": mallows_cp(self.fits.sse, self.n, self.fits.rank, self.variance),
            "loo_rmse": self.fits.loo_rmse * self.unit,
            "cv_rmse": np.sqrt(self.pooled_mse) * self.unit,
        }

    def difference(self, first: int, second: int) -> Interval:
        """An interval for one candidate's RMSE minus another's, paired by split."""
        squares, resamples = self.holdout_mse, self.resamples
        found = rmse_difference(
            squares[..., first],
            squares[..., second],
            resamples.holdout_ratio,
            resamples.held_rows,
            resamples.independent_units,
        )
        return found.times(self.unit)
