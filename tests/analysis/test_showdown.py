import numpy as np
import pandas as pd
import pytest

from r2rmse.analysis import plans
from r2rmse.analysis.showdown import finalists, leaders, showdown
from r2rmse.notebook import open_study
from r2rmse.report.chapters.showdown import tally, tally_in_words, tally_table


def test_top_lists_and_the_tie_rule():
    scores = pd.DataFrame({"model_id": [1, 1, 2, 3], "adj_r2": [0.5, 0.6, 0.4, np.nan], "rmse": [3, 2, 1, 4]})
    assert leaders(scores, "adj_r2") == [1, 2]
    assert finalists(scores) == (1, 2)
    assert finalists(scores.assign(rmse=[1, 2, 3, 4])) == (2, 1)
    assert finalists(scores[:2]) == (1, 1)


def test_the_tally_is_the_showdown_of_a_fresh_study_under_each_seed():
    study = open_study({"repeats": 50, "simulations": 10})
    replayed = plans.showdowns(study).set_index("seed")
    assert replayed.index.tolist() == list(range(1, 31)) and 0 < replayed.same_leader.sum() < 30
    for seed in (1, 17, 30):
        afresh = showdown(open_study({"repeats": plans.REPLAYED_REPEATS, "seed": seed}))
        by_adjusted, by_rmse = afresh.rmse
        assert replayed.gap[seed] == pytest.approx(by_adjusted / by_rmse - 1)
        assert replayed.same_leader[seed] == afresh.tie_rule


def test_a_long_table_is_replayed_with_fewer_repeats_and_the_page_says_so(monkeypatch):
    study, said = open_study({"repeats": 10, "simulations": 10}), []
    monkeypatch.setattr(plans, "REPLAYED_ROWS", 2 * len(study.in_train))
    monkeypatch.setattr("r2rmse.report.chapters.showdown.say", said.append)
    replayed = plans.showdowns(study)
    assert replayed.gap[0] == showdown(study.vary(repeats=2, seed=1)).gap
    tally(study, replayed)
    assert "30 seeds, with 2 repeats each to keep the page quick" in said[0]


@pytest.mark.parametrize(
    ("gaps", "verdict"),
    [
        ([1] * 20, "the RMSE pick wins more often"),
        ([-1] * 20, "the adjusted R² pick wins more often"),
        ([1, 1, -1], "do not show either"),
        ([0, 0], "No seed gives"),
    ],
)
def test_seeds_under_the_tie_rule_are_no_evidence(gaps, verdict):
    seeds = pd.DataFrame({"gap": [*gaps, *[1] * 100], "same_leader": [False] * len(gaps) + [True] * 100})
    assert verdict in tally_in_words(seeds)
    assert tally_table(seeds)["RMSE pick ahead"].tolist() == [gaps.count(1), 100]


def test_one_formula_is_no_contest():
    replayed = plans.showdowns(open_study({"formula": ["ridageyr"], "repeats": 2, "simulations": 10}))
    assert tally_table(replayed).level.tolist() == [0, len(replayed)]
    assert "No seed gives" in tally_in_words(replayed) and "handicaps" not in tally_in_words(replayed)
