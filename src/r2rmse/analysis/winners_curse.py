"""Small samples on which a search can be repeated, each with other rows to test its winner on."""

from dataclasses import dataclass

import pandas as pd

from r2rmse.analysis.plans import search_size
from r2rmse.analysis.study import Study
from r2rmse.kernels.resamples import Resamples
from r2rmse.stats.folds import stream

KINDS = ("Real target", "Shuffled target")
TRIALS = 20
MOST_ROWS = 100
#: A sample and the rows that test it number no more than this.
MOST_ROWS_USED = 3000
MOST_FORMULAS = 4000


@dataclass(frozen=True)
class Trial:
    """One sample of the training set."""

    kind: str  #: one of `KINDS`
    sample: pd.DataFrame
    splits: Resamples  #: one repeat of folds of the sample
    rest: pd.DataFrame  #: rows that are not in the sample
    max_size: int  #: the most terms that a search of the sample can afford


def trials(study: Study) -> list[Trial]:
    """Samples with the real target and with a shuffled one, in turn. Those with nothing to search are left out."""
    train, target, p = study.train, study.target, study.parameters
    rng = stream(p.seed, "winner's curse")
    pool = 2 * len(train) // 3
    n = min(MOST_ROWS, pool)
    max_size = max(1, min(search_size(study, len(study.features), MOST_FORMULAS), n // 4))

    made = []
    for kind in KINDS * TRIALS:
        chosen, others = study.train_scheme.trial(n, pool, rng, MOST_ROWS_USED - n)
        rows = train.iloc[[*chosen, *others]]
        if kind == "Shuffled target":
            rows[target] = rng.permutation(rows[target])
        sample, rest = rows.iloc[: len(chosen)], rows.iloc[len(chosen) :]
        scheme = study.train_scheme.take(chosen)
        varies = sample.max() > sample.min()
        if varies[target] and varies.sum() > 1 and scheme.most_folds > 1:
            splits = scheme.resamples(min(p.folds, scheme.most_folds), 1, stream(p.seed, "folds"))
            made.append(Trial(kind, sample, splits, rest, max_size))
    return made
