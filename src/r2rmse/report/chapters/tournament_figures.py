"""The intricate figures of chapter 10, each with its caption, and the explorer of its map."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from r2rmse.kernels.trust import TIE
from r2rmse.report import explorer
from r2rmse.report.figures import BLUE, INK, ORANGE, Caption, few, show, ticks
from r2rmse.report.text import count, fixed, join, number, shorten
from r2rmse.report.words import Words
from r2rmse.stats.rules import LABELS

ADJUSTED, K_FOLD, FULL = LABELS["adj_r2"], LABELS["cv_rmse"], LABELS["full"]
#: The rules that the bars must have room for.
MAIN = [ADJUSTED, "AIC", "Cp", "BIC", "Leave-one-out", "Unnested k-fold", K_FOLD]
STRICT = ["BIC", K_FOLD, "One-SE rule", "Mean only"]
SHORT = {
    ADJUSTED: "Adj. R²",
    "Leave-one-out": "LOO",
    "Unnested k-fold": "Unnested",
    K_FOLD: "k-fold",
    "One-SE rule": "One-SE",
    "Best single fold": "1 fold",
    "Mean only": "Mean",
    FULL: "Full",
}
DIALS = ["rows", "signal", "true_terms", "correlation"]
MOST_TERMS = 14
#: plotnine would make a group of each bar or tile, and draw the groups one by one.
AT_ONCE = {"group": 1}


def _lag(value: float) -> str:
    """A percentage that is short enough to stand beside a bar."""
    if value >= 999.5:
        return ">999"
    return fixed(value, 1 if value < 9.95 else 0)


def lags(real: pd.DataFrame, margin: float) -> None:
    """Bars for how far each rule trails the best one, at each size."""
    main = real[real.rule.isin(MAIN)]
    longest = 1.7 * max(main.lag.max(), 100 * margin)
    is_cut = real.lag > longest
    bars = real.assign(
        panel=pd.Categorical(real.rows).rename_categories("{:,} rows".format),
        length=real.lag.clip(0, longest),
        colour=np.where(real.rule.isin([ADJUSTED, K_FOLD]), real.rule, "other"),
        text=real.lag.map(_lag) + np.where(is_cut, "*", ""),
    )
    plot = (
        p9.ggplot(
            bars[["panel", "rule", "length", "colour", "text"]], p9.aes("rule", "length", fill="colour", **AT_ONCE)
        )
        + p9.geom_col(width=0.7, position="identity", show_legend=False)
        + p9.geom_text(p9.aes(label="text"), nudge_y=0.03 * longest, ha="left", size=8)
        + p9.coord_flip()
        + p9.facet_wrap("panel", nrow=1)
        + p9.scale_x_discrete(limits=list(LABELS.values())[::-1])
        + p9.scale_y_continuous(limits=(0, 1.35 * longest), breaks=few, labels=ticks)
        + p9.scale_fill_manual({ADJUSTED: BLUE, K_FOLD: ORANGE, "other": "#BBBBBB"})
        + p9.labs(x="", y="Test RMSE above the best rule's (%)")
    )
    drawn = "How far each rule trails the best one."
    if is_cut.any():
        drawn += " A star marks a bar that is cut short."
    drawn += " Among the rules from adjusted R² to repeated k-fold, the largest Monte Carlo error is "
    drawn += f"{number(round(main.lag_se.max(), 3), 2)}%."
    furthest = main.groupby("rows").lag.max()
    by_size = join(f"{_lag(lag)}% with {rows:,} rows" for rows, lag in furthest.items())
    finding = f"The worst of the rules from adjusted R² to repeated k-fold trails by {by_size}."
    show(plot, Caption(drawn, finding), height=4)


def _whole_percent(share: float) -> str:
    """A share of the trials, in which only none is 0 and only all is 100."""
    if 0 < share < 0.005:
        return "<1"
    if 0.995 <= share < 1:
        return ">99"
    return fixed(100 * share + 1e-6, 0)


def terms_kept(words: Words, picked: pd.DataFrame) -> None:
    """Tiles for how often each rule kept each of the most popular terms, at the largest size."""
    rows = picked.rows.max()
    picked = picked[(picked.rows == rows) & ~picked.rule.isin(["R²", "Mean only", FULL])].dropna()
    popularity = picked.groupby("term").share.mean().round(9)
    popular = list(popularity.sort_values(ascending=False, kind="stable").index[:MOST_TERMS])
    tiles = picked[picked.term.isin(popular)]
    tiles = tiles.assign(text=tiles.share.map(_whole_percent), is_dark=tiles.share > 0.7)
    upwards = popular[::-1]
    labels = [shorten(words.label(term), 32) for term in upwards]
    plot = (
        p9.ggplot(tiles, p9.aes("rule", "term", **AT_ONCE))
        + p9.geom_tile(p9.aes(fill="share"), color="white", show_legend=False)
        + p9.geom_text(p9.aes(label="text", color="is_dark"), size=8, show_legend=False)
        + p9.scale_fill_gradient(low="#F7F7F7", high=BLUE, limits=(0, 1))
        + p9.scale_color_manual({True: "white", False: INK})
        + p9.scale_x_discrete(limits=list(tiles.rule.unique()), expand=(0, 0))
        + p9.scale_y_discrete(limits=upwards, labels=labels, expand=(0, 0))
        + p9.labs(x="", y="")
    )
    which = "each term" if len(popular) == len(popularity) else f"each of the {len(popular)} most popular terms"
    wavering = picked[picked.share.between(0.2, 0.8)].rule.value_counts()
    caption = Caption(
        f"The percentage of trials in which each rule kept {which}, with {rows:,} training rows.",
        f"Adjusted R² wavers (20% to 80%) on {wavering.get(ADJUSTED, 0)} of the table's "
        f"{count(len(popularity), 'term')}, repeated k-fold on {wavering.get(K_FOLD, 0)} and BIC on "
        f"{wavering.get('BIC', 0)}.",
    )
    show(plot, caption, height=1.6 + 0.22 * len(popular), axis_text_x=p9.element_text(rotation=35, ha="right"))


def _places(error: float) -> int:
    """The decimal places for a gap with this Monte Carlo error."""
    return 2 if error < 0.3 else 1


def _places_of_excess(error: float) -> int:
    """The same for an excess error, which must share a line of its tile."""
    return 2 if error < 0.1 else 1


def _map(tiles: pd.DataFrame, colours: Mapping[str, str]) -> Any:
    """A tile for each world, with its ``text``, and coloured by its ``kind``."""
    tiles = tiles[[*DIALS, "kind", "text"]].assign(
        sparsity=pd.Categorical(tiles.true_terms).rename_categories(["3 of 12 matter", "All 12 matter"]),
        relation=pd.Categorical(tiles.correlation).rename_categories(["Independent predictors", "Correlation 0.7"]),
    )
    return (
        p9.ggplot(tiles, p9.aes("factor(rows)", "factor(signal)", **AT_ONCE))
        + p9.geom_tile(p9.aes(fill="kind"), color="white", size=1)
        + p9.geom_text(p9.aes(label="text"), size=8, lineheight=1.3)
        + p9.facet_grid("sparsity", "relation")
        + p9.scale_x_discrete(expand=(0, 0))
        + p9.scale_y_discrete(expand=(0, 0))
        + p9.scale_fill_manual(dict(colours))
        + p9.labs(x="Training rows", y="Signal (true R²)", fill="")
    )


def _who_wins(worlds: pd.DataFrame) -> str:
    """Where strict rules, the full model and adjusted R² come first."""

    def first_in(some: pd.DataFrame, rules: list[str]) -> str:
        won = some[(some.behind < TIE) & some.rule.isin(rules)]
        return f"{won.groupby(DIALS).ngroups} of {some.groupby(DIALS).ngroups}"

    firsts = worlds[worlds.behind < TIE]
    alone = firsts.drop_duplicates(DIALS, keep=False)
    sparse, dense = worlds[worlds.true_terms == 3], worlds[worlds.true_terms == 12]
    return (
        f"Counting ties, a strict rule comes first in {first_in(sparse, STRICT)} sparse worlds. Where every predictor "
        f"matters, the full model does in {first_in(dense[dense.rows >= 300], [FULL])} with 300 rows or more, and in "
        f"{first_in(dense[dense.rows < 300], [FULL])} with fewer. Adjusted R² comes first in "
        f"{first_in(worlds, [ADJUSTED])} worlds, and alone in {alone.rule.eq(ADJUSTED).sum()}."
    )


def _winner_names(winners: pd.DataFrame) -> list[str]:
    """What the map and its explorer call each winner: a short name, and a question mark if the win is not clear."""
    return [SHORT.get(world.rule, world.rule) + ("" if world.clear else "?") for world in winners.itertuples()]


def map_of_winners(worlds: pd.DataFrame, winners: pd.DataFrame) -> None:
    """The best rule in each world."""
    texts = []
    for world, name in zip(winners.itertuples(), _winner_names(winners)):
        places = _places_of_excess(world.excess_se)
        texts.append(f"{name}\n{fixed(world.excess, places)}±{fixed(world.excess_se, places)}")
    kinds = np.select([winners.rule.isin(STRICT), winners.rule == FULL], ["Strict", "Keep everything"], "Lenient")
    colours = {"Strict": "#B9E3D3", "Lenient": "#EBC4DA", "Keep everything": "#F5EDB0"}
    drawn = (
        "The rule with the least excess error in each world, and that error in percent, with its Monte Carlo error. "
        "A question mark means that the win is not clear. A tie shows one rule, and the full model if it can. "
        "We count BIC, k-fold, one-SE and the mean as strict. LOO is leave-one-out, and Unnested is unnested k-fold."
    )
    show(_map(winners.assign(kind=kinds, text=texts), colours), Caption(drawn, _who_wins(worlds)), height=5.2)


def _largest(duels: pd.DataFrame) -> str:
    """The size of the largest gap, as its tile prints it."""
    duel = duels.loc[duels["mean"].abs().idxmax()]
    return fixed(abs(duel["mean"]), _places(duel["sem"]))


def _clearly_better(duels: pd.DataFrame) -> str:
    """In how many worlds one side wins, and by how much."""
    if duels.empty:
        return "is clearly better in no world"
    up_to = "up to " if len(duels) > 1 else ""
    return f"is clearly better in {count(len(duels), 'world')}, by {up_to}{_largest(duels)} points"


def map_of_duels(duels: pd.DataFrame) -> None:
    """Adjusted R² less k-fold in each world. ``duels`` has the ``mean`` gap and its ``sem``."""
    is_clear = duels["mean"].abs() > 2 * duels["sem"] + TIE
    for_k_fold, for_adjusted = is_clear & (duels["mean"] > 0), is_clear & (duels["mean"] < 0)
    kinds = np.select([for_k_fold, for_adjusted], ["k-fold better", "Adjusted R² better"], "No clear difference")
    colours = {"k-fold better": "#F6C9A0", "Adjusted R² better": "#B5D8F0", "No clear difference": "#EEEEEE"}
    texts = []
    for mean, error in zip(duels["mean"], duels["sem"]):
        texts.append(f"{fixed(mean, _places(error))}\n±{fixed(error, _places(error))}")
    rows = duels.rows.max()
    caption = Caption(
        "Excess error of adjusted R² minus that of repeated k-fold, in percentage points, with its Monte Carlo error. "
        "Whether a gap is clear is judged before rounding.",
        f"K-fold {_clearly_better(duels[for_k_fold])}. Adjusted R² {_clearly_better(duels[for_adjusted])}. "
        f"With {rows:,} rows the largest gap is {_largest(duels[duels.rows == rows])}.",
    )
    show(_map(duels.assign(kind=kinds, text=texts), colours), caption, height=5.2)


def explore_the_map(worlds: pd.DataFrame, winners: pd.DataFrame, dials: Mapping[str, Sequence[float]]) -> None:
    """Sliders that choose a world, and show every rule's error there."""
    standings = dict(iter(worlds.groupby(DIALS)))
    maps, names = {}, {}
    for panel, some in winners.groupby(["true_terms", "correlation"]):
        maps[panel] = some.astype({"rule": str}).pivot(index="signal", columns="rows", values="rule")[::-1]
        named = some.assign(name=_winner_names(some))
        names[panel] = named.pivot(index="signal", columns="rows", values="name")[::-1]

    def state(rows: int, signal: float, true_terms: int, correlation: float) -> tuple[str, list[Any]]:
        here = standings[rows, signal, true_terms, correlation].set_index("rule")
        grid = maps[true_terms, correlation]
        best = grid.loc[signal, rows]
        places = _places_of_excess(here.excess_se[best])
        leaders = join(here.index[here.behind < TIE])
        sentence = (
            f"With {rows:,} rows and a true R² of {signal}, the least excess error is "
            f"{fixed(here.excess[best], places)}% ({leaders})."
        )
        for rule in (ADJUSTED, K_FOLD):
            sentence += f" {rule} has {fixed(here.excess[rule], places)}% ± {fixed(here.excess_se[rule], places)}."
        tiles = explorer.tiles(
            names[true_terms, correlation].to_numpy(),
            [f"R² {each}" for each in grid.index],
            [f"{each:,}" for each in grid.columns],
            "Winner, by training rows",
        )
        tile = grid.index.get_loc(signal) * len(grid.columns) + grid.columns.get_loc(rows)
        bars = explorer.bars(here.excess.round(places).to_dict(), "Excess error (%)")
        return sentence, [(tiles, tile), (bars, here.index.get_loc(best))]

    labels = ["Rows", "Signal (true R²)", "Predictors that matter", "Correlation"]
    sliders = {label: dials[dial] for label, dial in zip(labels, DIALS)}
    explorer.explore("Walk around the map", sliders, state, start=[1, 1, 0, 0])
