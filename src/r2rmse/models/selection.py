"""The subset search as a tuned family: forward selection, with the number of terms as its setting."""

from dataclasses import dataclass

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

    def select(self, moments: Moments, target: int) -> Selected:
        """The search on one scale."""
        return by_products(moments.for_target(target), self.terms, moments.n, self.largest)

    def fit(self, moments: Moments) -> list[Path]:
        """A path for each scale. A search that runs out of terms or rows repeats its last model."""
        paths = []
        for target in range(moments.targets):
            slopes = self.select(moments, target).slopes
            paths.append(Path(NAME, target, filled_out(slopes, self.largest + 1)))
        return paths
