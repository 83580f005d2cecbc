"""The replication says where the R chapter's results fall, whether or not they match."""

import numpy as np
import pandas as pd
import pytest
from chapter_runs import run

from r2rmse.notebook import stream
from r2rmse.report.chapters import appendix_replication as text
from r2rmse.stats import inference


@pytest.fixture
def shown(monkeypatch):
    found = []
    monkeypatch.setattr(text, "say", found.append)
    monkeypatch.setattr(text, "table", found.append)
    return found


def test_a_value_outside_the_spread_is_named(shown):
    replays = pd.DataFrame({"r": np.arange(200.0), "t": np.arange(200.0)})
    text.spread(pd.Series({"r": 99.5, "t": 197.5}), replays)
    table, sentence = shown
    assert table.inside.tolist() == ["yes", "NO"] and table["seeds below"].tolist() == ["100", "198"]
    assert sentence == "**Outside the central 95% of these 200 seeds: “t”.**"


def test_a_value_at_the_edge_has_the_digits_to_show_its_side(shown):
    text.spread(pd.Series({"r": 0.50001}), pd.DataFrame({"r": np.full(10, 0.5)}))
    assert shown[0].loc[0, ["printed", "97.5%", "inside"]].tolist() == ["0.50001", "0.50000", "NO"]


def test_a_mismatch_is_shown(shown):
    text.side_by_side([("near", -2.0, -2.01), ("far", -2.0, -2.03)], places=2, share=0.01)
    assert shown[0].match.tolist() == ["yes", "NO"]


def test_the_simulated_means_miss_by_chance_for_about_one_seed_in_twenty():
    misses = []
    for seed in range(500):
        rmse = stream(seed, "random RMSEs").uniform(1, 2_500_000, 100_000)
        base = 1 - 985 * np.mean(rmse**2) / 1062.246 * 984 / 980
        misses.append(abs(base / -1.93e12 - 1) > 0.01)
    assert 0.03 < np.mean(misses) < 0.07


def test_the_replays_are_the_r_chapters_experiment(reference):
    page = run("appendix_replication").names
    assert {k: len(terms) for k, terms in page.its_formulas.items()} == {k: k for k in (1, 2, 3, 4, 7, 8)}
    scores = page.study.vary(seed=17).scores
    z = scores[["adj_r2", "rmse"]].apply(lambda column: (column - column.mean()) / column.std())
    kept = z[z.abs().max(axis=1) < 2]
    replay = page.fresh.iloc[16]
    assert replay["Pearson's r"] == pytest.approx(inference.pearson(kept.adj_r2, kept.rmse).estimate)
    assert replay["Paired t"] == pytest.approx(inference.paired_t(kept.adj_r2, kept.rmse).t)
    assert replay["Fourth-best RMSE"] == sorted(scores.rmse)[3]
    assert page.printed.between(page.alike.min()[page.printed.index], page.alike.max()[page.printed.index]).all()
