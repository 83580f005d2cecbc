"""The R chapter's final round: each metric names a finalist, and the test set judges them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2rmse.analysis.study import Study
from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.trust import TIE
from r2rmse.models.fitted import fit
from r2rmse.stats.inference import Interval, clustered_difference

SIDES = ("Adjusted R² pick", "RMSE pick")


def leaders(scores: pd.DataFrame, by: str) -> list[int]:
    """Each model_id once, in the order of their best single splits."""
    loss = scores[by].to_numpy() if by == "rmse" else -scores[by].to_numpy()
    order = np.argsort(loss, kind="stable")
    order = order[~np.isnan(loss[order])]
    return pd.unique(scores.model_id.to_numpy()[order]).tolist()


def finalists(scores: pd.DataFrame) -> tuple[int, int]:
    """The model_id that adjusted R² sends, and the one that RMSE sends.

    If both lists have the same leader, adjusted R² sends its runner-up, where there is one.

    >>> finalists(pd.DataFrame({"model_id": [1, 2], "adj_r2": [0.4, 0.3], "rmse": [1.0, 2.0]}))
    (2, 1)
    """
    by_rmse = leaders(scores, "rmse")[0]
    by_adjusted = leaders(scores, "adj_r2")
    if not by_adjusted:
        raise InputError("Adjusted R² is undefined for every formula: there are too few rows for their terms.")
    return next((each for each in by_adjusted if each != by_rmse), by_rmse), by_rmse


@dataclass(frozen=True)
class Showdown:
    """The finalists in the order of ``SIDES``, and their errors (estimate - truth) on the test rows."""

    model_ids: tuple[int, int]
    tie_rule: bool  #: both metrics had the same leader, so adjusted R² sent its runner-up
    errors: pd.DataFrame
    clusters: Array  #: what the interval counts: rows, groups or stretches of time

    @property
    def rmse(self) -> pd.Series:
        """Each side's test RMSE."""
        return (self.errors**2).mean() ** 0.5

    @property
    def same_leader(self) -> bool:
        """Whether one formula led both lists, with or without a runner-up to send."""
        return self.tie_rule or len(set(self.model_ids)) == 1

    @property
    def gap(self) -> float:
        """The adjusted R² pick's test RMSE over the RMSE pick's, less one. It is exactly zero if they are level."""
        by_adjusted, by_rmse = self.rmse
        if abs(by_adjusted - by_rmse) < TIE:
            return 0.0
        return float((by_adjusted - by_rmse) / max(by_rmse, TIE))

    @property
    def difference(self) -> Interval:
        """Test RMSE of the adjusted R² pick minus that of the RMSE pick, paired by row."""
        return clustered_difference(self.errors[SIDES[0]] ** 2, self.errors[SIDES[1]] ** 2, self.clusters)


def showdown(study: Study) -> Showdown:
    """Refit the finalists of the study's scores on its whole training set, and predict its test set."""
    chosen = finalists(study.scores)
    errors = {}
    for side, model_id in zip(SIDES, chosen):
        terms = study.formulas[model_id - 1]
        model = fit(study.part(study.in_train, terms), study.target, terms)
        test = study.part(~study.in_train, terms)
        errors[side] = model.predict(test) - test[study.target]
    leader = leaders(study.scores, "adj_r2")[0]
    return Showdown(chosen, chosen[0] != leader, pd.DataFrame(errors), study.test_clusters)


def over_seeds(study: Study, seeds: Iterable[int]) -> pd.DataFrame:
    """A row for each seed under which the showdown can run, with its ``gap``."""
    records = []
    for seed in seeds:
        with suppress(InputError):  # such as a test set that leaves too few groups for the folds
            result = showdown(study.vary(seed=seed))
            records.append((seed, result.same_leader, result.gap))
    return pd.DataFrame(records, columns=["seed", "same_leader", "gap"])
