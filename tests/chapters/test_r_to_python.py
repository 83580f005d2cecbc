"""The map from R to Python: its idioms run, and the sections that it names exist."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, root_mean_squared_error

import r2rmse
from r2rmse.publish.execute import sources

PAGE = (Path(__file__).parents[2] / "book" / "r-to-python.md").read_text(encoding="utf-8")
SECTIONS, IDIOMS = PAGE.split("## Idioms")


def test_the_idioms_run_in_order(small, tmp_path):
    small.to_csv(tmp_path / "small.csv", index=False)
    names = {"df": small, "path": tmp_path / "small.csv", "r2rmse": r2rmse}
    (imports,) = re.findall(r"```python\n(.*?)```", IDIOMS, re.S)
    lines = re.findall(r"\| `([^`]+)` \|$", IDIOMS, re.M)
    exec("\n".join([imports, *lines]), names)
    truth, guess = names["test"].y, names["guess"]
    assert names["rmse"] == pytest.approx(root_mean_squared_error(truth, guess))
    assert names["r2"] == pytest.approx(r2_score(truth, guess))
    assert names["rsq"] == pytest.approx(np.corrcoef(truth, guess)[0, 1] ** 2)
    assert len(pd.concat([names["analysis"], names["assessment"], names["test"]]).index.unique()) == len(small)


def test_every_section_that_it_names_is_in_that_chapter():
    notebooks = {int(name[:2]): notebook for name, notebook in sources().items() if name[:2].isdigit()}
    places = re.findall(r"\| \[?(\d)(?:\]\(.*\))?: (.*) \|$", SECTIONS, re.M)
    assert len(places) == SECTIONS.count("\n| ") - 1
    for chapter, titles in places:
        prose = "\n".join(cell.source for cell in notebooks[int(chapter)].cells if cell.cell_type == "markdown")
        headings = re.findall(r"^##+ (.*)", prose, re.M)
        named = titles.removeprefix("from ").split(" to ") if titles.startswith("from ") else titles.split("; ")
        assert set(named) <= set(headings), chapter
