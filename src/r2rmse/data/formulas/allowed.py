"""The allow-list: every function and operator that a term may use, with R's names for its arguments."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from r2rmse.data.formulas import bases, operations
from r2rmse.data.formulas.operations import comparison, elementwise, summary
from r2rmse.data.formulas.syntax import Call
from r2rmse.errors import InputError, listing, unknown


@dataclass(frozen=True)
class Function:
    """What computes a function, and how it may be called."""

    compute: Callable[..., Any]
    required: tuple[str, ...] = ("x",)
    optional: tuple[str, ...] = ()  #: these may follow by position, or be named
    named: tuple[str, ...] = ()  #: these must be named


TWO = ("x", "y")
OPERATORS = {
    "+": Function(operations.plus, optional=("y",)),
    "-": Function(operations.minus, optional=("y",)),
    "*": Function(elementwise(np.multiply), TWO),
    "/": Function(elementwise(np.divide), TWO),
    "^": Function(elementwise(np.power), TWO),
    "%%": Function(elementwise(np.mod), TWO),
    "%/%": Function(elementwise(np.floor_divide), TWO),
    "==": Function(comparison(operator.eq), TWO),
    "!=": Function(comparison(operator.ne), TWO),
    "<": Function(comparison(operator.lt), TWO),
    "<=": Function(comparison(operator.le), TWO),
    ">": Function(comparison(operator.gt), TWO),
    ">=": Function(comparison(operator.ge), TWO),
    "%in%": Function(operations.is_in, ("x", "table")),
    "!": Function(operations.negation),
    "&": Function(operations.both, TWO),
    "|": Function(operations.either, TWO),
}
_AS_IN_NUMPY = ("log2", "log10", "log1p", "exp", "expm1", "sqrt", "abs", "sign", "floor", "round", "sin", "cos", "tan")
FUNCTIONS = {
    "I": Function(operations.numbers),
    "log": Function(operations.log, optional=("base",)),
    **{name: Function(elementwise(getattr(np, name))) for name in _AS_IN_NUMPY},
    "ceiling": Function(elementwise(np.ceil)),
    "pmin": Function(elementwise(np.minimum), TWO),
    "pmax": Function(elementwise(np.maximum), TWO),
    "ifelse": Function(operations.ifelse, ("test", "yes", "no")),
    "as.numeric": Function(operations.numbers),
    "mean": Function(summary(np.mean), named=("na.rm",)),
    "median": Function(summary(np.median), optional=("na.rm",)),
    "sd": Function(summary(operations.standard_deviation), optional=("na.rm",)),
    "min": Function(summary(np.min), named=("na.rm",)),
    "max": Function(summary(np.max), named=("na.rm",)),
    "scale": Function(operations.scaled, optional=("center", "scale")),
    "center": Function(operations.centred),
    "factor": Function(operations.level_numbers),
    "C": Function(operations.level_numbers),
    "poly": Function(bases.poly, optional=("degree",), named=("raw",)),
    "bs": Function(bases.bs, optional=("df", "knots", "degree", "intercept", "Boundary.knots")),
    "ns": Function(bases.ns, optional=("df", "knots", "intercept", "Boundary.knots")),
}
#: ``c(...)`` stands apart: it takes any number of arguments, and is allowed only where a list is expected.
LIST = Function(operations.collect)
AS_FACTOR = ("factor", "C")
BASES = ("poly", "bs", "ns")


def usual_name(function: str) -> str:
    """A function's name without its package.

    >>> usual_name("splines::ns"), usual_name("np.log"), usual_name("as.factor")
    ('ns', 'log', 'factor')
    """
    name = function.rpartition("::")[2].removeprefix("np.")
    return "factor" if name == "as.factor" else name


def function_called(name: str) -> Function:
    """The entry for a function or operator."""
    if name == "offset":
        raise InputError("offset() is not supported. Subtract it from the target in the table instead.")
    if name == ":":
        raise InputError("Inside a function, : is not supported. Write a product with *, and a list with c().")
    if name == "c":
        raise InputError("c() may only give knots, or follow %in% inside I().")
    function = OPERATORS.get(name) or FUNCTIONS.get(name)
    if function is None:
        raise InputError(f"Cannot work out {name!r}. The functions are {listing(FUNCTIONS, len(FUNCTIONS))}.")
    return function


def parameters_of(call: Call, name: str) -> list[str]:
    """Which parameter each argument fills. As in R, named ones are matched first, and the rest in order."""
    function = function_called(name)
    in_order = [*function.required, *function.optional]
    known = [*in_order, *function.named]
    keywords = call.keywords or (None,) * len(call.arguments)
    named = [keyword for keyword in keywords if keyword]
    for keyword in named:
        if keyword not in known:
            raise InputError(f"In {name}(): {unknown('argument', keyword, known)}")
        if named.count(keyword) > 1:
            raise InputError(f"{name}() is given the argument {keyword!r} twice.")
    free = [parameter for parameter in in_order if parameter not in named]
    if len(keywords) - len(named) > len(free):
        accepted = ", ".join([*in_order, *(f"{each}=" for each in function.named)])
        raise InputError(f"{name}() is given too many arguments. It takes {name}({accepted}).")
    parameters = [keyword or free.pop(0) for keyword in keywords]
    for parameter in function.required:
        if parameter not in parameters:
            raise InputError(f"{name}() needs the argument {parameter!r}.")
    return parameters
