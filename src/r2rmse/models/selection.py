"""The subset search as a tuned family: forward selection, with the number of terms as its setting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import filled_out
from r2rmse.kernels.terms import Selected, by_products
from r2rmse.models.moments import Moments
from r2rmse.models.tuned import Path

NAME = "subset search"


@dataclass(frozen=True)
class Selection:
    """Least squares on 0 to ``largest`` of the ``terms``, each a list of features that enter together."""

    terms: list[list[int]]
    largest: int

    def select(self, training_sets: Sequence[Moments], target: int) -> list[Selected]:
        """The search in each set, on one scale."""
        grams = np.array([moments.for_target(target) for moments in training_sets])
        return by_products(grams, self.terms, np.array([moments.n for moments in training_sets]), self.largest)

    def fit(self, training_sets: Sequence[Moments]) -> list[list[Path]]:
        """A path for each scale. A search that runs out of terms or rows repeats its last model."""
        paths: list[list[Path]] = [[] for _ in training_sets]
        for target in range(training_sets[0].targets):
            for of_set, found in zip(paths, self.select(training_sets, target)):
                of_set.append(Path(NAME, target, filled_out(found.slopes, self.largest + 1)))
        return paths
