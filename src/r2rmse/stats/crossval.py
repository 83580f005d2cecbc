"""Repeated cross-validation of formulas on a design, split by split."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from r2rmse import limits
from r2rmse.errors import InputError, require_known
from r2rmse.kernels.arrays import rescale_target, safe_unit
from r2rmse.kernels.fast import paired_sums, split_sums
from r2rmse.kernels.products import PIECE_ROWS, Products
from r2rmse.kernels.resamples import Resamples
from r2rmse.stats.folds import as_resamples
from r2rmse.stats.frames import columns, number_terms
from r2rmse.stats.metrics import adjusted_r2, ratio
from r2rmse.threads import side_by_side


def cross_validate(
    design: pd.DataFrame,
    target: str,
    formulas: Iterable[Sequence[str]],
    folds: ArrayLike | Resamples,
    pairing: str = "all",
) -> pd.DataFrame:
    """Fit each formula on each split's training rows and score it on the rows held out.

    Parameters
    ----------
    design, target
        Numeric columns with no gaps, as from ``encode``, and the name of the one to predict.
    formulas
        Lists of design columns. The empty list is the mean-only model.
    folds
        Labels 1..v of shape (repeats, rows), from ``repeated_folds`` or from anywhere else; or the
        ``resamples`` of a split in ``r2rmse.stats.splits``.
    pairing
        ``"all"`` scores every formula on every fold; ``"by_fold"`` scores formula k on fold k only.

    Returns
    -------
    One row per fit, ordered by ``model_id``, ``repeat`` and ``fold`` (all from 1). ``r2``, ``adj_r2``,
    ``train_rmse`` and ``rank`` describe the training rows; ``rmse``, ``holdout_r2`` and ``n_holdout``
    the rows held out.

    Examples
    --------
    >>> design = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": [1, 3, 2, 5, 4, 6]})
    >>> cross_validate(design, "y", [["x"]], [[1, 2, 1, 2, 1, 2]])[["fold", "adj_r2", "rmse"]].round(3)
       fold  adj_r2   rmse
    0     1   0.929  1.601
    1     2   0.929  1.601
    """
    require_known("pairing", [pairing], ["all", "by_fold"])
    numbered, names = number_terms(target, formulas)
    values = list(columns(design, [*names, target]))
    unit = rescale_target(values)
    resamples = as_resamples(folds, len(design))
    count, repeats = len(numbered), resamples.repeats
    labels = np.arange(1, resamples.folds + 1)
    each = partial(side_by_side, is_worthwhile=len(design) > PIECE_ROWS)
    if pairing == "all":
        require_fits(count, repeats, resamples.folds)
        sums = split_sums(Products(values, each), numbered, resamples)
        fold = np.tile(labels, count * repeats)
    else:
        require_pairable(count, resamples.folds)
        sums = paired_sums(Products(values, each), numbered, resamples)
        fold = np.repeat(labels[:count], repeats)
    r2 = 1 - ratio(sums.sse_train, sums.sst_train)
    per_repeat = len(fold) // (count * repeats)
    scores = {
        "model_id": np.repeat(np.arange(1, count + 1), repeats * per_repeat),
        "repeat": np.tile(np.repeat(np.arange(1, repeats + 1), per_repeat), count),
        "fold": fold,
        "r2": r2,
        "adj_r2": adjusted_r2(r2, sums.n_train, sums.rank - 1),
        "rmse": np.sqrt(sums.sse_holdout / sums.n_holdout) * unit,
        "train_rmse": np.sqrt(sums.sse_train / sums.n_train) * unit,
        "holdout_r2": 1 - ratio(sums.sse_holdout, sums.sst_holdout),
        "rank": sums.rank,
        "n_holdout": np.tile(sums.n_holdout, len(r2)),
    }
    return pd.DataFrame({name: column.ravel() for name, column in scores.items()}, copy=False)


def require_fits(formulas: int, repeats: int, folds: int) -> None:
    """Refuse a job with too many fits."""
    what = "fits (formulas × repeats × folds)"
    limits.require_within(formulas * repeats * folds, limits.FITS, what, "Use fewer repeats, folds or formulas.")


def require_pairable(formulas: int, folds: int) -> None:
    """Refuse to pair formulas with folds when some formula would have none."""
    if formulas > folds:
        raise InputError(
            f"Scoring formula k on fold k needs a fold for each of the {formulas} formulas, but there "
            f"are {folds}. Use more folds or fewer formulas."
        )


def pooled(scores: pd.DataFrame) -> pd.DataFrame:
    """Each formula's mean adjusted R², and its RMSE over all holdout rows and repeats.

    Examples
    --------
    >>> scores = pd.DataFrame({"model_id": 1, "adj_r2": 0.5, "rmse": [1.0, 7.0], "n_holdout": 10})
    >>> float(pooled(scores).cv_rmse[1])
    5.0
    """
    unit = safe_unit(scores.rmse.to_numpy())
    groups = scores.assign(sse=(scores.rmse / unit) ** 2 * scores.n_holdout).groupby("model_id")
    totals = groups[["sse", "n_holdout"]].sum()
    cv_rmse = np.sqrt(totals.sse / totals.n_holdout) * unit
    return pd.DataFrame({"adj_r2": groups.adj_r2.mean(skipna=False), "cv_rmse": cv_rmse})
