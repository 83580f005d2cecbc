"""Curves: ridge regression on the features, on bends along each number, and on products of the strongest features.

Ridge regression is Bayesian regression in which each slope has a prior variance. A first fit shows which terms,
bends and products matter, and the second gives those more room, as mgcv does for its smooths.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.models.basis import Basis, knots_of
from r2rmse.models.moments import Moments
from r2rmse.models.ridge import ridge_slopes, slopes_and_freedom
from r2rmse.models.tuned import Path

MOST_BENT = 20
MOST_CROSSED = 8
#: A level with fewer rows is crossed with nothing. Its few rows would set a slope for all that follow.
FEWEST_CROSSED = 4
#: The first fit's prior standard deviation of a bend of height one and of a product, where a number's is one.
BEND_ROOM, PRODUCT_ROOM = 1.0, 0.2
#: The share of the target's variance that the first fit takes for noise.
FIRST_NOISE = 0.3
#: Multiples of the penalty that the second fit's prior calls for. Rows that depend on each other need large ones.
PENALTIES = np.logspace(3.5, -1.5, 11)
#: Keeps a variance positive.
SLIGHT = 1e-10


def _straight_slopes(moments: Moments) -> Array:
    """A cautious ridge regression, by (scale, feature)."""
    penalty = 0.01 + moments.features / moments.n
    system = moments.among_features + penalty * np.eye(moments.features)
    return np.linalg.solve(system, moments.with_targets.T).T


def _mean_by(labels: Array, amounts: Array, weights: Array, usual: Array | float, weight_of_usual: float) -> Array:
    """For each column, the amount per weight under its label, drawn towards a ``usual`` value."""
    amount = np.bincount(labels, amounts)[labels] + weight_of_usual * usual
    return amount / (np.bincount(labels, weights)[labels] + weight_of_usual)


@dataclass(frozen=True)
class Curves:
    """``terms`` lists the features of each predictor, and ``knots`` those of each number that could bend."""

    terms: list[list[int]]
    knots: dict[int, Array]

    @classmethod
    def of(cls, x: Array, terms: list[list[int]]) -> Curves:
        """For features with a line each. The knots come from all the rows, and owe nothing to the target."""
        knots = {feature: knots_of(line) for feature, line in enumerate(x)}
        return cls(terms, {feature: each for feature, each in knots.items() if len(each) > 2})

    @cached_property
    def _term_of(self) -> dict[int, int]:
        return {feature: place for place, term in enumerate(self.terms) for feature in term}

    def basis(self, moments: Moments) -> Basis:
        """The bends and products that one training set calls for."""
        strength = np.abs(_straight_slopes(moments)).sum(axis=0)
        strongest = np.argsort(-strength.round(9), kind="stable").tolist()
        bent = [feature for feature in strongest if feature in self.knots][:MOST_BENT]
        span = moments.high - moments.low
        apart = moments.n * moments.sd[: moments.features] ** 2  # over span², about the rows of a rare level
        common = [each for each in strongest if each in self.knots or apart[each] > FEWEST_CROSSED * span[each] ** 2]
        crossed = combinations(sorted(common[:MOST_CROSSED]), 2)
        pairs = [(first, second) for first, second in crossed if self._term_of[first] != self._term_of[second]]
        return Basis.of({feature: self.knots[feature] for feature in bent}, pairs)

    def _first_prior(self, moments: Moments) -> tuple[Array, Array, Array]:
        """Each column's prior variance, its kind (feature, bend or product), and the group that shares its fate."""
        features = moments.features
        sd, span = moments.sd[: moments.columns], moments.high - moments.low
        room = np.ones(len(sd))
        for feature in range(features):
            if feature not in self.knots and sd[feature]:  # a rare level's effect is no larger than a common one's
                room[feature] = 2 * sd[feature] / span[feature]
        added = moments.basis.sources(features)[features:]
        kind = np.array([0] * features + [len(source) for source in added])
        room[kind == 1] = BEND_ROOM * sd[kind == 1]
        for place, pair in enumerate(moments.basis.pairs, len(sd) - len(moments.basis.pairs)):
            if_unrelated = sd[list(pair)].prod()  # a product that varies less than this gets less room
            room[place] = PRODUCT_ROOM * min(1, sd[place] / (if_unrelated + SLIGHT))
        number_of = {source: len(self.terms) + place for place, source in enumerate(dict.fromkeys(added))}
        group = [self._term_of[feature] for feature in range(features)] + [number_of[source] for source in added]
        return room**2 + SLIGHT, kind, np.array(group)

    def _learnt_penalties(self, moments: Moments) -> Array:
        """One step of MacKay's update: a group's variance is its squared slopes over its degrees of freedom."""
        prior, kind, group = self._first_prior(moments)
        n, columns = moments.n, moments.columns
        with_target = moments.correlation[-1, :columns]
        penalties = FIRST_NOISE / n * prior.sum() / prior
        slopes, freedom = slopes_and_freedom(moments.correlation[:columns, :columns], with_target, penalties)
        sse = max(1 - slopes @ with_target - penalties @ slopes**2, SLIGHT)
        noise = sse / max(n - 1 - freedom.sum(), 1)

        squares = slopes**2 / prior
        overall = squares.sum() / (freedom.sum() + SLIGHT)
        of_kind = _mean_by(kind, squares, freedom, overall, 0.1)
        of_group = _mean_by(group, squares, freedom, of_kind, 1)
        return noise / (prior * (of_group + SLIGHT))

    def fit(self, training_sets: Sequence[Moments]) -> list[list[Path]]:
        """The `paths` of each."""
        return [self.paths(moments) for moments in training_sets]

    def paths(self, moments: Moments) -> list[Path]:
        """A path for each scale. Outside the training range, a curve carries on as a cautious straight fit would."""
        columns, learnt = moments.columns, self._learnt_penalties(moments)
        room = learnt**-0.5
        among = moments.correlation[:columns, :columns] * np.outer(room, room)
        slopes = ridge_slopes(among, moments.correlation[columns:, :columns] * room, PENALTIES) * room
        penalties, beyond = np.outer(PENALTIES, learnt), _straight_slopes(moments)
        return [Path("curves", target, slopes[target], penalties, beyond[target]) for target in range(len(slopes))]
