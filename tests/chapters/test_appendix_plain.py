"""The plain page, as a reader who pastes it or downloads it meets it."""

import re
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from chapter_runs import run, run_notebook

import r2rmse
from r2rmse.analysis.showdown import finalists
from r2rmse.data.nhanes import BUNDLED
from r2rmse.publish.execute import PLAIN, sources
from r2rmse.publish.parameter_cell import declared, tagged
from r2rmse.stats import inference, metrics

WITHOUT_US = "import sys; sys.modules['r2rmse'] = None"
KEEP = "pd.to_pickle([design, train, test, formulas, deals, scores, showdown], 'kept.pickle')"


def pasted():
    """The visible cells in order, and then the block that shows the results."""
    cells = sources()[PLAIN].cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    visible = [cell.source for cell in code if set(cell.metadata.get("tags", [])) <= {"parameters"}]
    (last,) = re.findall(r"```python\n(.*?)```", cells[-1].source, re.S)
    return [*visible, last]


def paste(cells, folder):
    """Run the cells in a fresh Python that cannot import our package. Returns what it printed and made."""
    script = "\n\n".join([WITHOUT_US, *cells, KEEP])
    done = subprocess.run([sys.executable, "-I", "-"], input=script.encode(), cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(errors="replace"), pd.read_pickle(folder / "kept.pickle")


def assert_as_the_package(made, target):
    _, train, test, formulas, deals, scores, showdown = made
    terms = [formula.split(" ~ ")[1].split(" + ") for formula in formulas.values()]
    ours = r2rmse.cross_validate(train, target, terms, deals.to_numpy().T, pairing="by_fold")
    theirs = scores.sort_values(["formula", "repeat"])
    np.testing.assert_allclose(theirs, ours[["model_id", "repeat", "adj_r2", "rmse"]], atol=1e-10)
    contenders = [terms[each - 1] for each in finalists(ours)]
    for chosen, (_, row) in zip([*contenders, []], showdown.iterrows(), strict=True):
        guess = r2rmse.fit(train, target, chosen).predict(test)
        assert row["RMSE (SD)"] == pytest.approx(metrics.rmse(test[target], guess))
        assert row["R²"] == pytest.approx(metrics.r2(test[target], guess))


def test_the_visible_cells_run_without_the_package_and_agree_with_it(tmp_path):
    shutil.copy(BUNDLED, tmp_path)
    printed, made = paste(pasted(), tmp_path)
    assert_as_the_package(made, "lbxgh")
    design, train, test, *_, scores, _ = made
    assert design.shape == (4229, 29) and (len(train), len(test)) == (2537, 1692)
    assert "Mean only" in printed and {path.name for path in tmp_path.glob("*.png")} == {"scatter.png", "curves.png"}
    pd.testing.assert_frame_equal(scores, run(PLAIN).names.scores)


def test_five_lines_and_the_folds_fit_it_to_another_table(tmp_path, unlike):
    shutil.copy(unlike["grouped"]["data"], tmp_path / "mine.csv")
    own = """csv_file = "mine.csv"
outcome = "y"
numbers = ["dose", "age", "height"]
categories = ["ward"]
subgroups = ["ward"]"""
    cells = pasted()
    (place,) = [i for i, cell in enumerate(cells) if cell.startswith("csv_file")]
    rest = cells[place].split("\n", 5)[5].replace("n_folds = 8", "n_folds = 4")
    cells[place] = f"{own}\n{rest}"
    assert_as_the_package(paste(cells, tmp_path)[1], "y")


def test_the_tests_and_the_curve_agree_with_the_package():
    page = run(PLAIN).names
    assert page.pearson.statistic == pytest.approx(inference.pearson(page.kept.adj_r2, page.kept.rmse).estimate)
    assert page.paired.statistic == pytest.approx(inference.paired_t(page.kept.adj_r2, page.kept.rmse).t)
    fitted_rmse = page.rmse(page.model.resid)
    assert page.adjusted_r2(fitted_rmse, page.n, page.ss_tot, page.k) == pytest.approx(page.model.rsquared_adj)


def test_the_notebook_reads_the_file_beside_it(tmp_path, monkeypatch):
    pd.read_csv(BUNDLED).head(900).to_csv(tmp_path / BUNDLED.name, index=False)
    monkeypatch.chdir(tmp_path)
    assert "Of 900 rows" in run_notebook(sources()[PLAIN], {}).text


def test_only_the_seed_of_a_build_reaches_it():
    assert set(declared(sources()[PLAIN])) == {"seed"}
    assert run(PLAIN, seed=7).names.formulas != run(PLAIN).names.formulas


def test_the_built_page_offers_the_table(book):
    path = book / "html" / "notebooks" / f"{PLAIN}.html"
    link = BeautifulSoup(path.read_bytes(), "html.parser").select_one("article a[href$='.csv']")
    assert (path.parent / link["href"]).read_bytes() == BUNDLED.read_bytes()
    notebook = nbformat.read(book / "notebooks" / f"{PLAIN}.ipynb", 4)
    assert "pip install" in tagged(notebook, "setup")[0].source
    assert "r2rmse" not in tagged(notebook, "parameters")[0].source
