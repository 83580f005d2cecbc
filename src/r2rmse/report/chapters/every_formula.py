"""The words of chapter 9: searches through every formula."""

import math

import pandas as pd

from r2rmse.analysis.every_formula import count_formulas
from r2rmse.analysis.study import Study
from r2rmse.kernels.trust import TIE
from r2rmse.report.asides import aside
from r2rmse.report.chapters.every_formula_figures import curse_caption, gains, show_field, sizes_caption
from r2rmse.report.digits import apart, is_tie, places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, decimals, fixed, number, plain
from r2rmse.report.words import Words

__all__ = ["curse_caption", "show_field", "sizes_caption"]

SIZES_LISTED = 6
#: Gains that differ by fewer percentage points than this are about the same.
SAME_GAIN = 0.2


def best_single(words: Words, singles: pd.Series) -> None:
    """The best formula of one term, and the size of the whole field."""
    p = len(words.study.features)
    total = f"{2**p:,}" if p <= 50 else f"over $10^{{{math.floor(p * math.log10(2))}}}$"
    first = singles.index[singles > singles.max() - TIE]
    tied = f" (tied with {count(len(first) - 1, 'other')})" if len(first) > 1 else ""
    say(f"""The best single term is {plain(words.label(first[0]))}{tied}, with an adjusted R² of
        {fixed(singles.max(), 4)}. That took {count(p, "fit")}. The whole field has **{total} formulas**.""")
    if words.study.recipe.flags:
        say("""> **Gaps.** The next two searches take single columns, so here a number and its flag can be parted, as
            > the dummies of a category can. The search of whole categories, further down, keeps them together.""")


def leaders_table(words: Words, leaders: pd.DataFrame, reach: int) -> None:
    """The best formulas of the smallest sizes."""
    if reach < len(words.study.features):
        if reach == len(words.study.train) - 3:
            why = "too few rows to fit more"
        else:
            why = "too many features to search every size"
        say(f"The search stops at {count(reach, 'term')}, because this table has {why}.")
    if len(leaders) > SIZES_LISTED:
        say(f"Here are the leaders of the first {SIZES_LISTED} sizes.")
    listed = leaders.head(SIZES_LISTED)
    terms = listed.terms.map(words.describe)
    table(pd.DataFrame({"size": listed.index, "best formula": terms, "adj. R²": listed.adj_r2}), {"adj. R²": 4})


def same_leaders(study: Study, leaders: pd.DataFrame, by_cv: pd.DataFrame, size: int) -> None:
    """At how many sizes the formula with the lowest error also has the highest adjusted R²."""
    behind = (leaders.adj_r2 - by_cv.set_index("size").adj_r2).dropna()
    same = int((behind < TIE).sum())
    if len(behind) == 1:
        said = [f"At the one size that both searched, the two metrics **{'agree' if same else 'disagree'}**."]
    else:
        said = [
            f"The two metrics name the same best formula at **{same} of the {len(behind)} sizes** that both searched."
        ]
    p, asked = len(study.features), study.parameters.max_size
    if size < min(asked, p):
        said.append(f"`max_size` is {asked}, but this table's rows and features cap the search at {size}.")
    if size < 8 <= p:
        said.append(f"Going on to 8 terms would mean scoring {count_formulas(p, 8):,} formulas.")
    say(" ".join(said))


def whole_categories(words: Words, whole: pd.DataFrame, most: int, field: pd.Series, size: int) -> None:
    """The best sets of up to ``most`` whole predictors, against the ``field`` of up to ``size`` single columns."""
    shown = pd.DataFrame(
        {
            "size": whole["size"],
            "best predictors": whole.factors.map(words.describe),
            "terms": whole.terms.map(len),
            "adj. R²": whole.adj_r2,
            "CV RMSE": whole.cv_rmse,
        }
    )
    best = whole.cv_rmse.min()
    places = places_apart([*whole.cv_rmse.nsmallest(2), field.min()], decimals(best, 4))
    table(shown, {"adj. R²": 4, "CV RMSE": places})

    predictors = len(words.study.recipe.groups)
    said = []
    if most < predictors:
        said.append(f"This search is capped at {most} of the {predictors:,} predictors.")
    if predictors == len(words.study.features):
        said.append("Every predictor in this table is a single column, so this is the same kind of search as before.")
    else:
        pick = shown.loc[whole.cv_rmse.idxmin()]
        said.append(
            f"The best such formula has {count(pick['size'], 'predictor')} in {count(pick['terms'], 'term')} and "
            f"scores {fixed(best, places)}. It came from a field of {count_formulas(predictors, most):,}. The search "
            f"of up to {count(size, 'single column')} had a field of {len(field):,}, "
            f"whose best scored {fixed(field.min(), places)}."
        )
    say(" ".join(said))


def promise_kept(in_search: float, on_test: float, ours: dict[str, float]) -> None:
    """The winner's two errors, and its two gains in percent."""
    claimed, delivered = ours["Claimed"], ours["Delivered"]
    if abs(claimed - delivered) < SAME_GAIN:
        shown, reading = (f"{fixed(claimed, 1)}%", f"{fixed(delivered, 1)}%"), "about the same"
    else:
        shown, reading = gains(claimed, delivered), "less" if delivered < claimed else "more"
    negative = " A negative gain is a loss to the mean alone." if min(claimed, delivered) < 0 else ""
    say(f"""The winner scored {number(in_search, 4)} in the search and scores {number(on_test, 4)} on the test set. It
        claimed a gain of {shown[0]} and delivers {shown[1]}, which is {reading}.{negative} One test set is noisy
        too, so it can hide a bias or invent one.""")


def curse_aside(study: Study) -> None:
    """What groups and time do to the searches."""
    aside(
        study.split,
        groups="""Every search by RMSE above keeps groups together, and each small sample is tested on other groups.
        The search by adjusted R² cannot, since it holds nothing out. Exercise 9.2 shuffles its rows on purpose.""",
        time="""Every search by RMSE above runs forward in time, and each small sample is tested on later rows. So the
        gap for the real target mixes the winner's curse with change in the series, which can be far larger. Only the
        shuffled target isolates the curse. The cuts are the first repeat's, so scores can differ from chapter 8's.
        The search by adjusted R² holds nothing out, and takes the rows as independent. Exercise 9.2 shuffles its rows
        on purpose.""",
    )


def solution_1(falls: bool) -> None:
    """Whether the leaders' R² ever falls."""
    solved(
        "yes" if falls else "no",
        "The best formula plus any term fits at least as well, and the next size's best is at least as good as that.",
        mistakes={"Adjusted R² can fall. Can another term make the residuals larger?": "no" if falls else "yes"},
    )


def solution_2(value: float, scores: pd.Series, on_all: float, rows: int) -> None:
    """The winner's score among the ``scores`` of a search of twelve rows, and the winner's on all the rows."""
    mistakes = {"That is the score on all the training rows. Search only the first 12.": on_all}
    if math.isnan(value):
        solved(value, "The target or all the features are constant on these rows, so there is no search.", mistakes)
        return
    mistakes["That is the worst formula in the list. The winner has the lowest `cv_rmse`."] = scores.max()
    solved(
        value,
        f"""With the chapter's folds of all {rows:,} training rows, the best single term scores {number(on_all, 4)}.
        A winner and a score that rest on twelve rows can change greatly with the rows.""",
        mistakes,
    )


def solution_3(value: float, lenient: int, on_test: pd.Series, leaders: pd.DataFrame, is_capped: bool) -> None:
    """The test RMSE of adjusted R²'s size less that of BIC's. ``on_test`` has test RMSEs by size."""
    strict, largest = leaders.bic.idxmin(), leaders.index.max()
    if lenient == strict:
        said = [f"Among the leaders, both rules pick the same formula, of {count(strict, 'term')}."]
    else:
        errors = apart(on_test[lenient], on_test[strict])
        said = [
            f"Among the leaders, adjusted R² picks {count(lenient, 'term')}, with a test RMSE of {errors[0]}.",
            f"BIC picks {count(strict, 'term')}, with {errors[1]}.",
        ]
        if not is_tie(on_test[lenient], on_test[strict]):
            said.append(f"The pick of {'BIC' if value > 0 else 'adjusted R²'} does better on this one test set.")
    if is_capped and largest in (lenient, strict):
        said.append(f"The list stops at {count(largest, 'term')}, so a pick of that size may be only the cap.")
    said.append("Chapter 10 compares what the two rules charge for a term.")
    solved(
        value,
        " ".join(said),
        mistakes={
            "You took the highest BIC. Lower is better.": on_test[lenient] - on_test[leaders.bic.idxmax()],
            "That is a difference of MSEs. Take the roots first.": on_test[lenient] ** 2 - on_test[strict] ** 2,
        },
    )
