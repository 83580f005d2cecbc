"""Let every rule choose a model from the same training rows, and judge it on rows it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2rmse.kernels import paths
from r2rmse.kernels.arrays import PAD, Array, is_constant, matrix, safe_unit
from r2rmse.kernels.paths import Samples
from r2rmse.stats import rules
from r2rmse.stats.folds import deal, fold_sizes, stream
from r2rmse.stats.metrics import ratio

LONGEST_PATH = 40
BATCH_CELLS = 2**20


def path_length(features: int, folds: Array) -> int:
    """The steps of forward selection: as many as leave every training fold some error, up to a cap."""
    fewest_rows = folds.shape[1] - int(fold_sizes(folds).max())
    return max(1, min(features, fewest_rows - 2, LONGEST_PATH))


def _centred(samples: Array) -> tuple[Samples, Array]:
    """The tables with an intercept, measured from a centre; and that centre."""
    tables, n, m = samples.shape
    centre = np.zeros((tables, m + 1))
    centre[:, 1:] = np.median(samples[:, :9], axis=1)  # a data value, so a constant becomes 0
    rows = np.empty((tables, n, m + 1))
    rows[:, :, 0] = 1
    np.subtract(samples, centre[:, None, 1:], out=rows[:, :, 1:])
    return Samples(rows, np.abs(centre) * n**0.5), centre


def _nested_sse(samples: Samples, folds: Array, steps: int) -> tuple[Array, Array]:
    """Holdout SSE by (table, repeat, fold, size), selecting afresh in each fold; and each table's cross-products."""
    repeats, v = len(folds), int(folds.max())
    held = np.concatenate([repeat == np.arange(1, v + 1)[:, None] for repeat in folds])
    tables, _, m = samples.rows.shape
    held_gram = np.empty((len(held), tables, m, m))
    for split, rows in enumerate(held):
        held_gram[split] = samples.products(rows)
    # Adding up the other folds, unlike subtracting this one, loses nothing to an outlier that is held out.
    train_gram = ((1 - np.eye(v)) @ held_gram.reshape(repeats, v, -1)).reshape(held_gram.shape)
    path = paths.fit_paths(samples, ~held, train_gram, steps)
    sse = paths.holdout_sse(samples, held, held_gram, path)
    return sse.reshape(repeats, v, -1, steps + 1).transpose(2, 0, 1, 3), held_gram[:v].sum(axis=0)


def contest(tables: Array, folds: Array, origin: Array | float = 0) -> Array:
    """Each rule's model on each of (tables, rows, columns) ``tables``, whose last column is the target.

    The candidates are the steps of forward selection. The in-sample rules and leave-one-out score
    those candidates as they stand; the k-fold rules repeat the selection inside each fold, and so
    choose a size.

    Returns (tables, rules, 1 + columns) weights, in the order of ``rules.LABELS``. Applied to a row
    (1, x, y), with x and y measured from ``origin``, they give the model's error. They are NaN for a rule
    that has no pick.
    """
    count, n, m = tables.shape
    samples, centre = _centred(tables)
    held_rows = fold_sizes(folds)
    steps = path_length(m - 1, folds)
    fold_sse, gram = _nested_sse(samples, folds, steps)
    fold_mse = fold_sse / held_rows[:, :, None]

    path = paths.whole_paths(samples, gram, steps)
    size = np.column_stack([np.zeros(count, int), np.cumsum(path.order != PAD, axis=1)])
    residuals = samples.rows @ path.weights.transpose(0, 2, 1)
    squares = np.square(residuals, out=residuals)
    sse = np.einsum("tns->ts", squares)
    left_out = paths.leave_one_out_squares(samples, path, squares)
    loo_rmse = np.sqrt(np.einsum("tns->ts", left_out) / n)

    full = paths.whole_paths(samples, gram, m - 1, select=False)
    full_sse = ((samples.rows @ full.weights[:, -1, :, None]) ** 2).sum(axis=1)
    full_sse[full.exact] = 0
    variance = ratio(full_sse, n - 1 - (full.order != PAD).sum(axis=1, keepdims=True))

    scores = rules.score(sse, sse[:, :1], n, size + 1, variance, loo_rmse, fold_sse)
    picks = rules.choose(scores, size, fold_mse, sse, n - size - 1)
    for each in picks.values():  # where the target is constant no score is defined, but the mean is all there is
        each[size[:, -1] == 0] = 0
    picks["best_fold"] = rules.best_single_fold(fold_mse)
    picks["mean"] = np.zeros(count, int)
    picks["full"] = np.full(count, steps + 1)
    # The extra row of NaN is where NO_PICK, which is -1, lands.
    models = np.concatenate([path.weights, full.weights[:, -1:], np.full((count, 1, m + 1), np.nan)], axis=1)
    weights = models[np.arange(count)[:, None], np.column_stack([picks[rule] for rule in rules.LABELS])]
    weights[:, :, 0] -= (weights[:, :, 1:] * (centre[:, None, 1:] - origin)).sum(axis=2)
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
        dealt = deal(n, min(folds, n), repeats, rng)
        models, errors = [], []
        for count in batches(trials, n, values.shape[1], repeats * int(dealt.max())):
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
