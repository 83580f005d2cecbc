"""The family of given formulas whose left side is the logarithm or the square root of the target."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from r2rmse.kernels import terms
from r2rmse.kernels.arrays import PAD, Array, padded, used_columns
from r2rmse.kernels.resamples import Resamples
from r2rmse.kernels.trust import keeps_digits
from r2rmse.models import scales
from r2rmse.models.designs import Design
from r2rmse.models.family import Advance, refit_in_each_split, sse_of_refit, unheard
from r2rmse.models.given import Fitted
from r2rmse.models.moments import MOST_CELLS, Moments, Standard, training_sets
from r2rmse.stats.scores import InSample


def on_scale(design: Design, scale: str) -> Design:
    """The same rows, with the target on another scale."""
    if scale == "own":
        return design
    return replace(design, values=np.vstack([design.values[:-1], scales.onto(scale, design.values[-1])]))


def _sse(scale: str, y: Array, fitted: Array, correction: Array) -> Array:
    """Each formula's, in the target's own units, from its predictions on a scale."""
    errors = y - scales.back(scale, fitted, correction[:, None])
    return np.einsum("fn,fn->f", errors, errors)


def _slopes(moments: Moments, formulas: Array) -> Array | None:
    """By (formula, feature), from one training set's cross-products; or None if they leave any doubt."""
    is_clear = keeps_digits(moments.sd**2, moments.mean**2) | (moments.low == moments.high)
    if not is_clear.all():
        return None
    slopes = np.zeros((len(formulas), moments.features))
    for row, formula in zip(slopes, formulas):
        columns = formula[formula != PAD].tolist()
        (found,) = terms.by_products(moments.correlation[None], [columns], np.array([moments.n]), 1, "next")
        if not found.is_trusted or np.isin(found.set_aside, columns).any():
            return None
        row[:] = found.slopes[-1]
    return moments.in_units(slopes)


@dataclass(frozen=True)
class FittedOnScale(Fitted):
    """Its ``design`` has the target on the ``scale``."""

    scale: str

    def _errors(self, design: Design) -> Array:
        return self.solved.weights @ self.design.triangle.place(design.values)

    @cached_property
    def correction(self) -> Array:
        """Each formula's, from its own residuals."""
        return scales.smearing(self.scale, self._errors(self.design))

    def in_sample(self) -> InSample:
        """Only the sizes. The residuals are on another scale, so no score made from them is comparable."""
        undefined = np.full(len(self.formulas), np.nan)
        return InSample(self.sizes, self.solved.rank, undefined, undefined)

    def sse_on(self, other: Design) -> Array:
        """In the target's own units."""
        scaled = on_scale(other, self.scale)
        fitted = scaled.values[-1] - self._errors(scaled)
        return _sse(self.scale, other.values[-1], fitted, self.correction)


@dataclass(frozen=True)
class Transformed:
    """The same formulas, on the same scale, on every training set."""

    formulas: list[list[int]]
    scale: str

    def fit(self, design: Design) -> FittedOnScale:
        """Estimate their coefficients on that scale."""
        return FittedOnScale(on_scale(design, self.scale), self.formulas, self.scale)

    def holdout_sse(self, design: Design, resamples: Resamples, advance: Advance = unheard) -> Array:
        """By (repeat, fold, formula). The way back needs each split's training errors, and so a pass over the rows."""
        used, formulas = used_columns(padded(self.formulas))
        if resamples.folds * len(used) ** 2 > MOST_CELLS:
            return refit_in_each_split(self, design, resamples, len(formulas), advance)
        y, values = design.values[-1], design.values[used]
        values[-1] = on_its_scale = scales.onto(self.scale, y)
        standard = Standard.of(values)
        values = standard.place(values)
        sse = np.empty((resamples.repeats, resamples.folds, len(formulas)))
        for moments, repeat, fold in training_sets(values, resamples):
            training, held = resamples.analysis(repeat, fold), resamples.assessment(repeat, fold)
            advance()
            slopes = _slopes(moments, formulas)
            if slopes is None:
                sse[repeat - 1, fold - 1] = sse_of_refit(self, design, training, held, len(formulas))
                continue
            weights = np.column_stack([-slopes, np.ones(len(slopes))]) * standard.unit[-1]
            errors = weights @ values - (weights @ moments.mean)[:, None]
            correction = scales.smearing(self.scale, errors.compress(training, axis=1))
            fitted = on_its_scale[held] - errors.compress(held, axis=1)
            sse[repeat - 1, fold - 1] = _sse(self.scale, y[held], fitted, correction)
        return sse
