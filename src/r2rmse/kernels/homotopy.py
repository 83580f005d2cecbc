"""The lasso's path from cross-products, corner by corner, for many training sets at once.

While the same features are in use, each one's slope is straight in the penalty, and so is each other feature's
correlation with the residual. A corner comes where a slope reaches zero, or a correlation reaches the penalty. There
the feature is swept out of or into the fit. A sweep is an update of rank one, and only the next corner's column is
ever needed, so the updates are listed, and applied many at a time.
"""

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.trust import ROUNDING, TIE

#: A path that has not ended after so many corners for each feature is being led by rounding.
MOST_CORNERS = 8
#: So many updates are listed before they are applied.
LISTED = 64


class _Swept:
    """Symmetric matrices, each less column × columnᵀ / pivot for every sweep so far."""

    def __init__(self, matrices: Array) -> None:
        self.matrices, self.each, self.listed = matrices, np.arange(len(matrices)), 0
        self.columns = np.empty((len(matrices), LISTED, matrices.shape[1]))
        self.pivots = np.empty((len(matrices), LISTED))

    def column(self, feature: Array) -> Array:
        """One column of each, as it is now."""
        columns, pivots = self.columns[:, : self.listed], self.pivots[:, : self.listed]
        return self.matrices[self.each, feature] - np.vecmat(columns[self.each, :, feature] / pivots, columns)

    def add(self, column: Array, pivot: Array) -> None:
        """One more sweep of each."""
        self.columns[:, self.listed], self.pivots[:, self.listed] = column, pivot
        self.listed += 1
        if self.listed == LISTED:
            for matrix, columns, pivots in zip(self.matrices, self.columns, self.pivots):
                matrix -= (columns.T / pivots) @ columns
            self.listed = 0


def _next_corners(at_zero: Array, rate: Array, signs: Array, is_out: Array) -> tuple[Array, Array]:
    """The feature that turns next on each path, and the penalty at which it does. A tie goes to the earlier one."""
    side = np.copysign(is_out, at_zero)
    # An aliased feature has no correlation left at a penalty of zero, and a slope that keeps its sign never leaves.
    can_turn = (side - signs) * at_zero > ROUNDING
    corners = at_zero / np.where(can_turn, side - rate, np.inf)
    corner = np.maximum(corners.max(axis=1), 0)
    return (corners >= corner[:, None] * (1 - TIE)).argmax(axis=1), corner


def _walk(among: Array, with_target: Array, penalties: Array) -> Array:
    """`lasso_path` for a stack. ``among`` is overwritten."""
    paths, features = with_target.shape
    lasso, least_squares = both = np.zeros((2, *penalties.shape, features))
    at_zero, rate = with_target.astype(float), np.zeros((paths, features))  # of each slope or correlation
    signs, is_out = np.zeros((paths, features)), np.ones((paths, features))
    is_ahead, swept = np.ones(penalties.shape, bool), _Swept(among)
    for corners_left in range(MOST_CORNERS * features, -1, -1):
        feature, corner = _next_corners(at_zero, rate, signs, is_out)
        path, setting = np.nonzero(is_ahead & (penalties >= (corner[:, None] if corners_left else 0)))
        if len(path):
            is_in = 1 - is_out[path]
            least_squares[path, setting] = unshrunk = at_zero[path] * is_in
            lasso[path, setting] = unshrunk + penalties[path, setting, None] * rate[path] * is_in
            is_ahead[path, setting] = False
        if not is_ahead.any():
            break

        at, column = (swept.each, feature), swept.column(feature)
        enters, old_sign, own_at_zero = is_out[at] == 1, signs[at], at_zero[at]
        pivot = np.where(enters, column[at], column[at] - 2)  # a swept diagonal is 2 below its update's
        column[at] -= 1
        # An infinite pivot changes nothing. It is for an aliased feature, and for a path that has ended.
        is_passed_over = (enters & (pivot < ROUNDING)) | ~is_ahead[:, -1]
        pivot[is_passed_over] = np.inf
        at_zero[at] = np.where(is_passed_over, 0, own_at_zero)
        signs[at] = new_sign = np.where(enters & ~is_passed_over, np.sign(own_at_zero), 0)
        is_out[at] = new_sign == 0
        rate[at] -= new_sign
        at_zero -= (own_at_zero / pivot)[:, None] * column
        rate -= (rate[at] / pivot)[:, None] * column
        rate[at] += old_sign
        swept.add(column, pivot)
    return both


def lasso_path(among: Array, with_target: Array, penalties: Array) -> tuple[Array, Array]:
    """For each of some falling ``penalties``, the lasso's slopes and those of least squares on the same features.

    The features have length one. The lasso minimises SSE / 2 + penalty × the sum of the slopes' sizes.
    Leading axes of ``with_target`` stand for many paths, to which the other arguments are broadcast. Forty paths
    take several times less together than apart.

    >>> lasso_path(np.eye(2), np.array([3.0, -1.0]), np.array([2, 0.5]))[0].tolist()
    [[1.0, 0.0], [2.5, -0.5]]
    """
    *paths, features = with_target.shape
    settings = penalties.shape[-1]
    among = np.broadcast_to(among, (*paths, features, features)).astype(float, order="C")
    penalties = np.broadcast_to(penalties, (*paths, settings))
    both = _walk(
        among.reshape(-1, features, features), with_target.reshape(-1, features), penalties.reshape(-1, settings)
    )
    lasso, least_squares = both.reshape(2, *paths, settings, features)
    return lasso, least_squares
