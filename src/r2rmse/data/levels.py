"""Which values of a category are one level, and what each level is called."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


class Label(str):
    """The name of a level that the file or the user has declared, and that is therefore never merged with another.

    ``code`` is the number that a value label stands for. It travels inside the column's categories, and so
    survives any selection of rows or columns.
    """

    code: float | None

    def __new__(cls, text: str, code: float | None = None) -> Label:
        label = super().__new__(cls, text)
        label.code = code
        return label


def code_of(level: object) -> float | None:
    """The number behind a value label; None for any other level."""
    return getattr(level, "code", None)


def level_name(value: object) -> str:
    """A value as the name of a level.

    >>> level_name(3.0), level_name(0.5), level_name("a")
    ('3', '0.5', 'a')
    """
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def trimmed(text: str) -> str:
    """Without stray spaces, and with accents stored in one way."""
    return unicodedata.normalize("NFC", text).strip()


def _folded(text: str) -> str:
    """What is left when letter case and character width are set aside."""
    return unicodedata.normalize("NFKC", text).casefold()


def with_levels(column: pd.Series, names: Mapping[Any, str], ordered: bool = False) -> pd.Series:
    """A category with each value renamed, and levels in the order of ``names``. Other values become gaps."""
    ordered = ordered or getattr(column.dtype, "ordered", False)
    levels = list(dict.fromkeys(names.values()))
    declared = any(isinstance(level, Label) for level in levels)
    categories = pd.Index(levels, dtype=object if declared else "str")  # "str" would turn a Label into plain text
    place = {level: i for i, level in enumerate(levels)}
    found, values = pd.factorize(column)
    places = [place[names[value]] if value in names else -1 for value in values]
    codes = np.array([*places, -1])[found]  # a gap is found at -1, which is the extra last entry
    return pd.Series(pd.Categorical.from_codes(codes, categories, ordered), column.index, name=column.name)


def level_counts(column: pd.Series) -> dict[Any, int]:
    """The rows of each level of a category, in the order of the levels.

    >>> level_counts(pd.Series(pd.Categorical(["b", None, "b"], ["b", "a"])))
    {'b': 2, 'a': 0}
    """
    codes, levels = column.array.codes, column.dtype.categories.tolist()
    return dict(zip(levels, np.bincount(codes[codes >= 0], minlength=len(levels)).tolist()))


def labelled(column: pd.Series, labels: Mapping[Any, str]) -> pd.Series | None:
    """A column of codes as a category in the order of the codes, or None if some value has no label.

    >>> labelled(pd.Series([2, 1, 3]), {1: "Other", 2: "Other", 3: "Own"}).tolist()
    ['Other (2)', 'Other (1)', 'Own']
    """
    if not column.dropna().isin(list(labels)).all():
        return None
    texts = {code: trimmed(labels[code]) or level_name(code) for code in sorted(labels)}
    uses = Counter(_folded(text) for text in texts.values())
    names = {}
    for code, text in texts.items():
        name = text if uses[_folded(text)] == 1 else f"{text} ({level_name(code)})"
        names[code] = Label(name, None if isinstance(code, str) else float(code))
    return with_levels(column, names)


def as_written(text: pd.Series) -> pd.Series:
    """Codes as a category in which 1.1 and 1.10 differ, as do aa and AA. A whole number loses its ``.0``."""
    written = pd.Series(text.dropna().unique(), dtype="str")
    names = written.str.replace(r"^(-?\d+)[.,]0$", r"\1", regex=True)
    numbers = pd.to_numeric(names.str.replace(",", "."), errors="coerce")
    keys = numbers if numbers.notna().all() else names.str.casefold()
    ordered = sorted(zip(keys, names, written))
    return with_levels(text, {value: Label(trimmed(name)) for _, name, value in ordered})


def variants(column: pd.Series) -> dict[str, str]:
    """From each spelling that differs from a commoner one only by case or width, to that commoner one.

    >>> variants(pd.Series(["NORTH", "North", "South", "North"]))
    {'NORTH': 'North'}
    """
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    values = column.cat.categories if is_category else column.dropna().unique()
    text = pd.Series(values, dtype="str")
    if text.str.isascii().all() and text.str.lower().nunique() == len(text):  # the usual case, found without a loop
        return {}
    spellings = [value for value in values.tolist() if not isinstance(value, Label)]
    if len(set(map(_folded, spellings))) == len(spellings):
        return {}
    counts = column.value_counts(sort=False).to_dict()
    commonest: dict[str, str] = {}
    for spelling in sorted(spellings, key=counts.__getitem__, reverse=True):
        commonest.setdefault(_folded(spelling), spelling)
    return {each: commonest[_folded(each)] for each in spellings if each != commonest[_folded(each)]}


def merged(column: pd.Series, spellings: Mapping[str, str]) -> pd.Series:
    """A column of text or a category, with some spellings replaced."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return with_levels(column, {level: spellings.get(level, level) for level in column.cat.categories})
    return column.map(spellings).fillna(column).astype("str")


def level_numbers(column: pd.Series) -> pd.Series | None:
    """The number that each level of a category stands for: its code, or else its name. None if one has neither."""
    levels = column.cat.categories
    codes = [code_of(level) for level in levels]
    if None not in codes:
        return pd.Series(codes, levels, dtype=float)
    numbers = pd.to_numeric(pd.Series(levels.astype("str"), levels), errors="coerce")
    return numbers.astype(float) if numbers.notna().all() else None
