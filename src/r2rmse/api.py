"""The front door for Python: one call, and its result wrapped for display."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from r2rmse.analysis.compare import compare_table
from r2rmse.data.formulas import quoted
from r2rmse.data.sources import from_frame, is_named_table
from r2rmse.errors import require_known
from r2rmse.parameters import COMPARING, validate
from r2rmse.report.comparison import Comparison

#: The name under which an unnamed index of dates can put the rows in order. It is no predictor.
INDEX = "(index)"


def _has_unnamed_dates(table: Any) -> bool:
    """Whether the index holds dates and has no name. A named index becomes a column by itself."""
    index = getattr(table, "index", None)
    return isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) and index.name is None and INDEX not in table


def compare(
    table: pd.DataFrame, target: str, formulas: Sequence[str | Sequence[str]] | str | None = None, **options: Any
) -> Comparison:
    """Find the model that best predicts a column, and score least-squares formulas by every rule.

    Parameters
    ----------
    table, target
        Any data frame, and the column to predict.
    formulas
        Texts such as ``"a + log(b)"`` or ``"log(y) ~ a"``, or lists of column names. The best is then the model.
        By default the model is a blend of the subset search, ridge, the lasso, the relaxed lasso and curves.
    **options
        ``columns``, ``exclude``, ``include``, ``categorical``, ``missing``, ``decimal``, ``unit``,
        ``split``, ``split_by``, ``gaps``, ``search``, ``seed``, ``folds``, ``repeats`` and ``margin``, as for
        the command.

    Returns
    -------
    A ``Comparison`` with ``model``, ``families``, ``coefficients``, ``importance``, ``leaderboard``, ``picks``,
    ``warnings``, ``verdict`` and ``to_dict()``. It prints as the command does, and shows its report in a notebook.

    Examples
    --------
    >>> from r2rmse import load
    >>> result = compare(load("nhanes-2017"), "lbxgh", ["bmxbmi", "bmxbmi + diq010"])
    >>> result.leaderboard.formula[result.picks["cv_rmse"]]
    'bmxbmi + diq010'
    """
    require_known("option", options, set(COMPARING) - {"data", "delimiter", "encoding", "sheet", "target", "formula"})
    given = [formulas] if isinstance(formulas, str) else formulas or []
    texts = [each if isinstance(each, str) else " + ".join(map(quoted, each)) or "1" for each in given]
    parameters = validate({**options, "data": "a data frame", "target": target, "formula": texts})
    if parameters.gaps == "auto" and is_named_table(table):
        parameters = parameters.changed(gaps="drop")  # as the command does
    clean = from_frame(table, parameters.missing, parameters.decimal, parameters.categorical)
    if _has_unnamed_dates(table):
        clean.insert(
            clean.shape[1],
            INDEX,
            clean.index.to_timestamp() if isinstance(clean.index, pd.PeriodIndex) else clean.index,
        )
        parameters = parameters.changed(exclude=[*parameters.exclude, INDEX])
    return Comparison.of(compare_table(clean, parameters))
