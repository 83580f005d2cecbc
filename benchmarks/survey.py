"""Everything else that a user waits for, through each interface, on a small and a large input."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import rdata
from jupyter_client.manager import run_kernel

import r2rmse
from benchmarks.inputs import as_series, synthetic, with_groups
from benchmarks.rows import Row
from benchmarks.timing import best, command, duration
from r2rmse.locations import SOURCES

SIZES = (1000, 100_000)
READING_HEADINGS = ("`load`", "1,000 rows", "100,000 rows")
HEADINGS = ("Job", "Python, small", "Large", "Notebook, small", "Large", "Command, small", "Large")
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
#: Each job as an expression, and as a command. A notebook displays the value, and Python takes its repr.
JOBS = {
    "`compare`": ("compare(load('plain.csv'), 'y')", "compare --data plain.csv --target y"),
    "With gaps in every column": ("compare(load('gaps.csv'), 'y')", "compare --data gaps.csv --target y"),
    "With groups": ("compare(load('groups.csv'), 'y')", "compare --data groups.csv --target y"),
    "With a time order": ("compare(load('series.csv'), 'y')", "compare --data series.csv --target y"),
    "With two formulas, one for `log(y)`": (
        "compare(load('positive.csv'), 'y', ['poly(x0,3)*g0', 'log(y)~.'])",
        "compare --data positive.csv --target y --formula poly(x0,3)*g0 --formula log(y)~.",
    ),
    "With details": ("compare(load('plain.csv'), 'y').details", "compare --data plain.csv --target y --details"),
    "With a report": (
        "compare(load('plain.csv'), 'y').to_html()",
        "compare --data plain.csv --target y --report r.html",
    ),
    "`predict`, with intervals": (
        "load_model('model.json').predict(load('plain.csv'), interval=0.9)",
        "predict --model model.json --data plain.csv --interval 0.9",
    ),
    "`Regressor.fit`": ("Regressor().fit(rows.drop(columns='y'), rows.y)", ""),
    "`sweep`, 6 points": ("", "sweep --data plain.csv --target y --vary seed=1,2,3 --vary folds=5,10 --out sweep"),
    "`handout`": ("", "handout week --data plain.csv --target y"),
    "`build`": ("", "build --data plain.csv --target y --out book"),
}
START = "from r2rmse import Regressor, compare, load, load_model\nrows = load('plain.csv')"


def reading() -> Iterator[Row]:
    """20 numeric and 2 categorical predictors in each format."""
    tables = [synthetic(rows, 20, factors=2).round(6) for rows in SIZES]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for suffix, write in WRITERS.items():
            path, times = Path(folder, f"table.{suffix}"), []
            for table in tables:
                write(table, path)
                times.append(duration(best(partial(r2rmse.load, path))))
            yield suffix.replace(".", " "), *times


def _write_inputs(rows: int) -> None:
    plain, rng = synthetic(rows, 20, factors=2), np.random.default_rng(rows)
    tables = {
        "plain": plain,
        "gaps": plain.mask(rng.random(plain.shape) < 0.05),
        "groups": with_groups(rows, rows // 10),
        "series": as_series(rows),
        "positive": plain.assign(y=np.exp(plain.y / 4)),
    }
    for name, table in tables.items():
        table.round(6).to_csv(f"{name}.csv", index=False)
    r2rmse.compare(plain, "y").model.save("model.json")


@contextmanager
def _notebook() -> Iterator[Callable[[str], None]]:
    """What runs a cell in a Jupyter kernel, and waits for its output."""
    with run_kernel(cwd=os.curdir) as client:

        def run(code: str) -> None:
            reply = client.execute_interactive(code, output_hook=lambda message: None)
            assert reply["content"]["status"] == "ok", reply["content"]

        yield run


def _timings(rows: int) -> dict[str, list[str]]:
    """Each job's time in Python, in a notebook and as a command."""
    names: dict[str, object] = {}
    times = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder), _notebook() as in_notebook:
        _write_inputs(rows)
        exec(START, names)
        in_notebook(f"{START}\ncompare(rows[:200], 'y')")  # imports are paid once
        for job, (code, line) in JOBS.items():
            runners = [
                partial(eval, f"repr({code})", names) if code else None,
                partial(in_notebook, code) if code else None,
                partial(command, *line.split()) if line else None,
            ]
            times[job] = [duration(best(run, 1)) if run else "" for run in runners]
        chapter = [SOURCES / "notebooks" / "05_adjusted_r2_vs_rmse.ipynb", "out.ipynb"]
        alone = partial(command, *chapter, "-p", "data", "plain.csv", "-p", "target", "y", module="papermill")
        times["Chapter 5 alone, under papermill"] = ["", duration(best(alone, 1)), ""]
    return times


def interfaces() -> Iterator[Row]:
    """From a CSV file of 20 numeric and 2 categorical predictors to the answer on the screen."""
    small, large = map(_timings, SIZES)
    for job in small:
        yield job, *(time for pair in zip(small[job], large[job]) for time in pair)
