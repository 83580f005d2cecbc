"""The words of chapter 6: what relation to expect between a training RMSE and adjusted R²."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from r2rmse.analysis.study import Study
from r2rmse.report import explorer
from r2rmse.report.asides import aside
from r2rmse.report.digits import places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption, colours
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, decimals, fixed, number
from r2rmse.stats.metrics import rmse_to_adjusted_r2

#: Curves that differ by less than this share look like one group beside the other settings.
CLOSE = 0.15


def setting_colours(settings: Iterable[str]) -> Any:
    """A colour for each setting, the same in every figure."""
    return p9.scale_color_manual(dict(zip(settings, colours())), name="Setting")


def setting_styles(settings: Iterable[str]) -> list[Any]:
    """The same colours, with dashes for the settings that double the terms."""
    dashes = {name: "dashed" if "terms" in name else "solid" for name in settings}
    legend = p9.guides(color=p9.guide_legend(ncol=3))
    return [setting_colours(dashes), p9.scale_linetype_manual(dashes, name="Setting"), legend]


def only_algebra(study: Study) -> None:
    """That the kind of split does not matter here."""
    note = "The split supplies only the values of n and SS_tot. The rest is algebra, which holds for any rows."
    aside(study.split, groups=note, time=note)


def _thinning(points: int, plot: Any) -> str:
    return f" Only {len(plot.data):,} of them are drawn." if len(plot.data) < points else ""


def curve_caption(base: pd.DataFrame, n: int, k: int, ss_tot: float, plot: Any) -> Caption:
    """Under the base case's curve."""
    drawn = f"The adjusted R² of {len(base):,} random RMSEs, with n = {n:,}, k = {k} and SS_tot = {number(ss_tot, 4)}."
    return Caption(drawn + _thinning(len(base), plot), "There is no scatter at all: every point lies on one parabola.")


def standard_caption(base: pd.DataFrame) -> Caption:
    """Under the same curve in z-scores."""
    r = base.rmse.corr(base.adj_r2)
    finding = f"Only the axes change. The correlation is {fixed(r)}, short of −1 only because the curve bends."
    return Caption("The same points as z-scores.", finding)


def _doubled_terms(means: pd.Series) -> float:
    """By what share doubling the terms stretches a curve. With doubled rows it is less."""
    return float(means["3× SS, 2× terms"] / means["3× SS"] - 1)


def compare_settings(wide: pd.DataFrame) -> None:
    """The mean adjusted R² of each setting, beside the base case's."""
    means = wide.mean()
    relative = means / means["Base"]
    places = places_apart(relative)
    found = pd.DataFrame({"mean adjusted R² (trillions)": means / 1e12, "relative to base": relative})
    table(found.rename_axis("setting"), places, index=True)
    say(f"""That is {wide.size:,} values. Doubling the rows multiplies the mean by {fixed(relative["2× rows"], places)},
        and tripling SS_tot multiplies it by {fixed(relative["3× SS"], places)}.""")


def settings_caption() -> Caption:
    """Under the panels. With fewer terms than half the rows, the finding is a matter of algebra."""
    finding = "Other things equal, an RMSE gives a lower adjusted R² with more rows, and a higher one with more SS_tot."
    return Caption("One panel for each setting.", finding)


def overlay_caption(means: pd.Series) -> Caption:
    """Under the seven curves."""
    stretch = _doubled_terms(means)
    finding = (
        f"Doubling the terms stretches a curve by {number(100 * stretch, 2)}%, or by less if the rows are doubled."
    )
    if stretch < CLOSE:
        finding += " So the seven curves form four groups."
    else:
        finding += " With so few rows to a term, the terms matter too."
    return Caption("The seven settings on one pair of axes.", finding)


def swapped_caption(at_line: pd.Series) -> Caption:
    """Under the swapped axes, given each setting's adjusted R² at the marked RMSE."""
    low, high = number(at_line.min() / 1e12), number(at_line.max() / 1e12)
    finding = (
        f"The one RMSE at the grey line gives adjusted R² from {low} to {high} trillion, depending on the setting."
    )
    return Caption("The same curves with RMSE along the bottom.", finding)


def mixture_caption(sample: pd.DataFrame, base: pd.DataFrame, plot: Any) -> Caption:
    """Under the mixture of four settings."""
    drawn = f"A sample of {len(sample):,} RMSEs, each paired with one setting at random."
    mixed, single = sample.rmse.corr(sample.adj_r2), base.rmse.corr(base.adj_r2)
    finding = (
        f"The correlation is {fixed(mixed)} in this sample, and {fixed(single)} on a single curve. "
        "Every point still lies exactly on the curve of its own setting."
    )
    return Caption(drawn + _thinning(len(sample), plot), finding)


def attainable_caption(real: pd.DataFrame) -> Caption:
    """Under the curves that a fit can reach."""
    end = real[real.setting == "Base"].iloc[-1]
    finding = (
        f"In the base case the worst possible fit has an RMSE of {number(end.rmse, 4)} "
        f"and an adjusted R² of {number(end.adj_r2, 2)}."
    )
    return Caption("Each curve runs from a perfect fit to one that is no better than the mean.", finding)


def _state(rows: int, terms: int, total: int) -> tuple[str, list[tuple[explorer.Panel, int]]]:
    rmse, mark = np.linspace(0, 2, 41), 10
    is_possible = rmse**2 * rows <= total * (1 + 1e-9)
    r2 = np.where(is_possible, 1 - rmse**2 * rows / total, np.nan)
    adj_r2 = np.where(is_possible, rmse_to_adjusted_r2(rmse, rows, total, terms), np.nan)
    sentence = (
        f"With {rows} rows, {count(terms, 'term')} and SS_tot = {total}, a training RMSE of {rmse[mark]:g} means "
        f"R² = {fixed(r2[mark])} and adjusted R² = {fixed(adj_r2[mark])}."
    )
    panel = explorer.lines(rmse, {"R²": r2, "Adjusted R²": adj_r2}, "Training RMSE", "Score", y_range=[-1, 1])
    return sentence, [(panel, mark)]


def explore_curve() -> None:
    """Sliders for the three inputs of the curve."""
    sliders: dict[str, Sequence[int]] = {
        "Rows, n": [30, 50, 100, 200],
        "Terms, k": [1, 2, 5, 10, 14],
        "SS_tot": [50, 75, 100, 120],
    }
    explorer.explore("Move the curve yourself", sliders, _state, start=[1, 3, 2])


def solution_1(before: float, after: float) -> None:
    """What doubling both the rows and SS_tot does."""
    places = max(4, decimals(after - before, 2))
    solved(
        "higher" if after > before else "lower",
        f"With `my_rmse` it goes from {fixed(before, places)} to {fixed(after, places)}. R² is unchanged, and the "
        "charge for the terms falls by more than half.",
        mistakes={
            "That is what doubling the rows alone does. Here SS_tot doubles too.": "lower",
            "That holds for plain R². What happens to the charge for the terms?": "unchanged",
        },
    )


def solution_2(value: float, with_k: float, r2: float, k: int) -> None:
    """The adjusted R² of one fit, had it needed terms for half of its rows."""
    places = max(decimals(value, 4), places_apart([value, with_k, r2]))
    solved(
        value,
        f"Its R² is {fixed(r2, places)}, and with {count(k, 'term')} its adjusted R² would be {fixed(with_k, places)}. "
        "The charge bites when terms are a real fraction of rows.",
        mistakes={
            "That charges too little for the terms. Did `n // 2` take the place of `k`?": with_k,
            "That is plain R², which charges too little: nothing at all.": r2,
        },
    )


def solution_3(value: float, rmse: float) -> None:
    """The SS_tot at which an RMSE has an adjusted R² of a half, with ten terms on thirty rows."""
    for_plain_r2 = 30 * rmse**2 / 0.5
    solved(
        value,
        f"Plain R² would reach 0.5 with only {number(for_plain_r2, 4)}. To pay for ten terms, the same RMSE must be "
        "set against a target that varies more.",
        mistakes={
            "That makes plain R² 0.5. The terms have not been paid for.": for_plain_r2,
            "The intercept costs a degree of freedom too.": for_plain_r2 * 29 / 20,
            "SS_res is n times the square of the RMSE. Did you square it?": value / rmse,
        },
    )
