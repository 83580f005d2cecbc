"""Formulas mean what they mean in R. tests/r/answers.R made R's answers."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from r2rmse import InputError, compare, encode, load
from r2rmse.data.encoding import prepare
from r2rmse.data.formulas import Names, parse
from r2rmse.data.formulas.spec import compute
from r2rmse.data.roles import Wishes

HERE = Path(__file__).parents[1]
ANSWERS = pd.read_csv(HERE / "r" / "answers.csv", dtype={"formula": str})


@pytest.fixture(scope="module")
def table():
    rows = pd.read_csv(HERE / "r" / "table.csv")
    return rows.assign(o=pd.Categorical(rows.o, ["low", "mid", "high"], ordered=True))


@pytest.fixture
def tidy():
    return load(HERE / "r" / "table.csv")


def scored(table, formula, **options):
    return compare(table, "y", [formula], folds=2, repeats=1, **options).leaderboard.iloc[0]


def test_r_answered_every_formula():
    assert ANSWERS.formula.tolist() == (HERE / "r" / "formulas.txt").read_text().splitlines()


@pytest.mark.parametrize("r", list(ANSWERS.itertuples()), ids=list(ANSWERS.formula))
def test_formulas_agree_with_r(table, r):
    ours = scored(table, r.formula)
    assert (ours["size"], ours["size"] + 1 - len(ours.aliased)) == (r.columns, r.rank)
    assert [ours.r2, ours.adj_r2, ours.aic] == pytest.approx([r.r2, r.adj_r2, r.aic], rel=1e-10, abs=1e-10)
    if not np.isnan(r.loo_rmse):
        assert ours.loo_rmse == pytest.approx(r.loo_rmse, rel=1e-9)


@pytest.mark.parametrize(
    ("formula", "r2"),
    [
        ("poly(z, 2, raw=TRUE):x", 0.35913),
        ("poly(z, 2):x", 0.01397),
        ("poly(z, 2):a", 0.45907),
        ("a + b %in% a", 0.23973),
    ],
)
def test_interactions_on_the_base_table(formula, r2):
    assert scored(load(HERE / "faults" / "base.csv"), formula).r2 == pytest.approx(r2, abs=5e-6)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("y ~ a + g", "a + g"),
        (".", "a + b + g"),
        (". - b", "a + g"),
        ("a:g", "a:g"),
        ("a * g + b", "a * g + b"),
        ("(a + b + g)^2", "(a + b + g)**2"),
        ("(a + b + g)^(20)", "a * b * g"),
        ("log(a + 9) + I(b^2 + 1)", "np.log(a + 9) + I(b**2)"),
        ("np.log(a + 9) + center(b):a", "np.log(a + 9) + center(b):a"),
        ("poly(a, 3)", "a + I(a**2) + I(a**3)"),
        ("poly(a, degree=2, raw=TRUE)", "a + I(a**2)"),
        ("g.Wien + `a`", "I(g == 'Wien') + a"),
        ("g.WIEN + I(g == 'köln')", "g"),
        ("g.3:a + factor(g)", "I((g == 'Wien') * a) + g"),
    ],
)
def test_formulas_agree_with_statsmodels(small, ours, theirs):
    row, model = scored(small, ours), smf.ols(f"y ~ {theirs}", small).fit()
    press = np.sqrt(np.mean(model.get_influence().resid_press ** 2))
    assert [row.adj_r2, row.aic, row.loo_rmse] == pytest.approx([model.rsquared_adj, model.aic + 2, press])


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("poly(a, 3)", ["poly(a, 3).1", "poly(a, 3).2", "poly(a, 3).3"]),
        ("a:g + a", ["a", "a:g.Köln", "a:g.Wien"]),
        ("C(g) + I((a^2)/(b+9))", ["g.Köln", "g.Wien", "I(a ** 2 / (b + 9))"]),
        ("(a>0) + splines::ns(b,df=2)", ["I(a > 0).TRUE", "ns(b, df=2).1", "ns(b, df=2).2"]),
    ],
)
def test_names_of_design_columns(small, formula, terms):
    assert scored(small, formula).terms == terms


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "characters"),
        ("x - 1", "not be comparable"),
        ("0 + x", "no intercept"),
        ("-1 + x", "no intercept"),
        ("log(y) ~ x", "left side"),
        ("y ~ x ~ z", "left side"),
        ("x + y", "the target"),
        ("xx", "Did you mean 'x'"),
        ("g.nort", "Did you mean 'g.north'"),
        ("x +* z", "Cannot read"),
        ("log(x", "ends too soon"),
        ("2 * x", "not a term"),
        ("TRUE", "not a term"),
        ("I(2)", "must use a predictor"),
        ("mean(x)", "one number"),
        ("(x - x):z", "no terms"),
        ("x^0.5", "whole number"),
        (". - g.north", "One dummy"),
        ("z + x > 2", r"inside I\(\)"),
        ("x + (1 | g)", "Random effects"),
        ("x + offset(z)", "offset"),
        ("log(.)", "full stop"),
        ("x:z + x:o", "ordered factor"),
        ("log(x)", "undefined in 60 rows"),
        ("poly(log(x), 2)", "undefined in 60 rows"),
        ("I(log(x) > 0)", "undefined in 60 rows"),
        ("I(x * 9^9^9)", "infinite"),
        ("I(x * 1e200):I(z * 1e200)", "too large"),
        ("log(g)", "'g' is categorical"),
        ("I(g > 'east')", "compare it with =="),
        ("I(g == 'nort')", "Did you mean 'north'"),
        ("I(x == '1')", "categorical column"),
        ("I(x<-1)", "put a space"),
        ("I(0 < x < 1)", "chain"),
        ("I(x > 0 && z > 0)", "Write &"),
        ("I(x:z)", "not supported"),
        ("I(x * c(1, 2))", "only give knots"),
        ("I(poly(x, 2) + 1)", "several columns"),
        ("poly(x, 99)", "degree"),
        ("poly(x, TRUE)", "degree"),
        ("poly(k, 4)", "different values"),
        ("poly(x, 2, TRUE)", "too many arguments"),
        ("poly(x, z, degree=2)", "too many arguments"),
        ("poly(x, 2, rwa=TRUE)", "Did you mean 'raw'"),
        ("poly(x, 2, raw=z)", "TRUE or FALSE"),
        ("poly(x, degree=2, degree=3)", "twice"),
        ("log(z, foo=2)", "no argument 'foo'"),
        ("log(base=2)", "needs the argument 'x'"),
        ("factor(k, levels=1)", "no argument 'levels'"),
        ("round(x, 1)", "too many arguments"),
        ("scale(x, center=z)", "one number"),
        ("bs(z, df=2)", "at least 3"),
        ("ns(z, knots=20)", "strictly between"),
        ("ns(k, 9)", "tied"),
        ("ns(z, knots=x)", "cannot hold a column"),
        ("ns(z, Boundary.knots=1)", "two numbers"),
    ],
)
def test_bad_formulas(table, formula, message):
    with pytest.raises(InputError, match=message):
        scored(table, formula)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("open('made.txt', 'w')", "Cannot work out"),
        ("print(x)", "Cannot work out"),
        ("I(__import__('os'))", "Cannot work out"),
        ("I(x.real)", "no column"),
        ("{x}", "Cannot read"),
        ("I(x[0])", "Cannot read"),
        ("I(lambda: x)", "not supported"),
        ("log(x, _state=1)", "no argument"),
    ],
)
def test_only_listed_functions_run(table, formula, message):
    with pytest.raises(InputError, match=message):
        scored(table, formula)


@pytest.mark.parametrize("text", ["print(1/0)", 'a"b', "a'b", "a`b", "a\\b", "_0", "column_0", "log", "T", "y ~ ."])
def test_headers_and_levels_are_only_data(small, text):
    expected = scored(small, "exp(a) + I(g == 'Wien'):b").r2
    renamed = small.rename(columns={"a": text}).assign(g=small.g.replace("Wien", text))
    name = text.replace("`", "``")
    level = text.replace("\\", "\\\\").replace("'", "\\'")
    formula = f"exp(`{name}`) + I(g == '{level}'):b"
    assert scored(renamed, formula).r2 == expected
    assert scored(renamed, prepare(renamed, Wishes("y", formula=[formula])).spelt_out[0]).r2 == expected


def test_a_column_named_like_a_term_is_not_that_term(table):
    both = scored(table.rename(columns={"x": "log(z)"}), "log(z) + `log(z)`")
    assert both.r2 == pytest.approx(scored(table, "log(z) + x").r2)


def test_size_is_judged_by_columns():
    rng = np.random.default_rng(1)
    wide = pd.DataFrame(rng.normal(size=(300, 60))).add_prefix("x").assign(y=rng.normal(size=300))
    assert scored(wide[[*wide.columns[:7], "y"]], ".^5")["size"] == 119
    assert scored(wide, "(x1 + x2 + x3)^999999999")["size"] == 7
    wide["g"] = wide["h"] = [f"level {i % 40}" for i in range(300)]
    ten = f"({' + '.join(wide.columns[:10])})"
    too_large = [".^2", ".^(20)", "*".join(wide.columns[:60]), f"{ten}^10:{ten}^10", "g:h", "bs(x1, 600) + ns(x2, 600)"]
    for formula in [*too_large, "poly(x1, 20):poly(x2, 20):poly(x3, 20)"]:
        with pytest.raises(InputError, match="past the limit of 1,000"):
            scored(wide, formula)


def test_long_formulas_work_and_deep_ones_are_refused(table):
    assert scored(table, " + ".join(["x", "z"] * 3000))["size"] == 2
    assert scored(table, "scale(" * 99 + "x" + ")" * 99).r2 == pytest.approx(scored(table, "x").r2)
    for formula in ["(" * 5000 + "x" + ")" * 5000, "-" * 5000 + "x", f"I({' + '.join(['x'] * 5000)})"]:
        with pytest.raises(InputError, match="nested operations"):
            scored(table, formula)


def exact_r2(columns, y):
    """By Gram-Schmidt in fractions."""
    remaining = [np.array([Fraction(value) for value in each]) for each in [np.ones(len(y)), *columns, y]]
    squares = []
    while len(remaining) > 1:
        first, *rest = remaining
        remaining = [each - first * (first @ each / (first @ first)) for each in rest]
        squares.append(remaining[-1] @ remaining[-1])
    return float(1 - squares[-1] / squares[0])


@pytest.mark.parametrize(
    "x",
    [1_700_000_000_000 + np.arange(30.0), np.append(np.arange(29.0), 100_000), np.arange(30.0) * 2.0**600],
    ids=["epoch stamps", "an outlier", "huge units"],
)
def test_polynomials_stay_accurate(x):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"x": x, "w": rng.integers(1, 9, 30), "y": rng.integers(0, 99, 30)})
    powers = [np.array([Fraction(value) ** k for value in x]) for k in range(1, 9)]
    alone = exact_r2(powers, table.y.tolist())
    crossed = exact_r2([power * table.w.tolist() for power in powers[:4]], table.y.tolist())
    formulas = ["poly(x, 8)", "poly(x, 8, raw=TRUE)", "poly(x, 4, raw=TRUE):w"]
    assert [scored(table, each).r2 for each in formulas] == pytest.approx([alone, alone, crossed], abs=1e-10)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_units_do_not_matter(table, unit):
    rescaled = table.assign(z=table.z * unit)
    for formula in ["scale(z):x", "ns(z, 3):x", "bs(z, 4):x", "poly(z, 3):x"]:
        assert scored(rescaled, formula).r2 == pytest.approx(scored(table, formula).r2)
    standardized = encode(rescaled.assign(y=table.y * unit), "y", standardize=True)
    pd.testing.assert_frame_equal(standardized, encode(table, "y", standardize=True), rtol=1e-12)


@pytest.mark.parametrize("codes", [False, True])
@pytest.mark.parametrize(
    ("formula", "spelt_out", "levels"),
    [
        ("y ~ . - x - g - o - f", "z + w + k + a + b", set()),
        ("z - z", "1", set()),
        ("(z + a)^2 - a", "z + z:a", set()),
        ("g.south:z + I(g.north * x)", "I(g.2 * x) + g.3:z", set()),
        ("I(g == 'NORTH' | a %in% c('p'))", 'I(g == "NORTH" | a %in% c("p"))', {("g", "north"), ("a", "p")}),
        ("I(-(x^2)*(z%%2)) + I((-x)^(1+1))", "I(-x ** 2 * z %% 2) + I((-x) ** (1 + 1))", set()),
    ],
)
def test_a_formula_spelt_out_gives_the_same_design(tidy, formula, spelt_out, levels, codes):
    first = prepare(tidy, Wishes("y", formula=[formula]), codes=codes)
    again = prepare(tidy[list(first.table)], Wishes("y", formula=first.spelt_out), codes=codes)
    assert (first.spelt_out, first.named_levels) == ([spelt_out], levels)
    assert again.design.equals(first.design) and again.recipe.features == first.recipe.features


def test_a_dummy_keeps_its_level_if_its_number_names_another(tidy):
    tidy["k"] += 1  # the second level is 3, and k.2 is the first
    prepared = prepare(tidy, Wishes("y", categorical=["k"], formula=["k.3"]))
    assert (prepared.spelt_out, prepared.named_levels) == (["k.3"], {("k", "3")})


def test_a_column_taken_away_costs_no_rows(table):
    result = compare(table.assign(x=table.x.where(table.index > 9)), "y", ". - x")
    assert result.rows_used == len(table) and result.to_dict()["columns"]["x"] == "ignored"


@pytest.mark.parametrize(
    "formula", ["poly(z, 5)", "poly(z, 3, raw=TRUE)", "bs(z, 5)", "ns(z, 4)", "I(scale(z) * scale(z) - mean(x))"]
)
def test_the_model_spec_keeps_what_it_learnt(tidy, formula):
    [(variable,)] = parse(formula, "y", Names(tidy, []), list)
    columns, states = compute(variable, tidy, shiftable=False)
    again, _ = compute(variable, tidy.head(3), False, states)
    np.testing.assert_allclose(again, np.array(columns)[:, :3], atol=1e-12)
