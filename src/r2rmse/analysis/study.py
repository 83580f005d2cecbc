"""The R chapter's experiment on one table: its test set, folds, formulas and scores."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import batched, chain
from typing import Any

import numpy as np
import pandas as pd

from r2rmse.analysis.recommendation import MOST_FOLDS
from r2rmse.analysis.shelf import Shelf
from r2rmse.analysis.splitting import Split, require_folds, split_table
from r2rmse.data import rescaling
from r2rmse.data.encoding import Prepared
from r2rmse.data.formulas import scale_of
from r2rmse.data.identifiers import plain_names
from r2rmse.data.recipe import Recipe
from r2rmse.data.requested import unit_of
from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.stepwise import terms_that_fit
from r2rmse.parameters import PREPARING, READING, Parameters
from r2rmse.stats.crossval import cross_validate
from r2rmse.stats.folds import random_formulas, stream
from r2rmse.stats.splits.scheme import Scheme

LARGEST_RANDOM_FORMULA = 12
#: statsmodels reads a sum by recursion, and runs out of stack on a long one unless it comes in brackets.
LONGEST_SUM = 50


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """One table under one set of parameters. Everything is computed when first asked for."""

    parameters: Parameters
    source: pd.DataFrame  #: the table as it was read
    standardize: bool = True
    shelf: Shelf = field(default_factory=Shelf)  #: shared by studies that encode one table in one way

    def vary(self, **changes: Any) -> Study:
        """The same table under other parameters. It is encoded again only if one of them bears on that."""
        if reading := set(changes) & set(READING):
            raise InputError(f"{min(reading)} decides how the table is read. Open a new study to change it.")
        parameters = self.parameters.changed(**changes)
        if not set(changes).isdisjoint(PREPARING):
            return Study(parameters, self.source, self.standardize)
        other = Study(parameters, self.source, self.standardize, self.shelf)
        the_same = {"_taken_in", "prepared"}
        if set(changes).isdisjoint({"seed", "train_share"}):
            the_same |= {"in_train", "train", "test"}
        vars(other).update({name: vars(self)[name] for name in the_same & vars(self).keys()})
        return other

    def for_compare(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The design's rows before they were encoded, and the options with which `compare` treats them alike."""
        p, prepared = self.parameters, self.prepared
        stand_in = pd.DataFrame(self.split.stand_in(prepared), prepared.table.index)
        table = pd.concat([prepared.table, stand_in], axis=1)
        options = {
            "include": self.recipe.predictors,
            "missing": p.missing,
            "gaps": "keep",  # any rows that are to be dropped have gone
            "unit": None if self.target in self.powers else unit_of(p),
            "seed": p.seed,
            "folds": min(p.folds, MOST_FOLDS),
            "margin": p.margin,
        }
        return table[prepared.kept], options | self.split.settings

    def _take_in(self) -> tuple[Prepared, Split]:
        prepared, split = split_table(self.parameters, self.source, codes=True)
        if any(scale_of(text) != "own" for text in self.parameters.formula):
            raise InputError(
                "The chapters set adjusted R² beside RMSE, and adjusted R² cannot judge a formula for the log or the "
                "root of the target. Use `r2rmse compare`, or make that a column and name it as the target."
            )
        return replace(prepared, table=prepared.sharing(prepared.table)), split

    @cached_property
    def _taken_in(self) -> tuple[Prepared, Split]:
        """This study's own copy. That of a frame costs nothing until it is altered."""
        prepared, split = self.shelf.get("intake", None, self._take_in)
        frames = {id(frame): frame.copy(deep=False) for frame in (prepared.table, prepared.design)}
        return deepcopy((prepared, split), memo=frames)

    @property
    def as_read(self) -> Prepared:
        """The columns in use, before any is rescaled."""
        return self._taken_in[0]

    @property
    def split(self) -> Split:
        """How the design's rows are parted."""
        return self._taken_in[1]

    @cached_property
    def powers(self) -> dict[str, int]:
        """The power of ten in which each column of extreme size is counted."""
        design, table = self.as_read.design, self.as_read.table
        return dict(self.shelf.get("powers", None, lambda: rescaling.exponents(design) | rescaling.exponents(table)))

    @cached_property
    def prepared(self) -> Prepared:
        """The columns in use and how each was treated. Dummies are named by code, as in the R chapter."""
        prepared = self.as_read
        table = rescaling.rescaled(prepared.table, self.powers)
        return replace(prepared, table=table, design=rescaling.rescaled(prepared.design, self.powers))

    @property
    def design(self) -> pd.DataFrame:
        """The rows in use, as numbers. A standardised copy is made afresh each time, since it is seldom needed."""
        return self.prepared.standardized() if self.standardize else self.prepared.design

    @property
    def recipe(self) -> Recipe:
        """How the design was made."""
        return self.prepared.recipe

    @property
    def target(self) -> str:
        """The name of the column to predict."""
        return self.recipe.target

    @property
    def features(self) -> list[str]:
        """The design's other columns."""
        return list(self.recipe.features)

    @cached_property
    def sd(self) -> float:
        """The target's standard deviation: what one standardised unit of error is worth."""
        return float(self.prepared.design[self.target].std())

    @cached_property
    def in_train(self) -> Array:
        """True for the design's training rows."""
        return self.split.scheme.in_training(self.parameters.train_share, self.parameters.seed)

    def part(self, wanted: Array, features: Iterable[str]) -> pd.DataFrame:
        """Some features and the target, in the ``wanted`` rows of the design. No more than that is copied."""
        return self.prepared.part(wanted, [*dict.fromkeys(features), self.target], self.standardize)

    @cached_property
    def train(self) -> pd.DataFrame:
        """The training rows."""
        return self.part(self.in_train, self.features)

    @cached_property
    def test(self) -> pd.DataFrame:
        """The test rows."""
        return self.part(~self.in_train, self.features)

    @cached_property
    def train_scheme(self) -> Scheme:
        """How the training rows may be parted."""
        return self.split.scheme.take(np.flatnonzero(self.in_train))

    @property
    def test_clusters(self) -> Array:
        """What an interval counts in the test set: its rows, its groups, or stretches of its time."""
        return self.split.scheme.take(np.flatnonzero(~self.in_train)).clusters

    @property
    def _dealing(self) -> tuple[int, float, int]:
        """The parameters that decide the folds."""
        return self.parameters.seed, self.parameters.train_share, self.parameters.folds

    def _dealt_already(self, repeats: int) -> Resamples | None:
        dealt = self.shelf.find("folds", self._dealing)
        return dealt.first(repeats) if dealt is not None and repeats <= dealt.repeats else None

    def deal(self, repeats: int) -> Resamples:
        """The folds of the training rows in the first few repeats."""
        if dealt := self._dealt_already(repeats):
            return dealt
        require_folds(self.split, self.train_scheme, self.parameters.folds, " in the training set")
        dealt = self.train_scheme.resamples(self.parameters.folds, repeats, stream(self.parameters.seed, "folds"))
        dealt.labels.flags.writeable = False
        return dealt

    def _deal_all(self) -> Resamples:
        """On a long table the folds are as large as the design, so any others make way for them."""
        if not self._dealt_already(self.parameters.repeats):
            self.shelf.clear("folds")
        return self.deal(self.parameters.repeats)

    @property
    def resamples(self) -> Resamples:
        """The folds of every repeat."""
        dealt = self._deal_all()
        self.shelf.get("folds", self._dealing, lambda: dealt)  # to keep them
        return dealt

    @property
    def shown_split(self) -> tuple[int, int]:
        """The repeat and the fold that the book examines closely."""
        p = self.parameters
        return min(p.show_repeat, p.repeats), min(p.show_fold, p.folds)

    def parts(self, repeat: int, fold: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One split's analysis rows and its assessment rows."""
        dealt = self.deal(repeat)
        return self.train[dealt.analysis(repeat, fold)], self.train[dealt.assessment(repeat, fold)]

    @cached_property
    def fewest_rows(self) -> int:
        """The size of the smallest analysis set in the first repeat."""
        return int(self.deal(1).training_rows.min())

    @property
    def largest_formula(self) -> int:
        """The most terms in a random formula: one per fold, if features and rows allow."""
        room = terms_that_fit(self.fewest_rows - 3, len(self.recipe.flags))
        return min(self.parameters.folds, len(self.recipe.terms), room, LARGEST_RANDOM_FORMULA)

    def random_formulas(self, count: int) -> list[list[str]]:
        """Distinct formulas of 1, 2, ... terms. More of them leave the first ones unchanged."""
        drawn = random_formulas(
            self.recipe.terms, count, self.largest_formula, stream(self.parameters.seed, "formulas")
        )
        return [self.recipe.with_flags(terms) for terms in drawn]

    @cached_property
    def formulas(self) -> list[list[str]]:
        """The formulas that were given, or else one random formula for each fold, up to twelve."""
        return self.recipe.formulas or self.random_formulas(min(self.parameters.folds, LARGEST_RANDOM_FORMULA))

    @cached_property
    def example_formula(self) -> list[str]:
        """The formula of four terms, or the nearest to that."""
        return min(self.formulas, key=lambda terms: (not terms, abs(len(terms) - 4)))

    @cached_property
    def _plain(self) -> dict[str, str]:
        return plain_names(self.prepared.design.columns)

    def plain_names(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows of the design, with column names that a statsmodels formula can hold."""
        return rows.rename(columns=self._plain)

    def formula_for(self, terms: Sequence[str]) -> str:
        """The statsmodels formula of some features, for rows that went through `plain_names`."""
        names = [self._plain[term] for term in terms]
        if len(names) > LONGEST_SUM:
            names = [f"({' + '.join(batch)})" for batch in batched(names, LONGEST_SUM, strict=False)]
        right = " + ".join(names) or "1"
        return f"{self._plain[self.target]} ~ {right}"

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The R chapter's fits: formula k on fold k of every repeat."""

        def score() -> pd.DataFrame:
            train = self.part(self.in_train, chain(*self.formulas))
            return cross_validate(train, self.target, self.formulas, self._deal_all(), pairing="by_fold")

        return self.shelf.table("scores", (self._dealing, self.parameters.repeats, self.standardize), score)
