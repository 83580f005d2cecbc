import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import unlike_tables
from playwright.sync_api import sync_playwright

import r2rmse
from r2rmse.cli import main
from r2rmse.report import prose

ROOT = Path(__file__).parents[1]
FAULTS = ROOT / "tests" / "faults"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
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


@pytest.fixture(scope="session")
def unlike(tmp_path_factory):
    """The parameters of a book about each of the unlike tables, by the table's name."""
    folder = tmp_path_factory.mktemp("unlike")
    return {name: unlike_tables.write(name, folder) for name in unlike_tables.TABLES}


@pytest.fixture
def said(monkeypatch):
    """The Markdown that `say` shows, each call on one line."""
    shown = []
    monkeypatch.setattr(prose, "display", lambda data, **options: shown.append(" ".join(data["text/markdown"].split())))
    return shown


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


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Open a page offline. Any outside request, missing file or script error fails the test."""
    faults, contexts = [], {}

    def open_page(path, suffix="", **options):
        if str(options) not in contexts:
            page = contexts[str(options)] = browser.new_context(offline=True, **options).new_page()
            page.on("pageerror", lambda error: faults.append((page.url, error)))
            page.on("console", lambda message: message.type == "error" and faults.append((page.url, message.text)))
            page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page = contexts[str(options)]
        page.goto(path.as_uri() + suffix)
        if options.get("java_script_enabled", True):
            page.evaluate("window.MathJax?.startup?.promise")
        return page

    yield open_page
    for page in contexts.values():
        page.context.close()
    assert not faults


@pytest.fixture
def start(tmp_path):
    """Start `dask scheduler` or `dask worker` on loopback, with or without our package."""
    from distributed import Client

    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    places = {
        "scheduler": ["--port", str(port), "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        "worker": [
            f"127.0.0.1:{port}",
            "--no-nanny",
            "--nthreads",
            "1",
            "--no-dashboard",
            "--local-directory",
            tmp_path,
        ],
    }
    with ExitStack() as stack:

        def start(role, has_package=True):
            block = "" if has_package else "sys.modules['r2rmse'] = None"
            code = f"import sys; from dask.__main__ import main\n{block}\nmain()"
            line = [sys.executable, "-c", code, role, "--host", "127.0.0.1", *places[role]]
            process = stack.enter_context(subprocess.Popen(line, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            with Client(start.address, timeout=60, set_as_default=False) as client:
                client.wait_for_workers(1, 60) if role == "worker" else None
            return process

        start.address = f"127.0.0.1:{port}"
        yield start
