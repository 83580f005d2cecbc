"""The family of given formulas whose left side is the logarithm or the square root of the target."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.models import scales
from r2rmse.models.designs import Design
from r2rmse.models.given import Fitted
from r2rmse.stats.scores import InSample


def on_scale(design: Design, scale: str) -> Design:
    """The same rows, with the target on another scale."""
    if scale == "own":
        return design
    return replace(design, values=np.vstack([design.values[:-1], scales.onto(scale, design.values[-1])]))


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
        errors = other.values[-1] - scales.back(self.scale, fitted, self.correction[:, None])
        return np.einsum("fn,fn->f", errors, errors)


@dataclass(frozen=True)
class Transformed:
    """The same formulas, on the same scale, on every training set."""

    formulas: list[list[int]]
    scale: str

    def fit(self, design: Design) -> FittedOnScale:
        """Estimate their coefficients on that scale."""
        return FittedOnScale(on_scale(design, self.scale), self.formulas, self.scale)
