import numpy as np
import pandas as pd
import pytest
from oracles import HARD, exact_scores, hard_table
from statsmodels.regression.linear_model import OLS
from threadpoolctl import threadpool_limits

from r2rmse import InputError, cross_validate, fit, repeated_folds
from r2rmse.kernels import exact, fast, fold_sums, leave_one_out, products
from r2rmse.stats import frames, metrics
from r2rmse.stats.crossval import pooled
from r2rmse.stats.folds import initial_split, random_formulas, stream
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.time import Time

SCORES = ["r2", "adj_r2", "rmse", "train_rmse", "holdout_r2"]
FORMULAS = [["a"], ["c", "a", "d"], list("abcde"), []]


@pytest.mark.parametrize("pairing", ["all", "by_fold"])
def test_agrees_with_statsmodels_on_the_bundled_table(design, pairing):
    formulas = random_formulas(list(design)[:-1], 5, 8, stream(1, "test"))
    folds = repeated_folds(len(design), 5, 2)
    scores = cross_validate(design, "lbxgh", formulas, folds, pairing)
    assert len(scores) == (50 if pairing == "all" else 10)
    assert pairing == "all" or scores.fold.equals(scores.model_id)
    y = design.lbxgh.to_numpy()
    for row in scores.itertuples():
        x = np.column_stack([np.ones(len(y)), design[formulas[row.model_id - 1]]])
        held = folds[row.repeat - 1] == row.fold
        model = OLS(y[~held], x[~held]).fit()
        mse = np.mean((y[held] - model.predict(x[held])) ** 2)
        theirs = [
            model.rsquared,
            model.rsquared_adj,
            mse**0.5,
            (model.ssr / model.nobs) ** 0.5,
            1 - mse / y[held].var(),
        ]
        assert [getattr(row, name) for name in SCORES] == pytest.approx(theirs, abs=1e-11)


def test_fit_agrees_with_statsmodels(design):
    terms = ["ridageyr", "bmxbmi", "diq010.2"]
    x = np.column_stack([np.ones(len(design)), design[terms]])
    ours, theirs = fit(design, "lbxgh", terms), OLS(design.lbxgh.to_numpy(), x).fit()
    assert ours.slopes.tolist() == pytest.approx(theirs.params[1:])
    assert ours.predict(design).tolist() == pytest.approx(theirs.fittedvalues)
    assert ours.scores["aic"] == pytest.approx(theirs.aic + 2)
    assert ours.scores["bic"] == pytest.approx(theirs.bic + np.log(len(design)))


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("kind", HARD)
@pytest.mark.parametrize("formulas", [FORMULAS, [list("abcde")], [list("abcde")] * 9], ids=["mixed", "one", "many"])
def test_matches_exact_arithmetic_on_hard_data(kind, seed, formulas):
    table, folds = hard_table(kind, seed), repeated_folds(36, 4, 2, seed)
    scores = cross_validate(table, "y", formulas, folds)
    for row in scores[scores.model_id <= len({tuple(each) for each in formulas})].itertuples():
        adj_r2, rmse, rank = exact_scores(table, formulas[row.model_id - 1], folds[row.repeat - 1] == row.fold)
        assert (row.rank, row.adj_r2) == (rank, pytest.approx(adj_r2, abs=1e-9))
        assert row.rmse == pytest.approx(rmse, rel=1e-8)


@pytest.mark.parametrize("kind", HARD)
def test_a_long_table_is_as_accurate_as_a_short_one(kind):
    table, held = hard_table(kind, 5, n=500), np.arange(500) < 20
    model = fit(table[~held], "y", list("abcde"))
    adj_r2, rmse, rank = exact_scores(table, "abcde", held)
    assert (model.rank, model.scores["adj_r2"]) == (rank, pytest.approx(adj_r2, abs=1e-10))
    # Predictions near 1e10 are themselves stored to only 2e-6.
    within = 1e-6 if kind == "offsets" else 1e-8
    assert metrics.rmse(table.y[held], model.predict(table[held])) == pytest.approx(rmse, rel=within)


@pytest.mark.parametrize("kind", HARD)
def test_leave_one_out_shortcut_equals_refitting(kind):
    table = hard_table(kind, 3, n=16)
    values = table.to_numpy().T
    (ours,) = leave_one_out.rmse(values, exact.reduce(values), np.arange(5)[None])
    errors = [exact_scores(table, "abcde", np.arange(16) == row)[1] for row in range(16)]
    by_folds = pooled(cross_validate(table, "y", [list("abcde")], np.arange(1, 17))).cv_rmse[1]
    assert [ours, by_folds] == pytest.approx([np.sqrt(np.mean(np.square(errors)))] * 2, rel=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_row_order_offset_and_unit_do_not_matter(seed):
    rng, table, folds = (
        np.random.default_rng(seed),
        hard_table("plain", seed).mul(1024).round(),
        repeated_folds(36, 3, 2),
    )
    before = cross_validate(table, "y", FORMULAS, folds)[SCORES]
    order = rng.permutation(36)
    moved = table.assign(a=table.a + 10.0 ** rng.integers(3, 15), c=table.c * 10.0 ** rng.integers(-200, 200))
    after = cross_validate(moved.iloc[order], "y", FORMULAS, folds[:, order])[SCORES]
    np.testing.assert_allclose(after, before, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("alias", ["2 * a", "a - 3 * c", "0.1 * a + 1e9", "0 * a + 0.1"])
def test_an_aliased_column_changes_nothing_and_is_named(alias):
    table, folds = hard_table("plain", 1).eval(f"z = {alias}"), repeated_folds(36, 4, 2)
    with_it, without = (cross_validate(table, "y", [terms], folds) for terms in (["a", "c", "z"], ["a", "c"]))
    pd.testing.assert_frame_equal(with_it, without, rtol=1e-9)
    assert fit(table, "y", ["a", "c", "z"]).aliased == ["z"]


def test_a_duration_is_aliased_with_its_start_and_end():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"start": 1.7e9 + rng.integers(0, 3e7, 200), "length": rng.integers(1, 60, 200)})
    table = table.assign(end=table.start + table.length, y=rng.normal(size=200))
    assert fit(table, "y", ["start", "end", "length"]).aliased == ["length"]


def test_epoch_stamps_fit_as_well_as_small_numbers():
    i = np.arange(20)
    table = pd.DataFrame({"i": i, "ms": 1.7e12 + 86_400_000 * i, "y": i + np.sin(i)})
    assert fit(table, "y", ["ms"]).scores["r2"] == pytest.approx(np.corrcoef(i, table.y)[0, 1] ** 2, abs=1e-12)
    beside = table.assign(s=table.ms / 1000, u=np.cos(5 * i), y=3 * np.cos(5 * i))
    assert fit(beside, "y", ["s", "u"]).slopes["u"] == pytest.approx(3)


@pytest.mark.parametrize(("pairing", "cells"), [("all", 600), ("all", 2**20), ("by_fold", 600), ("by_fold", 2**20)])
def test_threads_chunks_and_method_change_only_rounding(design, monkeypatch, pairing, cells):
    formulas, folds = (random_formulas(list(design)[:-1], 4, 8, stream(2, "test")), repeated_folds(len(design), 4, 5))
    usual = cross_validate(design, "lbxgh", formulas, folds, pairing)
    for module, name in [
        (fast, "BATCH_CELLS"),
        (fast, "PRODUCT_CELLS"),
        (fold_sums, "BLOCK_CELLS"),
        (frames, "FEW_CELLS"),
    ]:
        monkeypatch.setattr(module, name, cells)
    monkeypatch.setattr(fast, "PAIRED_CELLS", cells)
    monkeypatch.setattr(products, "PIECE_ROWS", cells)
    monkeypatch.setattr(fold_sums, "GROUP_ROWS", 30)
    for method in (fold_sums.by_gathering, fold_sums.by_membership):
        monkeypatch.setattr(products, "fold_sums", method)
        with threadpool_limits(1):
            pd.testing.assert_frame_equal(
                cross_validate(design, "lbxgh", formulas, folds, pairing), usual, rtol=0, atol=1e-12
            )


@pytest.mark.parametrize("kind", HARD)
@pytest.mark.parametrize(
    "formulas", [FORMULAS, FORMULAS[::-1], [[], []], [["e", "z", "e"], ["z"], ["b"]]], ids=["up", "down", "mean", "odd"]
)
@pytest.mark.parametrize("scheme", [Rows(36), Time.of(np.arange(36))], ids=["rows", "time"])
def test_a_formula_on_its_own_fold_scores_as_it_does_among_all(kind, formulas, scheme):
    table, splits = hard_table(kind, 1).assign(z=2.5), scheme.resamples(4, 3, stream(1, "test"))
    among_all = cross_validate(table, "y", formulas, splits).query("model_id == fold").reset_index(drop=True)
    pd.testing.assert_frame_equal(cross_validate(table, "y", formulas, splits, "by_fold"), among_all, rtol=1e-8)


def rare_levels(seed, n=240):
    """A wide table. Without row 0, 1 or 2, some of the dummies among them are aliased or constant."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 103))).add_prefix("x")
    level, row = rng.integers(1, 4, n), np.arange(n)
    level[0] = 0
    for k in (1, 2, 3):
        table[f"level{k}"] = level == k
    table = table.assign(twin=(level == 1) | (row == 1), lone=row == 2, never=0.0, both=table.x0 + table.x1)
    return table.astype(float).assign(y=table.x0 + level + rng.normal(size=n))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("gap", [0, 1e-7], ids=["aliased", "nearly"])
def test_a_wide_formula_drops_what_the_exact_way_drops(monkeypatch, seed, gap):
    table, folds = rare_levels(seed), repeated_folds(240, 4, 2, seed)
    table["both"] += gap * np.cos(np.arange(240))
    formulas = [list(table)[:-1], ["x0", "never"], list(table)[-2::-1]]
    if not gap:
        monkeypatch.delattr(exact, "refit")
    scores = cross_validate(table, "y", formulas, folds)
    for row in scores.itertuples():
        held = folds[row.repeat - 1] == row.fold
        model = fit(table[~held], "y", formulas[row.model_id - 1])
        assert (row.rank, row.adj_r2) == (model.rank, pytest.approx(model.scores["adj_r2"], abs=1e-9))
        assert row.rmse == pytest.approx(metrics.rmse(table.y[held], model.predict(table[held])), rel=1e-7)
    assert scores["rank"][scores.model_id == 1].nunique() > 1


@pytest.mark.parametrize("kind", HARD)
def test_the_wide_solver_matches_exact_arithmetic_on_hard_data(monkeypatch, kind):
    monkeypatch.setattr(fast, "WIDE", 0)
    table, folds = hard_table(kind, 1), repeated_folds(36, 4, 1)
    for row in cross_validate(table, "y", FORMULAS, folds).itertuples():
        adj_r2, rmse, rank = exact_scores(table, FORMULAS[row.model_id - 1], folds[0] == row.fold)
        assert (row.rank, row.adj_r2) == (rank, pytest.approx(adj_r2, abs=1e-9))
        assert row.rmse == pytest.approx(rmse, rel=1e-8)


@pytest.mark.parametrize("method", [fold_sums.by_gathering, fold_sums.by_membership])
@pytest.mark.parametrize("wanted", [[0, 1, 2, 3], [1, 2, 3], [2]])
def test_fold_sums_are_those_of_each_folds_rows(method, wanted):
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(4, 6000)), rng.choice(4, (7, 6000), p=[0.6, 0.3, 0.09, 0.01]).astype(np.int8)
    rows, (left, right) = np.vstack([np.ones(6000), values - 2]).T, np.triu_indices(5)
    total, sums = method(fold_sums.Piece(list(values), np.full(4, 2)), left, right, labels, np.array(wanted))
    theirs = [[(rows[line == k].T @ rows[line == k])[left, right] for k in wanted] for line in labels]
    np.testing.assert_allclose(sums.transpose(1, 2, 0), theirs, rtol=1e-12)
    np.testing.assert_allclose(total, (rows.T @ rows)[left, right], rtol=1e-12)


@pytest.mark.parametrize("cells", [0, frames.FEW_CELLS], ids=["shared", "copied"])
def test_the_callers_table_is_left_as_it_was(monkeypatch, cells):
    monkeypatch.setattr(frames, "FEW_CELLS", cells)
    table = hard_table("plain", 1).mul(1e200)
    before = table.copy()
    assert cross_validate(table, "y", [["a"]], repeated_folds(36, 4, 1)).rmse.min() > 1e190
    pd.testing.assert_frame_equal(table, before)


def test_undefined_values_are_nan():
    table = hard_table("plain", 1, n=8)
    saturated = cross_validate(table, "y", [list("abc")], repeated_folds(8, 2, 1))
    assert saturated.adj_r2.isna().all() and saturated.rmse.notna().all()
    assert cross_validate(table, "y", [["a"]], np.arange(1, 9)).holdout_r2.isna().all()
    assert cross_validate(table.assign(y=0.1), "y", [["a"]], repeated_folds(8, 2, 1)).r2.isna().all()
    assert metrics.r2([1, 2, 3], 2) == 0 and np.isnan(metrics.squared_correlation([1, 2, 3], 0.1))


@pytest.mark.parametrize(("n", "v"), [(10, 2), (1125, 8), (127, 127), (300, 128)])
def test_every_row_is_held_out_once_and_the_first_folds_are_larger(n, v):
    folds = repeated_folds(n, v, 4, seed=n)
    assert folds.shape == (4, n)
    for repeat in folds:
        assert np.bincount(repeat).tolist() == [0] + [n // v + (k < n % v) for k in range(v)]
    assert (repeated_folds(n, v, 9, seed=n)[:4] == folds).all()
    assert (repeated_folds(n, v, 4, seed=n + 1) != folds).any()
    scores = cross_validate(hard_table("plain", 0, n), "y", [["a"]], folds)
    assert scores.groupby("repeat").n_holdout.sum().tolist() == [n] * 4


def test_split_and_formulas():
    assert initial_split(1876, 0.6, 3).sum() == 1125
    assert sorted(map(sorted, random_formulas("ab", 8, 8, stream(1, "x")))) == [["a"], ["a", "b"], ["b"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formulas": [["aa"]]}, "Did you mean 'a'"),
        ({"formulas": ["a"]}, "list of design columns"),
        ({"formulas": [["y"]]}, "own predictors"),
        ({"formulas": []}, "no formulas"),
        ({"folds": np.ones((1, 5))}, "shape"),
        ({"folds": np.arange(36) % 3}, "from 1"),
        ({"folds": np.arange(36) % 2 * 2 + 1}, "Fold 2 has no rows"),
        ({"pairing": "byfold"}, "by_fold"),
        ({"pairing": "by_fold", "formulas": [["a"]] * 5}, "a fold for each"),
        ({"design": hard_table("plain", 1).assign(a=np.nan)}, "missing or infinite"),
        ({"design": hard_table("plain", 1).assign(a="x")}, "not numeric"),
        ({"formulas": [["a"]] * 6000, "folds": repeated_folds(36, 4, 1000)}, "past the limit"),
    ],
)
def test_bad_arguments_are_explained(change, message):
    good = {"design": hard_table("plain", 1), "target": "y", "formulas": [["a"]], "folds": repeated_folds(36, 4, 1)}
    with pytest.raises(InputError, match=message):
        cross_validate(**good | change)
