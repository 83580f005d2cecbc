"""Chapter 5: its captions under other draws, and its checks."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run
from scipy import stats

from r2rmse.report.chapters import adjusted_r2_vs_rmse as text
from r2rmse.report.exercises import RIGHT, feedback, seal

NAME = "05_adjusted_r2_vs_rmse"
SEED_7 = {"seed": 7, "folds": 5, "repeats": 20}


def said(chapter):
    return " ".join(chapter.text.replace("\\", "").split())


def fits(adj_r2, rmse, model_id=1):
    return pd.DataFrame({"adj_r2": adj_r2, "rmse": rmse, "model_id": model_id, "repeat": range(1, len(rmse) + 1)})


def drawn(frame):
    return SimpleNamespace(data=frame)


def test_formulas_that_lose_equally_many_fits_tie():
    chapter = run(NAME, **SEED_7)
    scores = chapter.names.scores
    is_extreme = (np.abs(stats.zscore(scores[["adj_r2", "rmse"]], ddof=1)) >= 2).any(axis=1)
    first, second = scores.model_id[is_extreme].mode()
    assert f"Formulas {first} and {second} tie" in said(chapter)


def test_a_correlation_within_its_noise_is_given_no_direction():
    chapter = run(NAME, **SEED_7)
    test = stats.pearsonr(chapter.names.best.adj_r2, chapter.names.best.rmse)
    assert test.statistic > 0.1 and test.pvalue > 0.05
    assert f"{test.statistic:.3f}, and its 95% interval includes zero" in said(chapter)


@pytest.mark.parametrize(("sign", "word"), [(1, "higher"), (-1, "lower")])
def test_a_clear_correlation_is_given_its_direction(sign, word):
    best = fits([1, 2, 3, 4, 5, 6], sign * np.array([1, 2, 3, 4, 6, 5.5]))
    assert f"a {word} holdout RMSE" in text.zoom_caption(best, 1, drawn(best)).finding


def test_a_figure_of_the_first_repeats_says_so():
    kept = fits(np.arange(600.0), np.arange(600.0) % 7)
    assert "first 500 repeats" in text.overlay_caption(kept, drawn(kept.head(500))).drawn
    assert "first" not in text.overlay_caption(kept, drawn(kept)).drawn


def test_the_best_formula_is_said_to_be_trimmed_only_for_its_adjusted_r2(monkeypatch):
    sentences = []
    monkeypatch.setattr(text, "say", sentences.append)
    ids = [1, 1, 1, 2, 2]
    for_rmse = fits([-1, -0.5, 0, 1, 1], [0, 1, 0, 3, 3], ids)
    text.effect_of_trimming(for_rmse, for_rmse.head(3), 2)
    assert "has happened" not in sentences.pop()
    for_r2 = fits([-1, -0.5, 0, 3, 3], [0, 1, 0, 0, 0], ids)
    text.effect_of_trimming(for_r2, for_r2.head(3), 2)
    assert "than formula 2" in sentences[0] and "2 of its 2 fits" in sentences[0]


@pytest.mark.parametrize("outlier", [-9, 9])
def test_a_sign_that_the_trimming_made_is_said_to_be(monkeypatch, outlier):
    sentences = []
    monkeypatch.setattr(text, "say", sentences.append)
    z = fits([-1, 0, 0.5, 1, 1.5], [-1, 0.5, 0, 1, outlier])
    text.effect_of_trimming(z, z.head(4), 2)
    before, after = (stats.pearsonr(each.adj_r2, each.rmse).statistic for each in (z, z.head(4)))
    assert f"is {before:.3f}, and after trimming it is {after:.3f}".replace("-", "−") in sentences[0]
    assert ("changed its sign" in sentences[0]) == (outlier < 0)


def test_one_repeat_supports_no_claim_about_the_deal():
    words = said(run(NAME, repeats=1))
    assert "no telling how much the deal matters" in words and "Each formula has one fit" in words


def test_the_loop_skips_the_fits_that_the_package_leaves_undefined(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100, 4)), columns=["C", "I", "n", "y"]).assign(day=range(100))
    table.loc[:29, "y"] = 0
    table.to_csv(tmp_path / "late.csv", index=False)
    names = run(NAME, data=str(tmp_path / "late.csv"), target="y", split="time", split_by="day").names
    folds = range(1, len(names.study.formulas) + 1)
    varies = [fold for fold in folds if names.study.parts(1, fold)[0].index.max() > 29]
    assert 0 < len(varies) < len(folds) and names.by_hand.index.tolist() == varies


def test_a_mean_of_z_scores_counts_as_zero():
    chapter = run(NAME, seed=SEEDS[0])
    untrimmed = (chapter.names.z.adj_r2 - chapter.names.z.rmse).mean()
    for nearly_zero in (untrimmed, 1e-17, -1e-17):
        assert feedback("5.1", nearly_zero, seal("5.1", 0)) == RIGHT
        assert "before any fit is left out" in chapter.feedback("5.1", nearly_zero)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks(seed):
    chapter = run(NAME, seed=seed)
    scores = chapter.names.scores
    adj_r2, rmse = scores.adj_r2.to_numpy(), scores.rmse.to_numpy()
    differences = stats.zscore(adj_r2, ddof=1) - stats.zscore(rmse, ddof=1)
    right = np.delete(differences, rmse.argmax()).mean()
    assert f"a difference of {differences[rmse.argmax()]:.3f}".replace("-", "−") in said(chapter)
    chapter.marks("5.1", right, 0, "before any fit is left out")
    chapter.marks("5.1", right, np.delete(differences, rmse.argmin()).mean(), "lowest RMSE")

    overall = stats.pearsonr(adj_r2, rmse).statistic
    other = chapter.names.study.vary(seed=seed + 1).scores
    chapter.marks("5.2", stats.pearsonr(other.adj_r2, other.rmse).statistic, overall, "own seed")

    dummies = pd.get_dummies(scores.model_id).to_numpy(float)
    both = np.column_stack([adj_r2, rmse])
    averages = np.linalg.lstsq(dummies, both)[0]
    within = stats.pearsonr(*(both - dummies @ averages).T).statistic
    chapter.marks("5.3", within, overall, "overall correlation")
    chapter.marks("5.3", within, stats.pearsonr(*averages.T).statistic, "between the averages")
