"""Chapter 9: its checks, its small samples, and words that must follow the numbers."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from chapter_runs import SEEDS, run

import r2rmse
from r2rmse.report.chapters import every_formula as text
from r2rmse.report.chapters.every_formula_figures import field_finding

NAME = "09_every_formula"


def one_term_rmse(x, y, labels):
    squares = []
    for deal in labels:
        for fold in np.unique(deal):
            held = deal == fold
            slope, intercept = np.polyfit(x[~held], y[~held], 1) if np.ptp(x[~held]) else (0, y[~held].mean())
            squares.extend((y[held] - intercept - slope * x[held]) ** 2)
    return np.sqrt(np.mean(squares))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks_know_right_from_wrong(seed):
    chapter = run(NAME, seed=seed)
    n = chapter.names
    models, errors = [], []
    for terms in map(list, n.leaders.terms):
        models.append(sm.OLS(n.train[n.target], sm.add_constant(n.train[terms])).fit())
        predicted = models[-1].predict(sm.add_constant(n.test[terms], has_constant="add"))
        errors.append(np.sqrt(np.mean((n.test[n.target] - predicted) ** 2)))

    falls = (np.diff([model.rsquared for model in models]) < 0).any()
    chapter.marks("9.1", "yes" if falls else "no", "yes", "Adjusted R² can fall")

    few, labels = n.train.head(12), r2rmse.repeated_folds(12, 4, 5, seed)
    varying = [few[name].to_numpy() for name in n.study.features if few[name].nunique() > 1]
    lowest = min(one_term_rmse(x, few[n.target].to_numpy(), labels) for x in varying)
    chapter.marks("9.2", lowest, n.field.cv_rmse[n.field["size"] == 1].min(), "all the training rows")

    lenient, bic = errors[np.argmax([model.rsquared_adj for model in models])], [model.bic for model in models]
    chapter.marks("9.3", lenient - errors[np.argmin(bic)], lenient - errors[np.argmax(bic)], "highest BIC")


def test_rules_that_agree_are_not_told_apart(unlike):
    chapter = run(NAME, **unlike["tiny"])
    leaders = chapter.names.leaders
    assert leaders.bic.idxmin() == leaders.adj_r2.idxmax()
    assert "both rules pick the same formula" in chapter.text and "does better" not in chapter.text


def test_a_huge_field_is_never_overstated(said):
    words = SimpleNamespace(study=SimpleNamespace(features=range(55), recipe=SimpleNamespace(flags={})), label=str)
    text.best_single(words, pd.Series({"a": 0.5}))
    assert 10**16 < 2**55 < 10**17 and "over $10^{16}$ formulas" in said[0]


def test_a_pick_at_the_cap_is_called_one(said):
    leaders = pd.DataFrame({"bic": [2.0, 1.0, 3.0]}, index=[1, 2, 3])
    on_test = pd.Series([3.0, 2.00002, 2.00001], index=[1, 2, 3])
    text.solution_3(-0.00001, 3, on_test, leaders, is_capped=True)
    assert all(words in said[0] for words in ("2.00001", "2.00002", "adjusted R² does better", "only the cap"))


def test_small_samples_are_tested_on_other_groups_and_shuffle_only_the_target(unlike):
    n = run(NAME, **unlike["grouped"]).names
    patients = n.study.source.patient_id
    assert {trial.kind for trial in n.samples} == {"Real target", "Shuffled target"}
    for trial in n.samples:
        assert set(patients[trial.sample.index]).isdisjoint(patients[trial.rest.index])
        original = n.train.loc[trial.sample.index]
        assert trial.sample[n.study.features].equals(original[n.study.features])
        assert trial.sample.y.equals(original.y) == (trial.kind == "Real target")


@pytest.mark.parametrize(
    ("adjusted", "reach", "words"),
    [
        ([0.499, 0.4, 0.5, 0.499, 0.3], 5, "Sizes 1, 3 and 4 come"),
        ([0.499, 0.5, 0.499, 0.3], 4, "Sizes 1 to 3 come"),
        ([0.3, 0.5], 2, "last size searched"),
        ([0.3], 1, "Only one size"),
        ([-0.01, -0.02], 2, "the mean alone, at 0, beats every formula"),
    ],
)
def test_the_peak_and_its_neighbours_are_named_exactly(adjusted, reach, words):
    leaders = pd.DataFrame({"adj_r2": adjusted}, index=range(1, reach + 1))
    caption = text.sizes_caption(leaders, leaders, leaders, leaders.adj_r2.idxmax(), reach)
    assert words in caption.finding and "grey" not in caption.drawn


@pytest.mark.parametrize(
    ("score", "words"),
    [(1.0, "as does the best"), (0.5, "beaten by none"), (1.00001, "1.00001 and is beaten by 1 of")],
)
def test_a_formula_drawn_by_lot_can_tie_or_beat_the_field(score, words):
    assert words in field_finding(pd.Series([1.0, 2.0]), pd.Series({4: score}))


@pytest.mark.parametrize(
    ("delivered", "words"), [(10.1, "about the same"), (12, "which is more"), (-1, "less. A negative gain")]
)
def test_the_delivered_gain_picks_the_words(said, delivered, words):
    text.promise_kept(1, 1, {"Claimed": 10, "Delivered": delivered})
    assert words in said[0]


def test_a_long_table_is_checked_without_statsmodels(tmp_path):
    rng = np.random.default_rng(9)
    table = pd.DataFrame(rng.normal(size=(170_000, 4)), columns=["a", "b", "c", "y"])
    table["y"] += table.a - table.b
    table.to_parquet(tmp_path / "long.parquet")
    names = run(NAME, data=str(tmp_path / "long.parquet"), target="y", repeats=1).names
    assert len(names.train) > 100_000 and not hasattr(names, "z_scores")
    terms = list(names.leaders.terms[names.peak])
    theirs = sm.OLS(names.train.y, sm.add_constant(names.train[terms])).fit()
    assert names.refitted == pytest.approx(theirs.rsquared_adj, rel=1e-9)
