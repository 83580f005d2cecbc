"""What a family of models must provide, and the one function that scores families."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from r2rmse.kernels.arrays import Array, filled_out, joined
from r2rmse.kernels.resamples import Resamples
from r2rmse.models.designs import Design
from r2rmse.models.stack import Stack
from r2rmse.stats.scores import InSample, Scores

#: What hears of each split that a slow family works through.
type Advance = Callable[[], object]


def unheard() -> None:
    """An `Advance` for when no progress is shown."""


class Candidates(Protocol):
    """The models that a family made from one training set.

    Unless the family has ``holdout_sse``, they also have ``sse_on(other)``: each one's sum of squared errors
    on the rows of another design.
    """

    def in_sample(self) -> InSample:
        """How each fits that set."""


class Family(Protocol):
    """A way to make candidates from a training set.

    A family that can do all splits at once also has ``holdout_sse(design, resamples, advance)``, which
    must give what fitting it to each training set would.
    """

    def fit(self, design: Any) -> Candidates:
        """Learn from these rows alone."""


@dataclass(frozen=True)
class Scored:
    """Each family's candidates on all the rows, and the scores of them all, in the same order."""

    candidates: list[Any]
    scores: Scores


def sse_of_refit(family: Any, design: Any, training: Array, held: Array, candidates: int) -> Array:
    """Each candidate's SSE in one split. A training set that gives too few candidates repeats its last."""
    found = family.fit(design.part(training)).sse_on(design.part(held))
    return filled_out(found, candidates)


def refit_in_each_split(
    family: Any, design: Any, resamples: Resamples, candidates: int, advance: Advance = unheard
) -> Array:
    """Holdout SSE by (repeat, fold, candidate)."""
    sse = []
    for analysis, assessment in resamples:
        sse.append(sse_of_refit(family, design, analysis, assessment, candidates))
        advance()
    return np.reshape(sse, (resamples.repeats, resamples.folds, candidates))


def holdout_sse_of(
    family: Any, design: Any, resamples: Resamples, candidates: int, advance: Advance = unheard
) -> Array:
    """The same for a family's first ``candidates``, in its own quicker way if it has one."""
    if hasattr(family, "holdout_sse"):
        return family.holdout_sse(design, resamples, advance)[..., :candidates]
    return refit_in_each_split(family, design, resamples, candidates, advance)


def score(
    design: Design | Stack,
    resamples: Resamples,
    families: Sequence[Family],
    advance: Advance = unheard,
) -> Scored:
    """Fit each family to all the rows, and afresh in every split."""
    candidates = [family.fit(design) for family in families]
    fits = [each.in_sample() for each in candidates]
    holdout_sse = [
        holdout_sse_of(family, design, resamples, fit.size.shape[-1], advance) for family, fit in zip(families, fits)
    ]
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
