"""With formulas given: recommend the one with the least holdout error, and charge for having chosen it."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from r2rmse.analysis.nested import EVIDENCE_ROWS, Fold
from r2rmse.analysis.recommendation import MOST_FOLDS, Recommendation, Simplest, Task, model_of
from r2rmse.console import bar
from r2rmse.data.formulas import scale_of
from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array, spaced
from r2rmse.models import scales
from r2rmse.models.designs import Design
from r2rmse.models.family import holdout_sse_of
from r2rmse.models.given import Given
from r2rmse.models.members import Members
from r2rmse.models.model import Predictor
from r2rmse.models.moments import Standard, Sums
from r2rmse.models.transformed import Transformed
from r2rmse.stats.folds import stream
from r2rmse.stats.rules import smallest_within
from r2rmse.stats.scores import Scores
from r2rmse.threads import one_thread

#: The choice is repeated inside at most so many splits.
MOST_NESTED = 40


def given_formulas(task: Task) -> list[tuple[list[int], str]]:
    """The columns of each formula, and its scale."""
    recipe, y = task.prepared.recipe, task.design.values[-1]
    positions = recipe.places
    asked = [scale_of(text) for text in task.parameters.formula]
    for scale, (undefined, what) in {"log": (y <= 0, "zero or less"), "sqrt": (y < 0, "negative")}.items():
        if scale in asked and undefined.any():
            raise InputError(
                f"{scale}() cannot be taken of the target {recipe.target!r}: it is {what} in {undefined.sum():,} "
                "of the rows in use. Change the formula's left side."
            )
    return [([positions[name] for name in formula], scale) for formula, scale in zip(recipe.formulas, asked)]


def families_of(formulas: list[tuple[list[int], str]]) -> list[Given | Transformed]:
    """A family for each run of formulas on one scale, so that they keep their order."""
    families: list[Given | Transformed] = []
    for scale, run in groupby(formulas, key=lambda formula: formula[1]):
        columns = [each for each, _ in run]
        families.append(Given(columns) if scale == "own" else Transformed(columns, scale))
    return families


def _pick_within(task: Task, training: Array, formulas: list[tuple[list[int], str]], rng: np.random.Generator) -> int:
    """The formula that one training set would choose by its own cross-validation."""
    scheme = task.split.scheme.take(np.flatnonzero(training))
    folds = min(task.resamples.folds, MOST_FOLDS, scheme.most_folds)
    sizes = np.array([len(columns) for columns, _ in formulas])
    if folds < 2:
        return int(sizes.argmin())
    design, inner = task.design.part(training), scheme.resamples(folds, 1, rng)
    sse = [holdout_sse_of(family, design, inner, len(family.formulas)) for family in families_of(formulas)]
    return int(smallest_within(np.concatenate(sse, axis=-1).sum(axis=(0, 1)), sizes))


def _price_of_choosing(task: Task, scores: Scores, formulas: list[tuple[list[int], str]], best: int) -> float:
    """The error when each split chooses for itself, as a multiple of that of the formula that won overall."""
    resamples, rng = task.resamples, stream(task.parameters.seed, "inner folds")
    splits = spaced(np.arange(len(resamples)), MOST_NESTED)
    of_picks = of_best = 0.0
    with bar("Choosing in each fold", len(splits)) as shown:
        for repeat, fold in zip(*np.divmod(splits, resamples.folds)):
            pick = _pick_within(task, resamples.analysis(repeat + 1, fold + 1), formulas, rng)
            of_picks += scores.holdout_sse[repeat, fold, pick]
            of_best += scores.holdout_sse[repeat, fold, best]
            shown.update()
    return float(np.sqrt(of_picks / of_best)) if of_best else 1.0


def _least_squares(design: Design, scale: str) -> Members:
    """The formula with every column of a design, fitted in the exact way."""
    fitted = Transformed([list(range(design.features))], scale).fit(design)
    triangle, (weights,) = fitted.design.triangle, fitted.solved.weights
    slopes = -weights[:-1] / triangle.length[:-1]
    means = triangle.centre + triangle.leftover
    return Members.straight("formula", scale, means[-1] - slopes @ means[:-1], slopes, fitted.correction[0])


def _simplest(task: Task, scores: Scores, formulas: list[tuple[list[int], str]]) -> Simplest:
    errors, sizes = scores.criteria["cv_rmse"][: len(formulas)], scores.fits.size[: len(formulas)]
    row = int(smallest_within(errors, sizes, task.parameters.margin * np.nanmin(errors)))
    text, features = task.parameters.formula[row].strip(), task.prepared.recipe.formulas[row]
    return Simplest(text, formulas[row][1], features, int(sizes[row]), float(errors[row]))


@one_thread()
def recommend(task: Task, scores: Scores) -> Recommendation:
    """``scores`` are those of the given formulas, and then of the mean alone unless it is among them."""
    formulas, errors = given_formulas(task), scores.criteria["cv_rmse"]
    row = int(smallest_within(errors[: len(formulas)], scores.fits.size[: len(formulas)]))
    price = _price_of_choosing(task, scores, formulas, row) if len(formulas) > 1 else 1
    cv_rmse = float(errors[row] * max(price, 1))  # the luck of the inner folds is no reason to promise more

    (columns, scale), y = formulas[row], task.design.values[-1]
    standard = Standard.of(task.design.values[columns])
    x = standard.place(task.design.values[columns])
    design, resamples = Design(np.vstack([x, y])), task.first_splits()
    folds, one = [], np.ones(1)
    with bar("Measuring each row's error", len(resamples)) as shown:
        for repeat, labels in enumerate(resamples.labels, 1):
            sums = Sums(x, scales.onto(scale, y)[None], labels)
            for fold in range(1, resamples.folds + 1):
                is_training = resamples.analysis(repeat, fold)
                members = _least_squares(design.part(is_training), scale)
                training = spaced(np.flatnonzero(is_training), EVIDENCE_ROWS)
                rows = np.flatnonzero(resamples.assessment(repeat, fold))
                moments = sums.moments(resamples.training_blocks(fold))
                folds.append(Fold(rows, training, moments, members, one, members.predict(x[:, rows])))
                shown.update()

    predictor = Predictor(standard, _least_squares(design, scale), one, task.design.unit)
    text, features = task.parameters.formula[row].strip(), task.prepared.recipe.formulas[row]
    mean = [*formulas, ([], "own")].index(([], "own"))
    gain, charge = scores.difference(mean, row), cv_rmse - errors[row]
    return Recommendation(
        model=model_of(task, "formula", text, cv_rmse, features, predictor, folds),
        baseline=float(errors[mean]),
        gain=replace(gain, estimate=gain.estimate - charge, low=gain.low - charge, high=gain.high - charge),
        simplest=_simplest(task, scores, formulas),
        families=pd.DataFrame(columns=["family", "scale", "cv_rmse", "gap_low", "gap_high", "weight"]),
        resamples=resamples,
        folds=folds,
        x=x,
        moments=sums.moments(range(resamples.folds + 1)),
        leading=predictor.members,
        chosen={},
        row=row,
    )
