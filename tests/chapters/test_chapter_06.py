"""Chapter 6: the algebra that its words rest on, and its checks."""

import numpy as np
import pytest
import statsmodels.api as sm
from chapter_runs import SEEDS, run
from scipy.optimize import brentq

NAME = "06_expected_distributions"


def adjusted(rmse, n, ss_tot, k):
    return 1 - (n * rmse**2 / (n - k - 1)) / (ss_tot / (n - 1))


def test_the_chapters_function_gives_a_real_fits_adjusted_r2():
    rng = np.random.default_rng(0)
    fit = sm.OLS(rng.normal(size=20), sm.add_constant(rng.normal(size=(20, 3)))).fit()
    ours = run(NAME, seed=SEEDS[0]).names.adjusted_r2(np.sqrt(fit.ssr / 20), 20, fit.centered_tss, 3)
    assert ours == pytest.approx(fit.rsquared_adj)


def test_what_is_said_of_every_table_holds_for_any_rows_and_terms():
    for n in range(4, 60):
        for k in range(1, (n - 2) // 2 + 1):
            base, r2 = adjusted(0.5, n, n, k), 0.75
            assert adjusted(0.5, 2 * n, n, k) < base < adjusted(0.5, n, 3 * n, k)
            assert 0 < r2 - adjusted(0.5, 2 * n, 2 * n, k) < (r2 - base) / 2
            stretch = [(1 - adjusted(0.5, rows, n, 2 * k)) / (1 - adjusted(0.5, rows, n, k)) for rows in (n, 2 * n)]
            assert stretch[1] < stretch[0]


def test_curves_are_said_to_form_groups_only_if_the_terms_matter_little(unlike):
    assert "form four groups" in run(NAME, seed=SEEDS[0]).text
    tiny = run(NAME, **unlike["tiny"])
    n, k = tiny.names.n, tiny.names.k
    assert f"a curve by {k / (n - 2 * k - 1):.0%}" in tiny.text.replace("\\", "")
    assert "four groups" not in tiny.text


@pytest.mark.parametrize("table", ["tiny", "series"])
def test_exercise_2_is_about_a_fit_that_could_exist(unlike, table):
    chapter = run(NAME, **unlike[table])
    names = chapter.names
    assert 0 < names.my_rmse < names.y.std(ddof=0)
    terms = names.n // 2
    assert -terms / (names.n - terms - 1) < chapter.solutions["6.2"]["answer"] < 1


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checks(seed):
    chapter = run(NAME, seed=seed)
    names = chapter.names
    rmse, n, ss_tot = names.my_rmse, names.n, names.ss_tot
    assert adjusted(rmse, 2 * n, 2 * ss_tot, names.k) > adjusted(rmse, n, ss_tot, names.k)
    chapter.marks("6.1", "higher", "lower", "rows alone")
    chapter.marks("6.1", "higher", "unchanged", "plain R²")

    chapter.marks("6.2", adjusted(rmse, n, ss_tot, n // 2), adjusted(rmse, n, ss_tot, names.k), "charges too little")

    def total_for(k):
        return brentq(lambda total: adjusted(rmse, 30, total, k) - 0.5, 0.01, 1000)

    chapter.marks("6.3", total_for(10), total_for(0), "not been paid for")
    chapter.marks("6.3", total_for(10), total_for(9), "intercept")
