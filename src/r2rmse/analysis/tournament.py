"""Let every rule choose a model from the same training rows, and judge it on rows it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2rmse.analysis.contest import Arena, is_capped, is_kept
from r2rmse.analysis.draws import batches
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.trust import TIE
from r2rmse.models.stepwise import path_length
from r2rmse.stats import rules
from r2rmse.stats.folds import stream
from r2rmse.stats.frames import matrix
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.scheme import Scheme


def tidy(weights: Array, **measures: Array) -> pd.DataFrame:
    """One row for each (trial, rule), with the model's size and the given measures."""
    trials, labels = len(weights), list(rules.LABELS.values())
    return pd.DataFrame(
        {
            "trial": np.repeat(np.arange(1, trials + 1), len(labels)),
            "rule": pd.Categorical.from_codes(np.tile(np.arange(len(labels)), trials), pd.Index(labels)),
            "size": is_kept(weights).sum(axis=2).ravel(),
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
    arena = Arena(matrix(design, [*features, target]), flags)
    results, picked = [], []
    for n in sizes:
        rng = stream(seed, f"tournament on {n} rows")
        models, errors, caps = [], [], []
        for batch in batches(scheme, n, max(sizes), len(features) + 1, trials, folds, repeats, rng):
            models.append(arena.pick(batch.training, batch.resamples).weights)
            errors.append(arena.test_rmse(models[-1], batch.tests))
            caps += [path_length(len(features), batch.resamples)] * len(batch.tests)
        weights = np.concatenate(models)
        played = tidy(weights, test_rmse=np.concatenate(errors))
        cap = np.repeat(caps, len(rules.LABELS))
        capped = is_capped(played["size"], cap, len(features), flags) & (played.rule != rules.LABELS["full"])
        results.append(played.assign(rows=n, capped=capped))
        shares = is_kept(weights).mean(axis=0)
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


def with_lags(standing: pd.DataFrame) -> pd.DataFrame:
    """Standings by ``test_rmse``, with ``behind`` and its error as percentages of the best rule's: the ``lag``."""
    best = standing.test_rmse - standing.behind
    # Where the best rule predicts exactly, its error is rounding, and a share of that would mean nothing.
    best = best.clip(lower=TIE * standing.test_rmse.max())
    return standing.assign(lag=100 * standing.behind / best, lag_se=100 * standing.behind_se / best)


def winners(standing: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The standing of the best rule in each setting. Of rules that tie, it is the full model or else the first.

    A win is ``clear`` if each rival ties, or is more than two Monte Carlo errors behind.
    """
    labels, is_clear = [], []
    for _, setting in standing.groupby(by):
        is_level = setting.behind < TIE
        level = setting[is_level]
        full = level[level.rule == rules.LABELS["full"]]
        labels.append(level.index[0] if full.empty else full.index[0])
        rivals = setting[~is_level]
        is_clear.append(bool((rivals.behind > 2 * rivals.behind_se).all()))
    return standing.loc[labels].assign(clear=is_clear).reset_index(drop=True)
