"""Books, handouts and sweeps of tables with groups, times and gaps; and runs that were stored before those."""

import json
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from oracles import visits, walks

from conftest import QUICK, ROOT, command
from r2rmse.analysis.showdown import showdown
from r2rmse.notebook import open_study
from r2rmse.publish import handout
from r2rmse.publish.parameter_cell import tagged


def with_gaps(table):
    kind = np.where(table.c > 0, "up", "down")
    table = table.assign(a=table.a.mask(table.index % 7 == 0), kind=pd.Series(kind).mask(table.index % 9 == 0))
    return table.assign(rare=np.r_[987.6, 987.8, [np.nan] * (len(table) - 2)])


@pytest.mark.parametrize(
    ("table", "split"),
    [
        (visits(0, 12), {"kind": "groups", "column": "subject"}),
        (walks(0, 60), {"kind": "time", "column": "date"}),
        (pd.concat([visits(0, 9).drop(columns="subject")] * 3, ignore_index=True), {"kind": "rows", "column": None}),
    ],
    ids=["groups", "time", "copies"],
)
def test_every_chapter_says_how_it_uses_the_split(tmp_path, table, split):
    with_gaps(table).to_csv(tmp_path / "t.csv", index=False)
    done = command("build", "--data", tmp_path / "t.csv", "--target", "y", "--out", tmp_path / "out", *QUICK)
    assert done.returncode == 0 and "warned" not in done.stderr, done.stderr
    assert "on shuffled rows it would claim" in done.stderr.splitlines()[0]
    assert json.loads((tmp_path / "out" / "run.json").read_text())["split"] == split
    heading = f"Split by {split['column']}" if split["column"] else "With copies of a row as one group"
    for path in sorted((tmp_path / "out" / "notebooks").glob("[01]*"))[2:]:
        outputs = [output.data for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]
        said = " ".join(each.get("text/markdown", "") + each.get("text/plain", "") for each in outputs)
        assert (f"all **{len(table)} rows**" if path.name < "03" else heading) in said, path.name
        assert not re.search(r"\bnan\b|s00\d|\b98[78]\.\d", said), path.name


@pytest.mark.parametrize(("table", "column"), [(visits(0, 600), "subject"), (walks(0), "date")], ids=["groups", "time"])
def test_a_handout_and_a_sweep_make_the_same_split_without_the_columns_values(
    tmp_path, cli, monkeypatch, table, column
):
    chapter = handout.sources()["03_formulas_and_folds"]
    monkeypatch.setattr(handout, "sources", lambda: {"chapter": chapter})
    with_gaps(table).to_csv(tmp_path / "t.csv", index=False)
    given = {"data": tmp_path / "t.csv", "target": "y", "exclude": column, "repeats": 2}
    flags = [each for name, value in given.items() for each in (f"--{name}", value)]
    teachers = open_study(given, standardize=False)
    assert teachers.split.column == column

    assert cli("handout", tmp_path / "class", *flags)[0] == 0
    values = {}
    exec(tagged(nbformat.read(tmp_path / "class" / "chapter.ipynb", 4), "parameters")[0].source, values)
    copy = tmp_path / "class" / values["data"]
    assert not re.search("s00|2020-", copy.read_text())
    pd.testing.assert_frame_equal(open_study(values | {"data": copy}, standardize=False).scores, teachers.scores)

    assert cli("sweep", "--vary", "seed=2019", "--jobs", 1, "--out", tmp_path / "sweep", *flags)[0] == 0
    assert pd.read_csv(tmp_path / "sweep" / "sweep.csv").high[0] == pytest.approx(showdown(teachers).difference.high)


def test_a_run_of_format_1_is_reproduced_with_shuffled_rows_and_dropped_gaps(tmp_path):
    """Release 1.0.0 wrote these files. Never edit them: they stand for what users have stored."""
    stored = ROOT / "tests" / "stored" / "visits"
    done = command("build", "--config", stored / "run.json", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    for name in ("scores.csv", "showdown.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results" / name), pd.read_csv(stored / name), rtol=1e-9)
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["format"], record["parameters"]["split"], record["parameters"]["gaps"]) == (2, "rows", "drop")
    today = open_study({"data": stored / "visits.csv", "target": "y"})
    assert (today.split.kind, len(today.design)) == ("groups", 80)


def test_a_sweep_may_vary_folds_that_the_default_could_not_have(tmp_path, cli):
    visits(0, 10).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--data", tmp_path / "t.csv", "--target", "y", "--split-by", "subject", "--repeats", 2, "--jobs", 1]
    status, _, said = cli("sweep", "--vary", "folds=3,7", "--out", tmp_path, *flags)
    assert status == 1 and "1 of 2 points failed" in said and "'subject' has 6 in the training set" in said
