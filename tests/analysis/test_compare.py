import csv
import io
import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from oracles import lstsq_errors

from conftest import command
from r2rmse import compare, encode, repeated_folds
from r2rmse.models import subsets


@pytest.mark.parametrize(
    "name", ["1B", "a b", "class", "x.2", "x$y$", "<b>", "a`b", "print(1/0)", "=1+1", "y ~ .", "log", "_v1"]
)
def test_any_header_works_and_shows_unchanged(small, name):
    expected = compare(small, "y").leaderboard
    renamed = small.rename(columns={"a": name})
    result = compare(renamed, "y")
    assert result.leaderboard.cv_rmse.equals(expected.cv_rmse) and result.leaderboard.terms[0] == [name]
    assert compare(renamed, "y", result.leaderboard.formula[1]).leaderboard.r2[0] == pytest.approx(expected.r2[1])
    assert name in result.details and "<b>" not in result._repr_html_()
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(result.to_csv())) for cell in row)


def test_numbers_as_categories(small):
    table = small.assign(g=small.g.map({"Graz": 4, "Köln": 6, "Wien": 8}))
    expected = compare(small, "y", ["g", "g.Wien"]).leaderboard.r2
    assert compare(table, "y", ["g", "g.8"], categorical="g").leaderboard.r2.equals(expected)
    assert compare(table, "y", "C(g)").to_dict()["columns"]["g"] == "categorical"
    assert compare(table, "y", ["C(g)", "g"]).leaderboard["size"].tolist() == [2, 1, 0]


def test_control_characters_do_not_reach_the_terminal(small):
    result = compare(small.rename(columns={"a": "\x1b[2J"}), "y")
    assert "\x1b" not in repr(result) + result.details


def test_a_dummy_gives_way_to_a_column_of_the_same_name(small):
    design = encode(small.rename(columns={"b": "g.Wien"}), "y")
    assert design["g.Wien"].equals(small.b) and design["g.Wien_"].tolist() == (small.g == "Wien").tolist()


def test_the_search_is_repeated_inside_each_fold(small):
    design, (folds,) = encode(small, "y"), repeated_folds(40, 4, 1, seed=3)
    x, y = design.drop(columns="y").to_numpy(), design.y.to_numpy()

    def errors(size, held):
        best = min(combinations(range(4), size), key=lambda c: (lstsq_errors(x, y, c, ~held, ~held) ** 2).sum())
        return lstsq_errors(x, y, best, ~held, held)

    expected = [
        np.sqrt(np.mean(np.concatenate([errors(size, folds == k) for k in range(1, 5)]) ** 2))
        for size in (1, 2, 3, 4, 0)
    ]
    assert compare(
        small, "y", folds=4, repeats=1, seed=3, search="dummies"
    ).leaderboard.cv_rmse.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("features", "method"), [(15, "exact"), (120, "forward")])
def test_noise_does_not_beat_the_mean(features, method):
    gains = []
    for seed in range(4):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, features + 1))).add_prefix("x")
        result = compare(table, "x0", repeats=2)
        assert result.method == method and "below the mean" not in result.verdict
        gains.append(result.leaderboard.cv_rmse.iloc[-1] - result.leaderboard.cv_rmse[:-1].to_numpy())
    assert (np.mean(gains, axis=0) < 0).all()


def test_a_slow_exact_search_becomes_forward_selection(small, monkeypatch):
    monkeypatch.setattr(subsets, "QUICK_NODES", 0)
    assert "forward selection" in " ".join(compare(small, "y", search="dummies").details.split())


def test_formulas_share_rows_and_unused_columns_cost_none(small):
    small.loc[0, "b"], small.loc[1:9, "g"] = np.nan, None
    result = compare(small.assign(junk=["x", *range(39)]), "y", ["a", "a + b"])
    assert result.rows_used == 39 and result.to_dict()["rows_lost"] == {"a": 0, "b": 1, "g": 0, "y": 0, "junk": 0}
    assert result.leaderboard.r2[0] == pytest.approx(small[1:].a.corr(small.y) ** 2)


def test_identifiers_and_dates_are_reported_and_can_be_forced_in(small):
    extra = {
        "Unnamed: 0": range(5, 45),
        "row": range(1, 41),
        "customer_id": np.arange(40) * 7 + 900,
        "name": [f"item {i}" for i in range(40)],
        "day": [f"{i % 9 + 1}/02/2024" for i in range(40)],
        "same": 1,
    }
    table = small.assign(**extra, iso=pd.date_range("2024-01-01", periods=40).astype(str))
    found = compare(table, "y").to_dict()
    assert all(found["columns"][name] == "ignored" and found["column_notes"][name] for name in extra)
    assert found["columns"]["iso"] == "numeric" and "days" in found["column_notes"]["iso"]
    forced = compare(table, "y", include=["row,customer_id"], categorical=["day"]).to_dict()["columns"]
    assert [forced[name] for name in ("row", "customer_id", "day")] == ["numeric", "numeric", "categorical"]


def test_awkward_levels_and_columns_are_reported(small):
    small.loc[0, "g"], small.loc[1, "g"] = "Zug", " Wien"
    result = compare(small.assign(twice=2 * small.a), "y", ["a", "a + twice", "g"])
    assert "4 levels" in result.details and "1 with one row" in result.details and "'twice'" in result.notes[0]
    assert result.leaderboard.adj_r2[0] == pytest.approx(result.leaderboard.adj_r2[1])
    assert set(result.picks.values()) == {0}


def test_a_saturated_formula_is_undefined_and_cannot_win(small):
    found = compare(small[:6], "y", ["a", "poly(b, 5)"], folds=3).to_dict()
    assert [found["formulas"][1][name] for name in ("adj_r2", "aic", "bic")] == [None] * 3
    assert 1 not in [found["picks"][name] for name in ("adj_r2", "aic", "bic")]
    assert any("undefined" in note for note in found["notes"])


def test_na_in_a_data_frame_is_a_level_among_words_and_a_gap_among_numbers(small):
    table = small.replace({"g": {"Wien": "NA"}}).assign(b=["?", *small.b[1:].astype(str)])
    design = encode(table, "y")
    assert list(design) == ["a", "b", "g.Köln", "g.NA", "y"] and len(design) == 39


def test_a_sorted_table_is_shuffled(small):
    assert compare(small.sort_values("y"), "y", "1").leaderboard.cv_rmse[0] == pytest.approx(small.y.std(), rel=0.05)


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda t: t, ["--target", "Y"], "Did you mean 'y'"),
        (lambda t: t, ["--exclude", "gg"], "Did you mean 'g'"),
        (lambda t: t, ["--target", "g"], "'g' holds text"),
        (lambda t: t, ["--folds", "41"], "more folds"),
        (lambda t: t, ["--folds", "1"], "folds cannot be '1'"),
        (lambda t: t, ["--repeets", "2"], "Did you mean '--repeats'"),
        (lambda t: t.assign(y=0.1), [], "constant"),
        (lambda t: t.assign(a=[np.inf, *t.a[1:]]), [], "'a' has an infinite value in data row 1"),
        (lambda t: t.assign(a=["ten", *t.a[1:]]), [], "'a' holds numbers, but also 'ten'"),
        (lambda t: t[:2], [], "Too few rows"),
        (lambda t: t[["y"]].assign(c=1), [], "predictor"),
        (lambda t: pd.concat([t, t.sum(numeric_only=True).to_frame().T.assign(g="Total")]), [], "totals"),
        (lambda t: pd.concat([t] * 30).assign(g=[f"v{i // 2}" for i in range(1200)]), [], "600 levels"),
        (
            lambda t: t.join(pd.DataFrame(np.random.default_rng(0).normal(size=(40, 1001))).add_prefix("x")),
            [],
            "features",
        ),
    ],
)
@pytest.mark.parametrize("name", ["compare", "build"])
def test_bad_input_exits_2_with_the_cause(small, tmp_path, cli, monkeypatch, name, change, flags, message):
    monkeypatch.chdir(tmp_path)
    change(small).to_csv("t.csv", index=False)
    status, printed, said = cli(name, "--data", "t.csv", "--target", "y", *flags)
    assert (status, printed) == (2, "") and message in said
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_the_command_prints_only_json():
    done = command("compare", "--format", "json", "--repeats", 1, "--search", "dummies")
    found = json.loads(done.stdout)
    assert (found["rows_read"], found["rows_used"], found["columns"]["lbxgh"]) == (5265, 4229, "target")
    assert [each["size"] for each in found["formulas"]] == [*range(1, 29), 0]
    assert found["formulas"][found["picks"]["r2"]]["size"] == 28
