"""Failures are clear and lose nothing, on any system."""

import json
import ntpath
import os
import pty
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from conftest import FAULTS, QUICK, ROOT, command
from r2rmse import InputError, compare, encode, load, load_model, repeated_folds
from r2rmse.analysis.checks import checked_study
from r2rmse.parameters import validate
from r2rmse.publish import build, handout

RARE_FIRST = ["--data", FAULTS / "rare-first.csv", "--target", "price"]


@pytest.mark.parametrize("name", ["compare", "build"])
def test_a_table_that_exceeds_memory_gets_a_message(tmp_path, name):
    rng = np.random.default_rng(0)
    levels = pd.Categorical.from_codes(rng.integers(0, 499, 10**6), [f"level {i}" for i in range(499)])
    pd.DataFrame({"g": levels, "y": rng.normal(size=10**6)}).to_parquet(tmp_path / "t.parquet")
    done = command(
        *(name, "--data", "t.parquet", "--target", "y"),
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 10**9, 3 * 10**9)),
    )
    assert done.returncode == 1 and "not enough memory" in done.stderr and "Traceback" not in done.stderr


def test_a_failed_handout_leaves_nothing_that_blocks_the_retry(tmp_path, cli, monkeypatch):
    chapter = "03_formulas_and_folds"
    everything = handout.sources
    monkeypatch.setattr(handout, "sources", lambda: {chapter: everything()[chapter]})
    write_bytes = Path.write_bytes

    def until_the_disk_is_full(path, content):
        if path.suffix == ".ipynb":
            raise OSError(28, "No space left on device")
        return write_bytes(path, content)

    line = ["handout", tmp_path / "class" / "one", "--key", tmp_path / "keys" / "one.md", *RARE_FIRST]
    line += ["--exclude", "area2"]
    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", until_the_disk_is_full)
        status, _, message = cli(*line)
    assert status == 1 and "No space left" in message and not list(tmp_path.iterdir())
    assert cli(*line)[0] == 0


@pytest.mark.parametrize("seed", range(4))
def test_a_target_with_one_event_is_not_called_constant(tmp_path, cli, seed):
    status, _, message = cli(
        "build", "--data", FAULTS / "one-event.csv", "--target", "y", "--seed", seed, "--out", tmp_path
    )
    assert status == 2 and "'y' is 0 in all but 1 row" in message and "constant" not in message


def test_a_book_whose_shown_split_has_no_r2_is_refused(tmp_path, cli):
    rows = [f"{t},{t % 7},{t % 5 if t >= 48 else 0}" for t in range(100)]
    (tmp_path / "late.csv").write_text("\n".join(["t,a,y", *rows]))
    flags = ["--target", "y", "--split", "time", "--split-by", "t", "--out", tmp_path / "out"]
    status, _, message = cli("build", "--data", tmp_path / "late.csv", *flags)
    assert status == 2 and "does not vary in the analysis rows" in message and "--show-fold" in message


def test_a_book_about_an_exact_fit_is_refused(tmp_path, cli):
    status, _, message = cli("build", "--data", FAULTS / "exact-fit.csv", "--target", "y", "--out", tmp_path)
    assert status == 2 and "give 'y' exactly" in message


def test_a_book_about_a_tiny_wide_table_with_a_giveaway(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 60))
    y = x.sum(axis=1) + rng.normal(size=400)
    table = pd.DataFrame(x).add_prefix("x").assign(x0=x[:, 0] * 1e200, rich=1.0 * (y > 12), y=y * 1e-200)
    table.to_csv(tmp_path / "t.csv", index=False)
    done = command("build", "--data", "t.csv", "--target", "y", "--max-size", 2, *QUICK, cwd=tmp_path)
    assert done.returncode == 0 and "warned" not in done.stderr and "given away by 'rich'" in done.stderr, done.stderr
    pages = [
        (tmp_path / "_build/html/notebooks" / name).read_text("utf-8")
        for name in ("00_introduction.html", "10_tournament.html")
    ]
    assert "given away" in pages[0] and "× 1e-199 units of y" in pages[1]
    assert "can reach the cap" in pages[0] and re.search(r"keeps at least [\d.]+ terms \(it reaches the cap", pages[1])
    assert not any(re.search(r"keeps 40\.0|\bnan\b(?!</span>)", page) for page in pages)


def test_a_progress_bar_appears_only_in_a_terminal():
    line = [sys.executable, "-c", "from r2rmse.console import bar; bar('Working', 2, delay=0).update()"]
    assert subprocess.run(line, capture_output=True, check=True).stderr == b""
    reader, terminal = pty.openpty()
    subprocess.run(line, stderr=terminal, check=True, env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"})
    assert b"Working" in os.read(reader, 1000)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda t: compare(t, "y", folds=41), "folds"),
        (lambda t: repeated_folds(10**6, 8, 10**4), "repeats"),
        (lambda t: compare(t.assign(a=["ten", *t.a[1:]]), "y"), "categorical"),
        (lambda t: encode(t.assign(a=np.inf), "y"), "missing"),
        (lambda t: compare(t.assign(a=np.nan, b=[1, 2, *[np.nan] * 38]), "y", gaps="drop"), "exclude"),
    ],
)
def test_an_error_from_python_names_the_argument(small, call, name):
    with pytest.raises(InputError, match=f"`{name}") as caught:
        call(small)
    assert "--" not in str(caught.value)


def test_only_the_commands_spell_out_flags(cli):
    assert "Lower --folds" in cli("compare", *RARE_FIRST, "--folds", 999)[2]
    library = [path for path in (ROOT / "src").rglob("*.py") if "publish" not in path.parts]
    spelling = {path.name for path in library if re.search(r"[ (\"]--[a-z]", path.read_text("utf-8"))}
    assert spelling == {"__init__.py", "cli.py"}


@pytest.mark.parametrize(("given", "expected"), [({}, 5), ({"repeats": 3}, 3)])
def test_compare_keeps_its_own_repeats_after_saving_and_reading_back(tmp_path, cli, given, expected):
    parameters = validate({"data": FAULTS / "rare-first.csv", "target": "price", **given})
    (tmp_path / "run.json").write_text(
        build.run_record(checked_study(parameters), build.checksum(parameters.data), tmp_path)
    )
    line = ["compare", "--config", tmp_path / "run.json", "--format", "json"]
    assert json.loads(cli(*line)[1])["repeats"] == expected
    assert json.loads(cli(*line, "--repeats", 321)[1])["repeats"] == 321


def test_data_on_another_windows_drive_is_recorded_by_its_full_path(tmp_path, monkeypatch):
    parameters = validate({"data": FAULTS / "rare-first.csv", "target": "price"})
    on_windows = ntpath.relpath
    monkeypatch.setattr(os.path, "relpath", lambda path, start: on_windows(f"D:{path}", f"C:{start}"))
    assert len(load(json.loads(build.run_record(checked_study(parameters), "", tmp_path))["parameters"]["data"])) > 10


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_reads_well_in_an_old_encoding(encoding):
    done = command(
        "compare", *RARE_FIRST, "--details", env=os.environ | {"PYTHONIOENCODING": encoding}, encoding=encoding
    )
    assert done.returncode == 0 and "Verdict\n-------\n" in done.stdout and "\\" not in done.stdout


def test_a_windows_checkout_keeps_the_datas_checksum_and_the_fixtures_bytes():
    def attributes(path):
        return subprocess.check_output(["git", "check-attr", "text", "eol", "--", path], cwd=ROOT, text=True)

    assert "eol: lf" in attributes("data/nhanes-2017.csv") and "text: unset" in attributes("tests/faults/copies.csv")


def test_a_closed_pipe_loses_no_file_and_prints_no_error(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-m", "r2rmse", "compare", *RARE_FIRST, "--repeats", "1", "--save", tmp_path / "m.json"]
    assert subprocess.run(line, stdout=writer, stderr=subprocess.PIPE).stderr == b""
    assert load_model(tmp_path / "m.json").target == "price"


def test_a_clock_ticks_through_work_that_reports_nothing():
    code = "import time; from r2rmse.console import clock\nwith clock('Waiting', delay=0.1): time.sleep(1.5)"
    reader, terminal = pty.openpty()
    size = {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"}
    subprocess.run([sys.executable, "-c", code], stderr=terminal, check=True, env=os.environ | size)
    assert b"Waiting 00:0" in os.read(reader, 1000)
