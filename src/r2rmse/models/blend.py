"""The blend: each family's best setting and its weight, learnt from predictions of held-out rows."""

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.models.members import Members

#: A member joins the blend if its error is at most this multiple of the lowest.
NEAR = 1.25
#: The share of the weight that those members divide equally. Weights that are all fitted would be too unsteady.
EQUAL_SHARE = 0.5


def _stacked(errors: Array) -> Array:
    """The weights, none negative and adding up to one, under which errors by (member, row) cancel best.

    Least squares with one more row that asks for a sum of one gives a multiple of them.
    """
    from scipy.optimize import nnls

    system = np.vstack([errors.T / (np.linalg.norm(errors[0]) or 1), np.ones(len(errors))])
    weights, _ = nnls(system, np.append(np.zeros(errors.shape[1]), 1), maxiter=100 * len(errors))
    return weights / weights.sum()


def choose(members: Members, errors: Array) -> tuple[Array, Array]:
    """The best setting of each path and its weight, from the held-out errors, by (setting, row), of such members."""
    sse = np.nan_to_num(np.einsum("sn,sn->s", errors, errors), nan=np.inf, posinf=np.inf)

    is_new_path = (members.family[1:] != members.family[:-1]) | (members.scale[1:] != members.scale[:-1])
    paths = np.split(np.arange(len(sse)), np.flatnonzero(is_new_path) + 1)
    best = np.array([settings[sse[settings].argmin()] for settings in paths])

    near = np.flatnonzero(sse[best] <= NEAR**2 * sse.min())
    weights = np.zeros(len(best))
    weights[near] = EQUAL_SHARE / len(near) + (1 - EQUAL_SHARE) * _stacked(errors[best[near]])
    return best, weights
