"""The lasso, which charges for the size of each slope and so sets some to zero; and the relaxed lasso.

The relaxed lasso keeps the lasso's features and moves their slopes halfway to least squares, as in Hastie,
Tibshirani and Tibshirani (2020).
"""

from collections.abc import Sequence

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.homotopy import lasso_path
from r2rmse.models.moments import Moments
from r2rmse.models.tuned import Path

#: Each penalty as a share of the least one that keeps no feature.
SHARES = np.logspace(0, -4, 21)
RELAXATION = 0.5


def _paths(slopes: Array, relaxed: Array) -> list[Path]:
    paths = []
    for target in range(len(slopes)):
        paths += [Path("lasso", target, slopes[target]), Path("relaxed lasso", target, relaxed[target])]
    return paths


class Lasso:
    """Both kinds, since the relaxed lasso starts from the lasso."""

    def fit(self, training_sets: Sequence[Moments]) -> list[list[Path]]:
        """Two paths for each scale."""
        among = np.array([moments.among_features for moments in training_sets])[:, None]
        with_targets = np.array([moments.with_targets for moments in training_sets])
        penalties = SHARES * np.abs(with_targets).max(axis=-1, keepdims=True)
        slopes, least_squares = lasso_path(among, with_targets, penalties)
        relaxed = (1 - RELAXATION) * slopes + RELAXATION * least_squares
        return [_paths(*of_one_set) for of_one_set in zip(slopes, relaxed)]
