"""Formulas such as ``y ~ a + log(b) + a:c``, with the meaning that they have in R.

``syntax`` reads the text into a tree, and ``terms`` expands the tree into terms, which are products of
``variables``. ``expressions`` checks each variable against the table's ``names`` and the ``allowed``
functions, which live in ``operations`` and ``bases``. ``spec`` has formulaic work a variable out; it is
not imported here, since formulaic is slow to load and plain columns do not need it.
"""

from r2rmse.data.formulas.names import Names
from r2rmse.data.formulas.syntax import quoted
from r2rmse.data.formulas.terms import columns_named, parse, scale_of, spell_out
from r2rmse.data.formulas.variables import Term, Variable, plain, variables_in

__all__ = [
    "Names",
    "Term",
    "Variable",
    "columns_named",
    "parse",
    "plain",
    "quoted",
    "scale_of",
    "spell_out",
    "variables_in",
]
