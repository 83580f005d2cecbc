"""The words of chapter 11: intervals for a difference in RMSE."""

import math
from collections.abc import Iterable

import pandas as pd

from r2rmse.analysis.showdown import Showdown
from r2rmse.analysis.study import Study
from r2rmse.kernels.trust import TIE
from r2rmse.report.asides import aside
from r2rmse.report.digits import apart, as_given, interval_to, is_tie, places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, decimals, fixed, number, plain
from r2rmse.report.words import Words
from r2rmse.stats.inference import Interval

READINGS = {
    "equivalent": "The whole interval lies inside {margin}: **the finalists are equivalent for our purpose**.",
    "different": "The whole interval lies beyond {margin}: **the {better} is better, by enough to matter**.",
    "real, size unclear": "The interval excludes zero but crosses the edge of {margin}: **the {better} is better, "
    "though perhaps not by enough to matter**.",
    "inconclusive": "The interval holds both zero and differences beyond {margin}: **these rows cannot decide**.",
}


def _places(ends: Iterable[float], matters: float = 0) -> int:
    """Decimal places at which a reader can see where some ends lie against each other, zero and the margin."""
    known = [end for end in ends if math.isfinite(end)] or [0]
    fewest = decimals(max(known) - min(known), 2)
    if matters:
        fewest = max(fewest, decimals(matters, 2))
    return places_apart([*known, 0, -matters, matters], fewest)


def _alone(interval: Interval) -> str:
    """An interval that is read only against zero."""
    return interval_to(interval.estimate, interval.low, interval.high, _places([interval.low, interval.high]))


def state_margin(words: Words, margin: float, matters: float, gap: Interval) -> None:
    """The margin in the target's units, with the digits that the verdict on ``gap`` gives it."""
    places = _places([gap.low, gap.high], matters)
    say(f"""Here the margin is {as_given(margin)} of the better finalist's error, which is
        **{fixed(matters, places)} {plain(words.unit)}**.""")


def mse_interval(estimate: float, low: float, high: float) -> None:
    """The difference in MSE."""
    if low == high:
        say(f"Every row gives the same difference, {number(estimate)}, so the interval is a single point.")
        return
    shown = interval_to(estimate, low, high, _places([low, high]))
    say(f"""Taking the rows as independent, the adjusted R² pick's MSE minus the RMSE pick's is {shown}.
        That is in squared units.""")


def give_verdict(words: Words, result: Showdown, verdict: str, matters: float) -> None:
    """The test set's interval, and what `judge` made of it."""
    gap = result.difference
    if gap.se == 0 and gap.estimate == 0:
        say("The finalists make errors of the same size on every test row, so there is nothing to decide.")
        return
    opening = f"In {plain(words.unit)}, the adjusted R² pick's test RMSE minus the RMSE pick's is"
    if math.isnan(gap.low):
        say(f"{opening} {number(gap.estimate)}. The test set is too small for an interval: **it cannot decide**.")
        return
    places = _places([gap.low, gap.high], matters)
    reading = READINGS[verdict].format(
        margin=f"the margin of ±{fixed(matters, places)}",
        better="RMSE pick" if gap.estimate > 0 else "adjusted R² pick",
    )
    handicap = " Recall that the tie rule made adjusted R² send its second choice." if result.tie_rule else ""
    say(f"{opening} {interval_to(gap.estimate, gap.low, gap.high, places)}. {reading}{handicap}")


def _times(ratio: float, adjective: str) -> str:
    """A ratio that looks like 1 only if it is."""
    if is_tie(ratio, 1):
        return f"just as {adjective}"
    return f"{fixed(ratio, places_apart([ratio, 1], decimals(ratio, 2)))} times as {adjective}"


def pairing(study: Study, on_test: Interval, by_row: Interval, paired_se: float, unpaired_se: float) -> None:
    """What pairing does to the standard error, and what counting rows would do."""
    if by_row.se == 0 or paired_se == 0:
        return
    say(f"Without pairing, the standard error over rows would be {_times(unpaired_se / paired_se, 'large')}.")
    units, counted = on_test.df + 1, f"Counting rows would give {_alone(by_row)}."
    aside(
        study.split,
        groups=f"""The verdict counts the test set's {count(units, "group")}, since a group's errors can go together.
        {counted}""",
        time=f"""The verdict counts {count(units, "stretch", "stretches")} of time, since neighbouring errors can go
        together. A drift that outlasts a stretch still makes the interval too narrow. {counted}""",
    )


def lines_caption(lines: pd.DataFrame, rmse: pd.Series, gaps: pd.Series) -> Caption:
    """For the ``lines`` of some splits. The RMSE pick's ``rmse`` and the ``gaps`` cover all of them."""
    drawn = lines.split.nunique()
    which = f"the {drawn}" if drawn == len(gaps) else f"the first {drawn} of {len(gaps):,}"
    what = f"The two finalists on {which} splits."
    if gaps.abs().max() <= TIE * rmse.max():
        return Caption(what, "They score the same on every split.")
    alone, paired = apart(rmse.std(), gaps.std(), 2)
    return Caption(
        what,
        f"Over all the splits, the RMSE pick's score has a standard deviation of {alone}. "
        f"The paired difference has one of {paired}.",
    )


def two_errors(naive_se: float, corrected_se: float) -> None:
    """The two standard errors of the splits' differences."""
    naive, corrected = apart(naive_se, corrected_se)
    say(f"The naive standard error is {naive}, and the corrected one is {corrected}.")


def interval_table(study: Study, found: pd.DataFrame, matters: float) -> None:
    """The three intervals, of which the test set's is the last."""
    places = _places([found.low.iloc[-1], found.high.iloc[-1]], matters)
    for row in found.itertuples():
        places = places_apart([row.low, row.high, 0], places)
    smallest_se = found.se[found.se > 0].min()
    styles = dict.fromkeys(["estimate", "low", "high"], places) | {"standard error": decimals(smallest_se, 2)}
    table(found.rename(columns={"se": "standard error"}), styles)
    aside(
        study.split,
        groups="""In the corrected interval, J is the number of groups, if that is smaller than the number of splits.
        With a fold for each group, all repeats are the same, and it uses only one.""",
        time="""Repeats that only move the cuts are near copies, so the corrected interval uses the first one alone,
        and can have a centre of its own. The folds and the test set cover different periods, and can disagree. The
        ratio of rows is summed over the folds. The correction was not derived for a series, and is a rough guide.""",
    )


def intervals_caption(naive: Interval, corrected: Interval) -> Caption:
    """For the three intervals."""
    what = (
        "Three 95% intervals for the difference in RMSE. The dashed lines are the margin, "
        "and positive values favour the RMSE pick."
    )
    if not naive.high > naive.low:
        return Caption(what, "The folds all give the same ratio of errors, so their intervals are single points.")
    ratio = (corrected.high - corrected.low) / (naive.high - naive.low)
    zero = "excludes" if corrected.excludes_zero else "includes"
    return Caption(what, f"Against the naive interval, the corrected one is {_times(ratio, 'wide')}, and {zero} zero.")


def simulation_aside(study: Study) -> None:
    """That the simulation has neither groups nor time."""
    said = "The simulated tables have independent rows, whatever this table's are."
    aside(study.split, groups=said, time=said)


def _moves(start: str, end: str) -> str:
    return f"is {start} at both" if start == end else f"goes from {start} to {end}"


def coverage_caption(covered: pd.DataFrame, tables: int) -> Caption:
    """For coverage in percent, by method and repeats."""
    at = covered.set_index(["method", "repeats"])["mean"]
    naive, corrected = at["Naive"], at["Nadeau-Bengio"]
    values = [naive.iloc[0], naive.iloc[-1], corrected.min(), corrected.max()]
    places = places_apart([*values, 0, 95, 100], 0)
    first, last, lowest, highest = (f"{fixed(value, places)}%" for value in values)
    stays = f"at {lowest}" if lowest == highest else f"between {lowest} and {highest}"
    return Caption(
        f"Coverage in {tables:,} simulated tables, with bars of two Monte Carlo errors. "
        "The dashed line is the promise.",
        f"Between {count(naive.index[0], 'repeat')} and {naive.index[-1]}, naive coverage {_moves(first, last)}. "
        f"Corrected coverage stays {stays}.",
    )


def spread_table(spread: pd.DataFrame) -> None:
    """The two standard errors and the true spread, by repeats."""
    table(spread.rename(columns={"Naive": "Naive SE", "Nadeau-Bengio": "Nadeau-Bengio SE"}), places=4, index=True)
    moves = {name: _moves(fixed(column.iloc[0], 4), fixed(column.iloc[-1], 4)) for name, column in spread.items()}
    say(f"""Between {count(spread.index[0], "repeat")} and {spread.index[-1]}, the naive standard error
        {moves["Naive"]}, while the true spread {moves["True spread"]}. The corrected one {moves["Nadeau-Bengio"]}.""")


def own_wobble(wobble: float, repeats_help: bool, corrected: Interval) -> None:
    """How much the deal matters on the study's own table."""
    if math.isnan(wobble):
        say("This run has only one repeat, so there is no other deal to compare it with.")
    elif corrected.se == 0 or wobble < TIE * corrected.se:
        say("Here every deal gives the same difference.")
    elif not repeats_help:
        say("Here the repeats are copies or near copies of the first, so they say little about the luck of the deal.")
    else:
        deal, whole = apart(wobble, corrected.se, 2)
        say(f"""From deal to deal, the difference has a standard deviation of {deal}. The corrected interval,
            which also allows for the rows, has a standard error of {whole}.""")


def solution_1(
    value: float, one_repeat: pd.Series, gaps: pd.Series, overlap: float, corrected_se: float, naive_se: float
) -> None:
    """The corrected standard error of one repeat, against that of all."""
    v, s = len(one_repeat), one_repeat.std()
    if v == len(gaps):
        found = "This run has only that repeat, so nothing changes."
    else:
        found = (
            f"From all {len(gaps):,} splits it is {number(corrected_se, 4)}. For the naive standard error, the same "
            f"two numbers are {number(s / math.sqrt(v), 4)} and {number(naive_se, 4)}."
        )
    solved(
        value,
        f"""{found} Repeats shrink only the 1/J under the root. They also steady s, which a single repeat can put too
        high or too low.""",
        mistakes={
            "That is the naive standard error. Add the overlap under the root.": s / math.sqrt(v),
            "J is now the number of splits in one repeat.": s * math.sqrt(1 / len(gaps) + overlap),
            "Take the standard deviation of the first repeat alone.": gaps.std() * math.sqrt(1 / v + overlap),
            "Your standard deviation divides by J. Divide by J − 1, as pandas does.": value * math.sqrt(1 - 1 / v),
        },
    )


def solution_2(value: float, nearer: float, result: Showdown, margin: float, verdict: str) -> None:
    """The smallest margin that holds the whole interval. ``nearer`` is its other end, as a share."""
    if not math.isfinite(value):
        solved(value, "The test set gives no interval that can be stated as a share of the error.")
        return
    smaller = result.rmse.min()
    solved(
        value,
        f"""The margin must reach the end of the interval that is further from zero. This run's margin is {margin:g},
        and its verdict is: {verdict}. Choose a margin before you see the interval, never after.""",
        mistakes={
            "That is in the target's units. Divide by the better finalist's RMSE.": value * smaller,
            "That covers only the estimate. The whole interval must fit.": abs(result.difference.estimate) / smaller,
            "That covers only the end nearer zero. The whole interval must fit.": nearer,
        },
    )


def solution_3(value: float, gain: Interval) -> None:
    """The mean's RMSE minus the RMSE pick's."""
    if math.isnan(value):
        solved(value, "The test set is too small for an interval.", {"That is the estimate.": gain.estimate})
        return
    if gain.low > 0:
        reading = "the pick is clearly better than the mean"
    elif gain.high < 0:
        reading = "the pick is clearly worse than the mean"
    else:
        reading = "these rows cannot tell the pick from the mean"
    solved(
        value,
        f"The difference is {_alone(gain)}, so {reading}.",
        mistakes={
            "That is the estimate, not an end of its interval.": gain.estimate,
            "That is the upper end.": gain.high,
            "The models are in the wrong order. Put the mean's squared errors first.": -gain.high,
        },
    )
