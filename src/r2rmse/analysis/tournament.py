"""Let every rule choose a model from the same training rows, and judge it on rows it never saw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from r2rmse.errors import InputError, option
from r2rmse.kernels.arrays import Array, is_constant, safe_unit
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Stack
from r2rmse.models.family import score
from r2rmse.models.stepwise import Stepwise, path_length
from r2rmse.stats import rules
from r2rmse.stats.folds import stream
from r2rmse.stats.frames import matrix
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.scheme import Scheme

BATCH_CELLS = 2**20


def contest(tables: Array, resamples: Resamples, origin: Array | float = 0, flags: Mapping[int, int] = {}) -> Array:
    """Each rule's model on each of (tables, rows, columns) ``tables``, whose last column is the target.

    The candidates are the steps of forward selection. The in-sample rules and leave-one-out score
    those candidates as they stand; the k-fold rules repeat the selection inside each fold, and so
    choose a size.

    Returns (tables, rules, 1 + columns) weights, in the order of ``rules.LABELS``. Applied to a row
    (1, x, y), with x and y measured from ``origin``, they give the model's error. They are NaN for a rule
    that has no pick.
    """
    stack, count = Stack(tables, flags), len(tables)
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
    models = np.concatenate([scored.candidates[0].weights, full, no_pick], axis=1)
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


def _own_folds(scheme: Scheme, training: Array, folds: int, repeats: int, rng: np.random.Generator) -> Resamples:
    """Folds for each sample that respect its groups or its times. A small sample may allow fewer."""
    samples = [scheme.take(rows) for rows in training]
    folds = min(folds, *(sample.most_folds for sample in samples))
    if folds < 2:
        raise InputError(
            f"A sample of {training.shape[1]:,} rows holds too few groups or times to cross-validate, because a few "
            f"hold most of the rows. `r2rmse compare` can still run, and so can {option('split', 'rows')}."
        )
    if not any(sample.gains_from_repeats(folds) for sample in samples):
        repeats = 1
    own = [sample.resamples(folds, repeats, rng) for sample in samples]
    return replace(own[0], labels=np.array([each.labels for each in own]))


def tournament(
    design: pd.DataFrame,
    target: str,
    sizes: Sequence[int],
    trials: int,
    folds: int,
    repeats: int,
    seed: int,
    scheme: Scheme | None = None,
    flags: Mapping[int, int] = {},
) -> Tournament:
    """Split the design ``trials`` times for each training size, by default at random.

    ``flags`` is as in `Design`. A number and its flag count as two terms here.
    """
    scheme = scheme or Rows(len(design))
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
        # Independent rows are drawn in random order, so one deal serves every sample.
        shared = Rows(n).resamples(min(folds, n), repeats, rng)
        models, errors, caps = [], [], []
        for count in batches(trials, n, values.shape[1], len(shared)):
            drawn = [scheme.trial(n, max(sizes), rng) for _ in range(count)]
            training = np.array([rows for rows, _ in drawn])
            dealt = shared if isinstance(scheme, Rows) else _own_folds(scheme, training, folds, repeats, rng)
            models.append(contest(values.take(training, axis=0), dealt, origin, flags))
            caps += [path_length(len(features), dealt)] * count
            for weights, (_, test) in zip(models[-1], drawn):
                residuals = (with_one @ weights.T).take(test, axis=0)
                errors.append(np.sqrt(np.einsum("nr,nr->r", residuals, residuals) / len(test)))
        weights = np.concatenate(models)
        played = tidy(weights, test_rmse=np.array(errors) * units[-1])
        cap = np.repeat(caps, len(rules.LABELS))
        has_no_room = played["size"] >= (cap - 1 if flags else cap)  # the next term might have been a pair
        capped = has_no_room & (cap < len(features)) & (played.rule != rules.LABELS["full"])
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
