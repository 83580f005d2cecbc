"""Chapter 7: its words against its numbers, and the checks of its exercises."""

import re

import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run
from matplotlib.collections import LineCollection
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, root_mean_squared_error

from r2rmse.analysis.showdown import SIDES, Showdown
from r2rmse.report.chapters import showdown as text
from r2rmse.report.chapters import showdown_figures as figures

NAME = "07_showdown"


def rmse_on_test(study, terms):
    model = LinearRegression().fit(study.train[terms], study.train[study.target])
    return root_mean_squared_error(study.test[study.target], model.predict(study.test[terms]))


def finalists_rmse(study):
    """The test RMSE of the adjusted R² pick and of the RMSE pick."""
    best = study.scores.groupby("model_id").agg({"rmse": "min", "adj_r2": "max"})
    by_rmse = best.rmse.idxmin()
    by_adj_r2 = best.adj_r2.drop(by_rmse).idxmax()
    return [rmse_on_test(study, study.formulas[each - 1]) for each in (by_adj_r2, by_rmse)]


@pytest.mark.parametrize("seed", SEEDS)
def test_exercise_1(seed):
    chapter = run(NAME, seed=seed)
    truth, guess = chapter.names.truth, chapter.names.estimates["RMSE pick"]
    assert np.corrcoef(truth, guess)[0, 1] == pytest.approx(np.corrcoef(truth, guess + 1)[0, 1])
    assert r2_score(truth, guess) != pytest.approx(r2_score(truth, guess + 1))
    assert f"The RMSE goes from {root_mean_squared_error(truth, guess):.4f} to" in chapter.text
    chapter.marks("7.1", "squared correlation", "r2", "made of the squared errors")
    chapter.marks("7.1", "squared correlation", "rmse", "made of the errors")


@pytest.mark.parametrize("seed", SEEDS)
def test_exercise_2(seed):
    chapter = run(NAME, seed=seed)
    study = chapter.names.study
    right = np.subtract(*finalists_rmse(study.vary(seed=seed + 1)))
    chapter.marks("7.2", right, np.subtract(*finalists_rmse(study)), "own seed")
    chapter.marks("7.2", right, right * study.sd, "own units")


def mark_exercise_3(chapter):
    study = chapter.names.study
    feature = study.train.corr()[study.target].drop(study.target).abs().idxmax()
    alone, pick = rmse_on_test(study, [feature]), finalists_rmse(study)[1]
    chapter.marks("7.3", alone - pick, alone, "asks for a difference")
    chapter.marks("7.3", alone - pick, alone**2 - pick**2, "Take each root")
    assert ("which is better than" in chapter.text) == (alone < pick)
    assert ("was one of the candidates" in chapter.text) == ([feature] in study.formulas)


@pytest.mark.parametrize("seed", SEEDS)
def test_exercise_3(seed):
    mark_exercise_3(run(NAME, seed=seed))


@pytest.mark.parametrize("table", ["tiny", "wide"])
def test_exercise_3_has_one_answer_on_other_tables(unlike, table):
    mark_exercise_3(run(NAME, **unlike[table]))


@pytest.mark.parametrize("table", ["tiny", "wide", "noise"])
def test_the_verdict_is_that_of_another_library(unlike, table):
    chapter = run(NAME, **unlike[table])
    study = chapter.names.study
    by_adj_r2, by_rmse = finalists_rmse(study)
    winner = "RMSE" if by_rmse < by_adj_r2 else "adjusted R²"
    assert f"**{winner} pick** is ahead" in chapter.text and not re.search(r"by 0\.0+ |is 0\.0+%", chapter.text)
    baseline = np.sqrt(np.mean((study.test.y - study.train.y.mean()) ** 2))
    beating = int(by_adj_r2 < baseline) + int(by_rmse < baseline)
    assert ["Neither finalist beats", "Only that pick beats", "Both finalists beat"][beating] in chapter.text


def test_one_subgroup_is_not_compared_with_itself(unlike):
    chapter = run(NAME, **unlike["tiny"])
    assert chapter.names.groups.group.nunique() == 1
    assert "only one group" in chapter.text and "All 12 test rows are in one group" in chapter.text
    assert "hardest" not in chapter.text and "across subgroups" not in chapter.text


def test_a_table_with_no_column_to_make_subgroups_of(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"ticked": np.where(rng.random(80) < 0.5, 1, np.nan), "y": rng.normal(size=80)})
    table.to_csv(tmp_path / "t.csv", index=False)
    chapter = run(NAME, data=str(tmp_path / "t.csv"), target="y", gaps="keep")
    assert set(chapter.names.groups.group) == {"all rows"} and "only one group" in chapter.text


def test_one_formula_is_a_draw():
    chapter = run(NAME, formula=("ridageyr",))
    assert "a certain draw" in chapter.text and "Within each\\, the finalists score the same" in chapter.text
    assert "pick** is ahead" not in chapter.text and "to keep the page quick" not in chapter.text
    assert len(chapter.names.truth) > figures.MOST_POINTS and "evenly spaced rows are drawn" in chapter.text


def test_a_term_that_is_aliased_only_in_training_is_dropped(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=list("aby"))
    table.loc[:49, "b"] = table.a[:50]
    table["day"] = pd.date_range("2020-01-01", periods=60)
    table.to_csv(tmp_path / "t.csv", index=False)
    chapter = run(NAME, data=str(tmp_path / "t.csv"), target="y", formula=("a + b",), split="time", split_by="day")
    assert chapter.names.final["RMSE (SD)"]["RMSE pick"] == pytest.approx(rmse_on_test(chapter.names.study, ["a"]))


def test_rounding_decides_no_showdown():
    errors = pd.DataFrame([[1e-16, 3e-16]], columns=SIDES)
    assert Showdown((1, 2), False, errors, np.arange(1)).gap == 0


@pytest.mark.parametrize(
    ("gaps", "this_run", "words"),
    [
        ([-0.0001, 0.0002], 0, "from −0.01% to 0.02%"),
        ([0.1, 0.2], 3, "drawn at 100%"),
        ([0, 1e9], 0, "to over 1,000%"),
        ([0.1, 0.1], 0, "the gap is the same"),
    ],
)
def test_the_caption_of_the_seeds(gaps, this_run, words):
    caption = figures.seeds_caption(pd.DataFrame({"gap": gaps}), this_run)
    assert words in f"{caption.drawn} {caption.finding}"


def test_one_seed_in_many_is_not_none():
    seeds = pd.DataFrame({"gap": [1.0] + [-1.0] * 299, "same_leader": False})
    assert "ahead in under 1%" in text.tally_in_words(seeds)


@pytest.mark.parametrize(("sign", "side"), [(1, "RMSE"), (-1, "adjusted R²")])
def test_the_tally_claims_only_more_wins_on_this_table(sign, side):
    seeds = pd.DataFrame({"gap": sign * np.array([0.001] * 27 + [-0.5] * 3), "same_leader": False})
    assert f"on this table the {side} pick wins more often" in text.tally_in_words(seeds)


@pytest.mark.parametrize(("tie_rule", "panel"), [(True, "Same leader"), (False, "Different leaders")])
def test_this_run_is_marked_only_among_its_own_kind(monkeypatch, tie_rule, panel):
    plots = []
    monkeypatch.setattr(figures, "show", lambda plot, *_, **__: plots.append(plot))
    result = Showdown((1, 2), tie_rule, pd.DataFrame([[1.1, 1.0]], columns=SIDES), np.arange(1))
    figures.draw_seeds(pd.DataFrame({"gap": [0.1, -0.2], "same_leader": False}), result)
    panels = zip(["Different leaders", "Same leader"], plots[0].draw().axes)
    lines = [name for name, axes in panels if any(isinstance(c, LineCollection) for c in axes.collections)]
    assert lines == [panel]
