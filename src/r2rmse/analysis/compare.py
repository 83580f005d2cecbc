"""Compare formulas on one table by every rule, and say whether the choice matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.analysis.study import complete_rows, prepared_for, unit_of
from r2rmse.analysis.tournament import LONGEST_PATH
from r2rmse.data.copies import copy_groups
from r2rmse.data.encoding import Prepared, too_few_rows
from r2rmse.data.formulas import quoted
from r2rmse.data.sources import from_frame
from r2rmse.data.suspects import warnings_about
from r2rmse.errors import InputError, listing, option, require_known
from r2rmse.kernels import exact
from r2rmse.kernels.arrays import Array, padded, safe_unit, used_columns
from r2rmse.kernels.products import Products
from r2rmse.models import subsets
from r2rmse.parameters import COMPARING, Parameters, validate
from r2rmse.progress import bar
from r2rmse.report.comparison import Comparison
from r2rmse.stats import rules
from r2rmse.stats.crossval import require_fits, split_sums
from r2rmse.stats.folds import fold_sizes, repeated_folds
from r2rmse.stats.inference import rmse_difference

FEWEST_ROWS = 5


def compare(
    table: pd.DataFrame, target: str, formulas: Sequence[str | Sequence[str]] | str | None = None, **options: Any
) -> Comparison:
    """Score formulas by every rule on the same rows, in the target's units.

    Parameters
    ----------
    table, target
        Any data frame, and the column to predict.
    formulas
        Texts such as ``"a + log(b)"``, or lists of column names. By default, the best formula of each
        size; its holdout error then comes from repeating the search inside every training fold.
    **options
        ``columns``, ``exclude``, ``include``, ``categorical``, ``missing``, ``decimal``, ``unit``,
        ``seed``, ``folds``, ``repeats`` and ``margin``, as for the command.

    Returns
    -------
    A ``Comparison`` with ``leaderboard``, ``picks``, ``warnings``, ``verdict`` and ``to_dict()``. It prints as the
    command does, and displays as tables in a notebook.

    Examples
    --------
    >>> from r2rmse import load
    >>> result = compare(load("nhanes-2017"), "lbxgh", ["bmxbmi", "bmxbmi + diq010"])
    >>> result.leaderboard.formula[result.picks["cv_rmse"]]
    'bmxbmi + diq010'
    """
    require_known("option", options, set(COMPARING) - {"data", "delimiter", "encoding", "sheet", "target", "formula"})
    given = [formulas] if isinstance(formulas, str) else formulas or []
    texts = [each if isinstance(each, str) else " + ".join(map(quoted, each)) or "1" for each in given]
    parameters = validate({**options, "data": "a data frame", "target": target, "formula": texts})
    clean = from_frame(table, parameters.missing, parameters.decimal, parameters.categorical)
    return compare_table(clean, parameters)


@dataclass(frozen=True)
class _Searched:
    """The best formula of each size, and the holdout errors of searching in every fold."""

    method: str
    formulas: list[list[int]]
    fold_sse: Array
    cap: int | None  #: the size at which the search stopped with columns to spare


def _search(values: Array, triangle: exact.Triangle, folds: Array, largest: int) -> _Searched:
    splits = len(folds) * int(folds.max())
    remedy = f"Lower {option('repeats')} or {option('folds')}."
    limits.require_within(splits, limits.NESTED_SEARCHES, "searches (repeats × folds)", remedy)
    is_exact = subsets.is_quick(triangle, largest)
    found = subsets.best_of_each_size(triangle, largest, is_exact)
    if not found:
        raise InputError(
            f"No predictor varies in the complete rows. Leave out the columns with most gaps ({option('exclude')})."
        )
    with bar("Searching in each fold", splits) as shown:
        fold_sse = subsets.nested_sse(values, folds, len(found), is_exact, shown.update)
    cap = largest if len(found) == largest < len(values) - 1 else None
    return _Searched("exact" if is_exact else "forward", found, fold_sse, cap)


def _deal(n: int, copies: Array | None, parameters: Parameters) -> Array:
    """Folds in which the copies of a row stay together."""
    repeats = parameters.repeats_to_compare(n)
    if copies is None:
        return repeated_folds(n, parameters.folds, repeats, parameters.seed)
    different = int(copies.max()) + 1
    if different < parameters.folds:
        raise InputError(
            f"The {n:,} rows are copies of only {different:,} different ones, too few for {parameters.folds} "
            f"folds. Lower {option('folds')}, or use a longer table."
        )
    return repeated_folds(different, parameters.folds, repeats, parameters.seed).take(copies, axis=1)


def _fold_sse(values: Array, formulas: list[list[int]], folds: Array) -> Array:
    """Holdout SSE by (repeat, fold, formula) of formulas as they are written."""
    v = int(folds.max())
    used, own = used_columns(padded(formulas))
    columns = values if len(used) == len(values) else values[used]
    sums = split_sums(Products(columns), own, folds, np.arange(1, v + 1))
    return sums.sse_holdout.T.reshape(len(folds), v, -1)


def compare_table(table: pd.DataFrame, parameters: Parameters) -> Comparison:
    """``compare`` on a table that is already tidy."""
    prepared = prepared_for(parameters, table, codes=False)
    names, values = list(prepared.features), prepared.design.to_numpy().T
    n, v = values.shape[1], parameters.folds
    if n < FEWEST_ROWS:
        raise too_few_rows(n, FEWEST_ROWS, prepared.columns)
    unit = safe_unit(values[-1])
    if unit != 1:
        values = np.vstack([values[:-1], values[-1] / unit])
    rows = complete_rows(prepared)
    copies = copy_groups(rows, prepared.target)
    require_fits(len(prepared.formulas) + 1, parameters.repeats_to_compare(n), v)
    folds = _deal(n, copies, parameters)
    held_rows, triangle = fold_sizes(folds), exact.reduce(values)

    # A fixed formula is cross-validated as it stands; a searched one stands for its search.
    if prepared.formulas:
        searched = _Searched("given", [], np.empty((len(folds), v, 0)), None)
        fixed = [[names.index(name) for name in each] for each in prepared.formulas]
        texts = [text.strip() for text in parameters.formula]
    else:
        room = int(n - held_rows.max() - 2)  # the most terms that leave a training fold any error
        searched = _search(values, triangle, folds, max(1, min(len(names), room, LONGEST_PATH)))
        fixed = [list(range(len(names)))] if searched.cap and len(names) <= room else []
        texts = [" + ".join(quoted(names[i]) for i in each) for each in searched.formulas] + ["."] * len(fixed)
    if [] not in fixed:
        fixed, texts = [*fixed, []], [*texts, "1"]
    fold_sse = np.concatenate([searched.fold_sse, _fold_sse(values, fixed, folds)], axis=2)

    candidates = [*searched.formulas, *fixed]
    solved = exact.solve(triangle, padded(candidates))
    loo = exact.leave_one_out_rmse(values, triangle, padded(candidates))
    scores = rules.score(solved.sse, triangle.sst, n, solved.rank, rules.full_variance(triangle), loo, fold_sse, unit)
    size, fold_mse = np.array([len(each) for each in candidates]), fold_sse / held_rows[:, :, None]
    picks = rules.choose(scores, size, fold_mse, solved.sse, n - solved.rank)
    leaderboard = pd.DataFrame(
        {
            "formula": texts,
            "terms": [[names[i] for i in each] for each in candidates],
            "size": size,
            **scores,
            "aliased": [
                [names[i] for i, ok in zip(each, kept) if not ok] for each, kept in zip(candidates, solved.kept)
            ],
            "cv_of": ["search"] * len(searched.formulas) + ["formula"] * len(fixed),
        }
    )
    leaderboard[["loo_rmse", "cv_rmse"]] *= unit

    # Each formula against the one with the least holdout error, on the same folds.
    leader = int(picks["cv_rmse"])
    gaps = [
        rmse_difference(each, fold_mse[:, :, leader], 1 / (v - 1), held_rows).times(unit)
        for each in np.moveaxis(fold_mse, 2, 0)
    ]
    as_written = leaderboard.cv_rmse[leader]
    if leader < len(searched.formulas):
        as_written = np.sqrt(_fold_sse(values, [candidates[leader]], folds).sum() / folds.size) * unit
    return Comparison(
        target=prepared.target,
        unit=unit_of(parameters),
        rows_read=len(table),
        rows_used=n,
        columns=prepared.column_report(),
        method=searched.method,
        folds=v,
        repeats=len(folds),
        seed=parameters.seed,
        margin=parameters.margin,
        leaderboard=leaderboard,
        picks={rule: None if at == rules.NO_PICK else int(at) for rule, at in picks.items()},
        gaps=gaps,
        leader_as_written=float(as_written),
        cap=searched.cap,
        notes=[*_notes(prepared, triangle, leaderboard, solved.rank), *_about_copies(copies)],
        warnings=warnings_about(rows, prepared.target),
    )


def _about_copies(copies: Array | None) -> list[str]:
    if copies is None:
        return []
    repeated = len(copies) - copies.max() - 1
    return [
        f"Rows that are exact copies of an earlier one: {repeated:,}. Copies stay in one fold, so CV RMSE is "
        "the error on a row not seen before. The other scores count them as new rows, and are optimistic."
    ]


def _notes(prepared: Prepared, triangle: exact.Triangle, leaderboard: pd.DataFrame, rank: Array) -> list[str]:
    """What a user would want to know before trusting the leaderboard."""
    notes, names = list(prepared.notes), list(prepared.features)
    exclude = option("exclude")
    if prepared.formulas:
        aliased = list(dict.fromkeys(name for each in leaderboard.aliased for name in each))
    else:
        kept = exact.solve(triangle, np.arange(len(names))[None]).kept[0]
        aliased = [name for name, ok in zip(names, kept) if not ok] if len(names) < triangle.n else []
    if aliased:
        notes.append(f"Aliased, and so dropped wherever earlier terms determine them: {listing(aliased)}.")
    if (rank >= triangle.n).any():
        notes.append("Adjusted R², AIC and BIC are undefined, and cannot win, with as many parameters as rows.")
    if leaderboard.cp.isna().all():
        notes.append(
            "Cp is undefined: the model with every feature leaves no error from which to estimate the variance."
        )
    if leaderboard.r2[rank < triangle.n / 2].max() > 1 - 1e-10:
        notes.append(
            f"A formula fits exactly. If the target was computed from its terms, leave them out with {exclude}."
        )
    if 2 * triangle.n < len(prepared.table):
        notes.append(
            f"Gaps cost more than half of the rows. Leaving out the worst columns with {exclude} wins them back."
        )
    return notes
