"""The sentences, tables and captions of chapter 12."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from r2rmse.analysis.census.scores import duel, stored_census
from r2rmse.analysis.study import Study
from r2rmse.kernels.trust import TIE
from r2rmse.report import answer
from r2rmse.report.asides import aside
from r2rmse.report.census import duel_in_words
from r2rmse.report.digits import part_of
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, fixed, higher_or_lower, number, percent, plain
from r2rmse.report.words import Words

if TYPE_CHECKING:
    from r2rmse.analysis.result import Result

#: With fewer independent units than the first, redrawing shows nothing; with fewer than the second, too little.
FEWEST_UNITS, ENOUGH_UNITS = 5, 30


def ridge_caption(path: pd.DataFrame, chosen: pd.Series, rows: int, features: int) -> Caption:
    """For the three errors along the ridge path, which starts at the smallest penalty."""
    smallest, largest = path.iloc[0], path.iloc[-1]
    finding = f"Leave-one-out picks {number(chosen.freedom)} degrees of freedom"
    if chosen.penalty == smallest.penalty:
        finding += ", at the smallest penalty tried."
    else:
        if chosen.penalty == largest.penalty:
            finding += ", at the largest penalty tried"
        change = higher_or_lower(chosen.Test / smallest.Test - 1)
        finding += f". Its test error is {change} that of the smallest penalty."
    if rows > features + 1:
        finding += " Adjusted R² picks the smallest."
    else:
        finding += " With so few rows, adjusted R² is not even defined."
    return Caption(
        f"Ridge regression on {count(rows, 'row')} and {count(features, 'feature')}. The penalty falls from left to "
        "right, and the upright line is the one that leave-one-out picks.",
        finding,
    )


def leave_one_out_aside(study: Study) -> None:
    """Say what leave-one-out ignores."""
    said = """Leave-one-out treats these rows as independent, and so may ask for too small a penalty. At the end of the
        chapter, `compare` chooses on folds"""
    aside(study.split, groups=f"{said} of whole groups.", time=f"{said} that run forward in time.")


def lasso_caption(first: str, lasso: np.ndarray, is_withheld: Sequence[bool]) -> Caption:
    """For the lasso's path. ``lasso`` has a row of slopes for each share, from 1 down to a hundredth."""
    drawn = (
        "The lasso's path: one line for each feature's slope. Read it from right to left. The blue line is the first "
        f"to enter: {first}."
    )
    if any(is_withheld):
        drawn += " A slope that would describe fewer than five rows is drawn at zero, whatever its colour."
    kept = (lasso != 0).sum(axis=1)
    return Caption(
        drawn,
        f"At a share of 0.1 the lasso keeps {kept[len(kept) // 2]} of {count(lasso.shape[1], 'feature')}, and at "
        f"0.01 it keeps {kept[-1]}.",
    )


def curve_caption(scores: pd.DataFrame) -> Caption:
    """For the two curves. ``scores`` has a row for each, the one without a penalty first."""
    free, calm = scores.iloc[0], scores.iloc[1]
    return Caption(
        "Two fits with the same 20 terms, on simulated points. The dashed line is the truth.",
        f"Without a penalty, adjusted R² is {fixed(free.adj_r2)} and the fit is {fixed(free.miss)} from the truth, as "
        f"a root mean square. With one, adjusted R² is {fixed(calm.adj_r2)} and the fit is {fixed(calm.miss)} from "
        "the truth.",
    )


def two_scales(scores: pd.DataFrame) -> None:
    """The model of price beside that of log price, in that order."""
    table(scores, {"adjusted R²": 3, "RMSE of new prices": 1})
    own_fit, log_fit = scores["adjusted R²"].round(3)
    own_error, log_error = scores["RMSE of new prices"]
    looks = "higher" if log_fit > own_fit else "lower"
    if log_fit == own_fit:
        looks = "same"
    said = (
        f"The log model has the **{looks} adjusted R²**, and its error in prices is "
        f"**{higher_or_lower(log_error / own_error - 1)}** the plain model's."
    )
    if looks == "higher" and round(log_error, 1) > round(own_error, 1):
        said += " So adjusted R² points to the worse model."
    say(said)


def averages(squares: pd.DataFrame) -> None:
    """The average of each list against its pick, and the same contest on real tables."""
    table(squares.rename_axis("mean square, against the truth"), places=5, index=True)
    of_formulas, of_penalties = map(higher_or_lower, squares.average / squares.pick - 1)
    best_formula, best_penalty = map(higher_or_lower, squares["best member"] / squares.members - 1)
    census = stored_census()
    on_real_tables = duel(census[census["size"] == "70%"], "Blend", "Best family")
    say(f"""Among the formulas, the average's squared error is **{of_formulas} the pick's**. Among the penalties it is
        {of_penalties} the pick's. A pick has something to find only where one member stands out: the best formula is
        {best_formula} the mean of its list, and the best penalty {best_penalty} the mean of its own.

        [Breiman (1996)](../book/bibliography.md#breiman1996) lets the rows choose between picking and averaging: he
        fits weights to held-out predictions, and keeps them from going negative. Chapter 14 tries that on real tables.
        With 70% of their rows, and against picking the best family,
        {duel_in_words(on_real_tables, "a weighted average")}""")


def recommendation(words: Words, result: Result) -> None:
    """Each family's error, and the answer that `r2rmse compare` gives."""
    table(answer.families_table(result))
    if result.model.kind == "blend" and (result.families.scale == "log").any():
        say("A family's share of the blend adds up its two models, one on each scale.")
    say(plain(f"To predict {words.outcome}, use {answer.what(result)}. {answer.expectation(result)}"))


def predictions(words: Words, result: Result, predicted: pd.DataFrame, truth: pd.Series, covered: int) -> None:
    """The first predictions, if rows may be shown, and how many of the intervals hold."""
    if words.shows_rows:
        table(predicted.assign(truth=truth).head(3))
    share = part_of(covered / len(truth), 1)
    said = f"The 90% intervals hold the true value in {covered:,} of {count(len(truth), 'test row')}, or {share}."
    level = result.model.spread.highest_level
    if level < 0.9:
        said += f" With so few training rows they can promise only {percent(level, 1)}."
    say(said)


def _luck(expected: float, redrawn: Sequence[float], units: int, unit_name: str) -> str:
    """Whether the luck of the test set can account for its distance from the expected error."""
    if units < FEWEST_UNITS:
        return f"One test set is partly luck, and this one has too few {unit_name} to say how much."
    low, high = np.quantile(redrawn, [0.025, 0.975])
    said = (
        f"One test set is partly luck: redrawing its {unit_name} gives errors between {number(low, 4)} and "
        f"{number(high, 4)}, 95 times in 100."
    )
    if units < ENOUGH_UNITS:
        said += f" With only {units} {unit_name}, that range is likely to be too narrow."
    if low <= expected <= high:
        return f"{said} The expected error lies inside that range, so **that luck is enough to explain the gap**."
    said += (
        f" The expected error lies {'below' if expected < low else 'above'} that range, so **the gap is more than the "
        "test set's luck usually gives**. But the expected error has luck of its own: it comes from one training set, "
        "and a hard row that falls in one set is missing from the other."
    )
    if expected > high:
        said += " It also comes from fits to fewer rows than the final model had."
    return said


def error_on_test_rows(
    words: Words, result: Result, error: float, error_of_mean: float, redrawn: Sequence[float]
) -> None:
    """The test error beside the expected one, and how much of the gap may be luck."""
    study, expected, baseline = words.study, result.model.cv_rmse, result.recommendation.baseline
    if max(error, expected) <= TIE * baseline:
        say("The model predicts the test rows exactly, as `compare` expected.")
        return
    unit_name = "rows" if study.split.is_shuffled else "groups"
    if study.split.kind == "time":
        unit_name = "stretches of time"
    luck = _luck(expected, redrawn, len(np.unique(study.test_clusters)), unit_name)
    said = (
        f"On the test rows the RMSE is {number(error, 4)} {plain(words.unit)}, against the {number(expected, 4)} that "
        f"`compare` expected. {luck}"
    )
    if study.split.kind == "time":
        said += " Later rows may also differ from earlier ones, which no redrawing can show."
    if result.model.kind != "mean" and expected > TIE * baseline:
        said += (
            f"\n\nThe mean alone shows how hard these rows are. Its test error is {number(error_of_mean, 4)}, which is "
            f"{higher_or_lower(error_of_mean / baseline - 1)} its expected {number(baseline, 4)}. The model's "
            f"test error is {higher_or_lower(error / expected - 1)} what was expected of it."
        )
    say(said)


def solution_1(slope: float, least_squares: float) -> None:
    """The ridge slope of one column of length one."""
    solved(
        slope,
        f"""With length one the equation is (1 + λ) b = xᵀy. The least-squares slope is {number(least_squares, 4)}, and
        a penalty of 3 leaves a quarter of it. That quarter is also the effective degrees of freedom.""",
        mistakes={
            "That is the least-squares slope, before any penalty.": least_squares,
            "The penalty is added to xᵀx, and does not replace it.": least_squares / 3,
        },
    )


def solution_2(stiff: float, calm: float, by_points: float) -> None:
    """The cost of a large penalty. ``by_points`` is the same difference, measured from the noisy points."""
    if stiff > calm:
        moral = "A penalty can be too large as well as too small, which is why we cross-validate it."
    else:
        moral = "On these points, even so large a penalty does no harm."
    solved(
        stiff - calm,
        f"A penalty of 1,000 is {fixed(stiff)} from the truth, and a penalty of 3 is {fixed(calm)}. {moral}",
        mistakes={
            "That is the error with a penalty of 1,000. Subtract the error with a penalty of 3.": stiff,
            "That measures from the noisy points. Measure from `wave`.": by_points,
        },
    )


def solution_3(patched: pd.Series, r2: pd.Series, path: pd.DataFrame, chosen: pd.Series) -> None:
    """The highest patched adjusted R². ``patched`` and ``r2`` have a value for each row of ``path``."""
    pick = path.loc[patched.idxmax()]
    if pick.penalty == chosen.penalty:
        said = f"It picks the same penalty as leave-one-out, with {number(pick.freedom)} degrees of freedom."
    else:
        said = (
            f"It picks {number(pick.freedom)} degrees of freedom, where leave-one-out picked {number(chosen.freedom)}. "
            f"Its test error is {higher_or_lower(pick.Test / chosen.Test - 1)} that of leave-one-out's pick."
        )
        if pick.penalty == path.penalty.min():
            said += " Its penalty is the smallest that was tried."
    solved(
        patched.max(),
        said,
        mistakes={
            "That is plain R², with no charge for the degrees of freedom.": r2.max(),
            "That is its value at leave-one-out's penalty. Look along the whole path.": patched[chosen.name],
        },
    )
