"""Chapter 13: its checks, and its words for results that another seed can give."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from r2rmse.report import prose
from r2rmse.report.chapters import dependent_rows as text
from r2rmse.stats.dependence import along_time, within_groups
from r2rmse.stats.folds import stream


@pytest.fixture(params=SEEDS)
def chapter(request):
    return run("13_dependent_rows", seed=request.param)


@pytest.fixture
def said(monkeypatch):
    """What a function shows, as one line."""

    def listen(function, *arguments):
        shown = []
        monkeypatch.setattr(prose, "display", lambda data, **options: shown.append(data))
        function(*arguments)
        return " ".join(" ".join(each.get("text/markdown") or each["text/plain"] for each in shown).split())

    return listen


def test_copies_inflate_a_t_statistic(chapter):
    new = chapter.names.new
    y, z = (new[name] - np.polyval(np.polyfit(new.x, new[name], 1), new.x) for name in ("y", "z1"))
    partial = stats.pearsonr(y, z).statistic
    once, thrice = (partial * np.sqrt((n - 3) / (1 - partial**2)) for n in (500, 1500))
    chapter.marks("13.1", thrice, once, "entered once")
    chapter.marks("13.1", once * np.sqrt(3), 3 * once, "square root")


def test_more_patients(chapter):
    more = chapter.names.visits(stream(chapter.names.seed, "more"), patients=200)
    small, large = (LinearRegression().fit(x, more.y).score(x, more.y) for x in (more[["x"]], more.drop(columns="y")))
    change = (1 - small) * 1199 / 1198 - (1 - large) * 1199 / 1188
    chapter.marks("13.2", change, large - small, "plain R²")


def test_the_worst_claim(chapter):
    rows = [row for row in chapter.names.by_day.itertuples() if row.rule == "Shuffled k-fold"]
    right, upside_down = max(row.real / row.claimed for row in rows), max(row.claimed / row.real for row in rows)
    chapter.marks("13.3", right, upside_down, "Turn it over")


def test_grouped_folds_keep_patients_whole_and_match_scikit_learn(chapter):
    names = chapter.names
    assert pd.Series(names.grouped).groupby(names.patient).nunique().eq(1).all()
    x, y = names.seen.drop(columns="y"), names.seen.y
    for deal in ("shuffled", "grouped"):
        predicted = cross_val_predict(LinearRegression(), x, y, cv=PredefinedSplit(getattr(names, deal)))
        expected = np.sqrt(np.mean((y - predicted) ** 2))
        assert names.card.loc["x and the traits", f"RMSE by {deal} folds"] == pytest.approx(expected)


def test_the_correlations_by_hand_are_the_packages(chapter):
    names = chapter.names
    assert names.intraclass == pytest.approx(within_groups(names.residuals.to_numpy(), names.patient))
    assert names.neighbours == pytest.approx(along_time(names.drift.to_numpy(), np.arange(120)))


@pytest.mark.parametrize(
    ("grouped", "new", "words"),
    [
        (0.9, 1.5, ["**small**", "All three judges pick the other"]),
        (0.9, 0.9, ["**large**", "all three judges pick it"]),
        (1.2, 1.5, ["**small**", "pick of grouped folds, but not of adjusted R² or shuffled folds"]),
        (1.2, 0.9, ["**large**", "pick of adjusted R² and shuffled folds, but not of grouped folds"]),
        (1.0003, 1.5, ["1.0000", "1.0003", "pick of grouped folds"]),
    ],
)
def test_the_verdict_on_one_clinic_follows_its_table(said, grouped, new, words):
    scores = {
        "adjusted R²": [0.4, 0.7],
        "RMSE by shuffled folds": [1.0, 0.7],
        "RMSE by grouped folds": [1.0, grouped],
        "RMSE on new patients": [1.0, new],
    }
    shown = said(text.one_clinic, pd.DataFrame(scores, index=["small", "large"]))
    assert [each for each in words if each not in shown] == []


def test_errors_that_print_alike_are_level(said):
    rules = [text.ADJUSTED, text.SHUFFLED, text.HONEST]
    found = pd.DataFrame({"trial": 1, "rule": rules, "terms": 1, "claimed": [0.2, 0.3, 0.4], "real": 0.3004})
    shown = said(text.claims, found, "Forward k-fold")
    assert "50% above adjusted" in shown and "level with that of shuffled" in shown and "25% below the claim" in shown


def test_a_range_of_one_ratio_is_not_a_range():
    rules = [text.SHUFFLED, text.HONEST] * 2
    means = pd.DataFrame({"rule": rules, "claimed": 1.0, "real": [1.3, 1.08, 2.6, 1.12]})
    assert "1.3 to 2.6 times what shuffled folds claim, and about 1.1 times" in text.worlds_caption(means).finding


@pytest.mark.parametrize(("small", "words"), [(0, "none of the ten"), (1, "slopes has"), (2, "slopes have")])
def test_only_useless_slopes_are_counted(small, words):
    pvalues = pd.Series({"Intercept": 0.0, "x": 0.0} | {f"z{i}": float(i >= small) for i in range(10)})
    assert words in text.walk_caption(SimpleNamespace(pvalues=pvalues, rsquared_adj=0.5), 1.0, 2.0).finding


def test_the_automatic_choices_mistakes_are_named(said):
    found = run("13_dependent_rows", seed=SEEDS[0]).names.found
    groups, shuffled = found["Repeated measures"], found["Repeated measures, column called k"]
    missed = said(text.automatic_choices, {"tied": shuffled, "free": shuffled}, "free")
    alarmed = said(text.automatic_choices, {"tied": groups, "free": groups}, "free")
    assert "misses the dependence in “tied”." in missed and "By chance" not in missed
    assert "misses" not in alarmed and "By chance" in alarmed
