"""R's algebra of terms: ``a * b`` is ``a + b + a:b``, and so on."""

from collections.abc import Callable, Iterable
from itertools import chain

from r2rmse import limits
from r2rmse.data.formulas.allowed import usual_name
from r2rmse.data.formulas.expressions import Applied, checked
from r2rmse.data.formulas.names import Names, Source
from r2rmse.data.formulas.syntax import COMPARISONS, INFIX, Call, Constant, Dot, Name, Node, read, unbracketed
from r2rmse.data.formulas.variables import Term, Variable, plain, variable_for
from r2rmse.errors import InputError

#: Distinct terms in the order of their first mention. The key makes a:b the same term as b:a.
Terms = dict[frozenset[Variable], Term]
SCALES = ("log", "sqrt")
CROSSINGS = (":", "*", "/", "%in%")
#: Terms may be crossed and then taken away, so a part of a formula may be larger than the whole.
MOST_ON_THE_WAY = 10 * limits.FEATURES
#: Crossing two long lists takes long even if it gives few distinct terms.
MOST_STEPS = 1_000_000


def parse(text: str, target: str, names: Names, dot: Callable[[], list[str]]) -> list[Term]:
    """The terms of a formula, main effects first. ``dot`` gives the columns that ``.`` stands for."""
    if not text.strip() or len(text) > limits.FORMULA_LENGTH:
        raise InputError(
            f"A formula must have from 1 to {limits.FORMULA_LENGTH:,} characters; 1 is the mean-only model."
        )
    expander = _Expander(names, dot)
    try:
        terms = list(expander.terms(_right_side(read(text), target, names)).values())
        _require_usable(terms, expander.has_intercept, target)
    except InputError as error:
        shown = text if len(text) <= 200 else f"{text[:200]}…"
        raise InputError(f"In the formula {shown!r}: {error}") from None
    return sorted(terms, key=len)


def columns_named(text: str, names: Names) -> set[str]:
    """The columns that a formula names, other than to take them away. A full stop names none."""
    if len(text) > limits.FORMULA_LENGTH:
        return set()
    found = set()
    waiting = [(read(text), True)]
    while waiting:
        node, is_in_list = waiting.pop()
        if isinstance(node, Name) and (source := names.find(node.text)):
            found.add(source.column)
        elif isinstance(node, Call):
            is_in_list = is_in_list and node.function in ("~", "(", "+", "-")  # inside I(), a minus is arithmetic
            named = node.arguments[:-1] if is_in_list and node.function == "-" else node.arguments
            waiting += [(argument, is_in_list) for argument in named]
    return found


def spell_out(terms: Iterable[Term]) -> str:
    """A formula that lists its terms one by one."""
    return " + ".join(":".join(variable.spelling for variable in term) for term in terms) or "1"


def _left_side(tree: Call) -> tuple[str, Node]:
    """The scale that a formula with two sides asks for, and what it puts on that scale."""
    left = unbracketed(tree.arguments[0])
    if isinstance(left, Call) and usual_name(left.function) in SCALES and len(left.arguments) == 1:
        return usual_name(left.function), unbracketed(left.arguments[0])
    return "own", left


def scale_of(text: str) -> str:
    """The scale on which a valid formula fits the target.

    >>> scale_of("log(y) ~ a"), scale_of("log(a)")
    ('log', 'own')
    """
    tree = read(text)
    return _left_side(tree)[0] if isinstance(tree, Call) and _is_one_of(tree, ["~"]) else "own"


def _right_side(tree: Node, target: str, names: Names) -> Node:
    if not (isinstance(tree, Call) and tree.function == "~"):
        return tree
    if len(tree.arguments) == 2:
        _, left = _left_side(tree)
        source = names.find(left.text) if isinstance(left, Name) else None
        if source is None or source.column != target:
            raise InputError(
                f"The left side must be the target, {target!r}, or its log() or sqrt(), so that errors are comparable."
            )
    return tree.arguments[-1]


def _require_usable(terms: list[Term], has_intercept: bool, target: str) -> None:
    if not has_intercept:
        raise InputError(
            "It has no intercept. Its R² would be measured from zero, not from the mean, "
            "and would not be comparable. Remove the - 1 or + 0."
        )
    if len(terms) > limits.FEATURES:
        raise _too_large()
    for variable in set(chain(*terms)):
        columns = [source.column for source in variable.sources]
        if target in columns or not columns:
            raise InputError("Each term must use a predictor, and none may use the target.")


def _too_large() -> InputError:
    return InputError(f"It expands past the limit of {limits.FEATURES:,} features. Cross fewer terms.")


def _is_one_of(node: Node, operators: Iterable[str]) -> bool:
    return isinstance(node, Call) and node.function in operators and len(node.arguments) == 2


def _chain(node: Node, operators: Iterable[str]) -> tuple[Node, list[tuple[str, Node]]]:
    """``a + b - c`` as a, then (+, b) and (-, c). A long formula is too deep a tree to recurse down."""
    steps = []
    while isinstance(node, Call) and _is_one_of(node, operators):
        steps.append((node.function, node.arguments[1]))
        node = node.arguments[0]
    return node, steps[::-1]


class _Expander:
    """Turns a tree into terms, counting them as it goes."""

    def __init__(self, names: Names, dot: Callable[[], list[str]]) -> None:
        self.names = names
        self.dot = dot
        self.has_intercept = True
        self.steps = 0

    def terms(self, node: Node, adding: bool = True, crossed: bool = False) -> Terms:
        """The terms of a part of the formula. Where that part stands decides what a 0 or 1 in it means."""
        match node:
            case Dot():
                return self.joined({}, map(plain, self.dot()))
            case Constant(float() as number) if number in (0, 1) and not crossed:
                self.has_intercept = adding if number == 1 else not adding
                return {}
            case Call("(", (Call(function),)) if function in COMPARISONS:
                return self.variable(Call("I", (node,)))
            case Call("(" | "+", (inside,)):
                return self.terms(inside, adding, crossed)
            case Call("-", (inside,)):
                self.terms(inside, not adding, crossed)
                return {}
            case Call("+" | "-"):
                return self.total(node, adding, crossed)
            case Call("^", (base, exponent)):
                return self.power(self.terms(base, crossed=True), unbracketed(exponent))
            case Call(function) if function in CROSSINGS:
                return self.crossing(node)
            case Call("|"):
                raise InputError("Random effects such as (1 | g) are not supported. For a logical or, write I(a | b).")
            case Call("~"):
                raise InputError("Cannot read it: ~ may only follow the target.")
            case Call(function) if function in INFIX or function == "!":
                raise InputError(f"To use {function} in a term, put the term inside I().")
        return self.variable(node)

    def variable(self, node: Node) -> Terms:
        expression = checked(node, self.names)
        if not isinstance(expression, Source | Applied):
            raise InputError(f"{expression.text} is not a term. Put arithmetic inside I(), and odd names in backticks.")
        return self.joined({}, [(variable_for(expression),)])

    def joined(self, terms: Terms, others: Iterable[Term]) -> Terms:
        """``terms``, extended in place."""
        for term in others:
            key = frozenset(term)
            if key not in terms:
                terms[key] = tuple(dict.fromkeys(term))
            self.steps += len(term)
            if len(terms) > MOST_ON_THE_WAY or self.steps > MOST_STEPS:
                raise _too_large()
        return terms

    def total(self, node: Node, adding: bool, crossed: bool) -> Terms:
        first, steps = _chain(node, ("+", "-"))
        terms = self.terms(first, adding, crossed)
        for operator, operand in steps:
            if operator == "+":
                self.joined(terms, self.terms(operand, adding, crossed).values())
            else:
                for term in self.terms(operand, not adding, crossed).values():
                    _remove(term, terms)
        return terms

    def crossing(self, node: Node) -> Terms:
        first, steps = _chain(node, CROSSINGS)
        terms = self.terms(first, crossed=True)
        for operator, operand in steps:
            left = list(terms.values())
            right = list(self.terms(operand, crossed=True).values())
            if not left or not right:
                raise InputError(f"One side of {operator} has no terms.")
            if operator == "%in%":  # each term on the left, within all of the right at once
                right = [tuple(dict.fromkeys(chain(*right)))]
            if operator == "/":
                left = [tuple(dict.fromkeys(chain(*left)))]
            if operator == "*":
                self.joined(terms, right)
            kept = terms if operator in ("*", "/") else {}
            terms = self.joined(kept, (one + other for one in left for other in right))
        return terms

    def power(self, base: Terms, exponent: Node) -> Terms:
        order = exponent.value if isinstance(exponent, Constant) else None
        if not (isinstance(order, float) and order.is_integer() and order >= 1):
            raise InputError("Outside I(), ^ crosses terms, and takes a whole number from 1 up. For a power, use I().")
        terms = base
        for _ in range(int(order) - 1):
            longer = self.joined({}, (one + other for one in base.values() for other in terms.values()))
            if list(longer.values()) == list(terms.values()):
                break
            terms = longer
        return terms


def _remove(term: Term, terms: Terms) -> None:
    """As in R, taking away an absent term does nothing. But ``g - g.2`` looks as if it did something."""
    if terms.pop(frozenset(term), None):
        return
    in_full = [plain(each.expression.column)[0] if isinstance(each.expression, Source) else each for each in term]
    if frozenset(in_full) in terms:
        raise InputError("One dummy cannot be taken out of a whole category. List the dummies to keep instead.")
