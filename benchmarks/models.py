"""The time to recommend a model and to predict with it."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV
from sklearn.preprocessing import scale

import r2rmse
from benchmarks import peers
from benchmarks.inputs import ames, synthetic
from benchmarks.rows import Row, against
from benchmarks.timing import command, race
from r2rmse.kernels.arrays import Array


def _beside_lasso_cv(name: str, table: pd.DataFrame, target: float) -> Iterator[Row]:
    """All of `compare` against one family's cross-validation, on the same 8 × 5 folds."""
    task = r2rmse.compare(table, "y").task
    x, y = scale(task.design.values[:-1].T), task.design.values[-1]
    folds = [(np.flatnonzero(training), np.flatnonzero(held)) for training, held in task.resamples]

    def lasso_cv(jobs: int) -> Array:
        return LassoCV(cv=folds, precompute=True, n_jobs=jobs).fit(x, y).coef_

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        table.to_csv(Path(folder, "table.csv"), index=False)
        runners = {
            "ours": lambda: repr(r2rmse.compare(table, "y")),
            "command": partial(command, "compare", "--data", Path(folder, "table.csv"), "--target", "y"),
            "LassoCV": partial(lasso_cv, jobs=1),
            "LassoCV, every core": partial(peers.in_threads, lasso_cv),
        }
        seconds, _ = race(runners, 3)
    yield against(f"`compare` on {name}", seconds["ours"], "LassoCV", seconds["LassoCV"], target)
    yield against("The same", seconds["ours"], "LassoCV, every core", seconds["LassoCV, every core"], target)
    yield against("The same as a command", seconds["command"], "LassoCV", seconds["LassoCV"])


def wide_tables() -> Iterator[Row]:
    """One with many rare levels, and one of well-conditioned numbers, where coordinate descent is at its best."""
    yield from _beside_lasso_cv("Ames", ames(), 2)
    yield from _beside_lasso_cv("3,000 × 280", synthetic(3000, 280), 0.5)


def predicting() -> Iterator[Row]:
    """A million rows from a file, with a blend that has curves and logs. Both sides start Python and read the file."""
    for features, factors in [(20, 2), (3, 1)]:
        table = synthetic(10**6, features, factors).round(4)
        table["y"] = np.exp(table.y / 4)
        with tempfile.TemporaryDirectory() as folder:
            data, model = Path(folder, "rows.csv"), Path(folder, "model.json")
            table.drop(columns="y").to_csv(data, index=False)
            r2rmse.compare(table[:5000], "y").model.save(model)
            runners = {
                "ours": partial(command, "predict", "--model", model, "--data", data, "--interval", 0.9),
                "load": partial(command, data, module="benchmarks.read"),
            }
            seconds, _ = race(runners, 3)
        job = f"`r2rmse predict`, 1,000,000 × {features + factors}"
        yield against(job, seconds["ours"], "`load` alone", seconds["load"], 0.5)
