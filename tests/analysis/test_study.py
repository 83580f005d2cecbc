import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from oracles import visits

from r2rmse.analysis.study import Study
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
