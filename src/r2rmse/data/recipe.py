"""What was learnt from a raw table. It turns those rows into a design, and any others in the same way."""

from dataclasses import dataclass

import pandas as pd

from r2rmse.data.columns import Column, as_numbers
from r2rmse.data.features import Columns, Feature, Learnt, evaluate
from r2rmse.errors import require_known


@dataclass(frozen=True)
class Recipe:
    """Column roles, levels and formula terms. Nothing in it comes from the target's values."""

    target: str
    columns: dict[str, Column]
    features: dict[str, Feature]
    formulas: list[list[str]]  #: the features of each formula that was given
    learnt: Learnt

    @property
    def predictors(self) -> list[str]:
        """The columns that the features are made from."""
        return [name for name, each in self.columns.items() if each.role in ("numeric", "categorical")]

    @property
    def groups(self) -> dict[str, list[str]]:
        """The features of each predictor."""
        groups: dict[str, list[str]] = {}
        for name, feature in self.features.items():
            groups.setdefault(feature.predictor, []).append(name)
        return groups

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """The features of a tidy table's rows. A level that the recipe has not seen counts as the baseline."""
        require_known("column", self.predictors, table.columns)
        rows = table[self.predictors]
        for name in self.predictors:
            if self.columns[name].role == "numeric":
                rows[name] = as_numbers(rows[name])
        return evaluate(self.features, Columns(rows, self.learnt), None)

    def column_report(self) -> pd.DataFrame:
        """Each column's role, the rows that its gaps cost, and a remark."""
        rows = [(name, each.role, each.rows_lost, each.note) for name, each in self.columns.items()]
        return pd.DataFrame(rows, columns=["column", "treated as", "rows lost", "note"])
