"""How much a set of random formulas owes to luck."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from r2rmse.analysis.study import Study


def strongest_terms(study: Study) -> list[str]:
    """The term most correlated with the target in the training rows, of either sign, and any that tie with it."""
    terms = study.train[study.recipe.terms]
    varying = terms.loc[:, terms.max() > terms.min()]
    strength = varying.corrwith(study.train[study.target]).abs()
    return list(strength.index[np.isclose(strength, strength.max(), rtol=0, atol=1e-9)])


def chance_of_missing(on_offer: int, sizes: Iterable[int]) -> float:
    """The chance that distinct random formulas of these sizes all lack one given term.

    >>> chance_of_missing(4, [1, 2]), chance_of_missing(4, [1, 1])
    (0.375, 0.5)
    """
    chance = 1.0
    for size, formulas in Counter(sizes).items():
        possible = math.comb(on_offer, size)
        without_it = math.comb(on_offer - 1, size)
        chance *= math.comb(without_it, formulas) / math.comb(possible, formulas)
    return chance
