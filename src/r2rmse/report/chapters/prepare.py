"""The computed words and lists of chapter 2."""

import numpy as np
import pandas as pd

from r2rmse.data.privacy import FEWEST_SHOWN
from r2rmse.report.digits import part_of
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.remarks import remarks_on, warnings_on
from r2rmse.report.text import count, decimals, fixed, join, number, plain, shorten
from r2rmse.report.words import Words

#: The most that a page lists of each.
MOST_COLUMNS = 30
MOST_LEVELS = 14
MOST_REMARKS = 10
MOST_GAPPY_COLUMNS = 10
#: The first rows are shown in at most this many columns side by side.
MOST_ACROSS = 7


def _share(part: float, whole: float) -> str:
    """A percentage without a needless decimal place.

    >>> _share(5, 5), _share(23, 200)
    ('100%', '11.5%')
    """
    return part_of(part / whole, 1).replace(".0%", "%")


def _as_recorded(value: float) -> str:
    """A value from the table, with all of its digits.

    >>> _as_recorded(1000.25), _as_recorded(-3.0)
    ('1,000.25', '−3')
    """
    return f"{value:z,.15g}".replace("-", "−")


def _places(column: pd.Series) -> int:
    """The decimal places for a column's mean and its standard deviation."""
    return min(decimals(column.std(), 3), 12)


def introduce(words: Words) -> None:
    """Where the table comes from, what was done to it, and any warnings."""
    study = words.study
    say(f"{plain(words.about)} We will predict the column **{plain(study.target)}**.")
    remarks = remarks_on(study)
    if len(remarks) > MOST_REMARKS:
        half = MOST_REMARKS // 2
        skipped = count(len(remarks) - MOST_REMARKS, "more remark")
        remarks = [*remarks[:half], f"[… {skipped} …]", *remarks[-half:]]
    if remarks:
        say(plain(" ".join(remarks)))
    for warning in warnings_on(study):
        say(f"> **Warning.** {plain(warning)}")


def column_report(words: Words) -> pd.DataFrame:
    """How each column was treated, without the names of rare levels."""
    report = words.study.recipe.column_report()
    if words.study.parameters.columns:
        report = report[report["treated as"] != "ignored"]
    for (column, level), stand_in in words.rare_levels.items():
        own = report.column == column
        report.loc[own, "note"] = report.note[own].str.replace(repr(level), stand_in)
    return report


def _levels(words: Words, name: str, column: pd.Series) -> str:
    """The levels that occur, each with its code."""
    seen = set(column.dropna())
    present = [(code, level) for code, level in enumerate(column.cat.categories, 1) if level in seen]
    named = [f"{code} = {level}" for code, level in present if (name, level) not in words.rare_levels]
    listed = named[:MOST_LEVELS]
    if len(named) > MOST_LEVELS:
        listed.append(f"and {len(named) - MOST_LEVELS:,} more")
    if len(named) < len(present):
        listed.append(f"{count(len(present) - len(named), 'level')} with fewer than five rows in use")
    return "; ".join(listed)


def _numbers(words: Words, name: str, column: pd.Series) -> str:
    """The range of a numeric column, or a summary that describes no single row."""
    if words.shows_rows:
        values = f"{_as_recorded(column.min())} to {_as_recorded(column.max())}"
    elif column.count() < FEWEST_SHOWN:
        values = "fewer than five values"
    else:  # the least and the greatest value each belong to one row
        places = _places(column)
        values = f"mean {fixed(column.mean(), places)}, standard deviation {fixed(column.std(), places)}"
    values = f"{values} {words.entry(name).get('unit', '')}".strip()
    remark = words.study.recipe.columns[name].note
    return f"{values} ({remark})" if remark else values


def codebook(words: Words, raw: pd.DataFrame) -> None:
    """What each column holds."""
    if raw.shape[1] > MOST_COLUMNS:
        say(f"Both lists show only the first {MOST_COLUMNS} of {raw.shape[1]:,} columns.")
    lines = []
    for name in raw.columns[:MOST_COLUMNS]:
        describe = _levels if raw[name].dtype == "category" else _numbers
        values = f"{describe(words, name, raw[name])}. {words.entry(name).get('note', '')}"
        lines.append((name, words.label(name), values))
    listing = pd.DataFrame(lines, columns=["column", "meaning", "values"])
    if listing.meaning.equals(listing.column):
        listing = listing.drop(columns="meaning")
    table(listing)


def _most_gaps(words: Words, gaps: pd.Series) -> str:
    """A sentence on the column with the most gaps, or on those that tie."""
    worst = [plain(words.label(name)) for name in gaps.index[gaps == gaps.max()]]
    if len(worst) == 1:
        return f"{worst[0]} has the most gaps." if len(gaps) > 1 else f"Only {worst[0]} has any gap."
    named = join(worst) if len(worst) <= 3 else count(len(worst), "column")
    return f"{named} tie for the most gaps."


def cost_of_gaps(words: Words, raw: pd.DataFrame, cost: pd.DataFrame) -> None:
    """The columns with gaps, and what keeping only complete rows would lose."""
    cost = cost[cost["rows with a gap"] > 0].sort_values("rows with a gap", ascending=False, kind="stable")
    if cost.empty:
        say(f"No column in use has a gap, so all {len(raw):,} rows stay.")
        return
    table(cost.rename(index=words.label).rename_axis("column").head(MOST_GAPPY_COLUMNS), index=True)

    is_lost = raw.isna().any(axis=1).to_numpy()
    complete = len(raw) - is_lost.sum()
    verb = "is" if complete == 1 else "are"
    loses = "keeping only complete rows would lose" if words.study.parameters.keeps_gaps else "we lose"
    said = [
        f"Of {len(raw):,} rows, **{complete:,} {verb} complete**: {loses} {_share(is_lost.sum(), len(raw))}.",
        _most_gaps(words, cost["rows with a gap"]),
    ]
    if len(cost) > MOST_GAPPY_COLUMNS:
        said.append(f"The list shows {MOST_GAPPY_COLUMNS} of the {len(cost):,} columns with a gap.")
    if not words.study.parameters.keeps_gaps:
        target = raw[words.study.target]
        lost, places = target[is_lost].dropna(), _places(target)
        if len(lost) >= FEWEST_SHOWN:
            said.append(
                f"Where it was recorded, {plain(words.outcome)} averages {fixed(lost.mean(), places)} in the rows "
                f"that go and {fixed(target[~is_lost].mean(), places)} in those that stay."
            )
        said.append("Gaps need not fall at random, so what follows describes the complete rows only.")
    say(" ".join(said))


def way_with_gaps(way: str, raw: pd.DataFrame, rows: pd.DataFrame) -> None:
    """What this run does with gaps. ``rows`` are those of ``raw`` that it goes on with, not yet filled."""
    gappy = rows.loc[:, rows.isna().any()]
    if way == "drop" and len(rows) < len(raw):
        say(f"This run drops the rows with a gap, and goes on with {len(rows):,} rows.")
    elif gappy.shape[1]:
        categories = gappy.select_dtypes("category").shape[1]
        numbers = gappy.shape[1] - categories
        remedies = []
        if categories:
            remedies.append(f"a level for gaps in {count(categories, 'category', 'categories')}")
        if numbers:
            remedies.append(f"a flag for {count(numbers, 'number')}")
        say(f"""This run keeps the gaps, and goes on with all **{len(rows):,} rows** that have a target. That takes
            {join(remedies)}.""")
    else:
        said = "In this run the choice changes nothing: no predictor has a gap where the target is known."
        if len(rows) < len(raw):
            said += f" A row without a target is lost either way, which leaves {len(rows):,} rows."
        say(said)


def target_axis(words: Words) -> str:
    """The target's name, with its unit if that says more."""
    name = shorten(words.outcome)
    return name if words.outcome in words.unit else words.measured(name)


def target_caption(words: Words, y: pd.Series) -> Caption:
    """For the histogram of the target."""
    squares = np.sort((y - y.mean()) ** 2)
    furthest = max(1, len(y) // 20)
    held = _share(squares[-furthest:].sum(), squares.sum())
    if furthest == 1:
        who = f"Of {len(y):,} rows, the one furthest from the mean holds"
    else:
        who = f"The {furthest:,} rows furthest from the mean, {_share(furthest, len(y))} of all, hold"
    return Caption(
        f"{words.outcome} in the rows in use. The dashed line is the mean.",
        f"The standard deviation is {number(y.std())}. {who} {held} of the total sum of squares.",
    )


def first_rows(words: Words, columns: pd.DataFrame, places: int | None = None) -> None:
    """The first rows of the categories or of the numbers, where single rows may be shown."""
    if columns.shape[1] == 0:
        say("This table has no category, so the step changes nothing.")
    elif words.shows_rows:
        table(columns.iloc[:3, :MOST_ACROSS], places)
        if columns.shape[1] > MOST_ACROSS:
            say(f"These are the first {MOST_ACROSS} of {columns.shape[1]:,} such columns.")


def unit_of_errors(words: Words) -> None:
    """What a standardised error is worth."""
    say(f"""> **Keep in mind.** Until chapter 7, errors are in standard deviations of the target. Over the whole table,
        > predicting the mean scores an RMSE of about 1, and an RMSE of 1 is {number(words.study.sd)}
        > {plain(words.unit)}.""")


def describe_design(words: Words) -> None:
    """The size of the design, and what one of its dummies means."""
    study = words.study
    size = f"{len(study.prepared.design):,} rows of the target and **{count(len(study.features), 'feature')}**"
    link = "[design](../book/glossary.md#design)"
    if study.recipe.formulas:
        said = f"This run's formulas were given, so its {link} holds the columns that they call for: {size}."
    else:
        said = f"The result is the {link}: {size}. A feature is a column that a formula can use."
    dummies = [name for name in study.recipe.terms if study.recipe.features[name].is_dummy]
    if dummies:
        said += f" For example, {plain(dummies[0])} is 1 in rows with {plain(words.label(dummies[0]))}."
    say(said)


def solution_1(dummies: int, levels: pd.Series, all_levels: pd.Series) -> None:
    """The dummies of a sample, from the levels of each category in it and in the whole table."""
    whole = int((all_levels - 1).sum())
    if levels.empty:
        why = "This table has no category, so it needs no dummy."
    else:
        categories = count(len(levels), "category", "categories")
        why = f"The sample has {count(levels.sum(), 'level')} in {categories}, and each category drops one level. "
        if whole == dummies:
            why += "The whole table needs no more, because the sample has every level."
        else:
            why += f"The whole table needs {count(whole, 'dummy', 'dummies')}: the sample did not catch every level."
    solved(
        dummies,
        why,
        mistakes={
            "That gives every level a dummy. Each category has a reference level.": int(levels.sum()),
            "That is the count for the whole table. A level that the sample lacks gets no dummy.": whole,
        },
    )


def solution_2(words: Words, rmse: float, y: pd.Series, sampled: pd.Series) -> None:
    """The RMSE of the whole table's mean on a sample. ``y`` is the target in its own unit."""
    solved(
        rmse,
        f"""That is in {plain(words.unit)}. On all the rows the same prediction has an RMSE of
        {number(y.std(ddof=0), 4)}, which is the standard deviation with divisor n. A few rows give only a rough idea
        of it.""",
        mistakes={
            "That is the MSE. Take its root.": rmse**2,
            "That is in standard deviations. Encode the table without standardising.": rmse / y.std(),
            "That predicts the sample's own mean. Predict the mean of all the rows.": sampled.std(ddof=0),
            "That is the RMSE on all the rows. Score only the chosen ones.": y.std(ddof=0),
        },
    )


def solution_3(z: float, y: pd.Series) -> None:
    """The z-score of a sample's mean."""
    solved(
        z,
        """It is also the mean of those rows' z-scores. Centring makes the mean zero over the whole table, but not in
        each part of it.""",
        mistakes={
            "That is centred, but not scaled. Divide by the standard deviation.": z * y.std(),
            "That is divided by the variance. Divide by its root.": z / y.std(),
            "That is scaled, but not centred. Subtract the mean of all the rows first.": z + y.mean() / y.std(),
        },
    )
