"""Chapter 7's tables and sentences: the top lists, the verdict, the tally over seeds and the solutions."""

import math

import pandas as pd

from r2rmse.analysis.plans import replayed_repeats
from r2rmse.analysis.showdown import SIDES, Showdown
from r2rmse.analysis.study import Study
from r2rmse.kernels.trust import TIE
from r2rmse.report.asides import aside
from r2rmse.report.digits import part_of, places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, decimals, fixed, number, percent, plain
from r2rmse.report.words import Words
from r2rmse.stats.across import share

BY_ADJ_R2, BY_RMSE = SIDES
BASELINE = "Mean only"
_HEADINGS = {"model_id": "formula", "rmse": "RMSE (SD)", "adj_r2": "adj. R²"}


def top_list(words: Words, leaders: pd.DataFrame, metric: str) -> None:
    """Show one metric's best fits, with their formulas in words."""
    terms = [words.describe(words.study.formulas[model_id - 1]) for model_id in leaders.model_id]
    listed = leaders[["model_id", "repeat", metric]].assign(terms=terms)
    table(listed.rename(columns=_HEADINGS), places=places_apart(leaders[metric]))
    if len(leaders) > 1 and abs(leaders[metric].iloc[0] - leaders[metric].iloc[1]) < TIE:
        say("First place is a tie, so the order at the top means nothing.")


def finalists(result: Showdown) -> None:
    """Say which formula each metric sends."""
    by_adj_r2, by_rmse = result.model_ids
    if by_adj_r2 == by_rmse:
        say(f"Formula {by_rmse} leads both lists and has no runner-up. It stands for both metrics: a certain draw.")
    elif result.tie_rule:
        say(f"""Both lists are led by formula {by_rmse}: **the two metrics agree**. The tie rule applies, so RMSE sends
        formula {by_rmse} and adjusted R² sends its second choice, formula {by_adj_r2}. Remember that handicap when you
        read the result.""")
    else:
        say(f"The leaders differ. Adjusted R² sends formula {by_adj_r2} and RMSE sends formula {by_rmse}.")


def against_the_mean(rmse: pd.Series) -> str:
    """Which finalists beat the baseline, given each model's test RMSE."""
    better = [side for side in SIDES if rmse[side] < rmse[BASELINE] - TIE]
    if len(better) == 2:
        return "Both finalists beat the mean-only model."
    if better:
        return "Only that pick beats the mean-only model."
    return "Neither finalist beats the mean-only model."


def _own_places(sd: float, rmse: pd.Series, places: int) -> int:
    """The places that are as fine in the target's own units, and that show a digit of any gap."""
    own_places = max(0, places - math.floor(math.log10(sd)))
    gap = abs(rmse[BY_ADJ_R2] - rmse[BY_RMSE])
    if gap < TIE:
        return own_places
    return max(own_places, decimals(gap * sd, 1))


def _who_is_ahead(words: Words, own_units: pd.Series, places: int) -> str:
    gap = own_units[BY_ADJ_R2] - own_units[BY_RMSE]
    if abs(gap) < TIE * words.study.sd:
        return "The two sides score the same."
    winner = "RMSE pick" if gap > 0 else "adjusted R² pick"
    relative = abs(gap) / own_units[list(SIDES)].max()
    return (
        f"On this test set the **{winner}** is ahead, by {fixed(abs(gap), places)} {plain(words.unit)}, which is "
        f"{number(100 * relative, 2)}% of the other's error."
    )


def verdict(words: Words, final: pd.DataFrame, claimed: float) -> None:
    """Show the test scores and say who is ahead. ``claimed`` is the RMSE that put the RMSE pick in the final."""
    rmse = final["RMSE (SD)"]
    places = places_apart([*rmse, claimed], 4)
    own_places = _own_places(words.study.sd, rmse, places)
    shown = dict.fromkeys(final, places) | {"RMSE (own units)": own_places}
    table(final.rename_axis("model"), shown, index=True)
    ahead = _who_is_ahead(words, final["RMSE (own units)"], own_places)
    say(f"""{ahead} {against_the_mean(rmse)} In standard deviations, the RMSE pick earned its place with
    {fixed(claimed, places)}, and scores {fixed(rmse[BY_RMSE], places)} on the test set. A dash marks a score that
    does not exist: a correlation needs predictions and true values that vary.""")
    aside(
        words.study.split,
        groups="No test row belongs to a group that was trained on.",
        time="""Every test row is later than every training row. The baseline predicts the mean of the past, so its
        R² is far below zero if the target has drifted.""",
    )


def tally_table(seeds: pd.DataFrame) -> pd.DataFrame:
    """Who was ahead on the test set, where the metrics had different leaders and where they had one."""
    kinds = {"Different leaders": seeds[~seeds.same_leader], "Same leader": seeds[seeds.same_leader]}
    rows = []
    for kind, some in kinds.items():
        rows.append((kind, len(some), (some.gap > 0).sum(), (some.gap < 0).sum(), (some.gap == 0).sum()))
    return pd.DataFrame(rows, columns=["finalists", "seeds", "RMSE pick ahead", "adj. R² pick ahead", "level"])


def tally_in_words(seeds: pd.DataFrame) -> str:
    """What the seeds with a true contest show."""
    is_decided = seeds.gap != 0
    if seeds.same_leader.any():
        said = f"For {part_of(seeds.same_leader.mean())} of the seeds, both metrics have the same leader."
    else:
        said = "The metrics never have the same leader."
    if (seeds.same_leader & is_decided).any():
        said += " There the tie rule handicaps adjusted R², and the result says nothing about the metrics."
    gaps = seeds.gap[~seeds.same_leader & is_decided]
    if gaps.empty:
        return f"{said} No seed gives a true contest with a winner."
    wins = share((gaps > 0).sum(), len(gaps))
    if wins.low <= 0.5 <= wins.high:
        finding = "these seeds do not show either metric to be better"
    else:
        finding = f"on this table the {'RMSE' if wins.value > 0.5 else 'adjusted R²'} pick wins more often"
    places = places_apart([100 * wins.low, 50, 100 * wins.high], 0)
    interval = f"{percent(wins.low, places)} to {percent(wins.high, places)}"
    return (
        f"{said} In the {count(len(gaps), 'true contest')} with a winner, the RMSE pick is ahead in "
        f"{part_of(wins.value)} (95% interval {interval}): **{finding}**."
    )


def tally(study: Study, seeds: pd.DataFrame) -> None:
    """Show who won under the other seeds, and say what that means."""
    if seeds.empty:
        say("Under none of the other seeds can this table be split and scored, so there is nothing to compare.")
        return
    table(tally_table(seeds))
    repeats = replayed_repeats(study)
    played = f"The table counts {count(len(seeds), 'seed')}, with {count(repeats, 'repeat')} each"
    if repeats < study.parameters.repeats:
        played += " to keep the page quick"
    say(f"{played}. {tally_in_words(seeds)}")
    aside(study.split, groups="", time="The test set is the latest times under every seed, so the replays share it.")


def solution_1(before: pd.Series, after: pd.Series) -> None:
    """The scores of some predictions, before and after 1 is added to each."""
    places = places_apart([before["RMSE (SD)"], after["RMSE (SD)"]], 4)
    said = f"The RMSE goes from {fixed(before['RMSE (SD)'], places)} to {fixed(after['RMSE (SD)'], places)}"
    if not math.isnan(before["R²"]):
        places = places_apart([before["R²"], after["R²"]], 4)
        said += f" and R² from {fixed(before['R²'], places)} to {fixed(after['R²'], places)}"
    said += ", but a correlation cannot see a constant bias."
    if math.isnan(before["squared correlation"]):
        said += " Here it does not exist before or after, because the predictions or the true values do not vary."
    mistakes = {
        "Every error moves by 1, and the RMSE is made of the errors.": "rmse",
        "R² on new rows is made of the squared errors, and every error moves by 1.": "r2",
    }
    solved("squared correlation", said, mistakes)


def solution_2(study: Study, gap: float, this_gap: float) -> None:
    """The finalists' difference in test RMSE under the next seed, and under this one."""
    if abs(this_gap) < TIE:
        said = "Under this chapter's seed the finalists are level."
    else:
        said = f"This chapter's seed gave {number(this_gap, 4)}."
    if min(abs(gap), abs(this_gap)) >= TIE:
        said += " The same side wins." if gap * this_gap > 0 else " The winner has changed."
    if study.split.kind == "time":
        said += " The test set is the latest times under any seed. Vary `train_share` to move it."
    else:
        said += " The command `r2rmse sweep` runs many seeds at once."
    mistakes = {
        "That is the gap under this chapter's own seed. Run the showdown on the varied study.": this_gap,
        "That is in the target's own units. Stay in standard deviations.": gap * study.sd,
    }
    solved(0.0 if abs(gap) < TIE else gap, said, mistakes)


def solution_3(words: Words, feature: str, alone: float, pick: float) -> None:
    """The test RMSE of one feature alone, and that of the RMSE pick."""
    gap = alone - pick
    places = places_apart([alone, pick], 4)
    said = f"The feature is “{plain(words.label(feature))}”. Alone it scores {fixed(alone, places)}, "
    if abs(gap) < TIE:
        said += "the same as the RMSE pick."
    else:
        said += f"which is {'better' if gap < 0 else 'worse'} than the RMSE pick's {fixed(pick, places)}."
    if [feature] in words.study.formulas:
        said += " That formula was one of the candidates."
    else:
        said += " That formula was not a candidate, and a metric can only choose among those that it is offered."
    mistakes = {
        "That is the new model's own RMSE. The question asks for a difference.": alone,
        "That is a difference of mean squared errors. Take each root first.": alone**2 - pick**2,
        "That is in the target's own units. Stay in standard deviations.": gap * words.study.sd,
    }
    solved(0.0 if abs(gap) < TIE else gap, said, mistakes)
