"""The error on each row of a fit to all the others, without refitting."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from r2rmse.kernels import exact
from r2rmse.kernels.arrays import PAD, Array, slices
from r2rmse.kernels.chains import chain_of
from r2rmse.kernels.trust import ROUNDING, TRUST, keeps_digits

#: A formula has no score if it must be refitted more often than this, and refits × rows × columns² passes that.
FEW_REFITS, MOST_WORK = 50, 10**10


def squared_errors(squares: Array, slack: Array, refit: Callable[..., Array]) -> Array:
    """Squared leave-one-out errors by (..., row, model), from squared residuals and ``slack``, which is 1 - leverage.

    The error is residual / slack. That is 0/0 for a row that decides a coefficient alone, such as a one-row
    level, so ``refit`` is given the positions of such rows and returns their squared errors. The models must
    be nested, with the largest last. ``slack`` is overwritten, since it can be large.
    """
    alone = np.nonzero(~keeps_digits(slack[..., -1]))
    slack[alone] = 1
    np.square(slack, out=slack)
    errors = np.divide(squares, slack, out=slack)
    if len(alone[0]):
        errors[alone] = refit(*alone)
    return errors


def _errors_of_lone_rows(values: Array, placed: Array, basis: Array, residual: Array, formula: Array) -> Array:
    """The error on each row of ``placed``, when without it a dummy is aliased; or NaN if that is not the cause.

    Some combination of the columns then singles the row out. Without the row, the last column of that combination
    is dropped, and the fit moves along the combination until that column's slope is zero.
    """
    errors = np.full(placed.shape[1], np.nan)
    if not keeps_digits(np.ones(1), np.abs(basis).max() ** 2).all():
        return errors
    alone = (basis @ placed).T @ basis
    backwards = formula[formula != PAD][::-1]
    is_involved = np.abs(alone[:, backwards]) > TRUST * np.abs(alone).max(axis=1, keepdims=True)
    last = backwards[is_involved.argmax(axis=1)]
    dummies = [column for column in np.unique(last) if exact.is_dummy(values[column])]
    slack = 1 - 1 / values.shape[1] - np.vecdot(alone, placed.T)
    (certain,) = np.nonzero(np.isin(last, dummies) & (np.abs(slack) < 0.01 * ROUNDING))
    errors[certain] = residual[last[certain]] / alone[certain, last[certain]]
    return errors


@dataclass(frozen=True)
class _Span:
    """Some of the formulas, each of which is spanned by the first so many vectors of one basis."""

    numbers: Array
    widths: Array
    basis: Array  #: weights on the placed columns
    residuals: Array  #: the same, for each formula's errors


def _spans(triangle: exact.Triangle, formulas: Array) -> Iterator[_Span]:
    """One for a whole chain, or else one for each formula."""
    if chain := chain_of(triangle, formulas):
        yield _Span(np.arange(len(formulas)), chain.solved.rank - 1, chain.basis, chain.solved.weights)
        return
    for number, formula in enumerate(formulas):
        recipes = exact.basis_recipes(triangle, formula)
        yield _Span(np.array([number]), np.array([len(recipes) - 1]), recipes[:-1], recipes[-1:])


def _by_leverage(values: Array, triangle: exact.Triangle, spans: list[_Span]) -> tuple[Array, list[list[int]]]:
    """Each formula's SSE on the rows for which residual / (1 - leverage) keeps its digits, and its other rows."""
    sse = np.zeros(sum(len(span.numbers) for span in spans))
    lone_rows: list[list[int]] = [[] for _ in sse]
    for rows in slices(triangle.n, 4096):
        placed = triangle.place(values[:, rows])
        for span in spans:
            is_own = np.arange(len(span.basis)) < span.widths[:, None]
            slack = 1 - 1 / triangle.n - is_own.astype(float) @ np.square(span.basis @ placed)
            is_alone = ~keeps_digits(slack)
            errors = span.residuals @ placed / np.where(is_alone, np.inf, slack)
            sse[span.numbers] += np.vecdot(errors, errors)
            for place in np.flatnonzero(is_alone.any(axis=1)):
                lone_rows[span.numbers[place]] += (rows.start + np.flatnonzero(is_alone[place])).tolist()
    return sse, lone_rows


def rmse(values: Array, triangle: exact.Triangle, formulas: Array) -> Array:
    """Each padded formula's RMSE when each row is predicted from all the others. NaN if that takes too long."""
    spans = list(_spans(triangle, formulas))
    sse, lone_rows = _by_leverage(values, triangle, spans)
    refitted_without = defaultdict(list)
    for span in spans:
        for number, width, residual in zip(span.numbers, span.widths.tolist(), span.residuals):
            if not (rows := lone_rows[number]):
                continue
            placed = triangle.place(values[:, rows])
            errors = _errors_of_lone_rows(values, placed, span.basis[:width], residual, formulas[number])
            sse[number] += np.nansum(errors**2)
            to_refit = np.compress(np.isnan(errors), rows)
            if len(to_refit) > FEW_REFITS and len(to_refit) * triangle.n * width**2 > MOST_WORK:
                sse[number] = np.nan
                continue
            for row in to_refit:
                refitted_without[row].append(number)
    for row, numbers in refitted_without.items():
        held = np.arange(triangle.n) == row
        sse[numbers] += exact.refit(values, formulas[numbers], ~held, held)[1]
    return np.sqrt(sse / triangle.n)
