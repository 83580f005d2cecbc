"""Ridge regression: least squares with a charge on the squared slopes of the standardised features."""

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.models.moments import Moments
from r2rmse.models.tuned import Path

#: scikit-learn's alpha divided by the number of rows.
PENALTIES = np.logspace(1.5, -8, 20)


def ridge_slopes(among: Array, with_targets: Array, penalties: Array) -> Array:
    """Slopes by (target, penalty, column). One eigendecomposition serves them all."""
    variances, directions = np.linalg.eigh(among)
    along = with_targets @ directions
    shrunk = along[:, None] / (np.maximum(variances, 0) + penalties[:, None])
    return shrunk @ directions.T


class Ridge:
    """Every feature, with each of the penalties."""

    def fit(self, moments: Moments) -> list[Path]:
        """A path for each scale."""
        slopes = ridge_slopes(moments.among_features, moments.with_targets, PENALTIES)
        return [Path("ridge", target, each, PENALTIES[:, None]) for target, each in enumerate(slopes)]
