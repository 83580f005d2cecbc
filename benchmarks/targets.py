"""The jobs that have a target, side by side with their peers. Every pair of answers is checked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

import r2rmse
from benchmarks import peers
from benchmarks.inputs import independent, synthetic, with_near_copy
from benchmarks.rows import Row, against, memory
from benchmarks.timing import best, duration, peak_bytes, race
from r2rmse.analysis.every_formula import count_formulas
from r2rmse.kernels.arrays import Array
from r2rmse.stats.folds import random_formulas, stream


@dataclass(frozen=True)
class Chapter:
    """The R chapter's job at its own size: 1,125 rows of the bundled table, 8 formulas, 8 × 321 folds."""

    design: pd.DataFrame
    formulas: list[list[str]]
    folds: Array

    @property
    def arrays(self) -> tuple[list[Array], Array, Array]:
        """What the peers take."""
        designs = [np.column_stack([np.ones(len(self.design)), self.design[terms]]) for terms in self.formulas[:8]]
        return designs, self.design.y.to_numpy(), self.folds


@cache
def chapter(sample: int = 0) -> Chapter:
    """The job, on one random sample of the rows."""
    design = r2rmse.encode(r2rmse.load(), "lbxgh", codes=True, standardize=True).rename(columns={"lbxgh": "y"})
    formulas = random_formulas(list(design)[:-1], 300, 8, stream(sample, "benchmark"))
    return Chapter(design.sample(1125, random_state=sample), formulas, r2rmse.repeated_folds(1125))


def loop() -> float:
    """The yardstick: seconds for statsmodels to do the chapter's 2,568 fits."""
    arrays = chapter().arrays
    return best(lambda: peers.statsmodels_by_fold(*arrays), 3)


def _agree(ours: pd.DataFrame, theirs: Array) -> None:
    np.testing.assert_allclose(ours[["adj_r2", "rmse"]], theirs, rtol=0, atol=1e-9)


def the_chapter() -> Iterator[Row]:
    """2,568 fits, both metrics."""
    job, arrays = chapter(), chapter().arrays
    seconds, results = race(
        {
            "ours": lambda: r2rmse.cross_validate(job.design, "y", job.formulas[:8], job.folds, "by_fold"),
            "cvmatrix": lambda: peers.cvmatrix_by_fold(*arrays),
            "statsmodels": lambda: peers.statsmodels_by_fold(*arrays),
            "scikit-learn": lambda: peers.scikit_learn_by_fold(*arrays),
        }
    )
    texts = pd.DataFrame({"formula": [f"y ~ {' + '.join(terms)}" for terms in job.formulas[:8]]})
    if from_r := peers.in_r("chapter", design=job.design, folds=pd.DataFrame(job.folds.T), formulas=texts):
        seconds["R, rsample"], results["R, rsample"] = from_r
    for peer in list(seconds)[1:]:
        _agree(results["ours"], results[peer])
        yield against(
            "The R chapter's 2,568 fits",
            seconds["ours"],
            peer,
            seconds[peer],
            {"cvmatrix": 10, "statsmodels": 30}.get(peer),
        )


def many_formulas() -> Iterator[Row]:
    """300 formulas on every split."""
    job = chapter()
    seconds, results = race({"ours": lambda: r2rmse.cross_validate(job.design, "y", job.formulas, job.folds)})
    _agree(results["ours"].query("model_id == fold"), peers.statsmodels_by_fold(*job.arrays))
    yield against("300 formulas × 2,568 splits, per fit", seconds["ours"] / 770_400, "statsmodels", loop() / 2568, 200)


def every_formula() -> Iterator[Row]:
    """The exhaustive search by holdout RMSE."""
    design, folds = chapter().design, r2rmse.repeated_folds(1125, 8, 1)

    def search(size: int) -> pd.DataFrame:
        return r2rmse.best_subsets(design, "y", "cv_rmse", size, folds=folds, progress=False)

    values = np.column_stack([np.ones(len(design)), design])
    pairs = list(combinations(range(1, 29), 2))
    seconds, results = race(
        {"ours": lambda: search(8), "cvmatrix": lambda: peers.cvmatrix_all(values, pairs, folds)}, 2
    )
    mse = results["cvmatrix"][:, 1].reshape(len(pairs), 8) ** 2
    pooled = np.sqrt(np.average(mse, axis=1, weights=np.bincount(folds[0])[1:]))
    np.testing.assert_allclose(results["ours"].query("size == 2").cv_rmse, np.sort(pooled)[:5], rtol=0, atol=1e-9)
    per_fit = seconds["ours"] / count_formulas(28, 8) / 8
    yield "4,791,322 formulas × 8 folds", duration(seconds["ours"]), "", "", "", ""
    yield against("The same, per fit", per_fit, "statsmodels", loop() / 2568, 3000)
    yield against("The same, per fit", per_fit, "cvmatrix", seconds["cvmatrix"] / mse.size)
    yield memory("The same, peak allocation", peak_bytes(lambda: search(8)), 1e9)


def top_five() -> Iterator[Row]:
    """Branch and bound. Its cost depends on the data, so several tables are tried."""
    tables = {f"sample {i + 1}": chapter(i).design for i in range(3)}
    tables |= {"correlated": synthetic(1125, 28), "noise": synthetic(1125, 28).assign(y=chapter().design.y.to_numpy())}
    tables["30 equally useful"] = independent(1125, 30)
    tables["steeply fading"] = independent(1125, 28, fading=0.8)
    tables["24 equally useful and a near copy"] = with_near_copy(independent(1125, 24))
    for name, design in tables.items():
        seconds, results = race({"ours": lambda design=design: r2rmse.best_subsets(design, "y")})  # type: ignore[misc]
        if from_r := peers.in_r("leaps", design=design):
            np.testing.assert_allclose(results["ours"].adj_r2, from_r[1][:, 0], rtol=0, atol=1e-9)
            yield against(f"Top five of every size, {name}", seconds["ours"], "R, leaps", from_r[0], 2)
        else:
            yield f"Top five of every size, {name}", duration(seconds["ours"]), "R is not installed", "", "", ""


def a_million_rows() -> Iterator[Row]:
    """1,000,000 rows × 30 features, 8 formulas, 8 × 10 folds."""
    table, folds = synthetic(10**6, 30), r2rmse.repeated_folds(10**6, 8, 10)
    formulas = random_formulas(list(table)[:-1], 8, 8, stream(0, "benchmark"))
    used = list(dict.fromkeys(name for terms in formulas for name in terms))
    values = np.ascontiguousarray(np.column_stack([np.ones(len(table)), table[[*used, "y"]]]))
    positions = [[1 + used.index(name) for name in terms] for terms in formulas]
    runners = {
        "ours": lambda: r2rmse.cross_validate(table, "y", formulas, folds),
        "cvmatrix": lambda: peers.cvmatrix_all(values, positions, folds),
    }
    seconds, results = race(runners)
    _agree(results["ours"], results["cvmatrix"])
    size = table.memory_usage().sum()
    yield against("1,000,000 rows, 8 formulas, 80 splits", seconds["ours"], "cvmatrix", seconds["cvmatrix"], 4)
    yield memory("The same, peak with the table", size + peak_bytes(runners["ours"]), 4 * size)


JOBS = [the_chapter, many_formulas, every_formula, top_five, a_million_rows]
