"""Compare formulas on one table by every rule, and say whether the choice matters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data.encoding import Prepared, too_few_rows
from r2rmse.data.formulas import quoted
from r2rmse.data.sources import from_frame
from r2rmse.errors import InputError, listing, require_known
from r2rmse.parameters import COMPARING, Parameters, validate
from r2rmse.progress import bar
from r2rmse.report.comparison import Comparison
from r2rmse.stats import least_squares, rules, selection
from r2rmse.stats.arrays import Array, padded
from r2rmse.stats.crossval import require_fits, split_sums
from r2rmse.stats.folds import repeated_folds
from r2rmse.stats.inference import rmse_difference
from r2rmse.stats.products import Products
from r2rmse.stats.tournament import LONGEST_PATH
from r2rmse.study import prepared_for, unit_of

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
        ``exclude``, ``include``, ``categorical``, ``missing``, ``decimal``, ``unit``, ``seed``, ``folds``,
        ``repeats`` and ``margin``, as for the command.

    Returns
    -------
    A ``Comparison`` with ``leaderboard``, ``picks``, ``verdict`` and ``to_dict()``. It prints as the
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


def _search(
    values: Array, triangle: least_squares.Triangle, folds: Array, largest: int
) -> tuple[str, list[list[int]], Array]:
    """The method, the best formula of each size, and the holdout errors of searching in every fold."""
    splits = len(folds) * int(folds.max())
    limits.require_within(splits, limits.NESTED_SEARCHES, "searches (repeats × folds)", "Lower --repeats or --folds.")
    exact = selection.is_quick(triangle, largest)
    found = selection.best_of_each_size(triangle, largest, exact)
    if not found:
        raise InputError("No predictor varies in the complete rows. Leave out the columns with most gaps (--exclude).")
    with bar("Searching in each fold", splits) as shown:
        fold_sse = selection.nested_sse(values, folds, len(found), exact, shown.update)
    return "exact" if exact else "forward", found, fold_sse


def compare_table(table: pd.DataFrame, parameters: Parameters) -> Comparison:
    """``compare`` on a table that is already tidy."""
    prepared = prepared_for(parameters, table, codes=False)
    names, values = list(prepared.features), prepared.design.to_numpy().T
    n, v = values.shape[1], parameters.folds
    if n < FEWEST_ROWS:
        raise too_few_rows(n, FEWEST_ROWS, prepared.columns)
    repeats = parameters.repeats if "repeats" in parameters.model_fields_set else 5 if n <= 20_000 else 1
    require_fits(len(prepared.formulas) + 1, repeats, v)
    folds = repeated_folds(n, v, repeats, parameters.seed)
    counts, triangle = np.bincount(folds[0])[1:], least_squares.reduce(values)

    # A fixed formula is cross-validated as it stands; a searched one stands for its search.
    searched: list[list[int]] = []
    if prepared.formulas:
        method, fold_sse = "given", np.empty((repeats, v, 0))
        fixed = [[names.index(name) for name in each] for each in prepared.formulas]
        texts = [text.strip() for text in parameters.formula]
    else:
        room = int(n - counts.max() - 2)  # the most terms that leave a training fold any error
        method, searched, fold_sse = _search(values, triangle, folds, max(1, min(len(names), room, LONGEST_PATH)))
        fixed = [list(range(len(names)))] if len(searched) == LONGEST_PATH < len(names) <= room else []
        texts = [" + ".join(quoted(names[i]) for i in each) for each in searched] + ["."] * len(fixed)
    if [] not in fixed:
        fixed, texts = [*fixed, []], [*texts, "1"]
    sums = split_sums(Products(values), padded(fixed), folds, np.arange(1, v + 1))
    fold_sse = np.concatenate([fold_sse, sums.sse_holdout.T.reshape(repeats, v, -1)], axis=2)

    candidates = [*searched, *fixed]
    solved = least_squares.solve(triangle, padded(candidates))
    loo = least_squares.leave_one_out_rmse(values, triangle, padded(candidates))
    scores = rules.score(solved.sse, triangle.sst, n, solved.rank, rules.full_variance(triangle), loo, fold_sse)
    size, fold_mse = np.array([len(each) for each in candidates]), fold_sse / counts[:, None]
    picks = {
        rule: None if at == rules.NO_PICK else int(at)
        for rule, at in rules.choose(scores, size, fold_mse, solved.sse, n - solved.rank).items()
    }
    leaderboard = pd.DataFrame(
        {
            "formula": texts,
            "terms": [[names[i] for i in each] for each in candidates],
            "size": size,
            **scores,
            "aliased": [
                [names[i] for i, ok in zip(each, kept) if not ok] for each, kept in zip(candidates, solved.kept)
            ],
        }
    )
    # Each formula against the one with the least holdout error, on the same folds.
    leader, weights = fold_mse[:, :, picks["cv_rmse"]], np.tile(counts, repeats)
    gaps = [rmse_difference(each, leader, 1 / (v - 1), weights) for each in np.moveaxis(fold_mse, 2, 0)]
    return Comparison(
        target=prepared.target,
        unit=unit_of(parameters),
        rows_read=len(table),
        rows_used=n,
        columns=prepared.column_report(),
        method=method,
        folds=v,
        repeats=repeats,
        margin=parameters.margin,
        leaderboard=leaderboard,
        picks=picks,
        gaps=gaps,
        notes=_notes(prepared, triangle, leaderboard, solved.rank),
    )


def _notes(prepared: Prepared, triangle: least_squares.Triangle, leaderboard: pd.DataFrame, rank: Array) -> list[str]:
    """What a user would want to know before trusting the leaderboard."""
    notes, names = list(prepared.notes), list(prepared.features)
    if prepared.formulas:
        aliased = list(dict.fromkeys(name for each in leaderboard.aliased for name in each))
    else:
        kept = least_squares.solve(triangle, np.arange(len(names))[None]).kept[0]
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
            "A formula fits exactly. If the target was computed from its terms, leave them out with --exclude."
        )
    if 2 * triangle.n < len(prepared.table):
        notes.append(
            "Gaps cost more than half of the rows. Leaving out the worst columns with --exclude wins them back."
        )
    return notes
