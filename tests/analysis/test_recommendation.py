"""The recommended model: that no held-out row shapes it, that its error is honest, and that it is good."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from oracles import houses, visits, walks
from sklearn.linear_model import LassoCV, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from r2rmse import compare, encode, load, repeated_folds
from r2rmse.analysis import best_family
from r2rmse.analysis.nested import Problem, tune
from r2rmse.models import blend, ridge
from r2rmse.models.designs import Design
from r2rmse.stats.metrics import rmse
from r2rmse.stats.splits.groups import Groups
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.time import Time

pytestmark = pytest.mark.filterwarnings("ignore::r2rmse.PredictionWarning", "error::RuntimeWarning")


def error_of(result, family, scale="own"):
    return result.families.query("family == @family and scale == @scale").cv_rmse.item()


def noise(seed, rows, predictors):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, predictors + 1))).add_prefix("x")


def test_ridges_error_equals_nested_cross_validation_by_scikit_learn():
    table = noise(0, 60, 12).assign(x0=lambda t: t.sum(axis=1) + 2 * t.x0)
    x, y, (folds,) = table.drop(columns="x0").to_numpy(), table.x0.to_numpy(), repeated_folds(60, 4, 1)

    def sse(penalty, training, held):
        model = make_pipeline(StandardScaler(), Ridge(penalty * training.sum())).fit(x[training], y[training])
        return np.sum((model.predict(x[held]) - y[held]) ** 2)

    total = 0
    for k in range(1, 5):
        inner = [((folds != k) & (folds != j), folds == j) for j in {1, 2, 3, 4} - {k}]
        best = min(ridge.PENALTIES, key=lambda penalty: sum(sse(penalty, *split) for split in inner))
        total += sse(best, folds != k, folds == k)
    assert error_of(compare(table, "x0", folds=4, repeats=1), "ridge") == pytest.approx(np.sqrt(total / 60))


@pytest.mark.parametrize("folds", [2, 5])
@pytest.mark.parametrize("scheme", [Rows(90), Groups.of(np.arange(90) // 6), Time.of(np.arange(90))], ids=type)
def test_no_target_outside_a_training_set_moves_that_folds_predictions(scheme, folds):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(24, 90))  # enough for the bends and products to be chosen
    design = Design(np.vstack([x, np.exp(x[0] * x[1] / 3 + x[2] / 2 + rng.normal(size=90) / 3)]))
    resamples = scheme.resamples(folds, 1, rng)
    before = tune(Problem(design), resamples, scheme.units).folds
    for fold, (training, held) in enumerate(resamples):
        values = design.values.copy()
        values[-1, ~training] = np.exp(x[5 + fold, ~training])
        after = tune(Problem(replace(design, values=values)), resamples, scheme.units).folds[fold]
        assert set(after.members.scale) == {"own", "log"} and after.rows.tolist() == np.flatnonzero(held).tolist()
        np.testing.assert_allclose(after.blended, before[fold].blended, rtol=1e-5)


@pytest.mark.parametrize("skewed", [False, True])
def test_it_beats_ridge_and_the_lasso_where_lines_will_not_do_and_its_claim_holds(skewed):
    test, claimed, real = houses(99, 5000, skewed), [], []
    x_test = encode(test, "price").drop(columns="price")
    for seed in range(6):
        table = houses(seed, 400, skewed)
        model = compare(table, "price", repeats=1).model
        x = encode(table, "price").drop(columns="price")
        peers = [make_pipeline(StandardScaler(), peer).fit(x, table.price) for peer in (RidgeCV(), LassoCV())]
        claimed.append(model.cv_rmse)
        real.append(rmse(test.price, model.predict(test)))
        assert real[-1] < (1 if skewed else 0.6) * min(rmse(test.price, peer.predict(x_test)) for peer in peers)
    assert np.mean(claimed) == pytest.approx(np.mean(real), rel=0.05)


@pytest.mark.parametrize("shape", [(40, 5), (50, 150), (400, 20)])
def test_noise_gets_the_mean_or_no_claim(shape):
    results = [compare(noise(seed, *shape), "x0", repeats=2) for seed in range(5)]
    means = [result for result in results if result.model.kind == "mean"]
    assert not any("below the" in result.verdict for result in means)
    assert len(means) >= 4
    for result in means:
        assert result.model.cv_rmse == pytest.approx(result.error_beside_model(len(result.leaderboard) - 1))
        assert result.model.predict(pd.DataFrame(index=[0, 1])).tolist() == pytest.approx(
            [result.task.design.values[-1].mean()] * 2
        )


def test_choosing_among_many_useless_formulas_has_a_price():
    ratios = []
    for seed in range(8):
        table = noise(seed, 40, 30)
        result = compare(table, "x0", list(table.columns[1:]), repeats=1)
        assert result.model.cv_rmse >= result.leaderboard.cv_rmse[:-1].min()
        ratios.append(
            np.array([result.leaderboard.cv_rmse[:-1].min(), result.model.cv_rmse]) / result.recommendation.baseline
        )
    as_chosen, claimed = np.mean(ratios, axis=0)
    assert as_chosen < 0.98 and claimed > 1


def test_one_formula_is_the_model_and_keeps_its_own_error():
    result = compare(houses(0), "price", "junk")
    assert (result.model.formula, result.model.columns) == ("junk", ["junk"])
    assert (
        result.model.cv_rmse == result.leaderboard.cv_rmse[0] and "no better than predicting the mean" in result.verdict
    )


def test_more_features_than_rows():
    table = noise(0, 2060, 200).assign(x0=lambda t: 3 * t.x1 - 2 * t.x2 + t.x0)
    result = compare(table[:60], "x0")
    assert rmse(table.x0[60:], result.model.predict(table[60:])) < 1.4
    assert result.recommendation.simplest.formula == "x0 ~ x1 + x2" and error_of(result, "ridge") > 2


def test_only_a_positive_skewed_target_is_tried_on_the_log_scale():
    table = houses(0).assign(price=lambda t: np.exp(t.area / 50 + 0.2 * t.junk.to_numpy()[::-1]))
    result = compare(table, "price", repeats=1)
    assert error_of(result, "ridge", "log") < 0.7 * error_of(result, "ridge")
    assert result.recommendation.simplest.formula == "log(price) ~ area"
    assert result.model.predict(table).mean() == pytest.approx(table.price.mean(), rel=0.02)
    for other in (table.price - table.price.median(), 100 - table.price, table.area):
        assert set(compare(table.assign(price=other), "price", repeats=1).families.scale) == {"own"}


@pytest.mark.parametrize("skewed", [False, True])
def test_far_outside_the_training_range_predictions_are_straight(skewed):
    table = houses(1, skewed=skewed)
    far = table.head(1).loc[[0, 0, 0]].assign(area=[1e3, 2e3, 3e3], age=[-500, -1000, -1500])
    first, second, third = compare(table, "price", repeats=1).model.predict(far)
    assert third - second == pytest.approx(second - first, rel=0.05) and abs(second - first) < 5e3


@pytest.mark.parametrize(("factor", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_units_and_offsets_change_nothing(factor, offset):
    table = houses(2, 80)
    changed = table.assign(area=table.area * factor + offset, price=table.price * factor)
    plain, other = (compare(each, "price", repeats=1).model for each in (table, changed))
    assert other.cv_rmse / factor == pytest.approx(plain.cv_rmse, rel=1e-4)
    np.testing.assert_allclose(other.predict(changed) / factor, plain.predict(table), rtol=1e-4)


def test_an_exact_fit_stays_exact():
    table = houses(3, 50).assign(price=lambda t: 2 * t.area - t.age)
    np.testing.assert_allclose(compare(table, "price", repeats=1).model.predict(table), table.price, atol=1e-6)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (visits(0, subjects=2), {"split_by": "subject", "folds": 2}),
        (visits(0), {"split_by": "subject", "folds": 24}),
        (walks(0)[:9], {"split_by": "date", "folds": 2}),
        (houses(0, 5).rename(columns={"price": "y"}), {"folds": 2}),
        (houses(0, 5).rename(columns={"price": "y"}), {"folds": 5}),
        (houses(0, 40).assign(y=[1, *[0] * 39]), {}),
        (houses(0, 40).assign(y=lambda t: [1e12, *t.price[1:]], age=lambda t: [*t.age[1:], 1e15]), {}),
    ],
)
def test_awkward_tables_get_a_model_and_a_report(table, options):
    result = compare(table, "y", **options)
    assert np.isfinite(result.model.predict(table, interval=0.5)).all(axis=None)
    assert "nan" not in repr(result) + result.details and "Leaderboard" in result.to_html()
    json.dumps(result.to_dict(details=True), allow_nan=False)


def test_a_formula_within_the_margin_of_the_model_is_not_passed_over_for_a_smaller_one():
    result = compare(load(), "lbxgh", columns=["ridageyr", "riagendr", "bmxbmi", "diq010"], gaps="keep")
    two_terms, three_terms = result.error_beside_model(1), result.error_beside_model(2)
    assert result.model.cv_rmse < three_terms <= 1.01 * result.model.cv_rmse < two_terms <= 1.01 * three_terms
    assert result.recommendation.simplest.size == 3
    assert "No searched formula" not in repr(result)


def test_the_simplest_formula_can_be_passed_back_and_is_within_the_margin():
    result = compare(load(), "lbxgh")
    simplest = result.recommendation.simplest
    assert simplest.cv_rmse <= 1.01 * result.model.cv_rmse < result.error_beside_model(simplest.size - 2)
    assert simplest.cv_rmse == pytest.approx(result.error_beside_model(simplest.size - 1))
    assert set(compare(load(), "lbxgh", simplest.formula).leaderboard.terms[0]) == set(simplest.features)
    assert error_of(result, "blend") == result.to_dict()["model"]["cv_rmse"]


def test_ames_in_dollars(reference):
    result = compare(load(reference / "data/cases/AmesHousing.txt"), "SalePrice")
    assert result.model.cv_rmse < 0.9 * min(error_of(result, "ridge"), error_of(result, "lasso"))
    assert 20_000 < result.model.cv_rmse < 26_000
    assert len(repr(result).splitlines()) <= 24 and len(result.to_html().encode()) < 1e6


def test_a_growing_series_is_not_forecast_flat_and_its_formula_keeps_its_error():
    rng, day = np.random.default_rng(0), np.arange(240)
    table = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", periods=240), "y": np.exp(3 + day / 70 + rng.normal(0, 0.03, 240))}
    )
    result = compare(table[:200], "y", split="time")
    forecast = result.model.predict(table[200:])
    assert forecast.is_monotonic_increasing and rmse(table.y[200:], forecast) < 0.5 * rmse(table.y[200:], table.y[199])
    simplest = result.recommendation.simplest
    assert simplest.formula == "log(y) ~ date" and result.curve("date").value.dtype.kind == "M"
    passed_back = compare(table[:200], "y", simplest.formula, split="time").model
    assert passed_back.cv_rmse == pytest.approx(simplest.cv_rmse, rel=1e-4)  # the search's smearing saw a ceiling


@pytest.mark.parametrize("seed", range(3))
def test_one_wild_row_with_a_gap_sets_no_slope_for_new_gaps(seed):
    table = noise(seed, 150, 3).assign(x0=lambda t: t.x1 + t.x2**2 + 0.3 * t.x0)
    new = table[100:].assign(x3=np.nan)
    table.loc[0, ["x0", "x1", "x3"]] = 70, table.x1.median() + 0.01, np.nan
    predictions = compare(table[:100], "x0", repeats=1).model.predict(new)
    assert predictions.between(-10, 80).all() and predictions.std() < 3


def test_the_blends_weights_are_half_equal_and_half_the_best_mixture():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(6, 500)) * [[3], [1], [0.9], [2], [1.1], [1.4]] + 0.3 * rng.normal(size=500)
    members = SimpleNamespace(family=np.array(list("aabbcd")), scale=np.array(["own"] * 6))
    settings, weights = blend.choose(members, errors)
    near = errors[[1, 2, 4]]
    best = np.linalg.solve(near @ near.T, np.ones(3))  # all positive, so no bound is active
    assert settings.tolist() == [1, 2, 4, 5]
    assert weights.tolist() == pytest.approx([*(1 / 6 + best / best.sum() / 2), 0])


@pytest.mark.parametrize(
    ("blends", "is_kept"),
    [([9] * 8, True), ([9.9] * 8, False), ([5] * 6 + [99] * 2, True), ([5] * 5 + [99] * 3, False)],
)
def test_the_blend_must_beat_the_mean_by_the_margin_overall_or_in_most_folds(blends, is_kept):
    sse = np.column_stack([blends, np.full(8, 10)])[None]
    assert (
        best_family._beats_the_mean(SimpleNamespace(holdout_sse=sse, pooled_mse=sse.mean(axis=(0, 1))), 0.01) == is_kept
    )


def test_a_column_of_ticks_is_written_so_that_it_can_be_passed_back():
    table = houses(0).assign(tick=lambda t: np.where(t.town == "North", 1, np.nan)).drop(columns="town")
    board = compare(table, "price", search="dummies").leaderboard
    assert board.formula[1] == "area + tick"
    assert compare(table, "price", "area + tick", gaps="keep").leaderboard.r2[0] == pytest.approx(board.r2[1])


def test_a_log_member_is_level_outside_the_training_range_and_stops_at_the_largest_target():
    table = noise(0, 200, 4).assign(x0=lambda t: np.exp(t.x1 + t.x2 + t.x3 + 0.1 * t.x0))
    model = compare(table, "x0", repeats=1).model
    assert set(model.predictor.members.scale) == {"log"}
    edge, far, corner = model.predict(
        pd.DataFrame({"x1": [table.x1.max(), 50, 2], "x2": [-2, -2, 2], "x3": [0, 0, 2], "x4": 0})
    )
    assert far == edge and corner == pytest.approx(table.x0.max(), rel=0.05)
