"""The figures of chapter 9: their captions, and the histogram of the whole field."""

import numpy as np
import pandas as pd
import plotnine as p9

from r2rmse.analysis.every_formula import count_formulas
from r2rmse.analysis.winners_curse import Trial
from r2rmse.kernels.trust import TIE
from r2rmse.report.digits import apart, is_tie, places_apart
from r2rmse.report.figures import BLUE, ORANGE, Caption, few, show, ticks
from r2rmse.report.text import count, fixed, join
from r2rmse.report.words import Words

#: Sizes whose adjusted R² is within this of the peak are named.
NEAR = 0.002
#: The labels of the histogram take turns in so many rows.
LABEL_ROWS = 4


def _near_the_peak(adjusted: pd.Series) -> str:
    """The sizes that do nearly as well as the best."""
    near = adjusted.index[adjusted > adjusted.max() - NEAR]
    if len(near) == 1:
        return f"No other size comes within {NEAR}."
    is_a_run = len(near) > 2 and near.max() - near.min() + 1 == len(near)
    sizes = f"{near.min()} to {near.max()}" if is_a_run else join(near)
    return f"Sizes {sizes} come within {NEAR} of that."


def sizes_caption(best: pd.DataFrame, drawn: pd.DataFrame, leaders: pd.DataFrame, peak: int, reach: int) -> Caption:
    """For the ``drawn`` ones among the ``best`` formulas of each size."""
    what = "The best formula of each size (blue)"
    what += " and its nearest rivals (grey)." if len(drawn) > len(leaders) else "."
    if len(drawn) < len(best):
        what += " Rivals below the lowest blue point are left out."
    value = fixed(leaders.adj_r2[peak], 4)
    if round(leaders.adj_r2[peak], 4) < 0:
        return Caption(what, f"The best adjusted R² here is {value}, so the mean alone, at 0, beats every formula.")
    if len(leaders) == 1:
        return Caption(what, f"Only one size could be searched. Its best adjusted R² is {value}.")
    if peak == reach:
        finding = f"Adjusted R² is highest at the last size searched, {count(peak, 'term')}, at {value}."
    else:
        finding = f"Adjusted R² peaks at {count(peak, 'term')}, at {value}."
    return Caption(what, f"{finding} {_near_the_peak(leaders.adj_r2)}")


def field_finding(field: pd.Series, by_lot: pd.Series) -> str:
    """How the best of the formulas drawn by lot stands in the field. Both hold cross-validated RMSEs."""
    luckiest, score = by_lot.idxmin(), by_lot.min()
    labelled, lowest = apart(score, field.min())
    opening = f"The best labelled formula, number {luckiest}, scores {labelled}"
    if is_tie(score, field.min()):
        return f"{opening}, as does the best in the field."
    beaten_by = (field < score * (1 - TIE)).sum()
    rivals = f"{beaten_by:,}" if beaten_by else "none"
    return f"{opening} and is beaten by {rivals} of the field, whose best scores {lowest}."


def _histogram(words: Words, heights: np.ndarray, edges: np.ndarray, by_lot: pd.Series) -> p9.ggplot:
    """Bars, with a numbered label hanging below them for each formula drawn by lot."""
    bins = pd.DataFrame({"left": edges[:-1], "right": edges[1:], "formulas": heights})
    tallest = heights.max()
    marks = pd.DataFrame({"model_id": by_lot.index, "cv_rmse": by_lot}).sort_values("cv_rmse")
    row = np.arange(len(marks)) % LABEL_ROWS
    marks["y"] = -tallest * (0.08 + 0.12 * row)
    whole_breaks = sorted({round(y) for y in few((-0.1 * tallest, tallest))})
    return (
        p9.ggplot(bins)
        + p9.geom_segment(p9.aes(x="cv_rmse", xend="cv_rmse", y=0, yend="y"), marks, color=ORANGE, size=0.4)
        + p9.geom_rect(p9.aes(xmin="left", xmax="right", ymin=0, ymax="formulas"), fill=BLUE)
        + p9.geom_label(p9.aes("cv_rmse", "y", label="model_id"), marks, color=ORANGE, size=8, label_padding=0.2)
        + p9.scale_x_continuous(labels=ticks)
        + p9.scale_y_continuous(breaks=whole_breaks, labels=ticks)
        + p9.labs(x=words.measured("Cross-validated RMSE"), y="Formulas")
    )


def show_field(words: Words, field: pd.Series, by_lot: pd.Series, size: int) -> None:
    """The cross-validated RMSE of every formula of up to ``size`` terms, and of those drawn by lot."""
    low = 0.998 * min(field.min(), by_lot.min())
    high = 1.002 * max(field.quantile(0.99), by_lot.max())
    heights, edges = np.histogram(field, 70, (low, high))

    what = [f"The field: {count(len(field), 'formula')} of up to {count(size, 'term')}."]
    if len(field) < count_formulas(len(words.study.features), size):
        what.append("A formula with a redundant term is left out.")
    if off_scale := len(field) - heights.sum():
        what.append(f"The scale leaves out the worst {off_scale:,}.")
    what.append("The numbered labels mark the formulas of chapter 3, whatever their size.")
    show(_histogram(words, heights, edges, by_lot), Caption(" ".join(what), field_finding(field, by_lot)))


def gains(claimed: float, delivered: float) -> tuple[str, str]:
    """Two gains in percent, which look alike only if they are."""
    places = places_apart([claimed, delivered], 1)
    return f"{fixed(claimed, places)}%", f"{fixed(delivered, places)}%"


def curse_caption(trials: list[Trial], outcomes: pd.DataFrame) -> Caption:
    """For what each search's winner claimed and delivered."""
    if not trials:
        return Caption("No small sample had anything to search.", "There is nothing to compare.")
    sizes = {len(trial.sample) for trial in trials}
    rows = f"{max(sizes)} rows" if len(sizes) == 1 else f"{min(sizes)} to {max(sizes)} rows"
    findings = []
    for kind, searches in outcomes.groupby("kind"):
        claimed, delivered = gains(searches.Claimed.median(), searches.Delivered.median())
        short = (searches.Delivered < searches.Claimed).sum()
        findings.append(
            f"{kind}: the median claim is {claimed} and the median delivery {delivered}. "
            f"The winner falls short in {short} of {count(len(searches), 'search', 'searches')}."
        )
    return Caption(
        f"Each line is one search of up to {count(trials[0].max_size, 'term')} on {rows}: "
        "the winner's own score, and its score on other rows.",
        " ".join(findings),
    )
