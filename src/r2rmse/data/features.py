"""From the terms of formulas to named numeric columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from math import prod
from typing import Literal

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data.columns import as_factor, is_number
from r2rmse.data.formulas import Term, Variable, quoted, variables_in
from r2rmse.data.formulas.allowed import AS_FACTOR
from r2rmse.data.formulas.expressions import is_logical
from r2rmse.data.formulas.margins import Margins
from r2rmse.data.formulas.names import Source
from r2rmse.data.formulas.operations import State
from r2rmse.data.gaps import MISSING, filled
from r2rmse.data.levels import level_name
from r2rmse.errors import InputError, option
from r2rmse.kernels.arrays import Array

#: A column or an expression, and a level if it is a dummy.
Part = tuple[str, str | None]
#: A design past the limit is counted this far, so that the message can give its size.
MOST_COUNTED = 20 * limits.FEATURES


@dataclass
class Learnt:
    """What encoding takes from the first rows that it sees, and then holds to."""

    fills: dict[str, float | str] = field(default_factory=dict)  #: what stands in for each column's gaps
    levels: dict[str, list[str]] = field(default_factory=dict)
    states: dict[tuple[Variable, bool], list[State]] = field(default_factory=dict)  #: centres, knots and the like


class Columns:
    """The variables of some ``rows`` as numbers. Each is worked out once."""

    def __init__(self, rows: pd.DataFrame, learnt: Learnt) -> None:
        self.with_gaps = rows
        self.rows = filled(rows, learnt.fills) if learnt.fills else rows
        self.named = dict(self.rows.items())  # pandas makes a new Series at each look-up
        self.learnt = learnt
        self._positions: dict[str, Array] = {}
        self._computed: dict[tuple[Variable, bool], list[Array]] = {}

    def positions(self, name: str) -> Array:
        """The position of each row's level. A level that was not learnt has -1, and so no dummy."""
        if name not in self._positions:
            column = self.named[name]
            if name in self.learnt.levels:
                found, values = pd.factorize(column, use_na_sentinel=False)
                known = pd.Index(self.learnt.levels[name], dtype=object)
                self._positions[name] = known.get_indexer([level_name(value) for value in values])[found]
            else:
                factor = as_factor(column).cat
                self.learnt.levels[name] = factor.categories.tolist()
                self._positions[name] = factor.codes.to_numpy()
        return self._positions[name]

    def computed(self, variable: Variable, shiftable: bool = False) -> list[Array]:
        """The columns of an expression."""
        from r2rmse.data.formulas.spec import compute  # plain columns need not wait for formulaic to load

        key = variable, shiftable
        if key not in self._computed:
            self._computed[key], states = compute(variable, self.rows, shiftable, self.learnt.states.get(key))
            self.learnt.states.setdefault(key, states)
        return self._computed[key]


@dataclass(frozen=True)
class Lookup:
    """Where one column of numbers comes from. It is plain data, so that it can be saved."""

    kind: Literal["number", "gap", "level", "expression", "expression level"]
    of: str | Variable  #: a column for the first three kinds, and a variable for the others
    position: int = 0  #: of the level, or among the expression's columns
    shiftable: bool = False

    @property
    def columns(self) -> list[str]:
        """The table's columns that it reads."""
        return [self.of] if isinstance(self.of, str) else [source.column for source in self.of.sources]

    @property
    def is_of_factor(self) -> bool:
        """Whether it is the dummy of a level, as opposed to a number or a comparison."""
        return self.of.function in AS_FACTOR if isinstance(self.of, Variable) else self.kind == "level"

    def values(self, columns: Columns) -> Array:
        """For each of some rows."""
        if isinstance(self.of, Variable):
            if self.kind == "expression":
                return columns.computed(self.of, self.shiftable)[self.position]
            return columns.computed(self.of)[0] == self.position
        if self.kind == "level":
            return columns.positions(self.of) == self.position
        if self.kind == "gap":
            return columns.with_gaps[self.of].isna().to_numpy()
        return columns.named[self.of].to_numpy()


@dataclass(frozen=True)
class _Piece:
    """One column of one variable. Its values wait until the design is known to be small enough."""

    name: str
    part: Part
    identity: tuple[object, ...]  #: names cannot tell the term log(a) from a column that is called log(a)
    lookup: Lookup


@dataclass(frozen=True)
class Feature:
    """One design column: the product of ``lookups``. It belongs to the term ``predictor``."""

    predictor: str
    parts: tuple[Part, ...]
    lookups: tuple[Lookup, ...] = field(compare=False, repr=False)
    is_flag: bool = False  #: whether it marks the rows in which the number ``predictor`` was filled

    @property
    def columns(self) -> set[str]:
        """The table's columns that it reads."""
        return {name for lookup in self.lookups for name in lookup.columns}

    @property
    def is_dummy(self) -> bool:
        """Whether it holds only zeros and ones by construction."""
        return all(level is not None for _, level in self.parts)


def _require_size(features: int, rows: int) -> None:
    remedy = f"Leave out columns with many levels ({option('exclude')}), or cross fewer terms."
    limits.require_within(features, limits.FEATURES, "features", remedy)
    limits.require_within(features * rows, limits.CELLS, "rows × features", "Use fewer rows or columns.")


def evaluate(features: dict[str, Feature], columns: Columns, target: str | None) -> pd.DataFrame:
    """The features of some rows, and then their target if one is named."""
    rows = columns.rows
    names = list(features) if target is None else [*features, target]
    values = np.empty((len(names), len(rows)))
    for line, (name, feature) in zip(values, features.items()):
        with np.errstate(all="ignore"):
            line[:] = reduce(np.multiply, (lookup.values(columns) for lookup in feature.lookups))
        if len(feature.lookups) > 1 and not np.isfinite(line).all():
            raise InputError(f"The product {name} is too large to hold. Rescale its columns.")
    if target is not None:
        values[-1] = rows[target]
    return pd.DataFrame(values.T, rows.index, names, copy=False)


class Encoder:
    """Finds the features that terms call for. With ``codes``, a dummy is named by its level's number."""

    def __init__(self, columns: Columns, codes: bool) -> None:
        self.columns = columns
        self.rows = columns.rows
        self.codes = codes
        self._pieces: dict[tuple[Variable, bool], list[_Piece]] = {}

    def _dummy(self, name: str, spelling: str, level: str, number: int, lookup: Lookup) -> _Piece:
        ending = number + 1 if self.codes else level
        return _Piece(f"{name}.{ending}", (name, level), (spelling, level), lookup)

    def _dummies_of_column(self, name: str, only: str | None = None) -> list[_Piece]:
        """The dummy of each level that occurs, or of ``only`` one."""
        positions = self.columns.positions(name)
        levels = self.columns.learnt.levels[name]
        wanted = np.flatnonzero(np.bincount(positions)).tolist() if only is None else [levels.index(only)]
        return [self._dummy(name, quoted(name), levels[i], i, Lookup("level", name, i)) for i in wanted]

    def _dummies_of_expression(self, variable: Variable) -> list[_Piece]:
        levels = ["FALSE", "TRUE"]
        if variable.function in AS_FACTOR:
            self.columns.computed(variable)
            levels = [
                level for state in self.columns.learnt.states[variable, False] for level in state.get("levels", [])
            ]
        name = variable.label(self.codes)
        return [
            self._dummy(name, variable.spelling, level, i, Lookup("expression level", variable, i))
            for i, level in enumerate(levels)
        ]

    def _numbers_of_expression(self, variable: Variable, shiftable: bool) -> list[_Piece]:
        label, width = variable.label(self.codes), variable.width
        names = [label] if width == 1 else [f"{label}.{i + 1}" for i in range(width)]
        return [
            _Piece(name, (name, None), (variable.spelling, i, shiftable), Lookup("expression", variable, i, shiftable))
            for i, name in enumerate(names)
        ]

    def _is_category(self, variable: Variable) -> bool:
        expression = variable.expression
        if isinstance(expression, Source):
            return expression.level is None and not is_number(self.columns.named[expression.column])
        return variable.function in AS_FACTOR or is_logical(expression, self.rows)

    def _all_pieces(self, variable: Variable, shiftable: bool) -> list[_Piece]:
        """Every column of a variable, a category's first level included."""
        source = variable.expression
        if isinstance(source, Source) and source.level is None and is_number(self.columns.named[source.column]):
            name = source.column
            return [_Piece(name, (name, None), (variable.spelling,), Lookup("number", name))]
        if isinstance(source, Source):
            return self._dummies_of_column(source.column, only=source.level)
        if variable.factor_of:
            return self._dummies_of_column(variable.factor_of)
        if self._is_category(variable):
            return self._dummies_of_expression(variable)
        return self._numbers_of_expression(variable, shiftable)

    def _side(self, variable: Variable, term: Term, margins: Margins) -> list[_Piece]:
        """The columns that a variable brings to one term."""
        shiftable = variable.is_raw and margins.is_complete(term, variable)
        if (variable, shiftable) not in self._pieces:
            self._pieces[variable, shiftable] = self._all_pieces(variable, shiftable)
        pieces = self._pieces[variable, shiftable]
        if not (self._is_category(variable) and margins.drops_first_level(term, variable)):
            return pieces
        if not margins.is_present(term, variable):
            self._require_unordered(variable, term)
        return pieces[1:]

    def _require_unordered(self, variable: Variable, term: Term) -> None:
        """R codes an ordered factor by polynomials, which fit as dummies do only beside the margin."""
        name = variable.expression.column if isinstance(variable.expression, Source) else variable.factor_of
        if name and not is_number(self.rows[name]) and self.rows[name].cat.ordered:
            margin = ":".join(other.label(codes=False) for other in term if other != variable)
            raise InputError(f"Column {name!r} is an ordered factor. To cross it with {margin!r}, add that as a term.")

    def _expand(self, terms: Sequence[Term]) -> Iterator[tuple[Feature, tuple[_Piece, ...]]]:
        margins = Margins(terms)
        for term in terms:
            predictor = ":".join(variable.label(self.codes) for variable in term)
            sides = [self._side(variable, term, margins) for variable in term]
            _require_size(min(prod(map(len, sides)), 10**18), len(self.rows))
            for pieces in product(*sides):
                parts = tuple(piece.part for piece in pieces)
                yield Feature(predictor, parts, tuple(piece.lookup for piece in pieces)), pieces
            yield from self._flags(term)

    def _flags(self, term: Term) -> Iterator[tuple[Feature, tuple[_Piece, ...]]]:
        """The flag of each number in a term whose gaps were filled."""
        for name in dict.fromkeys(source.column for variable in term for source in variable.sources):
            if isinstance(self.columns.learnt.fills.get(name), float):
                piece = _Piece(f"{name}.{MISSING}", (name, MISSING), ("flag", name, None, None), Lookup("gap", name))
                yield Feature(name, (piece.part,), (piece.lookup,), is_flag=True), (piece,)

    def features(self, models: Sequence[Sequence[Term]]) -> tuple[dict[str, Feature], list[list[str]]]:
        """The columns that any model needs, by name; and the names in each model."""
        variables = variables_in(models)
        _require_size(sum(variable.width for variable in variables if variable.function), len(self.rows))
        names: dict[frozenset[object], str] = {}
        features: dict[str, Feature] = {}
        formulas = []
        for terms in models:
            formula = []
            for feature, pieces in self._expand(terms):
                identity = frozenset(piece.identity for piece in pieces)
                if identity not in names:
                    name = ":".join(piece.name for piece in pieces)
                    # A dummy x.2 gives way to a real column of that name.
                    while name in features or (name in self.rows and identity != {(quoted(name),)}):
                        name += "_"
                    names[identity], features[name] = name, feature
                if len(features) > MOST_COUNTED:
                    _require_size(len(features), len(self.rows))
                formula.append(names[identity])
            formulas.append(list(dict.fromkeys(formula)))
        _require_size(len(features), len(self.rows))
        return features, formulas
