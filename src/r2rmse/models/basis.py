"""The columns that curves add to the features: bends along a number, and products of two features."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from r2rmse.kernels.arrays import Array

#: The straight pieces of a curve.
PIECES = 10
#: The columns that a bent number adds.
BENDS = 6


def knots_of(column: Array) -> Array:
    """Even quantiles, from the least value to the greatest. A column with few values has a knot at each."""
    in_order = np.sort(column)
    is_new = np.append(True, in_order[1:] != in_order[:-1])
    if np.count_nonzero(is_new) <= PIECES + 1:
        return in_order[is_new]
    return np.unique(np.quantile(in_order, np.linspace(0, 1, PIECES + 1), overwrite_input=True))


@cache
def waves(knots: int) -> Array:
    """The height of each bend at each knot: half a wave, a whole one, and so on, each lower than the last."""
    halves = np.arange(1, min(BENDS, knots - 1) + 1)[:, None]
    return np.cos(np.pi * halves * np.linspace(0, 1, knots)) / halves


@dataclass(frozen=True, eq=False)
class Basis:
    """A bend runs straight between its heights at the knots, and is level beyond them."""

    knots: dict[int, Array] = field(default_factory=dict)  #: of each feature that is bent
    heights: dict[int, Array] = field(default_factory=dict)  #: by (bend, knot), for the same features
    pairs: list[tuple[int, int]] = field(default_factory=list)

    @classmethod
    def joined(cls, bases: Collection[Basis]) -> Basis:
        """With every bend and product that any of them has, in order."""
        knots = {feature: each for basis in bases for feature, each in basis.knots.items()}
        return cls.of(knots, {pair for basis in bases for pair in basis.pairs})

    @classmethod
    def of(cls, knots: dict[int, Array], pairs: Collection[tuple[int, int]]) -> Basis:
        """With the usual bends at these knots."""
        in_order = {feature: knots[feature] for feature in sorted(knots)}
        return cls(in_order, {feature: waves(len(each)) for feature, each in in_order.items()}, sorted(pairs))

    def sources(self, features: int) -> list[tuple[int, ...]]:
        """The features behind each line of `expand`."""
        bends = [(feature,) for feature, heights in self.heights.items() for _ in heights]
        return [*((feature,) for feature in range(features)), *bends, *self.pairs]

    def parts(self, x: Array) -> list[Array]:
        """The lines of ``x``, then the bends of each feature, then the products."""
        lines = [x]
        for feature, knots in self.knots.items():
            climbed = (x[feature] - knots[:-1, None]) / np.diff(knots)[:, None]
            np.clip(climbed, 0, 1, out=climbed)
            lines.append(np.diff(self.heights[feature]) @ climbed)
        if self.pairs:
            first, second = np.transpose(self.pairs)
            lines.append(x[first] * x[second])
        return lines

    def expand(self, x: Array) -> Array:
        """The same as one array."""
        return np.concatenate(self.parts(x))
