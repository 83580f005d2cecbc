"""What a tuned family must provide: models along a range of settings, from the moments of a training set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from r2rmse.kernels.arrays import Array
from r2rmse.models.moments import Moments


@dataclass(frozen=True)
class Path:
    """One family's models for one target, from the simplest up. Columns and target have length one.

    A model's ``penalties`` are those of a ridge regression that would respond as it does to the loss of a column.
    """

    family: str
    target: int  #: which of the scales it is fitted on
    slopes: Array  #: (settings, the first so many columns)
    penalties: Array | float = 0  #: able to be broadcast to the slopes
    beyond: Array | None = None  #: the features' slopes outside the training range, if they are others


class TunedFamily(Protocol):
    """A family whose best setting is found by cross-validation. Every training set gives equally many settings."""

    def fit(self, training_sets: Sequence[Moments]) -> list[list[Path]]:
        """Learn from each set as if it were alone. They come together, since that is quicker for some families."""
