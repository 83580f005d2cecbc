"""The tournament in simulated worlds, where the true model is known."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from r2rmse.analysis.contest import batch_size, contest
from r2rmse.analysis.tournament import tidy
from r2rmse.kernels.arrays import Array, slices
from r2rmse.stats.folds import stream
from r2rmse.stats.splits.rows import Rows


def linear_truth(features: int, true_terms: int, signal: float, correlation: float) -> tuple[Array, Array]:
    """Slopes and predictor covariance of a world with unit noise and population R² ``signal``.

    The true terms are evenly spaced and equally strong. Predictors i and j correlate at
    ``correlation ** |i - j|``.
    """
    steps = np.arange(features)
    covariance = correlation ** np.abs(steps[:, None] - steps).astype(float)
    slopes = np.zeros(features)
    slopes[np.linspace(0, features, true_terms, endpoint=False).astype(int)] = 1
    return slopes * np.sqrt(signal / (1 - signal) / (slopes @ covariance @ slopes)), covariance


def known_truth(
    rows: Sequence[int],
    signals: Sequence[float],
    true_terms: Sequence[int],
    correlations: Sequence[float],
    features: int,
    trials: int,
    folds: int,
    repeats: int,
    seed: int,
) -> pd.DataFrame:
    """The tournament in every combination of the settings: one row per (setting, trial, rule).

    ``excess`` is the chosen model's exact RMSE on new rows, in percent above the true model's.
    ``found`` is the share of true terms kept, ``false`` the number of others, and ``exact`` says
    whether the model is the true one.
    """
    results = []
    for n, signal, k, correlation in product(rows, signals, true_terms, correlations):
        rng = stream(seed, f"known truth {n} {signal} {k} {correlation}")
        slopes, covariance = linear_truth(features, k, signal, correlation)
        mixing = np.eye(features + 1)  # turns independent normals into (x, y)
        mixing[:-1, :-1] = np.linalg.cholesky(covariance).T
        mixing[:-1, -1] = mixing[:-1, :-1] @ slopes
        scheme = Rows(n)
        dealt = scheme.resamples(min(folds, n), repeats, rng)  # all are dealt, so that any folds meet the same tables
        if not scheme.gains_from_repeats(folds):
            dealt = dealt.first(1)
        models = []
        for batch in slices(trials, batch_size(n, features + 1, len(dealt))):
            tables = rng.standard_normal((batch.stop - batch.start, n, features + 1)) @ mixing
            models.append(contest(tables, dealt).weights)
        weights = np.concatenate(models)
        # The error on a new row is a known combination of independent normals, plus a bias.
        mse = ((weights[:, :, 1:] @ mixing.T) ** 2).sum(axis=2) + weights[:, :, 0] ** 2
        kept = weights[:, :, 1:-1] != 0
        measures = {
            "excess": 100 * (np.sqrt(mse) - 1),
            "found": kept[:, :, slopes != 0].mean(axis=2),
            "false": kept[:, :, slopes == 0].sum(axis=2),
            "exact": (kept == (slopes != 0)).all(axis=2),
        }
        results.append(tidy(weights, **measures).assign(rows=n, signal=signal, true_terms=k, correlation=correlation))
    return pd.concat(results, ignore_index=True)
