"""With no formulas given: score the families, and recommend their blend, or the mean if that is as good."""

from dataclasses import replace

import numpy as np
import pandas as pd

from r2rmse.analysis.nested import Fold, Problem, Tuned, tune
from r2rmse.analysis.recommendation import Recommendation, Simplest, Task, model_of
from r2rmse.data.formulas import quoted
from r2rmse.data.gaps import MISSING
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.models import selection
from r2rmse.models.members import Members
from r2rmse.models.model import Predictor
from r2rmse.models.moments import Moments, Standard
from r2rmse.models.ridge import Ridge
from r2rmse.stats.rules import smallest_within
from r2rmse.stats.scores import InSample, Scores
from r2rmse.threads import one_thread

BLEND, MEAN = -2, -1  #: their places among the scores, after the members
MOST = 2 / 3


def searched_formula(task: Task, columns: list[int]) -> str:
    """The right side of a formula for the columns that a search took. A flag goes without saying."""
    features = list(task.prepared.recipe.features.items())
    groups, terms = task.prepared.recipe.groups, []
    for name, feature in (features[column] for column in columns if column not in task.design.followers):
        is_tick = groups[feature.predictor] == [name] and feature.parts[0][1] == MISSING  # one value, or a blank
        terms.append(feature.predictor if task.parameters.search == "factors" or is_tick else name)
    return " + ".join(map(quoted, terms)) or "1"


def _scores(task: Task, resamples: Resamples, tuned: Tuned) -> Scores:
    """Of each member, the blend and the mean. No in-sample score could compare them."""
    y, sse = task.design.values[-1], []
    for fold, by_mean in zip(tuned.folds, tuned.by_mean):
        errors = np.vstack([fold.predictions, fold.blended, by_mean]) - y[fold.rows]
        sse.append(np.einsum("mn,mn->m", errors, errors))
    holdout_sse = np.reshape(sse, (resamples.repeats, resamples.folds, -1))
    undefined = InSample(*np.full((4, holdout_sse.shape[-1]), np.nan))
    return Scores(resamples, holdout_sse, undefined, task.design.n, np.nan, np.nan, task.design.unit)


def _simplest(task: Task, problem: Problem, tuned: Tuned, resamples: Resamples, to_match: float) -> Simplest:
    """Within the margin of the model; or, if no formula is, of the best formula."""
    errors = np.sqrt(tuned.by_size.sum(axis=0) / resamples.held_rows.sum()) * task.design.unit
    errors[1:, 0] = np.inf  # with no terms, the log scale is only the mean again
    sizes = np.tile(np.arange(errors.shape[1]), len(errors))
    allowed = (1 + task.parameters.margin) * to_match
    if errors.min() > allowed:
        allowed = (1 + task.parameters.margin) * errors.min()
    pick = int(smallest_within(errors.ravel(), sizes, allowed - errors.min()))
    target, size = divmod(pick, errors.shape[1])

    (found,) = replace(problem.selection, largest=size).select([tuned.moments], target)
    terms = found.order
    columns = [column for term in terms for column in task.design.terms[term]]
    recipe, scale = task.prepared.recipe, problem.tried[target]
    left = quoted(recipe.target) if scale == "own" else f"{scale}({quoted(recipe.target)})"
    features = [list(recipe.features)[column] for column in columns]
    formula = f"{left} ~ {searched_formula(task, columns)}"
    return Simplest(formula, scale, features, len(terms), float(errors[target, size]))


def _chosen(task: Task, tuned: Tuned, errors: Array) -> dict[str, float]:
    """How often the better of the subset searches took each term."""
    searches = np.flatnonzero(tuned.members.family == selection.NAME)
    search = searches[errors[searches].argmin()]
    is_used = np.array([fold.members.slopes[search, : task.design.features] != 0 for fold in tuned.folds])
    names = list(task.prepared.recipe.features)
    return {names[column]: float(is_used[:, term].any(axis=1).mean()) for term in task.design.terms for column in term}


def _in_blend(fold: Fold) -> Fold:
    used = fold.weights > 0
    return replace(
        fold, members=fold.members.take(used), weights=fold.weights[used], predictions=fold.predictions[used]
    )


def _mean_alone(mean: float) -> Members:
    return Members.straight("mean", "own", mean, np.zeros(0))


def _nearly_least_squares(problem: Problem, moments: Moments) -> Members | None:
    """The fit with every feature, if there are rows enough. One mistyped row can be why nothing beats the mean."""
    if 2 * moments.features > moments.n:
        return None
    return Members.of(Ridge().paths(moments)[:1], moments, problem.tried, problem.of_targets).take(np.array([-1]))


def _beats_the_mean(scores: Scores, margin: float) -> bool:
    """By the margin: overall, or in most folds. One wild row is no reason to give up what holds for the others."""
    allowed = (1 - margin) ** 2
    in_folds = scores.holdout_sse[..., BLEND] < allowed * scores.holdout_sse[..., MEAN]
    return bool(scores.pooled_mse[BLEND] < allowed * scores.pooled_mse[MEAN] or in_folds.mean() > MOST)


@one_thread()
def recommend(task: Task) -> Recommendation:
    """The blend if it beats the mean, and else the mean."""
    problem, resamples = Problem(task.design, task.split.kind == "time"), task.first_splits()
    tuned = tune(problem, resamples, task.split.scheme.units)
    scores, unit = _scores(task, resamples, tuned), task.design.unit
    errors = np.sqrt(scores.pooled_mse) * unit
    pick = BLEND if _beats_the_mean(scores, task.parameters.margin) else MEAN

    if pick == BLEND:
        kind, features = "blend", list(task.prepared.recipe.features)
        leading: Members | None = tuned.members.take(np.array([tuned.weights.argmax()]))
        used = tuned.weights > 0
        predictor = Predictor(problem.standard, tuned.members.take(used), tuned.weights[used], unit)
        folds = [_in_blend(fold) for fold in tuned.folds]
    else:
        kind, features, leading = "mean", [], _nearly_least_squares(problem, tuned.moments)
        predictor = Predictor(Standard.of(problem.x[:0]), _mean_alone(problem.y.mean()), np.ones(1), unit)
        folds = [
            replace(fold, members=_mean_alone(means[0]), weights=np.ones(1), predictions=means[None])
            for fold, means in zip(tuned.folds, tuned.by_mean)
        ]

    gaps = [scores.difference(row, pick) for row in range(len(errors))]
    families = pd.DataFrame(
        {
            "family": [*tuned.members.family.tolist(), "blend", "mean"],
            "scale": [*tuned.members.scale.tolist(), "own", "own"],
            "cv_rmse": errors,
            "gap_low": [gap.low for gap in gaps],
            "gap_high": [gap.high for gap in gaps],
            "weight": [*tuned.weights, np.nan, np.nan],
        }
    )
    return Recommendation(
        model=model_of(task, kind, None, float(errors[pick]), features, predictor, folds),
        baseline=float(errors[MEAN]),
        gain=gaps[MEAN],
        simplest=_simplest(task, problem, tuned, resamples, errors[pick]),
        families=families,
        resamples=resamples,
        folds=folds,
        x=problem.x,
        moments=tuned.moments,
        leading=leading,
        chosen=_chosen(task, tuned, errors),
        fitted=Predictor(problem.standard, tuned.members, tuned.weights, unit),
    )
