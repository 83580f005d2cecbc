"""From cells as people type them to numbers, dates, text and gaps."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from r2rmse import limits
from r2rmse.data import levels
from r2rmse.data.dates import read_dates
from r2rmse.data.levels import Label, level_name
from r2rmse.errors import InputError, listing, option

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")
#: "None" is absent on purpose: it is a real level of many factors.
MISSING = ("NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "<NA>", "?", ".", *_SPREADSHEET_ERRORS)

_SPACES = " \u00a0\u202f\u2009"
_SYMBOL = f"[{_SPACES}]*[$€£¥%][{_SPACES}]*"
#: As typographers, accountants and ledgers write it. A last minus needs decimals, since 2- may be a grade.
_NEGATIVE = r"^(?:−(.*)|\((.*)\)|(\d.*[.,]\d+)-)$"
_WIDE_DIGITS = "\uff10-\uff19"
_NARROW = {ord(character) + 0xFEE0: character for character in "0123456789.,+-%"}  # from their full-width forms
_OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}'’{_SPACES}]\d{{3}})+"
    return rf"[+-]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?|[+-]?(?i:inf(?:inity)?)"


def _bare(text: pd.Series) -> pd.Series:
    """Without a currency or percent sign, and with plain digits and a plain minus sign in front."""
    if not text.str.contains(f"[$€£¥%−({_WIDE_DIGITS}]|-$").any():
        return text
    if text.str.contains(f"[{_WIDE_DIGITS}]").any():
        text = text.str.translate(_NARROW)
    unsigned = text.str.replace(_SYMBOL, "", regex=True)
    return unsigned.str.replace(_NEGATIVE, r"-\1\2\3", regex=True)


def numberlike(text: pd.Series, marks: str = ".,") -> pd.Series:
    """Which values could be read as numbers with one of these decimal ``marks``."""
    return _bare(text).str.fullmatch("(?:" + "|".join(map(_number_pattern, marks)) + ")")


def _floats(text: pd.Series) -> pd.Series:
    return pd.Series(pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False), text.index)


def _readings(text: pd.Series) -> str:
    """The decimal marks under which the whole column reads as numbers."""
    present = text.dropna()
    marks = [".", ","]
    for part in (present.head(50), present):  # text fails sooner on a few rows
        bare = _bare(part)
        marks = [mark for mark in marks if bare.str.fullmatch(f"(?:{_number_pattern(mark)})").all()]
        if not marks:
            return ""
    if present.str.contains("[$€£¥%]").any():
        signs = present.str.replace("[^$€£¥%]", "", regex=True)
        return "".join(marks) if signs.nunique() == 1 else ""  # not 5% beside 0.05, or dollars beside euros
    return "".join(marks)


def _plain_numbers(text: pd.Series) -> pd.Series | None:
    """A column that holds only numbers as a program writes them, with no space about them; or else None."""
    try:
        _floats(text.head(50))  # text fails sooner on a few rows
        return _floats(text)
    except pa.ArrowInvalid:
        return None


def _read_numbers(
    texts: dict[str, pd.Series], known: dict[str, pd.Series], decimal: str | None, usual: str | None
) -> dict[str, pd.Series]:
    """The columns that hold only numbers, some already ``known``. One column can settle what 1,234 means in another."""
    found = {name: known[name] if name in known else _plain_numbers(text) for name, text in texts.items()}
    plain = {name: numbers for name, numbers in found.items() if numbers is not None}
    readings = {name: _readings(text) for name, text in texts.items() if name not in plain}
    if (decimal or usual) == "." and not any(readings.values()):
        return plain
    readings |= {name: _readings(texts[name]) or "." for name in plain}
    evidence = {marks for marks in readings.values() if len(marks) == 1}
    numbers = {}
    for name, marks in readings.items():
        text = texts[name]
        if len(marks) == 2:
            marked = text[text.str.contains("[.,]")]
            if decimal or len(evidence) == 1:
                marks = decimal or min(evidence)
            elif marked.empty or (usual and not evidence and "," not in marked.iloc[0]):
                marks = "."
            else:
                raise InputError(
                    f"In column {name!r}, {marked.iloc[0]!r} could be a decimal or a number in thousands. "
                    f"Give the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
                )
        if name in plain and marks == ".":
            numbers[name] = plain[name]
        elif marks:
            digits, grouping = _bare(text), f"[{_OTHER_MARK[marks]}'’{_SPACES}]"
            if digits.str.contains(grouping).any():
                digits = digits.str.replace(grouping, "", regex=True)
            numbers[name] = _floats(digits.str.replace(",", "."))
    return numbers


def _without(column: pd.Series, markers: Collection[object]) -> pd.Series:
    gaps = column.isin(markers)
    return column.mask(gaps) if gaps.any() else column


def _narrowed(cells: pd.Series, markers: list[str]) -> pd.Series:
    """Mixed cells, such as a worksheet's, as numbers or dates if they are nothing else but gaps."""
    gaps = np.array([isinstance(cell, str) and cell.strip() in markers for cell in cells.tolist()], bool)
    narrowed = cells.mask(gaps).infer_objects()
    return narrowed if narrowed.dtype.kind in "fiuMm" else cells


def _is_padded(text: pd.Series) -> bool:
    """Whether a column holds codes such as postcodes: digits, all of one length, and some with a leading zero."""
    values = pa.array(text)
    if not compute.all(compute.ascii_is_decimal(values[:50]), min_count=0).as_py():
        return False
    lengths = compute.unique(compute.binary_length(values.drop_null())).to_pylist()
    if len(lengths) != 1 or lengths[0] < 2:
        return False
    return compute.all(compute.ascii_is_decimal(values)).as_py() and text.str.startswith("0").any()


def _loses_digits(text: pd.Series, numbers: pd.Series) -> bool:
    """Whether a column holds identifiers so long that different ones become the same float."""
    if not numbers.max() > 2**53:
        return False
    return bool(text.dropna().str.fullmatch("[0-9]+").all()) and numbers.nunique() < text.nunique()


def _composed(text: pd.Series) -> pd.Series:
    return text if text.dropna().str.isascii().all() else text.str.normalize("NFC")


def column_name(name: object) -> str:
    """A header or a typed name, without stray spaces and with accents stored in one way."""
    return levels.trimmed(str(name))


def require_distinct(names: Sequence[str]) -> None:
    """Refuse two columns of one name."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {listing(repeated)}. Give each its own name.")


def _clean_levels(column: pd.Series, markers: list[str], sentinels: list[float]) -> pd.Series:
    """Without stray spaces and the levels that mean missing. The order of the levels is kept."""
    known = column.cat.categories.tolist()
    numbers = levels.level_numbers(column) if sentinels else None
    names = {}
    for place, level in enumerate(known):
        name = level if isinstance(level, Label) else column_name(level_name(level))
        is_sentinel = numbers is not None and numbers.iloc[place] in sentinels
        if name not in markers and not is_sentinel:
            names[level] = name
    return column if list(names.values()) == known else levels.with_levels(column, names)


def _sentinels(given: list[str]) -> list[float]:
    """Those of the user's values for missing that are numbers."""
    if not given:
        return []
    numbers = pd.to_numeric(pd.Series([each.replace(",", ".") for each in given]), errors="coerce").dropna().tolist()
    return [*numbers, np.inf, -np.inf] if np.isinf(numbers).any() else numbers


def _merge_variants(columns: dict[str, pd.Series], categorical: Collection[str]) -> list[str]:
    """Make one level of North and NORTH, in place. Returns a note on each column that changed."""
    notes = []
    for name, column in columns.items():
        if column.dtype.kind != "O" or name in categorical:
            continue
        if spellings := levels.variants(column):
            columns[name] = levels.merged(column, spellings)
            variant, usual = next(iter(spellings.items()))
            notes.append(
                f"In {name!r}, values that differ only by case or width, such as {variant!r} and {usual!r}, are "
                f"one level; {option('categorical', name)} keeps them apart."
            )
    return notes


def tidy(
    table: pd.DataFrame,
    missing: Sequence[str] = (),
    decimal: str | None = None,
    usual: str | None = ".",
    typed: bool = True,
    categorical: Collection[str] = (),
) -> pd.DataFrame:
    """Give each column its type. A column of numbers with a stray word stays text, for `classify` to report.

    ``missing`` adds to ``MISSING``, or replaces it if it holds an empty string. A ``typed`` source,
    such as a data frame, has gaps of its own, so there NA among words is a word. ``usual`` is the
    decimal mark to expect where nothing else decides; None makes 1.234 a question. The text of a
    ``categorical`` column is kept as it is written. Remarks are added to ``attrs["notes"]``.

    >>> tidy(pd.DataFrame({"x": ["1,5", " NA"], "g": [" EU", "NA"]})).to_dict("list")
    {'x': [1.5, nan], 'g': ['EU', 'NA']}
    """
    names = [column_name(name) or f"Unnamed: {i}" for i, name in enumerate(table.columns)]
    require_distinct(names)
    given = [str(each).strip() for each in missing]
    markers = ["", *given, *(() if "" in given else MISSING)]
    among_words = ["", *given] if typed else markers
    sentinels = _sentinels(given)

    columns, texts, known = {}, {}, {}
    for name, (_, column) in zip(names, table.items()):
        if column.dtype == object:
            column = _narrowed(column, markers)
        if column.dtype.kind not in "fiuMm" and not isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype("str")
            plain = None if sentinels else _plain_numbers(column)
            if plain is not None and not plain.hasnans:  # so it has no space to strip, and no gap
                texts[name], known[name] = column, plain
            else:
                column = column.str.strip()
                texts[name] = _without(column, markers)
        columns[name] = column

    codes = {name for name, text in texts.items() if name in categorical or _is_padded(text)}
    numbers = _read_numbers({name: text for name, text in texts.items() if name not in codes}, known, decimal, usual)
    codes |= {name for name, values in numbers.items() if _loses_digits(texts[name], values)}
    for name, text in texts.items():
        if name in numbers and name not in codes:
            columns[name] = numbers[name]
        elif name in codes:
            written = (
                text if numberlike(text.drop_duplicates().dropna()).all() else _without(columns[name], among_words)
            )
            # Too many levels are left as text, and refused only if the column is used.
            too_many = written.nunique() > limits.LEVELS
            columns[name] = written if too_many else levels.as_written(written)
        elif (dates := read_dates(text)) is not None:
            columns[name] = dates
        else:
            columns[name] = _composed(_without(columns[name], among_words))

    for name, column in columns.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            columns[name] = _clean_levels(column, among_words, sentinels)
        elif sentinels and column.dtype.kind in "fiu":
            columns[name] = _without(column, sentinels)
    notes = _merge_variants(columns, categorical)
    clean = pd.DataFrame(columns, table.index, copy=False)
    clean.attrs = table.attrs
    return noted(clean, notes)


def noted(table: pd.DataFrame, notes: Sequence[str]) -> pd.DataFrame:
    """The table, with remarks for its reader added to those that it has."""
    if notes:
        table.attrs = {**table.attrs, "notes": [*table.attrs.get("notes", []), *notes]}
    return table
