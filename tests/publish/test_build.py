import csv
import html
import io
import json
import re
import signal
import subprocess
import sys
import time

import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest
from tqdm import tqdm

from conftest import QUICK, ROOT, command
from r2rmse import InputError
from r2rmse.errors import RunError
from r2rmse.parameters import validate
from r2rmse.publish import build
from r2rmse.publish.execute import _TURNS, APPENDIX, _turns, execute, sources
from r2rmse.publish.folders import staged


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def kernels(process):
    return [
        child
        for child in process.children(recursive=True)
        if child.status() != "zombie" and "ipykernel_launcher" in child.cmdline()
    ]


def toy(*cells):
    made = [
        nbformat.v4.new_code_cell("seed = 2019", metadata={"tags": ["parameters"]}),
        *map(nbformat.v4.new_code_cell, cells),
    ]
    return nbformat.v4.new_notebook(
        cells=made, metadata={"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
    )


def test_the_default_build(book):
    record = json.loads((book / "run.json").read_text())
    assert validate(record["parameters"]) == validate({}).changed(**record["parameters"])
    assert record["parameters"]["repeats"] == 321 and len(record["data_sha256"]) == 64 and "numpy" in record["versions"]
    assert len(pd.read_csv(book / "results" / "scores.csv")) == 2568
    assert {path.stem for path in (book / "notebooks").iterdir()} == set(sources())
    assert not [
        path
        for path, raw in contents(book).items()
        if any(str(each).encode() in raw for each in (ROOT, book, sys.prefix + "/lib"))
    ]


def test_a_shared_kernel_gives_the_stored_outputs(book):
    def texts(notebook):
        found = (output.data for cell in notebook.cells for output in cell.get("outputs", []))
        return [{kind: value for kind, value in data.items() if kind != "image/png"} for data in found]

    for name, stored in sources().items():
        assert texts(nbformat.read(book / "notebooks" / f"{name}.ipynb", 4)) == texts(stored), name


def test_plain_jupyter_book_works_and_does_not_block_a_build(tmp_path):
    line = [
        sys.executable,
        "-c",
        "from jupyter_book.cli.main import main; main()",
        "build",
        ROOT,
        "-W",
        "--path-output",
        tmp_path,
    ]
    subprocess.run(line, check=True, capture_output=True)
    page = tmp_path / "_build" / "html" / "notebooks" / f"{APPENDIX}.html"
    assert "stored run" in page.read_text(encoding="utf-8")
    with staged(tmp_path / "_build", "build", ["html/index.html"]):
        pass
    assert not page.exists()


ODD = ["<script>alert(1)</script>", "```{include} secret.txt", "$x^$y$", "=cmd()", 'it\'s "{a}"']


def odd_table(rng):
    table = pd.DataFrame(rng.normal(size=(90, 5)), columns=ODD)
    table[ODD[2]] = [*rng.choice(["$a^$", "<b>b</b>", "@SUM(1)"], 89), "[rare](x)"]
    return table.assign(twice=2 * table[ODD[0]], **{ODD[4]: table[ODD[0]] + table[ODD[4]]})


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (odd_table, ["--seed", 7, "--folds", 5, "--train-share", 0.7, "--target", ODD[4], "--unit", "<i>$</i>"]),
        (
            lambda rng: pd.DataFrame(rng.normal(size=(40, 3)), columns=list("aby")),
            ["--target", "y", "--folds", 3, "--formula", "a * b"],
        ),
        (lambda rng: pd.DataFrame(rng.normal(size=(40, 3)), columns=list("aby")), ["--target", "y"]),
        (lambda rng: pd.DataFrame(rng.normal(size=(300, 251))).add_prefix("x"), ["--target", "x0", "--max-size", 2]),
    ],
    ids=["odd names", "one formula", "two predictors", "250 features"],
)
def test_a_book_about_another_table(tmp_path, cli, make, flags):
    source, out = tmp_path / "private {folder}" / "mine.csv", tmp_path / "out"
    source.parent.mkdir()
    table = make(np.random.default_rng(1))
    table.to_csv(source, index=False)
    done = command("build", "--data", source, "--out", out, *QUICK, *flags)
    assert done.returncode == 0 and "warned" not in done.stderr, done.stderr
    pages = "".join(path.read_text(encoding="utf-8") for path in (out / "html" / "notebooks").glob("[01]*.html"))
    assert not re.search(r"nhanes(?!-2017)|NHANES|HbA1c|[Dd]iabetes|glucose|lbxgh", pages)
    assert not re.search(r"<script>alert|<b>b</b>|<i>\$|\bnan\b(?!</span>)", pages)
    assert all(name in html.unescape(pages) for name in table.columns[:5])
    assert [path.name for path, raw in contents(out).items() if b"private {folder}" in raw] == ["run.json"]
    for path in (out / "results").iterdir():
        with path.open(encoding="utf-8") as file:
            assert not any(cell.startswith(("=", "@")) for row in csv.reader(file) for cell in row)

    again = ["compare", "--config", out / "run.json", "--format", "json", "--repeats", 1]
    assert json.loads(cli(*again)[1])["rows_used"] == len(table)
    table[1:].to_csv(source, index=False)
    status, _, message = cli(*again)
    assert status == 2 and "data has changed" in message


def test_run_json_reproduces_a_run(book, tmp_path):
    assert command("build", "--config", book / "run.json", "--out", tmp_path, "--jobs", 3).returncode == 0
    for path in [*(book / "results").iterdir(), book / "run.json"]:
        assert (tmp_path / path.relative_to(book)).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("1 / 0", "ZeroDivisionError"), ("raise SystemExit", "sys.exit"), ("import os; os._exit(1)", "died")],
)
def test_a_failed_notebook_is_named_and_harms_nothing(tmp_path, monkeypatch, cell, cause):
    with staged(tmp_path, "build", []) as stage:
        (stage / "run.json").write_text("the previous book")
    before = contents(tmp_path)
    monkeypatch.setattr(build, "sources", lambda: {"slow": toy("import time; time.sleep(600)"), "broken": toy(cell)})
    with pytest.raises(RunError, match=f"broken failed.*{cause}"):
        build.build(validate({}), tmp_path, jobs=2)
    assert contents(tmp_path) == before and not kernels(psutil.Process())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_build_leaves_no_kernel_and_no_files(tmp_path, stop):
    line = [sys.executable, "-m", "r2rmse", "build", "--out", tmp_path / "out"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  (a background shell ignores it)
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as process:
        while process.poll() is None and not list(tmp_path.rglob("*.csv")):
            time.sleep(0.1)
        running = kernels(psutil.Process(process.pid))
        process.send_signal(stop)
        message = process.communicate(timeout=120)[1]
    assert process.returncode == 130 and re.search(r"Interrupted in \w+", message) and "Traceback" not in message
    assert running and not any(each.is_running() for each in running) and not list(tmp_path.iterdir())


def test_notebooks_share_no_variables_and_ignore_the_users_kernelspec(tmp_path, monkeypatch):
    (tmp_path / "kernels" / "python3").mkdir(parents=True)
    (tmp_path / "kernels" / "python3" / "kernel.json").write_text(
        '{"argv": ["false"], "display_name": "", "language": "python"}'
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    cell = "print(seed, 'left' in globals()); left = 1"
    done = execute({"a": toy(cell), "b": toy(cell)}, validate({"seed": 7}), jobs=1)
    assert [each.cells[-1].outputs[0].text for each in done.values()] == ["7 False\n"] * 2


def test_the_progress_bar_counts_the_cells_of_the_notebooks(monkeypatch):
    bars = []

    def bar(label, total, delay):
        bars.append(tqdm(total=total, file=io.StringIO()))
        return bars[0]

    monkeypatch.setattr("r2rmse.publish.execute.bar", bar)
    execute({"a": toy("1", "2"), "b": toy("3")}, validate({"seed": 7}), jobs=1)
    assert (bars[0].n, bars[0].total) == (5, 5)


def test_every_notebook_has_one_turn_and_every_turn_names_notebooks():
    names = list(sources())
    assert sorted(name for turn in _turns(names) for name in turn) == sorted(names)
    assert {name for turn in _TURNS for name in turn} <= set(names)


def test_only_a_builds_own_unchanged_files_are_replaced(tmp_path):
    def write(**files):
        with staged(tmp_path, "build", []) as stage:
            for name, text in files.items():
                (stage / name).write_text(text)

    (tmp_path / "theirs").write_text("notes")
    write(kept="1", stale="1", edited="1")
    (tmp_path / "edited").write_text("my changes")
    write(kept="2")
    expected = {"theirs": "notes", "kept": "2", "edited": "my changes"}
    for name in ("theirs", "edited"):
        with pytest.raises(InputError, match=name):
            write(kept="3", **{name: "3"})
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == expected


def test_the_checkout_is_refused_as_an_output_folder(cli):
    status, _, message = cli("build", "--out", ROOT)
    assert status == 2 and "would overwrite" in message
