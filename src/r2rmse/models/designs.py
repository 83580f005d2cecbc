"""What families are fitted to: one table as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from r2rmse.kernels import exact
from r2rmse.kernels.arrays import Array, safe_unit
from r2rmse.kernels.trust import keeps_digits
from r2rmse.stats.metrics import ratio


def partners_of(features: int, flags: Mapping[int, int]) -> Array | None:
    """For the intercept, each feature and the target, the column that must enter with it."""
    if not flags:
        return None
    partners = np.arange(features + 2)
    for flag, number in flags.items():
        partners[flag + 1], partners[number + 1] = number + 1, flag + 1
    return partners


@dataclass(frozen=True, eq=False)
class Design:
    """``values`` has one line for each column, with the target last."""

    values: Array
    unit: float = 1  #: what the target was divided by
    flags: Mapping[int, int] = field(default_factory=dict)  #: from each flag for gaps to the number that it marks
    factors: Sequence[Sequence[int]] = ()  #: the dummies of each factor that a search must take whole

    @classmethod
    def in_safe_unit(cls, values: Array, flags: Mapping[int, int], factors: Sequence[Sequence[int]] = ()) -> Design:
        """With a target that can be squared, whatever its size."""
        unit = safe_unit(values[-1])
        if unit == 1:
            return cls(values, unit, flags, factors)
        return cls(np.vstack([values[:-1], values[-1] / unit]), unit, flags, factors)

    def part(self, rows: Array) -> Design:
        """The rows of a mask."""
        return replace(self, values=self.values.compress(rows, axis=1))

    @property
    def n(self) -> int:
        """The number of rows."""
        return int(self.values.shape[1])

    @property
    def features(self) -> int:
        """The number of columns besides the target."""
        return len(self.values) - 1

    @cached_property
    def terms(self) -> list[list[int]]:
        """The columns that enter a model together: a whole factor, a number with its flag, or one feature."""
        flag_of = {number: flag for flag, number in self.flags.items()}
        term_of = {number: [number, flag] for number, flag in flag_of.items()}
        term_of |= {dummies[0]: list(dummies) for dummies in self.factors}
        return [term_of.get(column, [column]) for column in range(self.features) if column not in self.followers]

    @cached_property
    def followers(self) -> set[int]:
        """The columns that are not the first of their term."""
        return {*self.flags, *(column for dummies in self.factors for column in dummies[1:])}

    @property
    def partners(self) -> Array | None:
        """The same for forward selection."""
        return partners_of(self.features, self.flags)

    @cached_property
    def triangle(self) -> exact.Triangle:
        """The rows reduced by QR."""
        return exact.reduce(self.values)

    @property
    def sst(self) -> float:
        """The target's total sum of squares."""
        return self.triangle.sst

    @cached_property
    def full(self) -> exact.Solved:
        """The model with every column."""
        return exact.solve(self.triangle, np.arange(self.features)[None])

    @cached_property
    def is_well_conditioned(self) -> bool:
        """Whether cross-products can tell each column that earlier ones determine from one that they nearly do."""
        _, (with_target,), _ = self.triangle.in_order
        lengths = with_target[:-1]
        return bool(keeps_digits(lengths[lengths > 0] ** 2).all())

    @property
    def variance(self) -> float:
        """The error variance of that model."""
        return float(ratio(self.full.sse[0], self.n - self.full.rank[0]))
