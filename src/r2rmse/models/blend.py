"""The blend: each family's best setting and its weight, learnt from predictions of held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.models import scales
from r2rmse.models.members import Members

#: A member joins the blend if its error is at most this multiple of the lowest.
NEAR = 1.25
#: The share of the weight that those members divide equally. Weights that are all fitted would be too unsteady.
EQUAL_SHARE = 0.5


@dataclass(frozen=True)
class Choice:
    """What held-out rows said of every setting of every path."""

    correction: Array  #: each setting's, for the way back from its scale
    best: Array  #: the best setting of each path
    weights: Array  #: of those; they add up to one

    def corrected(self, members: Members) -> Members:
        """The same settings from any training set, with their corrections."""
        return replace(members, correction=self.correction)


def _stacked(errors: Array) -> Array:
    """The weights, none negative and adding up to one, under which errors by (member, row) cancel best.

    Least squares with one more row that asks for a sum of one gives a multiple of them.
    """
    from scipy.optimize import nnls

    system = np.vstack([errors.T / (np.linalg.norm(errors[0]) or 1), np.ones(len(errors))])
    weights, _ = nnls(system, np.append(np.zeros(errors.shape[1]), 1), maxiter=100 * len(errors))
    return weights / weights.sum()


def choose(members: Members, fitted: Array, y: Array) -> Choice:
    """From the held-out predictions, by (setting, row), that settings like these made on their own scales."""
    correction = np.zeros(len(fitted))
    for scale in set(members.scale.tolist()):
        some = members.scale == scale
        correction[some] = scales.smearing(scale, scales.onto(scale, y) - fitted[some])
    errors = replace(members, correction=correction).in_own_units(fitted) - y
    sse = np.nan_to_num(np.einsum("sn,sn->s", errors, errors), nan=np.inf, posinf=np.inf)

    is_new_path = (members.family[1:] != members.family[:-1]) | (members.scale[1:] != members.scale[:-1])
    paths = np.split(np.arange(len(sse)), np.flatnonzero(is_new_path) + 1)
    best = np.array([settings[sse[settings].argmin()] for settings in paths])

    near = np.flatnonzero(sse[best] <= NEAR**2 * sse.min())
    weights = np.zeros(len(best))
    weights[near] = EQUAL_SHARE / len(near) + (1 - EQUAL_SHARE) * _stacked(errors[best[near]])
    return Choice(correction, best, weights)
