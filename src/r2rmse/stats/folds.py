"""Everything that is drawn at random before a model is fitted: the split, the folds, the formulas."""

import math
from collections.abc import Sequence
from fractions import Fraction
from numbers import Integral
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from r2rmse import limits
from r2rmse.errors import InputError, option
from r2rmse.kernels.arrays import Array
from r2rmse.kernels.resamples import Resamples
from r2rmse.parameters import DEFAULT_SEED


def require_whole(name: str, value: object, least: int) -> None:
    """Refuse anything but a whole number of at least ``least``."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def stream(seed: int, name: str) -> np.random.Generator:
    """The random numbers of one named step. No step's draws affect another's.

    >>> stream(1, "split").random() == stream(1, "split").random() != stream(1, "folds").random()
    True
    """
    require_whole("seed", seed, 0)
    return np.random.default_rng([seed, crc32(name.encode())])


def training_size(n_rows: int, share: float) -> int:
    """floor(n × share), with the share read as the decimal that was typed.

    >>> training_size(1876, 0.6), training_size(100, 0.29)
    (1125, 29)
    """
    return math.floor(n_rows * Fraction(str(share)))


def initial_split(n_rows: int, share: float, seed: int) -> Array:
    """True for the training rows.

    >>> int(initial_split(10, 0.6, seed=1).sum())
    6
    """
    return stream(seed, "split").permutation(n_rows) < training_size(n_rows, share)


def require_foldable(n_rows: int, folds: int, repeats: int) -> None:
    """Refuse folds that cannot be dealt."""
    require_whole("n_rows", n_rows, 2)
    require_whole("folds", folds, 2)
    require_whole("repeats", repeats, 1)
    if folds > n_rows:
        raise InputError(f"There are more folds ({folds:,}) than rows ({n_rows:,}). Lower {option('folds')}.")
    limits.require_within(n_rows * repeats, limits.FOLD_LABELS, "rows × repeats", f"Lower {option('repeats')}.")


def deal(n_rows: int, folds: int, repeats: int, rng: np.random.Generator) -> Array:
    """``repeated_folds`` from a given stream."""
    require_foldable(n_rows, folds, repeats)
    labels = np.arange(n_rows) % folds + 1
    result = np.empty((repeats, n_rows), np.min_scalar_type(-folds - 1))
    for row in result:
        row[:] = rng.permutation(labels)
    return result


def repeated_folds(n_rows: int, folds: int = 8, repeats: int = 321, seed: int = DEFAULT_SEED) -> Array:
    """Deal the rows into folds, afresh for each repeat.

    Parameters
    ----------
    n_rows
        Rows to deal. The first ``n_rows % folds`` folds get one extra, as in rsample.
    folds, repeats
        More repeats leave the earlier ones unchanged.
    seed
        The same seed gives the same folds.

    Returns
    -------
    Integers 1..folds of shape (repeats, n_rows), in the smallest signed type that holds them.

    Examples
    --------
    >>> np.bincount(repeated_folds(10, folds=4, repeats=1)[0]).tolist()
    [0, 3, 3, 2, 2]
    """
    return deal(n_rows, folds, repeats, stream(seed, "folds"))


def as_resamples(folds: ArrayLike | Resamples, n_rows: int) -> Resamples:
    """A caller's folds, checked. Plain labels mean that each fold trains on all the others."""
    labels = folds.labels if isinstance(folds, Resamples) else np.atleast_2d(folds)
    if labels.ndim != 2 or labels.shape[1] != n_rows or not labels.size:
        raise InputError(
            f"folds has shape {labels.shape} but must be (repeats, {n_rows}), one label per row of "
            "the design. r2rmse.repeated_folds makes such an array."
        )
    if isinstance(folds, Resamples):
        return folds
    whole = labels.dtype.kind in "iu" or (labels.dtype.kind == "f" and (labels == labels.round()).all())
    if not whole or labels.min() < 1 or not 2 <= labels.max() <= n_rows:
        raise InputError("Fold labels must be whole numbers from 1 to the number of folds, at least 2.")
    count = int(labels.max())
    return Resamples(np.ascontiguousarray(labels, np.min_scalar_type(-count - 1)), count)


def random_formulas(features: Sequence[str], count: int, largest: int, rng: np.random.Generator) -> list[list[str]]:
    """Distinct formulas whose sizes run 1, 2, ..., ``largest``, 1, 2, ...; fewer if no more exist.

    >>> [len(each) for each in random_formulas("abcd", 5, 3, stream(1, "formulas"))]
    [1, 2, 3, 1, 2]
    """
    left = {size: math.comb(len(features), size) for size in range(1, min(largest, len(features)) + 1)}
    drawn: dict[frozenset[str], list[str]] = {}
    while len(drawn) < count and any(left.values()):
        for size in [size for size in left if left[size]][: count - len(drawn)]:
            before = len(drawn)
            while len(drawn) == before:
                terms = [features[i] for i in rng.choice(len(features), size, replace=False).tolist()]
                drawn.setdefault(frozenset(terms), terms)
            left[size] -= 1
    return list(drawn.values())
