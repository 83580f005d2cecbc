"""Chapter 7's captions and labels, and its figure of the gaps under other seeds."""

import math

import numpy as np
import pandas as pd
import plotnine as p9

from r2rmse.analysis.showdown import SIDES, Showdown
from r2rmse.kernels.trust import TIE
from r2rmse.report.digits import part_of, places_apart
from r2rmse.report.figures import BLUE, GREY, ORANGE, Caption, show, thin, ticks
from r2rmse.report.text import count, decimals, fixed, number, shorten
from r2rmse.report.words import Words

BY_ADJ_R2, BY_RMSE = SIDES
MOST_POINTS, MOST_IN_A_PANEL = 2000, 600
_EXACT = "The RMSE pick predicts every test row exactly."


def thinned(errors: pd.DataFrame) -> pd.DataFrame:
    """Each finalist's sorted errors, or evenly spaced ones if there are too many to draw."""
    return pd.concat(thin(part, MOST_POINTS) for _, part in errors.groupby("model"))


def _is_exact(words: Words, errors: pd.DataFrame) -> bool:
    return bool(errors.error[errors.model == BY_RMSE].abs().max() < TIE * words.study.sd)


def errors_caption(words: Words, errors: pd.DataFrame) -> Caption:
    """How much of the squared error the worst twentieth of the rows supply."""
    squares = errors.error[errors.model == BY_RMSE] ** 2
    drawn = "The sorted test errors of each finalist. Below zero the prediction is too low, and above it too high."
    if len(squares) > MOST_POINTS:
        drawn += f" Only {MOST_POINTS:,} evenly spaced rows are drawn, the first and last among them."
    if _is_exact(words, errors):
        return Caption(drawn, _EXACT)
    worst = max(1, len(squares) // 20)
    supplied = part_of(squares.nlargest(worst).sum() / squares.sum())
    rows = "row" if worst == 1 else f"{worst:,} rows"
    return Caption(
        drawn, f"For the RMSE pick, {supplied} of the squared error is in the worst {rows} of {len(squares):,}."
    )


def _short(group: str) -> str:
    return "\n".join(shorten(line, 26) for line in group.split("\n"))


def group_labels(groups: pd.DataFrame) -> dict[str, str]:
    """Each subgroup's name, cut to fit an axis, with its number of test rows."""
    return {row.group: f"{_short(row.group)} (n = {row.rows:,})" for row in groups.itertuples()}


def bars_height(groups: pd.DataFrame) -> float:
    """The inches that a pair of bars for each subgroup needs."""
    return 1.5 + 0.48 * groups.group.nunique()


def groups_caption(words: Words, groups: pd.DataFrame) -> Caption:
    """How far the RMSE varies between subgroups, and between the finalists within one."""
    rmse = groups.pivot(index="group", columns="model", values="rmse")
    low, high = rmse[BY_RMSE].min(), rmse[BY_RMSE].max()
    apart = (rmse[BY_ADJ_R2] - rmse[BY_RMSE]).abs().max()
    level = TIE * words.study.sd
    if len(rmse) == 1:
        drawn = "Test RMSE of the two finalists."
        return Caption(
            drawn, "The test rows make only one group that is large enough to show, so none can be compared."
        )
    if high - low < level:
        across = "The RMSE pick's error is the same in every subgroup."
    else:
        places = places_apart([low, high], decimals(high, 3))
        across = f"The RMSE pick's error runs from {fixed(low, places)} to {fixed(high, places)} across subgroups."
    if apart < level:
        within = "Within each, the finalists score the same."
    else:
        within = f"The widest gap between the finalists within one is {number(apart, 2)}."
    return Caption("Test RMSE of the two finalists in each subgroup.", f"{across} {within}")


def panels_caption(words: Words, errors: pd.DataFrame) -> Caption:
    """Which subgroup is hardest, and its share of the rows and of the squared error."""
    picks = errors[errors.model == BY_RMSE]
    squares = (picks.error**2).groupby(picks.group)
    rows, totals = squares.size(), squares.sum()
    drawn = "Sorted test errors within each subgroup." if len(rows) > 1 else "Sorted test errors of both finalists."
    if rows.max() > MOST_IN_A_PANEL:
        drawn += f" A panel shows at most {MOST_IN_A_PANEL} evenly spaced rows."
    if len(rows) == 1:
        return Caption(drawn, f"All {len(picks):,} test rows are in one group, so the figure has a single panel.")
    if _is_exact(words, errors):
        return Caption(drawn, _EXACT)
    means = totals / rows
    second, first = means.sort_values().iloc[-2:]
    hardest = means.idxmax()
    which = "One of the hardest subgroups" if math.isclose(first, second) else "The hardest subgroup"
    name = hardest.replace("\n", ", ")
    return Caption(
        drawn,
        f"{which} for the RMSE pick ({name}) has {part_of(rows[hardest] / rows.sum())} of the rows and "
        f"{part_of(totals[hardest] / totals.sum())} of the squared error.",
    )


def draw_panels(words: Words, errors: pd.DataFrame) -> None:
    """Show the sorted errors of both finalists, with a panel for each subgroup."""
    curve = ["group", "model"]
    placed = errors.assign(position=100 * errors.groupby(curve).error.rank(method="first", pct=True))
    drawn = pd.concat(thin(part, MOST_IN_A_PANEL) for _, part in placed.groupby(curve))
    panels = errors.group.nunique()
    across = 2 if panels <= 4 else 3
    plot = (
        p9.ggplot(drawn, p9.aes("position", "error", color="model"))
        + p9.geom_hline(yintercept=0, color=GREY)
        + p9.geom_point(p9.aes(size="model"), stroke=0)
        + p9.scale_size_manual([2.6, 1.1], guide=None)
        + p9.facet_wrap("group", ncol=across, labeller=_short)  # type: ignore[arg-type]
        + p9.scale_color_manual([BLUE, ORANGE])
        + p9.scale_y_continuous(labels=ticks)
        + p9.guides(color=p9.guide_legend(override_aes={"size": 3}))
        + p9.labs(x="Position in the subgroup's sorted errors (%)", y=words.measured("Prediction − truth"), color="")
    )
    show(plot, panels_caption(words, errors), height=1.6 + 1.6 * math.ceil(panels / across))


def seeds_caption(seeds: pd.DataFrame, this_run: float) -> Caption:
    """The range of the gaps, which are shares of the RMSE pick's error."""
    drawn = "The showdown under each seed. Right of zero the RMSE pick is ahead. The orange line is this run."
    low, high = 100 * seeds.gap.min(), 100 * seeds.gap.max()
    if high > 100 or this_run > 1:
        drawn += " Gaps past 100% are drawn at 100%."
    if (seeds.gap == 0).all():
        return Caption(drawn, "Under every seed the two finalists score the same.")
    if high - low < TIE:
        return Caption(drawn, f"Under every seed the gap is the same, {number(high)}%.")
    places = places_apart([low, 0, high], 1)
    top = "over 1,000" if high > 1000 else fixed(high, places)
    return Caption(drawn, f"Over {count(len(seeds), 'seed')} the gap runs from {fixed(low, places)}% to {top}%.")


def draw_seeds(seeds: pd.DataFrame, result: Showdown) -> None:
    """Show a histogram of the gaps, for the seeds with different leaders and for those with one."""
    if seeds.empty:
        return
    kinds = {False: "Different leaders", True: "Same leader"}
    drawn = pd.DataFrame({"gap": 100 * seeds.gap.clip(upper=1), "finalists": seeds.same_leader.map(kinds)})
    this_run = pd.DataFrame({"gap": [100 * min(result.gap, 1)], "finalists": [kinds[result.same_leader]]})
    width = max(1, drawn.gap.abs().max()) / 25
    edges = np.arange(drawn.gap.min() // width - 1, drawn.gap.max() // width + 2)
    plot = (
        p9.ggplot(drawn, p9.aes("gap"))
        + p9.geom_histogram(breaks=width * edges, fill=GREY)
        + p9.geom_vline(p9.aes(xintercept="gap"), this_run, color=ORANGE)
        + p9.facet_wrap("finalists", ncol=1)
        + p9.scale_x_continuous(labels=ticks)
        + p9.labs(x="Test RMSE of the adjusted R² pick, above the RMSE pick's (%)", y="Seeds")
    )
    show(plot, seeds_caption(seeds, result.gap), height=3.4)
