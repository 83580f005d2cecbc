"""Chapter 4's example for a pencil, with its arithmetic written out."""

import math

import pandas as pd

from r2rmse.report.prose import table
from r2rmse.report.text import fixed


def _short(value: float) -> str:
    """A number as one would write it by hand."""
    return fixed(value, 4).rstrip("0").rstrip(".")


def _working(y: pd.Series, residuals: pd.Series, k: int, truth: float, prediction: float) -> dict[str, str]:
    """Each score of one model: its numbers put in, and the result."""
    n = len(y)
    deviations = y - y.mean()
    ss_res, ss_tot = (residuals**2).sum(), (deviations**2).sum()
    res, tot = _short(ss_res), _short(ss_tot)
    adjusted = 1 - (ss_res / (n - k - 1)) / (ss_tot / (n - 1))
    return {
        "SS_tot": f"{' + '.join(map(_short, deviations**2))} = {tot}",
        "SS_res": f"{' + '.join(map(_short, residuals**2))} = {res}",
        "Training RMSE": f"√({res}/{n}) = {_short(math.sqrt(ss_res / n))}",
        "R²": f"1 − {res}/{tot} = {_short(1 - ss_res / ss_tot)}",
        "n − k − 1": f"{n} − {k} − 1 = {n - k - 1}",
        "Adjusted R²": f"1 − ({res}/{n - k - 1})/({tot}/{n - 1}) = {_short(adjusted)}",
        "Holdout error": f"{_short(truth)} − {_short(prediction)} = {_short(truth - prediction)}",
    }


def arithmetic(five: pd.DataFrame, sixth: pd.DataFrame) -> None:
    """The scores of the models with one term and with two, step by step."""
    held = sixth.iloc[0]
    steps = {
        "Model 1: x": _working(five.y, five.residual_1, 1, held.y, held.prediction_1),
        "Model 2: x and z": _working(five.y, five.residual_2, 2, held.y, held.prediction_2),
    }
    table(pd.DataFrame(steps).rename_axis("step"), index=True)
