"""Polynomials and splines: several columns from one.

In an interaction the fit depends on which columns stand for a curve, not only on which curves they can
draw. So each basis here spans just what R's does, even without the intercept's help.
"""

from typing import Any

import numpy as np
import pandas as pd

from r2rmse.data.formulas.operations import State, defined, numbers
from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array

CUBIC = 3
#: A polynomial of which a smaller share is new is rounding error.
NOTHING_NEW = 1e-13


def _orthonormal(x: Array, degree: int, state: State) -> Array:
    """Polynomials of degree 0 to ``degree``, one to a row. Any that x has too few values for is zero.

    Each is x times the one before, less its projection on all those before (Arnoldi's method). Powers
    are never formed, so neither an offset nor an outlier makes them collinear.
    """
    learning = not state
    if learning:
        highest = min(degree, len(pd.unique(x)) - 1)
        state.update(centre=np.median(x), width=np.ptp(x) or 1, rows=len(x), highest=highest, steps={})
    x = (x - state["centre"]) / state["width"]
    basis = np.zeros((degree + 1, len(x)))
    basis[0] = state["rows"] ** -0.5
    for k in range(1, state["highest"] + 1):
        step = state["steps"].setdefault(k, {})
        raised = x * basis[k - 1]
        new = raised
        # In theory only the last two overlap with it. The second sweep removes what rounding left.
        for sweep, earlier in enumerate([basis[:k][-2:], basis[:k]]):
            if learning:
                step[sweep] = earlier @ new
            new = new - step[sweep] @ earlier
        if learning:
            length = np.linalg.norm(new)
            step["length"] = length if length > NOTHING_NEW * np.linalg.norm(raised) else np.inf
        basis[k] = new / step["length"]
    return basis


def poly(x: Any, degree: int = 1, raw: bool = False, shiftable: bool = False, *, _state: State) -> Array:
    """R's ``poly``: orthogonal polynomials, or with ``raw`` columns that span the powers of x.

    The powers themselves are too nearly collinear to fit. If the model is ``shiftable``, a constant
    added to a column changes no fit, and the orthogonal polynomials serve. Otherwise, x times the
    polynomials of one degree less spans x, x², ... and no constant.
    """
    x = defined(x)
    basis = _orthonormal(x, degree, _state)
    if not raw and _state["highest"] < degree:
        raise InputError(f"The degree must be less than the number of different values, {_state['highest'] + 1}.")
    if raw and not shiftable:
        return (x * basis[:-1] / basis[0]).T
    return basis[1:].T


def _learn_knots(x: Array, inner: int, knots: list[Any] | None, ends: list[Any] | None, state: State) -> None:
    """Unless given, the ends are the range of x, and ``inner`` knots lie at even quantiles between them."""
    low, high = (x.min(), x.max()) if ends is None else np.sort(numbers(ends))
    inside = x[(low <= x) & (x <= high)]
    if not (low < high and np.isfinite(high - low) and len(inside)):
        raise InputError("A spline needs two different boundary knots, with values between them.")
    if knots is None:
        places = np.quantile(inside, np.linspace(0, 1, inner + 2)[1:-1])
        remedy = "So many values are tied that a quantile falls on one. Lower df, or give knots."
    else:
        places = np.sort(numbers(knots))
        remedy = "Move the knots, or give Boundary.knots."
    if not ((low < places) & (places < high)).all():
        raise InputError(f"Each knot must lie strictly between the boundary knots, {low:g} and {high:g}. {remedy}")
    state.update(low=low, high=high, knots=places)


def _on_unit_scale(x: Array, state: State) -> Array:
    return (x - state["low"]) / (state["high"] - state["low"])


def _b_splines(degree: int, intercept: bool, state: State) -> Any:
    """The B-splines on the unit scale, as one function. They sum to one, so the first is left out."""
    from scipy.interpolate import BSpline  # slow to import, and most formulas have no spline

    ends = np.ones(degree + 1)
    knots = np.concatenate([0 * ends, _on_unit_scale(state["knots"], state), ends])
    each_alone = np.eye(len(knots) - degree - 1)
    return BSpline(knots, each_alone if intercept else each_alone[:, 1:], degree)


def bs(
    x: Any,
    df: int | None = None,
    knots: list[Any] | None = None,
    degree: int = CUBIC,
    intercept: bool = False,
    boundary_knots: list[Any] | None = None,
    *,
    _state: State,
) -> Array:
    """R's ``splines::bs``. Past a boundary knot, the last piece carries on."""
    x = defined(x)
    if not _state:
        inner = 0 if df is None else df - degree - intercept
        _learn_knots(x, inner, knots, boundary_knots, _state)
    return _b_splines(degree, intercept, _state)(_on_unit_scale(x, _state))


def ns(
    x: Any,
    df: int | None = None,
    knots: list[Any] | None = None,
    intercept: bool = False,
    boundary_knots: list[Any] | None = None,
    *,
    _state: State,
) -> Array:
    """R's ``splines::ns``: the cubic splines that do not bend at the boundary knots, or past them."""
    x = defined(x)
    if not _state:
        inner = 0 if df is None else df - 1 - intercept
        _learn_knots(x, inner, knots, boundary_knots, _state)
    splines = _b_splines(CUBIC, intercept, _state)
    x = _on_unit_scale(x, _state)
    nearest = np.clip(x, 0, 1)
    values = splines(nearest)
    outside = x != nearest
    values[outside] += splines(nearest[outside], nu=1) * (x - nearest)[outside, None]
    # The first two columns of Q span the second derivatives at the ends; the others have none there.
    bends = splines([0, 1], nu=2)
    q, _ = np.linalg.qr(bends.T, mode="complete")
    return values @ q[:, 2:]
