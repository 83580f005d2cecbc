"""A comparison's terms and coefficients as a page may show them: nothing about fewer than five rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from r2rmse.analysis.effects import INTERCEPT
from r2rmse.analysis.recommendation import Task
from r2rmse.data import privacy
from r2rmse.data.features import Feature
from r2rmse.data.formulas import Variable
from r2rmse.data.formulas.names import find_level
from r2rmse.report import answer

WITHHELD = "withheld"


@dataclass(frozen=True)
class Discretion:
    """Every name of a level that reaches the page goes through here."""

    task: Task

    @cached_property
    def rare(self) -> dict[tuple[str, str], str]:
        """A stand-in for each (column, level) with too few rows. The named tables are public."""
        return privacy.rare_parts(self.task.prepared) if self.task.parameters.file else {}

    def _spells_rare_level(self, feature: Feature) -> bool:
        """Whether an expression in it holds the name of one."""
        for variable in (lookup.of for lookup in feature.lookups if isinstance(lookup.of, Variable)):
            named = [*((source.column, source.level) for source in variable.sources), *variable.compared]
            for column, value in named:
                if value is not None and find_level(value, [level for owner, level in self.rare if owner == column]):
                    return True
        return False

    def _part(self, column: str, level: str | None) -> str:
        return column if level is None else f"{column}: {self.rare.get((column, level), level)}"

    def label(self, name: str) -> str:
        """A feature in words."""
        feature = self.task.prepared.recipe.features[name]
        if self._spells_rare_level(feature):
            return "a term that names a rare level"
        return " × ".join(self._part(column, level) for column, level in feature.parts)

    def formula(self, text: str, names: list[str]) -> str:
        """A formula's text; or a list of its features, if the text could name a rare level or another column."""
        recipe = self.task.prepared.recipe
        takes_dummies = self.task.parameters.search == "dummies" and not recipe.formulas
        for feature in (recipe.features[name] for name in names):
            rare = [column for column, level in feature.parts if (column, level) in self.rare]
            is_named_singly = any(takes_dummies or f"{column}." in text for column in rare)
            if is_named_singly or self._spells_rare_level(feature):
                return self._listed(text, map(self.label, names))
        if recipe.formulas and "-" in text:  # what a formula takes away is not in use
            return self._listed(text, (recipe.features[name].predictor for name in names))
        return text

    @staticmethod
    def _listed(text: str, terms: Iterable[str]) -> str:
        left, tilde, _ = text.partition("~")
        return (f"{left.strip()} ~ " if tilde else "") + (" + ".join(dict.fromkeys(terms)) or "1")

    def coefficients(self, coefficients: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        """As `answer.coefficients_table`, for a model with these features."""
        prepared, table = self.task.prepared, answer.coefficients_table(coefficients)
        found = privacy.withheld(prepared.design, {name: prepared.recipe.features[name] for name in names})
        is_withheld = dict(zip([INTERCEPT, *names], found)) if self.task.parameters.file else {}
        for row in coefficients.itertuples():
            if row.is_baseline:
                table.loc[row.Index, "term"] = self._part(row.column, row.level)
                continue
            if is_withheld.get(row.term):
                table.loc[row.Index, table.columns.drop("chosen", errors="ignore")] = ""
                table.loc[row.Index, "estimate"] = WITHHELD
            table.loc[row.Index, "term"] = self.label(row.term) if row.term in names else row.term
        return table
