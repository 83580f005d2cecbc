"""Each kind of split against scikit-learn, and every kernel on splits that do not train on all the other rows."""

from itertools import combinations

import numpy as np
import pytest
from oracles import HARD, exact_scores, hard_table, pooled_rmse
from scipy import stats
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from statsmodels.regression.linear_model import OLS

from r2rmse import InputError, best_subsets, cross_validate
from r2rmse.stats import dependence
from r2rmse.stats.inference import clustered_difference, mean_interval
from r2rmse.stats.splits.groups import Groups
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.time import Time


def positions(resamples):
    return [(np.flatnonzero(train).tolist(), np.flatnonzero(held).tolist()) for train, held in resamples]


def as_lists(splits):
    return [(train.tolist(), held.tolist()) for train, held in splits]


@pytest.mark.parametrize(("n", "folds"), [(45, 8), (100, 5), (101, 3), (574, 8), (17, 2)])
def test_time_is_time_series_split(n, folds):
    ours = Time.of(np.arange(n) * 0.5).resamples(folds, 1, np.random.default_rng(0))
    theirs = as_lists(TimeSeriesSplit(folds).split(range(n)))
    assert positions(ours) == theirs
    assert ours.training_rows.ravel().tolist() == [len(train) for train, _ in theirs]
    assert ours.holdout_ratio == sum(len(held) for _, held in theirs) / sum(len(train) for train, _ in theirs)


def test_a_short_series_keeps_five_rows_to_train_on():
    ours = Time.of(np.arange(27)).resamples(8, 1, np.random.default_rng(0))
    assert positions(ours) == as_lists(TimeSeriesSplit(8, test_size=2).split(range(27)))


def test_a_fold_for_each_group_is_group_k_fold():
    names = np.random.default_rng(1).integers(7, size=60)
    ours = Groups.of(names).resamples(7, 1, np.random.default_rng(0))
    assert sorted(positions(ours)) == sorted(as_lists(GroupKFold(7).split(names, groups=names)))


def test_folds_hold_as_many_groups_as_group_k_folds_do():
    names = np.random.default_rng(1).integers(23, size=300)
    ours = Groups.of(names).resamples(5, 2, np.random.default_rng(0))
    theirs = GroupKFold(5, shuffle=True, random_state=0).split(names, groups=names)
    assert [len(set(names[held])) for _, held in ours] == [len(set(names[held])) for _, held in theirs] * 2
    assert (ours.labels[0] != ours.labels[1]).any()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kind", [Groups, Time])
def test_no_unit_straddles_any_split(kind, seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(rng.integers(30, 90), size=200) * 1.5
    scheme = kind.of(values)
    in_train, resamples = scheme.in_training(0.6, seed), scheme.resamples(4, 5, np.random.default_rng(seed))
    trials = [scheme.trial(30, 100, rng), scheme.trial(100, 100, rng), scheme.trial(30, 100, rng, most_tested=9)]
    assert [len(train) for train, _ in trials] == [30, 100, 30] and len(trials[-1][1]) == 9
    assert len(set(values[in_train])) == len(set(values)) * 6 // 10
    for train, held in [(in_train, ~in_train), *resamples, *trials]:
        assert len(values[held]) and not set(values[train]) & set(values[held])
        assert kind is Groups or values[train].max() < values[held].min()
    assert (scheme.resamples(4, 2, np.random.default_rng(seed)).labels == resamples.labels[:2]).all()
    assert len({line.tobytes() for line in resamples.labels}) > 1

    order = rng.permutation(200)
    assert (
        kind.of(values[order]).resamples(4, 5, np.random.default_rng(seed)).labels == resamples.labels[:, order]
    ).all()
    assert (scheme.take(order[:50]).units == kind.of(values[order[:50]]).units).all()


def test_a_trial_of_shuffled_rows_tests_on_all_the_others():
    train, test = Rows(50).trial(20, 30, np.random.default_rng(0))
    assert len(train) == 20 and sorted([*train, *test]) == list(range(50))
    train, test = Rows(50).trial(20, 30, np.random.default_rng(0), most_tested=9)
    assert (len(train), len(test), len({*train, *test})) == (20, 9, 29)


@pytest.mark.parametrize(("scheme", "message", "most"), [(Groups, "Too few groups", 7), (Time, "Too few times", 6)])
def test_too_few_units_are_refused_with_the_most_folds_that_work(scheme, message, most):
    seven, rng = scheme.of(np.arange(70) % 7), np.random.default_rng(0)
    for folds in (most + 1, 20):
        with pytest.raises(InputError, match=f"{message}.*Give `folds={most}`"):
            seven.resamples(folds, 1, rng)
    assert seven.resamples(most, 1, rng).folds == most
    with pytest.raises(InputError, match=f"{message}.*longer table"):
        scheme.of(np.zeros(70)).resamples(2, 1, rng)


@pytest.mark.parametrize("pairing", ["all", "by_fold"])
@pytest.mark.parametrize("kind", HARD)
def test_forward_scores_match_exact_arithmetic(kind, pairing):
    table, formulas = hard_table(kind, 1, n=60), [["a"], ["c", "a", "d"], list("abcde")]
    resamples = Time.of(np.random.default_rng(2).permutation(60)).resamples(3, 2, np.random.default_rng(0))
    for row in cross_validate(table, "y", formulas, resamples, pairing).itertuples():
        blocks = resamples.labels[row.repeat - 1]
        so_far = blocks <= row.fold
        adj_r2, rmse, rank = exact_scores(table[so_far], formulas[row.model_id - 1], blocks[so_far] == row.fold)
        assert (row.rank, row.adj_r2, row.rmse) == (
            rank,
            pytest.approx(adj_r2, abs=1e-9),
            pytest.approx(rmse, rel=1e-8),
        )


@pytest.mark.parametrize("whole_factors", [False, True])
def test_the_search_by_holdout_runs_forward(whole_factors):
    table = hard_table("plain", 3, n=60)
    x, y = table.to_numpy()[:, :5], table.y.to_numpy()
    groups = {name: [name] for name in "abcde"} if whole_factors else None
    resamples = Time.of(np.arange(60)).resamples(4, 1, np.random.default_rng(0))
    found = best_subsets(table, "y", "cv_rmse", top=1, folds=resamples, groups=groups)
    splits = list(TimeSeriesSplit(4).split(x))
    expected = [min(pooled_rmse(x, y, each, splits) for each in combinations(range(5), size)) for size in range(1, 6)]
    assert found.cv_rmse.tolist() == pytest.approx(expected)


def test_the_standard_error_is_statsmodels_clustered_one():
    rng = np.random.default_rng(0)
    clusters = rng.integers(12, size=200)
    a, b = (rng.normal(size=(2, 12))[:, clusters] + rng.normal(size=(2, 200))) ** 2
    theirs = OLS((a / a.mean() - b / b.mean()) / 2, np.ones(200)).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    ours = clustered_difference(a, b, clusters)
    assert (ours.df, ours.estimate) == (11, pytest.approx(a.mean() ** 0.5 - b.mean() ** 0.5))
    assert ours.se == pytest.approx(theirs.bse[0] * max(a.mean(), b.mean()) ** 0.5)


def test_an_interval_counts_no_more_splits_than_groups():
    found = mean_interval(np.arange(40), 1 / 7, units=9)
    assert found.se == pytest.approx(np.std(range(40), ddof=1) * (1 / 9 + 1 / 7) ** 0.5)
    assert found.high - found.estimate == pytest.approx(stats.t.ppf(0.975, 8) * found.se)


def test_correlations_recover_the_truth_and_ignore_chance():
    rng = np.random.default_rng(0)
    units, noise = rng.integers(2000, size=10_000), rng.normal(size=10_000)
    units = Groups.of(units).units
    assert dependence.within_groups(noise + rng.normal(size=2000)[units], units) == pytest.approx(0.5, abs=0.03)
    assert dependence.along_time(noise[1:] + noise[:-1], np.arange(9999)) == pytest.approx(0.5, abs=0.03)
    draws = rng.normal(size=(500, 40))
    assert np.mean([dependence.within_groups(each, np.arange(40) // 4) > 0 for each in draws]) < 0.03
    assert np.mean([dependence.along_time(each, np.arange(40)) > 0 for each in draws]) < 0.03
