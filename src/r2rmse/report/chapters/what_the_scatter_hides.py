"""The words of chapter 8: every formula on every split."""

import math
from collections.abc import Sequence

import pandas as pd

from r2rmse.analysis.study import Study
from r2rmse.kernels.trust import TIE
from r2rmse.report.asides import aside
from r2rmse.report.digits import apart, is_tie, places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, decimals, fixed, join, number
from r2rmse.report.words import Words

#: Correlations between formulas below these show close, and partial, agreement.
CLOSE, PARTIAL = -0.9, -0.5
#: A correlation below this shows the see-saw.
SEE_SAW = -0.3
#: A fold is easy if more than this share of the other splits are harder.
EASY = 0.75


def _r(value: float) -> str:
    """A correlation, which looks perfect only if it is."""
    return fixed(value, places_apart([abs(value), 1], 3))


def correlation_table(study: Study, overall: float, between: float, within: float) -> None:
    """The three correlations. NaN stands for too few different values."""
    rows = {
        "All fits together": overall,
        "Between formulas": between,
        "Within a formula, on average": within,
    }
    shown = ["too few different values" if math.isnan(r) else _r(r) for r in rows.values()]
    table(pd.DataFrame({"adjusted R² with holdout RMSE": list(rows), "correlation": shown}))
    aside(
        study.split,
        groups="""Pooled RMSE is the error on a new group. Adjusted R² counts every row as a separate case, although
        the rows of a group may have much in common.""",
        time="""Pooled RMSE is the error on later rows. Adjusted R² is averaged over analysis sets of different sizes.
        It also counts every row as a separate case, although neighbours in time may have much in common.""",
    )


def cloud_caption(
    cloud: pd.DataFrame, scores: pd.DataFrame, centres: pd.DataFrame, overall: float, between: float
) -> Caption:
    """For a ``cloud`` drawn from the single ``scores``, and the pooled ``centres`` of the formulas."""
    drawn, fits = len(cloud), len(scores)
    grey = f"all {fits:,}" if drawn == fits else f"{drawn:,} of the {fits:,}"
    what = f"Grey: {grey} single fits. Blue: {count(len(centres), 'formula')}, pooled over the splits."
    if math.isnan(overall):
        return Caption(what, "There are too few different scores for a correlation.")
    finding = f"The correlation of single fits is {_r(overall)}"
    if math.isnan(between):
        return Caption(what, f"{finding}. There are too few different formulas for one of their own.")
    return Caption(what, f"{finding}, and that of formulas is {_r(between)}.")


def read_correlations(between: float, good: pd.DataFrame, among_good: float, mean_only: float) -> None:
    """How far the metrics agree about whole formulas, and about the ``good`` ones."""
    if math.isnan(between):
        say("This table allows too few different formulas for a correlation between them.")
        return
    if between < CLOSE:
        said = ["Once the luck of the fold is averaged away, the two metrics **agree closely** about whole formulas."]
    elif between < PARTIAL:
        said = ["Even with the luck of the fold averaged away, the two metrics **agree only in part** on this table."]
    elif between < 0:
        said = ["On this table the two metrics **agree weakly at best**, even about whole formulas."]
    else:
        said = ["On this table the two metrics **do not agree**: a higher adjusted R² does not go with a lower error."]
    if not math.isnan(among_good):
        said.append(
            f"Among the {len(good)} formulas with the lowest errors, where a real choice would be made, "
            f"the correlation is {_r(among_good)}."
        )
    if good.cv_rmse.min() >= mean_only:
        said.append("But note that **no formula beats the mean alone**.")
    said.append("Formulas drawn by lot are not tuned to the data. Chapter 10 lets each metric search for its own.")
    say(" ".join(said))


def see_saw_aside(study: Study) -> None:
    """What groups and time do to the see-saw."""
    aside(
        study.split,
        groups="""Folds can differ in size, which scatters the points about the curve. A held-out group can also
        be missed by much more than the fit to all rows misses it, which loosens the see-saw. With a fold for each
        group, all repeats hold the same splits, and the points overprint.""",
        time="""Forward in time, the two parts of a split need not make up the whole training set. So there need be
        no see-saw, and the figure has no curve.""",
    )


def see_saw_caption(champion: int, splits: int, together: float, has_curve: bool) -> Caption:
    """For one formula's two RMSEs, which correlate at ``together``."""
    curve = "The dashed curve is the equation above." if has_curve else "The equation above does not apply here."
    if math.isnan(together):
        finding = "There are too few different splits to measure a see-saw."
    elif not has_curve:
        finding = f"The two RMSEs correlate at {_r(together)}."
    elif together < SEE_SAW:
        finding = f"The two RMSEs correlate at {_r(together)}: splits that fit better tend to predict worse."
    else:
        finding = f"The two RMSEs correlate at {_r(together)}, so there is no clear see-saw."
    return Caption(f"Formula {champion} on {count(splits, 'split')}. {curve}", finding)


def lucky_caption(words: Words, winner: pd.Series, typical: float, baseline: pd.Series, there: float) -> Caption:
    """For the scores of the RMSE pick. ``baseline`` has the mean's RMSEs, of which ``there`` is on the winning fold."""
    won, pooled = apart(winner.rmse, typical, 3)
    score = f"It won with {won} {words.unit} ({fixed(winner.rmse / words.study.sd)} standard deviations)"
    if is_tie(winner.rmse, typical):
        luck = f"{score}, which is also its pooled error."
    elif winner.rmse < typical:
        luck = f"{score}, but its pooled error is {pooled}."
    else:
        luck = f"{score}, and its pooled error is lower still, at {pooled}."

    harder = int((baseline > there * (1 + TIE)).sum())
    others = len(baseline) - 1
    how_many = {0: "none", others: "all"}.get(harder, f"{harder:,}")
    rows = f"The mean-only model found {how_many} of the other {others:,} splits harder than that one"
    if others == 1:
        rows = f"The mean-only model found the other split {'harder' if harder else 'no harder'}"
    elif harder > EASY * others:
        rows += ", so those rows were easy even without a formula"
    what = (
        f"Every holdout RMSE of formula {int(winner.model_id)}, the RMSE pick of chapter 7. "
        "The dashed line is its winning split, and the solid line its pooled error."
    )
    return Caption(what, f"{luck} {rows}.")


def _named(ids: Sequence[int]) -> str:
    """One formula, or several that tie."""
    if len(ids) == 1:
        return f"formula {ids[0]}"
    return f"formulas {join(ids)} (a tie)"


def _lowest(losses: pd.Series) -> list[int]:
    """The formulas that share the lowest loss."""
    least = losses.min()
    return sorted({model_id for model_id, loss in losses.items() if is_tie(loss, least)})


def _first_place(ranked: pd.DataFrame) -> str:
    """Whether the metrics have the same leader, and else what following adjusted R² costs."""
    if ranked.place.isna().all():
        return "No formula has an adjusted R² on every split."
    errors = ranked.cv_rmse[ranked.place == 1]
    if is_tie(errors.min(), ranked.cv_rmse.min()):
        return "Both metrics put the same formula first."
    cost = 100 * (errors.min() / ranked.cv_rmse.min() - 1)
    return (
        f"Adjusted R² puts formula {errors.idxmin()} first, and its pooled RMSE is {number(cost, 2)}% above the best."
    )


def top_list(words: Words, formulas: Sequence[Sequence[str]], ranked: pd.DataFrame, leaders: pd.DataFrame) -> None:
    """The leaders by pooled RMSE, and how the list by adjusted R² differs."""
    shown = pd.DataFrame(
        {
            "formula": leaders.index,
            "terms": [words.describe(formulas[model_id - 1]) for model_id in leaders.index],
            "pooled RMSE": leaders.cv_rmse,
            "adj. R²": leaders.adj_r2,
            "place by adj. R²": leaders.place,
        }
    )
    error_places = places_apart(leaders.cv_rmse, decimals(leaders.cv_rmse.max(), 4))
    table(shown, {"pooled RMSE": error_places, "adj. R²": places_apart(leaders.adj_r2, 4)})

    said = [_first_place(ranked)]
    if 1 < len(leaders) < len(ranked):
        shared = int((leaders.place <= len(leaders)).sum())
        said.insert(0, f"The two top lists share **{shared} of {len(leaders)}** formulas.")
    say(" ".join(said))


def original_picks(study: Study, summary: pd.DataFrame) -> None:
    """What pooling does to chapter 7's leaders."""
    original = summary.loc[: len(study.formulas)]
    if len(original) == 1 or original.adj_r2.isna().all():
        return
    single = study.scores.set_index("model_id")
    say(f"""Among the original formulas alone, pooled RMSE picks {_named(_lowest(original.cv_rmse))} and mean adjusted
        R² picks {_named(_lowest(-original.adj_r2))}. On single splits, RMSE picked {_named(_lowest(single.rmse))} and
        adjusted R² {_named(_lowest(-single.adj_r2))}.""")


def _tally(is_reversed: pd.Series) -> str:
    """A count, with its share."""
    share = 100 * is_reversed.mean()
    return f"{is_reversed.sum():,} ({fixed(share, places_apart([0, share, 100], 1))}%)"


def disagreements(opposite: pd.DataFrame, compared: int, formulas: int) -> None:
    """Count the pairs that each RMSE orders against adjusted R², among ``compared`` of the ``formulas``."""
    if opposite.empty:
        say("No two formulas differ in adjusted R² on this split, so there are no pairs to count.")
        return
    rows = []
    for same_size, kind in {True: "Same size", False: "Different sizes"}.items():
        pairs = opposite[opposite.same_size == same_size]
        if len(pairs):
            rows.append((kind, len(pairs), _tally(pairs.training), _tally(pairs.holdout)))
    table(pd.DataFrame(rows, columns=["formulas", "pairs", "reversed by training RMSE", "reversed by holdout RMSE"]))
    said = (
        f"In all, training RMSE reverses {opposite.training.sum():,} of {count(len(opposite), 'pair')}, "
        f"and holdout RMSE reverses {opposite.holdout.sum():,}."
    )
    if compared < formulas:
        said += f" The count covers only {compared:,} of the {formulas:,} formulas."
    say(said)


def solution_1(mean: float, pooled: float) -> None:
    """The mean of RMSEs against the pooled RMSE."""
    hints = {
        "higher": "Pooling squares the scores before it averages. Which splits does squaring give more weight?",
        "equal": "The weights are the same, but one takes the root before averaging and the other after.",
        "lower": "Look at how much the RMSE varies from split to split.",
    }
    if is_tie(mean, pooled):
        answer, found = "equal", f"Both are {number(pooled, 4)}, because the splits all score alike."
    else:
        shown = apart(mean, pooled)
        answer, found = "lower", f"The mean is {shown[0]} and the pooled value {shown[1]}."
    solved(
        answer,
        f"{found} A mean of roots never exceeds the root of the mean. The gap comes from the spread of the scores.",
        mistakes={hint: word for word, hint in hints.items() if word != answer},
    )


def solution_2(lowest: float, one_repeat: pd.Series, all_repeats: pd.Series, repeats: int) -> None:
    """The luckiest RMSE of one repeat, against that of all."""
    luckiest = all_repeats.min()
    if repeats == 1:
        found = "This run has only that one repeat."
    elif is_tie(lowest, luckiest):
        found = f"With {repeats:,} repeats the lowest is the same."
    else:
        found = f"With {repeats:,} repeats, the lowest falls from {' to '.join(apart(lowest, luckiest))}."
    solved(
        lowest,
        f"{found} More tickets can never worsen the luckiest one, and the formulas stay the same.",
        mistakes={
            "That is the lowest of all the repeats. Use the study that `vary` returns.": luckiest,
            "That is the mean of the scores. Find the lowest.": one_repeat.mean(),
        },
    )


def solution_3(paired: float, unpaired: float, own: pd.Series, baseline: pd.Series) -> None:
    """The spread of the champion's lead over the mean, with pairing and without."""
    if is_tie(paired, unpaired):
        reading = "On unrelated splits it would be the same, so pairing gains nothing here."
    else:
        with_pairs, without = apart(paired, unpaired)
        reading = f"On unrelated splits it would be {without} instead of {with_pairs}."
        if paired < unpaired:
            reading += " Pairing cancels whatever difficulty of the fold the two models share."
        else:
            reading += " Here a fold that is hard for one model tends to be easy for the other, so pairing adds noise."
    solved(
        paired,
        reading,
        mistakes={
            "That treats the two scores as unrelated. Subtract split by split first.": unpaired,
            "That is a difference of two standard deviations. Subtract first.": abs(baseline.std() - own.std()),
            "That is the variance. Take its root.": paired**2,
            "That divides by the number of splits. Divide by one less.": paired * math.sqrt(1 - 1 / len(own)),
        },
    )
