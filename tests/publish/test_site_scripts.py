"""Figures whose labels are in a script that matplotlib's font lacks. No other font need be installed."""

import subprocess
import sys
from itertools import combinations
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from r2rmse.publish.build import render
from r2rmse.publish.execute import sources
from r2rmse.publish.privacy import drop_figure_data

NAMES = {"Chinese": "收缩压", "Japanese": "けつあつ", "Hindi": "रक्तचाप", "Latin": "Größe ρ²"}
SET_UP = """
import numpy as np, pandas as pd, plotnine as p9
from r2rmse.report.figures import Caption, show

def draw(name):
    rng = np.random.default_rng(0)
    levels = [f"{name * 8} <{i}> {name * 8}" for i in range(4)]
    frame = pd.DataFrame({"x": rng.normal(size=4000), "y": rng.normal(size=4000), "g": levels * 1000})
    plot = p9.ggplot(frame, p9.aes("x", "y", color="g")) + p9.geom_point() + p9.facet_wrap("g", nrow=1)
    show(plot + p9.labs(x=name, y=name * 20), Caption(f"{name} is drawn.", f"{name} shows nothing."))
"""


@pytest.fixture(scope="module")
def executed():
    cells = [nbformat.v4.new_code_cell(source) for source in [SET_UP, *(f"draw({name!r})" for name in NAMES.values())]]
    return NotebookClient(nbformat.v4.new_notebook(cells=cells), kernel_name="python3").execute()


@pytest.fixture(scope="module")
def chapter(executed, tmp_path_factory):
    """A page of the book with those figures at its end."""
    notebooks, html = sources(), tmp_path_factory.mktemp("scripts") / "html"
    added = nbformat.from_dict(executed)
    drop_figure_data(added)
    notebooks["02_prepare"].cells += added.cells
    render(notebooks, html)
    return html / "notebooks" / "02_prepare.html"


def test_only_such_a_figure_is_svg_and_its_rows_are_pixels(executed):
    *others, latin = [cell.outputs[0].data for cell in executed.cells[1:]]
    assert set(latin) == {"text/plain", "image/png"}
    for data in others:
        assert set(data) == {"text/plain", "image/svg+xml"}
        image = data["image/svg+xml"]
        assert image.count("<use") + image.count("<path") < 200 and "<image" in image and len(image) < 300_000
    assert all(len(cell.outputs) == 2 for cell in executed.cells[1:])  # a figure and its caption, but no warning


def test_a_users_figure_loses_its_text_form(executed):
    notebook = nbformat.from_dict(executed)
    assert all(cell.outputs[0].data["text/plain"].startswith("Figure data") for cell in notebook.cells[1:])
    drop_figure_data(notebook)
    assert {cell.outputs[0].data["text/plain"] for cell in notebook.cells[1:]} == {"Figure"}


def test_nbval_compares_the_text_form_and_not_the_image(executed, tmp_path):
    notebook = nbformat.from_dict(executed)
    del notebook.cells[3:]
    notebook.cells[1].outputs[0].data["image/svg+xml"] += "<!-- another version of matplotlib -->"
    notebook.cells[2].outputs[0].data["text/plain"] += "other data"
    nbformat.write(notebook, tmp_path / "figures.ipynb")
    (tmp_path / "conftest.py").write_bytes((Path(__file__).parents[2] / "conftest.py").read_bytes())
    line = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "figures.ipynb"]
    report = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=300).stdout
    assert "1 failed, 2 passed" in report and "::Cell 2" in report


@pytest.mark.parametrize("script", ["Chinese", "Japanese", "Hindi"])
def test_the_browser_draws_the_names_in_a_captioned_figure_that_zooms(visit, chapter, script):
    name, page = NAMES[script], visit(chapter, viewport={"width": 390, "height": 800})
    image = page.get_by_role("img", name=f"{name} shows nothing.")
    assert f"{name} is drawn." in page.locator("figure", has=image).locator("figcaption").inner_text()
    image.click()
    page.locator(".zoom img").evaluate("each => each.decode()")
    assert page.locator(".zoom img").bounding_box()["width"] >= 690

    page.goto(page.locator(".zoom img").get_attribute("src"))
    texts = page.locator("text")
    assert name in texts.all_text_contents()
    assert texts.evaluate_all("all => all.every(each => getComputedStyle(each).fontFamily.endsWith('sans-serif'))")
    # A line's box is taller than its letters, by more in some fonts than in others, so the outer part is left out.
    frame, *boxes = page.locator("svg, text").evaluate_all("all => all.map(each => each.getBoundingClientRect())")
    for box in boxes:
        assert box["left"] >= -2 and box["right"] <= frame["right"] + 2
    for one, other in combinations(boxes, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        thickness = min(one["width"], one["height"], other["width"], other["height"])
        assert min(across, down) < max(0.5 * thickness, 5), (one, other)
