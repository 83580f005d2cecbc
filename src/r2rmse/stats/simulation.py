"""Experiments in which the truth is known."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from r2rmse.analysis.tournament import batches, contest, tidy
from r2rmse.kernels import exact
from r2rmse.kernels.arrays import Array, matrix, padded
from r2rmse.kernels.products import Products
from r2rmse.stats.crossval import split_sums
from r2rmse.stats.folds import deal, stream
from r2rmse.stats.inference import mean_interval
from r2rmse.stats.metrics import in_sample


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
        dealt = deal(n, min(folds, n), repeats, rng)
        weights = np.concatenate(
            [
                contest(rng.standard_normal((count, n, features + 1)) @ mixing, dealt)
                for count in batches(trials, n, features + 1, repeats * int(dealt.max()))
            ]
        )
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


def noise_entries(design: pd.DataFrame, target: str, terms: Sequence[str], trials: int, seed: int) -> pd.DataFrame:
    """Offer a model ``trials`` columns of noise, one at a time: each one's t², and who admits it."""
    values = matrix(design, [*terms, target])
    triangle, n = exact.reduce(values), len(design)
    basis = exact.basis_recipes(triangle, np.arange(len(terms))) @ triangle.place(values)
    sse, rank, rng = basis[-1] @ basis[-1], len(basis), stream(seed, "noise entries")
    gains = []
    for count in batches(trials, n, 1, 1):
        noise = rng.standard_normal((count, n))
        noise -= noise.mean(axis=1, keepdims=True)
        along = noise @ basis.T
        gains.append(along[:, -1] ** 2 / ((noise**2).sum(axis=1) - (along[:, :-1] ** 2).sum(axis=1)))
    smaller = sse - np.concatenate(gains)
    before, after = in_sample(sse, triangle.sst, n, rank), in_sample(smaller, triangle.sst, n, rank + 1)
    admits = {rule: (after[rule] > before[rule]) == (rule in ("r2", "adj_r2")) for rule in before}
    return pd.DataFrame({"t2": (sse - smaller) / smaller * (n - rank - 1), **admits})


def noise_path(
    train: pd.DataFrame, test: pd.DataFrame, target: str, terms: Sequence[str], most: int, rng: np.random.Generator
) -> pd.DataFrame:
    """R², adjusted R² and test RMSE as 0, 1, ..., ``most`` columns of noise join a formula."""
    fitted, held = (
        np.insert(matrix(part, [*terms, target]), [-1], rng.normal(size=(most, len(part))), axis=0)
        for part in (train, test)
    )
    triangle = exact.reduce(fitted)
    solved = exact.solve(triangle, padded([range(len(terms) + k) for k in range(most + 1)]))
    scores = in_sample(solved.sse, triangle.sst, len(train), solved.rank)
    rmse = np.sqrt(exact.holdout_sse(triangle, solved, held) / len(test))
    return pd.DataFrame({"noise": range(most + 1), "r2": scores["r2"], "adj_r2": scores["adj_r2"], "rmse": rmse})


def expected_mse(unexplained: float, terms: int, n: int) -> float:
    """The expected squared error on a new row of least squares on n rows of normal predictors.

    ``unexplained`` is the variance that the formula's terms leave, however many rows there are.
    """
    return unexplained * (1 + 1 / n) * (n - 2) / (n - terms - 2)


def coverage(fold_rows: int, folds: int, repeats: Sequence[int], trials: int, seed: int) -> pd.DataFrame:
    """Do intervals from repeated folds contain the true difference in MSE between two formulas?

    The target is 0.5 a + 0.3 b + 0.2 c + unit noise, and the formulas are a + b and a + c.
    One row per (trial, repeats, method), with the ``estimate``, its ``se`` and ``covers``.
    """
    n, rng = fold_rows * folds, stream(seed, "coverage")
    truth = expected_mse(1 + 0.2**2, 2, n - fold_rows) - expected_mse(1 + 0.3**2, 2, n - fold_rows)
    dealt, labels = deal(n, folds, max(repeats), rng), np.arange(1, folds + 1)
    records = []
    for trial in range(1, trials + 1):
        values = rng.standard_normal((4, n))
        values[-1] += np.array([0.5, 0.3, 0.2]) @ values[:-1]
        first, second = split_sums(Products(values), np.array([[0, 1], [0, 2]]), dealt, labels).sse_holdout / fold_rows
        for count, (method, overlap) in product(repeats, {"Naive": 0, "Nadeau-Bengio": 1 / (folds - 1)}.items()):
            found = mean_interval((first - second)[: count * folds], overlap)
            records.append((trial, count, method, found.estimate, found.se, found.low <= truth <= found.high))
    return pd.DataFrame(records, columns=["trial", "repeats", "method", "estimate", "se", "covers"])
