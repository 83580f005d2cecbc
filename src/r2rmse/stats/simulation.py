"""Small experiments on noise terms and on intervals, in which the truth is known."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from r2rmse.kernels import exact
from r2rmse.kernels.arrays import padded, slices
from r2rmse.kernels.fast import split_sums
from r2rmse.kernels.products import Products
from r2rmse.stats.folds import stream
from r2rmse.stats.frames import matrix
from r2rmse.stats.inference import mean_interval
from r2rmse.stats.metrics import in_sample
from r2rmse.stats.splits.rows import Rows

NOISE_CELLS = 2**18


def noise_entries(design: pd.DataFrame, target: str, terms: Sequence[str], trials: int, seed: int) -> pd.DataFrame:
    """Offer a model ``trials`` columns of noise, one at a time: each one's t², and who admits it."""
    values = matrix(design, [*terms, target])
    triangle, n = exact.reduce(values), len(design)
    basis = exact.basis_recipes(triangle, np.arange(len(terms))) @ triangle.place(values)
    sse, rank, rng = basis[-1] @ basis[-1], len(basis), stream(seed, "noise entries")
    gains = []
    for batch in slices(trials, max(1, NOISE_CELLS // n)):
        noise = rng.standard_normal((batch.stop - batch.start, n))
        noise -= noise.mean(axis=1, keepdims=True)
        along = noise @ basis.T
        gains.append(along[:, -1] ** 2 / ((noise**2).sum(axis=1) - (along[:, :-1] ** 2).sum(axis=1)))
    smaller = sse - np.concatenate(gains)
    before, after = in_sample(sse, triangle.sst, n, rank), in_sample(smaller, triangle.sst, n, rank + 1)
    admits = {rule: after[rule] > before[rule] for rule in ("r2", "adj_r2")}
    admits |= {rule: after[rule] < before[rule] for rule in ("aic", "bic")}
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
    dealt = Rows(n).resamples(folds, max(repeats), rng)
    records = []
    for trial in range(1, trials + 1):
        values = rng.standard_normal((4, n))
        values[-1] += np.array([0.5, 0.3, 0.2]) @ values[:-1]
        first, second = split_sums(Products(values), np.array([[0, 1], [0, 2]]), dealt).sse_holdout / fold_rows
        for count, (method, overlap) in product(repeats, {"Naive": 0, "Nadeau-Bengio": 1 / (folds - 1)}.items()):
            found = mean_interval((first - second)[: count * folds], overlap)
            records.append((trial, count, method, found.estimate, found.se, found.low <= truth <= found.high))
    return pd.DataFrame(records, columns=["trial", "repeats", "method", "estimate", "se", "covers"])
