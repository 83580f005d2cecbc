"""A study's table in a reader's words: labels, units, and what may be shown of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from r2rmse.analysis.study import Study
from r2rmse.data import nhanes, privacy
from r2rmse.data.requested import about_table, unit_of
from r2rmse.report.text import shorten


@dataclass(frozen=True, eq=False, repr=False)
class Words:
    """Every name of a column or a level that reaches a page goes through here."""

    study: Study

    @property
    def _is_users(self) -> bool:
        return self.study.parameters.file is not None

    @property
    def shows_rows(self) -> bool:
        """Whether a page may show single rows: those of a named table, or a user's on request."""
        return self.study.parameters.show_rows or not self._is_users

    @cached_property
    def rare_levels(self) -> dict[tuple[str, str], str]:
        """A stand-in for each (column, level) of a user's table that has too few rows to be named."""
        return privacy.rare_parts(self.study.prepared) if self._is_users else {}

    def withheld(self, rows: pd.DataFrame, terms: Sequence[str]) -> list[bool]:
        """For the intercept and each term of a fit to a user's rows, whether its coefficient would describe too few."""
        found = privacy.withheld(rows, {term: self.study.recipe.features[term] for term in terms})
        return [self._is_users and each for each in found]

    def entry(self, column: str) -> dict[str, Any]:
        """What the codebook says of a column; nothing for a user's file."""
        return {} if self._is_users else nhanes.codebook()["columns"].get(column, {})

    def label(self, name: str) -> str:
        """A column or feature in words."""
        feature = self.study.recipe.features.get(name)
        parts = feature.parts if feature else [(name, None)]
        words = []
        for column, level in parts:
            label = self.entry(column).get("label", column)
            words.append(label if level is None else f"{label}: {self.rare_levels.get((column, level), level)}")
        return " × ".join(words)

    def describe(self, terms: Iterable[str], most: int = 12) -> str:
        """A formula in words."""
        labels = [self.label(term) for term in terms]
        if len(labels) > most:
            labels = [*labels[:most], f"{len(labels) - most} more"]
        return " + ".join(labels) or "mean only"

    @property
    def outcome(self) -> str:
        """The target in words."""
        return self.label(self.study.target)

    @property
    def unit(self) -> str:
        """The target's own unit."""
        unit = unit_of(self.study.parameters) or f"units of {self.outcome}"
        power = self.study.powers.get(self.study.target)
        return unit if power is None else f"× 1e{power} {unit}"

    def measured(self, what: str) -> str:
        """An axis label for an error in the target's own unit."""
        return f"{what} ({shorten(self.unit, 24)})"

    @property
    def about(self) -> str:
        """Where the table comes from. Only the name of a user's file is given, never its folder."""
        file = self.study.parameters.file
        return f"The table is {file.name}." if file else about_table(self.study.parameters)["about"]
