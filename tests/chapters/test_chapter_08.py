"""Chapter 8: its checks, and words that must follow the numbers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from chapter_runs import SEEDS, run

from r2rmse.report.chapters import what_the_scatter_hides as text
from r2rmse.report.digits import apart, places_apart

NAME = "08_what_the_scatter_hides"


def words_of(chapter):
    return " ".join(chapter.text.replace("\\", "").split())


def holdout_rmse(n, terms, analysis, assessment):
    x = sm.add_constant(n.train[terms]).to_numpy() if terms else np.ones((len(n.train), 1))
    y = n.train[n.target].to_numpy()
    model = sm.OLS(y[analysis], x[analysis]).fit()
    return np.sqrt(np.mean((y[assessment] - model.predict(x[assessment])) ** 2))


def by_split(n, terms):
    return np.array([holdout_rmse(n, terms, *split) for split in n.splits])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks_know_right_from_wrong(seed):
    chapter = run(NAME, seed=seed)
    n = chapter.names
    own, mean_only = by_split(n, n.formulas[n.champion - 1]), by_split(n, [])
    sizes = [held.sum() for _, held in n.splits]

    is_lower = np.average(own, weights=sizes) < np.sqrt(np.average(own**2, weights=sizes))
    chapter.marks("8.1", "lower" if is_lower else "higher", "higher", "squares")
    chapter.marks("8.1", "lower", "equal", "root before")

    first_repeat = [holdout_rmse(n, terms, *split) for terms, split in zip(n.study.formulas, n.splits)]
    chapter.marks("8.2", min(first_repeat), np.mean(first_repeat), "mean of the scores")

    unpaired = np.sqrt(own.var(ddof=1) + mean_only.var(ddof=1))
    chapter.marks("8.3", np.std(mean_only - own, ddof=1), unpaired, "unrelated")


def test_pairing_is_not_praised_when_it_adds_noise(unlike):
    for table in ("tiny", "noise"):
        chapter = run(NAME, **unlike[table])
        together = np.corrcoef(chapter.names.own.rmse, chapter.names.baseline.rmse)[0, 1]
        assert ("pairing adds noise" in words_of(chapter)) == (together < 0)
        assert ("Pairing cancels" in words_of(chapter)) == (together > 0)


def test_a_field_that_loses_to_the_mean_says_so(unlike):
    for table in ("tiny", "noise"):
        chapter = run(NAME, **unlike[table])
        n = chapter.names
        mean_only = np.sqrt(np.average(n.baseline.rmse**2, weights=n.baseline.n_holdout))
        assert ("no formula beats the mean" in words_of(chapter)) == (n.summary.cv_rmse.min() >= mean_only)


@pytest.mark.parametrize(
    ("between", "words"),
    [(-0.95, "closely"), (-0.7, "in part"), (-0.1, "at best"), (0.4, "do not agree"), (np.nan, "too few")],
)
def test_agreement_follows_the_correlation(said, between, words):
    text.read_correlations(between, pd.DataFrame({"cv_rmse": [1.0, 2.0]}), np.nan, mean_only=3)
    assert words in said[0] and "undefined" not in said[0]


@pytest.mark.parametrize(
    ("together", "has_curve", "words"),
    [
        (-0.99996, True, "−0.99996: splits that fit better"),
        (0.1, True, "no clear see-saw"),
        (np.nan, True, "too few"),
        (-0.9, False, "at −0.900."),
    ],
)
def test_a_see_saw_is_claimed_only_when_seen(together, has_curve, words):
    assert words in text.see_saw_caption(1, 16, together, has_curve).finding


def test_a_winning_split_need_not_be_lucky_or_easy():
    words, baseline = run(NAME, seed=SEEDS[0]).names.words, pd.Series([1.0, 2.0, 3.0, 4.0, 5.0])
    winner = pd.Series({"model_id": 2, "rmse": 0.9})
    unlucky = text.lucky_caption(words, winner, 0.8, baseline, 4.0).finding
    assert "lower still" in unlucky and "1 of the other 4" in unlucky and "easy" not in unlucky
    lucky = text.lucky_caption(words, winner, 0.9001, baseline, 1.0).finding
    assert "0.9000" in lucky and "but its pooled error is 0.9001" in lucky and "easy" in lucky
    assert "all of the other 4" in lucky
    assert "none of the other 4" in text.lucky_caption(words, winner, 1.0, baseline, 5.0).finding


def test_reversed_pairs_are_counted_as_by_brute_force():
    chapter = run(NAME, seed=SEEDS[0])
    fits = list(chapter.names.scores.query("repeat == 1 and fold == 1").itertuples())
    pairs = [(a, b) for a in fits for b in fits if a.adj_r2 > b.adj_r2]
    training, holdout = sum(a.train_rmse > b.train_rmse for a, b in pairs), sum(a.rmse > b.rmse for a, b in pairs)
    assert f"reverses {training} of {len(pairs)} pairs, and holdout RMSE reverses {holdout}." in words_of(chapter)


def test_close_numbers_get_digits_and_ties_do_not():
    assert apart(0.81001, 0.81004, 2) == ("0.81001", "0.81004")
    assert apart(0.81, 0.81 + 1e-15, 2) == ("0.81", "0.81")
    assert places_apart([99.96, 100, np.nan], 0) == 2
