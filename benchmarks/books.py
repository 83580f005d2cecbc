"""Whole commands, start-up included: the book on its own table, and on wide and long ones."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.inputs import ames, synthetic
from benchmarks.rows import Row, memory, within
from benchmarks.targets import loop
from benchmarks.timing import best, command, largest_process


def _build(table: pd.DataFrame | None = None) -> tuple[float, int]:
    """The seconds that a build takes, from a CSV file, and the bytes of its largest process."""
    with tempfile.TemporaryDirectory() as folder:
        arguments: list[object] = ["build", "--out", Path(folder, "book")]
        if table is not None:
            table.to_csv(Path(folder, "table.csv"), index=False)
            arguments += ["--data", Path(folder, "table.csv"), "--target", "y"]
        start = time.perf_counter()
        peak = largest_process(*arguments)
        return time.perf_counter() - start, peak


def commands() -> Iterator[Row]:
    """The default build is the yardstick for the others."""
    loops, builds = zip(*[(loop(), _build()) for _ in range(3)])  # in turns, so that drift hits both alike
    in_loops = ("statsmodels loop", min(loops), "loops")
    yield within("`r2rmse --help`", best(lambda: command("--help"), 3), *in_loops, 0.5)
    yield within("`r2rmse compare`", best(lambda: command("compare"), 3), *in_loops, 4)
    default, peak = min(builds)
    yield within("`r2rmse build`", default, *in_loops, 30)
    yield memory("The same, largest process", peak, 1e9)

    in_builds = ("the default build", default, "builds")
    yield within("`r2rmse build` on Ames", _build(ames())[0], *in_builds, 2)
    seconds, peak = _build(synthetic(10**6, 20, factors=2).round(6))
    yield within("`r2rmse build` on 1,000,000 × 22", seconds, *in_builds, 3)
    yield memory("The same, largest process", peak, 1.5e9)
    yield within("`r2rmse build` on 3,000 × 900", _build(synthetic(3000, 900).round(6))[0], *in_builds)
