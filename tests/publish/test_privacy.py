"""A book or a handout about a user's table is safe to hand to others as it comes."""

import os
import signal
import subprocess
import sys
import time

import nbformat
import numpy as np
import pandas as pd
import pytest

from conftest import FAULTS, QUICK, command
from r2rmse import load
from r2rmse.notebook import Words, open_study
from r2rmse.publish import handout
from r2rmse.publish.parameter_cell import tagged

SECRETS = ["Zanzibar", "Aalborg", "hiv_status", "patient_name", "Payroll", "Ruritania", "unused_score"]
#: Leading digits of the first row's values, which are also their columns' extremes.
FIRST_ROW = ["987.6", "98,76", "9876", "43.21", "4321"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.uniform(100, 700, 120), "unused_score": rng.normal(size=120)})
    table["town"] = ["Graz", "Zanzibar", "Zanzibar", "Aalborg", *rng.choice(["Graz", "Wien"], 116)]
    table["ward"] = ["North", "North", *["Ruritania"] * 4, *["North", "South"] * 57]
    table["hiv_status"] = rng.choice(["yes", "no"], 120)
    table["patient_name"] = [f"person {i}" for i in range(120)]
    table["y"] = table.dose / 40 + 15 * (table.town == "Zanzibar") + rng.normal(size=120)
    table.loc[0, ["dose", "y"]] = 987.654, 43.2109
    return table


@pytest.fixture(scope="module")
def workbook(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "clinic.xlsx"
    with pd.ExcelWriter(path) as book:
        table.to_excel(book, sheet_name="Visits", index=False)
        table[:9].to_excel(book, sheet_name="Payroll", index=False)
    return path


def holders(folder, words):
    """The (file, word) pairs, in any letter case: a search index holds words in lower case, without their ends."""
    found = []
    for path in folder.rglob("*"):
        if path.is_file() and path.name != "run.json":
            text = path.read_bytes().replace(b"\\", b"").lower()
            found += [(path.name, word) for word in words if word.lower()[:8].encode() in text]
    return found


def shown_in(out):
    """Everything that chapters 2 to 4 print."""
    notebooks = [nbformat.read(path, 4) for path in sorted((out / "notebooks").glob("0[234]*"))]
    outputs = [output for each in notebooks for cell in each.cells for output in cell.get("outputs", [])]
    return " ".join(output.data.get("text/plain", "") + output.data.get("text/markdown", "") for output in outputs)


@pytest.mark.parametrize(
    "flags",
    [
        ["--exclude", "hiv_status", "unused_score", "--categorical", "hiv_status", "--group-by", "town", "ward"],
        ["--formula", ". - hiv_status - unused_score", "--formula", "dose + town.Zanzibar"],
    ],
    ids=["excluded", "formulas"],
)
def test_a_book_holds_no_row_rare_level_or_other_name(workbook, tmp_path, flags):
    done = command("build", "--data", workbook, "--target", "y", "--out", tmp_path, *QUICK, *flags)
    assert done.returncode == 0 and "warned" not in done.stderr, done.stderr
    assert holders(tmp_path, SECRETS) == [] and holders(tmp_path / "html", ["Graz"])
    assert "rare level" in shown_in(tmp_path) and not any(digits in shown_in(tmp_path) for digits in FIRST_ROW)
    assert pd.read_csv(tmp_path / "results" / "subgroups.csv").rows.min() >= 5
    assert "Payroll" in done.stderr

    # A downloaded notebook, beside the file, still makes the same design.
    notebook, values = nbformat.read(tmp_path / "notebooks" / "07_showdown.ipynb", 4), {}
    exec(tagged(notebook, "parameters")[0].source, values)
    assert values["data"] == "clinic.xlsx" and values["columns"] == ["dose", "town", "ward"]
    expected = open_study({"data": workbook, "target": "y", "exclude": ["hiv_status", "unused_score"]}).design
    assert open_study(values | {"data": workbook}).design.equals(expected)


def test_show_rows_brings_the_first_rows_back_and_nothing_else(workbook, tmp_path, book):
    flags = ["--target", "y", "--exclude", "hiv_status", "--show-rows"]
    assert command("build", "--data", workbook, "--out", tmp_path, *QUICK, *flags).returncode == 0
    assert "987.654" in shown_in(tmp_path) and holders(tmp_path, ["hiv_status", "Payroll", "Aalborg"]) == []
    assert "row 3" in shown_in(book)


def test_a_formula_may_not_carry_a_rare_level_into_the_notebooks(workbook, tmp_path, cli):
    flags = ["--target", "y", "--formula", 'dose + I(town == "Zanzibar")', "--out", tmp_path / "out"]
    status, _, message = cli("build", "--data", workbook, *flags)
    assert status == 2 and "fewer than 5 rows" in message and "town.Zanzibar" in message


@pytest.fixture
def one_chapter(monkeypatch):
    chapter = handout.sources()["03_formulas_and_folds"]
    monkeypatch.setattr(handout, "sources", lambda: {"chapter": chapter})


@pytest.mark.parametrize("name", ["clinic.csv", "clinic.xlsx", "labelled-target.sav", "section-codes.csv"])
def test_a_handout_holds_only_the_columns_in_use(table, workbook, tmp_path, cli, one_chapter, name):
    table.to_csv(tmp_path / "clinic.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    source = {"clinic.csv": tmp_path / name, "clinic.xlsx": workbook}.get(name, FAULTS / name)
    left_out = "hiv_status" if name.startswith("clinic") else "b"
    categorical = ["a"] if name == "section-codes.csv" else []
    flags = [
        "--data",
        source,
        "--target",
        "y",
        "--exclude",
        left_out,
        *(f"--categorical={each}" for each in categorical),
    ]
    assert cli("handout", tmp_path / "class", *flags)[0] == 0
    assert holders(tmp_path / "class", ["hiv_status", "patient_name", "Payroll"]) == []

    values = {}
    exec(tagged(nbformat.read(tmp_path / "class" / "chapter.ipynb", 4), "parameters")[0].source, values)
    copy = tmp_path / "class" / values["data"]
    teachers = open_study({"data": source, "target": "y", "exclude": [left_out], "categorical": categorical})
    assert list(load(copy)) == list(teachers.prepared.table)
    pd.testing.assert_frame_equal(open_study(values | {"data": copy}).design, teachers.design)


def test_the_whole_table_may_not_lie_in_the_handouts_folder(table, tmp_path, cli):
    table.to_csv(tmp_path / "clinic.csv", index=False)
    status, _, message = cli("handout", tmp_path, "--data", tmp_path / "clinic.csv", "--target", "y")
    assert status == 2 and "all of it would be handed out" in message


@pytest.mark.parametrize("stop", ["SIGHUP", "SIGTERM"])
@pytest.mark.parametrize("name", ["build", "handout"])
def test_a_signal_leaves_no_copy_of_the_data(table, tmp_path, stop, name):
    table.to_csv(tmp_path / "clinic.csv", index=False)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    place = ["--out", tmp_path / "out"] if name == "build" else [tmp_path / "out"]
    line = [sys.executable, "-m", "r2rmse", name, *place, "--data", tmp_path / "clinic.csv", "--target", "y"]
    with subprocess.Popen(
        line,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # as in a terminal, whatever started the tests
    ) as process:
        while process.poll() is None and not list(scratch.glob("*/.ipython/profile_default/history.sqlite")):
            time.sleep(0.1)
        assert holders(scratch, ["person 7"]) == []
        process.send_signal(getattr(signal, stop))
        process.wait(120)
    assert process.returncode == 130 and not list(scratch.iterdir()) and not (tmp_path / "out").exists()


def test_a_rare_value_that_a_formula_makes_a_level_is_not_named(table, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    study = open_study({"data": tmp_path / "t.csv", "target": "y", "formula": ["factor(round(dose / 100))"]})
    labels = [Words(study).label(name).split(": ")[1] for name in study.features]
    assert labels == ["2", "3", "4", "5", "6", "7", "a rare value"]
