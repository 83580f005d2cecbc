"""The words of chapter 5: adjusted R² against RMSE."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotnine as p9

from r2rmse.report.asides import ROWS_AS_CASES, aside
from r2rmse.report.digits import extent, interval_to, part_of, places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.figures import PALETTE, Caption, few, ticks
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, fixed, join, number, plain
from r2rmse.report.words import Words
from r2rmse.stats.inference import Interval, pearson

SHAPES = "os^vD<>phP*X"
TOO_FEW = "There are too few different fits for a correlation."


def few_breaks() -> Any:
    """A horizontal axis for narrow panels."""
    return p9.scale_x_continuous(breaks=few, labels=ticks)


def _by_formula(fits: pd.DataFrame, styles: Sequence[str]) -> dict[str, Any]:
    """A scale's settings. A formula's style goes by its number, and the legend lists only those among the fits."""
    present = sorted(set(fits.model_id))
    values = {formula: styles[(formula - 1) % len(styles)] for formula in present}
    return {"values": values, "limits": present, "name": "Formula"}


def formula_shapes(fits: pd.DataFrame) -> Any:
    """A shape for each formula, the same in every figure."""
    return p9.scale_shape_manual(**_by_formula(fits, SHAPES))


def formula_styles(fits: pd.DataFrame) -> list[Any]:
    """A colour and a shape for each formula, the same in every figure."""
    legend_rows = 1 if fits.model_id.nunique() <= len(PALETTE) else 2
    legend = p9.guide_legend(nrow=legend_rows, override_aes={"alpha": 1, "size": 3})
    return [p9.scale_color_manual(**_by_formula(fits, PALETTE)), formula_shapes(fits), p9.guides(color=legend)]


def _formulas(numbers: pd.Index | list[int]) -> str:
    return f"formula {numbers[0]}" if len(numbers) == 1 else f"formulas {join(numbers)}"


def _drawn(description: str, fits: pd.DataFrame, plot: Any) -> str:
    """What a figure holds, and whether that is all of the fits."""
    if len(plot.data) == len(fits):
        return description
    return f"{description} Only the first {plot.data.repeat.max():,} repeats are drawn; the numbers describe them all."


def summary(words: Words, scores: pd.DataFrame) -> None:
    """The range of both scores for each formula."""
    study = words.study
    ranges = scores.groupby("model_id")[["adj_r2", "rmse"]].agg(["min", "mean", "max"])
    ranges.columns = [f"{metric} {stat}" for metric in ("adj. R²", "RMSE") for stat in ("min", "mean", "max")]
    table(ranges.rename_axis("formula"), places=3, index=True)

    sentences = [f"The table sums up {count(len(scores), 'fit')}."]
    if len(scores):
        low, high = scores.rmse.min(), scores.rmse.max()
        ends = dict.fromkeys([number(low * study.sd), number(high * study.sd)])
        sentences.append(
            f"Holdout RMSE {extent(low, high)} standard deviations, or {' to '.join(ends)} {plain(words.unit)}."
        )
    if dropped := len(study.scores) - len(scores):
        sentences.append(f"Adjusted R² cannot be computed in {count(dropped, 'more fit')}, which we leave out.")
    say(" ".join(sentences))
    aside(
        study.split,
        groups=f"Each RMSE is that on groups that the fit has not seen. {ROWS_AS_CASES}",
        time=f"""Each RMSE is that on the block after the analysis rows. Each formula keeps to one block, so formulas
        also differ in their period and in how many rows they learn from. Wherever this chapter compares formulas, it
        compares periods too. {ROWS_AS_CASES}""",
    )


def bars_caption(scores: pd.DataFrame, plot: Any) -> Caption:
    """Under the bars of adjusted R²."""
    by_formula = scores.groupby("model_id").adj_r2
    means = by_formula.mean()
    finding = f"A formula's average {extent(means.min(), means.max())}."
    if by_formula.size().max() > 1:
        widest = (by_formula.max() - by_formula.min()).max()
        finding += f" The widest gap between two repeats of one formula is {fixed(widest, places_apart([widest, 0]))}."
    else:
        finding += " With one fit of each, there is no telling how much the deal matters."
    return Caption(_drawn("Adjusted R² of each formula, with one bar for each repeat.", scores, plot), finding)


def panels_caption(scores: pd.DataFrame, within: pd.Series, plot: Any) -> Caption:
    """Under the scatter plots of each formula, given the correlation within each."""
    drawn = "Holdout RMSE against adjusted R², one point for each fit, shaded by repeat."
    drawn = _drawn(f"{drawn} Each panel has its own horizontal scale.", scores, plot)
    known = within.dropna()
    if known.empty:
        return Caption(drawn, "There are too few different fits to measure a correlation within a formula.")
    finding = f"Within a formula the correlation {extent(known.min(), known.max())}."
    if len(known) > 1:
        finding += f" It is negative for {(known < 0).sum() or 'none'} of the {count(len(known), 'formula')}."
    if len(known) < len(within):
        finding += f" It cannot be measured for {_formulas(within.index[within.isna()])}."
    return Caption(drawn, finding)


def trimmed_caption(z: pd.DataFrame, kept: pd.DataFrame, trim: float, plot: Any) -> Caption:
    """Under the panels of z-scores."""
    drawn = _drawn(f"The panels in z-scores on one scale, without fits at or beyond ±{trim:g}.", kept, plot)
    lost = z.model_id.drop(kept.index).value_counts().sort_index()
    if lost.empty:
        return Caption(drawn, f"Trimming removes none of the {count(len(z), 'fit')}.")
    losers = lost.index[lost == lost.max()]
    finding = f"Trimming removes {lost.sum():,} of {count(len(z), 'fit')}."
    if len(losers) == 1:
        finding += f" Formula {losers[0]} loses the most: {count(lost.max(), 'fit')}."
    else:
        finding += f" Formulas {join(losers)} tie for the most lost, with {lost.max():,} each."
    return Caption(drawn, finding)


def _correlation(fits: pd.DataFrame) -> Interval:
    return pearson(fits.adj_r2, fits.rmse)


def _best_trimmed(z: pd.DataFrame, trim: float) -> list[str]:
    """A warning, if most fits of the strongest formula were trimmed for their high adjusted R²."""
    strongest = z.groupby("model_id").adj_r2.mean().round(10).idxmax()
    own = z[z.model_id == strongest]
    too_good = (own.adj_r2 >= trim).sum()
    if too_good <= len(own) / 2:
        return []
    return [
        f"**That has happened here.** No formula has a higher average adjusted R² than formula {strongest},",
        f"and trimming removes {too_good:,} of its {count(len(own), 'fit')} for scoring too well.",
    ]


def effect_of_trimming(z: pd.DataFrame, kept: pd.DataFrame, trim: float) -> None:
    """What the trimming did to the strongest formula, and to the correlation."""
    if len(kept) in (0, len(z)):
        return
    sentences = _best_trimmed(z, trim)
    before, after = _correlation(z).estimate, _correlation(kept).estimate
    if not math.isnan(after):
        places = places_apart([before, 0, after])
        sentences.append(f"Over all fits the correlation is {fixed(before, places)},")
        sentences.append(f"and after trimming it is {fixed(after, places)}.")
        if before * after < 0:
            sentences.append("**The trimming has changed its sign.**")
    sentences.append("The figures and tests below are about the fits that remain.")
    say(" ".join(sentences))


def overlay_caption(kept: pd.DataFrame, plot: Any) -> Caption:
    """Under the overlay that is coloured by repeat."""
    drawn = "The fits that were kept, with a shape for each formula."
    if kept.repeat.nunique() > 1:
        drawn += " Colour runs from early repeats (dark) to late ones (light), which are drawn on top."
    overall = _correlation(kept).estimate
    finding = TOO_FEW if math.isnan(overall) else f"The overall correlation is {fixed(overall)}."
    with_repeat = pearson(kept.repeat, kept.rmse).estimate
    if not math.isnan(with_repeat):
        finding += f" The correlation of RMSE with the repeat number is {fixed(with_repeat)}."
    return Caption(_drawn(drawn, kept, plot), finding)


def clusters_caption(kept: pd.DataFrame, plot: Any) -> Caption:
    """Under the overlay that is coloured by formula."""
    drawn = _drawn("The same points, coloured by formula.", kept, plot)
    if kept.model_id.nunique() < 2:
        return Caption(drawn, "All of them come from one formula, so there are no clusters to tell apart.")
    if kept.model_id.is_unique:
        return Caption(drawn, "Each formula has one fit, so its quality cannot be told from the luck of its fold.")
    metrics = kept[["adj_r2", "rmse"]]
    explained = metrics.groupby(kept.model_id).transform("mean").var() / metrics.var()
    finding = (
        f"Which formula was fitted accounts for {part_of(explained.adj_r2, 1)} of the variance in adjusted R², "
        f"and {part_of(explained.rmse, 1)} of that in holdout RMSE."
    )
    return Caption(drawn, finding)


def _interval(found: Interval, places: int) -> str:
    return interval_to(found.estimate, found.low, found.high, places)


def _places(*intervals: Interval) -> int:
    """Decimal places that show on which side of zero each interval ends."""
    return max(places_apart([each.low, each.high, 0]) for each in intervals)


def zoom_caption(best: pd.DataFrame, cut: float, plot: Any) -> Caption:
    """Under the fits with a high adjusted R². A direction is named only if the interval settles it."""
    drawn = _drawn(f"The kept fits whose adjusted R² has a z-score of {fixed(cut, 2)} or more.", best, plot)
    finding = f"That leaves {count(len(best), 'fit')}, from {_formulas(sorted(set(best.model_id)))}."
    r = _correlation(best)
    if math.isnan(r.low):
        return Caption(drawn, f"{finding} {TOO_FEW}")
    finding += f" Among them the correlation is {fixed(r.estimate)}"
    if not r.excludes_zero:
        return Caption(drawn, f"{finding}, and its 95% interval includes zero.")
    if r.estimate < 0:
        return Caption(drawn, f"{finding}: the better-looking fits tend to have a lower holdout RMSE.")
    return Caption(drawn, f"{finding}: the better-looking fits tend to have a higher holdout RMSE.")


def two_tests(results: pd.DataFrame, correlation: Interval, difference: Interval) -> None:
    """The two tests, and what they seem to say."""
    places = _places(correlation, difference)
    shown = results[["test", "estimate", "low", "high", "t", "df"]]
    p_values = [None if math.isnan(p) else "< 0.001" if p < 0.001 else fixed(p) for p in results.p]
    table(shown.assign(p=p_values), places=places)
    if math.isnan(correlation.low):
        say("There are too few different fits for a correlation test. Raise `repeats`.")
        return
    if correlation.excludes_zero:
        direction = "lower" if correlation.estimate < 0 else "*higher*"
        reading = f"""fits with a higher adjusted R² tend to have a {direction} RMSE, and a straight line through them
            accounts for {part_of(correlation.estimate**2, 1)} of the variance in RMSE"""
    else:
        reading = "the data do not show whether the two metrics are related"
    sentences = f"""The correlation is {_interval(correlation, places)}. Taken at face value, {reading}. The mean
        paired difference is {_interval(difference, places)}."""
    say(" ".join(sentences.split()))


def solution_1(value: float, z: pd.DataFrame) -> None:
    """The mean difference of the z-scores, without one fit."""
    explanation = "Each whole column has mean zero, whatever the data, and so has their difference."
    if math.isnan(value):
        explanation = "A z-score needs fits that differ. Raise `repeats`."
    else:
        total = value * (len(z) - 1)
        explanation += (
            f" The fit left out has a difference of {number(-total, 4)}, so the rest sum to {number(total, 4)}."
            " In the same way, the paired test measures only the trimming."
        )
    differences = z.adj_r2 - z.rmse
    solved(
        value,
        explanation,
        mistakes={
            "That is the mean before any fit is left out. Does it stay there?": 0.0,
            "That is the sum of the differences, not their mean.": value * (len(z) - 1),
            "That leaves out the fit with the lowest RMSE.": differences[z.rmse > z.rmse.min()].mean(),
        },
    )


def solution_2(value: float, own: float) -> None:
    """The overall correlation under the next seed."""
    if math.isnan(value) or math.isnan(own):
        explanation = "A correlation needs at least three different fits under each seed. Raise `repeats`."
    else:
        explanation = f"""Without trimming, this chapter's seed gives {fixed(own, 4)}. The test's interval makes no
            allowance for another training set, or another draw of formulas."""
    solved(
        value,
        " ".join(explanation.split()),
        mistakes={
            "That is the correlation under this chapter's own seed.": own,
            "That is the square of the correlation.": value**2,
        },
    )


def solution_3(value: float, between: float, overall: float) -> None:
    """The correlation that is left within formulas."""
    if math.isnan(value):
        explanation = "Nothing is left to correlate unless a formula has several different fits. Raise `repeats`."
    else:
        explanation = f"That is the luck of the deal alone. The overall correlation is {fixed(overall, 4)}."
        if not math.isnan(between):
            explanation += f" Between the formulas' averages it is {fixed(between, 4)}."
    solved(
        value,
        explanation,
        mistakes={
            "That is the overall correlation. Subtract each formula's own average, not one for all.": overall,
            "That is the correlation between the averages. Use what is left without them.": between,
        },
    )
