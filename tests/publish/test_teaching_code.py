"""The code that a reader sees teaches pandas, statsmodels and plotnine, and little of ours."""

import ast
import re

import pytest

from r2rmse.publish.execute import sources

NOTEBOOKS = sources()
CHAPTERS = {name: notebook for name, notebook in NOTEBOOKS.items() if name[:2].isdigit()}
HIDDEN = {"hide-cell", "hide-input", "remove-cell", "remove-input"}


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def visible(notebook):
    return [cell.source for cell in code_cells(notebook) if HIDDEN.isdisjoint(cell.metadata.get("tags", []))]


def length(source):
    return len(source.splitlines())


def imported(notebook):
    """Each name of ours that a notebook imports, with its module."""
    nodes = [node for cell in code_cells(notebook) for node in ast.walk(ast.parse(cell.source))]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("r2rmse")]
    return {(node.module, each.name) for node in imports for each in node.names}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_cells_are_short(name):
    assert max(length(cell.source) for cell in code_cells(NOTEBOOKS[name])) <= 35
    lengths = [length(source) for source in visible(NOTEBOOKS[name])]
    assert sum(each < 10 for each in lengths) >= len(lengths) / 2


def test_the_chapters_show_plotnine_and_statsmodels_at_work():
    seen = [source for notebook in CHAPTERS.values() for source in visible(notebook)]
    assert sum("ggplot(" in source and length(source) <= 12 for source in seen) >= 10
    assert sum("smf.ols(" in source for source in seen) >= 6


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_imports_little_of_ours(name):
    modules = [module for module, _ in imported(NOTEBOOKS[name])]
    beyond_the_helpers = [each for each in modules if each not in ("r2rmse.notebook", "r2rmse.report.chapters")]
    assert len(beyond_the_helpers) <= 3


def test_chapter_1_explains_every_helper_that_a_reader_meets():
    helpers = {name for each in CHAPTERS.values() for module, name in imported(each) if module == "r2rmse.notebook"}
    seen = "\n".join(source for notebook in CHAPTERS.values() for source in visible(notebook))
    called = {name for name in helpers if re.search(rf"\b{name}\(", seen)}
    (box,) = [cell.source for cell in CHAPTERS["01_metrics"].cells if "About the code" in cell.source]
    assert 0 < len(called) <= 6 and all(f"`{name}" in box for name in called)
