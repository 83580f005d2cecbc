"""The verdict's sentences, its interval and its warnings."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from oracles import lstsq_errors

from conftest import FAULTS
from r2rmse import InputError, compare, cross_validate, load, repeated_folds
from r2rmse.notebook import open_study
from r2rmse.report.remarks import split_of
from r2rmse.stats.inference import rmse_difference


def noisy(seed, n=200):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.normal(size=n), "b": rng.integers(1, 6, n), "c": rng.uniform(20, 900, n)})
    return table.assign(y=np.exp(0.3 * table.a + 0.2 * rng.normal(size=n)) * 100)


@pytest.mark.parametrize("seed", range(5))
def test_a_wild_formula_is_clearly_worse_and_no_rmse_is_negative(seed):
    result = compare(noisy(seed, 100), "y", ["poly(a, 20)", "poly(a, 2)"])
    wild, best, _ = result.to_dict()["formulas"]
    assert wild["cv_rmse"] > 20 * best["cv_rmse"]
    assert 0 < wild["gap_low"] < wild["cv_rmse"] - best["cv_rmse"] < wild["gap_high"]
    assert re.search(
        r"#1, whose error is higher by [^:]*: that is \S+ times the lowest error, and worse", result.verdict
    )


def test_a_formula_far_behind_is_never_called_noise():
    seen = 0
    for seed in range(12):
        result = compare(noisy(seed, 100), "y", ["poly(a, 7)", "poly(a, 2)"])
        wild, best, _ = result.to_dict()["formulas"]
        assert best["cv_rmse"] + wild["gap_low"] > 0
        if wild["cv_rmse"] > 1.5 * best["cv_rmse"] and wild["gap_low"] < 0:
            seen += 1
            assert re.search(r"#1, whose error [^:]*: that is \S+ times the lowest error, though", result.verdict)
    assert seen


@pytest.mark.parametrize(("tails", "coverage"), [("normal", 0.95), ("heavy noise", 0.95), ("heavy predictors", 0.927)])
def test_coverage_and_power(tails, coverage):
    """The rates are those that the guide reports, less two and a half Monte Carlo errors."""
    rng, folds = np.random.default_rng(1), repeated_folds(120, 8, 5)
    covered, detected = [], []
    for _ in range(250):
        a, b = rng.lognormal(size=(2, 120)) / 2 if tails == "heavy predictors" else rng.normal(size=(2, 120))
        noise = rng.standard_t(3, 120) / 3**0.5 if tails == "heavy noise" else rng.normal(size=120)
        table = pd.DataFrame({"a": a, "b": b, "y": a + b + noise})
        scores = cross_validate(table, "y", [["a"], ["b"], ["a", "b"]], folds)
        first, second, both = scores.rmse.to_numpy().reshape(3, -1) ** 2
        covered.append(not rmse_difference(first, second, 1 / 7).excludes_zero)  # equal by symmetry
        detected.append(rmse_difference(first, both, 1 / 7).low > 0)
    assert np.mean(covered) > coverage - 2.5 * (coverage * (1 - coverage) / 250) ** 0.5 and np.mean(detected) > 0.85


def test_the_interval_is_the_same_either_way_round():
    a, b = np.random.default_rng(0).exponential(size=(2, 40)) * [[3], [1]]
    forth, back = rmse_difference(a, b, 0.1), rmse_difference(b, a, 0.1)
    assert [forth.low, forth.high, forth.p] == pytest.approx([-back.high, -back.low, back.p])


def test_the_searchs_error_is_not_given_as_the_formulas():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(32, 1)) + 0.5 * rng.normal(size=(32, 8))
    table = pd.DataFrame(x).add_prefix("x").assign(y=x.mean(axis=1) + 0.5 * rng.normal(size=32))
    result = compare(table, "y")
    found = result.to_dict()
    leader = found["formulas"][found["picks"]["cv_rmse"]]
    columns = [int(term[1:]) for term in leader["terms"]]
    folds = repeated_folds(32, 8, 5)
    errors = [lstsq_errors(x, table.y.to_numpy(), columns, each != k, each == k) for each in folds for k in range(1, 9)]
    as_written = np.sqrt(np.mean(np.square(errors)))
    assert found["leader_as_written"] == pytest.approx(as_written) and as_written < leader["cv_rmse"]
    assert re.search(
        rf"searching for \d terms?: {leader['cv_rmse']:.4f}\..*As written it scores {as_written:.4f}", result.verdict
    )
    assert [each["cv_of"] for each in found["formulas"]] == ["search"] * 8 + ["formula"]
    assert "that of formula #1" in compare(table, "y", leader["formula"]).verdict


def test_every_pick_that_is_worse_has_its_number():
    result = compare(load(), "lbxgh")
    worse = [row for row in result.picks.values() if result.gaps[row].low > 0]
    assert len(set(worse)) > 1
    for row in worse:
        shown = re.search(rf"#{row + 1}, whose error is higher by (\S+) \(95% interval", result.verdict)[1]
        assert float(shown) == pytest.approx(result.gaps[row].estimate, rel=0.05)


@pytest.mark.parametrize(("rows", "features", "cap"), [(300, 60, 40), (24, 60, 19), (300, 6, None)])
def test_a_cap_is_reported_as_a_cap(rows, features, cap):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, features))
    table = pd.DataFrame(x).add_prefix("x").assign(y=x[:, :30].sum(axis=1) + 3 * rng.normal(size=rows))
    result = compare(table, "y", repeats=1)
    assert result.to_dict()["cap"] == cap
    at_cap = cap in result.leaderboard["size"][[row for row in result.picks.values() if row is not None]].tolist()
    assert at_cap == ("(the cap)" in result.details) == (f"stops at {cap} terms" in result.verdict) == (cap is not None)


def test_the_seed_is_in_every_form(cli):
    flags = ["compare", "--data", FAULTS / "rare-first.csv", "--target", "price", "--seed", 77]
    assert "seed 77" in " ".join(cli(*flags)[1].split())
    assert json.loads(cli(*flags, "--format", "json")[1])["seed"] == 77
    assert "seed 77" in cli(*flags, "--format", "csv")[2]


def with_code(table, name, *codes):
    return table.assign(**{name: np.concatenate([codes, table[name][len(codes) :]])})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.assign(z=np.log(t.y)), "given away by 'z'"),
        (lambda t: t.assign(z=(1 / t.y).round(4)), "given away by 'z'"),
        (lambda t: t.assign(z=1.0 * (t.y > 100)), "given away by 'z'"),
        (lambda t: t.assign(z=pd.qcut(t.y, 3, ["low", "mid", "high"]).astype(str)), "given away by 'z'"),
        (lambda t: t.assign(z=t.y, y=t.y.round(-1)), "given away by 'z'"),
        (lambda t: with_code(t, "c", -200, -200, -200), "^-200 looks like a code for missing.*'c'"),
        (lambda t: with_code(t, "c", 9999), "^9999 looks.*'c'"),
        (lambda t: with_code(t, "a", -999), "^-999 looks.*'a'"),
        (lambda t: with_code(t, "y", 9999, 9999), "^9999 looks.*'y'"),
        (lambda t: with_code(t, "b", 77, 77, 99, 99), "^99 looks.*77 looks"),
        (lambda t: t.rename(columns={"c": "WTMEC2YR"}), "survey weight.*'WTMEC2YR'"),
        (lambda t: t.rename(columns={"c": "Sampling weight"}), "survey weight"),
        (lambda t: t.assign(weight=t.c / t.c.mean()), "survey weight.*'weight'"),
    ],
)
def test_what_makes_a_result_worthless_is_named_above_the_verdict(change, words):
    result = compare(change(noisy(1)), "y")
    assert re.search(words, " ".join(result.to_dict()["warnings"]))
    assert result.details.index("Warning\n") < result.details.index("Verdict\n") and "warning" in result.verdict
    assert any(line.startswith("Warning: ") for line in repr(result).splitlines()[:4])


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t,
        lambda t: t.rename(columns={"c": "weight", "b": "wt"}),
        lambda t: t.assign(b=t.b % 3 - 1),
        lambda t: t.assign(b=t.b + 4),
        lambda t: with_code(t, "c", 999),
        lambda t: t.assign(z=1.0 * (t.y == t.y.max())),
        lambda t: t.assign(z=t.y + t.a),
        lambda t: t[:6].assign(z=np.log(t.y)),
    ],
)
def test_ordinary_columns_raise_no_warning(change):
    assert compare(change(noisy(1)), "y", folds=3).warnings == []


def test_a_warning_goes_away_with_its_remedy():
    table = with_code(noisy(1), "c", -200, -200).assign(z=lambda t: np.log(t.y))
    assert compare(table, "y", missing=["-200"], exclude=["z"]).warnings == []
    assert compare(table, "y", "a + b").warnings == []


def test_copies_of_noise_do_not_beat_the_mean():
    result = compare(load(FAULTS / "copies.csv"), "y")
    assert "no formula beats it" in result.verdict and result.rows_used == 90
    study = open_study({"data": FAULTS / "copies.csv", "target": "y"})
    assert len(study.design) == 90 and "60 rows are exact copies" in split_of(study)
    for seen, unseen in [(study.train, study.test), study.parts(1, 1), study.parts(7, 8)]:
        assert not set(seen.y) & set(unseen.y)


def test_unequal_numbers_of_copies_give_the_plain_fits_error():
    rng = np.random.default_rng(2)
    table, original = noisy(2, 30), np.repeat(np.arange(30), rng.integers(1, 6, 30))
    x, y, folds = table.to_numpy()[original, :3], table.y.to_numpy()[original], repeated_folds(30, 8, 5)[:, original]
    errors = [lstsq_errors(x, y, [0, 2], each != k, each == k) for each in folds for k in range(1, 9)]
    found = compare(table.iloc[original], "y", "a + c").leaderboard.cv_rmse[0]
    assert found == pytest.approx(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
    with pytest.raises(InputError, match="copies of only 6"):
        compare(pd.concat([table[:6]] * 9), "y")


def test_rows_that_are_equal_by_chance_are_no_copies():
    rng = np.random.default_rng(3)
    trait = rng.normal(size=(500, 1))
    answers = pd.DataFrame(np.clip(np.round(3 + trait + 0.5 * rng.normal(size=(500, 5))), 1, 5), columns=list("abcdy"))
    assert answers.duplicated().sum() > 100 and compare(answers, "y").split.is_shuffled
