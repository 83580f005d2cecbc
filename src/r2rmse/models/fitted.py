"""One least-squares model, fitted and ready to predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from r2rmse.kernels.arrays import Array, rescale_target
from r2rmse.kernels.exact import Triangle, reduce, solve
from r2rmse.stats.frames import extract, matrix
from r2rmse.stats.metrics import in_sample


@dataclass(frozen=True)
class Fit:
    """One fitted formula. ``scores`` holds r2, adj_r2, aic and bic."""

    terms: list[str]
    aliased: list[str]
    rank: int
    _sse: float
    _triangle: Triangle
    _weights: Array
    _unit: float  #: the three fields above count the target in this unit

    @property
    def sse(self) -> float:
        """The sum of squared residuals."""
        return self._sse * self._unit * self._unit

    @cached_property
    def scores(self) -> dict[str, float]:
        """The in-sample scores."""
        found = in_sample(self._sse, self._triangle.sst, self._triangle.n, self.rank, self._unit)
        return {name: float(value) for name, value in found.items()}

    @property
    def slopes(self) -> pd.Series:
        """The coefficient of each term; zero for an aliased one."""
        return pd.Series(0 - self._weights[:-1] / self._triangle.length[:-1] * self._unit, self.terms)

    def predict(self, design: pd.DataFrame) -> pd.Series:
        """Predictions for the rows of any design with the same columns."""
        at_centre = np.full(len(design), self._triangle.centre[-1])
        errors = self._weights @ self._triangle.place(np.vstack([matrix(design, self.terms), at_centre]))
        return pd.Series((at_centre - errors) * self._unit, design.index)

    def __repr__(self) -> str:
        return f"Fit(terms={self.terms}, aliased={self.aliased})"


def fit(design: pd.DataFrame, target: str, terms: Sequence[str]) -> Fit:
    """Ordinary least squares with an intercept.

    Parameters
    ----------
    design
        Numeric columns with no gaps, as from ``encode``.
    target, terms
        Column names. A term that earlier terms already determine is dropped, as in R's ``lm``.

    Examples
    --------
    >>> design = pd.DataFrame({"x": [0, 1, 2, 3], "twice": [0, 2, 4, 6], "y": [1, 3, 4, 8]})
    >>> model = fit(design, "y", ["x", "twice"])
    >>> model.aliased, round(model.scores["adj_r2"], 4)
    (['twice'], 0.8962)
    """
    values, formulas, names = extract(design, target, [terms])
    unit = rescale_target(values)
    triangle = reduce(values)
    solved = solve(triangle, formulas)
    aliased = [name for name, kept in zip(terms, solved.kept[0]) if not kept]
    return Fit(names, aliased, int(solved.rank[0]), float(solved.sse[0]), triangle, solved.weights[0], unit)
