"""Cross-validated lasso and ridge paths beside glmnet and scikit-learn, on the same folds and penalties."""

import statistics
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import LassoCV, ridge_regression
from sklearn.preprocessing import scale

import r2rmse
from benchmarks import peers
from benchmarks.inputs import ames, synthetic, with_factor
from benchmarks.rows import Row, ratio, verdict
from benchmarks.timing import duration, race
from r2rmse.kernels.arrays import Array

HEADINGS = ("Path", "Table", "r2rmse", "glmnet", "scikit-learn", "Ratio", "Target", "Gap to glmnet", "To scikit-learn")
#: The peers stop short of the exact solution, and scikit-learn standardises once where we do in each fold.
LARGEST_GAP = 0.03

type Splits = list[tuple[Array, Array]]


def _lasso_cv(x: Array, y: Array, splits: Splits, penalties: Array, jobs: int) -> Array:
    model = LassoCV(alphas=penalties, cv=splits, precompute=True, n_jobs=jobs).fit(x, y)
    return np.sqrt(np.average(model.mse_path_, axis=1, weights=[len(held) for _, held in splits]))


def _ridge_cv(x: Array, y: Array, splits: Splits, penalties: Array, jobs: int) -> Array:
    """RidgeCV would refit for each penalty. A copy of the target for each lets one factorisation serve them all."""

    def sse(training: Array, held: Array) -> Array:
        x_mean, y_mean = x[training].mean(axis=0), y[training].mean()
        copies = np.broadcast_to((y[training] - y_mean)[:, None], (len(training), len(penalties)))
        solver = "cholesky" if len(training) > 20 * x.shape[1] else "svd"
        slopes = ridge_regression(x[training] - x_mean, copies, penalties * len(training), solver=solver)
        return np.sum(((x[held] - x_mean) @ slopes.T - (y[held, None] - y_mean)) ** 2, axis=0)

    by_split = Parallel(jobs, prefer="threads")(delayed(sse)(*split) for split in splits)
    return np.sqrt(np.sum(by_split, axis=0) / sum(len(held) for _, held in splits))


def _designs() -> dict[str, pd.DataFrame]:
    return {
        "The bundled table": r2rmse.encode(r2rmse.load(), "lbxgh").rename(columns={"lbxgh": "y"}),
        "Ames": r2rmse.encode(ames(), "y", gaps="keep"),
        "3,000 × 280, rare levels": r2rmse.encode(with_factor(3000, 81, factors=3, features=40), "y"),
        "100,000 × 50": synthetic(100_000, 50),
    }


def _one_table(family: str, design: pd.DataFrame) -> tuple[dict[str, float], dict[str, Array]]:
    """The time of each library, and its holdout RMSE at 100 penalties."""
    folds = r2rmse.repeated_folds(len(design), 8, 5)
    splits = [(np.flatnonzero(labels != k), np.flatnonzero(labels == k)) for labels in folds for k in range(1, 9)]
    x, y = scale(design.drop(columns="y")), design.y.to_numpy()
    keeps_nothing = np.abs(x.T @ (y - y.mean())).max() / len(y)
    penalties = keeps_nothing * np.geomspace(1, 1e-3, 100) if family == "lasso" else np.geomspace(1e2, 1e-4, 100)
    theirs = partial(_lasso_cv if family == "lasso" else _ridge_cv, x, y, splits, penalties)
    runners: dict[str, Callable[[], Array]] = {
        "ours": lambda: r2rmse.penalty_path(design, "y", family, folds, penalties).scores.cv_rmse.to_numpy(),
        "scikit-learn": partial(theirs, jobs=1),
        "on every core": partial(peers.in_threads, theirs),
    }
    with warnings.catch_warnings(action="ignore"):
        seconds, errors = race(runners, 2)
    seconds["scikit-learn"] = min(seconds["scikit-learn"], seconds.pop("on every core"))
    tables = {"folds": pd.DataFrame(folds.T), "penalties": pd.DataFrame({"penalty": penalties})}
    if from_r := peers.in_r(family, design=design, **tables):
        seconds["glmnet"], errors["glmnet"] = from_r[0], from_r[1][:, 0]
    return seconds, errors


def penalty_paths() -> Iterator[Row]:
    """100 penalties on 8 × 5 folds. A gap is the largest relative difference in holdout RMSE at any penalty."""
    ratios = []
    for name, design in _designs().items():
        for family in ("lasso", "ridge"):
            seconds, errors = _one_table(family, design)
            ours = seconds.pop("ours")
            ratios.append(min(seconds.values()) / ours)
            gaps = {peer: np.abs(errors[peer] / errors["ours"] - 1).max() for peer in seconds}
            assert max(gaps.values()) < LARGEST_GAP, gaps
            times = [duration(seconds[peer]) if peer in seconds else "" for peer in ("glmnet", "scikit-learn")]
            agreement = [f"{gaps[peer]:.3%}" if peer in gaps else "" for peer in ("glmnet", "scikit-learn")]
            yield family, name, duration(ours), *times, ratio(ratios[-1]), verdict("2×", ratios[-1] >= 2), *agreement
    mean = statistics.geometric_mean(ratios)
    yield "Both", "Geometric mean", "", "", "", ratio(mean), verdict("5×", mean >= 5), "", ""
