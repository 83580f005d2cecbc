"""Let every rule choose a model from the same training rows, and judge it on rows it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2rmse.kernels.arrays import Array, is_constant, safe_unit
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Stack
from r2rmse.models.family import score
from r2rmse.models.stepwise import Stepwise, path_length
from r2rmse.stats import rules
from r2rmse.stats.folds import stream
from r2rmse.stats.frames import matrix
from r2rmse.stats.splits.rows import Rows

BATCH_CELLS = 2**20


def contest(tables: Array, resamples: Resamples, origin: Array | float = 0) -> Array:
    """Each rule's model on each of (tables, rows, columns) ``tables``, whose last column is the target.

    The candidates are the steps of forward selection. The in-sample rules and leave-one-out score
    those candidates as they stand; the k-fold rules repeat the selection inside each fold, and so
    choose a size.

    Returns (tables, rules, 1 + columns) weights, in the order of ``rules.LABELS``. Applied to a row
    (1, x, y), with x and y measured from ``origin``, they give the model's error. They are NaN for a rule
    that has no pick.
    """
    stack, count = Stack(tables), len(tables)
    steps = path_length(stack.features, resamples)
    scored = score(stack, resamples, [Stepwise(steps)])

    picks = rules.choose(scored.scores)
    has_no_terms = scored.scores.fits.size[:, -1] == 0
    for each in picks.values():  # where the target is constant no score is defined, but the mean is all there is
        each[has_no_terms] = 0
    picks["best_fold"] = rules.best_single_fold(scored.scores.holdout_mse)
    picks["mean"] = np.zeros(count, int)
    picks["full"] = np.full(count, steps + 1)

    full = stack.full.weights[:, -1:]
    no_pick = np.full_like(full, np.nan)  # last, which is where NO_PICK, being -1, lands
    models = np.concatenate([scored.candidates[0].path.weights, full, no_pick], axis=1)
    weights = models[np.arange(count)[:, None], np.column_stack([picks[rule] for rule in rules.LABELS])]
    weights[:, :, 0] -= (weights[:, :, 1:] * (stack.centre[:, None, 1:] - origin)).sum(axis=2)
    return weights


def batches(count: int, rows: int, columns: int, splits: int) -> Iterator[int]:
    """Sizes that add up to ``count`` tables and keep each call of ``contest`` small."""
    step = max(1, BATCH_CELLS // (columns * max(4 * rows, 2 * columns * splits)))
    return (min(step, count - start) for start in range(0, count, step))


def tidy(weights: Array, **measures: Array) -> pd.DataFrame:
    """One row for each (trial, rule), with the model's size and the given measures."""
    trials = len(weights)
    return pd.DataFrame(
        {
            "trial": np.repeat(np.arange(1, trials + 1), len(rules.LABELS)),
            "rule": pd.Categorical(list(rules.LABELS.values()) * trials, list(rules.LABELS.values())),
            "size": np.abs(np.sign(weights[:, :, 1:-1])).sum(axis=2).ravel(),
            **{name: values.ravel() for name, values in measures.items()},
        }
    )


@dataclass(frozen=True)
class Tournament:
    """``results`` has a row per (rows, trial, rule). ``picked`` is each term's share of the trials.

    A result is ``capped`` if the rule took the last step of a selection that stopped with features to spare.
    """

    results: pd.DataFrame
    picked: pd.DataFrame


def tournament(
    design: pd.DataFrame, target: str, sizes: Sequence[int], trials: int, folds: int, repeats: int, seed: int
) -> Tournament:
    """Split the design ``trials`` times for each training size. All other rows are the test set."""
    features = [name for name in design if name != target]
    columns = matrix(design, [*features, target])
    columns[is_constant(columns.min(axis=1), columns.max(axis=1))] = 0
    units = np.array([safe_unit(column) for column in columns])
    values = np.ascontiguousarray(columns.T / units)
    origin = np.median(values, axis=0)
    with_one = np.column_stack([np.ones(len(values)), values - origin])
    results, picked = [], []
    for n in sizes:
        rng = stream(seed, f"tournament on {n} rows")
        dealt = Rows(n).resamples(min(folds, n), repeats, rng)
        models, errors = [], []
        for count in batches(trials, n, values.shape[1], len(dealt)):
            training = np.array([rng.choice(len(values), n, replace=False) for _ in range(count)])
            models.append(contest(values.take(training, axis=0), dealt, origin))
            for weights, rows in zip(models[-1], training):
                residuals = with_one @ weights.T
                residuals[rows] = 0
                errors.append(np.sqrt(np.einsum("nr,nr->r", residuals, residuals) / (len(values) - n)))
        weights = np.concatenate(models)
        played = tidy(weights, test_rmse=np.array(errors) * units[-1])
        cap = path_length(len(features), dealt)
        capped = (played["size"] == cap) & (cap < len(features)) & (played.rule != rules.LABELS["full"])
        results.append(played.assign(rows=n, capped=capped))
        shares = np.abs(np.sign(weights[:, :, 1:-1])).mean(axis=0)
        index = pd.MultiIndex.from_product([[n], rules.LABELS.values(), features], names=["rows", "rule", "term"])
        picked.append(pd.DataFrame({"share": shares.ravel()}, index).reset_index())
    return Tournament(pd.concat(results, ignore_index=True), pd.concat(picked, ignore_index=True))


def standings(results: pd.DataFrame, by: list[str], loss: str) -> pd.DataFrame:
    """Each rule's mean ``loss`` in each setting, and how far it is ``behind`` the best rule.

    All rules meet the same trials, so ``behind_se`` is the Monte Carlo error of paired differences.
    A rule that is undefined in any trial of a setting has no standing there.
    """
    keys = [*by, "rule"]
    means = results.groupby(keys, observed=True)[loss].transform("mean", skipna=False)
    leading = means == means.groupby([results[name] for name in by]).transform("min")
    best = results[loss].where(leading).groupby([results[name] for name in [*by, "trial"]]).transform("first")
    groups = results.assign(behind=results[loss] - best).drop(columns="trial").groupby(keys, observed=True)
    errors = groups[[loss, "behind"]].sem().add_suffix("_se")
    return groups.mean(skipna=False).join(errors).dropna(subset=loss).reset_index()
