import numpy as np
import pandas as pd
import pytest

from r2rmse import InputError
from r2rmse.report.exercises import RIGHT, checker, feedback, packed, seal


def reply(answer, right, mistakes={}):  # noqa: B006
    return feedback("1.1", answer, seal("1.1", right, mistakes))


def test_the_tolerance_of_a_check():
    rng = np.random.default_rng(0)
    for value in map(float, rng.normal(size=300) * 10.0 ** rng.integers(-6, 6, 300)):
        assert reply(value * rng.uniform(0.9951, 1.0049), value) == RIGHT
        assert RIGHT not in [reply(wrong, value) for wrong in (value * 1.011, value / 1.011, -value, None)]
    assert reply(1002, 1001) != RIGHT


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        (-2.8e-17, 0),  # the mean of z-scores, as NumPy computes it
        (0, 1.1e-16),
        (0.1 * 3 * 10, 3),
        (1001.0, 1001),
        (np.int64(4), 4),
        (np.float32(0.25), 0.25),
        (np.array([0.25]), 0.25),
        (pd.Series([0.25], index=[7]), 0.25),
        ("−0.25", -0.25),
        (" Yes", "yes"),
        (np.True_, "yes"),
        (False, "no"),
        (float("nan"), "undefined"),
    ],
)
def test_a_right_answer_is_right_however_it_was_reached(answer, right):
    assert reply(answer, right) == RIGHT


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (0.09, "the MSE"),
        (-0.3, "sign"),
        (30, "a share, not a percentage"),
        (0.003, "a percentage, not a share"),
        (0.5, "within 0.5%"),
        (..., "Not answered"),
        (pd.Series([0.3, 0.3]), "not a Series"),
    ],
)
def test_a_wrong_answer_is_told_why(answer, words):
    assert words in reply(answer, 0.3, {"That is the MSE.": 0.09})


def test_a_mistake_that_happens_to_give_the_answer_is_right():
    assert reply(1.0, 1.0, {"That is the MSE.": 1.0}) == reply(0.3, 0.3, {"Close.": 0.301}) == RIGHT


def test_a_check_hides_its_hints_and_knows_its_exercises():
    pack = packed({"1.1": seal("1.1", "negative", {"It is not a correlation.": "one"})})
    assert "negative" not in pack and "correlation" not in pack
    with pytest.raises(InputError, match=r"1\.2"):
        checker(pack)("1.2", 0)
