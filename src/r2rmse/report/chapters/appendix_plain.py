"""The tables, captions and sentences of the appendix in plain Python."""

from collections.abc import Mapping, Sized
from typing import Any

import pandas as pd
import plotnine as p9

from r2rmse.kernels.trust import TIE
from r2rmse.report.chapters.showdown import against_the_mean
from r2rmse.report.digits import places_apart
from r2rmse.report.figures import Caption, colours, show
from r2rmse.report.prose import say, table
from r2rmse.report.text import coefficient, count, fixed, number


def sizes(raw: Sized, train: Sized, test: Sized, features: Sized) -> None:
    """Say how many rows and features there are."""
    say(f"""Of {count(len(raw), "row")}, {len(train) + len(test):,} are complete: {len(train):,} for training and
    {len(test):,} for testing. There are {count(len(features), "feature")} to draw from.""")


def list_formulas(formulas: Mapping[int, str]) -> None:
    """Show each formula beside its number."""
    table(pd.DataFrame({"k": formulas.keys(), "formula": formulas.values()}))


def draw_scatter(plot: Any, scores: pd.DataFrame) -> None:
    """Show the scatter of the two metrics, in the book's colours."""
    r = scores.adj_r2.corr(scores.rmse)
    caption = Caption(
        "Each point is one formula on one split.",
        f"Over these {count(len(scores), 'fit')}, adjusted R² and holdout RMSE have a correlation of {coefficient(r)}.",
    )
    palette = p9.scale_color_manual(colours(scores.formula.nunique()))
    show(plot + palette + p9.guides(color=p9.guide_legend(nrow=1)), caption)


def two_tests(pearson: Any, paired: Any, kept: int, fits: int) -> None:
    """Show SciPy's two results, and what was trimmed before them."""
    p_values = []
    for test in (pearson, paired):
        p_values.append("< 0.001" if test.pvalue < 0.001 else fixed(test.pvalue))
    results = {"test": ["Pearson's r", "Paired t"], "statistic": [pearson.statistic, paired.statistic], "p": p_values}
    table(pd.DataFrame(results), places=3)
    if kept == fits:
        say("No fit was trimmed, so the mean difference is exactly zero.")
    else:
        say(f"The tests use the {kept:,} of {count(fits, 'fit')} that survive the trimming.")


def draw_curves(plot: Any, simulated: pd.DataFrame) -> None:
    """Show the curves, and how far each change of input moves adjusted R²."""
    moves = simulated.sub(simulated["As fitted"], axis=0).abs().max()
    caption = Caption(
        f"The adjusted R² that goes with each of {len(simulated):,} random RMSEs.",
        f"Doubling the rows moves adjusted R² by up to {number(moves['Rows × 2'], 2)}, tripling the sum of squares "
        f"by up to {number(moves['Sum of squares × 3'], 2)}, and doubling the terms by up to "
        f"{number(moves['Terms × 2'], 2)}.",
    )
    show(plot, caption, height=4.2)


def top_lists(by_rmse: pd.DataFrame, by_adj_r2: pd.DataFrame) -> None:
    """Show the two lists side by side."""
    lists = {
        "place": range(1, len(by_rmse) + 1),
        "formula by RMSE": by_rmse.formula.to_numpy(),
        "RMSE (SD)": by_rmse.rmse.to_numpy(),
        "formula by adj. R²": by_adj_r2.formula.to_numpy(),
        "adj. R²": by_adj_r2.adj_r2.to_numpy(),
    }
    table(pd.DataFrame(lists), {"RMSE (SD)": places_apart(by_rmse.rmse), "adj. R²": places_apart(by_adj_r2.adj_r2)})


def verdict(showdown: pd.DataFrame, adj_r2_pick: int, rmse_pick: int, adj_r2_leader: int) -> None:
    """Show the test scores, and say who is ahead."""
    rmse = showdown["RMSE (SD)"]
    table(showdown.rename_axis("model"), places=places_apart(rmse, 4), index=True)
    if adj_r2_pick == adj_r2_leader:
        sent = f"Adjusted R² sends formula {adj_r2_pick} and RMSE sends formula {rmse_pick}."
    else:
        sent = f"Formula {rmse_pick} leads both lists, so adjusted R² sends its runner-up, formula {adj_r2_pick}."
    gap = rmse["Adjusted R² pick"] - rmse["RMSE pick"]
    if abs(gap) < TIE:
        ahead = "They score the same on this test set."
    else:
        ahead = f"On this test set the **{'RMSE' if gap > 0 else 'adjusted R²'} pick** is ahead."
    say(f"{sent} {ahead} {against_the_mean(rmse)}")
