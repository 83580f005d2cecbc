"""Fit the tuned families and their blend inside every training set, and score them on the rows held out."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain

import numpy as np

from r2rmse.console import bar
from r2rmse.kernels.arrays import Array, spaced
from r2rmse.kernels.resamples import Resamples
from r2rmse.models import blend, scales, selection
from r2rmse.models.basis import Basis
from r2rmse.models.curves import Curves
from r2rmse.models.designs import Design
from r2rmse.models.lasso import Lasso
from r2rmse.models.members import Members
from r2rmse.models.moments import MANY_CELLS, STACK_CELLS, WIDE, Moments, Standard, Sums
from r2rmse.models.ridge import Ridge
from r2rmse.models.stepwise import LONGEST_PATH
from r2rmse.models.tuned import Path, TunedFamily
from r2rmse.stats.nesting import Nest, Parting, nest, rows_in
from r2rmse.threads import side_by_side

#: At most this many rows of each fold inform the choice of settings and weights. All are scored.
EVIDENCE_ROWS = 2000
#: A fold's way back from the log scale is learnt from at most so many rows, and the final model's from 50 times that.
SMEARING_ROWS = 1000
#: The first setting of the first path: no term at all.
MEAN = 0


@dataclass(frozen=True, eq=False)
class Fold:
    """Models that were made without some rows, and their predictions of those rows."""

    rows: Array
    training: Array  #: the rows that they were made from, or an even sample
    moments: Moments  #: of all those
    members: Members
    weights: Array
    predictions: Array  #: by (member, row)

    @property
    def blended(self) -> Array:
        """The weighted mean of the members' predictions."""
        return self.weights @ self.predictions


@dataclass(frozen=True, eq=False)
class Tuned:
    """The families on all the rows, and how that whole procedure did in each split."""

    moments: Moments
    members: Members  #: each path at its best setting
    weights: Array
    folds: list[Fold]
    by_mean: list[Array]  #: the predictions of each fold's training mean
    by_size: Array  #: the holdout SSE of the subset search's plain formulas, by (split, scale, size)


class Problem:
    """One design, as the tuned families take it."""

    def __init__(self, design: Design, is_series: bool = False) -> None:
        self.is_series = is_series
        self.y = design.values[-1]
        self.standard = Standard.of(design.values[:-1])
        self.x = self.standard.place(design.values[:-1])
        self.tried = scales.worth_trying(self.y)
        on_scales = np.array([scales.onto(scale, self.y) for scale in self.tried])
        self.of_targets = Standard.of(on_scales)
        self.targets = self.of_targets.place(on_scales)
        self.selection = selection.Selection(design.terms, min(len(design.terms), LONGEST_PATH))
        self.curves = Curves.of(self.x, design.terms)
        self.families: list[TunedFamily] = [self.selection, Ridge(), Lasso(), self.curves]  #: those in the blend

    def fit_each(
        self, cells: Array, training_sets: Collection[frozenset[int]]
    ) -> Iterator[tuple[frozenset[int], Moments, Members]]:
        """Every setting of every family on each training set.

        Each set chooses its own bends and products. The rows are summed once, with all that any set chose.
        """
        plain, is_wide = Sums(self.x, self.targets, cells), len(self.x) >= WIDE
        chosen = side_by_side(lambda training: self.curves.basis(plain.moments(training)), training_sets, is_wide)
        bases = dict(zip(training_sets, chosen, strict=True))
        sums = Sums(self.x, self.targets, cells, Basis.joined(bases.values()))

        def fit(batch: Sequence[frozenset[int]]) -> list[tuple[frozenset[int], Moments, Members]]:
            sets = [sums.moments(training, bases[training]) for training in batch]
            by_family = [family.fit(sets) for family in self.families]
            return [
                (training, moments, self._members(list(chain(*paths)), moments, cells, training))
                for training, moments, *paths in zip(batch, sets, *by_family)
            ]

        batches = max(math.ceil(len(bases) * len(self.tried) * len(self.x) ** 2 / STACK_CELLS), 2 if is_wide else 1)
        in_batches = batched(bases, math.ceil(len(bases) / batches), strict=False)
        return chain.from_iterable(side_by_side(fit, in_batches, is_worthwhile=is_wide))

    def _members(self, paths: list[Path], moments: Moments, cells: Array, training: frozenset[int]) -> Members:
        members = Members.of(paths, moments, self.tried, self.of_targets, self.is_series)
        if len(self.tried) == 1:
            return members
        rows = rows_in(cells, training)
        rows = spaced(rows, SMEARING_ROWS * (50 if len(rows) == len(cells) else 1))
        return members.smeared(self.x.take(rows, axis=1), self.y[rows])


class _Repeat:
    """All the fits of one repeat. Those of the outer folds are kept, and of the others only their evidence."""

    def __init__(self, problem: Problem, layout: Nest, advance: Callable[[float], object]) -> None:
        self.problem, self.layout = problem, layout
        self.everything = frozenset(np.unique(layout.cells).tolist())
        scored_on: dict[frozenset[int], set[frozenset[int]]] = defaultdict(set, {self.everything: set()})
        for outer, inner in layout.inner.items():
            for parting in [outer, *inner]:
                if parting.training & self.everything:
                    scored_on[parting.training].add(parting.held)

        kept = {self.everything, *(outer.training for outer in layout.inner)}
        self.fits: dict[frozenset[int], tuple[Moments, Members]] = {}
        self.evidence: dict[Parting, Array] = {}  #: errors by (setting, row)
        rows_of = {held: spaced(layout.rows(held), EVIDENCE_ROWS) for held in set().union(*scored_on.values())}
        tables = {held: (problem.x.take(rows, axis=1), problem.y[rows]) for held, rows in rows_of.items()}

        def note(fit: tuple[frozenset[int], Moments, Members]) -> None:
            training, moments, members = fit
            if training in kept:
                self.fits[training] = moments, members
            for held in scored_on[training]:
                x, y = tables[held]
                self.evidence[Parting(training, held)] = members.predict(x) - y
            advance(1 / len(scored_on))

        list(side_by_side(note, problem.fit_each(layout.cells, scored_on), is_worthwhile=len(problem.x) >= WIDE))

    def score(self, outer: Parting) -> tuple[Fold, Array, Array]:
        """One outer fold, the mean's predictions in it, and the SSE of the search's formulas."""
        moments, members = self.fits[outer.training]
        inner = [self.evidence[each] for each in self.layout.inner[outer] if each in self.evidence]
        rows = self.layout.rows(outer.held)
        x, y = self.problem.x.take(rows, axis=1), self.problem.y[rows]
        if not inner:  # one training row, from which every setting predicts alike
            inner = [np.zeros((len(members.scale), 1))]
        settings, weights = blend.choose(members, np.concatenate(inner, axis=1))
        best = members.take(settings)
        formulas = members.take(members.family == selection.NAME).as_formulas()
        with np.errstate(over="ignore"):
            by_size = np.sum((formulas.predict(x) - y) ** 2, axis=1).reshape(moments.targets, -1)
        by_mean = np.full(len(rows), members.intercept[MEAN])
        training = spaced(self.layout.rows(outer.training), EVIDENCE_ROWS)
        return Fold(rows, training, moments, best, weights, best.predict(x)), by_mean, by_size


def tune(problem: Problem, resamples: Resamples, units: Array) -> Tuned:
    """The outer folds choose for the final model, and each of them has inner folds that choose for it."""
    scored: list[tuple[Fold, Array, Array]] = []
    evidence = []
    with bar("Fitting each family", resamples.repeats) as shown:
        for number in range(1, resamples.repeats + 1):
            repeat = _Repeat(problem, nest(resamples, number, units), shown.update)
            scored += side_by_side(repeat.score, repeat.layout.inner, is_worthwhile=problem.x.size >= MANY_CELLS)
            evidence += [repeat.evidence[outer] for outer in repeat.layout.inner]
    moments, members = repeat.fits[repeat.everything]
    settings, weights = blend.choose(members, np.concatenate(evidence, axis=1))
    folds, by_mean, by_size = zip(*scored)
    return Tuned(moments, members.take(settings), weights, list(folds), list(by_mean), np.array(by_size))
