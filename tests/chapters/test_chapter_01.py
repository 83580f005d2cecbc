import re

import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from r2rmse.report.chapters import metrics as text
from r2rmse.stats.folds import stream


def said(**values):
    return " ".join(run("01_metrics", **values).text.replace("\\", "").split())


def test_the_pencil_example_is_what_a_pencil_gives():
    names = run("01_metrics", seed=SEEDS[0]).names
    assert names.students.residual.tolist() == [3, -5, 1, 1, 7, -1]
    assert [names.rmse, names.r2, names.adj_r2, names.holdout_rmse] == pytest.approx([3, 5 / 6, 3 / 4, 5])
    assert np.polyfit([1, 2, 3, 4], [14, 12, 24, 30], 1) == pytest.approx([6, 5])
    for step in [
        "3² + (−5)² + 1² + 1² = 9 + 25 + 1 + 1 = 36",
        "36 / 4 = 9, so **RMSE = 3**",
        "(−6)² + (−8)² + 4² + 10² = 36 + 64 + 16 + 100 = 216",
        "1 − 36 / 216 = **0.833**",
        "1 − (36 / 2) / (216 / 3) = 1 − 18 / 72 = **0.75**",
        "7² + (−1)² = 49 + 1 = 50",
        "√(50 / 2) = **5**",
    ]:
        assert step in said(seed=SEEDS[0])


def test_the_posts_mses_have_only_the_digits_that_its_printout_supports():
    stated = re.search(r"The MSEs are about (\S+) and (\S+)\. ", said(seed=SEEDS[0])).groups()
    for mse, printed in zip(stated, (0.0508, 0.0443)):
        assert {f"{(printed + rounding) ** 2:.4f}" for rounding in (-0.00005, 0.00005)} == {mse}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks(seed):
    chapter = run("01_metrics", seed=seed)
    names = chapter.names
    assert r2_score(names.test.y, names.test.y + 0.5) < 0
    chapter.marks("1.1", "negative", "one", "squared correlation")
    chapter.marks("1.1", "negative", "between", "stops R² at zero")

    x, y = names.train[names.inputs].to_numpy(), names.train.y.to_numpy()
    bias, slopes, rng = 0, np.zeros(5), stream(seed, "descent")
    for _ in range(100):
        for i in rng.permutation(200):
            step = 0.0001 * (y[i] - bias - x[i] @ slopes)
            bias, slopes = bias + step, slopes + step * x[i]
    slow = root_mean_squared_error(y, bias + x @ slopes)
    chapter.marks("1.2", slow, slow**2, "MSE")
    chapter.marks("1.2", slow, root_mean_squared_error(y, names.train_guess), "full learning rate")

    mae = mean_absolute_error(names.test.y, names.guess)
    chapter.marks("1.3", mae, root_mean_squared_error(names.test.y, names.guess), "RMSE")
    chapter.marks("1.3", mae, (names.test.y - names.guess).mean(), "cancel")


@pytest.mark.parametrize(
    ("values", "words"),
    [({"learning_rate": 0.2, "epochs": 7}, "did better"), ({"learning_rate": 0.001, "epochs": 7}, "did worse")],
)
def test_shorter_steps_are_judged_by_their_result(values, words):
    names = run("01_metrics", **values).names
    slow = root_mean_squared_error(names.train.y, names.predict(names.slow, names.train))
    assert (slow < root_mean_squared_error(names.train.y, names.train_guess)) == (words == "did better")
    assert f"Shorter steps {words}" in said(**values)


@pytest.mark.parametrize(
    ("mse", "words"),
    [
        (2.00001, "less than 0.01% above that of least squares, so it has all but finished"),
        (2.5, "25.00% above that of least squares, so it has not reached"),
        (444, "222 times that of least squares, so it has not reached"),
    ],
)
def test_the_descent_is_described_as_it_ended(mse, words):
    assert words in text.descent_caption(pd.DataFrame({"MSE": [500, mse]}), floor=2).finding


@pytest.mark.parametrize(
    ("r2", "words"),
    [([0.5], "one model"), ([0.1, 0.5], "No model"), ([-1, 0.5], "2 models, 1 did"), ([-2, -1], "2 models, all did")],
)
def test_models_worse_than_the_mean_are_counted(r2, words):
    caption = text.ranking_caption(pd.DataFrame({"R²": r2}), rows=7)
    assert words in caption.finding and "7 test rows" in caption.drawn


def test_the_notation_is_the_books():
    text = said(seed=SEEDS[0])
    assert "$SS_text{res}$ = 3²" in text and "$SS_text{tot}$ = (−6)²" in text
    assert not re.search(r"\bSS[ET]\b|n - p", text)


@pytest.mark.parametrize(("seed", "is_lucky"), [(7, True), (23, False)])
def test_test_rows_that_score_better_are_put_down_to_luck(seed, is_lucky):
    names = run("01_metrics", seed=seed).names
    own = root_mean_squared_error(names.train.y, names.train_guess)
    assert (root_mean_squared_error(names.test.y, names.guess) < own) == is_lucky
    assert ("luck can do that" in said(seed=seed)) == is_lucky
