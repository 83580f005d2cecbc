"""Searches through every formula: what is asked, whether it is feasible, and the table of results."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain, compress
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from r2rmse import limits
from r2rmse.console import bar
from r2rmse.errors import InputError, require_known
from r2rmse.kernels import bounding
from r2rmse.kernels.arrays import Array, is_constant, padded, require_varying, rescale_target
from r2rmse.kernels.enumeration import Scored, Search
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design
from r2rmse.stats.folds import as_resamples, require_whole
from r2rmse.stats.frames import extract, matrix
from r2rmse.stats.metrics import in_sample, mallows_cp, ratio

Groups = Mapping[str, Sequence[str]]
Folds = ArrayLike | Resamples


def count_formulas(units: int, max_size: int) -> int:
    """How many formulas have from 1 to ``max_size`` of ``units`` terms.

    >>> count_formulas(28, 8)
    4791322
    """
    return sum(comb(units, size) for size in range(1, max_size + 1))


def largest_size(units: int, most_formulas: float) -> int:
    """The largest ``max_size`` whose search has no more than ``most_formulas``.

    >>> largest_size(28, 30_000)
    4
    """
    return sum(total <= most_formulas for total in accumulate(comb(units, k) for k in range(1, units + 1)))


def _varying_columns(design: pd.DataFrame, target: str) -> tuple[Array, list[str]]:
    """The values, with the target last, and the names. A constant column would be aliased in every formula."""
    names = [name for name in design.columns.tolist() if name != target]
    values = matrix(design, [*names, target])
    constant = is_constant(values[:-1].min(axis=1, initial=np.inf), values[:-1].max(axis=1, initial=-np.inf))
    if constant.all():
        raise InputError("No predictor varies on these rows, so there is nothing to search.")
    if constant.any():
        values = np.delete(values, np.flatnonzero(constant), axis=0)
    return values, list(compress(names, ~constant))


def _named(choices: list[list[int]], names: list[str]) -> Array:
    """A tuple of names for each choice of positions."""
    return np.fromiter((tuple([names[position] for position in each]) for each in choices), object)


class _Job:
    """A checked request."""

    def __init__(
        self, design: pd.DataFrame, target: str, max_size: int | None, folds: Folds | None, groups: Groups | None
    ) -> None:
        self.whole = groups is not None
        if groups is None:
            self.values, self.names = _varying_columns(design, target)
            self.units = self.names
            self.columns = [[column] for column in range(len(self.names))]
        else:
            self.values, numbered, self.names = extract(design, target, groups.values())
            self.units = list(groups)
            self.columns = [row[: len(group)].tolist() for row, group in zip(numbered, groups.values())]
        require_varying(self.values[-1], target)
        self.unit = rescale_target(self.values)
        if max_size is not None:
            require_whole("max_size", max_size, 1)
        self.max_size = min(max_size or len(self.units), len(self.units), max(1, len(design) - 1))
        self.folds = None if folds is None else as_resamples(folds, len(design))
        self.splits = 1 if self.folds is None else len(self.folds)
        self.design = Design(self.values)
        self.search = Search(self.values, self.design.triangle, self.folds)

    def everything(self, with_folds: bool, progress: bool, most_formulas: float = np.inf) -> Iterator[Scored]:
        """Every formula, in batches; or a refusal."""
        splits = self.splits if with_folds else 1
        most = min(most_formulas, (limits.FACTOR_SEARCH_FITS if self.whole else limits.SEARCH_FITS) // max(8, splits))
        count = count_formulas(len(self.units), self.max_size)
        if count > most:
            size = largest_size(len(self.units), most)
            remedy = f"max_size={size} would work" if size else "Use fewer repeats"
            noun = "split" if splits == 1 else "splits"
            raise InputError(
                f"That search has {count:,} formulas, past the limit of {int(most):,} for {splits:,} {noun}. {remedy}."
            )
        cells = len(self.values) ** 2 * splits
        limits.require_within(cells, limits.SEARCH_CELLS, "features² × splits", "Use fewer repeats.")
        search = self.search if with_folds or self.folds is None else Search(self.values, self.design.triangle, None)
        batches = search.of_groups(self.columns, self.max_size) if self.whole else search.of_columns(self.max_size)
        with bar(f"Scoring {count:,} formulas", count, progress) as shown:
            for batch in batches:
                shown.update(len(batch.rss))
                yield batch

    def in_sample(self, scored: Scored) -> dict[str, Array]:
        """R², adjusted R², AIC and BIC."""
        return in_sample(scored.rss, self.search.triangle.sst, self.search.triangle.n, scored.rank, self.unit)

    def _variance(self, scored: Scored) -> float:
        """The error variance of the model with every column, which need not be fitted again if it was scored."""
        full = scored[scored.rank == len(self.values)]
        if len(full.rss) == 0:
            return self.design.variance
        return float(ratio(full.rss[0], self.design.n - full.rank[0]))

    def table(self, by: str, choices: list[list[int]], rss: Array | None = None) -> pd.DataFrame:
        """Full scores of a few formulas, best first in each size. They are refitted unless ``rss`` is enough."""
        if not choices:
            raise InputError("No formula has a defined score: there are too few rows.")
        sizes = np.array([len(each) for each in choices])
        formulas = choices
        if self.whole:
            formulas = [list(chain.from_iterable(self.columns[unit] for unit in each)) for each in choices]
        if rss is None or self.folds is not None:
            scored = self.search.score(padded(choices), padded(formulas))
        else:
            scored = Scored(padded(choices), rss, sizes + 1, np.zeros_like(rss))
        table = {"size": sizes, "terms": _named(formulas, self.names)}
        if self.whole:
            table["factors"] = _named(choices, self.units)
        table |= self.in_sample(scored)
        table["cp"] = mallows_cp(scored.rss, self.design.n, scored.rank, self._variance(scored))
        if self.folds is not None:
            table["cv_rmse"] = np.sqrt(scored.cv_mse) * self.unit
        # In NumPy, since pandas takes as long to sort and drop these rows as an easy search takes to find them.
        loss = table[by] if by == "cv_rmse" else -table[by]
        rows = np.lexsort((loss, sizes))
        rows = rows[~np.isnan(loss[rows])]
        return pd.DataFrame({name: column[rows] for name, column in table.items()}, copy=False)


def _leaders(job: _Job, by: str, top: int, progress: bool) -> list[list[int]]:
    """The best of each size, keeping only the current leaders in memory."""
    best: dict[int, tuple[Array, Array]] = {}
    n = job.search.triangle.n
    for batch in job.everything(by == "cv_rmse", progress):
        # At one n, adjusted R² falls as the residual variance rises.
        loss = batch.cv_mse if by == "cv_rmse" else batch.rss / np.where(n > batch.rank, n - batch.rank, np.nan)
        size = batch.choices.shape[1]
        losses, choices = best.get(size, (loss[:0], batch.choices[:0]))
        better = np.flatnonzero(loss < (losses[-1] if len(losses) == top else np.inf))
        if len(better):
            losses, choices = np.append(losses, loss[better]), np.vstack([choices, batch.choices[better]])
            order = np.argsort(losses, kind="stable")[:top]
            best[size] = losses[order], choices[order]
    return [each for size in sorted(best) for each in best[size][1].tolist()]


def best_subsets(
    design: pd.DataFrame,
    target: str,
    by: str = "adj_r2",
    max_size: int | None = None,
    top: int = 5,
    folds: Folds | None = None,
    groups: Groups | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """The best formulas of each size, found exactly.

    Parameters
    ----------
    design, target
        Numeric columns with no gaps, as from ``encode``. All but the target are searched.
    by
        ``"adj_r2"``, or ``"cv_rmse"``, which needs ``folds``.
    max_size
        The largest formula. By default there is no bound for ``"adj_r2"``, and it is 8 for ``"cv_rmse"``.
    top
        Formulas to keep of each size.
    folds
        Labels as for ``cross_validate``.
    groups
        To search whole factors, a mapping from each predictor to its columns, as from
        ``factor_groups``. Size then counts predictors.
    progress
        Show a bar on standard error if the search takes more than two seconds.

    Returns
    -------
    ``size``, ``terms``, ``r2``, ``adj_r2``, ``aic``, ``bic``, ``cp``, and ``cv_rmse`` with folds; best
    first within each size. A set of single columns with an aliased member is a smaller formula in
    disguise and is left out, as is a formula whose score is undefined. These scores chose the
    formulas, so they are optimistic.

    Examples
    --------
    >>> design = pd.DataFrame({"a": [1, 2, 3, 4, 5], "b": [1, 0, 0, 1, 0], "y": [2, 2, 3, 5, 6]})
    >>> best_subsets(design, "y", top=1).terms.tolist()
    [('a',), ('a', 'b')]
    """
    require_known("criterion", [by], ["adj_r2", "cv_rmse"])
    require_whole("top", top, 1)
    if by == "cv_rmse" and folds is None:
        raise InputError('by="cv_rmse" needs folds, such as r2rmse.repeated_folds(len(design), repeats=1).')
    job = _Job(design, target, 8 if max_size is None and by == "cv_rmse" else max_size, folds, groups)
    if by == "adj_r2" and not job.whole and len(job.units) <= limits.BOUNDED_FEATURES:
        with bar("Branch and bound", 1, progress) as shown:
            return job.table(by, *bounding.least_rss(job.search.triangle, job.max_size, top, advance=shown.update))
    return job.table(by, _leaders(job, by, top, progress))


def all_subsets(design: pd.DataFrame, target: str, max_size: int, folds: Folds, progress: bool = True) -> pd.DataFrame:
    """The ``size``, ``adj_r2`` and ``cv_rmse`` of every formula, smallest first, without their names.

    >>> design = pd.DataFrame({"a": [1, 2, 3, 4, 5, 6], "b": [1, 0, 0, 1, 0, 1], "y": [2, 2, 3, 5, 6, 9]})
    >>> all_subsets(design, "y", 2, [[1, 2, 3, 1, 2, 3]])["size"].tolist()
    [1, 1, 2]
    """
    job = _Job(design, target, max_size, folds, None)
    parts = [
        (batch.rank.astype(np.int16) - 1, job.in_sample(batch)["adj_r2"], np.sqrt(batch.cv_mse) * job.unit)
        for batch in job.everything(True, progress, limits.KEPT_FORMULAS)
    ]
    size, adj_r2, cv_rmse = map(np.concatenate, zip(*parts))
    parts.clear()
    order = cv_rmse.argsort()  # two sorts by one key take a fraction of the time of one sort by both
    order = order[size[order].argsort(kind="stable")]
    return pd.DataFrame({"size": size[order], "adj_r2": adj_r2[order], "cv_rmse": cv_rmse[order]}, copy=False)
