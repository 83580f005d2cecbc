import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import r2rmse
from r2rmse.cli import main

ROOT = Path(__file__).parents[1]
FAULTS = ROOT / "tests" / "faults"
QUICK = ["--repeats", "3", "--trials", "10", "--simulations", "10", "--field-size", "20", "--draws", "500"]


def command(*arguments, **options):
    """Run r2rmse in its own process."""
    line = [sys.executable, "-m", "r2rmse", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=900, **options)


@pytest.fixture
def cli(capsys):
    """Run r2rmse in this process: (status, stdout, stderr)."""
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture(scope="session")
def reference():
    if not os.environ.get("R2RMSE_REFERENCE_DIR"):
        pytest.skip("needs third-party files: set R2RMSE_REFERENCE_DIR")
    return Path(os.environ["R2RMSE_REFERENCE_DIR"]).resolve()


@pytest.fixture(scope="session")
def design():
    return r2rmse.encode(r2rmse.load("nhanes-2017"), "lbxgh", codes=True)


@pytest.fixture
def small():
    rng = np.random.default_rng(5)
    table = pd.DataFrame({"a": rng.normal(size=40).round(2), "b": rng.normal(size=40).round(2)})
    table["g"] = rng.choice(["Köln", "Graz", "Wien"], 40)
    return table.assign(y=(2 * table.a + (table.g == "Wien") + rng.normal(size=40)).round(2))


@pytest.fixture(scope="session")
def book(tmp_path_factory):
    """One default build, shared by the tests that only read it."""
    out = tmp_path_factory.mktemp("book")
    stored = {path: path.read_bytes() for path in (ROOT / "notebooks").glob("*.ipynb")}
    done = command("build", "--out", out)
    assert done.returncode == 0, done.stderr
    assert "warned" not in done.stderr
    assert stored == {path: path.read_bytes() for path in stored}
    return out
