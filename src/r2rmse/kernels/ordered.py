"""Every column taken in order, on many training sets at once, in a fast way and in an exact way.

A column that earlier ones determine is skipped. `paths.py` decides between the ways. Both work on a panel of
columns at a time, so that on a wide table nearly all the arithmetic is in products of whole matrices.

``sizes`` picks the models whose weights are wanted, from those of size 0, 1, 2, ...
"""

import numpy as np

from r2rmse.kernels.arrays import PAD, Array, slices
from r2rmse.kernels.steps import Doubts, Path, is_trusted, project_out, refined_slopes, slopes, what_is_left
from r2rmse.kernels.trust import keeps_digits

PANEL = 32


def _so_far(m: int, sizes: slice) -> Array:
    steps = np.arange(m - 1)
    return (steps <= steps[sizes, None]).astype(float)


def _path(taken: Array, fitted: Array, recipes: Array, exact: Array) -> Path:
    """From whether each column was ``taken``, and the slopes."""
    order = np.where(taken[:, 1:], np.arange(taken.shape[1] - 1), PAD)
    weights = np.ones((*fitted.shape[:2], fitted.shape[2] + 1))
    np.negative(fitted, out=weights[:, :, :-1])
    return Path(order, weights, recipes, exact)


def by_products(gram: Array, squares: Array, sizes: slice) -> tuple[Path, Doubts]:
    """The fast way, from (sets, m, m) cross-products and their diagonals: Gaussian elimination.

    Line j holds the products of every column with what is left of column j, and then the recipe for that.
    Only its places j to m + j can be other than zero.
    """
    sets, m, _ = gram.shape
    lines = np.empty((sets, m, 2 * m))
    lines[:, :, :m] = gram
    lines[:, :, m:] = np.eye(m)
    inverse = np.zeros((sets, m))  # of the sum of squares that is left of each column taken

    def eliminate(these: slice, earlier: slice) -> None:
        places = slice(these.start, m + earlier.stop)
        shares = lines[:, earlier, these].mT * inverse[:, None, earlier]
        lines[:, these, places] -= shares @ lines[:, earlier, places]

    for panel in slices(m, PANEL):
        if panel.start:
            eliminate(panel, slice(0, panel.start))
        for j in range(panel.start, panel.stop):
            if j > panel.start:
                eliminate(slice(j, j + 1), slice(panel.start, j))
            left = lines[:, j, j]
            inverse[:, j] = np.where(keeps_digits(left, squares[:, j]), 1 / left, 0)

    taken, scale = inverse[:, :-1] > 0, np.sqrt(inverse[:, :-1])
    recipes = lines[:, :-1, m:-1] * scale[:, :, None]
    along = lines[:, :-1, m - 1] * scale
    path = _path(taken, slopes(recipes, along[:, None], _so_far(m, sizes)), recipes, np.zeros(sets, bool))

    subtracted_from_target = np.einsum("sm,sm->s", lines[:, -1, m:] ** 2, squares)
    trusted = is_trusted(recipes, squares[:, :-1], lines[:, -1, m - 1], subtracted_from_target)
    owners, aside = np.nonzero(~taken & (squares[:, :-1] > 0))
    return path, Doubts(trusted, owners, lines[owners, aside, m:])


def by_orthogonalisation(columns: Array, rounding: Array, sizes: slice) -> Path:
    """The exact way, from (sets, m, n) columns: Gram-Schmidt.

    ``rounding`` bounds the length by which rounding could have moved each column.
    """
    sets, m, n = columns.shape
    basis = np.zeros((sets, m - 1, n + m - 1))
    taken = np.zeros((sets, m - 1), bool)
    target = np.zeros((sets, 1, n + m - 1))
    target[:, 0, :n] = columns[:, -1]
    along = np.zeros((sets, 1, m - 1))
    finished: list[Array] = []
    for panel in slices(m - 1, PANEL):
        vectors = basis[:, panel, : n + panel.stop]
        vectors[:, :, :n] = columns[:, panel]
        vectors[:, :, n + panel.start :] = np.eye(panel.stop - panel.start)
        for earlier in finished:
            project_out(vectors, earlier, n)
        for j in range(panel.stop - panel.start):
            vector = vectors[:, j : j + 1]
            for _ in range(2):  # a second pass removes what rounding left of the first
                project_out(vector, vectors[:, :j], n)
            square, is_new = what_is_left(vector, n, rounding[:, : panel.stop])
            vector /= np.sqrt(np.where(is_new, square, np.inf))[:, None]
            taken[:, panel.start + j] = is_new[:, 0]
        along[:, :, panel] = project_out(target, vectors, n)
        finished.append(vectors)
        if taken.sum(axis=1).min() >= n:  # the rows have no room for another column
            break
    fitted = refined_slopes(basis, along, _so_far(m, sizes), columns[:, :-1], columns[:, -1:])
    _, target_remains = what_is_left(target, n, rounding[:, :-1], rounding[:, -1:])
    return _path(taken, fitted, basis[:, :, n:], ~target_remains[:, 0])
