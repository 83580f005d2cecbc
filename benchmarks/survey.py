"""Everything else that a user waits for, on a small and a large input; and how costs grow."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import pyreadstat
import rdata

import r2rmse
from benchmarks.inputs import synthetic
from benchmarks.targets import Row
from benchmarks.timing import best, command, duration, peak_bytes, race
from r2rmse.analysis.tournament import tournament
from r2rmse.locations import SOURCES
from r2rmse.stats.folds import random_formulas, stream

SIZE_HEADINGS = ("Job, on 20 numeric and 2 categorical predictors", "1,000 rows", "100,000 rows")
GROWTH_HEADINGS = ("Rows", "Repeats", "Formulas", "Time", "Peak allocation")
WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "semicolons.csv": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path),
    "rds": lambda table, path: rdata.write_rds(path, table.astype({"g0": object, "g1": object})),
    "xpt": pyreadstat.write_xport,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
}


def _timings(rows: int, folder: Path) -> Iterator[tuple[str, str]]:
    table = synthetic(rows, 20, factors=2).round(6)
    for suffix, write in WRITERS.items():
        with warnings.catch_warnings(action="ignore"):
            write(table, folder / f"table.{suffix}")
        yield f"`load`, {suffix.replace('.', ' ')}", duration(best(partial(r2rmse.load, folder / f"table.{suffix}")))
    design, data = r2rmse.encode(table, "y"), ["--data", folder / "table.csv", "--target", "y"]
    notebook = [SOURCES / "notebooks" / "05_adjusted_r2_vs_rmse.ipynb", folder / "out.ipynb", "-p", "data", data[1]]
    jobs = {
        "`encode`": lambda: r2rmse.encode(table, "y"),
        "`compare`": lambda: repr(r2rmse.compare(table, "y")),
        "The same, shown in a notebook": lambda: r2rmse.compare(table, "y")._repr_html_(),
        "Tournament, 200 trials at 60%, no sampling": lambda: tournament(design, "y", [rows * 6 // 10], 200, 8, 2, 1),
        "Chapter 5 alone, under papermill": lambda: command(*notebook, "-p", "target", "y", module="papermill"),
        "`r2rmse compare`": lambda: command("compare", *data),
        "`r2rmse sweep`, 6 points": lambda: command(
            "sweep", *data, "--vary", "seed=1,2,3", "--vary", "folds=5,10", "--out", folder / "sweep"
        ),
        "`r2rmse handout`": lambda: command("handout", folder / "handout", *data),
    }
    for name, job in jobs.items():
        yield name, duration(best(job, 1))
    seconds, peak = race({"build": lambda: command("build", *data, "--out", folder / "book")}, 1)
    yield "`r2rmse build`", duration(seconds["build"])
    yield "The same, largest process", f"{peak['build'] / 1e6:,.0f} MB"


def sizes() -> Iterator[Row]:
    """Each interface, small and large."""
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        for (name, first), (_, second) in zip(_timings(1000, Path(small)), _timings(100_000, Path(large))):
            yield name, first, second


def growth() -> Iterator[Row]:
    """Folds and cross-validation on 30 features, as rows, repeats or formulas grow tenfold."""
    grid = [(10**5, 10, 10), (10**6, 10, 10), (10**5, 100, 10), (10**5, 10, 100), (10**5, 10, 1000), (10**6, 321, 8)]
    for rows, repeats, count in grid:
        table = synthetic(rows, 30)
        formulas = random_formulas(list(table)[:-1], count, 8, stream(1, "benchmark"))
        job = partial(_deal_and_score, table, formulas, repeats)
        yield f"{rows:,}", f"{repeats}", f"{count:,}", duration(best(job, 1)), f"{peak_bytes(job) / 1e6:,.0f} MB"


def _deal_and_score(table: pd.DataFrame, formulas: list[list[str]], repeats: int) -> pd.DataFrame:
    return r2rmse.cross_validate(table, "y", formulas, r2rmse.repeated_folds(len(table), 8, repeats))
