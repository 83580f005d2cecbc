"""The opening lesson's data and its way of fitting a line."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array
from r2rmse.stats.folds import stream


def network_table(rows: int, seed: int) -> pd.DataFrame:
    """Five uniform inputs and the output of a random 5-10-1 network: tanh layer, logistic output.

    >>> list(network_table(3, seed=1))
    ['x1', 'x2', 'x3', 'x4', 'x5', 'y']
    """
    rng = stream(seed, "network")
    first, bias, second = rng.uniform(-1, 1, (5, 10)), rng.uniform(-0.2, 0.2, 10), rng.uniform(-1, 1, 10)
    x = rng.uniform(-1, 1, (rows, 5))
    y = 1 / (1 + np.exp(-np.tanh(x @ first + bias) @ second))
    return pd.DataFrame(x, columns=[f"x{i}" for i in range(1, 6)]).assign(y=y)


def descend(x: ArrayLike, y: ArrayLike, learning_rate: float, epochs: int, seed: int) -> Iterator[Array]:
    """Stochastic gradient descent on squared error. Yields (bias, weights...) after each epoch."""
    rng = stream(seed, "descent")
    inputs, target = np.asarray(x), np.asarray(y)
    rows = np.column_stack([np.ones(len(inputs)), inputs])
    weights = np.zeros(rows.shape[1])
    for _ in range(epochs):
        for i in rng.permutation(len(rows)):
            weights = weights - learning_rate * (rows[i] @ weights - target[i]) * rows[i]
        if not np.abs(weights).max() < 1e6:
            raise InputError(f"Gradient descent diverged at learning rate {learning_rate}. Lower it.")
        yield weights
