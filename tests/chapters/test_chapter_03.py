from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from chapter_runs import SEEDS, run
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_score

from r2rmse.analysis import luck
from r2rmse.notebook import open_study
from r2rmse.stats.folds import stream

NAME = "03_formulas_and_folds"


def said(**values):
    return " ".join(run(NAME, **values).text.replace("\\", "").split())


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks(seed):
    chapter = run(NAME, seed=seed)
    labels, y = chapter.names.labels, chapter.names.train.lbxgh.to_numpy()
    both = set(np.flatnonzero(labels[0] == 2)) & set(np.flatnonzero(labels[1] == 1))
    chapter.marks("3.1", len(both), 0, "only within one repeat")

    rng = stream(seed, "folds")
    first, second = [rng.permutation(np.arange(len(y)) % 2 + 1) for _ in range(2)]
    chapter.marks("3.2", y[second == 2].mean(), y[second == 1].mean(), "assessment set")
    chapter.marks("3.2", y[second == 2].mean(), y[first == 2].mean(), "first repeat")

    folds = PredefinedSplit(labels[0])
    mses = -cross_val_score(DummyRegressor(), y[:, None], y, cv=folds, scoring="neg_mean_squared_error")
    chapter.marks("3.3", np.ptp(np.sqrt(mses)), np.ptp(mses), "MSEs")


def test_formulas_are_said_to_be_apart_only_within_a_repeat():
    labels = run(NAME, seed=SEEDS[0]).names.labels
    assert ((labels[0] == 1) & (labels[1] == 2)).any()
    assert "so within a repeat no two formulas" in said(seed=SEEDS[0]).split("## Takeaways")[1]


def test_the_chance_of_missing_a_term_is_a_count_of_all_draws():
    singles, pairs = combinations(combinations(range(5), 1), 2), combinations(combinations(range(5), 2), 3)
    missed = [all(0 not in terms for terms in (*ones, *twos)) for ones, twos in product(singles, pairs)]
    assert luck.chance_of_missing(5, [1, 2, 1, 2, 2]) == pytest.approx(np.mean(missed))


def test_a_term_that_must_be_drawn_is_not_called_lucky(unlike):
    study = run(NAME, **unlike["tiny"]).names.study
    assert max(map(len, study.formulas)) == len(study.features)
    assert "no such set of formulas could miss it" in said(**unlike["tiny"])


def test_terms_that_are_as_strong_tie(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "c"])
    rows.assign(b=-3 * rows.a, y=rows.a + rng.normal(size=60) / 3).to_csv(tmp_path / "t.csv", index=False)
    study = open_study({"data": tmp_path / "t.csv", "target": "y", "include": ["a", "b"]})
    assert luck.strongest_terms(study) == ["a", "b"]


def test_the_plan_is_the_one_that_is_scored_when_folds_outnumber_formulas():
    names = run(NAME, folds=15, repeats=1).names
    assert len(names.plan) == len(names.study.scores) == 12
    text = said(folds=15, repeats=1)
    assert "no fold after number 12 is scored" in text and "first 10 of 15 folds" in text
    assert "in the only repeat" in text and "fresh deal" not in text


def test_splits_that_recur_are_counted(unlike):
    values = unlike["grouped"] | {"folds": 12}
    labels = run(NAME, **values).names.labels
    distinct = {tuple(line == fold) for line in labels for fold in range(1, 13)}
    assert f"{len(distinct)} of the 72 are distinct" in said(**values)
    assert "some splits are the same" not in said(**values, repeats=1)


def test_a_holdout_of_one_row_has_no_spread(unlike):
    text = said(**unlike["tiny"], folds=18)
    assert "a single row, which has no standard deviation" in text and "undefined" not in text


def test_sizes_are_said_to_start_again_only_if_they_do(unlike):
    for values, start_again in [(unlike["tiny"], True), ({"folds": 15, "repeats": 1}, False)]:
        sizes = run(NAME, **values).names.formulas["size"]
        assert sizes.is_monotonic_increasing != start_again
        assert f"at most {sizes.max()} terms in a draw" in said(**values)
        assert ("sizes start again" in said(**values)) == start_again


def test_a_holdout_rmse_is_not_put_down_to_spread_alone(unlike):
    names = run(NAME, **unlike["grouped"]).names
    fitted, held = (part[names.study.target] for part in names.study.parts(1, 1))
    distance = held.mean() - fitted.mean()
    assert np.mean((held - fitted.mean()) ** 2) == pytest.approx(held.var(ddof=0) + distance**2)
    assert "spread, and with the distance between the two means" in said(**unlike["grouped"])


def test_a_holdout_of_two_private_rows_is_not_described(unlike):
    chapter = run(NAME, **unlike["tiny"])
    spread = chapter.names.assessment.y.std()
    assert len(chapter.names.assessment) == 2
    assert "too few rows to describe" in chapter.text and f"{spread:.3f}" not in chapter.text
