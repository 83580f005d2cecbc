"""Every path to a score, against one plain fit on each training set in exact arithmetic."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from oracles import awkward_table, exact_fit, exact_sse

from conftest import FAULTS
from r2rmse import best_subsets, compare, cross_validate, encode, fit, repeated_folds
from r2rmse.analysis.contest import contest
from r2rmse.analysis.tournament import standings, tournament
from r2rmse.kernels import paths
from r2rmse.kernels.samples import Samples, TrainingSets
from r2rmse.models import subsets as subset_family
from r2rmse.stats import metrics, rules
from r2rmse.stats.crossval import pooled
from r2rmse.stats.folds import as_resamples
from r2rmse.stats.inference import paired_t, pearson

N, NAMES = 21, list("abcde")
EVERY_ROW = frozenset(range(N))
SUBSETS = [each for size in range(1, 6) for each in combinations(range(5), size)]
CLOSE = {"rel": 1e-6, "abs": 1e-9}


class Plain:
    """Exact fits on one table, and the searches written out with them."""

    def __init__(self, table):
        self.x, self.y = table[NAMES].to_numpy(), table.y.to_numpy()
        self.fit = cache(self._fit)

    def _fit(self, columns, out):
        """Training SSE, holdout SSE and rank, without the rows ``out``."""
        x, train, held = self.x[:, list(columns)], sorted(EVERY_ROW - out), sorted(out)
        coefficients, rank = exact_fit(x[train], self.y[train])
        return *(exact_sse(coefficients, x[rows], self.y[rows]) for rows in (train, held)), rank

    def rmse(self, columns, splits):
        return float(sum(self.fit(tuple(columns), out)[1] for out in splits) / sum(map(len, splits))) ** 0.5

    def loo(self, columns):
        return self.rmse(columns, [frozenset([row]) for row in range(N)])

    def independent(self, subsets, out):
        return [each for each in subsets if self.fit(each, out)[2] == len(each) + 1]

    def least(self, subsets, out):
        """The subsets with the least training SSE. Several may tie."""
        sse = {each: self.fit(each, out)[0] for each in self.independent(subsets, out)}
        return [each for each in sse if sse[each] <= min(sse.values()) * (1 + 1e-8)]

    def best(self, size, out):
        return self.least(combinations(range(5), size), out) or self.best(size - 1, out)

    def forward(self, size, out):
        if size == 0:
            return [()]
        shorter = self.forward(size - 1, out)
        grown = [each for start in shorter for each in self.least([(*start, j) for j in range(5)], out)]
        return grown or shorter

    def nested(self, search, size, splits):
        """The least and the greatest holdout SSE of each split that a choice among ties could give."""
        errors = [[float(self.fit(each, out)[1]) for each in search(size, out)] for out in splits]
        return np.array([min(each) for each in errors]), np.array([max(each) for each in errors])


def splits_of(folds):
    return [frozenset(np.flatnonzero(each == k).tolist()) for each in folds for k in range(1, folds.max() + 1)]


@pytest.mark.parametrize("seed", [*range(32), 236, 461, 609, 639])
def test_every_path_agrees_with_the_plain_fit(seed, monkeypatch):
    table, rng = awkward_table(seed, N), np.random.default_rng(seed)
    plain, nothing = Plain(table), frozenset()
    uneven = np.array([repeated_folds(N, 3, 1, seed)[0], rng.permutation([1] * 4 + [2] * 8 + [3] * 9)])
    splits = splits_of(uneven)

    # Cross-validation, one formula at a time and many together, with the columns in any order.
    formulas = [tuple(rng.permutation(5)[:size].tolist()) for size in (2, 3, 4, 5, 5)]
    for group in [formulas, *([each] for each in formulas)]:
        scores = cross_validate(table, "y", [[NAMES[j] for j in each] for each in group], uneven)
        expected = [plain.fit(each, out) for each in group for out in splits]
        assert scores["rank"].tolist() == [rank for *_, rank in expected]
        assert (scores.rmse**2 * scores.n_holdout).tolist() == pytest.approx([sse for _, sse, _ in expected], **CLOSE)

    # Leave-one-out.
    board = compare(table, "y", [[NAMES[j] for j in each] for each in formulas[2:4]], folds=3).leaderboard
    assert board.loo_rmse[:2].tolist() == pytest.approx([plain.loo(each) for each in formulas[2:4]], **CLOSE)

    # Both searches through every subset.
    subsets = plain.independent(SUBSETS, nothing)
    for by, loss in [("cv_rmse", lambda s: plain.rmse(s, splits)), ("adj_r2", lambda s: plain.fit(s, nothing)[0])]:
        found = best_subsets(table, "y", by, top=2, folds=uneven)
        assert set(found["size"]) == set(map(len, subsets))
        for size, rows in found.groupby("size"):
            chosen = [tuple(NAMES.index(name) for name in terms) for terms in rows.terms]
            assert set(chosen) <= set(subsets)
            least = sorted(float(loss(each)) for each in subsets if len(each) == size)[:2]
            assert [float(loss(each)) for each in chosen] == pytest.approx(least, **CLOSE)
            assert rows.cv_rmse.tolist() == pytest.approx([plain.rmse(each, splits) for each in chosen], **CLOSE)

    # The searches of `compare`, repeated in each fold.
    for method, search in [("exact", plain.best), ("forward", plain.forward)]:
        if method == "forward":
            monkeypatch.setattr(subset_family, "QUICK_NODES", 0)
        result = compare(table, "y", include=NAMES, folds=3, repeats=1, seed=seed)
        assert result.method == method and len(result.leaderboard) == max(map(len, subsets)) + 1
        for size, cv_rmse in enumerate(result.leaderboard.cv_rmse[:-1], 1):
            low, high = plain.nested(search, size, splits[:3])
            assert low.sum() * (1 - 1e-6) <= cv_rmse**2 * N <= high.sum() * (1 + 1e-6)

    # The tournament: each rule's model is the plain fit of its terms, and the rules pick the right sizes.
    origin = table.median().to_numpy()
    models = dict(
        zip(rules.LABELS, contest(table.to_numpy()[None], as_resamples(uneven, uneven.shape[1]), origin).weights[0])
    )
    terms = {rule: tuple(np.flatnonzero(weights[1:-1]).tolist()) for rule, weights in models.items()}
    rows = np.column_stack([np.ones(N), table - origin])
    for rule, weights in models.items():
        assert np.sum((rows @ weights) ** 2) == pytest.approx(plain.fit(terms[rule], nothing)[0], rel=1e-5), rule
    longest = max(map(len, subsets))
    assert len(terms["r2"]) == len(terms["full"]) == longest
    path = next(each for each in plain.forward(5, nothing) if set(each) == set(terms["r2"]))
    if len(plain.forward(5, nothing)) == 1:
        loo = [plain.loo(path[:size]) for size in range(longest + 1)]
        assert loo[len(terms["loo_rmse"])] == pytest.approx(min(loo), rel=1e-6)
    low, high = np.array([plain.nested(plain.forward, size, splits) for size in range(6)]).transpose(1, 0, 2)
    sizes = np.minimum(np.arange(6), longest)
    assert low.sum(axis=1)[sizes == len(terms["cv_rmse"])].min() <= high.sum(axis=1).min() * (1 + 1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_forward_selection_on_more_columns_than_rows(seed):
    n, width, steps = 16, 30, 12
    tables = np.random.default_rng(seed).normal(size=(2, n, width + 2))
    tables[:, :, 0] = 1
    training = np.arange(n) % 8 != np.arange(3)[:, None]
    samples = Samples(tables, np.zeros((2, width + 2)))
    path = paths.selected(TrainingSets(samples, training), steps)
    for (rows, table), order, weights in zip(product(training, tables), path.order, path.weights, strict=True):
        chosen = [0]
        for step in range(steps):
            others = [j for j in range(1, width + 1) if j not in chosen]
            fits = {j: np.linalg.lstsq(table[rows][:, [*chosen, j]], table[rows, -1]) for j in others}
            best = min(fits, key=lambda j: fits[j][1][0])
            chosen.append(best)
            assert order[step] == best - 1
            errors = table[:, -1] - table[:, chosen] @ fits[best][0]
            assert table @ weights[step + 1] == pytest.approx(errors, **CLOSE)


def test_a_rare_level_before_an_aliased_pair():
    table = pd.read_csv(FAULTS / "rare-first.csv")
    board = compare(table, "price", ["kind + area + area2", "kind + area"]).leaderboard
    assert board.cv_rmse[:2].round(3).tolist() == [8.218, 8.218]


@pytest.mark.parametrize("tick", [1, 1000], ids=["seconds", "milliseconds"])
def test_forward_selection_finds_the_difference_of_two_epoch_times(tick, monkeypatch):
    rng = np.random.default_rng(0)
    start, length = 1.7e9 + rng.integers(0, 3e8, 400), rng.integers(1, 60, 400)
    table = pd.DataFrame({"start": start, "end": start + length, "other": rng.normal(size=400)}) * tick
    table["y"] = length / 15 + 0.1 * rng.normal(size=400)
    played = tournament(table, "y", [200], trials=20, folds=5, repeats=1, seed=1)
    errors = standings(played.results, ["rows"], "test_rmse").set_index("rule").test_rmse
    assert errors[["Adjusted R²", "BIC", "Repeated k-fold", "Full model"]].tolist() == pytest.approx([0.1] * 4, rel=0.1)
    monkeypatch.setattr(subset_family, "QUICK_NODES", 0)
    assert compare(table, "y").leaderboard.cv_rmse.min() == pytest.approx(0.1, rel=0.1)


def test_the_order_of_uneven_repeats_does_not_matter():
    rng = np.random.default_rng(3)
    samples = rng.normal(size=(60, 40, 6))
    samples[:, :, -1] += samples[:, :, :-1] @ [0.8, 0.5, 0.3, 0.2, 0]
    folds = np.array([np.repeat([1, 2, 3], counts) for counts in ([3, 12, 25], [25, 12, 3])])
    np.testing.assert_allclose(
        contest(samples, as_resamples(folds, folds.shape[1])).weights,
        contest(samples, as_resamples(folds[::-1], folds[::-1].shape[1])).weights,
        atol=1e-10,
    )


@pytest.mark.parametrize("unit", [1e80, 1e-200, 1e300, 1e-300])
def test_the_targets_unit_changes_only_the_unit_of_the_errors(small, unit):
    def results(table):
        design, folds = encode(table, "y"), repeated_folds(40, 4, 2)
        result, model = compare(table, "y"), fit(design, "y", ["a", "b"])
        scores = cross_validate(design, "y", [["a"], ["a", "b"]], folds)
        best = best_subsets(design, "y", "cv_rmse", folds=folds)
        played = tournament(design, "y", [24], trials=10, folds=4, repeats=1, seed=1).results
        guess = model.predict(design)
        errors = [result.leaderboard.cv_rmse, result.leaderboard.loo_rmse, [gap.high for gap in result.gaps]]
        errors += [scores.rmse, pooled(scores).cv_rmse, best.cv_rmse, played.test_rmse, model.slopes, guess]
        errors += [[metrics.rmse(design.y, guess), paired_t(design.y, guess).high]]
        pure = [result.leaderboard.adj_r2, list(result.picks.values()), scores.adj_r2, scores.holdout_r2, best.cp]
        pure += [[metrics.r2(design.y, guess), pearson(design.y, guess).estimate]]
        aic = [result.leaderboard.aic, best.aic, [model.scores["aic"]]]
        assert max(map(len, repr(result).splitlines())) <= 100
        return map(np.concatenate, (errors, pure, aic))

    errors, pure, aic = results(small)
    scaled_errors, scaled_pure, scaled_aic = results(small.assign(y=small.y * unit))
    np.testing.assert_allclose(scaled_errors / unit, errors, rtol=1e-8)
    np.testing.assert_allclose(scaled_pure, pure, atol=1e-9)
    np.testing.assert_allclose(scaled_aic, aic + 2 * 40 * np.log(unit), rtol=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_among_exact_fits_the_smallest_wins(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(40, 4)) + 10.0 ** rng.integers(0, 7), columns=list("abcd"))
    table["y"] = 0.3 * table.c + 0.1
    if seed % 2:
        monkeypatch.setattr(subset_family, "QUICK_NODES", 0)
    for formulas in (None, ["a + b + c + d", "c + d", "c", "a + c"]):
        result = compare(table, "y", formulas, seed=seed)
        picked = {rule: result.leaderboard.formula[row] for rule, row in result.picks.items() if row is not None}
        assert set(picked.values()) == {"c"} and set(result.picks) - set(picked) == {"cp"}
    best = best_subsets(table, "y", "cv_rmse", top=1, folds=repeated_folds(40, 4, 2))
    assert best.cv_rmse.tolist() == [0] * 4
    sizes = tournament(table, "y", [24], trials=10, folds=4, repeats=1, seed=1).results.groupby("rule")["size"].max()
    assert sizes[["R²", "Adjusted R²", "AIC", "BIC", "Leave-one-out", "Repeated k-fold"]].tolist() == [1] * 6


def test_the_exact_fit_file():
    result = compare(pd.read_csv(FAULTS / "exact-fit.csv"), "y")
    assert result.leaderboard.formula[result.picks["cv_rmse"]] == "a"


def test_every_rule_takes_the_mean_when_a_sample_has_no_event():
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(200, 3)), columns=list("abc"))
    played = tournament(table.assign(y=1.0 * (table.index < 3)), "y", [20], trials=30, folds=4, repeats=1, seed=1)
    assert set(standings(played.results, ["rows"], "test_rmse").rule) == set(rules.LABELS.values())
