"""Slow and obviously correct computations, with no code in common with the package."""

from fractions import Fraction

import numpy as np


def exact_fit(x, y):
    """Least squares in rational arithmetic. Aliased columns get zero, in order, as in R."""
    rows = [[Fraction(1), *map(Fraction, row), Fraction(value)] for row, value in zip(x.tolist(), y.tolist())]
    k = len(rows[0]) - 1
    system = [[sum(row[i] * row[j] for row in rows) for j in range(k + 1)] for i in range(k)]
    kept = []
    for i in range(k):
        if system[i][i]:
            kept.append(i)
            system[i] = [value / system[i][i] for value in system[i]]
            for other in range(k):
                if other != i:
                    system[other] = [a - system[other][i] * b for a, b in zip(system[other], system[i])]
    return [system[i][k] if i in kept else 0 for i in range(k)], len(kept)


def exact_sse(coefficients, x, y):
    errors = (
        Fraction(value) - sum(c * Fraction(v) for c, v in zip(coefficients, [1, *row]))
        for row, value in zip(x.tolist(), y.tolist())
    )
    return sum(error * error for error in errors)


def exact_scores(design, terms, held):
    """Adjusted R², holdout RMSE and rank of one split."""
    x, y = design[list(terms)].to_numpy(float), design.y.to_numpy(float)
    coefficients, rank = exact_fit(x[~held], y[~held])
    sse = exact_sse(coefficients, x[~held], y[~held])
    sst = exact_sse([sum(map(Fraction, y[~held].tolist())) / int((~held).sum())], x[~held], y[~held])
    n = int((~held).sum())
    rmse = float(exact_sse(coefficients, x[held], y[held]) / max(1, int(held.sum()))) ** 0.5
    return float(1 - sse / sst * (n - 1) / (n - rank)), rmse, rank


def lstsq_errors(x, y, columns, train, test):
    ones = np.column_stack([np.ones(len(y)), x[:, list(columns)]])
    return y[test] - ones[test] @ np.linalg.lstsq(ones[train], y[train])[0]


def greedy(x, y, rows, steps):
    """Forward selection by refitting."""
    order = []
    for _ in range(steps):
        left = [j for j in range(x.shape[1]) if j not in order]
        order.append(min(left, key=lambda j: (lstsq_errors(x, y, [*order, j], rows, rows) ** 2).sum()))
    return order


def hard_table(kind, seed, n=36):
    """Five predictors and a target that strain cross-products in one way."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 5)), columns=list("abcde"))
    noise = rng.normal(size=n)
    if kind == "collinear":
        table["b"] = table.a + 1e-6 * table.b
    elif kind == "rare levels":
        table["b"], table["c"] = np.eye(n)[3], np.eye(n)[7] + np.eye(n)[8]
    elif kind == "rare baseline":
        level = np.r_[0, 1 + np.arange(n - 1) % 2]
        table["b"], table["c"] = (level == 1) * 1.0, (level == 2) * 1.0
    table["y"] = table.a + table.c - table.d + noise * (1e-6 if kind == "near-perfect" else 1)
    if kind == "offsets":
        table += [1.7e12, 0, -1e9, 1e6, 0, 1e10]
    elif kind == "outlier in x":
        table.loc[4, "a"] = 1e10
    elif kind == "outlier in y":
        table.loc[4, "y"] = 1e10
    return table


HARD = ["plain", "collinear", "near-perfect", "offsets", "outlier in x", "outlier in y", "rare levels", "rare baseline"]


def awkward_table(seed, n):
    """Five predictors of kinds drawn at random, in any order. The values are exact, and so are their sums."""
    import pandas as pd

    rng = np.random.default_rng(seed)

    def plain():
        return np.round(rng.normal(size=n) * 256) / 256

    def rare():
        return 1.0 * np.isin(np.arange(n), rng.choice(n, rng.integers(1, 3)))

    def earlier():
        return columns[rng.integers(len(columns))]

    kinds = [
        plain,
        rare,
        rare,
        lambda: 1 - rare(),
        lambda: 2 * earlier(),
        lambda: earlier() + earlier(),
        lambda: earlier() + plain() / 2**14,
        lambda: plain() + 2**20,
        lambda: plain() + 2**16 * rare(),
    ]
    columns = [plain()]
    while len(columns) < 5:
        columns.append(kinds[rng.integers(len(kinds))]())
    x = np.column_stack(columns)[:, rng.permutation(5)]
    signal = (x - np.median(x, axis=0)) @ rng.integers(-2, 3, 5)
    noise = rng.normal(size=n) * rng.choice([1, 1, 1e-3])
    return pd.DataFrame(x, columns=list("abcde")).assign(y=signal + noise + rng.choice([0, 0, 1e4]) * rare())


def pooled_rmse(x, y, columns, splits):
    """Over (train, test) pairs of masks or positions."""
    return np.sqrt(np.mean(np.concatenate([lstsq_errors(x, y, columns, *split) for split in splits]) ** 2))


def visits(seed, subjects=24, effect=2.0):
    """Two to seven rows for each subject, in no order."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    subject = rng.permutation(np.repeat(np.arange(subjects), rng.integers(2, 8, subjects)))
    table = pd.DataFrame(rng.normal(size=(len(subject), 3)), columns=list("abc"))
    y = table.a + 0.5 * table.b + effect * rng.normal(size=subjects)[subject] + rng.normal(size=len(subject))
    return table.assign(subject=[f"s{each:03}" for each in subject], y=y)


def walks(seed, n=150):
    """Unrelated random walks, one row a day, in order."""
    import pandas as pd

    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 4)).cumsum(axis=0), columns=list("abcy"))
    return table.assign(date=pd.date_range("2020-01-01", periods=n))


def houses(seed, n=200, skewed=False):
    """A bend, an interaction, a factor and a useless column. With ``skewed``, the errors multiply."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"area": rng.uniform(30, 200, n), "age": rng.uniform(0, 80, n), "junk": rng.normal(size=n)})
    table["town"] = rng.choice(["East", "North", "West"], n)
    worth = table.area * np.where(table.town == "North", 3, 2) + 0.05 * (table.age - 40) ** 2
    noise = rng.normal(size=n)
    return table.assign(price=worth * np.exp(0.3 * noise) if skewed else worth + 100 + 15 * noise)
