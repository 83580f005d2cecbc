"""Against R, and against published answers. All but those on the bundled table need the reference folder."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from oracles import exact_fit, exact_sse

import r2rmse
from conftest import ROOT
from r2rmse.models.descent import descend
from r2rmse.stats import inference, metrics
from r2rmse.stats.folds import initial_split


def close(ours, theirs, within=1e-10):
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=0, atol=within)


@pytest.fixture(scope="module")
def chapter(reference):
    return r2rmse.encode(r2rmse.load("nhanes-2015"), "lbxglu", codes=True, standardize=True)


@pytest.fixture(scope="module", params=["bundled", "chapter"])
def r(request):
    """R's run on the bundled table, which tests/r/bundled.R makes, and its run on the R chapter's own."""
    if request.param == "bundled":
        folder, design = ROOT / "tests/r/bundled", r2rmse.encode(r2rmse.load(), "lbxgh", codes=True, standardize=True)
        sizes = (2537, 1692, 160)
    else:
        folder, design = (
            request.getfixturevalue("reference") / "reference/r-chapter",
            request.getfixturevalue("chapter"),
        )
        sizes = (1125, 751, 2568)
    design = design.rename(columns={design.columns[-1]: "y"})
    found = {path.name.split(".")[0]: pd.read_csv(path) for path in folder.glob("*.csv*")}
    folds = found["folds"].set_index("seqn")
    found |= {"train": design.loc[folds.index], "test": design.drop(folds.index), "sizes": sizes}
    found["terms"] = found["formulas"].terms.str.split(" + ", regex=False).tolist()
    scores = r2rmse.cross_validate(found["train"], "y", found["terms"], folds.to_numpy().T, "by_fold")
    return found | {"scores": scores.sort_values(["repeat", "fold"])}


@pytest.fixture
def cases(reference):
    return reference / "data" / "cases"


def test_the_chapters_table(chapter):
    levels = {"ridreth1": range(2, 6), "dmdeduc2": range(2, 6), "dmdmartl": range(2, 7)}
    levels["indhhin2"] = [2, 3, 4, 5, 6, 8, 10, 11, 12, 13, 14]
    dummies = [f"{name}.{code}" for name, codes in levels.items() for code in codes]
    assert list(chapter) == ["riagendr.2", "ridageyr", *dummies, "bmxbmi", "diq010.2", "lbxglu"]
    assert (len(r2rmse.load("nhanes-2015")), len(chapter), chapter.index.name) == (5719, 1876, "seqn")
    printed = [[0.15617810, 0.20545760, -0.30006288], [1.59749118, -0.08208648, -0.70905532]]
    close(chapter[["ridageyr", "bmxbmi", "lbxglu"]][:2], printed, 1e-8)


def test_every_splits_scores(r):
    assert (len(r["train"]), len(r["test"]), len(r["scores"])) == r["sizes"]
    assert r["scores"].n_holdout[:8].tolist() == [len(part) for part in np.array_split(r["train"].index, 8)]
    close(r["scores"][["model_id", "adj_r2", "rmse"]], r["per_split"][["model_id", "adj_r2", "rmse"]])


def test_both_tests(r):
    z = r["scores"][["adj_r2", "rmse"]].apply(lambda x: (x - x.mean()) / x.std())
    kept = z[(z.abs() < 2).all(axis=1)]
    ours = pd.DataFrame(vars(test(kept.adj_r2, kept.rmse)) for test in (inference.pearson, inference.paired_t))
    close(ours.drop(columns="se"), r["tests"].drop(columns="test"))
    assert ours.p.tolist() == pytest.approx(r["tests"].p.tolist(), rel=1e-8, abs=0)


def test_final_fits(r):
    for terms, theirs in zip(r["terms"], r["final_fits"].drop(columns="model_id").to_numpy()):
        model = r2rmse.fit(r["train"], "y", terms)
        pair = r["test"].y, model.predict(r["test"])
        on_test = [score(*pair) for score in (metrics.rmse, metrics.squared_correlation, metrics.r2)]
        close([*(model.scores[name] for name in ("adj_r2", "aic", "bic")), *on_test], theirs)


def test_best_subsets_match_leaps(r):
    ours, theirs = r2rmse.best_subsets(r["train"], "y"), r["best_subsets"]
    assert [set(terms) for terms in ours.terms] == [set(terms.split(" + ")) for terms in theirs.terms]
    close(ours[["size", "adj_r2"]], theirs[["size", "adj_r2"]])

    def sse(terms):
        x, y = r["train"][list(terms)].to_numpy(), r["train"].y.to_numpy()
        return exact_sse(exact_fit(x, y)[0], x, y)

    # Cp multiplies the error in an RSS by the rows. Where leaps is furthest from us, exact arithmetic decides.
    close(ours.cp, theirs.cp, 1e-9)
    n, apart = len(r["train"]), (ours.cp - theirs.cp).abs()
    assert (apart > 1e-10).sum() <= 1
    if apart.max() > 1e-10:
        row = apart.idxmax()
        close(
            ours.cp[row], sse(ours.terms[row]) / sse(ours.terms.iloc[-1]) * (n - 29) - n + 2 * (ours["size"][row] + 1)
        )


def test_kept_gaps_match_r():
    theirs = pd.read_csv(ROOT / "tests/r/bundled/gaps.csv").iloc[0]
    result = r2rmse.compare(r2rmse.load(), "lbxgh", ".", gaps="keep")
    close([result.rows_used, *result.leaderboard.loc[0, ["adj_r2", "aic", "loo_rmse"]]], theirs, 1e-9)


def test_printed_formula_values():
    close(metrics.rmse_to_adjusted_r2(1.035591, 985, 1062.246, [0, 4]), [0.00554, 0.00148], 5e-6)
    rmse = np.random.default_rng(0).uniform(1, 2.5e6, (100_000, 1))
    rows, ss_tot, terms = np.array([[1, 2, 2, 2, 2, 1, 1], [1, 1, 1, 3, 3, 3, 3], [1, 1, 2, 1, 2, 1, 2]])
    means = metrics.rmse_to_adjusted_r2(rmse, 985 * rows, 1062.246 * ss_tot, 4 * terms).mean(axis=0)
    assert means == pytest.approx([-1.93e12, -3.86e12, -3.87e12, -1.29e12, -1.29e12, -6.44e11, -6.47e11], rel=0.01)


@pytest.mark.parametrize(
    ("formula", "printed"),
    [
        ("diq010.2 ridreth1.2 dmdeduc2.4", [0.816, 0.324]),
        ("ridreth1.3 indhhin2.11 indhhin2.2 diq010.2 ridreth1.2 bmxbmi dmdmartl.4", [0.819, 0.318]),
    ],
)
def test_printed_showdown_is_within_the_spread(chapter, formula, printed):
    part, scores = chapter[[*formula.split(), "lbxglu"]], []
    for seed in range(2000):
        rows = initial_split(1876, 0.6, seed)
        pair = part.lbxglu[~rows], r2rmse.fit(part[rows], "lbxglu", formula.split()).predict(part[~rows])
        scores.append([metrics.rmse(*pair), metrics.squared_correlation(*pair)])
    low, high = np.quantile(scores, [0.025, 0.975], axis=0)
    close([low, high], [[0.72, 0.25], [0.95, 0.38]], 0.012)
    assert (low < printed).all() and (printed < high).all()


def test_the_post(cases):
    rows = pd.read_csv(cases / "metrics-post.csv")
    x, y, train = rows.filter(like="x").to_numpy(), rows.y.to_numpy(), (rows.set == "train").to_numpy()
    *_, weights = descend(x[train], y[train], 0.001, 100, seed=1)
    printed = [0.3620, -0.2652, 0.0333, -0.0457, 0.0357, -0.1145]
    close(weights, printed, 2e-4)
    close(r2rmse.fit(rows[train], "y", list(rows)[:5]).slopes, printed[1:], 5e-4)
    guess = weights[0] + x @ weights[1:]
    close(guess[0], 0.5332, 2e-4)
    for score, values, within in [
        (metrics.r2, [0.9267, 0.9302], 2e-4),
        (metrics.accuracy, [0.650, 0.775], 1e-9),
        (metrics.rmse, [0.0508, 0.0443], 1e-4),
        (metrics.mse, [0.00258, 0.00197], 1e-5),
    ]:
        close([score(y[part], guess[part]) for part in (train, ~train)], values, within)


@pytest.mark.parametrize(
    ("name", "degree"),
    [("Norris", 1), ("Pontius", 2), ("Filip", 10), ("Longley", 0), *((f"Wampler{i}", 5) for i in range(1, 6))],
)
def test_nist(cases, name, degree):
    path = cases / "nist" / f"{name}.dat"
    certified = float(re.search(r"R-Squared\s+(\S+)", path.read_text())[1])
    y, *x = np.loadtxt(path, skiprows=60).T
    table = pd.DataFrame(
        {f"x{i}": each for i, each in enumerate([x[0] ** k for k in range(1, degree + 1)] or x)}
    ).assign(y=y)
    terms = list(table)[:-1]
    model = r2rmse.fit(r2rmse.encode(table, "y"), "y", terms)
    # With the table doubled, each training fold is the certified problem.
    doubled = r2rmse.cross_validate(pd.concat([table, table]), "y", [terms], np.repeat([1, 2], len(y)))
    compared = r2rmse.compare(table, "y", [terms]).leaderboard.r2[0]
    assert model.aliased == [] and doubled["rank"].tolist() == [len(terms) + 1] * 2
    close(
        [model.scores["r2"], *doubled.r2, compared, r2rmse.best_subsets(table, "y").r2.iloc[-1]], [certified] * 5, 1e-9
    )


def test_hitters(cases):
    table = r2rmse.load(cases / "Hitters.csv")
    design = r2rmse.encode(table, "Salary")
    best = r2rmse.best_subsets(design, "Salary", top=1).set_index("size")
    assert design.shape == (263, 20)
    assert (best.adj_r2.idxmax(), best.cp.idxmin(), best.bic.idxmin()) == (11, 10, 6)
    assert set(best.terms[6]) == {"AtBat", "Hits", "Walks", "CRBI", "Division.W", "PutOuts"}
    close([best.adj_r2[11]], [0.5225705787])
    close([best.r2[6]], [0.5087146], 1e-7)
    result = r2rmse.compare(table, "Salary")
    assert [result.leaderboard["size"][result.picks[rule]] for rule in ("adj_r2", "cp", "bic")] == [11, 10, 6]


def test_auto(cases):
    table = r2rmse.load(cases / "Auto.csv")
    powers = r2rmse.compare(table, "mpg", [f"poly(horsepower, {k})" for k in (1, 2, 3, 4)], folds=392, repeats=1)
    close(powers.leaderboard.loo_rmse[:4] ** 2, [24.23151352, 19.24821312, 19.33498406, 19.4244303], 1e-7)
    close([powers.rows_used, powers.leaderboard.cv_rmse[0]], [392, 4.9226], 1e-4)
    close(powers.leaderboard.adj_r2[0], 0.605, 5e-4)
    origin = r2rmse.compare(table, "mpg", ["origin", "C(origin)", "horsepower"])
    close(origin.leaderboard.adj_r2[:2], [0.3177, 0.3284], 5e-5)
    columns = r2rmse.compare(table, "mpg").to_dict()["columns"]
    assert (columns["name"], columns["horsepower"]) == ("ignored", "numeric")


def test_prostate(cases):
    table = pd.read_csv(cases / "prostate.csv", index_col="id")
    train, test = (table[table.train == flag].drop(columns="train") for flag in "TF")
    best = r2rmse.best_subsets(train, "lpsa")
    pick = best.terms[best.adj_r2.idxmax()]
    formulas = [[], list(train)[:-1], ["lcavol", "lweight"], pick]
    errors = [metrics.mse(test.lpsa, r2rmse.fit(train, "lpsa", terms).predict(test)) for terms in formulas]
    assert len(pick) == 7
    close(errors, [1.056733, 0.521274, 0.492482, 0.516514], 1e-6)


def test_files_as_published(cases):
    assert r2rmse.load(cases / "winequality-red.csv").shape == (1599, 12)
    students = r2rmse.load(cases / "student-mat.csv")
    assert students.shape == (395, 33) and students.G1.dtype == students.G2.dtype == float
    with pytest.raises(r2rmse.InputError, match="Line 2 "):
        r2rmse.load(cases / "student-mat_stray-semicolon.csv")
    air = r2rmse.load(cases / "AirQualityUCI.csv", missing=["-200"])
    assert air.shape == (9357, 15) and air["CO(GT)"][0] == 2.6 and air["T"].isna().sum() == 366


def test_ames(cases, cli):
    line = ["compare", "--data", cases / "AmesHousing.txt", "--target", "SalePrice", "--format", "json"]
    found = json.loads(cli(*line, "--repeats", 1)[1])
    assert (found["rows_used"], found["split"], found["filled"]["Lot Frontage"]) == (
        2930,
        {"kind": "rows", "column": None},
        490,
    )
    assert found["columns"]["Neighborhood"] == "categorical"
    status, _, message = cli(*line, "--gaps", "drop")
    assert status == 2 and "'Pool QC'" in message and "--gaps keep" in message
    found = json.loads(cli(*line, "--missing", "", "--gaps", "drop", "--repeats", 1)[1])
    assert found["rows_used"] == 2269 and found["method"] == "forward"
    assert [found["columns"][name] for name in ("Order", "PID", "1st Flr SF")] == ["ignored", "ignored", "numeric"]
    assert "None" in set(r2rmse.load(cases / "AmesHousing.txt")["Mas Vnr Type"])
