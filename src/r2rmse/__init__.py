"""Adjusted R² vs RMSE: the computations behind the book."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from r2rmse.analysis.every_formula import best_subsets
    from r2rmse.analysis.penalties import penalty_path
    from r2rmse.api import compare
    from r2rmse.data.encoding import encode, factor_groups
    from r2rmse.data.sources import load
    from r2rmse.errors import InputError, PredictionWarning
    from r2rmse.estimator import Regressor
    from r2rmse.models.fitted import fit
    from r2rmse.models.saved import load_model
    from r2rmse.stats.crossval import cross_validate
    from r2rmse.stats.folds import repeated_folds

__all__ = [
    "InputError",
    "PredictionWarning",
    "Regressor",
    "best_subsets",
    "compare",
    "cross_validate",
    "encode",
    "factor_groups",
    "fit",
    "load",
    "load_model",
    "penalty_path",
    "repeated_folds",
]

# Names are imported on first use, so that `r2rmse --help` does not wait for pandas.
_HOMES = {
    "InputError": "errors",
    "PredictionWarning": "errors",
    "Regressor": "estimator",
    "best_subsets": "analysis.every_formula",
    "compare": "api",
    "cross_validate": "stats.crossval",
    "encode": "data.encoding",
    "factor_groups": "data.encoding",
    "fit": "models.fitted",
    "load": "data.sources",
    "load_model": "models.saved",
    "penalty_path": "analysis.penalties",
    "repeated_folds": "stats.folds",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'r2rmse' has no attribute {name!r}")
    return getattr(import_module(f"r2rmse.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
