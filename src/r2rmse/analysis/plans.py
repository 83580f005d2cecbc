"""How much of each study in the last part a given table can bear, and the tournament that two pages share."""

import numpy as np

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


def tournament(study: Study) -> contest.Tournament:
    """The tournament at the study's own training share, and at each much smaller size."""
    p, n = study.parameters, len(study.design)
    order = stream(p.seed, "tournament sample").permutation(n)
    rows = np.sort(order[:TOURNAMENT_ROWS])
    if study.split.is_shuffled:
        largest = min(len(study.train), max(SMALL_SIZES[0], len(study.train) * len(rows) // n))
    else:  # a size at which these very rows are known to part
        largest = int(study.in_train[rows].sum())
    small = [size for size in SMALL_SIZES if 1.5 * size <= largest]
    if not small and largest >= 40:
        small = [largest // 2]
    return contest.tournament(
        study.design.iloc[rows],
        study.target,
        sizes=[*small, largest],
        trials=p.trials,
        folds=inner_folds(study),
        repeats=p.inner_repeats,
        seed=p.seed,
        scheme=study.split.scheme.take(rows),
        flags=study.recipe.flag_positions,
    )
