import os
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest
from distributed import Client, LocalCluster

from r2rmse.analysis.showdown import showdown
from r2rmse.notebook import open_study
from r2rmse.parameters import validate
from r2rmse.publish import cluster, sweep

GRID = ["sweep", "--repeats", 3, "--vary", "seed=1,2,3", "--vary", "folds=5,10"]


def test_results_do_not_depend_on_the_workers(tmp_path, cli):
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        ways = {
            "one": ["--jobs", 1],
            "two": ["--jobs", 2],
            "dask": ["--scheduler", local.scheduler_address, "--jobs", 1],
        }
        assert [cli(*GRID, "--out", tmp_path / name, *flags)[0] for name, flags in ways.items()] == [0] * 3
        assert len(local.scheduler.workers) == 2 and local.scheduler.n_tasks > 0
    first, *others = (pd.read_csv(tmp_path / name / "sweep.csv") for name in ways)
    for other in others:
        pd.testing.assert_frame_equal(first, other, rtol=1e-10)
    assert (tmp_path / "one" / "sweep.png").read_bytes().startswith(b"\x89PNG")
    study = open_study({"seed": 3, "folds": 10, "repeats": 3})
    in_the_book = showdown(study)
    assert first.difference[5] == pytest.approx(in_the_book.difference.estimate * study.sd)


def test_a_failed_point_loses_no_other(small, tmp_path, cli):
    small.assign(note=range(1, 41)).to_csv(tmp_path / "t.csv", index=False)
    status, _, message = cli(
        "sweep", "--data", tmp_path / "t.csv", "--target", "y", "--vary", "folds=3,30,4", "--out", tmp_path
    )
    assert status == 1 and "1 of 3 points failed" in message
    assert pd.read_csv(tmp_path / "sweep.csv").difference.notna().tolist() == [True, False, True]


def test_a_dead_worker_loses_only_its_point(monkeypatch):
    def deadly(table, parameters):
        return os._exit(1) if parameters.seed == 1 else {"difference": parameters.seed}

    monkeypatch.setattr(sweep, "run_point", deadly)
    rows = sweep.run_points(pd.DataFrame(), [validate({"seed": seed}) for seed in range(4)], jobs=2)
    assert [row.get("difference") for row in rows] == [0, None, 2, 3] and "died" in rows[1]["error"]


@pytest.mark.parametrize(
    "vary", ["sead=1", "seed", "folds=1,2", "seed=" + ",".join(map(str, range(10_001)))], ids=lambda text: text[:9]
)
def test_a_bad_grid_is_refused(tmp_path, cli, vary):
    assert cli("sweep", "--vary", vary, "--out", tmp_path / "out")[0] == 2 and not (tmp_path / "out").exists()


def test_an_absent_scheduler_is_explained(tmp_path, cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        status, _, message = cli(*GRID, "--out", tmp_path, "--scheduler", f"127.0.0.1:{closed.getsockname()[1]}")
    assert status == 2 and "No Dask scheduler" in message


def test_an_empty_scheduler_address_does_not_mean_this_machine(tmp_path, cli):
    status, _, message = cli(*GRID, "--out", tmp_path, "--scheduler", "")
    assert status == 2 and "--scheduler is empty" in message


def test_the_scheduler_does_not_need_our_package(tmp_path, cli, start):
    start("scheduler", has_package=False)
    start("worker")
    assert cli(*GRID, "--out", tmp_path, "--scheduler", start.address)[0] == 0
    assert pd.read_csv(tmp_path / "sweep.csv").difference.notna().sum() == 6


def test_workers_without_our_package_or_none_at_all_are_explained(tmp_path, cli, start, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_WITHIN", 1)
    start("scheduler")
    status, _, message = cli(*GRID, "--out", tmp_path, "--scheduler", start.address)
    assert status == 1 and "no worker" in message
    start("worker", has_package=False)
    status, _, message = cli(*GRID, "--out", tmp_path, "--scheduler", start.address)
    assert status == 1 and "Install the same r2rmse on every worker" in message


def test_a_lost_scheduler_is_explained(tmp_path, start):
    scheduler = start("scheduler")
    line = [sys.executable, "-m", "r2rmse", *map(str, GRID), "--out", tmp_path / "out", "--scheduler", start.address]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        with Client(start.address, set_as_default=False) as client:
            while process.poll() is None and not client.run_on_scheduler(
                lambda dask_scheduler: len(dask_scheduler.tasks)
            ):
                time.sleep(0.1)
        scheduler.kill()
        message = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "was lost" in message and "Traceback" not in message
    assert not (tmp_path / "out").exists()


def test_a_sweep_reports_errors_in_the_targets_own_units(small, tmp_path, cli):
    for name, unit in {"plain": 1, "huge": 1e80}.items():
        small.assign(y=small.y * unit).to_csv(tmp_path / "t.csv", index=False)
        flags = ["--data", tmp_path / "t.csv", "--target", "y", "--formula", ". - b", "--formula", "g", "--jobs", 1]
        assert cli("sweep", "--vary", "seed=1,2", "--repeats", 2, "--out", tmp_path / name, *flags)[0] == 0
    plain, huge = (
        pd.read_csv(tmp_path / name / "sweep.csv")[["rmse_pick_test_rmse", "high"]] for name in ("plain", "huge")
    )
    pd.testing.assert_frame_equal(huge / 1e80, plain)


def test_a_unit_that_the_font_lacks_is_not_drawn_as_boxes(small, tmp_path, cli):
    small.to_csv(tmp_path / "t.csv", index=False)
    line = ["sweep", "--data", tmp_path / "t.csv", "--target", "y", "--vary", "seed=1,2", "--repeats", 2, "--jobs", 1]
    for folder, unit in {"yen": "円", "plain": "units of the target"}.items():
        assert cli(*line, "--unit", unit, "--out", tmp_path / folder)[0] == 0
    assert (tmp_path / "yen" / "sweep.png").read_bytes() == (tmp_path / "plain" / "sweep.png").read_bytes()
