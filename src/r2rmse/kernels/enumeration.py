"""Score every subset of columns, in sample and on every split.

Adding a column to a formula means replacing each later column, and the target, by its residual
from that column. The regression comes from the training rows, but the same replacement can be
made in the holdout's cross-products. So a formula inherits both matrices from its parent at the
cost of one elimination step, and the (target, target) entries are its two sums of squared errors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np

from r2rmse.kernels import exact
from r2rmse.kernels.arrays import Array, padded, slices
from r2rmse.kernels.fast import split_sums
from r2rmse.kernels.products import Products
from r2rmse.kernels.resamples import Resamples
from r2rmse.kernels.trust import keeps_digits

SIBLING_CELLS = 2**19
EXACT_FITS = 2**17
#: Few matrices of more columns than this fit in memory together, so each is worked on in blocks of pivots.
WIDE_COLUMNS = 64
BLOCK_PIVOTS, BLOCK_CELLS = 16, 2**16


@dataclass(frozen=True)
class Scored:
    """Formulas of one size. ``choices`` are positions among the units of the search."""

    choices: Array
    rss: Array
    rank: Array
    cv_mse: Array  #: pooled over all holdout rows and repeats; zero without folds

    def __getitem__(self, rows: Array) -> Scored:
        return Scored(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class _Siblings:
    """Formulas that end in the same column, with their cross-products of the columns after it."""

    choices: Array  #: (formulas, size)
    train: Array  #: (later, later, formulas, splits); the target is the last of the later columns
    holdout: Array


def _trusted(pivots: Array) -> Array:
    """NaN for a pivot that has lost too many digits. The NaN then reaches every descendant."""
    if keeps_digits(pivots.min()):
        return pivots
    return np.where(keeps_digits(pivots), pivots, np.nan)


class _Step:
    """Elimination of one column, given its row of the training and the holdout matrix.

    With l = a / a[0], the training matrix becomes A - l a', and the holdout matrix becomes
    H - l h' - h l' + h[0] l l', which is H - l g' - g l' for g = h - h[0] l / 2.
    """

    def __init__(self, train: Array, holdout: Array) -> None:
        self.a = train[1:]
        self.l = self.a / _trusted(train[0])
        self.g = holdout[1:] - 0.5 * holdout[0] * self.l

    def apply(self, train: Array, holdout: Array, row: Any, column: Any) -> tuple[Array, Array]:
        """Update, in place, the entries that the two indexers pick out."""
        scratch = self.l[row] * self.a[column]
        train -= scratch
        holdout -= np.multiply(self.l[row], self.g[column], out=scratch)
        holdout -= np.multiply(self.g[row], self.l[column], out=scratch)
        return train, holdout


def _diagonal(matrices: Array) -> Array:
    return np.einsum("iifs->ifs", matrices)


def _extensions(choices: Array, p: int, squares: Sequence[Array], with_target: Sequence[Array]) -> Scored:
    """Each formula plus each later column: this needs only the diagonals and the target's columns.

    Split 0 is the whole table, with an empty holdout.
    """
    (a_xx, h_xx), (a_xy, h_xy) = squares, with_target
    slope = a_xy[:-1] / _trusted(a_xx[:-1])
    rss = a_xy[-1, :, 0] - slope[..., 0] * a_xy[:-1, :, 0]
    ones = np.ones(slope.shape[-1])
    gain = slope * h_xx[:-1]
    gain -= h_xy[:-1]
    gain -= h_xy[:-1]
    gain *= slope
    sse = gain.reshape(-1, len(ones)) @ ones + np.tile(h_xy[-1] @ ones, len(slope))
    grown = np.empty((len(slope), len(choices), choices.shape[1] + 1), np.int16)
    grown[..., :-1], grown[..., -1] = choices, np.arange(p - len(slope), p)[:, None]
    return Scored(grown.reshape(len(sse), -1), rss.ravel(), np.full(len(sse), grown.shape[2] + 1), sse)


def _gathered(parents: list[_Siblings], part: Any) -> list[Array]:
    """A copy of the same part of every parent's training matrices, and of their holdout matrices."""
    return [
        np.concatenate([part(getattr(parent, name)) for parent in parents], axis=-2) for name in ("train", "holdout")
    ]


def _with_two_more(parent: _Siblings, p: int) -> Iterator[Scored]:
    """Every formula exactly two columns longer than those of ``parent``."""
    m, _, formulas, splits = parent.train.shape
    matrices = parent.train, parent.holdout
    at_once = np.clip(BLOCK_CELLS // (m * formulas * splits), 1, BLOCK_PIVOTS)
    for pivots in slices(m - 2, at_once):
        rest, count = slice(pivots.start + 1, None), pivots.stop - pivots.start
        columns = np.arange(pivots.start, pivots.stop, dtype=np.int16) + (p + 1 - m)
        choices = np.column_stack([np.tile(parent.choices, (count, 1)), columns.repeat(formulas)])
        rows = [np.concatenate([_diagonal(each)[None, pivots], each[pivots, rest].swapaxes(0, 1)]) for each in matrices]
        a_xx, h_xx = (np.tile(_diagonal(each)[rest], (1, count, 1)) for each in matrices)
        a_xy, h_xy = (np.tile(each[-1, rest], (1, count, 1)) for each in matrices)
        # A block pairs each pivot with every column after its first, itself included. Only later ones are kept.
        with np.errstate(invalid="ignore"):
            step = _Step(*(row.reshape(len(row), -1, splits) for row in rows))
            found = _extensions(choices, p, step.apply(a_xx, h_xx, ..., ...), step.apply(a_xy, h_xy, ..., -1))
        yield found[found.choices[:, -2] < found.choices[:, -1]]


def _descend(siblings: list[_Siblings], p: int, max_size: int) -> Iterator[Scored]:
    """Every formula two or more columns longer than those in ``siblings``."""
    size = siblings[0].choices.shape[1]
    if size + 2 == max_size and len(siblings[0].train) > WIDE_COLUMNS:
        for parent in siblings:
            yield from _with_two_more(parent, p)
        return
    children: list[_Siblings] = []
    # Counting columns from the end lines up matrices of different sizes. `later` includes the target.
    for later in range(max(len(each.train) for each in siblings) - 1, 1, -1):
        parents = [each for each in siblings if len(each.train) > later]
        choices = np.concatenate([parent.choices for parent in parents])
        choices = np.column_stack([choices, np.full(len(choices), p - later, np.int16)])
        rest, pivot = slice(-later, None), -later - 1
        step = _Step(*_gathered(parents, lambda m, pivot=pivot: m[pivot, pivot:]))
        if size + 2 < max_size and later > 2:
            train, holdout = _gathered(parents, lambda m, rest=rest: m[rest, rest])
            step.apply(train, holdout, np.s_[:, None], np.s_[None])
            children.append(_Siblings(choices, train, holdout))
            yield _extensions(choices, p, (_diagonal(train), _diagonal(holdout)), (train[-1], holdout[-1]))
        else:  # these formulas have children but no grandchildren
            a_xx, h_xx = _gathered(parents, lambda m, rest=rest: _diagonal(m)[rest])
            a_xy, h_xy = _gathered(parents, lambda m, rest=rest: m[-1, rest])
            yield _extensions(choices, p, step.apply(a_xx, h_xx, ..., ...), step.apply(a_xy, h_xy, ..., -1))
        if sum(child.train.size for child in children) > SIBLING_CELLS:
            yield from _descend(children, p, max_size)
            children = []
    if children:
        yield from _descend(children, p, max_size)


class Search:
    """All formulas on one table and, optionally, one set of resamples."""

    def __init__(self, values: Array, triangle: exact.Triangle, resamples: Resamples | None) -> None:
        self.values, self.triangle, self.resamples = values, triangle, resamples
        self.splits = 0 if resamples is None else len(resamples)
        self.rows_scored = 1 if resamples is None else int(resamples.held_rows.sum())

    def score(self, choices: Array, formulas: Array, skip_aliased: bool = False) -> Scored:
        """The general path, for any padded formulas on any data."""
        solved = exact.solve(self.triangle, formulas)
        keep = solved.kept.all(axis=1) if skip_aliased else np.ones(len(formulas), bool)
        cv_mse = np.zeros(keep.sum())
        if self.resamples is not None and keep.any():
            sums = split_sums(self._products, formulas[keep], self.resamples)
            cv_mse = sums.sse_holdout.sum(axis=1) / self.rows_scored
        return Scored(choices[keep], solved.sse[keep], solved.rank[keep], cv_mse)

    @cached_property
    def _products(self) -> Products:
        return Products(self.values)

    @property
    def _batch(self) -> int:
        return max(1, EXACT_FITS // (self.splits or 8))

    def of_groups(self, groups: Sequence[Sequence[int]], max_size: int) -> Iterator[Scored]:
        """Every formula made of up to ``max_size`` whole groups of columns."""
        for size in range(1, max_size + 1):
            everything = combinations(range(len(groups)), size)
            while batch := list(islice(everything, min(self._batch, 2048))):
                formulas = padded([[column for unit in each for column in groups[unit]] for each in batch])
                yield self.score(np.array(batch), formulas)

    def _root(self) -> _Siblings:
        """The cross-products of every split, with the intercept eliminated."""
        m = len(self.values) + 1
        holdout = np.zeros((m, m, 1 + self.splits))
        train = holdout + self._products.total[:, :, None]
        if self.resamples is not None:
            left, right = np.triu_indices(m)
            every_fold = np.arange(1, self.resamples.folds + 1)
            for matrices, sums in zip(
                (train, holdout), self._products.of_splits(left, right, self.resamples, every_fold)
            ):
                matrices[left, right, 1:] = sums
                matrices[right, left, 1:] = sums
        x = np.arange(1, m - 1)
        missing = self._products.absent(x, train[x, x], train[0, x], train[0, 0])
        train[x, x] += np.where(missing, np.inf, 0)
        train, holdout = train[:, :, None], holdout[:, :, None]
        centred = _Step(train[0], holdout[0]).apply(train[1:, 1:], holdout[1:, 1:], np.s_[:, None], np.s_[None])
        return _Siblings(np.empty((1, 0), np.int16), *centred)

    def of_columns(self, max_size: int) -> Iterator[Scored]:
        """Every formula of up to ``max_size`` columns, except those with an aliased column."""
        root, p = self._root(), len(self.values) - 1
        diagonals = _diagonal(root.train), _diagonal(root.holdout)
        singles = _extensions(root.choices, p, diagonals, (root.train[-1], root.holdout[-1]))
        per_row = self.triangle.sst / self.rows_scored
        doubtful: dict[int, list[Array]] = {}
        for source in ([singles], _descend([root], p, max_size) if max_size > 1 else []):
            for found in source:
                size = found.choices.shape[1]
                sure = keeps_digits(found.rss) & np.isfinite(found.cv_mse)
                found = Scored(found.choices, found.rss * self.triangle.sst, found.rank, found.cv_mse * per_row)
                if sure.all():
                    yield found
                    continue
                yield found[sure]
                doubtful.setdefault(size, []).append(found.choices[~sure])
                if sum(map(len, doubtful[size])) >= self._batch:
                    yield from self._rescore(doubtful.pop(size))
        for waiting in doubtful.values():
            yield from self._rescore(waiting)

    def _rescore(self, waiting: list[Array]) -> Iterator[Scored]:
        choices = np.concatenate(waiting)
        for part in slices(len(choices), self._batch):
            yield self.score(choices[part], choices[part], skip_aliased=True)
