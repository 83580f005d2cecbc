import numpy as np
import pytest
from scipy import stats

from r2rmse.stats import inference


def test_tests_agree_with_scipy():
    a, b = np.random.default_rng(3).normal(size=(2, 30))
    for ours, theirs in [
        (inference.pearson(a, b), stats.pearsonr(a, b)),
        (inference.paired_t(a, b), stats.ttest_rel(a, b)),
    ]:
        assert [ours.p, ours.low, ours.high] == pytest.approx([theirs.pvalue, *theirs.confidence_interval()])
    assert inference.mean_interval(a, 1 / 7).se == pytest.approx(stats.sem(a) * (1 + 30 / 7) ** 0.5)


def test_rmse_interval_agrees_with_the_bootstrap():
    rng = np.random.default_rng(4)
    first = rng.normal(size=800)
    a, b = first**2, (first + 0.4 * rng.normal(size=800)) ** 2
    rows = rng.integers(800, size=(4000, 800))
    draws = np.sqrt(a[rows].mean(axis=1)) - np.sqrt(b[rows].mean(axis=1))
    found = inference.rmse_difference(a, b)
    assert [found.low, found.high] == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.15 * found.se)
    assert inference.rmse_difference(a, a).high == 0


@pytest.mark.parametrize(
    ("low", "high", "word"),
    [(0.2, 0.9, "equivalent"), (-3, -2, "different"), (0.5, 2, "real, size unclear"), (-1, 2, "inconclusive")],
)
def test_reading_an_interval(low, high, word):
    assert inference.judge(inference.Interval(0, 0, 0, 0, 0, low, high), margin=1) == word
