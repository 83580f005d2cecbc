"""The advice that is written out in the book and the README, held to the census's stored scores."""

import numpy as np
import pandas as pd
import pytest

from conftest import ROOT
from r2rmse.analysis import plans
from r2rmse.analysis.census import scores
from r2rmse.analysis.census.scores import Duel, band_of_rows, duel, overconfidence, situations
from r2rmse.notebook import open_study
from r2rmse.report import advice
from r2rmse.report import census as about
from r2rmse.report.census import ADJUSTED, K_FOLD, SHUFFLED

CENSUS = scores.stored_census()
SMALL, _, LARGE, WIDE, GROUPED, SERIES = situations(CENSUS).values()
ORDINARY = CENSUS[CENSUS["size"] == "70%"]
BANDS = [some for _, some in CENSUS.groupby(band_of_rows(CENSUS))]


def test_the_rules_are_level_with_ten_rows_per_feature_and_not_with_fewer():
    for rule in ("AIC", "BIC", K_FOLD):
        for some in (ORDINARY, LARGE, *BANDS[2:]):
            typical = duel(some, rule, ADJUSTED).typical
            assert -0.01 < typical.low <= typical.high < 0.01
    assert all(duel(some, K_FOLD, ADJUSTED).wins.low > 0.5 for some in (SMALL, WIDE, BANDS[0]))
    assert all(duel(WIDE, K_FOLD, rule).worst < -0.1 for rule in (ADJUSTED, "AIC", "BIC"))
    assert "as well as" in advice.headline(CENSUS, 0.01)


def test_shrinkage_gains_with_few_rows_and_curves_with_many():
    for some in (SMALL, ORDINARY, LARGE):
        assert duel(some, "Blend", K_FOLD).wins.low > 0.5 and duel(some, "Blend", "Lasso").typical.value < -0.01
    assert duel(SMALL, "Lasso", K_FOLD).wins.low > 0.5
    by_metric, by_shrinking = duel(BANDS[0], K_FOLD, ADJUSTED), duel(BANDS[0], "Lasso", K_FOLD)
    assert by_metric.typical.value < by_shrinking.typical.value < 0
    assert duel(LARGE, "Curves", ADJUSTED).typical.value < -0.01
    assert all(duel(BANDS[0], each, ADJUSTED).typical.value < -0.1 for each in (K_FOLD, "Lasso", "Blend"))
    assert [duel(BANDS[-1], each, ADJUSTED).typical.value < -0.005 for each in (K_FOLD, "Lasso", "Blend")] == [0, 0, 1]


def test_honest_folds_report_better_and_do_not_pick_better():
    grouped, series = (duel(some, K_FOLD, SHUFFLED) for some in (GROUPED, SERIES))
    assert grouped.wins.high < 0.5 and grouped.typical.value < 0.01 and series.wins.value < 0.5
    assert overconfidence(GROUPED, SHUFFLED).typical.value < 0.03
    assert overconfidence(GROUPED, K_FOLD).bad.value < overconfidence(GROUPED, SHUFFLED).bad.value
    assert 0.05 < overconfidence(SERIES, K_FOLD).typical.value < overconfidence(SERIES, SHUFFLED).typical.value
    assert overconfidence(ORDINARY, ADJUSTED).typical.low > 0


def test_the_nesting_counts_where_rows_per_feature_are_few():
    steps = about.the_steps({"few": BANDS[0], "many": BANDS[-1]})
    _, by_folds, by_nesting = (each.typical.value for each in steps.few)
    nested, unnested = BANDS[0][K_FOLD], BANDS[0]["Unnested k-fold"]
    assert by_nesting == pytest.approx((nested / unnested - 1).groupby(BANDS[0].table).mean().median())
    assert by_nesting < by_folds
    few, many = about.steps_in_words(steps).split("With many")
    assert "a clear gain" in few and "little or nothing" in many


def test_leave_one_out_and_unnested_folds_pick_alike():
    for some in BANDS:
        assert abs(duel(some, "Unnested k-fold", "Leave-one-out").typical.value) < 0.01


def test_adjusted_r2_often_reaches_the_cap_on_wide_tables():
    assert (WIDE.capped > 0).all() and WIDE.capped.mean() > 0.5


def test_the_readme_repeats_the_books_figures():
    lasso, subset, blend, wide = (
        duel(some, each, ADJUSTED)
        for some, each in [(SMALL, "Lasso"), (LARGE, K_FOLD), (LARGE, "Blend"), (WIDE, "Lasso")]
    )
    shuffled, forward = (1 + overconfidence(SERIES, each).typical.value for each in (SHUFFLED, K_FOLD))
    expected = [
        f"On {len(ORDINARY)} real tables of ordinary size (a median of {ORDINARY.rows.median():.0f} training rows)",
        f"typically {-lasso.typical.value:.1%} below that of adjusted R²'s pick ({lasso.tables} tables)",
        f"{subset.typical.value:z.1%} from the metric ({subset.tables} tables)",
        f"{-blend.typical.value:.1%} from a blend with curves ({blend.tables} tables)",
        f"{-wide.worst:.0%} to {-wide.best:.0%} lower (only {wide.tables} tables)",
        f"{1 + overconfidence(GROUPED, SHUFFLED).bad.value:.1f} times what shuffled folds claim ({len(GROUPED)} tables",
        f"{shuffled:.2f} times what shuffled folds claim, and {forward:.2f} times",
        f"forward folds do (only {len(SERIES)} tables)",
    ]
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [each for each in expected if each not in readme] == []


def test_nothing_said_of_the_blend_depends_on_the_tuning_half():
    def said(census):
        largest = census[census["size"] == "70%"]
        tables = [about.failures(census, "Blend", ADJUSTED), about.losses(largest, ["Blend", "Lasso"], "")]
        tables.append(scores.league(census, ADJUSTED))
        texts = [advice.headline(census, 0.01), advice.what_to_do(census), about.beyond_subsets(census)]
        return texts + [each.to_csv() for each in tables]

    spoilt = CENSUS.copy()
    spoilt.loc[spoilt.half == "tuning", ["Curves", "Best family", "Blend"]] /= 10
    assert said(spoilt) == said(CENSUS)


def test_a_loss_is_measured_from_the_best_untuned_contestant():
    best = SMALL[scores.UNTUNED].min(axis=1)
    assert scores.losses(SMALL, "Ridge").typical.value == pytest.approx(np.median(SMALL.Ridge / best - 1))
    assert all(scores.losses(SMALL, each).best >= 0 for each in scores.UNTUNED)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([-0.1] * 20, "better more often than not"),
        ([0.001] * 20, "worse more often than not, though by little"),
        ([-0.1, -0.1, 0.1], "no clear difference"),
    ],
)
def test_a_duel_is_read_by_its_interval(changes, expected):
    assert about.reading(Duel.of(pd.Series(changes))) == expected


def test_the_own_table_is_placed_by_its_rank(tmp_path):
    own = plans.place_in_census(open_study({}), sizes=["50 rows"])
    change = own[K_FOLD].item() / own[ADJUSTED].item()
    place = sorted([*SMALL[K_FOLD] / SMALL[ADJUSTED], change]).index(change) + 1
    assert own.trials.item() == 10 and f"place {place} of {len(SMALL) + 1}." in about.own_place(CENSUS, own)

    pd.DataFrame({"x": range(40), "y": np.arange(40) ** 2 % 7}).to_csv(tmp_path / "t.csv", index=False)
    too_short = plans.place_in_census(open_study({"data": tmp_path / "t.csv", "target": "y"}), sizes=["50 rows"])
    assert "too few" in about.own_place(CENSUS, too_short) and "no place" in about.own_neighbours(CENSUS, too_short)
