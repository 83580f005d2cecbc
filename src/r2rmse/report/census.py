"""The census in sentences and small tables."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from r2rmse.analysis.census import scores, tables
from r2rmse.analysis.census.scores import Duel, at_largest_size, band_of_rows, changes, duel, overconfidence, situations
from r2rmse.analysis.census.trials import SIZES, TRIALS
from r2rmse.report.digits import as_given, places_apart
from r2rmse.report.text import count, fixed, join, number, percent, rounded_percent
from r2rmse.stats.across import Estimate

ADJUSTED, K_FOLD, SHUFFLED = "Adjusted R²", "Repeated k-fold", "Shuffled k-fold"
KINDS = {"rows": "independent", "groups": "grouped", "time": "a series"}
FAILURES = 6
#: A typical change below this is called little.
LITTLE = 0.01


def signed(change: float) -> str:
    """A change as a percentage.

    >>> signed(-0.0132), signed(0.48), signed(-0.0001), signed(890.7)
    ('−1.3%', '+48%', '0.0%', 'over +999%')
    """
    if change >= 10:
        return "over +999%"
    return ("+" if change >= 0.0005 else "") + rounded_percent(change)


def range_of(shares: pd.Series) -> str:
    """From the least to the greatest."""
    return f"{percent(shares.min())} to {percent(shares.max())}"


def _end(share: float) -> str:
    """An end of a win rate's interval, in per cent. A verdict turns on which side of 50 it lies."""
    return fixed(100 * share, places_apart([100 * share, 50], 0))


def _rate(wins: Estimate) -> str:
    return f"{percent(wins.value)} ({_end(wins.low)} to {_end(wins.high)})"


def _change(change: Estimate) -> str:
    if not np.isfinite([change.low, change.high]).all():
        return signed(change.value)
    low, high = (signed(end).removesuffix("%") for end in (change.low, change.high))
    return f"{signed(change.value)} ({low} to {high})"


def reading(found: Duel) -> str:
    """What the win rate's interval settles."""
    if found.wins.low <= 0.5 <= found.wins.high:
        return "no clear difference"
    said = f"{'better' if found.wins.value > 0.5 else 'worse'} more often than not"
    return f"{said}, though by little" if abs(found.typical.value) < LITTLE else said


def duel_in_words(found: Duel, name: str) -> str:
    """The rest of a sentence about a duel."""
    wins = found.wins
    return (
        f"{name} wins on {percent(wins.value)} of {count(found.tables, 'table')} (95% interval {_end(wins.low)}% to "
        f"{_end(wins.high)}%), and the typical change in error is {signed(found.typical.value)}: "
        f"**{reading(found)}**."
    )


def what_was_run(census: pd.DataFrame) -> str:
    """The tables and the trials."""
    largest = at_largest_size(census)
    kinds, packages = largest.kind.value_counts(), largest.table.str.split("/").str[0].nunique()
    return f"""There are **{len(largest)} tables** from {packages} packages: {kinds["rows"]} with independent rows,
        {kinds["groups"]} with groups, and {kinds["time"]} series. Each is split {TRIALS} times at each training size:
        50 rows, 200 rows (the {(census["size"] == SIZES[1]).sum()} tables that are long enough), and 70% of its rows.
        That last is what we call an **ordinary size**: the median table then has {largest.rows.median():,.0f} training
        rows and {largest.features.median():.0f} features. Where there are groups or times, the test rows come from
        other groups or later times. {(largest.half == tables.HELD_OUT).sum()} tables are held out from all tuning."""


def size_in_words(size: str) -> str:
    """A training size, to follow "with"."""
    return f"{size} of the rows" if size == SIZES[-1] else size


def duels(parts: Mapping[str, pd.DataFrame], contestant: str, against: str, heading: str) -> pd.DataFrame:
    """A row for the duel on each part of the census."""
    rows = []
    for name, part in parts.items():
        found = duel(part, contestant, against)
        rows.append(
            (name, found.tables, _rate(found.wins), _change(found.typical), signed(found.best), signed(found.worst))
        )
    return pd.DataFrame(rows, columns=[heading, "tables", "k-fold wins", "typical change", "best", "worst"])


def the_duel(census: pd.DataFrame, margin: float) -> str:
    """The duel at each size, against the margin."""
    said = [
        "Our verdict goes by whether the win rate's interval leaves out 50%. That counts every win, however small, "
        "so we also count the tables where the choice matters.\n"
    ]
    for size, some in census.groupby("size"):
        change = changes(some, K_FOLD, ADJUSTED)
        said.append(
            f"- With {size_in_words(size)}, the verdict on cross-validation is "
            f"**{reading(duel(some, K_FOLD, ADJUSTED))}**. On {(change.abs() <= margin).sum()} of the {len(change)} "
            f"tables the two are within {as_given(margin)}. By more than that, it wins {(change < -margin).sum()} "
            f"and loses {(change > margin).sum()}."
        )
    capped = count(census[census.capped > 0].table.nunique(), "table")
    said.append(f"\nOn {capped}, adjusted R² sometimes ran into the cap on the search, and might have kept more terms.")
    return "\n".join(said)


def by_signal(weak: pd.DataFrame, strong: pd.DataFrame) -> str:
    """Whether the duel goes differently on two parts of the census."""
    faint, clear = (duel(each, K_FOLD, ADJUSTED).typical for each in (weak, strong))
    said = f"The typical change is {signed(faint.value)} for a weak signal, and {signed(clear.value)} for a strong one."
    if faint.low <= clear.high and clear.low <= faint.high:
        return f"{said} The intervals overlap, so **these tables show no clear effect of the signal**."
    return f"{said} **The intervals do not overlap.**"


def losses(census: pd.DataFrame, contestants: Iterable[str], heading: str) -> pd.DataFrame:
    """Each contestant's typical, bad and worst loss."""
    rows = []
    for contestant in contestants:
        found = scores.losses(census, contestant)
        rows.append((contestant, found.tables, _change(found.typical), _change(found.bad), signed(found.worst)))
    return pd.DataFrame(rows, columns=[heading, "tables", "typical loss", "one table in ten", "worst"])


def beyond_subsets(census: pd.DataFrame) -> str:
    """What shrinkage and the blend add, at the greatest size."""
    largest = at_largest_size(census)
    steps = [
        ("the cross-validated subset", "the lasso", "Lasso", K_FOLD),
        ("the lasso", "the blend", "Blend", "Lasso"),
        ("picking the best family", "the blend", "Blend", "Best family"),
    ]
    lines = [f"- Against {rival}, {duel_in_words(duel(largest, *pair), name)}" for rival, name, *pair in steps]
    return "\n".join(["So what earns the gain? With 70% of the rows:\n", *lines])


def the_steps(parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """From adjusted R² to nested k-fold in three steps, with the typical change at each on each part of the census."""
    steps = {
        "hold out one row": ("Leave-one-out", ADJUSTED),
        "hold out a fold instead": ("Unnested k-fold", "Leave-one-out"),
        "nest the search": (K_FOLD, "Unnested k-fold"),
    }
    found = {name: [duel(part, *pair) for pair in steps.values()] for name, part in parts.items()}
    return pd.DataFrame(found, index=pd.Index(steps, name="step"))


def steps_table(steps: pd.DataFrame) -> pd.DataFrame:
    """`the_steps`, to be shown."""
    return steps.map(lambda found: _change(found.typical)).reset_index()


def steps_in_words(steps: pd.DataFrame) -> str:
    """The largest step on each part, and whether the nesting counts there."""
    said = []
    for name, part in steps.items():
        largest = part.map(lambda found: found.typical.value).idxmin()
        nesting = part.iloc[-1].typical
        verdict = "a clear gain" if nesting.high < -scores.TIE and nesting.value < -LITTLE else "little or nothing"
        said.append(f"With {name}, the largest step is to {largest}, and **the nesting earns {verdict}**.")
    return " ".join(said)


def multiple(found: Duel) -> str:
    """The typical ratio of two errors."""
    return fixed(1 + found.typical.value, 2 if found.typical.value < 2 else 0)


def claims(census: pd.DataFrame) -> pd.DataFrame:
    """The real error over the claimed one, in each situation."""
    rows = []
    for name, some in situations(census).items():
        row = {"situation": name, "tables": some.table.nunique()}
        for heading, contestant in {"adjusted R²": ADJUSTED, "shuffled folds": SHUFFLED, "k-fold": K_FOLD}.items():
            if some[contestant].notna().all():
                found = overconfidence(some, contestant)
                row[heading] = f"{multiple(found)} ({number(1 + found.bad.value, 2)})"
        rows.append(row)
    return pd.DataFrame(rows)[["situation", "tables", "adjusted R²", "shuffled folds", "k-fold"]]


def dependent_tables(census: pd.DataFrame) -> str:
    """Whether folds that respect groups and time also pick better."""
    cases = situations(census)
    grouped, series = cases["Grouped rows"], cases["A series"]
    by_groups = duel_in_words(duel(grouped, K_FOLD, SHUFFLED), "the pick of grouped folds")
    by_time = duel_in_words(duel(series, K_FOLD, SHUFFLED), "the pick of forward folds")
    claim = overconfidence(series, K_FOLD).typical
    return f"""The last column respects groups and time. Shuffled folds are given where all the tables have one or
        the other. The series are few: the 95% interval of their last multiple is {fixed(1 + claim.low, 2)} to
        {fixed(1 + claim.high, 2)}.

        Do honest folds also *pick* better?

        - Against shuffled folds, {by_groups}
        - Against adjusted R², {duel_in_words(duel(grouped, K_FOLD, ADJUSTED), "it")}
        - Against shuffled folds, {by_time}

        The group's own column is never a predictor here, which spares shuffled folds their worst mistake. And forward
        folds have a handicap: they can keep no more terms than their short first fold can fit."""


def _worst(census: pd.DataFrame, contestant: str, against: str) -> pd.DataFrame:
    rows = census.assign(change=changes(census, contestant, against)).sort_values("change", ascending=False)
    return rows.drop_duplicates("table").head(FAILURES)


def failures(census: pd.DataFrame, contestant: str, against: str) -> pd.DataFrame:
    """The tables with the greatest losses, each at its worst size. Few characters, so that it fits a phone."""
    worst = _worst(census, contestant, against)
    shown = {
        "table": worst.table.str.partition("/")[2],
        "split": worst.kind,
        "shape": [f"{rows:,.0f}×{features:.0f}" for rows, features in zip(worst.rows, worst.features)],
        "change": worst.change.map(signed),
    }
    return pd.DataFrame(shown)


def why_it_fails(census: pd.DataFrame) -> str:
    """What the worst cases for cross-validation share."""
    worst = _worst(census, K_FOLD, ADJUSTED)
    is_smaller = worst[f"terms of {K_FOLD}"] < worst[f"terms of {ADJUSTED}"]
    return f"""Of these {len(worst)}, {(worst.kind != "rows").sum()} have groups or run in time, against
        {percent((census.drop_duplicates("table").kind != "rows").mean())} of all the tables. In
        {is_smaller.sum()} of the {len(worst)}, cross-validation kept fewer terms than adjusted R². A fold trains on
        less than the final model does, above all early in a series, and one wild error in one fold can condemn a
        good term."""


def _place(change: float, others: pd.Series) -> str:
    ahead = (others < change - scores.TIE).sum()
    is_tied = ((others - change).abs() <= scores.TIE).any()
    return f"{'joint place' if is_tied else 'place'} {ahead + 1} of {len(others) + 1}"


def own_place(census: pd.DataFrame, own: pd.DataFrame) -> str:
    """The duel on the reader's table, at each size."""
    results, places = [], []
    for row, change in changes(own, K_FOLD, ADJUSTED).items():
        others = changes(census[census["size"] == own["size"][row]], K_FOLD, ADJUSTED)
        results.append(f"{signed(change)} with {own.rows[row]:,.0f} training rows")
        places.append(_place(change, others))
    if not results:
        return "This table has too few rows, groups, times or different values to be split as the census's are."
    cap = " Adjusted R² can reach the cap on the search here, and might keep more terms." if own.capped.any() else ""
    return (
        f"On this table, picking by cross-validation instead of adjusted R² changes the error by {join(results)}. "
        f"Among the census tables, ranked from cross-validation's best, that is {join(places)}.{cap}"
    )


def own_neighbours(census: pd.DataFrame, own: pd.DataFrame) -> str:
    """What to expect of tables with about as many rows per feature."""
    if own.empty:
        return "So the census has no place for this table."
    row, band = own.iloc[-1], band_of_rows(own).iloc[-1]
    alike = census[band_of_rows(census) == band]
    blend = duel(alike, "Blend", ADJUSTED)
    signal = f" Its signal is {fixed(row.signal, 2)}." if np.isfinite(row.signal) else ""
    return f"""At its largest size this table has {row.rows:,.0f} training rows for
        {count(round(row.features), "feature")}.{signal}
        Among census tables with {band} rows per feature, and against adjusted R²,
        {duel_in_words(duel(alike, K_FOLD, ADJUSTED), "cross-validation")} There {duel_in_words(blend, "the blend")}"""
