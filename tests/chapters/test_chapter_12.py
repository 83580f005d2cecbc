"""Chapter 12: its checks, and its words against numbers that are worked out afresh."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run
from scipy import stats
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.metrics import r2_score, root_mean_squared_error

from r2rmse.report.chapters import beyond_least_squares as text

NAME = "12_beyond_least_squares"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks(seed):
    chapter = run(NAME, seed=seed)
    names = chapter.names
    dose, response = names.points[["dose"]] - names.points.dose.mean(), names.points.response
    dose /= np.linalg.norm(dose)
    shrunk, whole = (model.fit(dose, response).coef_[0] for model in (Ridge(3), LinearRegression()))
    chapter.marks("12.1", shrunk, whole, "before any penalty")

    stiff, calm = (
        root_mean_squared_error(names.wave, Ridge(penalty).fit(names.hinges, response).predict(names.hinges))
        for penalty in (1000, 3)
    )
    chapter.marks("12.2", stiff - calm, stiff, "Subtract")

    x, y = names.x, names.y
    squares = np.linalg.svd(x, compute_uv=False) ** 2
    r2 = np.array([r2_score(y, Ridge(penalty).fit(x, y).predict(x)) for penalty in names.penalties])
    freedom = np.array([np.sum(squares / (squares + penalty)) for penalty in names.penalties])
    patched = 1 - (1 - r2) * (len(y) - 1) / (len(y) - freedom - 1)
    chapter.marks("12.3", patched.max(), r2.max(), "plain R²")


def test_the_lassos_caption_counts_scikit_learns_features():
    chapter = run(NAME, seed=SEEDS[0])
    x, y = chapter.names.x, chapter.names.y
    keeps_none = np.abs(x.T @ y).max() / len(y)
    fits = [Lasso(share * keeps_none, tol=1e-10, max_iter=10**5).fit(x, y) for share in (0.1, 0.01)]
    tenth, hundredth = (np.count_nonzero(fit.coef_) for fit in fits)
    said = f"keeps {tenth} of {x.shape[1]} features, and at 0.01 it keeps {hundredth}."
    assert said in chapter.text.replace("\\", "")


def test_a_test_error_far_from_the_expected_one_is_explained():
    chapter = run(NAME, seed=7, folds=5)
    names = chapter.names
    squares = ((names.truth - names.predicted.prediction) ** 2).to_numpy()
    interval = stats.bootstrap([squares], np.mean, n_resamples=2000, method="percentile", rng=0).confidence_interval
    np.testing.assert_allclose(np.quantile(names.redrawn, [0.025, 0.975]), np.sqrt(interval), rtol=0.02)
    assert names.model.cv_rmse < np.sqrt(interval.low) and "lies below that range" in chapter.text
    of_mean = np.sqrt(np.mean((names.truth - names.past[names.study.target].mean()) ** 2))
    assert f"Its test error is {of_mean:.3f}" in chapter.text


@pytest.mark.parametrize(
    ("expected", "units", "words"),
    [
        (1.0, 100, "enough to explain the gap"),
        (0.8, 100, "lies below that range"),
        (1.2, 100, "fits to fewer rows"),
        (1.0, 12, "With only 12 groups"),
        (0.5, 2, "too few groups to say"),
    ],
)
def test_luck_explains_only_a_gap_within_its_reach(expected, units, words):
    said = text._luck(expected, np.linspace(0.9, 1.1, 500), units, "groups")
    assert words in said and ("enough" in said) == (0.9 < expected < 1.1)


@pytest.mark.parametrize(("table", "kind"), [("tiny", "blend"), ("noise", "mean")])
def test_the_recommendation_is_that_of_the_command(unlike, cli, tmp_path, table, kind):
    chapter = run(NAME, **unlike[table])
    chapter.names.past.to_csv(tmp_path / "past.csv", index=False)
    flags = ["compare", "--data", tmp_path / "past.csv", "--target", "y"]
    model = json.loads(cli(*flags, "--format", "json")[1])["model"]
    assert model["kind"] == kind and model["cv_rmse"] == pytest.approx(chapter.names.model.cv_rmse)
    (advice,) = [line for line in chapter.text.replace("\\", "").splitlines() if line.startswith("To predict y")]
    assert advice in " ".join(cli(*flags)[1].split())


@pytest.mark.parametrize(
    ("pick", "rows", "words"),
    [
        (0, 100, "at the smallest penalty tried. Adjusted R² picks the smallest."),
        (1, 100, "5.00 degrees of freedom. Its test error is 10% below"),
        (2, 11, "largest penalty tried. Its test error is 20% above that of the smallest penalty. With so few rows"),
    ],
)
def test_a_pick_at_the_end_of_the_penalties_is_said_to_be_there(pick, rows, words):
    path = pd.DataFrame({"penalty": [0.1, 1, 10], "freedom": [9, 5, 1], "Test": [1, 0.9, 1.2]})
    assert words in text.ridge_caption(path, path.loc[pick], rows, 10).finding


@pytest.mark.parametrize(
    ("fits", "errors", "misleads"),
    [([0.5, 0.6], [160.0, 170.0], True), ([0.5, 0.6], [170.0, 160.0], False), ([0.6, 0.5], [160.0, 170.0], False)],
)
def test_adjusted_r2_is_blamed_only_when_it_misleads(monkeypatch, fits, errors, misleads):
    said = []
    monkeypatch.setattr(text, "say", said.append)
    text.two_scales(pd.DataFrame({"adjusted R²": fits, "RMSE of new prices": errors}))
    assert ("points to the worse model" in said[0]) == misleads


def test_intervals_that_miss_one_row_do_not_hold_them_all(monkeypatch):
    said = []
    monkeypatch.setattr(text, "say", said.append)
    result = SimpleNamespace(model=SimpleNamespace(spread=SimpleNamespace(highest_level=0.99)))
    truth = pd.Series(np.zeros(5000))
    text.predictions(SimpleNamespace(shows_rows=False), result, truth.to_frame(), truth, covered=4999)
    assert said[0].endswith("4,999 of 5,000 test rows, or over 99.9%.")


def test_a_blend_of_more_models_than_the_table_has_families_is_explained():
    chapter = run(NAME)
    members = chapter.names.result.families.query("weight > 0")
    assert len(members) > members.family.nunique()
    assert "adds up its two models, one on each scale" in chapter.text
