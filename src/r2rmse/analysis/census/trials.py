"""The census on one table. Each trial learns all that it uses from its training rows, the encoding too."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from r2rmse.analysis import best_family
from r2rmse.analysis.compare import task_of
from r2rmse.analysis.contest import Arena, is_capped
from r2rmse.analysis.recommendation import Task
from r2rmse.analysis.shuffling import shuffled_folds
from r2rmse.analysis.splitting import split_table
from r2rmse.data.new_rows import Seen, like_training
from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.stepwise import path_length
from r2rmse.parameters import Parameters
from r2rmse.stats import rules
from r2rmse.stats.folds import stream, training_size
from r2rmse.stats.metrics import rmse
from r2rmse.threads import one_thread

SHARE = 0.7
#: The training rows at each size. A size is left out where it would take more than the share.
SMALL_SIZES = {"50 rows": 50, "200 rows": 200}
SIZES = [*SMALL_SIZES, f"{SHARE:.0%}"]
TRIALS = 10

#: Each is fitted to the target's own scale, with its setting chosen by cross-validation.
FAMILIES = {
    "subset search": "Whole-factor search",
    "ridge": "Ridge",
    "lasso": "Lasso",
    "relaxed lasso": "Relaxed lasso",
    "curves": "Curves",
}
#: The last two are the family, on either scale, with the lowest error in `compare`'s table, and the model of `compare`.
LABELS = rules.LABELS | {"shuffled": "Shuffled k-fold"} | FAMILIES | {"best_family": "Best family", "model": "Blend"}
#: These have constants that were tuned on half of the tables, so only the other half may judge them.
TUNED = [LABELS[name] for name in ("curves", "best_family", "model")]
#: What depends on how the folds are dealt.
BY_FOLDS = ("unnested", "cv_rmse", "one_se", "best_fold", "claim of cv_rmse", "terms of cv_rmse")


def _encoded(task: Task, test: pd.DataFrame) -> Array:
    """The features of new rows, a line each, as a saved model would make them."""
    recipe = task.prepared.recipe
    rows, _ = like_training(test, recipe, Seen.of(task.prepared, recipe))
    return recipe.apply(rows).to_numpy().T


def _contest(arena: Arena, task: Task, resamples: Resamples) -> dict[str, float]:
    """The first rows of the arena are the task's, and the others are for testing."""
    n, features = task.design.n, task.design.features
    picked = arena.pick(np.arange(n)[None], resamples)
    (errors,) = arena.test_rmse(picked.weights, [np.arange(n, len(arena.values))])
    found = dict(zip(rules.LABELS, errors))
    terms = dict(zip(rules.LABELS, picked.terms[0]))
    for rule, (claim,) in picked.claims.items():
        found |= {f"claim of {rule}": claim, f"terms of {rule}": terms[rule]}
    found["capped"] = int(is_capped(terms["adj_r2"], path_length(features, resamples), features, arena.flags))
    return found


def _of_rules(task: Task, x: Array, y: Array) -> dict[str, float]:
    """The tournament's rules; and, where rows depend on each other, k-fold on shuffled rows too."""
    arena = Arena(np.hstack([task.prepared.design.to_numpy().T, np.vstack([x, y])]), task.design.flags)
    honest = _contest(arena, task, task.resamples)
    if not task.split.column:
        return honest

    p, n = task.parameters, task.design.n
    dealt = shuffled_folds(n, p, p.repeats_to_compare(n))
    found = _contest(arena, task, dealt)
    found |= {"shuffled": found["cv_rmse"], "claim of shuffled": found["claim of cv_rmse"]}
    # A short fold, such as the first of a series, caps the search. That must not bind the rules that use no folds.
    return found | {name: honest[name] for name in BY_FOLDS}


def _of_families(task: Task, x: Array, y: Array) -> dict[str, float]:
    """What `compare` fits to these training rows."""
    recommended = best_family.recommend(task)
    assert recommended.fitted
    members = recommended.families.dropna(subset="weight")
    members["test_rmse"] = [rmse(y, predictions) for predictions in recommended.fitted.by_member(x)]
    found = members[members.scale == "own"].set_index("family").test_rmse.to_dict()
    found["best_family"] = members.test_rmse[members.cv_rmse.idxmin()]

    model = recommended.model
    found["model"] = rmse(y, model.predictor.predict(x if model.columns else x[:0]))
    found["claim of model"] = model.cv_rmse
    return found


def draws(
    table: pd.DataFrame, parameters: Parameters, count: int, sizes: Collection[str] = SIZES
) -> Iterator[tuple[str, int, Task, pd.DataFrame]]:
    """The size, number, training task and raw test rows of each trial. A sample that `compare` refuses is skipped."""
    prepared, split = split_table(parameters, table, codes=False)
    table = table[prepared.kept]
    largest = training_size(len(table), SHARE)
    for size in sizes:
        n = SMALL_SIZES.get(size, largest)
        if n > largest:
            continue
        for trial in range(1, count + 1):
            training, test = split.scheme.trial(n, largest, stream(parameters.seed, f"census {size} {trial}"))
            training = np.sort(training)
            folds = min(parameters.folds, split.scheme.take(training).most_folds)
            try:
                task = task_of(table.iloc[training], parameters.changed(folds=folds))
            except InputError:
                continue
            yield size, trial, task, table.iloc[test]


@one_thread()
def play(
    table: pd.DataFrame,
    parameters: Parameters,
    count: int = TRIALS,
    sizes: Collection[str] = SIZES,
    families: bool = True,
) -> pd.DataFrame:
    """A row for each size and trial, with each contestant's test RMSE under its name in ``LABELS``."""
    records = []
    for size, trial, task, test in draws(table, parameters, count, sizes):
        x, y = _encoded(task, test), test[task.prepared.recipe.target].to_numpy(float)
        record = {"size": size, "trial": trial, "rows": task.design.n, "features": task.design.features}
        record |= _of_rules(task, x, y)
        if families:
            record |= _of_families(task, x, y)
        records.append(record)
    return pd.DataFrame(records)
