"""Fitted models of any family, side by side, so that one pass over some rows gives the predictions of all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from r2rmse.kernels.arrays import Array, slices
from r2rmse.kernels.trust import ROUNDING
from r2rmse.models import scales
from r2rmse.models.basis import Basis
from r2rmse.models.moments import BLOCK_CELLS, Moments, Standard
from r2rmse.models.tuned import Path

#: The fields that have an entry for each member.
BY_MEMBER = ("family", "scale", "intercept", "slopes", "beyond", "penalties", "ceiling", "correction")


@dataclass(frozen=True, eq=False)
class Members:
    """Within the training range, each is linear in the columns of a basis, on one scale of the target.

    Outside it, each carries on in a straight line from the nearest value that training saw.
    """

    basis: Basis
    low: Array  #: the least value of each feature in training
    high: Array
    family: Array
    scale: Array
    intercept: Array
    slopes: Array  #: (members, columns of the basis)
    beyond: Array  #: (members, features): the slopes outside the training range
    penalties: Array  #: as in `Path`
    ceiling: Array  #: the most that each predicts within that range, on its scale
    correction: Array  #: for the way back from that scale

    @classmethod
    def of(
        cls, paths: Sequence[Path], moments: Moments, tried: list[str], targets: Standard, is_series: bool = False
    ) -> Members:
        """Every setting of every path, whose targets were on the scales ``tried`` and placed by ``targets``.

        On the log scale one unusual row could blow up. So such a member stops at the largest target, and is level
        outside the training range, unless the rows are a series, whose future always lies there.
        """
        settings = [len(path.slopes) for path in paths]
        features, columns = moments.features, moments.columns
        slopes, penalties = np.zeros((2, sum(settings), columns))
        beyond = np.zeros((sum(settings), features))
        for path, end in zip(paths, np.cumsum(settings)):
            count, width = path.slopes.shape
            own = slice(end - count, end)
            slopes[own, :width], penalties[own, :width] = path.slopes, path.penalties
            if is_series or tried[path.target] != "log":
                beyond[own] = path.slopes if path.beyond is None else path.beyond

        target = np.repeat([path.target for path in paths], settings)
        scale, centre, unit = np.array(tried)[target], targets.centre[target], targets.unit[target]
        target_length = unit * moments.sd[columns + target] * moments.n**0.5
        to_own_lengths = target_length[:, None] / moments.length[:columns]
        slopes *= to_own_lengths
        beyond *= to_own_lengths[:, :features]
        largest = centre + unit * moments.high[features + target]
        return cls(
            basis=moments.basis,
            low=moments.low[:features],
            high=moments.high[:features],
            family=np.repeat([path.family for path in paths], settings),
            scale=scale,
            intercept=centre + unit * moments.mean[columns + target] - slopes @ moments.mean[:columns],
            slopes=slopes,
            beyond=beyond,
            penalties=penalties,
            ceiling=np.where(scale == "log", largest, np.inf),
            correction=np.zeros(len(scale)),
        )

    @classmethod
    def straight(cls, family: str, scale: str, intercept: float, slopes: Array, correction: float = 0) -> Members:
        """One plain linear model, which is the same inside the training range and outside."""
        origin = np.zeros(len(slopes))
        return cls(
            basis=Basis(),
            low=origin,
            high=origin,
            family=np.array([family]),
            scale=np.array([scale]),
            intercept=np.array([intercept]),
            slopes=slopes[None],
            beyond=slopes[None],
            penalties=np.full((1, len(slopes)), ROUNDING),
            ceiling=np.array([np.inf]),
            correction=np.array([correction]),
        )

    def take(self, which: Array) -> Members:
        """Some of them."""
        return replace(self, **{name: getattr(self, name)[which] for name in BY_MEMBER})

    def smeared(self, x: Array, y: Array) -> Members:
        """With the corrections that some or all of their training rows call for."""
        correction = np.zeros(len(self.scale))
        for scale in set(self.scale.tolist()) - {"own"}:
            some = self.scale == scale
            residuals = scales.onto(scale, y) - self.take(some).on_their_scales(x)
            residuals -= residuals.mean(axis=1, keepdims=True)  # as they are over all the training rows
            correction[some] = scales.smearing(scale, residuals)
        return replace(self, correction=correction)

    def as_formulas(self) -> Members:
        """Members without curves, as plain least squares would predict: with no bounds on the log scale."""
        slopes = self.slopes[:, : len(self.low)]
        return replace(self, basis=Basis(), slopes=slopes, beyond=slopes, ceiling=np.full_like(self.ceiling, np.inf))

    def sensitivity(self, member: int, moments: Moments) -> tuple[Array, Array]:
        """The columns that a member uses, and the inverse of their penalised correlations in its training rows."""
        penalties = self.penalties[member]
        varies = np.isfinite(moments.length[: len(penalties)])
        used = np.flatnonzero(((self.slopes[member] != 0) | (penalties > 0)) & varies)
        among = moments.correlation[np.ix_(used, used)]
        return used, np.linalg.inv(among + np.diag(np.maximum(penalties[used], ROUNDING)))

    def on_their_scales(self, x: Array) -> Array:
        """Predictions by (member, row), before the way back."""
        fitted = np.empty((len(self.slopes), x.shape[1]))
        is_held_back = np.isfinite(self.ceiling)[:, None]
        for part in slices(x.shape[1], max(2048, BLOCK_CELLS // (1 + self.slopes.shape[1]))):
            within = np.clip(x[:, part], self.low[:, None], self.high[:, None])
            inside = self.slopes @ self.basis.expand(within) + self.intercept[:, None]
            np.minimum(inside, self.ceiling[:, None], out=fitted[:, part])
            excess = x[:, part] - within
            outside = np.flatnonzero(excess.any(axis=0))
            rise = self.beyond @ excess[:, outside]
            np.log1p(rise, out=rise, where=is_held_back & (rise > 0))  # straight in the target's own units
            fitted[:, part.start + outside] += rise
        return fitted

    def predict(self, x: Array) -> Array:
        """By (member, row), in the target's own units."""
        predictions = self.on_their_scales(x)
        for scale in set(self.scale.tolist()) - {"own"}:
            some = self.scale == scale
            predictions[some] = scales.back(scale, predictions[some], self.correction[some, None])
        return predictions
