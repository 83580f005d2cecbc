"""What the rest of a formula holds of a term's margin: the term without one of its variables."""

from collections.abc import Sequence

from r2rmse.data.formulas.variables import Term, Variable


class Margins:
    """Answers for one formula, whose terms come main effects first."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.in_order = [frozenset(), *map(frozenset, terms)]  # the empty term is the intercept
        self.position = {term: position for position, term in enumerate(self.in_order)}
        self.complete: set[frozenset[Variable]] = set()
        for term in self.in_order:
            if all(term - {variable} in self.complete for variable in term):
                self.complete.add(term)

    def is_present(self, term: Term, variable: Variable) -> bool:
        """Whether the margin is itself a term."""
        return frozenset(term) - {variable} in self.position

    def is_complete(self, term: Term, variable: Variable) -> bool:
        """Whether the margin is a term, and so are its own margins, down to the intercept."""
        return frozenset(term) - {variable} in self.complete

    def drops_first_level(self, term: Term, variable: Variable) -> bool:
        """R's rule for a category: it does if the margin is any part of an earlier term.

        So ``x + x:g`` has a slope for each level but the first, and so, less obviously, has ``x:z + x:g``.
        """
        margin = frozenset(term) - {variable}
        earlier = self.in_order[: self.position[frozenset(term)]]
        return any(margin <= other for other in earlier)
