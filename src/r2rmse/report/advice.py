"""The book's answer, with its figures taken from the census. A test holds the advice itself to those figures."""

import pandas as pd

from r2rmse.analysis.census.scores import Duel, at_largest_size, band_of_rows, changes, duel, overconfidence, situations
from r2rmse.report.census import ADJUSTED, K_FOLD, SHUFFLED, multiple, signed
from r2rmse.report.digits import as_given
from r2rmse.report.text import count, fixed, percent, rounded_percent


def _gain(found: Duel) -> str:
    return rounded_percent(-found.typical.value)


def _tables(found: Duel) -> str:
    return count(found.tables, "table")


def _at_ordinary_sizes(census: pd.DataFrame, margin: float) -> str:
    largest = at_largest_size(census)
    found, change = duel(largest, K_FOLD, ADJUSTED), changes(largest, K_FOLD, ADJUSTED)
    if max(-found.typical.low, found.typical.high) <= margin:
        verdict = "At ordinary sizes, adjusted R² typically picks a formula as well as cross-validated RMSE does."
    else:
        verdict = "At ordinary sizes, adjusted R² and cross-validated RMSE typically pick nearly as well as each other."
    return (
        f"**{verdict}** On {found.tables} real tables, with a median of {largest.rows.median():,.0f} training rows, "
        f"the median difference in error was {signed(found.typical.value)}. Cross-validation was ahead by more than "
        f"{as_given(margin)} on {(change < -margin).sum()} of them, and behind on {(change > margin).sum()}."
    )


def _when_crowded(census: pd.DataFrame) -> str:
    band, crowded = next(iter(census.groupby(band_of_rows(census))))
    found = duel(crowded, K_FOLD, ADJUSTED)
    return f"with {band} rows per feature, cross-validation typically cuts the error by {_gain(found)}"


def headline(census: pd.DataFrame, margin: float) -> str:
    """The answer in two paragraphs."""
    blend = duel(at_largest_size(census), "Blend", ADJUSTED)
    return (
        f"{_at_ordinary_sizes(census, margin)}\n\n"
        f"**Use cross-validated RMSE anyway.** Adjusted R² fails when rows are scarce: {_when_crowded(census)}. "
        "And it cannot judge [shrinkage](../book/glossary.md#shrinkage) or curves. A "
        "[blend](../book/glossary.md#blend) of those beat its pick on "
        f"{percent(blend.wins.value)} of {_tables(blend)} that the blend was not tuned to."
    )


def takeaways(census: pd.DataFrame, margin: float) -> str:
    """The census in four points."""
    cases = situations(census)
    lasso = duel(cases["50 rows"], "Lasso", K_FOLD)
    blend = duel(at_largest_size(census), "Blend", ADJUSTED)
    grouped, series = (duel(cases[each], K_FOLD, SHUFFLED) for each in ("Grouped rows", "A series"))
    points = [
        _at_ordinary_sizes(census, margin),
        f"Adjusted R² fails when rows are scarce: {_when_crowded(census)}.",
        f"Look beyond subsets. With 50 rows the lasso beat the cross-validated subset on {percent(lasso.wins.value)} "
        f"of the tables. At ordinary sizes, where the metric gains nothing, the blend typically gains {_gain(blend)}.",
        "Grouped and forward folds are for reporting the error, and not for a better pick. Their pick beat that of "
        f"shuffled folds on only {percent(grouped.wins.value)} of {grouped.tables} grouped tables, and "
        f"{percent(series.wins.value)} of {series.tables} series.",
    ]
    return "\n".join(f"- {point}" for point in points)


def _with_few_rows(small: pd.DataFrame) -> str:
    subset, lasso, blend = (duel(small, each, ADJUSTED) for each in (K_FOLD, "Lasso", "Blend"))
    return (
        f"A cross-validated subset gains {_gain(subset)}, and the [lasso](../book/glossary.md#lasso) {_gain(lasso)} "
        f"({_tables(lasso)}). The blend gains {_gain(blend)} ({_tables(blend)})"
    )


def _with_many_rows(large: pd.DataFrame) -> str:
    subset, blend = (duel(large, each, ADJUSTED) for each in (K_FOLD, "Blend"))
    return (
        f"The metric changes the error by {signed(subset.typical.value)} ({_tables(subset)}). "
        f"The blend gains {_gain(blend)} ({_tables(blend)})"
    )


def _with_many_features(wide: pd.DataFrame) -> str:
    lasso = duel(wide, "Lasso", ADJUSTED)
    return f"The lasso gains from {percent(-lasso.worst)} to {percent(-lasso.best)} (only {_tables(lasso)})"


def _with_groups(grouped: pd.DataFrame) -> str:
    shuffled, honest = (overconfidence(grouped, each) for each in (SHUFFLED, K_FOLD))
    return (
        f"Usually little. But on one table in ten, the real error is over {fixed(1 + shuffled.bad.value, 1)} times "
        f"what shuffled folds claim; with grouped folds, {fixed(1 + honest.bad.value, 1)} ({_tables(honest)})"
    )


def _with_time(series: pd.DataFrame) -> str:
    shuffled, honest = (overconfidence(series, each) for each in (SHUFFLED, K_FOLD))
    return (
        f"The real error is {multiple(shuffled)} times what shuffled folds claim, and {multiple(honest)} times even "
        f"what [forward folds](../book/glossary.md#forward-folds) do (only {_tables(honest)}, which differ widely)"
    )


def what_to_do(census: pd.DataFrame) -> str:
    """A Markdown table of the advice for each situation, and of what is at stake."""
    small, _, large, wide, grouped, series = situations(census).values()
    rows = [
        ("50 rows", "Shrink, and tune by cross-validation", _with_few_rows(small)),
        ("5,000 rows", "Use either metric, and try curves", _with_many_rows(large)),
        ("More features than rows", "Shrink, and never use adjusted R²", _with_many_features(wide)),
        ("Grouped rows", "Hold out whole groups", _with_groups(grouped)),
        ("Rows in time order", "Test on later rows, and still be wary", _with_time(series)),
    ]
    lines = [f"| **{case}** | {action} | {stake} |" for case, action, stake in rows]
    note = (
        "[`r2rmse compare`](../book/guide/your-data.md) does all of this for you. A feature is one column of numbers "
        "that a model may use. A gain is the median fall in test RMSE from that of adjusted R²'s pick. The figures "
        "for 5,000 rows come from tables with 2,000 or more."
    )
    return "\n".join(["| You have | Do this | What is at stake |", "|---|---|---|", *lines, "", note])


def figure_finding(standings: pd.DataFrame) -> str:
    """Of the first and last bands in a league of the subset, the lasso and the blend, in that order."""
    first, *_, last = standings.groupby("size")
    said = []
    for band, some in (first, last):
        subset, lasso, blend = map(signed, some.typical)
        said.append(
            f"With {band} rows per feature: {subset} for cross-validation, {lasso} for the lasso and {blend} "
            "for the blend."
        )
    return " ".join(said)
