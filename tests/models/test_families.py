"""The one function that scores families, and each family under it."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from oracles import greedy, lstsq_errors

from r2rmse.models.designs import Design
from r2rmse.models.family import refit_in_each_split, score
from r2rmse.models.given import Given
from r2rmse.models.stack import Stack
from r2rmse.models.stepwise import Stepwise
from r2rmse.stats import rules
from r2rmse.stats.scores import InSample
from r2rmse.stats.splits.groups import Groups
from r2rmse.stats.splits.time import Time


@dataclass
class Median:
    """A whole new family, which is its own candidate."""

    value: float = np.nan

    def fit(self, design):
        return Median(np.median(design.values[-1]))

    def in_sample(self):
        return InSample(np.zeros(1), *np.full((3, 1), np.nan))

    def sse_on(self, other):
        return np.array([np.sum((other.values[-1] - self.value) ** 2)])


def test_a_new_family_needs_only_to_fit():
    rng = np.random.default_rng(0)
    design, resamples = Design(rng.normal(size=(3, 60))), Time.of(np.arange(60)).resamples(5, 2, rng)
    given, y = Given([[0, 1], []]), design.values[-1]
    scores = score(design, resamples, [Median(), given]).scores
    errors = np.concatenate([y[held] - np.median(y[train]) for train, held in resamples])
    assert scores.criteria["cv_rmse"][0] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert rules.choose(scores)["adj_r2"] in (1, 2)
    np.testing.assert_allclose(scores.holdout_sse[..., 1:], refit_in_each_split(given, design, resamples, 2))


@pytest.mark.parametrize("offset", [0, 1e7], ids=["fast", "exact"])
@pytest.mark.parametrize("kind", [Groups, Time])
def test_a_stack_in_which_each_table_has_its_own_folds(kind, offset):
    rng = np.random.default_rng(1)
    tables = rng.normal(size=(3, 60, 5))
    tables[:, :, -1] += tables[:, :, :-1] @ [1, 0.5, 0.2, offset]
    own = [kind.of(rng.integers(20, size=60)).resamples(3, 2, rng) for _ in tables]
    together = replace(own[0], labels=np.array([each.labels for each in own]))
    scores = score(Stack(tables), together, [Stepwise(3)]).scores
    for table, resamples, ours, pooled in zip(tables, own, scores.holdout_sse, scores.pooled_mse):
        x, y, expected = table[:, :-1], table[:, -1], []
        for train, held in resamples:
            order = greedy(x, y, train, 3)
            expected.append([np.sum(lstsq_errors(x, y, order[:size], train, held) ** 2) for size in range(4)])
        np.testing.assert_allclose(ours.reshape(6, 4), expected, rtol=1e-6)
        np.testing.assert_allclose(
            pooled, np.sum(expected, axis=0) / sum(held.sum() for _, held in resamples), rtol=1e-6
        )


def steps_with_partners(x, y, rows, steps, partner):
    """The largest model of at most 0, 1, 2, ... columns, where the best single column brings its partner."""
    models = [[]]
    while len(models[-1]) <= steps:
        left = [j for j in range(x.shape[1]) if j not in models[-1]]
        best = min(left, key=lambda j: np.sum(lstsq_errors(x, y, [*models[-1], j], rows, rows) ** 2))
        models.append([*models[-1], *{best, partner.get(best, best)}])
    return [[model for model in models if len(model) <= size][-1] for size in range(steps + 1)]


@pytest.mark.parametrize("offset", [0, 1e7], ids=["fast", "exact"])
@pytest.mark.parametrize("steps", [2, 3, 4])
def test_steps_never_part_a_number_from_its_flag(steps, offset):
    rng = np.random.default_rng(2)
    tables = rng.normal(size=(4, 50, 8))
    tables[:, :, -1] += tables[:, :, :-1] @ [1, 0, 0, 0.6, 0.4, 0, offset]
    resamples, partner = Groups.of(np.arange(50) // 2).resamples(3, 1, rng), {0: 1, 1: 0, 2: 3, 3: 2}
    scores = score(Stack(tables, {1: 0, 3: 2}), resamples, [Stepwise(steps)]).scores
    for table, holdout_sse, size in zip(tables, scores.holdout_sse, scores.fits.size):
        x, y = table[:, :-1], table[:, -1]
        assert size.tolist() == [len(model) for model in steps_with_partners(x, y, ..., steps, partner)]
        for ours, (train, held) in zip(holdout_sse[0], resamples):
            models = steps_with_partners(x, y, train, steps, partner)
            assert ours.tolist() == pytest.approx(
                [np.sum(lstsq_errors(x, y, each, train, held) ** 2) for each in models], rel=1e-6
            )
