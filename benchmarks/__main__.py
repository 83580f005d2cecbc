"""Print the measured tables of book/guide/."""

import argparse
import os
import platform
from importlib.metadata import version

from benchmarks import accuracy, books, growth, intervals, models, penalties, rows, splits, survey, targets

TABLES = [
    (rows.HEADINGS, [*targets.JOBS, models.wide_tables, models.predicting, books.commands]),
    (penalties.HEADINGS, [penalties.penalty_paths]),
    (survey.HEADINGS, [survey.interfaces]),
    (survey.READING_HEADINGS, [survey.reading]),
    (splits.COST_HEADINGS, [splits.split_cost]),
    (growth.HEADINGS, [growth.growth]),
    (growth.CORNER_HEADINGS, [growth.corners]),
    (intervals.HEADINGS, [intervals.intervals]),
    (accuracy.HEADINGS, [accuracy.accuracy]),
    (accuracy.NOISE_HEADINGS, [accuracy.noise]),
    (splits.RULE_HEADINGS, [splits.automatic_split]),
    (splits.INTERVAL_HEADINGS, [splits.split_intervals]),
]
JOBS = {job.__name__: (headings, job) for headings, jobs in TABLES for job in jobs}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time r2rmse beside its peers.")
parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; by default all")
chosen = parser.parse_args().jobs or list(JOBS)
if unknown := set(chosen) - set(JOBS):
    parser.error(f"unknown job {min(unknown)}")

packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "cvmatrix", "statsmodels", "scikit-learn"))
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {packages}")
shown = None
for headings, job in (JOBS[name] for name in chosen):
    if headings != shown:
        print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
        shown = headings
    for row in job():
        print(f"| {' | '.join(row)} |", flush=True)
