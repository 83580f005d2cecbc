"""Ridge regression: least squares with a charge on the squared slopes of the standardised features."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from r2rmse.kernels.arrays import Array
from r2rmse.models.moments import Moments
from r2rmse.models.tuned import Path

#: scikit-learn's alpha divided by the number of rows.
PENALTIES = np.logspace(1.5, -8, 20)
#: With fewer columns than this, the plain way is as quick as any.
MANY_COLUMNS = 16
#: LAPACK works on so many columns at a time.
BLOCK = 16


def _by_tridiagonal(among: Array, with_targets: Array, penalties: Array) -> Array | None:
    """The slopes, from the first and cheaper part of an eigendecomposition; or None if rounding outweighs a penalty.

    Reflections Q give among = Q T Qᵀ, where T has three diagonals. So the slopes are Q (T + penalty)⁻¹ Qᵀ with_target,
    and each penalty costs one pass along those diagonals.
    """
    columns = len(among)
    packed, diagonal, beside, scales, _ = lapack.dsytrd(among.T, lower=True, lwork=BLOCK * columns)
    reflections = np.asfortranarray(packed[1:, :-1])

    def reflected(vectors: Array, how: str) -> Array:
        """Q ("N") or Qᵀ ("T") times each row. Neither moves the first entry."""
        room = BLOCK * vectors.size if len(vectors) > BLOCK else len(vectors)  # blocks do not pay for a few rows
        rest, _, _ = lapack.dormqr("L", how, reflections, scales, vectors[:, 1:].T, lwork=room)
        return np.column_stack([vectors[:, 0], rest.T])

    # The systems of all the penalties stand end to end as one, with a zero between each and the next.
    diagonals = (diagonal + penalties[:, None]).ravel()
    besides = np.tile(np.append(beside, 0), len(penalties))[:-1]
    along = np.tile(reflected(with_targets, "T"), len(penalties))
    _, _, shrunk, has_failed = lapack.dptsv(diagonals, besides, along.T)
    if has_failed:
        return None
    return reflected(shrunk.T.reshape(-1, columns), "N").reshape(len(with_targets), len(penalties), columns)


def ridge_slopes(among: Array, with_targets: Array, penalties: Array) -> Array:
    """Slopes by (target, penalty, column). One decomposition serves them all."""
    if len(among) >= MANY_COLUMNS and (slopes := _by_tridiagonal(among, with_targets, penalties)) is not None:
        return slopes
    variances, directions = np.linalg.eigh(among)
    along = with_targets @ directions
    shrunk = along[:, None] / (np.maximum(variances, 0) + penalties[:, None])
    return shrunk @ directions.T


def slopes_and_freedom(among: Array, with_target: Array, penalties: Array) -> tuple[Array, Array]:
    """One fit with a penalty for each column: its slopes, and the degrees of freedom that each of them takes."""
    system = among + np.diag(penalties)
    try:
        root, _ = lapack.dtrtri(np.linalg.cholesky(system).T, overwrite_c=True)  # the inverse is root @ root.T
        slopes, diagonal = root @ (with_target @ root), np.einsum("ij,ij->i", root, root)
    except np.linalg.LinAlgError:  # rounding outweighs a penalty
        inverse = np.linalg.inv(system)
        slopes, diagonal = inverse @ with_target, inverse.diagonal()
    return slopes, np.maximum(1 - penalties * diagonal, 0)


class Ridge:
    """Every feature, with each of the penalties."""

    def fit(self, training_sets: Sequence[Moments]) -> list[list[Path]]:
        """The `paths` of each."""
        return [self.paths(moments) for moments in training_sets]

    def paths(self, moments: Moments) -> list[Path]:
        """A path for each scale."""
        slopes = ridge_slopes(moments.among_features, moments.with_targets, PENALTIES)
        return [Path("ridge", target, each, PENALTIES[:, None]) for target, each in enumerate(slopes)]
