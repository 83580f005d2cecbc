"""What a recommendation holds, whether it came from a search or from given formulas."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2rmse.analysis.nested import Fold
from r2rmse.analysis.splitting import Split
from r2rmse.data.encoding import Prepared
from r2rmse.data.new_rows import Seen
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design
from r2rmse.models.members import Members
from r2rmse.models.model import Model, Predictor
from r2rmse.models.moments import Moments
from r2rmse.parameters import Parameters
from r2rmse.stats.folds import stream
from r2rmse.stats.inference import Interval
from r2rmse.stats.spread import Spread

#: Nesting costs the square of the folds, so it uses no more than these.
MOST_FOLDS = 10
#: It takes only the first repeats: as many as keep rows × repeats and features × repeats within these.
ROW_REPEATS, FEATURE_REPEATS = 2500, 150


@dataclass(frozen=True, eq=False)
class Task:
    """One table, ready to be modelled."""

    parameters: Parameters
    prepared: Prepared
    split: Split
    design: Design
    resamples: Resamples

    def first_splits(self) -> Resamples:
        """The first repeats of the folds. More would steady the errors of a long table too little for their cost."""
        affordable = min(ROW_REPEATS // self.design.n, FEATURE_REPEATS // max(self.design.features, 1))
        repeats = max(1, min(self.resamples.repeats, affordable))
        if self.resamples.folds <= MOST_FOLDS:
            return self.resamples.first(repeats)
        return self.split.scheme.resamples(MOST_FOLDS, repeats, stream(self.parameters.seed, "folds"))


@dataclass(frozen=True)
class Simplest:
    """The formula with fewest terms among those that predict nearly as well as the best."""

    formula: str
    scale: str
    features: list[str]
    size: int
    cv_rmse: float  #: after a search, that of searching for so many terms


@dataclass(frozen=True, eq=False)
class Recommendation:
    """The model, and what is known of how it does on rows that it has not seen."""

    model: Model
    baseline: float  #: the error of the mean alone
    gain: Interval  #: that error less the model's
    simplest: Simplest
    families: pd.DataFrame  #: empty if formulas were given
    resamples: Resamples  #: the splits of ``folds``
    folds: list[Fold]
    x: Array  #: the features, as the members take them
    moments: Moments  #: of all the rows
    leading: Members | None  #: the one fit in which to look for a row that moves it
    chosen: dict[str, float]  #: the share of the folds in which the subset search took each feature
    fitted: Predictor | None = None  #: every family on all the rows, with the blend's weights
    row: int | None = None  #: the model's place in the leaderboard, if it is a given formula

    @property
    def held_out(self) -> tuple[Array, Array]:
        """The position of each row that was held out, as often as it was, and its prediction then."""
        return _held_out(self.folds)


def _held_out(folds: list[Fold]) -> tuple[Array, Array]:
    return np.concatenate([fold.rows for fold in folds]), np.concatenate([fold.blended for fold in folds])


def model_of(
    task: Task,
    kind: str,
    formula: str | None,
    cv_rmse: float,
    features: list[str],
    predictor: Predictor,
    folds: list[Fold],
) -> Model:
    """A predictor, with all that it needs to take raw rows and to give intervals."""
    recipe, y = task.prepared.recipe.only(features), task.design.values[-1]
    rows, predictions = _held_out(folds)
    unit, distinct_rows = task.design.unit, int(np.count_nonzero(np.bincount(rows)))
    return Model(
        kind=kind,
        formula=formula,
        cv_rmse=cv_rmse,
        recipe=recipe,
        seen=Seen.of(task.prepared, recipe),
        predictor=predictor,
        spread=Spread.of(predictions * unit, y[rows] * unit, distinct_rows, task.split.kind == "time"),
        is_never_negative=bool(y.min() >= 0),
        missing=task.parameters.missing,
        decimal=task.parameters.decimal,
    )
