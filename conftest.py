"""Rules for the whole test run: what may skip, and what nbval may not overlook."""

import os
from pathlib import Path

import pytest

REFERENCE = os.environ.get("R2RMSE_REFERENCE_DIR")


def pytest_configure():
    if REFERENCE:
        os.environ["R2RMSE_DATA_DIR"] = str(Path(REFERENCE, "data", "nhanes").resolve())


def pytest_collectstart(collector):
    # nbval skips PNG images, but not SVG ones. A figure's text form is compared in their place.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("image/svg+xml",)


def pytest_runtest_setup(item):
    if item.path.suffix != ".ipynb":
        return
    # nbval passes any cell without an execution count, so a stripped notebook would check nothing.
    if item.cell.execution_count is None:
        pytest.fail("This cell has no stored run to compare with. Run `make refresh`.", pytrace=False)


def pytest_collection_modifyitems(items):
    from r2rmse.data.nhanes import cdc_files_at_hand

    for item in items:
        if item.path.name == "appendix_replication.ipynb" and not cdc_files_at_hand():
            item.add_marker(pytest.mark.skip(reason="needs CDC's files: set R2RMSE_REFERENCE_DIR"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        reason = str(report.longrepr)
        if (REFERENCE and "R2RMSE_REFERENCE_DIR" in reason) or (os.environ.get("CI") and "chromium" in reason):
            report.outcome, report.longrepr = "failed", f"This test may not skip here: {reason}"
    return report
