"""Each column's importance: how much the holdout error rises when the model must do without it.

In each fold the column's terms are taken out of every member, and the other slopes are fitted again. That takes no
new fit. If A is the inverse of a member's penalised correlations, setting the slopes g to zero moves all the slopes
by -A[:, g] A[g, g]⁻¹ b[g]. The penalties, the weights and the choice of the other terms stay as they were.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from r2rmse.analysis.nested import EVIDENCE_ROWS, Fold
from r2rmse.analysis.recommendation import Recommendation, Task
from r2rmse.console import bar
from r2rmse.kernels.arrays import Array, spaced
from r2rmse.models.members import Members
from r2rmse.threads import one_thread


def _without_each(fold: Fold, member: int, reads: Array) -> Members:
    """One member as it is, and then without each table column. ``reads`` is by (table column, feature)."""
    members, moments = fold.members, fold.moments
    features = reads.shape[1]
    sources = members.basis.sources(features)
    needs = np.column_stack([reads[:, list(source)].any(axis=1) for source in sources])
    used, inverse = members.sensitivity(member, moments)
    slopes = members.slopes[member, used] * moments.length[used]

    change = np.zeros((1 + len(reads), len(sources)))
    for line, lost in zip(change[1:], needs[:, used]):
        if lost.any():
            pull = np.linalg.solve(inverse[np.ix_(lost, lost)], slopes[lost])
            line[used] = -(inverse[:, lost] @ pull) / moments.length[used]
    copies = members.take(np.full(len(change), member))
    is_straight = np.array_equal(members.beyond[member], members.slopes[member, :features])
    beyond = copies.beyond + change[:, :features] if is_straight else copies.beyond
    beyond[1:][reads] = 0
    intercept = copies.intercept - change @ moments.mean[: len(sources)]
    return replace(copies, slopes=copies.slopes + change, beyond=beyond, intercept=intercept)


@one_thread()
def importance(task: Task, recommendation: Recommendation) -> pd.Series:
    """The rise in RMSE without each of the model's columns, in the target's units, from the largest down."""
    recipe, y = recommendation.model.recipe, task.design.values[-1]
    names = recipe.predictors
    reads = np.array([[name in feature.columns for feature in recipe.features.values()] for name in names])
    sse, scored = np.zeros(1 + len(names)), 0
    folds = recommendation.folds if reads.any() else []
    with bar("Leaving out each column", len(folds)) as shown:
        for fold in folds:
            rows = spaced(fold.rows, 5 * EVIDENCE_ROWS)
            x, predictions = recommendation.x[:, rows], np.zeros((len(sse), len(rows)))
            for member, weight in enumerate(fold.weights):
                refitted = _without_each(fold, member, reads)
                refitted = refitted.smeared(recommendation.x[:, fold.training], y[fold.training])
                predictions += weight * refitted.predict(x)
            sse += np.sum((predictions - y[rows]) ** 2, axis=1)
            scored += len(rows)
            shown.update()
    errors = np.sqrt(sse / max(scored, 1)) * task.design.unit
    return pd.Series(errors[1:] - errors[0], pd.Index(names, name="column"), name="rise").sort_values(ascending=False)
