"""Columns that can make a result worthless although nothing is wrong with the arithmetic."""

import math
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

from r2rmse.errors import listing, option

Numbers = NDArray[np.float64]

#: A column must be less likely than this to follow the target's order by luck.
LUCK = 1e-6
#: Most columns are cleared on this many rows, without sorting them all.
GLANCE = 64

#: 9, 99, 999.9 and their neighbours 97 and 998; 77 and 888; and round negative numbers.
_CODE = re.compile(r"-?(9+(\.9+)?|9+[678]|77+|88+)|-\d0*")
_WEIGHT = re.compile(
    r"""
      wt[a-z]{2,5}(\d+(yr?|d)?|prp)                                           # NHANES
    | (per|hh|asec|final|fin|samp|svy|llcp|strat|pop)_?(wt|wgt)\d*
    | fnlwgt | pwgtp | wgtp | wtfinl | wtfa(_[ac])? | wtss(all|ps|nr|nrps)?   # US censuses and surveys
    | [adp]weight | anweight | pspwght | w_fstuwt | totwgt | pw               # European and school surveys
    | (survey|svy|sampling|design|poststrat|replicate|probability|inverse_probability)_?(weights?|wt|wgt)\d*
    | (sample|person|household|respondent|case|population|pop)_?(weights?|wt|wgt)
    """,
    re.VERBOSE,
)
_ANY_WEIGHT = re.compile(r"weight|wgh?t|^wt|wt$")


def _in_step(x: Numbers, y: Numbers) -> bool:
    """Whether one of the two is a function of the other that never falls, or that never rises."""
    for signed in (x, -x):
        order = np.lexsort((signed, y))
        x_steps, y_steps = np.diff(signed[order]), np.diff(y[order])
        if (x_steps >= 0).all() and not (x_steps[y_steps == 0].any() and y_steps[x_steps == 0].any()):
            return True
    return False


def _log_arrangements(x: Numbers) -> float:
    """The logarithm of the number of different orders in which these values can stand."""
    counts = np.unique(x, return_counts=True)[1]
    return float(gammaln(len(x) + 1) - gammaln(counts + 1).sum())


def _follows(column: pd.Series, y: Numbers) -> bool:
    """Whether a column is a monotone function of the target, such as its logarithm or a band of it."""
    if column.hasnans:
        column, y = column.dropna(), y[column.notna().to_numpy()]
    if column.empty:
        return False
    glance = slice(None, None, math.ceil(len(y) / GLANCE))
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    values = column.cat.codes.to_numpy() if is_category else column.to_numpy()
    for rows in (glance, slice(None)):
        x = values[rows]
        if is_category:  # its levels may come in any order, so each stands for its mean
            x = (np.bincount(x, y[rows]) / np.maximum(np.bincount(x), 1))[x]
        if not _in_step(x, y[rows]):
            return False
    orders_that_fit = math.lgamma(column.nunique() + 1) if is_category else math.log(2)
    return orders_that_fit - min(_log_arrangements(x), _log_arrangements(y)) < math.log(LUCK)


def _as_typed(value: float) -> str:
    return f"{value:.15g}"


def _codes_at_the_top(x: Numbers, sign: int) -> list[float]:
    """The largest values of ``sign * x`` if they look like codes and stand far from the rest."""
    codes: list[float] = []
    rest = sign * x
    while len(rest) and _CODE.fullmatch(_as_typed(sign * rest.max())):
        code = rest.max()
        codes.append(sign * code)
        is_code = rest == code
        rest = rest[~is_code]
        if len(rest) <= 2 or rest.min() == rest.max():
            break
        is_lone = is_code.sum() == 1
        gap, step = code - rest.max(), np.median(np.diff(np.unique(rest)))
        if gap <= 3 * step or (is_lone and abs(code) < 100):  # the end of a scale, or as likely an outlier
            continue
        is_far = gap >= min(np.ptp(rest), 6 * rest.std())
        # A negative code among positive values needs less room to stand out.
        is_only_negative = sign < 0 and code > 0 >= rest.max() and not is_lone
        if is_far or is_only_negative:
            return codes
    return []


def _missing_codes(x: Numbers) -> list[float]:
    """The values of a column that look like codes for missing."""
    lowest = _codes_at_the_top(x, -1) if x.min() < 0 and _CODE.fullmatch(_as_typed(x.min())) else []
    highest = _codes_at_the_top(x, 1) if x.max() > 0 and _CODE.fullmatch(_as_typed(x.max())) else []
    return [*lowest, *highest]


def _is_survey_weight(name: str, x: Numbers) -> bool:
    """A plain name such as `weight` is a body's or a car's, unless the values were scaled to average one."""
    words = re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
    if _WEIGHT.fullmatch(words):
        return bool(x.min() >= 0 and (words != "pw" or x.mean() > 10))
    return bool(_ANY_WEIGHT.search(words) and x.min() >= 0 and abs(x.mean() - 1) < 0.01)


def warnings_about(rows: pd.DataFrame, target: str) -> list[str]:
    """A sentence for each kind of suspect among the ``rows`` of the columns in use."""
    numbers = {str(name): each.dropna().to_numpy() for name, each in rows.items() if each.dtype.kind == "f"}
    numbers = {name: x for name, x in numbers.items() if len(x)}
    predictors = [name for name in rows.columns if name != target]
    warnings = []

    if giveaways := [name for name in predictors if _follows(rows[name], numbers[target])]:
        warnings.append(
            f"The target may be given away by {listing(giveaways)}: each row's value is a monotone function of "
            f"{target!r}. A column that was computed from the target makes every error here worthless. "
            f"Leave it out with {option('exclude', giveaways[0])}."
        )

    columns_by_code: dict[float, list[str]] = {}
    for name, x in numbers.items():
        for code in _missing_codes(x):
            columns_by_code.setdefault(code, []).append(name)
    for code, names in columns_by_code.items():
        warnings.append(
            f"{_as_typed(code)} looks like a code for missing: it sits far from the other values of "
            f"{listing(names)}, and is being fitted as a number. If it is such a code, the errors here are "
            f"worthless; give {option('missing', _as_typed(code))}."
        )

    if weights := [name for name in predictors if name in numbers and _is_survey_weight(name, numbers[name])]:
        warnings.append(
            f"What looks like a survey weight is used as a predictor: {listing(weights)}. A weight says how a row "
            f"was sampled, and a new case has none. Leave it out with {option('exclude', weights[0])}."
        )
    return warnings
