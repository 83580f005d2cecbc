"""The helpers that the chapters share, in one import."""

import re
from collections.abc import Mapping
from typing import Any

from r2rmse.analysis.checks import checked_study
from r2rmse.analysis.study import Study
from r2rmse.errors import require_known
from r2rmse.parameters import BUILDING, Parameters, validate
from r2rmse.report.exercises import checker
from r2rmse.report.export import export
from r2rmse.report.figures import BLUE, GREY, ORANGE, show
from r2rmse.report.prose import agree, table
from r2rmse.report.words import Words
from r2rmse.stats.folds import stream

__all__ = [
    "BLUE",
    "GREY",
    "ORANGE",
    "Words",
    "agree",
    "checker",
    "export",
    "open_study",
    "parameters_in",
    "show",
    "stream",
    "table",
]

#: How a notebook's own parameters cell begins, and how the one that papermill adds does.
_PARAMETER_CELLS = ("# Change a value", "# Parameters")


def _assigned(namespace: Mapping[str, Any]) -> list[str]:
    """The names that the parameters cells set when they last ran. IPython keeps each cell's text in ``In``."""
    names = []
    for opening in _PARAMETER_CELLS:
        runs = [cell for cell in namespace.get("In", []) if cell.startswith(opening)]
        if runs:
            names += re.findall(r"^(\S+) *= ", runs[-1], re.MULTILINE)
    return [name for name in names if not name.startswith("PAPERMILL_")]


def parameters_in(namespace: Mapping[str, Any]) -> Parameters:
    """The parameters among a notebook's variables. A misspelt one would go unheeded, so it is an error."""
    require_known("parameter", _assigned(namespace), BUILDING)
    return validate({name: namespace[name] for name in BUILDING if name in namespace})


def open_study(namespace: Mapping[str, Any], standardize: bool = True) -> Study:
    """Validate the parameters among a notebook's ``globals()``, and read the table that they name.

    >>> study = open_study({"repeats": 2})
    >>> len(study.train), len(study.features), study.resamples.labels.shape
    (2537, 28, (2, 2537))
    """
    return checked_study(parameters_in(namespace), standardize)
