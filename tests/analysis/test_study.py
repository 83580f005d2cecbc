import os

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from oracles import visits

from r2rmse.analysis import plans
from r2rmse.analysis.study import Study
from r2rmse.analysis.subgroups import subgroup_columns
from r2rmse.data.requested import read
from r2rmse.notebook import open_study
from r2rmse.parameters import validate


@pytest.mark.parametrize(
    "changes",
    [{"seed": 7}, {"folds": 3, "train_share": 0.75}, {"split": "rows"}, {"target": "x"}, {"exclude": ["z"]}],
    ids=str,
)
def test_a_varied_study_is_a_fresh_one_with_those_parameters(tmp_path, changes):
    table = visits(0, 80)
    table.assign(x=table.index % 7, z=table.index % 11).to_csv(tmp_path / "visits.csv", index=False)
    values = {"data": tmp_path / "visits.csv", "target": "y", "repeats": 2}
    varied, fresh = open_study(values).vary(**changes), open_study(values | changes)
    assert varied.split.kind == fresh.split.kind
    assert varied.train.equals(fresh.train) and varied.scores.equals(fresh.scores)


@pytest.mark.parametrize(
    "names",
    [
        [
            "Q",
            "C",
            "a b",
            "a_b",
            "lambda",
            "inf",
            "NaN",
            "Infinity",
            "1e5",
            "Intercept",
            "__import__('os').abort()",
            "身長",
        ],
        [f"x{i}" for i in range(650)],
    ],
    ids=["odd names", "650 terms"],
)
def test_statsmodels_fits_the_formula_that_a_study_spells(names):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(700, len(names) + 1)), columns=[*names, "the target"])
    study = Study(validate({"data": "mine.csv", "target": "the target"}), table)
    model = smf.ols(study.formula_for(names), data=study.plain_names(study.design)).fit()
    with_ones = np.column_stack([np.ones(700), study.design[names]])
    assert model.params.to_numpy() == pytest.approx(np.linalg.lstsq(with_ones, study.design["the target"])[0], abs=1e-9)


@pytest.fixture
def values(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(10, 99, (60, 3)) + 0.5, columns=["x", "z", "y"])
    table.assign(g=list("abc") * 20).to_csv(tmp_path / "t.csv", index=False)
    return {"data": tmp_path / "t.csv", "target": "y", "repeats": 3, "folds": 4}


def unshared(values, standardize=True):
    parameters = validate(values)
    return Study(parameters, read(parameters), standardize)


def assert_same(study, other):
    for name in ("source", "design", "train", "test", "scores"):
        pd.testing.assert_frame_equal(getattr(study, name), getattr(other, name), check_exact=True)
    assert study.prepared.table.equals(other.prepared.table) and study.formulas == other.formulas
    assert np.array_equal(study.resamples.labels, other.resamples.labels)


def test_a_table_is_read_encoded_and_dealt_once(values):
    first, second = open_study(values, standardize=False), open_study(values | {"top": 3}, standardize=False)
    assert np.shares_memory(first.design.x.to_numpy(), second.source.x.to_numpy())
    assert np.shares_memory(first.resamples.labels, second.deal(2).labels)
    assert np.shares_memory(first.scores.rmse.to_numpy(), second.scores.rmse.to_numpy())


@pytest.mark.parametrize("standardize", [True, False])
def test_what_is_done_to_a_study_does_not_reach_the_next(values, standardize):
    values["formula"] = ["x + g", "z"]
    study = open_study(values, standardize)
    frames = [study.scores, study.train, study.design, study.source, study.as_read.table, study.as_read.design]
    for frame in frames:
        frame.iloc[:, 0] = -1
        del frame[frame.columns[1]]
    study.formulas[0].clear()
    study.prepared.kept[:] = False
    with pytest.raises(ValueError, match="read-only"):
        study.resamples.labels[0] = 1
    assert_same(open_study(values, standardize), unshared(values, standardize))


@pytest.mark.parametrize(
    "changes",
    [
        {"seed": 7},
        {"repeats": 2},
        {"repeats": 5},
        {"folds": 3},
        {"train_share": 0.8},
        {"target": "x"},
        {"missing": "a"},
    ],
    ids=str,
)
def test_a_changed_parameter_gives_nothing_stale(values, changes):
    for each in (values, values | changes, values):
        for standardize in (True, False):
            assert_same(open_study(each, standardize), unshared(each, standardize))


def test_an_edit_is_seen_although_the_file_keeps_its_size_and_time(values):
    file, before = values["data"], open_study(values)
    stat = file.stat()
    file.write_bytes(file.read_bytes().replace(b".5", b".7", 1))
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert open_study(values).source.x[0] == pytest.approx(before.source.x[0] + 0.2)


def test_the_introduction_reuses_the_trials_of_the_census_chapter(values, monkeypatch):
    in_chapter = plans.place_in_census(open_study(values))
    other_seed = plans.place_in_census(open_study(values | {"seed": 7}))
    monkeypatch.setattr(plans.trials, "play", lambda *arguments, **options: 1 / 0)
    assert plans.place_in_census(open_study(values), sizes=["70%"]).equals(in_chapter)
    assert not other_seed.equals(in_chapter)


def test_subgroups_go_by_columns_with_few_values_that_are_not_lopsided():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 2)), columns=["many", "y"])
    table["lopsided"] = rng.permutation([0.0] * 361 + [1.0] * 39)
    table["late"] = np.append(np.tile([1.0, 2.0], 150), rng.normal(size=100))
    table["three"] = rng.choice(list("abc"), 400)
    table["two"] = rng.permutation([0.0] * 360 + [1.0] * 40)
    assert subgroup_columns(Study(validate({"data": "mine.csv", "target": "y"}), table)) == ["two", "three"]


@pytest.mark.parametrize("standardize", [True, False])
def test_a_part_is_cut_from_the_design_as_pandas_would_scale_it(values, standardize):
    study = open_study(values, standardize)
    design = pd.read_csv(values["data"]).assign(**{"g.2": lambda table: (table.g == "b").astype(float)})
    if standardize:
        numbers = design[["z", "y"]]
        design[["z", "y"]] = (numbers - numbers.mean()) / numbers.std()
    expected = design.loc[study.in_train, ["g.2", "z", "y"]]
    pd.testing.assert_frame_equal(study.part(study.in_train, ["g.2", "z", "g.2"]), expected, rtol=1e-14)
