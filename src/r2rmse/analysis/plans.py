"""How much of each study in the later chapters a given table can bear."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.analysis import tournament as contest
from r2rmse.analysis.census import trials
from r2rmse.analysis.census.scores import by_table
from r2rmse.analysis.every_formula import largest_size
from r2rmse.analysis.showdown import over_seeds
from r2rmse.analysis.study import Study
from r2rmse.errors import InputError
from r2rmse.kernels.arrays import Array, spaced
from r2rmse.models.fitted import fit
from r2rmse.parameters import validate
from r2rmse.stats import rules
from r2rmse.stats.folds import stream
from r2rmse.stats.simulation import noise_entries

#: The tournament samples a longer table down to this many rows. By then the rules agree.
TOURNAMENT_ROWS = 10_000
#: With more folds than this the studies inside the tournament use this many.
TOURNAMENT_FOLDS = 20
#: A trial's cost grows with the features, so a table with more than these plays fewer trials in proportion.
TOURNAMENT_FEATURES = 400
FEWEST_TRIALS = 10
SMALL_SIZES = (50, 150, 500)
OFFERS_PER_SIMULATION = 40
#: Above this R², what a fit leaves unexplained is rounding.
EXACT_R2 = 1 - 1e-14
#: The showdown is replayed with at most so many repeats; and with fewer, if repeats × rows would pass this.
REPLAYED_REPEATS, REPLAYED_ROWS = 10, 1_000_000
#: It is replayed under fewer seeds if seeds × cells would pass this.
REPLAYED_CELLS = 100_000_000
FEWEST_SEEDS = 20
#: Shrinkage is shown on at most so many rows.
SCARCE_ROWS = 100
#: And it is judged on at most so many, as chapter 12 says.
AMPLE_ROWS = 50_000


def search_size(study: Study, units: int, most_formulas: int = limits.KEPT_FORMULAS) -> int:
    """``max_size``, or less if that would be too many formulas or too many terms for the rows."""
    p = study.parameters
    affordable = largest_size(units, min(most_formulas, limits.SEARCH_FITS // p.folds))
    return max(1, min(p.max_size, affordable, study.fewest_rows - 3))


def inner_folds(study: Study) -> int:
    """The folds inside one trial of the tournament."""
    return min(study.parameters.folds, TOURNAMENT_FOLDS)


def tournament_trials(study: Study) -> int:
    """The trials at each size of the tournament."""
    asked = study.parameters.trials
    affordable = max(FEWEST_TRIALS, asked * TOURNAMENT_FEATURES // len(study.features))
    return min(asked, affordable)


def noise_offers(study: Study, terms: list[str]) -> pd.DataFrame:
    """Offer a formula columns of noise, one at a time: each one's ``t2``, and the rules that admit it.

    ``n`` is how many training rows were used, and ``d`` the residual degrees of freedom of the larger model.
    """
    p, rows = study.parameters, study.train.head(TOURNAMENT_ROWS)
    while terms and fit(rows, study.target, terms).scores["r2"] > EXACT_R2:
        terms = terms[:-1]  # an exact fit leaves nothing for noise to explain
    offers = noise_entries(rows, study.target, terms, OFFERS_PER_SIMULATION * p.simulations, p.seed)
    rank = fit(rows, study.target, terms).rank + 1
    return offers.assign(n=len(rows), d=len(rows) - rank)


def replayed_repeats(study: Study) -> int:
    """The repeats in each replay. The folds of a very long table are so large that the deal hardly matters."""
    affordable = max(1, REPLAYED_ROWS // len(study.in_train))
    return min(study.parameters.repeats, REPLAYED_REPEATS, affordable)


def showdowns(study: Study) -> pd.DataFrame:
    """The showdown under the seeds 1, 2, 3, ..."""
    p = study.parameters
    affordable = max(FEWEST_SEEDS, REPLAYED_CELLS // study.prepared.design.size)
    seeds = range(1, min(3 * p.simulations, affordable) + 1)
    return over_seeds(study.vary(repeats=replayed_repeats(study)), seeds)


def scarce_rows(study: Study) -> pd.DataFrame:
    """A random few of the training rows. If they miss all of a rare target or of the features, one is swapped in."""
    design, training = study.design, np.flatnonzero(study.in_train)
    rng = stream(study.parameters.seed, "shrinkage")
    drawn = training[rng.choice(len(training), min(len(training), SCARCE_ROWS), replace=False)]
    if len(drawn) == len(training):
        return design.iloc[drawn]
    staying = design.iloc[drawn[:-2]]
    for place, columns in {-1: [study.target], -2: study.features}.items():
        first = staying[columns].iloc[0]
        if staying[columns].eq(first).all(axis=None):
            differs = design[columns].ne(first).any(axis=1).to_numpy() & study.in_train
            if differs.any():
                drawn[place] = differs.argmax()
    return design.iloc[pd.unique(drawn)]


def _design_at(study: Study, rows: Array) -> pd.DataFrame:
    """The design's rows at some ascending positions."""
    is_wanted = np.zeros(len(study.in_train), bool)
    is_wanted[rows] = True
    return study.part(is_wanted, study.features)


def ample_test_rows(study: Study) -> pd.DataFrame:
    """The test rows, or an even sample of them that is ample to judge a fit to `scarce_rows`."""
    return _design_at(study, spaced(np.flatnonzero(~study.in_train), AMPLE_ROWS))


def _sampled_rows(study: Study) -> Array:
    order = stream(study.parameters.seed, "tournament sample").permutation(len(study.prepared.design))
    return np.sort(order[:TOURNAMENT_ROWS])


def place_in_census(study: Study, sizes: Collection[str] = trials.SIZES) -> pd.DataFrame:
    """The census's rules on the study's table, with a row for each size at which it can be played."""
    table, options = study.for_compare()
    parameters = validate({"data": "a data frame", "target": study.target, **options})
    sample = table.iloc[_sampled_rows(study)]

    def play(size: str) -> pd.DataFrame:
        make = partial(trials.play, sample, parameters, sizes=[size], families=False)
        return study.shelf.table("census", (size, parameters.model_dump_json()), make)

    played = pd.DataFrame()
    with suppress(InputError):  # the sample of a long table can miss all of a rare event
        played = pd.concat(map(play, sizes), ignore_index=True)
    played = played.reindex(
        columns=played.columns.union(["size", "trial", "rows", "features", *rules.LABELS], sort=False)
    )
    return by_table(played.assign(table="own"))


def tournament(study: Study) -> contest.Tournament:
    """The tournament at the study's own training share, and at each much smaller size."""
    p, n = study.parameters, len(study.prepared.design)
    rows = _sampled_rows(study)
    if study.split.is_shuffled:
        largest = min(len(study.train), max(SMALL_SIZES[0], len(study.train) * len(rows) // n))
    else:  # a size at which these very rows are known to part
        largest = int(study.in_train[rows].sum())
    small = [size for size in SMALL_SIZES if 1.5 * size <= largest]
    if not small and largest >= 40:
        small = [largest // 2]
    return contest.tournament(
        _design_at(study, rows),
        study.target,
        sizes=[*small, largest],
        trials=tournament_trials(study),
        folds=inner_folds(study),
        repeats=p.inner_repeats,
        seed=p.seed,
        scheme=study.split.scheme.take(rows),
        flags=study.recipe.flag_positions,
    )
