"""What a name in a formula stands for: a column, or one dummy of a category."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from r2rmse import limits
from r2rmse.data.cells import column_name, level_name
from r2rmse.data.columns import as_factor, is_number
from r2rmse.data.gaps import gap_level
from r2rmse.errors import InputError, unknown


@dataclass(frozen=True)
class Source:
    """A column, or with a ``level`` its dummy. A dummy has two names, such as ``g.Wien`` and ``g.3``."""

    column: str
    level: str | None
    by_level: str
    by_number: str


def whole(column: str) -> Source:
    """A column itself."""
    return Source(column, None, column, column)


def find_level(value: object, levels: Sequence[str]) -> str | None:
    """The level that a value names. Letter case and character width count only if they tell two apart.

    >>> find_level("NORTH", ["North", "South"]), find_level(4.0, ["4", "6"]), find_level("East", ["North"])
    ('North', '4', None)
    """
    name = column_name(level_name(value))
    if name in levels:
        return name
    folded = _folded(name)
    alike = [level for level in levels if _folded(level) == folded]
    return alike[0] if len(alike) == 1 else None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class Names:
    """Looks up names in one table. A column's levels are listed only when a formula names one."""

    def __init__(self, table: pd.DataFrame, categorical: Collection[str], keeps_gaps: bool = False) -> None:
        self.table = table
        self.categorical = categorical
        self.keeps_gaps = keeps_gaps
        self._levels: dict[str, list[str]] = {}

    def find(self, typed: str) -> Source | None:
        """The column of that name, or else the dummy."""
        name = column_name(typed)
        if name in self.table:
            return whole(name)
        dummy = self._dummy(name)
        if dummy is None:
            return None
        column, level = dummy
        number = self.levels(column).index(level) + 1
        # Either name may be taken: by a column, or g.3 by a level that is called 3.
        free = [each for each in (f"{column}.{level}", f"{column}.{number}") if self._dummy(each) == dummy] or [name]
        return Source(column, level, by_level=free[0], by_number=free[-1])

    def not_found(self, name: str) -> InputError:
        """The error for a name that stands for nothing."""
        dummies = [f"{column}.{level}" for column in self._owners(name) for level in self.levels(column)]
        return InputError(f"{unknown('column', name, [*self.table.columns, *dummies])} Put odd names in backticks.")

    def levels(self, name: str) -> list[str]:
        """The levels of a column; none unless it could be a category."""
        if name not in self._levels:
            column = self.table[name]
            is_category = name in self.categorical or not is_number(column)
            usable = is_category and column.nunique() <= limits.LEVELS
            self._levels[name] = as_factor(column).cat.categories.tolist() if usable else []
            if usable and self.keeps_gaps and column.hasnans:
                self._levels[name].append(gap_level(self._levels[name]))
        return self._levels[name]

    def _owners(self, name: str) -> list[str]:
        """The columns of which ``name`` could be a dummy, the longest first."""
        owners = [column for column in self.table.columns.tolist() if name.startswith(f"{column}.")]
        return sorted(owners, key=len, reverse=True)

    def _dummy(self, name: str) -> tuple[str, str] | None:
        if name in self.table:
            return None
        for column in self._owners(name):
            levels = self.levels(column)
            ending = name.removeprefix(f"{column}.")
            numbered = {str(number): level for number, level in enumerate(levels, 1)}
            level = find_level(ending, levels) or numbered.get(ending)
            if level is not None:
                return column, level
        return None
