"""Chapter 10: its checks, and its words against numbers that are worked out afresh."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from chapter_runs import SEEDS, run
from scipy import stats

from r2rmse.analysis import plans, tournament
from r2rmse.analysis.known_truth import known_truth
from r2rmse.report.chapters import tournament as text
from r2rmse.report.chapters import tournament_figures as figures
from r2rmse.report.tournament import rule_or_nesting
from r2rmse.stats.folds import stream

NAME = "10_tournament"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks(seed):
    chapter = run(NAME, seed=seed)
    names = chapter.names
    before, after = (
        sm.OLS(names.made_up.y, sm.add_constant(names.made_up[terms])).fit() for terms in (["noise"], ["x", "noise"])
    )
    chapter.marks("10.1", after.aic - before.aic, 2 * (before.llf - after.llf), "also charges")

    crowded = known_truth([50], [0.4], [3], [0], features=30, trials=50, folds=5, repeats=1, seed=seed)
    chapter.marks("10.2", crowded.excess[crowded.rule == "Adjusted R²"].mean(), crowded.excess.mean(), "all the rules")

    # The t statistic of one more term comes from its correlation with the target, once both are residuals.
    train = names.study.train
    x = sm.add_constant(train[names.chosen[:3]].to_numpy())
    noise = stream(seed, "noise entries").standard_normal((len(names.offers), len(train)))
    columns = np.column_stack([noise.T, train[names.study.target]])
    r = np.corrcoef((columns - x @ np.linalg.lstsq(x, columns)[0]).T)[-1, :-1]
    t2 = r**2 / (1 - r**2) * (len(train) - 5)
    chapter.marks("10.3", int((t2 > 3.84).sum()), int((t2**2 > 3.84).sum()), "already squared")


def test_each_threshold_parts_the_offers_as_its_rule_does():
    names = run(NAME, seed=SEEDS[0]).names
    for rule, threshold in zip(["adj_r2", "aic", "bic"], names.gates.threshold, strict=True):
        assert (names.offers[rule] == (names.offers.t2 > threshold)).all()
    assert names.gates.theory[0] == pytest.approx(200 * stats.t.sf(1, len(names.study.train) - 5))


def test_on_noise_a_round_can_stop_at_the_mean_and_no_rule_is_called_too_strict(unlike):
    chapter = run(NAME, **unlike["noise"])
    sample, chosen = chapter.names.sample, chapter.names.chosen
    bic = [sm.OLS(sample.y, sample[chosen[:k]].assign(one=1)).fit().bic for k in range(len(chosen) + 1)]
    assert np.argmin(bic) == 0 and "BIC is lowest at size 0" in chapter.text
    assert "too strict" not in chapter.text and "kept each term" in chapter.text


def test_an_exact_fit_is_said_to_be_one(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=[*"abc"])
    table.assign(y=2 * table.a + table.b).to_csv(tmp_path / "exact.csv", index=False)
    chapter = run(NAME, data=str(tmp_path / "exact.csv"), target="y")
    assert "exact at size 2" in chapter.text and "predicts exactly" in chapter.text and "−inf" not in chapter.text
    assert chapter.names.offers.t2.notna().all() and np.isfinite(chapter.names.real.lag).all()


def test_the_map_counts_ties_as_ties():
    chapter = run(NAME, seed=SEEDS[0])
    means = chapter.names.simulated.pivot_table("excess", figures.DIALS, "rule")
    is_first = means.sub(means.min(axis=1), axis=0) < 1e-9
    first = is_first["Adjusted R²"]
    alone = first & (is_first.sum(axis=1) == 1)
    assert first.sum() > alone.sum()
    assert f"in {first.sum()} of 48 worlds, and alone in {alone.sum()}." in chapter.text.replace("\\", "")


def test_a_tie_goes_to_the_full_model_and_does_not_cloud_a_win():
    standing = pd.DataFrame(
        {
            "world": [1, 1, 1, 2, 2, 2],
            "rule": ["AIC", "BIC", "Full model"] * 2,
            "behind": [0, 3, 1e-15, 1, 0, 5],
            "behind_se": [0, 1, 1e-15, 1, 0, 1],
        }
    )
    winners = tournament.winners(standing, ["world"])
    assert winners.rule.tolist() == ["Full model", "BIC"] and winners.clear.tolist() == [True, False]


def test_a_lag_is_a_percentage_of_the_best_error():
    standing = pd.DataFrame({"test_rmse": [2.0, 2.5], "behind": [0, 0.5], "behind_se": [0, 0.1]})
    lagged = tournament.with_lags(standing)
    assert lagged.lag.tolist() == [0, 25] and lagged.lag_se.tolist() == [0, 5]


@pytest.mark.parametrize(
    ("mean", "sem", "words"),
    [
        (0.01, 0.01, "the two cannot be told apart"),
        (0.0002, 0.00001, "adjusted R²'s error is 0.02% higher, which is less than the 1% that would matter"),
        (0.00997, 0.001, "adjusted R²'s error is 0.997% higher, which is less than the 1% that would matter"),
        (-0.05, 0.01, "adjusted R²'s error is 5.0% lower"),
    ],
)
def test_the_duel_prints_the_digits_that_bear_it_out(mean, sem, words):
    standing = pd.DataFrame({"test_rmse": {"Repeated k-fold": 1.0, "Adjusted R²": 1 + mean}})
    assert text._outcome(standing, pd.Series({"mean": mean, "sem": sem}), 0.01) == words


def test_a_side_with_no_clear_win_has_no_margin():
    duels = pd.DataFrame({"mean": [-0.24, -3.21], "sem": [0.1, 1.0]})
    assert figures._clearly_better(duels[:0]) == "is clearly better in no world"
    assert figures._clearly_better(duels[:1]) == "is clearly better in 1 world, by 0.24 points"
    assert figures._clearly_better(duels) == "is clearly better in 2 worlds, by up to 3.2 points"


def test_rules_that_print_alike_share_a_title():
    assert text._lowest(pd.Series({"AIC": 2.41, "BIC": 2.38, "Cp": 2.6})) == "**AIC and BIC** share"


def test_nearly_all_trials_are_not_all():
    assert [figures._whole_percent(share) for share in (0, 0.004, 0.5, 0.995, 1)] == ["0", "<1", "50", ">99", "100"]


def test_a_small_clear_change_is_not_called_no_change():
    unnested = 20 - 0.03 + np.tile([0.01, -0.01], 50)
    errors = pd.DataFrame({"Leave-one-out": 20.0, "Unnested k-fold": unnested, "Repeated k-fold": unnested})
    said = rule_or_nesting(errors, "%")
    assert "lowers the error by 0.030 ± 0.001%" in said and "only the change of folds" in said


def test_a_very_wide_table_plays_fewer_trials_and_the_page_says_so(monkeypatch):
    monkeypatch.setattr(plans, "TOURNAMENT_FEATURES", 14)  # half of the bundled table's
    chapter = run(NAME, trials=24)
    assert chapter.names.played.results.trial.max() == 12
    assert "There are 12 trials" in chapter.text and "the trials were cut from 24" in chapter.text
