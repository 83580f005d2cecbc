"""The least-squares formulas of a comparison, as tables and sentences."""

from typing import TYPE_CHECKING

import pandas as pd

from r2rmse.report import answer
from r2rmse.report.text import count, fixed
from r2rmse.stats.rules import LABELS

if TYPE_CHECKING:
    from r2rmse.report.comparison import Comparison

_FITS = {"r2": ("R²", 4), "adj_r2": ("adj. R²", 4), "aic": ("AIC", 1), "bic": ("BIC", 1)}
_ERRORS = {"loo_rmse": "LOO RMSE", "cv_rmse": "CV RMSE"}
_SEARCHED = (
    "The best formula of each size, by {}. CV RMSE repeats that search inside every training fold, so it "
    "estimates the error of searching for a formula of that size. The other scores come from the rows "
    "that chose the formula, and are optimistic."
)
_METHODS = {
    "given": "The formulas given, and the mean-only baseline. The best of several scores is a little optimistic.",
    "exact": _SEARCHED.format("exact search"),
    "forward": _SEARCHED.format("forward selection (an exact search would be slow)"),
}


def _marked(result: Comparison, rule: str, label: str) -> str:
    return f"{label}*" if rule in result.doubtful_rules else label


def spelt_out(result: Comparison) -> list[str]:
    """Each formula in full."""
    return [{".": "every feature", "1": "mean only"}.get(text, text) for text in result.leaderboard.formula]


def _terms(result: Comparison, row: int) -> list[str]:
    """What the search counts as terms: predictors, or else features."""
    names, features = result.leaderboard.terms[row], result.task.prepared.recipe.features
    if result.task.parameters.search == "dummies":
        return names
    return list(dict.fromkeys(features[name].predictor for name in names))


def _short_formulas(result: Comparison) -> list[str]:
    """A searched formula is shown as a change from the row above."""
    shown = spelt_out(result)
    for row in range(1, len(shown)):
        if result.leaderboard.cv_of[row] == "search":
            before, now = _terms(result, row - 1), _terms(result, row)
            changes = [f"+ {each}" for each in now if each not in before]
            changes += [f"− {each}" for each in before if each not in now]
            shown[row] = f"#{row} {' '.join(changes)}"
    return shown


def scores_table(result: Comparison) -> pd.DataFrame:
    """Every score of every formula."""
    board = result.leaderboard
    table = pd.DataFrame({"#": board.index + 1, "size": board["size"]})
    is_comparable = [scale == "own" for scale in result.scales]
    for name, (heading, places) in _FITS.items():
        written = [fixed(x, places) if ok else answer.NOT_DEFINED for x, ok in zip(board[name], is_comparable)]
        table[_marked(result, name, heading)] = written
    typical = answer.typical_error(result, board.cv_rmse.median())
    for name, heading in _ERRORS.items():
        table[_marked(result, name, heading)] = answer.errors(board[name], typical)
    return table.assign(formula=_short_formulas(result))


def main_scores(result: Comparison) -> pd.DataFrame:
    """Only the two scores that the book sets side by side."""
    return scores_table(result)[["#", "size", _marked(result, "adj_r2", "adj. R²"), "CV RMSE", "formula"]]


def _pick(result: Comparison, row: int | None) -> str:
    if row is None:
        return "undefined"
    pick = f"#{row + 1}, {count(result.leaderboard['size'][row], 'term')}"
    return f"{pick} (the cap)" if result.is_at_cap(row) else pick


def picks_table(result: Comparison) -> pd.DataFrame:
    """The rules that agree, and what they pick."""
    picks = [
        (", ".join(_marked(result, rule, LABELS[rule]) for rule in rules), _pick(result, row))
        for row, rules in result.rules_by_row.items()
    ]
    return pd.DataFrame(picks, columns=["rule", "pick"])


def method(result: Comparison) -> str:
    """Where the formulas and their scores come from."""
    said = f"{_METHODS[result.method]} Errors are in {answer.units(result)}; "
    said += f"CV is {result.folds} folds × {count(result.repeats, 'repeat')}, with seed {result.seed}."
    if result.split.kind == "time":
        said += f" The first fold trains on only {count(result.fewest_rows, 'row')}, which can favour small formulas."
    return said
