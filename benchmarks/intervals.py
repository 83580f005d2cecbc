"""Coverage and power of the verdict's interval, beside the symmetric interval for a difference."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import r2rmse
from r2rmse.kernels.arrays import Array
from r2rmse.stats.folds import stream
from r2rmse.stats.inference import Interval, mean_interval, rmse_difference

HEADINGS = ("World", "True ratio", "Covers", "Overstates", "Finds a gap", "Symmetric: covers", "Finds a gap")
ROWS, FOLDS, REPEATS, TABLES = 120, 8, 5, 4000
POWERS = [f"a{power}" for power in range(2, 16)]

Draw = Callable[[np.random.Generator, tuple[int, ...]], Array]
SHAPES: dict[str, Draw] = {
    "normal": lambda rng, size: rng.standard_normal(size),
    "t(3)": lambda rng, size: rng.standard_t(3, size) / 3**0.5,
    "lognormal": lambda rng, size: rng.lognormal(size=size) / (np.e**2 - np.e) ** 0.5,
    "uniform": lambda rng, size: rng.uniform(-(3**0.5), 3**0.5, size),
}
#: The name; the shapes of the predictors and the noise; the slopes of a and b; the two formulas.
WORLDS = [
    ("Equal formulas", "normal", "normal", (0.5, 0.5), ["a"], ["b"]),
    ("Equal, t(3) noise", "normal", "t(3)", (0.5, 0.5), ["a"], ["b"]),
    ("Equal, weak lognormal predictors", "lognormal", "normal", (0.5, 0.5), ["a"], ["b"]),
    ("Equal, strong lognormal predictors", "lognormal", "normal", (1, 1), ["a"], ["b"]),
    ("A missing term", "normal", "normal", (0.5, 0.5), ["a"], ["a", "b"]),
    ("A missing term, t(3) noise", "normal", "t(3)", (0.5, 0.5), ["a"], ["a", "b"]),
    ("A missing term, lognormal predictors", "lognormal", "normal", (0.5, 1), ["a"], ["a", "b"]),
    ("Degree 15 for a line, uniform predictor", "uniform", "normal", (1, 0), ["a", *POWERS], ["a"]),
    ("Degree 15 for a line, normal predictor", "normal", "normal", (1, 0), ["a", *POWERS], ["a"]),
]


def symmetric(first: Array, second: Array) -> Interval:
    """The delta method on the scale of the difference itself."""
    root_first, root_second = np.sqrt(first.mean()), np.sqrt(second.mean())
    # These values have the difference as their mean, and the delta method's spread.
    values = first / (2 * root_first) - second / (2 * root_second) + (root_first - root_second) / 2
    return mean_interval(values, 1 / (FOLDS - 1))


def fold_errors(world: tuple, tables: int) -> Array:
    """Mean squared errors by (table, formula, split)."""
    name, predictors, noise, slopes, *formulas = world
    rng, folds = stream(0, name), r2rmse.repeated_folds(ROWS, FOLDS, REPEATS)
    errors = []
    for _ in range(tables):
        a, b = SHAPES[predictors](rng, (2, ROWS))
        y = slopes[0] * a + slopes[1] * b + SHAPES[noise](rng, (ROWS,))
        curves = np.polynomial.legendre.legvander(a / np.abs(a).max(), len(POWERS) + 1).T[2:]
        table = pd.DataFrame({"a": a, "b": b, **dict(zip(POWERS, curves)), "y": y})
        errors.append(r2rmse.cross_validate(table, "y", formulas, folds).rmse.to_numpy().reshape(2, -1) ** 2)
    return np.array(errors)


def rates(found: list[Interval], truth: float) -> list[str]:
    """How often the interval holds the truth, claims a larger gap than the true one, and excludes zero."""
    low, high = np.array([(each.low, each.high) for each in found]).T
    covers = (low <= truth) & (truth <= high)
    overstates = (low > truth) | (high < -truth)
    finds = (low > 0) | (high < 0)
    return [f"{each.mean():.1%}" for each in (covers, overstates, finds)]


def intervals() -> Iterator[tuple[str, ...]]:
    """A row for each world. The truth is each formula's error pooled over all the tables, or zero by symmetry."""
    for world in WORLDS:
        name, errors = world[0], fold_errors(world, TABLES)
        first, second = (1, 1) if name.startswith("Equal") else np.sqrt(errors.mean(axis=(0, 2)))
        ours = rates([rmse_difference(*each, 1 / (FOLDS - 1)) for each in errors], first - second)
        covers, _, finds = rates([symmetric(*each) for each in errors], first - second)
        yield name, f"{first / second:,.2f}", *ours, covers, finds
