"""How time and memory grow when one size grows tenfold, and the corners that are slowest for their size."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

import r2rmse
from benchmarks.inputs import synthetic, with_factor, with_groups
from benchmarks.rows import Row, megabytes, ratio
from benchmarks.timing import best, duration, peak_bytes
from r2rmse.stats.folds import random_formulas, stream

HEADINGS = ("Job", "Tenfold", "Time", "Grows", "Peak allocation", "Grows", "The arithmetic grows")
CORNER_HEADINGS = ("`compare` on", "Time")


def _compare(table: pd.DataFrame, formula: str | None = None, repeats: int | None = 1) -> str:
    return repr(r2rmse.compare(table, "y", formula, **({"repeats": repeats} if repeats else {})))


def _encode(table: pd.DataFrame) -> object:
    return r2rmse.encode(table, "y")


def _cross_validate(design: pd.DataFrame, repeats: int = 10, count: int = 10) -> object:
    formulas = random_formulas(list(design)[:-1], count, 8, stream(1, "benchmark"))
    return r2rmse.cross_validate(design, "y", formulas, r2rmse.repeated_folds(len(design), 8, repeats))


def _lasso(design: pd.DataFrame) -> object:
    return r2rmse.penalty_path(design, "y", "lasso", r2rmse.repeated_folds(len(design), 8, 5))


#: For each job: what grows, the smaller size, the job at a size, and how many times the arithmetic grows.
#: Cross-products take rows × features² steps, and solving from them features³.
GROWING: list[tuple[str, str, int, Callable[[int], Callable[[], object]], str]] = [
    ("encode", "rows", 10**5, lambda rows: partial(_encode, synthetic(rows, 20, factors=2)), "10×"),
    ("encode", "features", 90, lambda features: partial(_encode, synthetic(10_000, features)), "10×"),
    ("encode", "levels", 40, lambda levels: partial(_encode, with_factor(10_000, levels)), "10×"),
    ("cross_validate", "rows", 10**5, lambda rows: partial(_cross_validate, synthetic(rows, 30)), "10×"),
    ("cross_validate", "repeats", 10, lambda repeats: partial(_cross_validate, synthetic(10**5, 30), repeats), "10×"),
    ("cross_validate", "formulas", 100, lambda count: partial(_cross_validate, synthetic(10**5, 30), 10, count), "10×"),
    ("penalty_path", "rows", 10**5, lambda rows: partial(_lasso, synthetic(rows, 30)), "10×"),
    ("penalty_path", "features", 90, lambda features: partial(_lasso, synthetic(3000, features)), "over 100×"),
    ("compare", "rows", 10**5, lambda rows: partial(_compare, synthetic(rows, 20, factors=2)), "10×"),
    ("compare", "features", 90, lambda features: partial(_compare, synthetic(3000, features)), "over 100×"),
    ("compare", "groups", 1000, lambda groups: partial(_compare, with_groups(10**5, groups)), "1×"),
    ("compare", "levels", 40, lambda levels: partial(_compare, with_factor(10_000, levels)), "over 100×"),
]


def growth() -> Iterator[Row]:
    """The time and the memory are those of the larger job."""
    for name, what, size, job_of, arithmetic in GROWING:
        small, large = job_of(size), job_of(10 * size)
        seconds, peaks = (best(small), best(large, 1)), (peak_bytes(small), peak_bytes(large))
        in_time = duration(seconds[1]), ratio(seconds[1] / seconds[0])
        in_memory = megabytes(peaks[1]), ratio(peaks[1] / peaks[0])
        yield f"`{name}`", f"{what}, to {10 * size:,}", *in_time, *in_memory, arithmetic


def corners() -> Iterator[Row]:
    """With the default repeats."""
    jobs = {
        "`poly(x0, 20):poly(x1, 20)`, 2,000 rows": (synthetic(2000, 2), "poly(x0, 20):poly(x1, 20)"),
        "A factor of 400 levels, 3,000 rows": (with_factor(3000, 400), None),
        "The same, with the formula `.`": (with_factor(3000, 400), "."),
        "100 × 900": (synthetic(100, 900), None),
        "3,000 × 900": (synthetic(3000, 900), None),
    }
    for name, (table, formula) in jobs.items():
        yield name, duration(best(partial(_compare, table, formula, None), 1))
