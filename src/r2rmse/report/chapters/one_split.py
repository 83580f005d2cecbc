"""The words of chapter 4: one split, by hand."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from r2rmse.analysis import added_noise
from r2rmse.analysis.study import Study
from r2rmse.data.privacy import averaged
from r2rmse.report import explorer
from r2rmse.report.asides import ROWS_AS_CASES, aside
from r2rmse.report.digits import MOST_EXTRA_DIGITS, places_apart
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption, thin
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, decimals, fixed, number, percent, plain
from r2rmse.report.words import Words

MOST_COEFFICIENTS = 13
MOST_POINTS = 2500
RMSE_PLACES = 4
#: Points look like stripes when each prediction is shared by this many, on average.
ROWS_IN_A_STRIPE = 50
SCORE_NAMES = {"r2": "R²", "adj_r2": "Adjusted R²", "rmse": "Holdout RMSE"}


def coefficients(words: Words, analysis: pd.DataFrame, terms: Sequence[str], values: pd.Series) -> None:
    """The fitted coefficients, and what was left out of them."""
    withheld = words.withheld(analysis, terms)
    labels = ["Intercept", *map(words.label, terms)]
    found = pd.DataFrame({"term": labels, "coefficient": np.where(withheld, np.nan, values)})
    table(found.head(MOST_COEFFICIENTS), places=3)

    notes = []
    if len(found) > MOST_COEFFICIENTS:
        notes.append(f"These are the first {MOST_COEFFICIENTS} of {len(found):,} coefficients.")
    if any(withheld[:MOST_COEFFICIENTS]):
        notes.append("A dash stands for a coefficient that describes fewer than five rows, or is measured from so few.")
    if aliased := [term for term in words.study.example_formula if term not in terms]:
        notes.append(f"The formula loses {count(len(aliased), 'aliased term')}: {plain(words.describe(aliased))}.")
    if notes:
        say(" ".join(notes))


def ingredients(n: int, k: int, rmse: float, ss_tot: float) -> None:
    """The four numbers from which R² and adjusted R² follow."""
    found = pd.DataFrame({"rows": [n], "terms": [k], "training RMSE": [rmse], "SS_tot": [ss_tot]})
    table(found, {"training RMSE": RMSE_PLACES, "SS_tot": max(2, decimals(ss_tot, 4))})


def _places_that_subtract(first: float, second: float) -> int:
    """Decimal places at which two numbers and their difference agree as printed."""
    fewest = max(4, decimals(first - second, 2))
    for places in range(fewest, fewest + MOST_EXTRA_DIGITS):
        as_printed = round(first, places) - round(second, places)
        if fixed(as_printed, places) == fixed(first - second, places):
            return places
    return fewest + MOST_EXTRA_DIGITS


def charge(study: Study, r2: float, adj_r2: float, n: int, k: int) -> None:
    """What the adjustment takes from R²."""
    if k == 0:
        say("This fit has no terms, so it explains nothing and is charged nothing: both scores are zero.")
    else:
        places = _places_that_subtract(r2, adj_r2)
        say(f"""Here R² is {fixed(r2, places)} and adjusted R² is {fixed(adj_r2, places)}. The charge is
            {fixed(r2 - adj_r2, places)} for {count(k, "term")} on {count(n, "row")}. It is the unexplained share,
            1 − R², times k/(n − k − 1), so it fades as rows are added.""")
    aside(
        study.split,
        groups=f"""{ROWS_AS_CASES} If the rows of a group are alike, there are fewer independent cases than rows,
        and the true cost of a term can be far above this charge.""",
        time=f"""{ROWS_AS_CASES} Two series that merely drift can fit each other closely, and this charge does
        nothing about it.""",
    )


def points_to_draw(words: Words, parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The parts in one table: thinned if they are long, and averaged if single rows may not be shown."""
    drawn = []
    for name, part in parts.items():
        if not words.shows_rows:
            part = averaged(part, "prediction")
        drawn.append(thin(part, MOST_POINTS).assign(part=name, available=len(part)))
    return pd.concat(drawn, ignore_index=True)


def truth_caption(words: Words, points: pd.DataFrame, rmse: float, holdout: float, baseline: float) -> Caption:
    """Under the plot of truth against prediction."""
    drawn = "Truth against prediction. Perfect predictions would lie on the dashed line."
    truths, predictions = points.truth.max() - points.truth.min(), points.prediction.max() - points.prediction.min()
    if predictions < truths / 2:
        drawn += " Mind the two scales: the predictions span less than half the range of the truths."
    different = points.prediction.round(9).nunique()
    if words.shows_rows and 1 < different <= len(points) / ROWS_IN_A_STRIPE:
        drawn += f" The points form stripes, because they have only {different:,} different predictions."
    if not words.shows_rows:
        drawn += " So that no row is shown, each point is the mean of five or more with similar predictions."
        if points.part.nunique() < 2:
            drawn += " A part with fewer than five rows is left out."
    if (points.available > MOST_POINTS).any():
        drawn += f" A panel is thinned to at most {MOST_POINTS:,} points."

    in_units = f"{number(holdout * words.study.sd)} {words.unit}"
    finding = (
        f"The RMSE is {fixed(rmse, RMSE_PLACES)} on the analysis rows and {fixed(holdout, RMSE_PLACES)} on the "
        f"assessment rows ({in_units}), where predicting the mean scores {fixed(baseline, RMSE_PLACES)}."
    )
    return Caption(drawn, finding)


def one_block(study: Study) -> None:
    """Why one holdout score says little about a series."""
    aside(
        study.split,
        groups="",
        time="""The assessment rows are one stretch of time. The mean can win or lose by a wide margin there,
        according to where the series happens to stand, so one block is no verdict.""",
    )


def how_samples_are_scored(study: Study, runs: pd.DataFrame, terms: Sequence[str]) -> None:
    """How many rows the first figure's samples are fitted to and scored on."""
    smallest = runs[runs["size"] == runs["size"].min()]
    sentence = (
        f"Each of {added_noise.SAMPLES} samples is fitted to {_rows(smallest.fitted)} of the training set, and scored "
        f"on {_rows(smallest.scored)} that the fit has not seen."
    )
    if len(terms) > added_noise.MOST_TERMS:
        sentence += f" To leave room for the noise, only the formula's first {added_noise.MOST_TERMS} terms are used."
    if undefined := smallest[smallest.adj_r2.isna()]["sample"].nunique():
        sentence += f" In {count(undefined, 'sample')} some scores cannot be computed, and the averages skip those."
    say(sentence)
    aside(
        study.split,
        groups="Each sample is scored on groups that it has no row of.",
        time="Each sample is drawn from before a random cut, and scored on rows after it.",
    )


def _rows(counts: pd.Series) -> str:
    if counts.min() == counts.max():
        return count(counts.max(), "row")
    return f"{counts.min():,} to {counts.max():,} rows"


def _movement(path: pd.Series) -> str:
    """Where an average starts and ends."""
    values = path.dropna()
    if values.empty:
        return "cannot be computed"
    places = places_apart([values.iloc[0], values.iloc[-1]])
    start, end = fixed(values.iloc[0], places), fixed(values.iloc[-1], places)
    return f"ends where it began, at {start}" if start == end else f"goes from {start} to {end}"


def noise_caption(smallest: pd.DataFrame, thin_lines: int) -> Caption:
    """Under the paths of the three scores, given the runs of one size."""
    path = smallest.groupby("noise").mean()
    drawn = (
        f"Three scores as noise terms join a model fitted to {_rows(smallest.fitted)}. Thick lines are averages of "
        f"{smallest['sample'].nunique()} samples, and thin lines are {thin_lines} of them."
    )
    finding = (
        f"On average R² {_movement(path.r2)}, adjusted R² {_movement(path.adj_r2)}, "
        f"and holdout RMSE {_movement(path.rmse)}."
    )
    steps = smallest.groupby("sample").adj_r2.diff().dropna()
    if len(steps):
        rises = (steps > 0).sum()
        finding += (
            f" Adjusted R² rose at {rises:,} of {count(len(steps), 'single step')} ({percent(rises / len(steps))})."
        )
    return Caption(drawn, finding)


def explore_noise(runs: pd.DataFrame) -> None:
    """Sliders for the noise terms and the rows."""
    averages = runs.groupby(["size", "noise"])[list(SCORE_NAMES)].mean()
    sizes = sorted(runs["size"].unique().tolist())
    most = int(runs.noise.max())
    rows = {size: _rows(runs.fitted[runs["size"] == size]) for size in sizes}

    def state(added: int, size: int) -> tuple[str, list[tuple[explorer.Panel, int]]]:
        path = averages.xs(size)
        now = path.iloc[added]
        own_scores = {"R²": path.r2, "Adjusted R²": path.adj_r2}
        own = explorer.lines(path.index, own_scores, "Noise terms added", "On its own rows")
        other = explorer.lines(path.index, {"Holdout RMSE": path.rmse}, "Noise terms added", "On other rows")
        sentence = (
            f"With {count(added, 'noise term')} and {rows[size]}, on average R² is {fixed(now.r2)}, "
            f"adjusted R² is {fixed(now.adj_r2)} and holdout RMSE is {fixed(now.rmse)}."
        )
        return sentence, [(own, added), (other, added)]

    sliders: dict[str, Sequence[int]] = {"Noise terms": range(most + 1), "Rows": sizes}
    explorer.explore("Add noise yourself", sliders, state, start=[most // 3, 0])


def solution_1(smaller: float, larger: float) -> None:
    """Which of two models with one RMSE has the higher adjusted R²."""
    solved(
        "smaller" if smaller > larger else "larger",
        f"They share an R². With R² = 0.5 and 100 rows, the adjusted values are {fixed(smaller)} and {fixed(larger)}.",
        mistakes={
            "More terms would have to earn their place with a closer fit. Have they?": "larger",
            "That holds for plain R². What else does adjusted R² depend on?": "neither",
        },
    )


def solution_2(study: Study, value: float, training: float, earlier: float) -> None:
    """The holdout RMSE of the first split."""
    if study.shown_split == (1, 1):
        explanation = "This is the split that the chapter used. Try another fold, and see whether the score moves."
    else:
        explanation = f"""The split above gave {fixed(earlier, RMSE_PLACES)}. The formula is the same, so any
            difference comes from the rows."""
    solved(
        value,
        " ".join(explanation.split()),
        mistakes={
            "That is the training RMSE. Score the fit on the assessment rows.": training,
            "That is the mean squared error. One step is missing.": value**2,
            "That is the score of the chapter's own split. Fit again on the new one.": earlier,
        },
    )


def solution_3(value: float, baseline: float) -> None:
    """The training RMSE at which ten terms on thirty rows have an adjusted R² of zero."""
    solved(
        value,
        "Set the two mean squares equal and solve. Ten terms of pure noise would, on average, leave the same "
        r"$SS_\text{res}$.",
        mistakes={
            "That makes plain R² zero. The terms have not been paid for.": baseline,
            "The intercept costs a degree of freedom too.": baseline * np.sqrt(20 / 29),
            "That is the mean squared error. One step is missing.": value**2,
        },
    )
