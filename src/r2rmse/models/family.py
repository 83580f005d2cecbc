"""What a family of models must provide, and the one function that scores families."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from r2rmse.kernels.arrays import Array, joined
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design, Stack
from r2rmse.stats.scores import InSample, Scores


class Candidates(Protocol):
    """The models that a family made from one training set.

    Unless the family has ``holdout_sse``, they also have ``sse_on(other)``: each one's sum of squared errors
    on the rows of another design.
    """

    def in_sample(self) -> InSample:
        """How each fits that set."""


class Family(Protocol):
    """A way to make candidates from a training set.

    A family that can do all splits at once also has ``holdout_sse(design, resamples)``, which must
    give what fitting it to each training set would.
    """

    def fit(self, design: Any) -> Candidates:
        """Learn from these rows alone."""


@dataclass(frozen=True)
class Scored:
    """Each family's candidates on all the rows, and the scores of them all, in the same order."""

    candidates: list[Any]
    scores: Scores


def refit_in_each_split(
    family: Any, design: Any, resamples: Resamples, candidates: int, advance: Callable[[], object] = lambda: None
) -> Array:
    """Holdout SSE by (repeat, fold, candidate). A training set that gives too few candidates repeats its last."""
    sse = []
    for analysis, assessment in resamples:
        found = family.fit(design.part(analysis)).sse_on(design.part(assessment))
        sse.append(found[np.minimum(np.arange(candidates), len(found) - 1)])
        advance()
    return np.reshape(sse, (resamples.repeats, resamples.folds, candidates))


def score(
    design: Design | Stack,
    resamples: Resamples,
    families: Sequence[Family],
    advance: Callable[[], object] = lambda: None,
) -> Scored:
    """Fit each family to all the rows, and afresh in every split. ``advance`` hears of each slow refit."""
    candidates = [family.fit(design) for family in families]
    fits = [each.in_sample() for each in candidates]
    holdout_sse = []
    for family, fit in zip(families, fits):
        if hasattr(family, "holdout_sse"):
            holdout_sse.append(family.holdout_sse(design, resamples))
        else:
            holdout_sse.append(refit_in_each_split(family, design, resamples, len(fit.size), advance))
    scores = Scores(
        resamples=resamples,
        holdout_sse=np.concatenate(holdout_sse, axis=-1),
        fits=joined(fits, axis=-1),
        n=design.n,
        sst=design.sst,
        variance=design.variance,
        unit=design.unit,
    )
    return Scored(candidates, scores)
