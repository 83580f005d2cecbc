"""How much of each study in the last part a given table can bear, and the tournament that two pages share."""

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.analysis import tournament as contest
from r2rmse.analysis.every_formula import largest_size
from r2rmse.analysis.study import Study
from r2rmse.stats.folds import stream

#: The tournament samples a longer table down to this many rows. By then the rules agree.
TOURNAMENT_ROWS = 10_000
#: With more folds than this the studies inside the tournament use this many.
TOURNAMENT_FOLDS = 20
SMALL_SIZES = (50, 150, 500)


def search_size(study: Study, units: int, most_formulas: int = limits.KEPT_FORMULAS) -> int:
    """``max_size``, or less if that would be too many formulas or too many terms for the rows."""
    p = study.parameters
    affordable = largest_size(units, min(most_formulas, limits.SEARCH_FITS // p.folds))
    return max(1, min(p.max_size, affordable, study.fewest_rows - 3))


def inner_folds(study: Study) -> int:
    """The folds inside one trial of the tournament."""
    return min(study.parameters.folds, TOURNAMENT_FOLDS)


def tournament_rows(study: Study) -> pd.DataFrame:
    """The design, or a random sample of a long one."""
    order = stream(study.parameters.seed, "tournament sample").permutation(len(study.design))
    return study.design.iloc[np.sort(order[:TOURNAMENT_ROWS])]


def tournament(study: Study) -> contest.Tournament:
    """The tournament at the study's own training share, and at each much smaller size."""
    p, rows = study.parameters, tournament_rows(study)
    largest = min(len(study.train), max(SMALL_SIZES[0], len(study.train) * len(rows) // len(study.design)))
    small = [n for n in SMALL_SIZES if 1.5 * n <= largest]
    if not small and largest >= 40:
        small = [largest // 2]
    sizes = [*small, largest]
    return contest.tournament(rows, study.target, sizes, p.trials, inner_folds(study), p.inner_repeats, p.seed)
