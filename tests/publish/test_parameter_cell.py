"""A built notebook as its reader gets it: one parameters cell, true to the run."""

import os
import pty
import subprocess
import sys
from importlib.metadata import version

import nbformat
import pytest

from conftest import QUICK, ROOT
from r2rmse.parameters import validate
from r2rmse.publish import parameter_cell
from r2rmse.publish.execute import APPENDIX, execute, sources
from r2rmse.publish.parameter_cell import declared, how_to_install, show_parameters, tagged


def in_a_terminal(*arguments):
    """Run r2rmse as from a colour terminal, where it draws progress bars. Returns what it wrote there."""
    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "r2rmse", *map(str, arguments)]
    colours = os.environ | {"TERM": "xterm-256color", "FORCE_COLOR": "1"}
    written = b""
    with subprocess.Popen(line, stdout=terminal, stderr=terminal, env=colours) as process:
        os.close(terminal)
        try:
            while part := os.read(screen, 4096):
                written += part
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(screen)
    assert process.returncode == 0, written
    return written


@pytest.fixture(scope="module")
def built(tmp_path_factory, unlike):
    out, table = tmp_path_factory.mktemp("built"), unlike["tiny"]
    in_a_terminal("build", "--data", table["data"], "--target", "y", "--seed", 7, "--folds", 3, "--out", out, *QUICK)
    return out


def test_every_copy_has_one_parameters_cell_with_the_runs_values(built):
    paths = [*built.glob("notebooks/[01]*.ipynb"), *built.glob("html/_sources/notebooks/[01]*.ipynb")]
    assert len(paths) == 30
    for path in paths:
        notebook = nbformat.read(path, 4)
        values = declared(notebook)
        assert values["seed"] == 7 and values.get("data", "tiny.csv") == "tiny.csv", path
        assert sum("seed = " in cell.source for cell in notebook.cells) == 1, path
        assert f"r2rmse {version('r2rmse')}" in tagged(notebook, "parameters")[0].source
    assert "pip install" in tagged(nbformat.read(built / "notebooks" / f"{APPENDIX}.ipynb", 4), "parameters")[0].source


def test_no_notebook_or_page_holds_a_terminal_code(built):
    for path in [*built.rglob("*.ipynb"), *built.rglob("*.html")]:
        assert not any(code in path.read_bytes() for code in (b"\x1b", b"\\u001b")), path


def test_an_edit_to_the_cell_takes_effect(built, unlike, tmp_path):
    notebook = nbformat.read(built / "notebooks" / "03_formulas_and_folds.ipynb", 4)
    (cell,) = tagged(notebook, "parameters")
    cell.source = cell.source.replace("seed = 7", "seed = 8").replace("tiny.csv", unlike["tiny"]["data"])
    notebook.cells.append(nbformat.v4.new_code_cell("print(study.parameters.seed, study.parameters.folds)"))
    nbformat.write(notebook, tmp_path / "in.ipynb")
    line = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb"]
    subprocess.run(line, cwd=tmp_path, check=True, capture_output=True)
    assert nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[0].text == "8 3\n"


def test_a_default_run_leaves_the_cell_as_it_is_stored():
    stored = sources()["01_metrics"]
    (done,) = execute({"chapter": stored}, validate({}), jobs=1).values()
    assert [cell.source for cell in done.cells] == [cell.source for cell in stored.cells]


@pytest.mark.parametrize("name", ['it\'s "a"', "a\nseed = 1", "\x1b[2J", "身長 = 1", "back\\slash", "\u2028"])
def test_a_users_text_stays_text_in_the_cell(name):
    notebook = sources()["02_prepare"]
    for _ in range(2):  # a handout writes the cell twice
        show_parameters(notebook, validate({"data": "/private/mine.csv", "target": name, "columns": [name]}))
    values = declared(notebook)
    assert (values["data"], values["target"], values["columns"], values["seed"]) == ("mine.csv", name, [name], 2019)
    assert "\x1b" not in tagged(notebook, "parameters")[0].source


def test_the_install_lines_name_the_commit(monkeypatch):
    monkeypatch.delenv("R2RMSE_REPOSITORY_URL", raising=False)
    monkeypatch.setattr(parameter_cell, "_commit", lambda: "abc123")
    assert how_to_install()[-2:] == ["  git checkout abc123", "  pip install ."]
    monkeypatch.setenv("R2RMSE_REPOSITORY_URL", "https://example.org/book")
    assert how_to_install()[-1] == '  pip install "r2rmse @ git+https://example.org/book@abc123"'
    monkeypatch.setattr(parameter_cell, "_commit", lambda: None)
    assert how_to_install()[-1] == "  pip install ." and str(ROOT) not in "".join(how_to_install())
