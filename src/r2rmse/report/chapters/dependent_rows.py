"""The words and tables of chapter 13."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from r2rmse.analysis.splitting import Split
from r2rmse.report import splits
from r2rmse.report.asides import aside
from r2rmse.report.digits import places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.text import fixed, higher_or_lower, join, number, plain

ADJUSTED, SHUFFLED, HONEST = "Adjusted R²", "Shuffled k-fold", "Honest k-fold"
ON_NEW = "RMSE on new patients"
#: The decimal places of a mean error, and the most that a table of scores is given.
PLACES = 3


def one_clinic(card: pd.DataFrame) -> None:
    """Each judge's scores for the two formulas, and which judges pick the better one."""
    in_order = [*card.columns.drop(ON_NEW), ON_NEW]
    places = max(places_apart(column, 2) for _, column in card.items())
    table(card[in_order].rename_axis("formula"), places=places, index=True)

    picks = {
        "adjusted R²": card["adjusted R²"].idxmax(),
        "shuffled folds": card["RMSE by shuffled folds"].idxmin(),
        "grouped folds": card["RMSE by grouped folds"].idxmin(),
    }
    better = card[ON_NEW].idxmin()
    right = [judge for judge, pick in picks.items() if pick == better]
    wrong = [judge for judge, pick in picks.items() if pick != better]
    if not right:
        verdict = "All three judges pick the other one, even grouped folds: twenty patients are little evidence."
    elif not wrong:
        verdict = "On this table all three judges pick it."
    else:
        verdict = f"It is the pick of {join(right)}, but not of {join(wrong, 'or')}."
    say(f"On new patients the better formula is **{better}**. {verdict}")


def _beside(error: float, other: float) -> str:
    """How one error stands to another. Two that print alike are level."""
    if fixed(error, PLACES) == fixed(other, PLACES):
        return "level with"
    return higher_or_lower(error / other - 1)


def claims(found: pd.DataFrame, honest_name: str) -> None:
    """What each rule claims and delivers in one world, on average."""
    means = found.groupby("rule", sort=False)[["terms", "claimed", "real"]].mean()
    headings = {"terms": "terms kept", "claimed": "RMSE claimed", "real": "RMSE on new rows"}
    shown = means.rename(index={HONEST: honest_name}, columns=headings)
    table(shown, {"terms kept": 1, "RMSE claimed": PLACES, "RMSE on new rows": PLACES}, index=True)

    stands = {rule: _beside(means.real[rule], means.claimed[rule]) for rule in means.index}
    say(f"""These are means over {found.trial.nunique():,} tables. The real error is {stands[ADJUSTED]} adjusted R²'s
        claim, and **{stands[SHUFFLED]} that of shuffled folds**. It is {stands[HONEST]} the claim of
        {honest_name.lower()}, whose pick has an error {_beside(means.real[HONEST], means.real[SHUFFLED])} that of the
        shuffled pick.""")


def walk_caption(model: Any, on_past: float, on_future: float) -> Caption:
    """Of a statsmodels fit to x and ten useless walks, and its two RMSEs."""
    significant = int((model.pvalues.drop(["Intercept", "x"]) < 0.05).sum())
    verb = "has" if significant <= 1 else "have"
    return Caption(
        "The error's walk in black, and in orange what ten unrelated walks make of it. The model was fitted to the "
        "left of the upright line.",
        f"Adjusted R² is {fixed(model.rsquared_adj, 2)}, and {significant or 'none'} of the ten useless slopes {verb} "
        f"p < 0.05. The RMSE is {fixed(on_past, 2)} on the days fitted, and {fixed(on_future, 2)} on those that "
        "follow.",
    )


def _times(ratios: pd.Series) -> str:
    low, high = fixed(ratios.min(), 1), fixed(ratios.max(), 1)
    return f"about {low} times" if low == high else f"{low} to {high} times"


def worlds_caption(means: pd.DataFrame) -> Caption:
    """Of the mean ``claimed`` and ``real`` errors of each world and rule."""
    ratios = means.real / means.claimed
    return Caption(
        "The mean error that each rule claims for its pick, and the real one. Honest folds are grouped, or run "
        "forward in time.",
        f"The real error is {_times(ratios[means.rule == SHUFFLED])} what shuffled folds claim, and "
        f"{_times(ratios[means.rule == HONEST])} what honest folds claim.",
    )


def two_correlations(intraclass: float, neighbours: float) -> None:
    """The correlations that were worked out by hand."""
    say(f"""In the clinic the intraclass correlation is **{fixed(intraclass, 2)}**. In the market the correlation of
        neighbours is **{fixed(neighbours, 2)}**. Independent rows would put both near zero.""")


def automatic_choices(found: Mapping[str, Split], independent: str) -> None:
    """The split of each table, and the mistakes. Only the table named ``independent`` may be shuffled."""
    table(pd.DataFrame({"table": list(found), "what r2rmse says": [splits.which(each) for each in found.values()]}))
    said = ["The package first fits the date's own slope, so its figure for the walk can differ from ours."]
    missed = [f"“{name}”" for name, split in found.items() if split.is_shuffled and name != independent]
    if missed:
        said.append(f"**It misses the dependence in {join(missed)}.**")
    else:
        said.append("It finds the dependence in every table that has some.")
    if not found[independent].is_shuffled:
        said.append("By chance, it also sees dependence in the independent rows.")
    say(" ".join(said))


def own_split(split: Split) -> None:
    """How the book's own table is split."""
    said = f"{plain(splits.which(split, on_a_page=True))} {plain(splits.meaning(split))}"
    if split.is_shuffled:
        say(f"> **The table of the other chapters.** {said}")
    else:
        said = f"Back to the table of the other chapters. {said}"
        aside(split, groups=said, time=said)


def solution_1(thrice: float, once: float) -> None:
    """A t statistic with each row three times, and with each row once."""
    solved(
        thrice,
        f"""With each row once it was {number(once, 4)}, so it grew by a factor of {fixed(thrice / once)}, which is
        close to √3. The slope is the same, but its standard error counts three times as many cases.""",
        mistakes={
            "That is the t statistic with each row entered once. The formula cannot tell a copy from a new case.": once,
            "A standard error does not shrink in proportion to the rows. Think of a square root.": 3 * once,
            "That is the factor by which it grows. Give the t statistic itself.": thrice / once,
        },
    )


def solution_2(change: float, small: Any, large: Any, card: pd.DataFrame) -> None:
    """The change in adjusted R² between two statsmodels fits, beside that in the small clinic."""
    before, after = card["adjusted R²"]
    solved(
        change,
        f"""With 20 patients the change was {fixed(after - before)}. The traits describe patients, so on average their
        false gain fades with more patients, but not with more visits.""",
        mistakes={
            "That is the change in plain R². Use the adjusted one.": large.rsquared - small.rsquared,
            "That is the larger formula's adjusted R². Subtract that of x alone.": large.rsquared_adj,
            "That is the change with 20 patients. Fit both formulas to the new table.": after - before,
        },
    )


def solution_3(worst: float, found: pd.DataFrame) -> None:
    """The largest ratio of real to claimed error under shuffled folds."""
    ratios = found.real / found.claimed
    shuffled, forward = found[found.rule == SHUFFLED], ratios[found.rule == HONEST]
    solved(
        worst,
        f"""For forward folds the ratio runs from {fixed(forward.min(), 2)} to {fixed(forward.max(), 2)}. Whatever the
        folds, one history gives only a rough estimate.""",
        mistakes={
            "That is the claim over the real error. Turn it over.": (shuffled.claimed / shuffled.real).max(),
            "Divide within each table first, and then take the largest.": shuffled.real.max() / shuffled.claimed.max(),
            "That ratio belongs to another rule. Keep only the rows of shuffled k-fold.": ratios.max(),
        },
    )
