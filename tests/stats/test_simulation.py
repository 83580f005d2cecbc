import numpy as np
import pytest

from r2rmse.stats import simulation


def test_thresholds_say_exactly_which_noise_gets_in(design):
    offers = simulation.noise_entries(design[:1125], "lbxgh", ["ridageyr"], 6000, seed=1)
    n, df = 1125, 1122
    # A term divides the SSE by 1 + t²/df. AIC and BIC gain if n log SSE falls by more than their charge for it.
    thresholds = {"adj_r2": 1, "aic": df * np.expm1(2 / n), "bic": df * np.expm1(np.log(n) / n)}
    for rule, rate in {"adj_r2": 0.32, "aic": 0.16, "bic": 0.008}.items():
        threshold = thresholds[rule]
        assert ((offers.t2 > threshold) == offers[rule]).all()
        assert abs(offers[rule].mean() - rate) < 4 * (rate / 6000) ** 0.5


def test_noise_never_lowers_r2(design):
    path = simulation.noise_path(design[:60], design[60:], "lbxgh", ["ridageyr"], 30, np.random.default_rng(1))
    assert path.r2.is_monotonic_increasing and path.rmse.iloc[-1] > path.rmse[0]
    assert path.r2[0] == pytest.approx(design[:60].corr().lbxgh.ridageyr ** 2)


def test_only_the_corrected_interval_covers():
    found = simulation.coverage(25, 8, [30], 300, seed=1).groupby("method")
    assert found.covers.mean()["Naive"] < 0.5 < 0.9 < found.covers.mean()["Nadeau-Bengio"]
    assert found.se.mean()["Nadeau-Bengio"] == pytest.approx(found.estimate.std()["Naive"], rel=0.15)
