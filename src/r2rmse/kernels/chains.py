"""Formulas of which each begins with the one before, as forward selection gives them. One basis serves them all."""

from dataclasses import dataclass

import numpy as np

from r2rmse.kernels import exact
from r2rmse.kernels.arrays import PAD, Array
from r2rmse.kernels.trust import keeps_digits


@dataclass(frozen=True)
class Chain:
    """Each formula is spanned by as many of the first vectors of ``basis`` as it keeps columns."""

    basis: Array  #: weights on the placed columns that give orthonormal vectors
    solved: exact.Solved


def chain_of(triangle: exact.Triangle, formulas: Array) -> Chain | None:
    """Padded formulas as a chain; or None if they are no chain, or if solving them together could lose digits."""
    is_used = formulas != PAD
    if len(formulas) < 2 or np.any(is_used & (formulas != formulas[-1])):
        return None
    columns = formulas[-1]
    (recipes,), (lengths,), _ = exact.orthogonalise(triangle, np.append(columns, len(triangle.root) - 1)[None])
    is_kept = lengths[:-1] > 0
    basis = np.zeros((is_kept.sum(), len(triangle.root)))
    np.add.at(basis.T, columns, (recipes[:-1, :-1][is_kept] / lengths[:-1][is_kept, None]).T)
    if not keeps_digits(lengths[-1] ** 2, np.sum(basis**2, axis=1).max(initial=1)):
        return None

    # A formula's error is the target less its part along each of the formula's own vectors.
    kept = is_used & is_kept
    along = basis @ (triangle.root[:, -1] @ triangle.root)
    weights = -(along * (np.arange(len(basis)) < kept.sum(axis=1)[:, None])) @ basis
    weights[:, -1] = 1
    shares = np.where(kept.any(axis=1), np.sum((weights @ triangle.root.T) ** 2, axis=1), 1)
    return Chain(basis, exact.Solved(weights * triangle.length[-1], shares * triangle.sst, kept))
