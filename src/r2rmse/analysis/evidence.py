"""How strongly a table's rows depend on each other through one column, once its predictors have had their say."""

import math

import numpy as np
import pandas as pd

from r2rmse.data import structure
from r2rmse.data.columns import as_numbers, is_number
from r2rmse.data.times import required_times
from r2rmse.kernels import exact
from r2rmse.kernels.arrays import Array, padded, safe_unit, slices
from r2rmse.kernels.paths import forward_order
from r2rmse.models.stepwise import LONGEST_PATH
from r2rmse.stats import dependence
from r2rmse.stats.splits.scheme import numbered

#: A long table's coefficients are estimated on about this many of its rows.
ROWS_FITTED = 10_000
MOST_PIECES = 10


def _residuals(values: Array, own: Array) -> Array:
    """What least squares leaves of the target, with the column's ``own`` terms in the model."""
    n, step = values.shape[1], math.ceil(values.shape[1] / ROWS_FITTED)
    unit = safe_unit(values[-1])

    def columns(rows: slice) -> Array:
        return np.vstack([own[:, rows], values[:-1, rows], values[-1, rows] / unit])

    triangle = exact.reduce(columns(slice(None, None, step)))
    terms = list(range(len(triangle.root) - 1))
    if 3 * len(terms) > triangle.n:  # so many terms would leave no residuals to judge
        chosen = forward_order(triangle, max(1, min(triangle.n // 4, LONGEST_PATH)))
        terms = sorted({*range(len(own)), *chosen})
    solved = exact.solve(triangle, padded([terms]))
    if solved.sse[0] == 0:
        return np.zeros(n)
    return np.concatenate([solved.weights[0] @ triangle.place(columns(rows)) for rows in slices(n, ROWS_FITTED)])


def _curve(x: Array, pieces: int) -> Array:
    """The terms of a broken line in ``x``."""
    knots = np.quantile(np.unique(x), np.arange(pieces) / pieces)
    return np.maximum(x - knots[:, None], 0)


def of_groups(column: pd.Series, values: Array) -> float:
    """The correlation of residuals within the groups that a column names. ``values`` is the design."""
    units = structure.group_numbers(column)
    groups = units.max() + 1
    own = np.empty((0, len(units)))
    if is_number(column) and not structure.is_named_for_subjects(str(column.name)):  # it may be a plain quantity
        own = _curve(np.nan_to_num(as_numbers(column).to_numpy(), posinf=0, neginf=0), pieces=3)

    # Many columns that describe the groups can tell them apart, and would hide their effect as dummies do.
    one_row = np.zeros(groups, int)
    one_row[units] = np.arange(len(units))
    glance = slice(ROWS_FITTED)
    describes_groups = (values[:, glance] == values[:, one_row[units[glance]]]).all(axis=1)
    describes_groups[-1] = False
    if 4 * describes_groups.sum() > groups:
        values = values[~describes_groups]
    return dependence.within_groups(_residuals(values, own), units)


def of_time(column: pd.Series, values: Array) -> float:
    """The correlation of residuals that are neighbours in time. ``values`` is the design."""
    times = required_times(column)
    is_known = np.isfinite(times)
    if not is_known.all():
        times, values = times[is_known], values.compress(is_known, axis=1)
    if len(times) < structure.FEWEST_TIMES:
        return 0.0
    units = numbered(times)
    if structure.is_calendar(column):
        residuals = _residuals(values, _curve(times, pieces=1))
        return max(dependence.along_time(residuals, units), dependence.within_groups(residuals, units))
    # The time since a start, such as a dose, often has a curve of its own. That is no series.
    pieces = int(np.clip(units.max() // 8, 2, MOST_PIECES))
    return dependence.along_time(_residuals(values, _curve(times, pieces)), units)
