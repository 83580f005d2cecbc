"""The R chapter's final round: each metric names a finalist, and the test set judges them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from r2rmse.errors import InputError
from r2rmse.models.fitted import fit
from r2rmse.stats.inference import Interval, rmse_difference

SIDES = ("Adjusted R² pick", "RMSE pick")


def top_formulas(scores: pd.DataFrame, by: str, top: int = 5) -> pd.DataFrame:
    """The ``top`` distinct formulas, each represented by its best single split."""
    ranked = scores.dropna(subset=by).sort_values(by, ascending=by == "rmse", kind="stable")
    return ranked.drop_duplicates("model_id").head(top)


def finalists(scores: pd.DataFrame) -> tuple[int, int]:
    """The model_id that adjusted R² sends, and the one that RMSE sends.

    If both lists have the same leader, adjusted R² sends its runner-up, where there is one.

    >>> finalists(pd.DataFrame({"model_id": [1, 2], "adj_r2": [0.4, 0.3], "rmse": [1.0, 2.0]}))
    (2, 1)
    """
    by_rmse = int(top_formulas(scores, "rmse").model_id.iloc[0])
    by_adjusted = top_formulas(scores, "adj_r2", 2).model_id.tolist()
    if not by_adjusted:
        raise InputError("Adjusted R² is undefined for every formula: there are too few rows for their terms.")
    return next((each for each in by_adjusted if each != by_rmse), by_rmse), by_rmse


@dataclass(frozen=True)
class Showdown:
    """The finalists in the order of ``SIDES``, and their errors (estimate - truth) on the test rows."""

    model_ids: tuple[int, int]
    tie_rule: bool  #: both metrics had the same leader, so adjusted R² sent its runner-up
    errors: pd.DataFrame

    @property
    def rmse(self) -> pd.Series:
        """Each side's test RMSE."""
        return (self.errors**2).mean() ** 0.5

    @property
    def difference(self) -> Interval:
        """Test RMSE of the adjusted R² pick minus that of the RMSE pick, paired by row."""
        return rmse_difference(self.errors[SIDES[0]] ** 2, self.errors[SIDES[1]] ** 2)


def showdown(
    train: pd.DataFrame, test: pd.DataFrame, target: str, formulas: Sequence[Sequence[str]], scores: pd.DataFrame
) -> Showdown:
    """Refit the finalists of ``scores`` on all of ``train`` and predict ``test``."""
    chosen = finalists(scores)
    errors = {
        side: fit(train, target, formulas[model_id - 1]).predict(test) - test[target]
        for side, model_id in zip(SIDES, chosen)
    }
    return Showdown(chosen, chosen[0] != int(top_formulas(scores, "adj_r2").model_id.iloc[0]), pd.DataFrame(errors))
