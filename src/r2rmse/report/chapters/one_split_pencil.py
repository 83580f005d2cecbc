"""Chapter 4's example for a pencil, with its arithmetic written out."""

import math

import pandas as pd

from r2rmse.report.prose import table
from r2rmse.report.text import trimmed


def _working(y: pd.Series, residuals: pd.Series, k: int, truth: float, prediction: float) -> dict[str, str]:
    """Each score of one model: its numbers put in, and the result."""
    n = len(y)
    deviations = y - y.mean()
    ss_res, ss_tot = (residuals**2).sum(), (deviations**2).sum()
    res, tot = trimmed(ss_res), trimmed(ss_tot)
    adjusted = 1 - (ss_res / (n - k - 1)) / (ss_tot / (n - 1))
    return {
        "SS_tot": f"{' + '.join(map(trimmed, deviations**2))} = {tot}",
        "SS_res": f"{' + '.join(map(trimmed, residuals**2))} = {res}",
        "Training RMSE": f"√({res}/{n}) = {trimmed(math.sqrt(ss_res / n))}",
        "R²": f"1 − {res}/{tot} = {trimmed(1 - ss_res / ss_tot)}",
        "n − k − 1": f"{n} − {k} − 1 = {n - k - 1}",
        "Adjusted R²": f"1 − ({res}/{n - k - 1})/({tot}/{n - 1}) = {trimmed(adjusted)}",
        "Holdout error": f"{trimmed(truth)} − {trimmed(prediction)} = {trimmed(truth - prediction)}",
    }


def arithmetic(five: pd.DataFrame, sixth: pd.DataFrame) -> None:
    """The scores of the models with one term and with two, step by step."""
    held = sixth.iloc[0]
    steps = {
        "Model 1: x": _working(five.y, five.residual_1, 1, held.y, held.prediction_1),
        "Model 2: x and z": _working(five.y, five.residual_2, 2, held.y, held.prediction_2),
    }
    table(pd.DataFrame(steps).rename_axis("step"), index=True)
