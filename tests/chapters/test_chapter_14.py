"""Chapter 14: its checks, its clipped figures, and its words for the book's own table."""

import re
from statistics import mean, median

import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run

from r2rmse.analysis.census.scores import Duel, situations, stored_census
from r2rmse.analysis.plans import TOURNAMENT_ROWS
from r2rmse.report import census as about
from r2rmse.report.census import ADJUSTED, K_FOLD
from r2rmse.report.chapters import census as text
from r2rmse.stats.folds import stream

CENSUS = stored_census()


@pytest.fixture(params=SEEDS)
def chapter(request):
    return run("14_census", seed=request.param)


def drawn(chapter, size, tables, name):
    return CENSUS[CENSUS["size"] == size].sample(tables, random_state=stream(chapter.names.seed, name))


def percentages(rows, contestant):
    return [100 * (error - rival) / rival for error, rival in zip(rows[contestant], rows[ADJUSTED])]


def own_table(ratio, signal=0.5):
    row = {"table": "own", "size": "70%", "rows": 296.0, "features": 100.0, "signal": signal, "capped": 0}
    return pd.DataFrame([row | {K_FOLD: ratio, ADJUSTED: 1.0}])


def test_the_full_model_on_one_table(chapter):
    (change,) = percentages(drawn(chapter, "50 rows", 1, "one table"), "Full model")
    chapter.marks("14.1", change, 1 + change / 100, "ratio of the errors")


def test_the_lassos_typical_change(chapter):
    changes = percentages(drawn(chapter, "200 rows", 10, "lasso"), "Lasso")
    chapter.marks("14.2", median(changes), mean(changes), "That is the mean")


def test_a_short_papers_mean(chapter):
    ten = drawn(chapter, "50 rows", 10, "paper")
    changes = percentages(ten, K_FOLD)
    chapter.marks("14.3", mean(changes), median(changes), "That is the median")
    chapter.marks("14.3", mean(changes), 100 * (ten[K_FOLD].sum() / ten[ADJUSTED].sum() - 1), "different units")


def test_no_answer_can_be_copied():
    mine, theirs = (run("14_census", seed=seed) for seed in SEEDS)
    for exercise, solution in theirs.solutions.items():
        assert mine.feedback(exercise, solution["answer"]).startswith("Not right")


def test_a_clipped_figure_counts_what_it_draws_at_the_edge():
    beyond = sum(abs(change) > 50 for change in percentages(CENSUS, K_FOLD))
    assert f"±50%, with {beyond} changes" in text.crowding_caption(CENSUS, 50).drawn
    assert f"±50%, with {beyond} changes" in text.own_caption(CENSUS, own_table(0.9), 50).drawn
    assert f"±50%, with {beyond + 1} changes" in text.own_caption(CENSUS, own_table(0.4), 50).drawn


def test_a_table_that_cannot_be_played_has_no_diamond():
    assert "diamond" in text.own_caption(CENSUS, own_table(0.9), 50).drawn
    assert "diamond" not in text.own_caption(CENSUS, own_table(0.9)[:0], 50).drawn


def test_a_tie_shares_its_place():
    others = percentages(CENSUS[CENSUS["size"] == "70%"], K_FOLD)
    ahead = sum(change < -0.001 for change in others)
    assert 0 in others and f"joint place {ahead + 1} of" in about.own_place(CENSUS, own_table(1.0))
    assert "is place 1 of" in about.own_place(CENSUS, own_table(0.01))


def test_the_own_tables_shape_is_not_rounded_out_of_its_band():
    said = " ".join(about.own_neighbours(CENSUS, own_table(0.9, signal=np.nan)).split())
    assert "296 training rows for 100 features. Among census tables with under 3 rows" in said


def test_a_printed_interval_bears_out_its_verdict():
    for wins in range(82):
        found = Duel.of(pd.Series([-0.1] * wins + [0.1] * (81 - wins)))
        said = about.duel_in_words(found, "it")
        low, high = map(float, re.search(r"interval ([\d.]+)% to ([\d.]+)%", said).groups())
        assert ("no clear difference" in said) == (low <= 50 <= high), said


def test_a_small_margin_keeps_its_digits():
    assert "within 0.02%" in about.the_duel(CENSUS, 0.0002)


@pytest.mark.parametrize("contestant", [K_FOLD, "Blend"])
def test_a_failure_table_is_narrow_and_names_each_table_clearly(contestant):
    shown = about.failures(CENSUS, contestant, ADJUSTED)
    assert sum(shown[column].str.len().max() for column in shown) <= 42
    for name in shown.table:
        assert CENSUS.table[CENSUS.table.str.endswith(f"/{name}")].nunique() == 1


def test_a_diamond_at_the_edge_keeps_its_rank(unlike):
    names = run("14_census", **unlike["wide"]).names
    change = percentages(names.own, K_FOLD)[0]
    others = percentages(CENSUS[CENSUS["size"] == "50 rows"], K_FOLD)
    assert change < -50 and names.mine.change[0] == -50
    assert names.mine["rank"][0] == pytest.approx(100 * mean(other < change for other in others))


def test_the_page_gives_the_cap_on_the_own_tables_rows(chapter):
    assert f"A table of over {TOURNAMENT_ROWS:,} rows is first sampled down" in chapter.text


def test_shuffled_folds_are_given_where_every_table_has_groups_or_time():
    is_given = about.claims(CENSUS).set_index("situation")["shuffled folds"].notna()
    assert is_given.to_dict() == {name: (some.kind != "rows").all() for name, some in situations(CENSUS).items()}
