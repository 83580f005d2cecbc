"""The words and tables of chapter 14. The sentences that other pages share are in `r2rmse.report.census`."""

import pandas as pd

from r2rmse.analysis.census.scores import at_largest_size, band_of_rows, changes, duel, situations
from r2rmse.analysis.census.trials import SIZES
from r2rmse.analysis.splitting import Split
from r2rmse.report import advice
from r2rmse.report import census as about
from r2rmse.report.asides import aside
from r2rmse.report.census import ADJUSTED, K_FOLD, signed
from r2rmse.report.exercises import solved
from r2rmse.report.figures import Caption
from r2rmse.report.prose import say, table
from r2rmse.report.text import count, percent, plain

#: The contestants whose losses are shown.
MAIN = ["Full model", ADJUSTED, "AIC", "BIC", K_FOLD, "One-SE rule", "Ridge", "Lasso", "Blend"]


def _parts(census: pd.DataFrame, by: pd.Series) -> dict[str, pd.DataFrame]:
    return {str(name): part for name, part in census.groupby(by)}


def what_was_run(census: pd.DataFrame) -> None:
    """The tables and the trials."""
    say(about.what_was_run(census))


def duel_by_size(census: pd.DataFrame, margin: float) -> None:
    """The duel at each training size, and its verdicts."""
    table(about.duels(_parts(census, census["size"]), K_FOLD, ADJUSTED, "training size"))
    say(about.the_duel(census, margin))


def _at_the_edge(percentages: pd.Series, edge: float) -> str:
    beyond = count((percentages.abs() > edge).sum(), "change")
    return f"The axis stops at ±{edge:g}%, with {beyond} beyond that drawn at the edge."


def crowding_caption(census: pd.DataFrame, edge: float) -> Caption:
    """Of every change against the rows per feature, clipped at ``edge`` per cent."""
    (first, crowded), *_, (last, roomy) = _parts(census, band_of_rows(census)).items()
    few, many = (signed(duel(part, K_FOLD, ADJUSTED).typical.value) for part in (crowded, roomy))
    return Caption(
        "Cross-validation's pick against adjusted R²'s, on every table at every size. Below the line, "
        f"cross-validation is better. {_at_the_edge(100 * changes(census, K_FOLD, ADJUSTED), edge)}",
        f"With {first} rows per feature the typical change is {few}. With {last} it is {many}.",
    )


def duel_by_band(census: pd.DataFrame) -> None:
    """The duel in each band of rows per feature."""
    table(about.duels(_parts(census, band_of_rows(census)), K_FOLD, ADJUSTED, "rows per feature"))


def duel_by_signal(census: pd.DataFrame, strength: pd.Series) -> None:
    """The duel in each band of signal, from weak to strong."""
    parts = _parts(census, strength)
    table(about.duels(parts, K_FOLD, ADJUSTED, "signal (R²)"))
    weak, *_, strong = parts.values()
    say(about.by_signal(weak, strong))


def league_caption(standings: pd.DataFrame) -> Caption:
    """Of every contestant's win rate at each size."""
    rates = standings.groupby("contestant").wins.agg(about.range_of)
    return Caption(
        "Win rates against adjusted R², with 95% intervals. The whole-factor search is k-fold with each category's "
        "dummies taken together. The best family is the one with the lowest error in the table that compare prints.",
        f"Over the three sizes, repeated k-fold wins on {rates[K_FOLD]} of the tables, the lasso on {rates['Lasso']}, "
        f"and the blend on {rates['Blend']}.",
    )


def losses(census: pd.DataFrame) -> None:
    """The main contestants' losses at the least and the greatest size, and what earns the gain."""
    for size in (SIZES[0], SIZES[-1]):
        table(about.losses(census[census["size"] == size], MAIN, f"with {about.size_in_words(size)}"))
    say(about.beyond_subsets(census))


def steps(census: pd.DataFrame) -> None:
    """From adjusted R² to nested k-fold, where rows are few."""
    (band, crowded), *_ = _parts(census, band_of_rows(census)).items()
    found = about.the_steps({"50 rows": situations(census)["50 rows"], f"{band} rows per feature": crowded})
    table(about.steps_table(found))
    say(about.steps_in_words(found))


def claims(census: pd.DataFrame) -> None:
    """The real error over the claimed one, and whether honest folds also pick better."""
    table(about.claims(census))
    say(about.dependent_tables(census))


def failures_of_k_fold(census: pd.DataFrame) -> None:
    """Its worst tables, and what they share."""
    table(about.failures(census, K_FOLD, ADJUSTED))
    say(about.why_it_fails(census))


def failures_of_the_blend(census: pd.DataFrame) -> None:
    """Its worst held-out tables."""
    table(about.failures(census, "Blend", ADJUSTED))


def own_caption(census: pd.DataFrame, own: pd.DataFrame, edge: float) -> Caption:
    """Of the census's changes in order and the book's own among them, clipped at ``edge`` per cent."""
    theirs, mine = changes(census, K_FOLD, ADJUSTED), changes(own, K_FOLD, ADJUSTED)
    drawn = ["The duel on each census table, in order."]
    if not mine.empty:
        drawn.append("An orange diamond is this book's table.")
    drawn.append(_at_the_edge(100 * pd.concat([theirs, mine]), edge))
    return Caption(" ".join(drawn), about.own_place(census, own))


def own_neighbours(census: pd.DataFrame, own: pd.DataFrame, split: Split) -> None:
    """What to expect of tables like the book's own, and how that was split."""
    say(about.own_neighbours(census, own))
    aside(
        split,
        groups="A trial tests on whole groups, as the census does on its grouped tables.",
        time="A trial tests on the rows after a cut, as the census does on its series.",
    )


def takeaways(census: pd.DataFrame, margin: float) -> None:
    """The census in four points."""
    say(advice.takeaways(census, margin))


def what_to_do(census: pd.DataFrame) -> None:
    """The advice for each situation."""
    say(advice.what_to_do(census))


def _percent_change(rows: pd.DataFrame, contestant: str, against: str = ADJUSTED) -> pd.Series:
    return 100 * changes(rows, contestant, against)


def solution_1(change: float, one: pd.DataFrame, census: pd.DataFrame) -> None:
    """The full model's change in per cent on one table, beside its record on all."""
    row = one.iloc[0]
    small = duel(situations(census)["50 rows"], "Full model", ADJUSTED)
    large = duel(at_largest_size(census), "Full model", ADJUSTED)
    solved(
        change,
        f"""You drew {plain(row.table)}, with {count(round(row.features), "feature")}. Over all the tables, the full
        model's typical change is {signed(small.typical.value)} with 50 rows, and {signed(large.typical.value)} with 70%
        of the rows. Even there its worst is {signed(large.worst)}. Selection is insurance against the bad case.""",
        mistakes={
            "That is the ratio of the errors. Subtract 1, and then multiply by 100.": 1 + change / 100,
            "That is the ratio in per cent. A change is what it has above or below 100.": 100 + change,
            "Adjusted R²'s error is the one to divide by.": _percent_change(one, ADJUSTED, "Full model").item(),
            "That is k-fold's change. Use the full model's column.": _percent_change(one, K_FOLD).item(),
        },
    )


def solution_2(typical: float, ten: pd.DataFrame, census: pd.DataFrame) -> None:
    """The lasso's median change in per cent on some tables with 200 rows."""
    everywhere = duel(situations(census)["200 rows"], "Lasso", ADJUSTED)
    by_k_fold = _percent_change(ten, K_FOLD).median()
    solved(
        typical,
        f"""On these ten, k-fold's typical change is {signed(by_k_fold / 100)}. Over the whole census at this size,
        {about.duel_in_words(everywhere, "the lasso")}""",
        mistakes={
            "That is the mean. The typical change is the median.": _percent_change(ten, "Lasso").mean(),
            "That is still k-fold's change. Put the lasso in its place.": by_k_fold,
        },
    )


def solution_3(mean: float, ten: pd.DataFrame, census: pd.DataFrame) -> None:
    """K-fold's mean change in per cent on some tables with 50 rows."""
    everywhere = duel(situations(census)["50 rows"], K_FOLD, ADJUSTED)
    of_means = 100 * (ten[K_FOLD].mean() / ten[ADJUSTED].mean() - 1)
    solved(
        mean,
        f"""One extreme table can carry a mean, which is why the chapter uses medians. In your paper, with a tie as
        half, {about.duel_in_words(duel(ten, K_FOLD, ADJUSTED), "k-fold")} On all the tables it wins on
        {percent(everywhere.wins.value)}.""",
        mistakes={
            "That is the median. This paper reports the mean.": _percent_change(ten, K_FOLD).median(),
            "The tables have different units. Take each table's change first, and then average.": of_means,
        },
    )
