"""What every notebook starts from: parameters -> table -> design -> split and folds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from r2rmse.data import nhanes, privacy, rescaling
from r2rmse.data.cells import column_name
from r2rmse.data.columns import UNUSED, resolve
from r2rmse.data.copies import copy_groups
from r2rmse.data.encoding import Prepared, prepare, too_few_rows
from r2rmse.data.sources import load
from r2rmse.data.suspects import warnings_about
from r2rmse.errors import InputError, option, require_known
from r2rmse.kernels.arrays import Array, is_constant
from r2rmse.limits import require_within
from r2rmse.parameters import PREPARING, READING, Parameters, validate
from r2rmse.report.text import count, shorten
from r2rmse.stats import folds as draw
from r2rmse.stats.crossval import cross_validate, require_fits, require_pairable

FEWEST_TRAINING_ROWS = 12
FEWEST_TEST_ROWS = 4
FEWEST_EVENTS = 2
LARGEST_RANDOM_FORMULA = 12


def _about_table(parameters: Parameters) -> dict[str, Any]:
    return {} if parameters.file else nhanes.codebook()["tables"][parameters.data]


def target_of(parameters: Parameters) -> str:
    """The target that was given, or that of the named table."""
    target = parameters.target or _about_table(parameters).get("target")
    if target is None:
        raise InputError(f"Name the column to predict with {option('target')}.")
    return target


def unit_of(parameters: Parameters) -> str | None:
    """The target's unit, if it is known."""
    known = {} if parameters.file else nhanes.codebook()["columns"]
    return parameters.unit or known.get(target_of(parameters), {}).get("unit")


@lru_cache(maxsize=1)
def _load(source: str, version: object, **options: Any) -> pd.DataFrame:
    table = load(source, **options)
    return table if table.index.is_unique else table.reset_index(drop=True)


def read(parameters: Parameters) -> pd.DataFrame:
    """The table that the parameters name. A file is read again only if it has changed."""
    file = parameters.file
    version = (file.resolve(), file.stat().st_mtime_ns, file.stat().st_size) if file and file.is_file() else None
    table = _load(
        parameters.data,
        version,
        missing=tuple(parameters.missing),
        decimal=parameters.decimal,
        encoding=parameters.encoding,
        sheet=parameters.sheet,
        delimiter=parameters.delimiter,
        categorical=tuple(parameters.categorical),
    )
    return table.copy(deep=False)


def prepared_for(parameters: Parameters, table: pd.DataFrame, codes: bool) -> Prepared:
    """Apply the parameters that concern columns."""
    options = {name: getattr(parameters, name) for name in PREPARING} | {"target": target_of(parameters)}
    if parameters.columns:
        listed = resolve(parameters.columns, table.columns)
        require_known("column", listed, table.columns)
        others = table.columns.difference([*listed, column_name(options["target"])])
        options["exclude"] = [*parameters.exclude, *others]
    return prepare(table, **options, codes=codes)


def complete_rows(prepared: Prepared) -> pd.DataFrame:
    """The design's rows before they were encoded."""
    return prepared.table if len(prepared.table) == len(prepared.design) else prepared.table.dropna()


def _without_copies(prepared: Prepared) -> Prepared:
    """One of each set of copied rows. The chapters split and sample rows in many ways, and all would leak."""
    copies = copy_groups(complete_rows(prepared), prepared.target)
    if copies is None:
        return prepared
    repeated = prepared.design.index[pd.Index(copies).duplicated()]
    return replace(prepared, table=prepared.table.drop(repeated), design=prepared.design.drop(repeated))


def parameters_in(namespace: Mapping[str, Any]) -> Parameters:
    """The parameters among a notebook's variables."""
    return validate({name: namespace[name] for name in Parameters.model_fields if name in namespace})


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """One table under one set of parameters. Everything is computed when first asked for."""

    parameters: Parameters
    source: pd.DataFrame  #: the table as it was read
    standardize: bool = True

    def vary(self, **changes: Any) -> "Study":
        """The same table under other parameters."""
        if reading := set(changes) & set(READING):
            raise InputError(f"{min(reading)} decides how the table is read. Open a new study to change it.")
        return Study(self.parameters.changed(**changes), self.source, self.standardize)

    def checked(self) -> "Study":
        """Itself, once it is sure that the R chapter's analysis can run."""
        p, n = self.parameters, len(self.design)
        needed = FEWEST_TRAINING_ROWS + FEWEST_TEST_ROWS
        if n < needed and self.copies:
            raise InputError(f"Too few rows: {n} are left once copies count as one, and at least {needed} are needed.")
        if n < needed:
            raise too_few_rows(n, needed, self.prepared.columns)
        training = draw.training_size(n, p.train_share)
        if training < FEWEST_TRAINING_ROWS or n - training < FEWEST_TEST_ROWS:
            raise InputError(
                f"Too few rows: {n:,} split into {training:,} for training and {n - training:,} for testing, and "
                f"at least {FEWEST_TRAINING_ROWS} and {FEWEST_TEST_ROWS} are needed. Change {option('train_share')}."
            )
        draw.require_foldable(training, p.folds, p.repeats)
        require_fits(1, p.repeats, p.folds)
        require_pairable(len(p.formula), p.folds)
        self._require_events()
        if not (self.train[self.features].max() > self.train[self.features].min()).any():
            raise InputError(f"No predictor varies in the training rows. Add one, or change {option('seed')}.")
        if max(map(len, self.prepared.formulas), default=0) > training - -(-training // p.folds) - 2:
            raise InputError("A formula has more terms than the training folds have rows to fit. Shorten it.")
        require_known("column", self.group_by, self.source.columns)
        require_within(len(self.group_by), 2, "subgroup columns", f"Give {option('group_by')} one or two.")
        return self

    def _require_events(self) -> None:
        """Refuse a target that is the same in so many rows that the training set has next to nothing to explain."""
        y, training = self.prepared.design[self.target], self.prepared.design[self.target][self.in_train]
        usual = training.median()
        is_event = ~is_constant(np.minimum(y, usual), np.maximum(y, usual))
        events, in_training = is_event.sum(), is_event[self.in_train].sum()
        if in_training < FEWEST_EVENTS:
            raise InputError(
                f"The target {self.target!r} is {usual:g} in all but {count(events, 'row')}. The book needs at least "
                f"{FEWEST_EVENTS} other values among its training rows, and has {in_training}. Use a longer table or "
                "another target; `r2rmse compare` needs no test set, and can still run."
            )

    @cached_property
    def as_read(self) -> Prepared:
        """The columns in use, before copies are left out or any column is rescaled."""
        return prepared_for(self.parameters, self.source, codes=True)

    @cached_property
    def _powers(self) -> dict[str, int]:
        """The power of ten in which each column of extreme size is counted."""
        return rescaling.exponents(self.as_read.design) | rescaling.exponents(self.as_read.table)

    @cached_property
    def prepared(self) -> Prepared:
        """The columns in use and how each was treated. Dummies are named by code, as in the R chapter."""
        prepared = _without_copies(self.as_read)
        table, design = (rescaling.rescaled(each, self._powers) for each in (prepared.table, prepared.design))
        return replace(prepared, table=table, design=design)

    @property
    def copies(self) -> int:
        """How many rows are left out as exact copies of an earlier one."""
        return len(self.as_read.design) - len(self.prepared.design)

    @property
    def target_scale(self) -> float:
        """How many of the file's units one ``unit`` is: one, unless the target is of extreme size."""
        return 10.0 ** self._powers.get(self.target, 0)

    @property
    def remarks(self) -> list[str]:
        """What was done to the table. Once ``columns`` lists what to use, the rest of the file goes unnamed."""
        left_out = {name: each.note for name, each in self.prepared.columns.items() if each.role == "ignored"}
        if self.parameters.columns:
            said = [f"The run leaves out {count(len(left_out), 'other column')}."] if left_out else []
        else:
            reasons = [f"{name!r} is left out: {note}." for name, note in left_out.items() if note != UNUSED]
            said = [*self.prepared.notes, *reasons]
        if self.copies:
            said.append(
                f"Rows that are exact copies of an earlier one are left out ({self.copies:,} of them), "
                "so that no model is tested on a row that it has seen."
            )
        return said + [f"{name!r} is counted in units of 1e{power}." for name, power in self._powers.items()]

    @property
    def warnings(self) -> list[str]:
        """What would make every result worthless."""
        return warnings_about(complete_rows(self.as_read), self.target)

    @property
    def shows_rows(self) -> bool:
        """Whether a page may show single rows: those of a named table, or a user's on request."""
        return self.parameters.show_rows or not self.parameters.file

    @cached_property
    def rare_levels(self) -> dict[tuple[str, str], str]:
        """A stand-in for each (column, level) of a user's table that has too few rows to be named."""
        if not self.parameters.file:
            return {}
        found = privacy.rare_levels(complete_rows(self.prepared))
        # A formula can also make a category, of numbers. Each of its levels has at least the rows of its dummies.
        categories = self.prepared.table.select_dtypes("category").columns
        rows: dict[tuple[str, str], int] = {}
        for name, feature in self.prepared.features.items():
            for source, level in feature.parts:
                if level is not None and source not in categories:
                    in_dummy = int(np.count_nonzero(self.prepared.design[name]))
                    rows[source, level] = max(rows.get((source, level), 0), in_dummy)
        return found | {part: "a rare value" for part in rows if rows[part] < privacy.FEWEST_SHOWN}

    def is_rare(self, column: pd.Series) -> bool:
        """Whether a feature of a user's table singles out so few rows that its coefficient would describe them."""
        others = len(column) - column.value_counts().max()
        return bool(self.parameters.file) and others < privacy.FEWEST_SHOWN

    @cached_property
    def design(self) -> pd.DataFrame:
        """The complete rows as numbers."""
        return self.prepared.standardized() if self.standardize else self.prepared.design

    @property
    def target(self) -> str:
        """The name of the column to predict."""
        return self.prepared.target

    @property
    def features(self) -> list[str]:
        """The design's other columns."""
        return list(self.prepared.features)

    @cached_property
    def sd(self) -> float:
        """The target's standard deviation: what one standardised unit of error is worth."""
        return float(self.prepared.design[self.target].std())

    @cached_property
    def in_train(self) -> Array:
        """True for the design's training rows."""
        return draw.initial_split(len(self.design), self.parameters.train_share, self.parameters.seed)

    @cached_property
    def train(self) -> pd.DataFrame:
        """The training rows."""
        return self.design[self.in_train]

    @cached_property
    def test(self) -> pd.DataFrame:
        """The test rows."""
        return self.design[~self.in_train]

    @cached_property
    def fold_labels(self) -> Array:
        """The fold of each training row in each repeat."""
        p = self.parameters
        return draw.repeated_folds(len(self.train), p.folds, p.repeats, p.seed)

    @property
    def shown_split(self) -> tuple[int, int]:
        """The repeat and the fold that the book examines closely."""
        p = self.parameters
        return min(p.show_repeat, p.repeats), min(p.show_fold, p.folds)

    def parts(self, repeat: int, fold: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One split's analysis rows and its assessment rows."""
        held = self.fold_labels[repeat - 1] == fold
        return self.train[~held], self.train[held]

    @property
    def largest_formula(self) -> int:
        """The most terms in a random formula: one per fold, if features and rows allow."""
        analysis = len(self.train) - -(-len(self.train) // self.parameters.folds)
        return min(self.parameters.folds, len(self.features), analysis - 3, LARGEST_RANDOM_FORMULA)

    def random_formulas(self, count: int) -> list[list[str]]:
        """Distinct formulas of 1, 2, ... terms. More of them leave the first ones unchanged."""
        rng = draw.stream(self.parameters.seed, "formulas")
        return draw.random_formulas(self.features, count, self.largest_formula, rng)

    @cached_property
    def formulas(self) -> list[list[str]]:
        """The formulas that were given, or else one random formula for each fold, up to twelve."""
        return self.prepared.formulas or self.random_formulas(min(self.parameters.folds, LARGEST_RANDOM_FORMULA))

    @cached_property
    def example_formula(self) -> list[str]:
        """The formula of four terms, or the nearest to that."""
        return min(self.formulas, key=lambda terms: (not terms, abs(len(terms) - 4)))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The R chapter's fits: formula k on fold k of every repeat."""
        return cross_validate(self.train, self.target, self.formulas, self.fold_labels, pairing="by_fold")

    @cached_property
    def group_by(self) -> list[str]:
        """The columns that define subgroups: as given, or else the two simplest predictors."""
        p, table = self.parameters, self.prepared.table.drop(columns=self.target)
        if p.group_by:
            return resolve(p.group_by, self.source.columns)
        usual = [name for name in _about_table(p).get("group_by", []) if name in table]
        distinct = table.nunique()
        balance = {name: table[name].value_counts(normalize=True).max() for name in distinct.index[distinct > 1]}
        return usual or sorted(balance, key=lambda name: (balance[name] > 0.9, min(distinct[name], 5)))[:2]

    def subgroups(self) -> pd.Series:
        """A label for each test row. Numbers are cut at their median, and small groups are pooled."""
        labels = []
        for name in self.group_by:
            column = self.source[name].loc[self.test.index]
            if column.nunique() > 4 and column.dtype.kind in "fiuM":
                text = pd.Series(np.where(column > column.median(), "high", "low"), column.index)
            else:
                text = column.astype("str").str.removesuffix(".0")
                text = text.where(text.isin(text.value_counts().index[: 4 if text.nunique() < 5 else 2]), "other")
            labels.append(f"{self.label(name)}: " + text.where(column.notna(), "missing"))
        return privacy.pool_small(labels[0].str.cat(labels[1:], sep="\n") if labels[1:] else labels[0])

    def entry(self, column: str) -> dict[str, Any]:
        """What the codebook says of a column; nothing for a user's file."""
        return {} if self.parameters.file else nhanes.codebook()["columns"].get(column, {})

    def label(self, name: str) -> str:
        """A column or feature in words."""
        feature = self.prepared.features.get(name)
        parts = feature.parts if feature else [(name, None)]
        words = []
        for column, level in parts:
            label = self.entry(column).get("label", column)
            words.append(label if level is None else f"{label}: {self.rare_levels.get((column, level), level)}")
        return " × ".join(words)

    def describe(self, terms: Iterable[str], most: int = 12) -> str:
        """A formula in words."""
        labels = [self.label(term) for term in terms]
        return " + ".join(labels[:most]) + f" + {len(labels) - most} more" * (len(labels) > most) or "mean only"

    @property
    def outcome(self) -> str:
        """The target in words."""
        return self.label(self.target)

    @property
    def unit(self) -> str:
        """The target's own unit."""
        unit = unit_of(self.parameters) or f"units of {self.outcome}"
        return f"× 1e{self._powers[self.target]} {unit}" if self.target in self._powers else unit

    def measured(self, what: str) -> str:
        """An axis label for an error in the target's own unit."""
        return f"{what} ({shorten(self.unit, 24)})"

    @property
    def about(self) -> str:
        """Where the table comes from. Only the name of a user's file is given, never its folder."""
        file = self.parameters.file
        return f"The table is {file.name}." if file else _about_table(self.parameters)["about"]


def open_study(namespace: Mapping[str, Any] | Parameters, standardize: bool = True) -> Study:
    """Validate the parameters among a notebook's ``globals()``, and read the table that they name.

    >>> study = open_study({"repeats": 2})
    >>> len(study.train), len(study.features), study.fold_labels.shape
    (2537, 28, (2, 2537))
    """
    parameters = namespace if isinstance(namespace, Parameters) else parameters_in(namespace)
    target_of(parameters)
    return Study(parameters, read(parameters), standardize).checked()
