"""A comparison's model and what explains it. Each part is worked out when it is first asked for."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from r2rmse.analysis import best_family, best_formula, effects, importance, residuals
from r2rmse.analysis.compare import Findings
from r2rmse.analysis.recommendation import Recommendation
from r2rmse.data.cells import column_name
from r2rmse.errors import InputError, require_known
from r2rmse.models import scales
from r2rmse.models.model import Model


@dataclass(frozen=True, repr=False)
class Result(Findings):
    """The formulas' scores, and the model that they and the other families lead to."""

    @cached_property
    def recommendation(self) -> Recommendation:
        """The model, with the held-out errors behind it."""
        if self.method == "given":
            return best_formula.recommend(self.task, self.scores)
        return best_family.recommend(self.task)

    @property
    def model(self) -> Model:
        """The model to use."""
        return self.recommendation.model

    @property
    def families(self) -> pd.DataFrame:
        """Each family's holdout error on each scale, and its weight in the blend. Empty if formulas were given."""
        return self.recommendation.families

    def error_beside_model(self, row: int) -> float:
        """A formula's holdout error on the same splits as the model's, unless there are too many folds for that."""
        used = self.recommendation.resamples
        if self.method == "given" or used.folds != self.folds:
            return float(self.leaderboard.cv_rmse[row])
        sse = self.scores.holdout_sse[: used.repeats, :, row].sum()
        return float(np.sqrt(sse / used.held_rows.sum()) * self.scores.unit)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The model's, in the columns' own units, with each factor's baseline. A blend's are average effects."""
        if self.model.kind == "blend":
            return effects.of_blend(self.task, self.recommendation)
        row = self.recommendation.row
        return self.coefficients_of(len(self.leaderboard) - 1 if row is None else row)

    def _formula_at(self, row: int) -> tuple[list[str], str, bool]:
        """Its features, its scale, and whether a search found it."""
        if row not in self.leaderboard.index:
            raise InputError(f"The leaderboard has rows 0 to {len(self.leaderboard) - 1}, and no row {row!r}.")
        return self.leaderboard.terms[row], self.scales[row], self.leaderboard.cv_of[row] == "search"

    def coefficients_of(self, row: int) -> pd.DataFrame:
        """Those of one row of the leaderboard. Only a formula that was given has standard errors and intervals."""
        return effects.of_formula(self.task, *self._formula_at(row))

    @cached_property
    def importance(self) -> pd.Series:
        """The rise in the model's holdout RMSE without each column, from the largest down."""
        return importance.importance(self.task, self.recommendation)

    @cached_property
    def checks(self) -> residuals.Checks:
        """What stands out in the model's errors."""
        return residuals.check(self.task, self.recommendation)

    @cached_property
    def numbers_with_curves(self) -> list[str]:
        """The columns that `curve` takes."""
        return effects.numbers_with_curves(self.task, self.recommendation)

    def curve(self, column: str) -> pd.DataFrame:
        """The mean prediction when every row is given each value of one numeric column."""
        name = column_name(column)
        require_known("curve for", [name], self.numbers_with_curves)
        return effects.curve(self.task, self.recommendation, name)

    def to_statsmodels(self, row: int | None = None) -> Any:
        """One row of the leaderboard as a fitted statsmodels result; by default the formula with the least error.

        Aliased columns are left out. Under groups or time, the covariance is cluster-robust.
        """
        from statsmodels.regression.linear_model import OLS

        if row is None:
            row = self.recommendation.row if self.method == "given" else self.leader
        assert row is not None
        features, scale, was_searched = self._formula_at(row)
        if was_searched:
            warnings.warn("These rows chose that formula, so its p-values and intervals are too small.", stacklevel=2)
        design = self.task.prepared.design
        x = design[[name for name in features if name not in self.leaderboard.aliased[row]]]
        x.insert(0, effects.INTERCEPT, 1.0, allow_duplicates=True)
        name = self.target if scale == "own" else f"{scale}({self.target})"
        y = pd.Series(scales.onto(scale, design[self.target].to_numpy()), design.index, name=name)
        clusters = effects.clusters_of(self.task)
        robust = {} if clusters is None else {"cov_type": "cluster", "cov_kwds": {"groups": clusters}, "use_t": True}
        return OLS(y, x).fit(method="qr", **robust)
