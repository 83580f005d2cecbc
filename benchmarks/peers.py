"""The same jobs in other libraries, each used as a careful user would. Arrays are prepared in advance."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from cvmatrix.cvmatrix import CVMatrix
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_validate
from statsmodels.regression.linear_model import OLS
from threadpoolctl import threadpool_limits

from r2rmse.kernels.arrays import Array

RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")


def statsmodels_by_fold(designs: Sequence[Array], y: Array, folds: Array) -> Array:
    """(adjusted R², RMSE) of formula k on fold k. Each design starts with a column of ones."""
    scores = []
    for k, x in enumerate(designs, 1):
        for held in folds == k:
            model = OLS(y[~held], x[~held]).fit()
            scores.append((model.rsquared_adj, np.sqrt(np.mean((y[held] - x[held] @ model.params) ** 2))))
    return np.array(scores)


def scikit_learn_by_fold(designs: Sequence[Array], y: Array, folds: Array) -> Array:
    """As above."""
    scores = []
    for k, x in enumerate(designs, 1):
        splits = [(np.flatnonzero(~held), np.flatnonzero(held)) for held in folds == k]
        scoring = ["r2", "neg_root_mean_squared_error"]
        found = cross_validate(LinearRegression(), x[:, 1:], y, cv=splits, scoring=scoring, return_train_score=True)
        n = len(splits[0][0])
        adjusted = 1 - (1 - found["train_r2"]) * (n - 1) / (n - x.shape[1])
        scores += zip(adjusted, -found["test_neg_root_mean_squared_error"])
    return np.array(scores)


def _from_products(train: Array, holdout: Array) -> tuple[float, float]:
    """Both scores from cross-products of (1, terms, y)."""
    n, k = train[0, 0], len(train) - 1
    weights = np.append(-np.linalg.solve(train[:k, :k], train[:k, k]), 1)
    sst = train[k, k] - train[0, k] ** 2 / n
    return 1 - (train[k] @ weights) / (n - k) / (sst / (n - 1)), (weights @ holdout @ weights / holdout[0, 0]) ** 0.5


def _cvmatrix(values: Array) -> CVMatrix:
    model = CVMatrix(center_X=False, center_Y=False, scale_X=False, scale_Y=False, copy=False)
    model.fit(values)
    return model


def cvmatrix_by_fold(designs: Sequence[Array], y: Array, folds: Array) -> Array:
    """As above. The target rides along as a column, so that one call gives both metrics."""
    scores = []
    for k, x in enumerate(designs, 1):
        model = _cvmatrix(np.column_stack([x, y]))
        for held in folds == k:
            train, _ = model.training_XTX(np.flatnonzero(held))
            scores.append(_from_products(train, model.XTX - train))
    return np.array(scores)


def cvmatrix_all(values: Array, formulas: Sequence[Sequence[int]], folds: Array) -> Array:
    """Every formula on every split. ``values`` holds ones, only the columns in use, and y, row by row."""
    model, scores = _cvmatrix(values), []
    blocks = [np.ix_(columns, columns) for columns in ([0, *each, -1] for each in formulas)]
    for repeat in folds:
        for k in range(1, folds[0].max() + 1):
            train, _ = model.training_XTX(np.flatnonzero(repeat == k))
            scores.append([_from_products(train[block], (model.XTX - train)[block]) for block in blocks])
    return np.array(scores).transpose(1, 0, 2).reshape(-1, 2)


def in_threads(job: Callable[..., Array]) -> Array:
    """A scikit-learn job with a thread for each core, and so none to spare for the linear algebra."""
    with threadpool_limits(1):
        return job(jobs=-1)


def in_r(job: str, **tables: pd.DataFrame) -> tuple[float, Array] | None:
    """R's own time for a job in peers.R, without its start-up, and its result. None without R."""
    if not RSCRIPT:
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
        line = [RSCRIPT, Path(__file__).with_suffix(".R").resolve(), job]
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            print(f"R failed, and is left out: {done.stderr.strip()}")
            return None
        return float(done.stdout), pd.read_csv(Path(folder, "result.csv")).to_numpy()
