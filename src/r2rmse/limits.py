"""Sizes past which a job is refused instead of started. book/guide/limits.md lists them."""

from r2rmse.errors import InputError

FILE_BYTES = 2_000_000_000
MODEL_BYTES = 100_000_000
ROWS = 5_000_000
COLUMNS = 10_000
FEATURES = 1_000
LEVELS = 500
FORMULA_LENGTH = 1_000_000
FORMULA_DEPTH = 100
DEGREE = 20
CELLS = 500_000_000
FOLD_LABELS = 2_000_000_000
FITS = 20_000_000
SEARCH_FITS = 1_000_000_000
FACTOR_SEARCH_FITS = 20_000_000
SEARCH_CELLS = 25_000_000
KEPT_FORMULAS = 5_000_000
BOUNDED_FEATURES = 40
NESTED_SEARCHES = 20_000
FORWARD_FOLDS = 2_000
SWEEP_POINTS = 10_000
PENALTIES = 10_000


def require_within(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse a ``count`` of ``what`` above ``limit``."""
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}. {remedy}")
