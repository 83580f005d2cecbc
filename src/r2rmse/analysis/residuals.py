"""Checks of a model's errors: curvature that it misses, unequal spread, and rows that move the fit or its error.

Each must be both large and beyond chance. A formula's errors are judged on the scale that it fits.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from r2rmse.analysis.effects import clusters_of
from r2rmse.analysis.recommendation import Recommendation, Task
from r2rmse.data import privacy
from r2rmse.kernels.arrays import Array, safe_unit
from r2rmse.kernels.trust import TRUST, keeps_digits
from r2rmse.models import scales
from r2rmse.models.members import Members
from r2rmse.models.moments import MANY_CELLS
from r2rmse.stats.inference import mean_interval
from r2rmse.threads import one_thread, side_by_side

#: The chance of a false alarm from each check.
CHANCE = 0.01
#: A bend must explain this share of the squared errors.
LEAST_SHARE = 0.02
#: Errors among the highest or the lowest third of the predictions must be this many times those in the other.
LEAST_RATIO = 1.5
#: The usual bar for Cook's distance.
COOK = 1.0
FEW_ROWS, LARGE_SHARE = 5, 1 / 3
MOST_ROWS, WORST_ROWS = 50_000, 100
BANDS = 40


@dataclass(frozen=True)
class Checks:
    """What stood out. Each is empty or None if nothing did."""

    curved: tuple[str, ...] = ()  #: the columns along which the errors bend, the most first
    spread: float | None = None  #: the size of errors at high predictions, as a multiple of that at low ones
    row: int | None = None  #: the data row, from 1, with the largest Cook's distance
    distance: float | None = None
    worst: tuple[int, ...] = ()  #: the few data rows that make much of the held-out error
    worst_share: float | None = None  #: of its sum of squares


def _bend(x: Array, errors: Array, clusters: Array | None) -> tuple[float, float]:
    """The share of the errors that a cubic in x's ranks explains beyond a line in x, and its p-value.

    A share too small to matter is given as none.
    """
    distinct, place, counts = np.unique(x, return_inverse=True, return_counts=True)
    if len(distinct) <= 2 or len(x) < 10:
        return 0, 1
    up_to = np.cumsum(counts)
    ranks = ((up_to - (counts - 1) / 2) / len(x) - 0.5)[place]  # equal values share their mean rank
    line = (x - distinct[np.searchsorted(up_to, len(x) / 2)]) / safe_unit(distinct)
    squares = ranks * ranks
    basis, triangle = np.linalg.qr(
        np.array([np.ones(len(x)), line / np.abs(line).max(), squares, squares * ranks, ranks]).T
    )
    bends = basis[:, 2:][:, np.abs(triangle.diagonal()[2:]) > TRUST]
    left = errors - basis[:, :2] @ (basis[:, :2].T @ errors)
    along = bends.T @ left
    if not left.any() or along @ along < LEAST_SHARE * (left @ left):
        return 0, 1
    parts = bends * left[:, None]
    if clusters is not None:
        parts = np.column_stack([np.bincount(clusters, part) for part in parts.T])
    # A score test, whose variance comes from the errors themselves: unequal spread does not fool it.
    statistic = along @ np.linalg.lstsq(parts.T @ parts, along)[0]
    return float(along @ along / (left @ left)), float(chdtrc(len(along), statistic))


def _curved(rows: pd.DataFrame, errors: Array, clusters: Array | None) -> list[str]:
    def bend_of(column: Array) -> tuple[float, float]:
        known = ~np.isnan(column)
        return _bend(column[known], errors[known], None if clusters is None else clusters[known])

    shares = {}
    bends = side_by_side(bend_of, rows.to_numpy(float).T, is_worthwhile=rows.size >= MANY_CELLS)
    for name, (share, p) in zip(rows.columns, bends, strict=True):
        if p * rows.shape[1] < CHANCE:
            shares[str(name)] = share
    return sorted(shares, key=shares.__getitem__, reverse=True)


def _spread(predictions: Array, errors: Array) -> float | None:
    third = len(errors) // 3
    sizes = np.abs(errors)[np.argsort(predictions, kind="stable")]
    low, high = sizes[:third], sizes[-third:]
    if third < 5 or not low.any() or not high.any():
        return None
    ratio = float(high.mean() / low.mean())
    is_large = max(ratio, 1 / ratio) >= LEAST_RATIO
    return ratio if is_large and mean_interval(high - low).p < CHANCE else None


def _cooks_distances(task: Task, recommendation: Recommendation, members: Members, rows: Array) -> Array:
    """In one fit. A row that alone decides a slope moves nothing else, and has none."""
    moments = recommendation.moments
    x, y = recommendation.x[:, rows], task.design.values[-1, rows]
    residuals = scales.onto(members.scale[0], y) - members.on_their_scales(x)[0]
    used, inverse = members.sensitivity(0, moments)
    placed = (members.basis.expand(x)[used] - moments.mean[used, None]) / moments.length[used, None]
    leverage = 1 / moments.n + np.einsum("cn,cn->n", inverse @ placed, placed)

    freedom = leverage.mean() * moments.n
    variance = np.mean(residuals**2) * moments.n / max(moments.n - freedom, 1)
    slack = np.where(keeps_digits(1 - leverage), 1 - leverage, np.inf)
    return (residuals / slack) ** 2 * leverage / (freedom * variance or np.inf)


def _by_row(task: Task, recommendation: Recommendation) -> tuple[Array, Array]:
    """The positions of the rows that were held out, and the mean of each one's predictions."""
    rows, predictions = recommendation.held_out
    times = np.bincount(rows, minlength=task.design.n)
    held = np.flatnonzero(times)
    return held, np.bincount(rows, predictions, task.design.n)[held] / times[held]


def _moving_row(task: Task, recommendation: Recommendation, rows: Array) -> tuple[int | None, float | None]:
    if recommendation.leading is None:
        return None, None
    distances = _cooks_distances(task, recommendation, recommendation.leading, rows)
    if not distances.max() >= COOK:
        return None, None
    return int(_data_rows(task)[rows[distances.argmax()]]), float(distances.max())


def _data_rows(task: Task) -> Array:
    return np.flatnonzero(task.prepared.kept) + 1


def _few_rows(task: Task, recommendation: Recommendation) -> tuple[tuple[int, ...], float | None]:
    """The one row in a hundred with the largest errors, and at most five, if they make much of the whole."""
    rows, predictions = recommendation.held_out
    squares = np.bincount(rows, (task.design.values[-1, rows] - predictions) ** 2)
    worst = np.argsort(-squares)[: min(FEW_ROWS, task.design.n // 100)]
    share = float(squares[worst].sum() / squares.sum())
    return (tuple(_data_rows(task)[worst].tolist()), share) if share >= LARGE_SHARE else ((), None)


@one_thread()
def check(task: Task, recommendation: Recommendation) -> Checks:
    """On a long table, the rows with the largest errors and an even sample of the others are checked."""
    model, y = recommendation.model, task.design.values[-1]
    if model.cv_rmse < TRUST * recommendation.baseline:  # the errors are rounding
        return Checks()
    held, predictions = _by_row(task, recommendation)
    step = 1 + task.design.n // MOST_ROWS
    worst = held[np.argsort(np.abs(y[held] - predictions))[-WORST_ROWS:]]
    row, distance = _moving_row(task, recommendation, np.union1d(np.arange(0, task.design.n, step), worst))
    if not model.columns:
        return Checks(row=row, distance=distance)

    held, predictions = held[::step], predictions[::step]
    scale = model.predictor.members.scale[0] if model.kind == "formula" else "own"
    errors = scales.onto(scale, y[held]) - scales.onto(scale, predictions)
    numbers, clusters = task.prepared.rows[list(model.seen.numbers)].iloc[held], clusters_of(task)
    curved = _curved(numbers, errors, None if clusters is None else clusters[held])
    return Checks(tuple(curved), _spread(predictions, errors), row, distance, *_few_rows(task, recommendation))


def by_prediction(task: Task, recommendation: Recommendation) -> pd.DataFrame:
    """The mean error and the RMSE of held-out rows, in bands of at least five neighbouring predictions."""
    held, predictions = _by_row(task, recommendation)
    errors = task.design.values[-1, held] - predictions
    points = pd.DataFrame({"prediction": predictions, "error": errors, "rmse": errors**2})
    bands = privacy.averaged(points, "prediction", rows=len(points) // BANDS)
    return bands.assign(rmse=np.sqrt(bands.rmse)) * task.design.unit
