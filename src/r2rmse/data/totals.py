"""Find the rows of totals and averages that a spreadsheet holds among its data."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]

#: The words that name a summary, and how it is computed.
_SUMMARIES: dict[str, Callable[[Array], Any]] = {
    r"(?:sub|grand)?tota+l(?:s|e|es)?|sums?|somme|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|(?:gesamt)?ergebnis": np.sum,
    r"averages?|avg|means?|mittelwert|durchschnitt|moyenne|promedio|media": np.mean,
    r"median": np.median,
    r"min(?:imum)?": np.min,
    r"max(?:imum)?": np.max,
    r"count": len,
    r"sd|std|st(?:d|andard)?[. ]*dev(?:iation)?": lambda values: np.std(values, ddof=1),
}
_ANY_SUMMARY = rf"(?i)\b(?:{'|'.join(_SUMMARIES)})\b"
_ANY_SUM = rf"(?i)\b(?:{next(iter(_SUMMARIES))})\b"
#: So many rows under such a word are enough to tell summaries from a level that is called Average.
_ROWS_TRIED = 20
_CLOSING_ROWS = 5
_GLANCE = 200


def _agrees(shown: float, computed: float, exact_if_whole: bool) -> bool:
    """Whether a cell shows the computed value, perhaps rounded."""
    decimals = len(np.format_float_positional(shown).partition(".")[2])
    rounding = 0 if exact_if_whole and not decimals else 0.5 * 10.0**-decimals
    return abs(shown - computed) <= rounding + 1e-9 * abs(computed)


def _summarises(row: int, label: str, named: Array, numbers: list[Array]) -> bool:
    """Whether most numbers in a row are what its label says, of its own block of rows or of the whole table."""
    summaries = [compute for words, compute in _SUMMARIES.items() if re.search(rf"(?i)\b(?:{words})\b", label)]
    marks = np.flatnonzero(named)
    is_data = ~named
    previous_data = np.flatnonzero(is_data[:row]).max(initial=0)
    block_start = marks[marks < previous_data].max(initial=0)
    block_end = marks[marks > row].min(initial=len(named))
    filled = [column for column in numbers if np.isfinite(column[row])]
    closing = row >= len(named) - len(marks) and not is_data[row:].any()
    for block in (slice(block_start, row), slice(row, block_end), slice(None)):
        agreeing = 0
        for column in filled:
            values = column[block][is_data[block] & np.isfinite(column[block])]
            if len(values) > 1 and any(_agrees(column[row], compute(values), not closing) for compute in summaries):
                agreeing += 1
        # The other cells of a closing row may hold other summaries: a sum of sales beside a mean price.
        if 2 * agreeing > len(filled) or (agreeing and closing and summaries == [np.sum] and len(marks) < 4):
            return True
    return False


def _with_labels(columns: list[pd.Series]) -> list[tuple[pd.Series, pd.Series]]:
    """Each column that has values with a word for a summary, and those values. One search serves all the columns."""
    if not columns:
        return []
    distinct = [pd.Series(column.unique(), dtype="str") for column in columns]
    places = np.repeat(np.arange(len(columns)), [len(values) for values in distinct])
    values = pd.concat(distinct, ignore_index=True)
    is_label = values.str.contains(_ANY_SUMMARY).to_numpy(bool)
    return [(columns[place], values[is_label & (places == place)]) for place in np.unique(places[is_label])]


def named_summaries(table: pd.DataFrame) -> dict[int, str]:
    """The position and label of each row that says it is a total, an average or the like, and adds up to one.

    >>> named_summaries(pd.DataFrame({"shop": ["A", "B", "Total"], "sales": [2, 3, 5]}))
    {2: 'Total'}
    """
    labelled = _with_labels([column for _, column in table.items() if column.dtype.kind == "O"])
    if not labelled:
        return {}
    numbers = [each.to_numpy(float, na_value=np.nan) for _, each in table.items() if each.dtype.kind in "fiu"]
    found: dict[int, str] = {}
    for column, labels in labelled:
        named = column.isin(labels).to_numpy()
        rows = np.flatnonzero(named).tolist()
        tried = rows[-_ROWS_TRIED:]
        confirmed = [row for row in tried if _summarises(row, column.iloc[row], named, numbers)]
        if 2 * len(confirmed) > len(tried):
            found |= {row: str(column.iloc[row]) for row in rows}
        else:  # a closing total can follow rows whose level is Average
            last = np.arange(len(column)) == rows[-1]
            label = str(column.iloc[rows[-1]])
            if last[-1] and (column == label).sum() == 1 and _summarises(rows[-1], label, last, numbers):
                found[rows[-1]] = label
    return found


def outsized_sums(table: pd.DataFrame, target: Array, has_gaps: Array) -> list[int]:
    """Rows with gaps whose target dwarfs all others, and that are called a total or come close to being one.

    A filter or rounding can leave a total that no longer adds up. ``target`` is NaN outside the rows in use.
    """
    size = np.nan_to_num(np.abs(target))
    suspects = np.flatnonzero(has_gaps & (size > 0))
    suspects = suspects[np.argsort(-size[suspects])[:_ROWS_TRIED]]
    labels = table.iloc[suspects].select_dtypes(["object", "str", "category"]).astype("str")
    is_named = [any(re.search(_ANY_SUM, str(label)) for label in row) for row in labels.to_numpy().tolist()]
    named = suspects[np.array(is_named, bool)]
    largest_other = np.delete(size, named).max(initial=0)
    if found := [int(row) for row in named if size[row] > 2 * largest_other]:
        return found
    largest = int(size.argmax())
    rest = np.nansum(target) - target[largest]
    is_sum = abs(rest - target[largest]) < 0.02 * size[largest] and size[largest] > 2 * np.delete(size, largest).max()
    return [largest] if has_gaps[largest] and is_sum else []


def _ends_in_sum(values: Array) -> bool:
    last, above = values[-1], values[:-1]
    if abs(last) <= np.abs(above[:_GLANCE]).max():  # this clears most columns without a pass over them
        return False
    adds_up = abs(above.sum() - last) <= 1e-4 * abs(last)
    # A huge value that occurs twice, as a code for missing can, is also about the sum of all before it.
    is_sum = adds_up and abs(last) > 1.01 * np.abs(above).max()
    # In a series that doubles, every value is about the sum of those before it.
    doubles = np.allclose(values[-3:], 2 * values[-4:-1], rtol=0.05, atol=0)
    return bool(is_sum and not doubles)


def _ends_in_mean(values: Array) -> bool:
    above = values[:-1]
    return bool(abs(above.mean() - values[-1]) < 1e-6 * np.abs(above - above.mean()).max())


def _present(values: Array) -> Array:
    is_gap = np.isnan(values)
    return values[~is_gap] if is_gap.any() else values


def closing_summaries(numbers: list[Array]) -> int:
    """How many rows close some columns with their totals or averages, whatever those rows are called."""
    rows = len(numbers[0]) if numbers else 0
    for closing in range(min(_CLOSING_ROWS, rows - 5), 0, -1):
        last = rows - closing
        columns = [_present(values[: last + 1]) for values in numbers if not np.isnan(values[last])]
        columns = [values for values in columns if len(values) > 5]
        is_otherwise_blank = 0 < len(columns) < len(numbers)
        # One column alone adds up by chance too often, unless the row is the very last.
        needed = 1 if len(columns) == closing == 1 else 2
        if sum(map(_ends_in_sum, columns)) >= needed:
            return closing
        if (len(columns) > 1 or is_otherwise_blank) and all(map(_ends_in_mean, columns)):
            return closing
    return 0
