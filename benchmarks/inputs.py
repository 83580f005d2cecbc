"""The tables that are timed."""

import numpy as np
import pandas as pd


def synthetic(rows: int, features: int, factors: int = 0) -> pd.DataFrame:
    """Correlated predictors of fading strength, some five-level factors, and a target y."""
    rng = np.random.default_rng(rows + features)
    x = rng.standard_normal((features, rows))
    x[1:] += 0.5 * x[:-1]
    table = pd.DataFrame(x.T, columns=[f"x{i}" for i in range(features)])
    for i in range(factors):
        table[f"g{i}"] = rng.choice(list("abcde"), rows)
    return table.assign(y=1 / np.arange(1, features + 1) @ x + 2 * rng.standard_normal(rows))
