"""From the terms of formulas to named numeric columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import product
from math import prod
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data.columns import as_factor, is_number
from r2rmse.data.formulas import Term, Variable, quoted
from r2rmse.data.formulas.allowed import AS_FACTOR
from r2rmse.data.formulas.expressions import is_logical
from r2rmse.data.formulas.margins import Margins
from r2rmse.data.formulas.names import Source
from r2rmse.errors import InputError, option
from r2rmse.kernels.arrays import Array

if TYPE_CHECKING:
    from r2rmse.data.formulas.spec import Computed

#: A column or an expression, and a level if it is a dummy.
Part = tuple[str, str | None]
#: A design past the limit is counted this far, so that the message can give its size.
MOST_COUNTED = 20 * limits.FEATURES


@dataclass(frozen=True)
class Feature:
    """One design column: the product of ``parts``. It belongs to the term ``predictor``."""

    predictor: str
    parts: tuple[Part, ...]

    @property
    def is_dummy(self) -> bool:
        """Whether it holds only zeros and ones by construction."""
        return all(level is not None for _, level in self.parts)


@dataclass(frozen=True)
class _Piece:
    """One column of one variable. Its values wait until the design is known to be small enough."""

    name: str
    part: Part
    identity: tuple[object, ...]  #: names cannot tell the term log(a) from a column that is called log(a)
    values: Callable[[], Array]


def _require_size(features: int, rows: int) -> None:
    remedy = f"Leave out columns with many levels ({option('exclude')}), or cross fewer terms."
    limits.require_within(features, limits.FEATURES, "features", remedy)
    limits.require_within(features * rows, limits.CELLS, "rows × features", "Use fewer rows or columns.")


def _multiplied(pieces: Sequence[_Piece], name: str) -> Array:
    with np.errstate(all="ignore"):
        values = reduce(np.multiply, (piece.values() for piece in pieces))
    if len(pieces) > 1 and not np.isfinite(values).all():
        raise InputError(f"The product {name} is too large to hold. Rescale its columns.")
    return values


class Encoder:
    """Encodes terms on one set of complete ``rows``. With ``codes``, a dummy is named by its level's number."""

    def __init__(self, rows: pd.DataFrame, codes: bool) -> None:
        self.rows = rows
        self.codes = codes
        self.computed: dict[tuple[Variable, bool], Computed] = {}
        self._pieces: dict[tuple[Variable, bool], list[_Piece]] = {}

    def _compute(self, variable: Variable, shiftable: bool = False) -> "Computed":
        from r2rmse.data.formulas.spec import compute  # plain columns need not wait for formulaic to load

        if (variable, shiftable) not in self.computed:
            self.computed[variable, shiftable] = compute(variable, self.rows, shiftable)
        return self.computed[variable, shiftable]

    def _dummy(self, name: str, spelling: str, level: str, number: int, values: Callable[[], Array]) -> _Piece:
        return _Piece(f"{name}.{number + 1 if self.codes else level}", (name, level), (spelling, level), values)

    def _dummies_of_column(self, name: str, only: str | None = None) -> list[_Piece]:
        """The dummy of each level that occurs, or of ``only`` one."""
        column = as_factor(self.rows[name]).cat
        numbers, levels = column.codes.to_numpy(), column.categories.tolist()
        wanted = np.flatnonzero(np.bincount(numbers)).tolist() if only is None else [levels.index(only)]
        return [self._dummy(name, quoted(name), levels[i], i, partial(np.equal, numbers, i)) for i in wanted]

    def _dummies_of_expression(self, variable: Variable) -> list[_Piece]:
        def is_level(number: int) -> Array:
            return self._compute(variable).columns[0] == number

        levels = self._compute(variable).levels if variable.function in AS_FACTOR else ["FALSE", "TRUE"]
        name = variable.label(self.codes)
        return [self._dummy(name, variable.spelling, level, i, partial(is_level, i)) for i, level in enumerate(levels)]

    def _numbers_of_expression(self, variable: Variable, shiftable: bool) -> list[_Piece]:
        def column(number: int) -> Array:
            return self._compute(variable, shiftable).columns[number]

        label, width = variable.label(self.codes), variable.width
        names = [label] if width == 1 else [f"{label}.{i + 1}" for i in range(width)]
        return [
            _Piece(name, (name, None), (variable.spelling, i, shiftable), partial(column, i))
            for i, name in enumerate(names)
        ]

    def _is_category(self, variable: Variable) -> bool:
        expression = variable.expression
        if isinstance(expression, Source):
            return expression.level is None and not is_number(self.rows[expression.column])
        return variable.function in AS_FACTOR or is_logical(expression, self.rows)

    def _all_pieces(self, variable: Variable, shiftable: bool) -> list[_Piece]:
        """Every column of a variable, a category's first level included."""
        source = variable.expression
        if isinstance(source, Source) and source.level is None and is_number(self.rows[source.column]):
            name = source.column
            return [_Piece(name, (name, None), (variable.spelling,), self.rows[name].to_numpy)]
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
                yield Feature(predictor, tuple(piece.part for piece in pieces)), pieces

    def design(
        self, models: Sequence[Sequence[Term]], target: str
    ) -> tuple[pd.DataFrame, dict[str, Feature], list[list[str]]]:
        """The columns that any model needs, then the target; what each column is; each model's columns."""
        variables = {variable for terms in models for term in terms for variable in term}
        _require_size(sum(variable.width for variable in variables if variable.function), len(self.rows))
        names: dict[frozenset[object], str] = {}
        features, sources, formulas = {}, [], []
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
                    sources.append(pieces)
                if len(features) > MOST_COUNTED:
                    _require_size(len(features), len(self.rows))
                formula.append(names[identity])
            formulas.append(list(dict.fromkeys(formula)))
        _require_size(len(features), len(self.rows))
        values = np.empty((len(features) + 1, len(self.rows)))
        for row, name, pieces in zip(values, features, sources):
            row[:] = _multiplied(pieces, name)
        values[-1] = self.rows[target]
        return pd.DataFrame(values.T, self.rows.index, [*features, target], copy=False), features, formulas
