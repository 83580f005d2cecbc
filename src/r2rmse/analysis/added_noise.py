"""What columns of pure noise do to a formula's scores, in many small samples of the training set."""

from collections.abc import Sequence

import pandas as pd

from r2rmse.analysis.study import Study
from r2rmse.stats.folds import stream
from r2rmse.stats.simulation import noise_path

SIZES = (60, 120, 250, 500)
SAMPLES = 20
MOST_TERMS = 4
MOST_NOISE = 30
MOST_SCORED = 1000


def simulate(study: Study, terms: Sequence[str]) -> pd.DataFrame:
    """Add noise to the first few ``terms``, a column at a time, in samples of each size that the table allows.

    One row per (``size``, ``sample``, ``noise``), with ``r2``, ``adj_r2`` and the holdout ``rmse``, and the rows
    that were ``fitted`` and ``scored``. Groups or time can leave a sample short of its size.
    """
    terms = list(terms[:MOST_TERMS])
    rows = study.train[[*terms, study.target]]
    pool = len(rows) * 3 // 4
    sizes = [size for size in SIZES if size <= pool] or [pool]
    spare_rows = sizes[0] - MOST_TERMS - 1
    most = min(MOST_NOISE, spare_rows * 2 // 3)
    rng = stream(study.parameters.seed, "noise")

    paths = []
    for size in sizes:
        for sample in range(1, SAMPLES + 1):
            fitted, scored = study.train_scheme.trial(size, pool, rng, most_tested=MOST_SCORED)
            path = noise_path(rows.iloc[fitted], rows.iloc[scored], study.target, terms, most, rng)
            paths.append(path.assign(size=size, sample=sample, fitted=len(fitted), scored=len(scored)))
    return pd.concat(paths, ignore_index=True)
