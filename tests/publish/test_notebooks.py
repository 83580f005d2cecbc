"""The notebooks' form, and proof that nbval would notice a change."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from conftest import ROOT
from r2rmse.publish.execute import sources
from r2rmse.publish.parameter_cell import tagged

NOTEBOOKS = sources()
CHAPTERS = [name for name in NOTEBOOKS if name[:2].isdigit() and name[:2] != "00"]


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_every_notebook_is_in_the_book_with_clean_outputs():
    assert set(NOTEBOOKS) == {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")}
    for name, notebook in NOTEBOOKS.items():
        assert {output.output_type for output in outputs(notebook)} == {"display_data"}, name
        assert "papermill" not in nbformat.writes(notebook) and not tagged(notebook, "injected-parameters")


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_is_ready_to_teach_from(name):
    cells = NOTEBOOKS[name].cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert re.search(r"\*\*.*\?\*\*.*After this chapter.*Study time", cells[0].source, re.S)
    assert "## Takeaways" in prose and "glossary.md#" in prose
    exercises = re.findall(rf"\*\*Exercise {int(name[:2])}\.\d \((.*?)\)", prose)
    assert exercises == ["predict, then check", "change a parameter", "write code"]
    answers = [cell.outputs[-1].metadata.r2rmse.answer for cell in tagged(NOTEBOOKS[name], "solution")]
    assert len(answers) == 3 and "undefined" not in answers


def test_a_figure_has_its_cell_to_itself():
    """The site would give the figure's caption to any other output of the cell, under any parameters."""
    for name, notebook in NOTEBOOKS.items():
        for cell in (each for each in notebook.cells if each.cell_type == "code"):
            calls = re.findall(r"\b(show|say|aside|table|agree|solved)\(", cell.source)
            assert "show" not in calls or calls == ["show"], name


@pytest.mark.parametrize(("prefix", "least"), [("05", 6), ("06", 7), ("07", 3)])
def test_the_r_chapters_figures_are_there(prefix, least):
    (notebook,) = [each for name, each in NOTEBOOKS.items() if name.startswith(prefix)]
    figures = [output for output in outputs(notebook) if "image/png" in output.data]
    assert len(figures) >= least and all(each.data["text/plain"].startswith("Figure data") for each in figures)


def change_a_digit(kind, marker):
    def change(notebook):
        output = next(each for each in outputs(notebook) if marker in each.data.get(kind, ""))
        output.data[kind] = re.sub(
            r"(?<=\.\d\d)\d", lambda found: str((int(found[0]) + 1) % 10), output.data[kind], count=1
        )

    return change


def strip(notebook):
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None


@pytest.mark.parametrize(
    ("change", "summary"),
    [
        (lambda notebook: None, r"^\d+ passed"),
        (change_a_digit("text/html", "Descent"), "^1 failed"),
        (change_a_digit("text/markdown", "the model predicts"), "^1 failed"),
        (change_a_digit("text/plain", "Figure data"), "^1 failed"),
        (strip, r"^\d+ errors"),
    ],
    ids=["unchanged", "table", "prose", "figure", "stripped"],
)
def test_nbval_bites(tmp_path, change, summary):
    notebook = sources()["01_metrics"]
    change(notebook)
    nbformat.write(notebook, tmp_path / "copy.ipynb")
    shutil.copy(ROOT / "conftest.py", tmp_path)
    line = [sys.executable, "-m", "pytest", "-q", "--nbval", "--nbval-current-env", "copy.ipynb"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert re.search(summary, done.stdout.splitlines()[-1]), done.stdout


def test_a_notebook_runs_alone_under_papermill(tmp_path):
    source = ROOT / "notebooks" / "05_adjusted_r2_vs_rmse.ipynb"
    line = [sys.executable, "-m", "papermill", source, "out.ipynb", "-p", "repeats", "20", "-p", "seed", "7"]
    subprocess.run(line, cwd=tmp_path, check=True, capture_output=True)
    assert "sums up 160 fits" in (tmp_path / "out.ipynb").read_text(encoding="utf-8")
    assert [path.name for path in tmp_path.iterdir()] == ["out.ipynb"]


def test_a_misspelt_parameter_stops_a_notebook_under_papermill(tmp_path):
    line = [sys.executable, "-m", "papermill", ROOT / "notebooks" / "01_metrics.ipynb", "out.ipynb", "-p", "sede", "7"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "There is no parameter 'sede'. Did you mean 'seed'?" in done.stderr
