"""`penalty_path` against scikit-learn, refitted in every fold."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LassoLars, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import r2rmse
from r2rmse.analysis import penalties
from r2rmse.stats.folds import as_resamples
from r2rmse.stats.splits.time import Time

PENALTIES = [2.0, 0.3, 0.02]
FAMILIES = pytest.mark.parametrize("family", ["lasso", "ridge"])


def made(rows=60, features=8, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features)) + rng.normal(size=(rows, 1))
    design = pd.DataFrame(x * rng.uniform(0.1, 50, features) + 1000).add_prefix("x")
    design["rare"] = np.arange(rows) == 3
    return design.assign(y=x[:, :3] @ [3, -2, 1] + rng.normal(size=rows) + 40)


def fitted(family, penalty, rows):
    model = LassoLars(penalty) if family == "lasso" else Ridge(penalty * len(rows), solver="svd")
    return make_pipeline(StandardScaler(), model).fit(rows.drop(columns="y"), rows.y)


def refitted_rmse(family, penalty, design, resamples):
    errors = []
    for training, held in resamples:
        model = fitted(family, penalty, design[training])
        errors.append(design.y[held] - model.predict(design[held].drop(columns="y")))
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


@FAMILIES
@pytest.mark.parametrize(("rows", "features"), [(61, 8), (20, 40)])
@pytest.mark.parametrize("is_series", [False, True])
def test_the_errors_are_those_of_refitting(family, rows, features, is_series):
    design = made(rows, features)
    folds = r2rmse.repeated_folds(rows, 4, 2)
    if is_series:
        folds = Time.of(np.arange(rows)).resamples(3, 1, np.random.default_rng(1))
    path = r2rmse.penalty_path(design, "y", family, folds, PENALTIES)
    theirs = [refitted_rmse(family, penalty, design, as_resamples(folds, rows)) for penalty in PENALTIES]
    np.testing.assert_allclose(path.scores.cv_rmse, theirs, rtol=1e-7)
    assert path.best == PENALTIES[np.argmin(theirs)]


@FAMILIES
def test_the_models_are_in_the_columns_own_units(family):
    design = made()
    x = design.drop(columns="y")
    path = r2rmse.penalty_path(design, "y", family, r2rmse.repeated_folds(60, 4, 1), PENALTIES[::-1])
    assert path.scores.index.tolist() == PENALTIES
    for penalty in PENALTIES:
        theirs = fitted(family, penalty, design)
        ours = path.intercepts[penalty] + x.astype(float) @ path.slopes.loc[penalty]
        np.testing.assert_allclose(ours, theirs.predict(x), rtol=1e-8)
        assert path.scores["size"][penalty] == np.count_nonzero(theirs[-1].coef_)


@pytest.mark.parametrize("seed", range(20))
def test_the_default_lasso_runs_from_no_feature_to_nearly_least_squares(seed):
    design, folds = made(seed=seed).drop(columns="rare"), r2rmse.repeated_folds(60, 4, 1)
    path = r2rmse.penalty_path(design, "y", "lasso", folds)
    assert path.scores["size"].iloc[0] == 0 < path.scores["size"].iloc[1]
    plain = r2rmse.cross_validate(design, "y", [list(design)[:-1]], folds)
    assert path.scores.cv_rmse.iloc[-1] == pytest.approx(np.sqrt(np.mean(plain.rmse**2)), rel=0.01)


@FAMILIES
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_change_nothing(family, unit):
    design, folds = made().astype(float), r2rmse.repeated_folds(60, 4, 2)
    plain = r2rmse.penalty_path(design, "y", family, folds)
    scaled = r2rmse.penalty_path(design * unit, "y", family, folds)
    np.testing.assert_allclose(scaled.scores.cv_rmse / unit, plain.scores.cv_rmse, rtol=1e-9)


@FAMILIES
def test_threads_and_batches_change_nothing(family, monkeypatch):
    design, folds = made(), r2rmse.repeated_folds(60, 4, 3)
    alone = r2rmse.penalty_path(design, "y", family, folds)
    monkeypatch.setattr(penalties, "MANY_CELLS", 0)
    monkeypatch.setattr(penalties, "STACK_CELLS", 3000)
    pd.testing.assert_frame_equal(r2rmse.penalty_path(design, "y", family, folds).scores, alone.scores)


@FAMILIES
def test_a_training_set_with_a_constant_target_predicts_that_constant(family):
    design = pd.DataFrame({"x": [1, 2, 3, 4], "y": [5, 5, 7, 7]})
    path = r2rmse.penalty_path(design, "y", family, [[1, 1, 2, 2]])
    np.testing.assert_allclose(path.scores.cv_rmse, 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"family": "elastic"}, "elastic"),
        ({"target": "z"}, "'z'"),
        ({"penalties": [1, 0]}, "positive numbers"),
        ({"penalties": [np.nan]}, "positive numbers"),
        ({"penalties": []}, "positive numbers"),
        ({"penalties": "large"}, "positive numbers"),
        ({"penalties": np.arange(1, 20_000)}, "penalties is past the limit"),
        ({"family": "ridge", "penalties": 1e-12}, "lost in rounding"),
        ({"folds": [1, 3] * 30}, "Fold 2 has no rows"),
        ({"design": made()[["y"]]}, "nothing to shrink"),
        ({"design": made().assign(y=1)}, "is constant"),
        ({"design": made(features=1001)}, "features is past the limit"),
        ({"design": made(features=900), "folds": np.arange(1, 61)}, "Use fewer folds"),
    ],
)
def test_bad_input_is_named(changes, message):
    arguments = {"design": made(), "target": "y", "family": "lasso", "folds": [1, 2] * 30}
    with pytest.raises(r2rmse.InputError, match=message):
        r2rmse.penalty_path(**arguments | changes)
