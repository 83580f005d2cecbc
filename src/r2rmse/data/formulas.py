"""Formulas such as ``y ~ a + log(b) + a:c``.

formulaic parses the notation, but never sees a name from the data: each is swapped for a
placeholder first. Expressions inside a term are worked out by a small interpreter that knows
arithmetic and a few functions, so nothing is ever handed to ``eval``.
"""

import ast
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from r2rmse import limits
from r2rmse.errors import InputError, listing, unknown

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")},
    "I": np.positive,
    "scale": lambda x: (x - x.mean()) / x.std(ddof=1),
    "center": lambda x: x - x.mean(),
}
AS_FACTOR = ("C", "factor")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_TOKEN = re.compile(r"`((?:[^`]|``)*)`|(?<![\w.])([^\W\d][\w.]*)(\s*[(=])?")
_BRACKETS = re.compile(r"(\w*)\(([^()]*)\)")
_DOT = re.compile(r"(?<![\w.])\.(?![\w.])")
_PLACEHOLDER = re.compile(r"\b_v(\d+)\b")
LONGEST = 100_000
HIGHEST_DEGREE = 20


def quoted(name: str) -> str:
    """A name as it must be written in a formula.

    >>> quoted("x.2"), quoted("1st floor")
    ('x.2', '`1st floor`')
    """
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name.replace('`', '``')}`"


@dataclass(frozen=True)
class Factor:
    """One side of an interaction: a column, or an expression in columns."""

    code: str
    names: tuple[str, ...]  #: what the placeholders _v0, _v1, ... stand for

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return [self.names[int(number)] for number in _PLACEHOLDER.findall(self.code)]

    @property
    def is_column(self) -> bool:
        """Whether it is a bare name."""
        return bool(_PLACEHOLDER.fullmatch(self.code))

    @property
    def text(self) -> str:
        """The column's name, or the expression with the names put back."""
        if self.is_column:
            return self.columns[0]
        return _PLACEHOLDER.sub(lambda found: quoted(self.names[int(found[1])]), self.code)

    def _call(self, functions: Collection[str]) -> ast.Call | None:
        tree = ast.parse(self.code, mode="eval").body
        return tree if isinstance(tree, ast.Call) and ast.unparse(tree.func) in functions else None

    @property
    def as_factor(self) -> bool:
        """Whether it is ``C(column)`` or ``factor(column)``."""
        call = self._call(AS_FACTOR)
        return call is not None and [type(each) for each in [*call.args, *call.keywords]] == [ast.Name]

    def evaluate(self, lookup: Callable[[str], Any]) -> list[Any]:
        """Its numeric columns: one, or one for each degree of a polynomial."""

        def value(node: ast.expr) -> Any:
            match node:
                case ast.Name(name) if _PLACEHOLDER.fullmatch(name):
                    return lookup(self.names[int(name[2:])])
                case ast.Constant(int() | float() as number):
                    return float(number)
                case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                    return _OPERATORS[type(operator)](value(left), value(right))
                case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                    return _OPERATORS[type(sign)](value(operand))
                case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
                    return FUNCTIONS[name](np.asarray(value(argument)))
            raise InputError(f"Cannot work out {self.text!r}. Use + - * / ^, poly(x, 2) or {listing(FUNCTIONS, 20)}.")

        with np.errstate(all="ignore"):  # the caller reports values that are not finite
            call = self._call(["poly"])
            if call is None:
                return [value(ast.parse(self.code, mode="eval").body)]
            degrees = [*call.args[1:], *(each.value for each in call.keywords if each.arg == "degree")]
            degree = value(degrees[0]) if len(degrees) == 1 and call.args else None
            if not isinstance(degree, float) or degree not in range(1, HIGHEST_DEGREE + 1):
                raise InputError(f"Write {self.text!r} as poly(column, degree), with degree 1 to {HIGHEST_DEGREE}.")
            # Legendre polynomials span the same space as powers, and are far from collinear.
            x = np.asarray(value(call.args[0]))
            return list(np.polynomial.legendre.legvander(2 * (x - x.min()) / (np.ptp(x) or 1) - 1, int(degree)).T[1:])


Term = tuple[Factor, ...]


def plain(name: str) -> Term:
    """The term that is just one column."""
    return (Factor("_v0", (name,)),)


def spell_out(terms: list[Term], renamed: dict[str, str]) -> str:
    """A formula that lists its terms one by one, with some names swapped."""

    def written(factor: Factor) -> str:
        names = [quoted(renamed.get(name, name)) for name in factor.names]
        return _PLACEHOLDER.sub(lambda found: names[int(found[1])], factor.code)

    return " + ".join(":".join(map(written, term)) for term in terms) or "1"


def parse(text: str, target: str, known: Collection[str], dot: Callable[[], list[str]]) -> list[Term]:
    """The terms of a formula, main effects first. ``dot`` gives the columns that ``.`` stands for."""
    import formulaic
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    names: dict[str, int] = {}

    def placeholder(name: str) -> str:
        if name not in known:
            raise InputError(f"In the formula {text!r}: {unknown('column', name, known)} Put odd names in backticks.")
        return f"_v{names.setdefault(name, len(names))}"

    def swap(found: re.Match[str]) -> str:
        if found[1] is not None:
            return placeholder(found[1].replace("``", "`"))
        if found[3]:  # a function or a keyword
            return found[0].removeprefix("np.").replace("as.factor", "factor")
        return (
            "1" if found[2] in ("TRUE", "True", "FALSE", "False") and found[2] not in known else placeholder(found[2])
        )

    if not text.strip() or len(text) > LONGEST:
        raise InputError(f"A formula must have from 1 to {LONGEST:,} characters; 1 is the mean-only model.")
    left, _, right = _TOKEN.sub(swap, text).replace("^", "**").rpartition("~")
    if left.strip() and left.strip() != placeholder(target):
        raise InputError(f"The left side of {text!r} must be the target, {target!r}, so that errors are comparable.")
    if _DOT.search(right):
        everything = " + ".join(map(placeholder, dot())) or "1"
        right = _DOT.sub(f"({everything})", right)
    if _most_terms(right) > 10 * limits.FEATURES:
        raise InputError(f"{text!r} expands past the limit of {limits.FEATURES:,} features. Cross fewer terms.")
    try:
        found = formulaic.Formula(right, _parser=DefaultFormulaParser(feature_flags=set()))
    except (FormulaicError, SyntaxError, ValueError, RecursionError) as error:
        reason = _PLACEHOLDER.sub(lambda each: list(names)[int(each[1])], str(error).splitlines()[0])
        raise InputError(f"Cannot read the formula {text!r}: {reason} Put odd names in backticks.") from None
    codes = [[factor.expr for factor in term.factors] for term in found]
    if ["1"] not in codes:
        raise InputError(
            f"The formula {text!r} has no intercept. Its R² would be measured from zero, not from the mean, "
            "and would not be comparable. Remove the - 1 or + 0."
        )
    terms = [tuple(Factor(code, tuple(names)) for code in term) for term in codes if term != ["1"]]
    for factor in (factor for term in terms for factor in term):
        if target in factor.columns or not factor.columns:
            raise InputError(f"Each term of {text!r} must use a predictor, and none may use the target.")
    return terms


def _most_terms(code: str) -> int:
    """A bound on the terms that the parser would build, so that a crossing like ``.^9`` is refused unbuilt.

    >>> _most_terms("(a + b + log(c))**2 + d:e")
    10
    """

    def size(part: str, crossed: bool) -> int:
        base, _, power = (each.strip() for each in part.partition("^"))
        terms = int(base[1:]) if re.fullmatch(r"#\d+", base) else 1
        return (terms + crossed) ** (min(int(power), 99) if power.isdigit() else 1)

    def total(flat: str) -> int:
        summands = flat.replace("**", "^").split("+")
        return sum(math.prod(size(part, "*" in each) for part in re.split("[*:/]", each)) for each in summands)

    while _BRACKETS.search(code):  # innermost first; #n stands for a sum of n terms
        code = _BRACKETS.sub(lambda found: f"#{1 if found[1] else min(total(found[2]), 10**9)}", code)
    return total(code)
