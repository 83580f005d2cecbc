"""The scales on which a target can be fitted (own, log and sqrt), and the way back to its own units.

Undoing the scale alone gives a typical value, which lies below the mean. Duan's smearing (1983) corrects that: it
averages the back-transformed prediction over the errors.
"""

import numpy as np

from r2rmse.kernels.arrays import Array

#: A positive target is also tried on the log scale if its skewness is at least this.
SKEWED = 0.5


def onto(scale: str, y: Array) -> Array:
    """The target on a scale."""
    if scale == "log":
        return np.log(y)
    return np.sqrt(y) if scale == "sqrt" else y


def smearing(scale: str, errors: Array) -> Array:
    """What to add to a prediction on the way back, from errors on that scale along the last axis.

    The mean of exp(f + e) is exp(f + log mean exp e), and that of (f + e)² is f² + mean e².
    """
    if scale == "log":
        return np.log(np.mean(np.exp(errors), axis=-1))
    if scale == "sqrt":
        return np.mean(errors**2, axis=-1)
    return np.zeros(errors.shape[:-1])


def back(scale: str, fitted: Array, correction: Array | float) -> Array:
    """Predictions on a scale, in the target's own units.

    >>> back("sqrt", np.array([3.0, -1.0]), smearing("sqrt", np.array([1.0, -1.0]))).tolist()
    [10.0, 1.0]
    """
    if scale == "log":
        with np.errstate(over="ignore"):
            return np.exp(fitted + correction)
    return np.maximum(fitted, 0) ** 2 + correction if scale == "sqrt" else fitted


def worth_trying(y: Array) -> list[str]:
    """The target's own scale, and the logarithm if it is positive and has a long right tail."""
    centred = y - y.mean()
    centred /= np.abs(centred).max()
    skewness = np.mean(centred**3) / np.mean(centred**2) ** 1.5
    return ["own", "log"] if y.min() > 0 and skewness >= SKEWED else ["own"]
