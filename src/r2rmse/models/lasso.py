"""The lasso, which charges for the size of each slope and so sets some to zero; and the relaxed lasso.

The relaxed lasso keeps the lasso's features and moves their slopes halfway to least squares, as in Hastie,
Tibshirani and Tibshirani (2020).
"""

import numpy as np

from r2rmse.kernels.homotopy import lasso_path
from r2rmse.models.moments import Moments
from r2rmse.models.tuned import Path

#: Each penalty as a share of the least one that keeps no feature.
SHARES = np.logspace(0, -4, 21)
RELAXATION = 0.5


class Lasso:
    """Both kinds, since the relaxed lasso starts from the lasso."""

    def fit(self, moments: Moments) -> list[Path]:
        """Two paths for each scale."""
        paths = []
        for target, with_target in enumerate(moments.with_targets):
            penalties = SHARES * np.abs(with_target).max()
            slopes, least_squares = lasso_path(moments.among_features, with_target, penalties)
            relaxed = (1 - RELAXATION) * slopes + RELAXATION * least_squares
            paths += [Path("lasso", target, slopes), Path("relaxed lasso", target, relaxed)]
        return paths
