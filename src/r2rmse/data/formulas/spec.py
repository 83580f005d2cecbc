"""Work out a variable with a formulaic model spec, which keeps what was learnt: centres, knots, levels.

formulaic evaluates Python. The code that it is given is made here from a checked expression, and holds
only brackets, our own parameter names and numbered placeholders: no text from a formula or a table.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.errors import FactorEvaluationError
from formulaic.parser.types import Factor, Term
from formulaic.utils.stateful_transforms import stateful_transform

from r2rmse.data.formulas import allowed
from r2rmse.data.formulas.expressions import COUNTS, SWITCHES, Expression
from r2rmse.data.formulas.names import Source
from r2rmse.data.formulas.operations import State, defined
from r2rmse.data.formulas.syntax import Constant
from r2rmse.data.formulas.variables import Variable
from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array


def compute(
    variable: Variable, rows: pd.DataFrame, shiftable: bool, states: list[State] | None = None
) -> tuple[list[Array], list[State]]:
    """A variable's columns on these rows, and what each of its calls learnt from them, unless ``states`` has that.

    A factor's one column is the position of each row's level. See ``bases.poly`` for ``shiftable``.
    """
    writer = _Writer(shiftable)
    code = writer.call(defined, [writer.code(variable.expression)])
    formula = SimpleFormula([Term([Factor(code, eval_method="python")])])
    learnt = dict(zip(writer.learners, states or []))
    spec = ModelSpec(formula, na_action="ignore", output="pandas", transform_state=learnt)
    data = pd.DataFrame({placeholder: rows[column] for placeholder, column in writer.inputs.items()}, copy=False)
    try:
        with np.errstate(all="ignore"):  # `defined` reports values that are not finite
            matrix = spec.get_model_matrix(data, context=writer.context)
    except FactorEvaluationError as error:
        if isinstance(error.__cause__, InputError):
            raise InputError(f"In the term {variable.label(codes=False)!r}: {error.__cause__}") from None
        if isinstance(error.__cause__, MemoryError):
            raise error.__cause__ from None
        raise
    columns = [column.to_numpy() for _, column in matrix.items()]
    return columns, [matrix.model_spec.transform_state[call] for call in writer.learners]


def _column(values: pd.Series, name: str, level: str | None) -> Any:
    """A column under its own name, for messages; or one of its dummies."""
    return values.rename(name) if level is None else (values == level).to_numpy(float)


class _Writer:
    """Writes an expression as nested calls of placeholders, and records what each stands for."""

    def __init__(self, shiftable: bool) -> None:
        self.shiftable = shiftable
        self.context: dict[str, Any] = {}
        self.inputs: dict[str, str] = {}
        self.learners: list[str] = []  #: the calls that learn from the rows, innermost first

    def placeholder(self, value: Any) -> str:
        name = f"_{len(self.context)}"
        self.context[name] = value
        return name

    def call(self, function: Callable[..., Any], arguments: list[str]) -> str:
        learns = "_state" in inspect.signature(function).parameters
        name = self.placeholder(stateful_transform(function) if learns else function)
        call = f"{name}({', '.join(arguments)})"
        if learns:
            self.learners.append(call)
        return call

    def code(self, expression: Expression) -> str:
        if isinstance(expression, Constant):
            return self.placeholder(expression.value)
        if isinstance(expression, Source):
            name = f"column_{len(self.inputs)}"
            self.inputs[name] = expression.column
            return self.call(_column, [name, self.placeholder(expression.column), self.placeholder(expression.level)])
        given = {parameter: self.argument(parameter, each) for parameter, each in expression.arguments.items()}
        if expression.function == "c":
            return self.call(allowed.LIST.compute, list(given.values()))
        function = allowed.function_called(expression.function)
        arguments = [given.pop(parameter) for parameter in function.required]
        arguments += [f"{parameter.lower().replace('.', '_')}={code}" for parameter, code in given.items()]
        if expression.function == "poly":
            arguments.append(f"shiftable={self.shiftable}")
        return self.call(function.compute, arguments)

    def argument(self, parameter: str, expression: Expression) -> str:
        if isinstance(expression, Constant) and (parameter in COUNTS or parameter in SWITCHES):
            return self.placeholder(int(expression.value))
        return self.code(expression)
