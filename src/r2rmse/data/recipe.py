"""What was learnt from a raw table. It turns those rows into a design, and any others in the same way."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from r2rmse.data.columns import Column, as_numbers
from r2rmse.data.features import Columns, Feature, Learnt, evaluate
from r2rmse.data.levels import level_name, with_levels
from r2rmse.errors import require_known


def _as_category(column: pd.Series, learnt: pd.CategoricalDtype) -> pd.Series:
    """With the learnt levels in their order, and after them any new ones."""
    if column.dtype == learnt and column.cat.categories.equals(learnt.categories):
        return column
    names = {level: level for level in learnt.categories}
    for value in column.dropna().unique():
        names.setdefault(value, level_name(value))
    return with_levels(column, names, bool(learnt.ordered))


@dataclass(frozen=True)
class Recipe:
    """Column roles, levels, gap fills and formula terms. Nothing in it comes from the target's values."""

    target: str
    columns: dict[str, Column]
    features: dict[str, Feature]
    formulas: list[list[str]]  #: the features of each formula that was given
    categories: dict[str, pd.CategoricalDtype]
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

    @property
    def filled(self) -> dict[str, int]:
        """How many gaps were filled in each column that had any."""
        return {name: each.filled for name, each in self.columns.items() if each.filled}

    @property
    def flags(self) -> dict[str, str]:
        """The feature that marks the gaps of each number that was filled."""
        return {feature.predictor: name for name, feature in self.features.items() if feature.is_flag}

    @property
    def terms(self) -> list[str]:
        """The features that a search or a draw chooses among. A flag comes with its number."""
        return [name for name, feature in self.features.items() if not feature.is_flag]

    @property
    def places(self) -> dict[str, int]:
        """Each feature's position in the design."""
        return {name: place for place, name in enumerate(self.features)}

    @property
    def flag_positions(self) -> dict[int, int]:
        """From the place of each flag among the features to that of its number, or to its own if that is absent."""
        places = self.places
        return {places[flag]: places.get(number, places[flag]) for number, flag in self.flags.items()}

    @property
    def factor_positions(self) -> list[list[int]]:
        """The places among the features of the dummies of each category."""
        places, groups = self.places, self.groups
        return [[places[dummy] for dummy in groups[name]] for name in self.categories if name in groups]

    def only(self, names: Iterable[str]) -> Recipe:
        """The recipe for some of the features, which knows no other column."""
        features = {name: self.features[name] for name in names}
        used = {column for feature in features.values() for column in feature.columns}
        variables = {lookup.of for feature in features.values() for lookup in feature.lookups}
        learnt = Learnt(
            fills={name: fill for name, fill in self.learnt.fills.items() if name in used},
            levels={name: levels for name, levels in self.learnt.levels.items() if name in used},
            states={key: states for key, states in self.learnt.states.items() if key[0] in variables},
        )
        columns = {name: column for name, column in self.columns.items() if name in used}
        categories = {name: dtype for name, dtype in self.categories.items() if name in used}
        return Recipe(self.target, columns, features, [], categories, learnt)

    def with_flags(self, terms: Iterable[str]) -> list[str]:
        """Some terms, each followed by its flag if it has one."""
        flags, features = self.flags, []
        for term in terms:
            features += [term, flags[term]] if term in flags else [term]
        return features

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """The features of a tidy table's rows.

        A level that the recipe has not seen counts as the baseline. A gap in a number that had none stays a gap.
        """
        require_known("column", self.predictors, table.columns)
        columns = {}
        for name in self.predictors:
            if name in self.categories:
                columns[name] = _as_category(table[name], self.categories[name])
            else:
                columns[name] = as_numbers(table[name])
        rows = pd.DataFrame(columns, table.index, copy=False)
        return evaluate(self.features, Columns(rows, self.learnt), None)

    def column_report(self) -> pd.DataFrame:
        """Each column's role, the rows that its gaps cost, and a remark."""
        rows = [(name, each.role, each.rows_lost, each.note) for name, each in self.columns.items()]
        return pd.DataFrame(rows, columns=["column", "treated as", "rows lost", "note"])
