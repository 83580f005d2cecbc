"""The computed words of chapter 3, and its figure of the folds."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from r2rmse.analysis import luck
from r2rmse.analysis.study import Study
from r2rmse.data.privacy import FEWEST_SHOWN
from r2rmse.kernels.arrays import Array, spaced
from r2rmse.report.asides import aside
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.remarks import split_of
from r2rmse.report.text import count, fixed, join, number, percent, plain
from r2rmse.report.words import Words

#: The figure of the folds has at most so many rows and repeats, and the list of their sizes so many folds.
ROWS_DRAWN = 30
REPEATS_DRAWN = 6
FOLDS_LISTED = 10


def _how_often_missed(chance: float) -> str:
    if chance == 0:
        return "With so few features to choose from, no such set of formulas could miss it."
    if chance < 0.01:
        share = "Fewer than 1%"
    elif chance > 0.99:
        share = "Over 99%"
    else:
        share = f"About {percent(chance)}"
    return f"{share} of such sets of formulas miss it altogether."


def luck_of_the_draw(words: Words) -> None:
    """Whether the random formulas caught the best single feature, and how likely that was."""
    study = words.study
    if study.recipe.formulas:
        say("In this run the formulas were given as a parameter, so they take the place of the draw.")
        return
    said = []
    on_offer = set(study.recipe.terms)
    if strongest := luck.strongest_terms(study):
        label = plain(words.label(strongest[0]))
        if len(strongest) == 1:
            said.append(f"In the training rows, the feature most correlated with the target is {label}.")
        else:
            said.append(f"In the training rows, {label} ties as the feature most correlated with the target.")
        holders = [k for k, terms in enumerate(study.formulas, 1) if strongest[0] in terms]
        noun = "formula" if len(holders) == 1 else "formulas"
        said.append(f"It was drawn for {noun} {join(holders)}." if holders else "No formula drew it.")
        sizes = [len(on_offer.intersection(terms)) for terms in study.formulas]
        said.append(_how_often_missed(luck.chance_of_missing(len(on_offer), sizes)))
    if study.largest_formula < study.parameters.folds:
        said.append(f"This run allows at most {count(study.largest_formula, 'term')} in a draw.")
    if len(study.formulas) > study.largest_formula:
        said.append("After that the sizes start again.")
    if study.recipe.flags:
        said.append("A number with gaps brings its flag along, which adds to the size.")
    say(" ".join(said))


def which_split(study: Study) -> None:
    """How this run parts its rows, and why."""
    say(f"**In this run.** {plain(split_of(study))}")


def set_sizes(study: Study) -> None:
    """The sizes of the training and test sets."""
    say(f"This run has {study.in_train.sum():,} rows for training and {(~study.in_train).sum():,} for testing.")
    aside(
        study.split,
        groups="""The same shuffle is applied to the groups in place of the rows, and each group takes its rows along.
        So `train_share` is a share of the groups.""",
        time="""Nothing is shuffled. The earliest times train and the latest are the test set, so `train_share` is a
        share of the distinct times.""",
    )


def fold_sizes(study: Study, sizes: pd.Series) -> None:
    """The rows in each fold of one deal of single rows."""
    table(sizes.head(FOLDS_LISTED).to_frame("rows").T.rename_axis("fold"), index=True)
    if len(sizes) > FOLDS_LISTED:
        say(f"These are the first {FOLDS_LISTED} of {len(sizes):,} folds.")
    aside(
        study.split,
        groups="This run deals the groups instead, so its folds can differ from those above in size.",
        time="""This run cuts the times into consecutive blocks instead, and each fold trains only on the blocks before
        it. Block 0 is never held out. There is nothing to reshuffle, so each later repeat moves the cuts forward at
        random, by up to half a block. That shows how much a score depends on the cuts, and adds little else;
        `r2rmse compare` uses one repeat.""",
    )


def _different_holdouts(study: Study) -> int:
    """How many different sets of groups the splits hold out."""
    _, one_row_each = np.unique(study.train_scheme.units, return_index=True)
    deals = np.unique(study.resamples.labels[:, one_row_each], axis=0)
    held = [deals == fold for fold in range(1, study.resamples.folds + 1)]
    return len(np.unique(np.vstack(held), axis=0))


def repeated_deals(study: Study) -> None:
    """The shape of the labels, and whether few groups make splits recur."""
    folds, repeats = study.resamples.folds, study.resamples.repeats
    say(f"""We use **{folds:,} folds** and **{count(repeats, "repeat")}**, so `labels` has {count(repeats, "line")} of
        {len(study.train):,} numbers.""")
    groups = study.train_scheme.most_folds
    if study.split.kind == "groups" and groups < 3 * folds:
        different = _different_holdouts(study)
        if different < folds * repeats:
            say(f"""With only {groups:,} groups in the training set, some splits are the same: {different:,} of
                the {folds * repeats:,} are distinct. Points in later figures can coincide.""")


def _corner(study: Study) -> Array:
    """The labels that the figure of the folds has room for."""
    in_order = np.argsort(study.train_scheme.units, kind="stable")
    rows = spaced(in_order, ROWS_DRAWN) if study.split.kind == "time" else in_order[:ROWS_DRAWN]
    return study.resamples.labels[:REPEATS_DRAWN, rows]


def folds_plot(study: Study) -> Any:
    """The fold of some rows in some repeats, as tiles."""
    corner = _corner(study)
    _, fold = study.shown_split
    repeat, row = np.indices(corner.shape) + 1
    tiles = pd.DataFrame({"row": row.ravel(), "repeat": repeat.ravel(), "label": corner.ravel()})
    tiles["held"] = tiles.label == fold
    along = "Position, from earliest to latest" if study.split.kind == "time" else "Training row"
    return (
        p9.ggplot(tiles, p9.aes("row", "repeat"))
        + p9.geom_tile(p9.aes(fill="held"), color="white", show_legend=False)
        + p9.geom_text(p9.aes(label="label"), size=8 if study.resamples.folds < 100 else 5)
        + p9.scale_fill_manual({True: "#F0A060", False: "#DDE8F0"})
        + p9.scale_x_continuous(expand=(0, 0))
        + p9.scale_y_reverse(breaks=range(1, REPEATS_DRAWN + 1), expand=(0, 0))
        + p9.labs(x=along, y="Repeat")
    )


def folds_caption(study: Study) -> Caption:
    """For `folds_plot`."""
    corner = _corner(study)
    repeats, rows = corner.shape
    _, fold = study.shown_split
    if study.split.kind == "time":
        which = f"{rows} training rows, evenly spaced from the earliest to the latest,"
        finding = f"Fold {fold} is fitted only to rows with a lower number. Rows marked 0 are never held out."
    elif study.split.is_shuffled:
        which = f"the first {rows} training rows"
        finding = "Every row is in exactly one fold of each repeat."
        if repeats > 1:
            finding += " Each repeat is a fresh deal."
    else:
        which = f"the first {rows} training rows, sorted by group,"
        finding = "Within a repeat, all the rows of a group are in the same fold."
    when = "the only repeat" if repeats == 1 else f"the first {repeats} repeats"
    orange = f"Fold {fold} is in orange." if (corner == fold).any() else f"None of them is in fold {fold}."
    return Caption(f"The folds of {which} in {when}. {orange}", finding)


def one_split(words: Words, analysis: pd.DataFrame, assessment: pd.DataFrame) -> None:
    """The target in the two parts of the split that the book examines."""
    study = words.study
    parts = {"Analysis": analysis[study.target].describe(), "Assessment": assessment[study.target].describe()}
    summary = pd.DataFrame(parts).T[["count", "mean", "std", "min", "max"]].rename_axis("target in")
    if not words.shows_rows:  # an extreme belongs to one row
        summary = summary.drop(columns=["min", "max"])
        summary.loc[summary["count"] < FEWEST_SHOWN, ["mean", "std"]] = np.nan
    table(summary, {"mean": 3, "std": 3, "min": 2, "max": 2}, index=True)

    repeat, fold = study.shown_split
    said = [f"This is fold {fold} of repeat {repeat}, one of {count(len(study.resamples), 'split')}."]
    said.append("Its two parts share no row.")
    first, second = fixed(summary["std"].iloc[0]), fixed(summary["std"].iloc[1])
    if min(len(analysis), len(assessment)) == 1:
        said.append("One of them is a single row, which has no standard deviation.")
    elif summary["std"].isna().any():
        said.append("One of them has too few rows to describe without giving them away.")
    elif first == second:
        said.append(f"The target's standard deviation is {first} in both. Other splits need not be so even.")
    else:
        cause = "comes from chance or from a change over time" if study.split.kind == "time" else "is due to the deal"
        said.append(f"The target's standard deviation is {first} in one and {second} in the other. The gap {cause}.")
        said.append("A holdout RMSE tends to grow with its fold's spread, and with the distance between the two means.")
    if summary["mean"].isna().any():
        said.append("The mean of fewer than five rows is withheld.")
    say(" ".join(said))


def size_of_plan(study: Study, plan: pd.DataFrame) -> None:
    """How many fits the join asks for."""
    said = f"The plan has {count(len(plan), 'fit')}."
    formulas, folds = len(study.formulas), study.resamples.folds
    if formulas < folds:
        said += f" With {count(formulas, 'formula')} for {folds:,} folds, no fold after number {formulas} is scored."
    say(said)


def solution_1(study: Study, both: int, labels: Array) -> None:
    """The rows in fold 2 of one repeat and fold 1 of the next. ``labels`` are those of the two repeats."""
    before, after = int((labels[0] == 2).sum()), int((labels[1] == 1).sum())
    if study.split.is_shuffled:
        rows = labels.shape[1]
        why = f"""The deals are independent, so the count averages {before:,} × {after:,} / {rows:,}, or about
        {number(before * after / rows, 2)}. A repeat reuses the same rows; it brings no new ones."""
    elif study.split.kind == "time":
        why = "A later repeat only moves the cuts forward, so fold 1 can gain just the earliest rows of fold 2."
    else:
        why = "Rows move with their groups, so this counts the rows of the groups that fell that way in both deals."
    swapped = int(((labels[0] == 1) & (labels[1] == 2)).sum())
    solved(
        both,
        " ".join(why.split()),
        mistakes={
            "Folds are apart only within one repeat. The next repeat cuts the same rows again.": 0,
            "The repeats are the wrong way round: fold 2 comes from the first line of the labels.": swapped,
            "That is the whole of fold 2. Count only its rows that are in fold 1 next time.": before,
        },
    )


def solution_2(words: Words, mean: float, halves: Study) -> None:
    """The target's mean in an analysis set of the study with two folds."""
    study = words.study
    y, splits = halves.train[study.target], halves.deal(2)
    analysis, assessment = y[splits.analysis(2, 1)], y[splits.assessment(2, 1)]
    mistakes = {
        "That is the first repeat. Repeats count from 1.": y[splits.analysis(1, 1)],
        "That is the assessment set. The analysis set is the part that fits the model.": assessment,
    }
    lesson = "The fewer the rows, the further a mean tends to stray."
    if study.split.kind == "groups":
        lesson = "They come in whole groups, and the fewer the groups, the further a mean tends to stray."
    elif study.split.kind == "time":
        lesson = "They are the earliest, so any drift over time shows in their mean."
    solved(
        mean,
        f"""The target is in z-scores, so its mean over the whole table is 0. With two folds, this analysis set has
        only {len(analysis):,} of the {len(study.train):,} training rows. {lesson}""",
        mistakes={
            hint: rows.mean() for hint, rows in mistakes.items() if words.shows_rows or len(rows) >= FEWEST_SHOWN
        },
    )


def solution_3(spread: float, rmses: list[float]) -> None:
    """The range of the mean-only model's holdout RMSEs over the folds of one repeat."""
    low, high = min(rmses), max(rmses)
    if fixed(low, 2) == fixed(high, 2):
        found = f"Every fold scores about {fixed(low, 2)}."
    else:
        found = f"The folds score from about {fixed(low, 2)} to {fixed(high, 2)}."
    solved(
        spread,
        f"""{found} The formula is the same in each, so any gap comes from the rows. In the R chapter's plan, such a
        gap would be mixed up with the gaps between formulas.""",
        mistakes={
            "That is the gap between MSEs. Take each fold's root before you subtract.": high**2 - low**2,
            "That is the average RMSE. The question asks for the largest less the smallest.": float(np.mean(rmses)),
        },
    )
