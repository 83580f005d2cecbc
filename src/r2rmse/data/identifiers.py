"""Column names that are safe in a statsmodels formula, which is run as Python."""

import keyword
import re
from collections.abc import Iterable

READ_AS_NUMBERS = ("inf", "infinity", "nan")


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """For each name a distinct identifier, as like it as can be.

    >>> list(plain_names(["age", "race.3", "race 3", "lambda", "2024", "身長"]).values())
    ['age', 'race_3', 'race_3_2', 'x_lambda', 'x_2024', 'x']
    """
    found: dict[str, str] = {}
    taken = {"Intercept"}
    for name in names:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_") or "x"
        if stem[0].isdigit() or keyword.iskeyword(stem) or stem.lower() in READ_AS_NUMBERS:
            stem = f"x_{stem}"
        identifier, copy = stem, 1
        while identifier in taken:
            copy += 1
            identifier = f"{stem}_{copy}"
        taken.add(identifier)
        found[name] = identifier
    return found
