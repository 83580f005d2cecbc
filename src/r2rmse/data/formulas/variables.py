"""A variable, in R's word, is one side of an interaction: a column, or an expression in columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from r2rmse.data.formulas import allowed
from r2rmse.data.formulas.bases import CUBIC
from r2rmse.data.formulas.expressions import Applied, Expression, walk, written
from r2rmse.data.formulas.names import Source, whole
from r2rmse.data.formulas.syntax import COMPARISONS, Constant
from r2rmse.errors import InputError


@dataclass(frozen=True)
class Variable:
    """Two variables are the same if they are spelt the same."""

    spelling: str  #: as it would be written in a formula, with dummies by number
    expression: Expression = field(compare=False)

    def label(self, codes: bool) -> str:
        """The name of the column or dummy, or else the expression. With ``codes``, dummies go by number."""
        if isinstance(self.expression, Source):
            return self.expression.by_number if codes else self.expression.by_level
        return written(self.expression, by_number=codes)

    @property
    def function(self) -> str | None:
        """The outermost function."""
        return self.expression.function if isinstance(self.expression, Applied) else None

    @property
    def arguments(self) -> dict[str, Expression]:
        """The arguments of the outermost function."""
        return self.expression.arguments if isinstance(self.expression, Applied) else {}

    @property
    def sources(self) -> list[Source]:
        """The columns and dummies that it reads."""
        return [each for each in walk(self.expression) if isinstance(each, Source)]

    @property
    def factor_of(self) -> str | None:
        """The column, if the variable is ``factor(column)``."""
        inside = self.arguments["x"] if self.function in allowed.AS_FACTOR else None
        return inside.column if isinstance(inside, Source) and inside.level is None else None

    @property
    def is_raw(self) -> bool:
        """Whether it is a polynomial in plain powers."""
        return bool(self._setting("raw", False))

    @property
    def width(self) -> int:
        """How many columns it makes, unless it is a category."""
        if self.function == "poly":
            return int(self._setting("degree", 1))
        if self.function not in allowed.BASES:
            return 1
        degree = self._setting("degree", CUBIC) if self.function == "bs" else 1
        without_knots = int(degree + self._setting("intercept", False))
        knots = self.arguments.get("knots")
        if isinstance(knots, Applied):
            return without_knots + len(knots.arguments)
        df = int(self._setting("df", without_knots))
        if df < without_knots:
            raise InputError(f"The df of {self.spelling} must be at least {without_knots}.")
        return df

    @property
    def compared(self) -> list[tuple[str, object]]:
        """Each column that meets a constant in a comparison, with that constant."""
        pairs: list[tuple[str, object]] = []
        for each in walk(self.expression):
            if isinstance(each, Applied) and each.function in (*COMPARISONS, "%in%"):
                columns = [side.column for side in each.arguments.values() if isinstance(side, Source)]
                values = [inner.value for inner in walk(each) if isinstance(inner, Constant)]
                pairs += [(column, value) for column in columns for value in values]
        return pairs

    def _setting(self, parameter: str, default: float) -> Any:
        given = self.arguments.get(parameter)
        return given.value if isinstance(given, Constant) else default


#: The variables that are multiplied together, in the order written.
Term = tuple[Variable, ...]


def variable_for(expression: Expression) -> Variable:
    """An expression as one side of an interaction."""
    return Variable(written(expression, by_number=True), expression)


def plain(column: str) -> Term:
    """The term that is just one column."""
    return (variable_for(whole(column)),)


def variables_in(models: Iterable[Iterable[Term]]) -> set[Variable]:
    """Every variable of some formulas."""
    return {variable for terms in models for term in terms for variable in term}
