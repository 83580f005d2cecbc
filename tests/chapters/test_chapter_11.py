"""Chapter 11: its checks, its agreement with `compare`, and words that must follow the numbers."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from chapter_runs import SEEDS, run
from scipy import stats

import r2rmse
from r2rmse.report.chapters import is_the_winner_better as text
from r2rmse.stats.inference import Interval, judge

NAME = "11_is_the_winner_better"


def interval(low, high):
    return Interval((low + high) / 2, (high - low) / 4, 0, 9, 0, low, high)


def squared_errors(fitted, new, target, terms):
    model = sm.OLS(fitted[target], sm.add_constant(fitted[terms])).fit()
    return (new[target] - model.predict(sm.add_constant(new[terms], has_constant="add"))) ** 2


def ends(a, b):
    """The chapter's interval for RMSE(a) - RMSE(b), worked from its description."""
    reach = stats.t.ppf(0.975, len(a) - 1) * stats.sem(a / a.mean() - b / b.mean()) / 2
    smaller, larger = sorted(np.sqrt([a.mean(), b.mean()]))
    return np.sort(np.sign(a.mean() - b.mean()) * (larger * np.exp([-reach, reach]) - smaller))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks_know_right_from_wrong(seed):
    chapter = run(NAME, seed=seed)
    n = chapter.names
    train, test, target, v = n.study.train, n.study.test, n.study.target, n.folds

    gaps = []
    for fold in range(1, v + 1):
        first, second = (squared_errors(*n.study.parts(1, fold), target, terms) for terms in n.finalists)
        gaps.append(np.sqrt(first.mean()) - np.sqrt(second.mean()))
    chapter.marks("11.1", np.std(gaps, ddof=1) * np.sqrt(1 / v + 1 / (v - 1)), stats.sem(gaps), "naive")

    a, b = (squared_errors(train, test, target, terms) for terms in n.finalists)
    far, better = abs(ends(a, b)).max(), np.sqrt(min(a.mean(), b.mean()))
    estimate = abs(np.sqrt(a.mean()) - np.sqrt(b.mean()))
    chapter.marks("11.2", far / better, estimate / better, "only the estimate")
    assert judge(n.on_test, 1.001 * far) == "equivalent" != judge(n.on_test, 0.999 * far)

    from_mean = (test[target] - train[target].mean()) ** 2
    chapter.marks("11.3", ends(from_mean, b)[0], ends(b, from_mean)[0], "wrong order")


@pytest.mark.parametrize("table", ["tiny", "grouped", "series"])
def test_the_corrected_interval_is_the_one_that_compare_gives(unlike, table):
    n = run(NAME, **unlike[table]).names
    rows = n.study.source.loc[n.study.train.index]
    rows = rows.assign(**n.study.train.add_prefix("x_"))
    formulas = [[f"x_{term}" for term in terms] for terms in n.finalists]
    split = {"split": n.study.split.kind, "split_by": n.study.split.column}
    result = r2rmse.compare(rows, "y", formulas, seed=n.seed, folds=n.splits.folds, repeats=n.repeats, **split)

    board = result.leaderboard
    first, second = (board.terms.map(set).tolist().index(set(terms)) for terms in formulas)
    assert result.leader in (first, second)
    sign, other = (-1, second) if result.leader == first else (1, first)
    theirs = result.gaps[other]
    assert sign * theirs.estimate == pytest.approx(n.corrected.estimate)
    assert sorted([sign * theirs.low, sign * theirs.high]) == pytest.approx([n.corrected.low, n.corrected.high])


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (-0.05, 0.09999, "to 0.09999). The whole interval lies inside the margin of ±0.10000"),
        (0.2, 0.4, "the RMSE pick is better, by enough to matter"),
        (-0.4, -0.0002, "to −0.0002). The interval excludes zero"),
        (-0.4, -0.05, "the adjusted R² pick is better, though"),
        (-0.4, 0.4, "these rows cannot decide"),
        (0.0, 0.0, "nothing to decide"),
        (np.nan, np.nan, "too small for an interval"),
    ],
)
def test_the_verdict_prints_digits_that_bear_it_out(said, low, high, words):
    gap = interval(low, high)
    text.give_verdict(SimpleNamespace(unit="m"), SimpleNamespace(difference=gap, tie_rule=False), judge(gap, 0.1), 0.1)
    assert words in said[0]


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(0.0004, 0.2, "interval 0.0004 to"), (0.1, 0.2, "better"), (-0.2, -0.1, "worse"), (-0.1, 0.1, "cannot tell")],
)
def test_a_pick_can_be_worse_than_the_mean(said, low, high, words):
    text.solution_3(low, interval(low, high))
    assert words in said[0]


def test_the_margin_has_the_same_digits_wherever_it_is_stated(said):
    words, gap = SimpleNamespace(unit="m"), interval(-0.0034, 0.0124)
    text.state_margin(words, 0.01, 0.01162, gap)
    text.give_verdict(words, SimpleNamespace(difference=gap, tie_rule=False), judge(gap, 0.01162), 0.01162)
    assert "**0.0116 m**" in said[0] and "±0.0116:" in said[1]


def test_coverage_is_not_rounded_up_to_all():
    covered = pd.DataFrame(
        {"method": ["Naive"] * 2 + ["Nadeau-Bengio"] * 2, "repeats": [1, 100] * 2, "mean": [94.8, 20, 99.8, 99.8]}
    )
    finding = text.coverage_caption(covered, 500).finding
    assert "from 94.8% to 20.0%" in finding and "stays at 99.8%" in finding


def test_leaving_one_out_has_no_luck_of_the_deal(unlike):
    chapter = run(NAME, **unlike["tiny"], folds=18)
    assert (chapter.names.held == 1).all()
    assert "every deal gives the same difference" in chapter.text
