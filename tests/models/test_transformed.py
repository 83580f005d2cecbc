"""Holdout errors for a log or a root of the target, against refitting in each split."""

import numpy as np
import pytest

from r2rmse.models import transformed
from r2rmse.models.designs import Design
from r2rmse.models.family import refit_in_each_split, score
from r2rmse.models.transformed import Transformed
from r2rmse.stats.splits.rows import Rows
from r2rmse.stats.splits.time import Time

FORMULAS = [[0], [3, 1, 2], [], [0, 1, 2, 3, 4]]
KINDS = ["plain", "a lone level", "a copy", "a near copy", "an offset", "an outlier", "a jump", "an exact fit"]


def table(kind, seed, n=90):
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(6, n)), 0.3 * rng.normal(size=n)
    log_y = x[0] - 0.5 * x[1] + noise
    if kind == "a lone level":
        x[2] = np.arange(n) == 50
    if kind in ("a copy", "a near copy"):
        x[3] = x[1] + (1e-6 * x[3] if kind == "a near copy" else 0)
    if kind == "an offset":
        x[1] += 1e7
    if kind == "an outlier":
        x[4, 7] = -300
    if kind == "a jump":  # the early rows vary little, and lie far from the median
        x[1, :40] = 1e-6 * x[1, :40] + 9
        x[1, 40:] = 9 - 1e-4 * np.arange(n - 40) ** 2
    if kind == "an exact fit":
        log_y -= noise
    return Design(np.vstack([x, np.exp(log_y)]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scheme", [Rows(90), Time.of(np.arange(90))], ids=["rows", "time"])
@pytest.mark.parametrize("scale", ["log", "sqrt"])
@pytest.mark.parametrize("kind", KINDS)
def test_cross_products_give_the_errors_of_refitting(kind, scale, scheme, seed):
    design, family = table(kind, seed), Transformed(FORMULAS, scale)
    resamples = scheme.resamples(4, 2, np.random.default_rng(seed))
    refitted = refit_in_each_split(family, design, resamples, len(FORMULAS))
    np.testing.assert_allclose(family.holdout_sse(design, resamples), refitted, rtol=1e-7, atol=1e-18)


@pytest.mark.parametrize("formulas", [FORMULAS, [[]]])
@pytest.mark.parametrize("kind", ["plain", "a lone level", "an offset"])
def test_ordinary_tables_need_no_refit(kind, formulas, monkeypatch):
    design, family = table(kind, 0), Transformed(formulas, "log")
    resamples = Rows(90).resamples(4, 1, np.random.default_rng(0))
    refitted = refit_in_each_split(family, design, resamples, len(formulas))
    monkeypatch.setattr(transformed, "sse_of_refit", None)
    np.testing.assert_allclose(family.holdout_sse(design, resamples), refitted, rtol=1e-7)


@pytest.mark.parametrize("kind", ["plain", "a copy"])
def test_every_split_is_heard_of(kind):
    heard, resamples = [], Rows(90).resamples(4, 2, np.random.default_rng(0))
    score(table(kind, 0), resamples, [Transformed(FORMULAS, "log")], lambda: heard.append(1))
    assert len(heard) == 8
