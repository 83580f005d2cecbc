"""Chapter 4: its pencil example, its words and its checks."""

import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run
from scipy.optimize import brentq
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

from r2rmse.report.chapters import one_split as text
from r2rmse.report.chapters.one_split import _places_that_subtract

NAME = "04_one_split"


def said(chapter):
    return " ".join(chapter.text.replace("\\", "").split())


def test_the_pencil_example_has_the_values_that_a_pencil_gives():
    chapter = run(NAME, seed=SEEDS[0])
    six, five = chapter.names.six, chapter.names.five
    assert six.residual_1.tolist() == [2, 0, -4, 0, 2, 1]
    assert six.residual_2.tolist() == [1, 1, -4, 1, 1, 2]
    for step in (
        "4 + 4 + 16 + 4 + 36 = 64",
        "4 + 0 + 16 + 0 + 4 = 24",
        "1 + 1 + 16 + 1 + 1 = 20",
        "√(24/5) = 2.1909",
        "√(20/5) = 2 ",
        "1 − 24/64 = 0.625",
        "1 − 20/64 = 0.6875",
        "1 − (24/3)/(64/4) = 0.5",
        "1 − (20/2)/(64/4) = 0.375",
        "15 − 14 = 1",
        "15 − 13 = 2",
    ):
        assert step in said(chapter)

    # The sums and the coefficients that the prose quotes.
    x, z, y = five.x, five.z, five.y
    assert [x.sum(), z.sum(), x @ z] == [0, 0, 0]
    assert [y.sum(), x @ y, x @ x, z @ y, z @ z] == [50, 20, 10, 4, 4]
    assert chapter.names.model_1.params.tolist() == pytest.approx([10, 2])
    assert chapter.names.model_2.params.tolist() == pytest.approx([10, 2, 1])


def test_the_held_out_value_that_the_prose_imagines_favours_model_2():
    chapter = run(NAME, seed=SEEDS[0])
    sixth = chapter.names.sixth.iloc[0]
    imagined = int(said(chapter).split("had its $y$ been ")[1].split(",")[0])
    assert abs(imagined - sixth.prediction_2) < abs(imagined - sixth.prediction_1)


def test_the_rows_that_score_a_sample_are_counted(unlike):
    assert "fitted to 60 rows of the training set, and scored on 1,000 rows" in said(run(NAME, seed=SEEDS[0]))
    tiny = run(NAME, **unlike["tiny"])
    assert len(tiny.names.study.train) == 13 + 5
    assert "fitted to 13 rows of the training set, and scored on 5 rows" in said(tiny)


def test_added_noise_starts_from_the_formula_and_never_lowers_r2(unlike):
    names = run(NAME, **unlike["tiny"]).names
    runs = names.runs
    assert runs["sample"].nunique() == 20 and runs.noise.min() == 0
    assert (runs.groupby("sample").r2.diff().dropna() >= 0).all()
    k = len(names.terms) + runs.noise
    np.testing.assert_allclose(runs.adj_r2, 1 - (1 - runs.r2) * (runs.fitted - 1) / (runs.fitted - k - 1))


def test_the_first_figure_says_what_it_leaves_out(unlike):
    tiny = run(NAME, **unlike["tiny"])
    assert len(tiny.names.assessment) < 5 and set(tiny.names.points.part) == {"Analysis rows"}
    assert len(tiny.names.points) == len(tiny.names.analysis) // 5
    assert "A part with fewer than five rows is left out" in said(tiny)

    words = run(NAME, seed=SEEDS[0]).names.words
    long = pd.DataFrame({"prediction": np.arange(3000.0), "truth": np.arange(3000.0)})
    points = text.points_to_draw(words, {"Analysis rows": long})
    assert len(points) == 2500 and "thinned to at most 2,500" in text.truth_caption(words, points, 1, 1, 1).drawn


@pytest.mark.parametrize(("highest", "warns"), [(0.4, True), (0.6, False)])
def test_the_first_figure_judges_its_scales_by_the_points(highest, warns):
    words = run(NAME, seed=SEEDS[0]).names.words
    points = text.points_to_draw(words, {"Analysis rows": pd.DataFrame({"prediction": [0, highest], "truth": [0, 1]})})
    assert ("less than half the range" in text.truth_caption(words, points, 1, 1, 1).drawn) == warns


def test_the_charge_is_the_difference_of_the_numbers_as_printed():
    r2, adjusted = 0.00596, 0.00494  # 0.0060 less 0.0049 is not 0.0010
    assert _places_that_subtract(r2, adjusted) == 5


def test_an_average_that_barely_moves_is_not_said_to_go_nowhere():
    runs = pd.DataFrame({"noise": [0, 1], "r2": [0.5001, 0.5002], "adj_r2": 0.4, "rmse": np.nan})
    finding = text.noise_caption(runs.assign(sample=1, fitted=60), 1).finding
    assert "from 0.5001 to 0.5002" in finding and "ends where it began, at 0.400" in finding
    assert "RMSE cannot be computed" in finding


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks(seed):
    chapter = run(NAME, seed=seed)
    study, terms = chapter.names.study, chapter.names.terms
    chapter.marks("4.1", "smaller", "neither", "plain R²")
    chapter.marks("4.1", "smaller", "larger", "closer fit")

    fitting, held = study.parts(1, 1)
    model = LinearRegression().fit(fitting[terms], fitting[study.target])
    holdout = root_mean_squared_error(held[study.target], model.predict(held[terms]))
    training = root_mean_squared_error(fitting[study.target], model.predict(fitting[terms]))
    chapter.marks("4.2", holdout, training, "training RMSE")

    baseline = chapter.names.baseline_rmse
    break_even = brentq(lambda rmse: 1 - (rmse / baseline) ** 2 * 29 / 19, 0, 10)
    chapter.marks("4.3", break_even, baseline, "plain R² zero")
    chapter.marks("4.3", break_even, baseline * (20 / 29) ** 0.5, "intercept")


@pytest.mark.parametrize(("different", "is_striped"), [(3, True), (600, False), (1, False)])
def test_stripes_are_explained(different, is_striped):
    words = run(NAME, seed=SEEDS[0]).names.words
    part = pd.DataFrame({"prediction": np.arange(600) % different, "truth": np.arange(600)})
    drawn = text.truth_caption(words, text.points_to_draw(words, {"Analysis rows": part}), 1, 1, 1).drawn
    assert (f"only {different} different predictions" in drawn) == is_striped


def test_an_average_adjusted_r2_that_drifts_is_not_contradicted():
    chapter = run(NAME, seed=58, folds=3)
    averages = chapter.names.smallest.groupby("noise").adj_r2.mean()
    assert averages.iloc[0] - averages.iloc[-1] > 0.05
    assert "an average of a few samples can still drift" in said(chapter)
