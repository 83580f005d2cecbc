"""A recipe as plain JSON values, and back. An expression is stored as text, and must pass the allow-list again."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from r2rmse.data.columns import Column
from r2rmse.data.features import Feature, Learnt, Lookup
from r2rmse.data.formulas import Names, Variable
from r2rmse.data.formulas.expressions import checked
from r2rmse.data.formulas.syntax import read
from r2rmse.data.formulas.variables import variable_for
from r2rmse.data.recipe import Recipe


def _plain(value: Any) -> Any:
    """What a function learnt, in values that JSON has. Keys may be numbers, so a mapping becomes pairs."""
    if isinstance(value, dict):
        return {"pairs": [[key, _plain(each)] for key, each in value.items()]}
    if isinstance(value, np.ndarray):
        return {"array": value.tolist()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}
    return value.item() if isinstance(value, np.generic) else value


def _learnt(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return {key: _learnt(each) for key, each in value["pairs"]}
    return np.array(value["array"], float) if "array" in value else float(value["number"])


def _lookup_to_plain(lookup: Lookup) -> dict[str, Any]:
    of = lookup.of.spelling if isinstance(lookup.of, Variable) else lookup.of
    return {"kind": lookup.kind, "of": of, "position": lookup.position, "shiftable": lookup.shiftable}


def recipe_to_plain(recipe: Recipe) -> dict[str, Any]:
    """All that ``apply`` needs."""
    features = [
        {
            "name": name,
            "predictor": feature.predictor,
            "parts": feature.parts,
            "is_flag": feature.is_flag,
            "lookups": [_lookup_to_plain(lookup) for lookup in feature.lookups],
        }
        for name, feature in recipe.features.items()
    ]
    return {
        "target": recipe.target,
        "columns": [{"name": name, **asdict(column)} for name, column in recipe.columns.items()],
        "categories": {
            name: {"levels": [str(level) for level in dtype.categories], "ordered": bool(dtype.ordered)}
            for name, dtype in recipe.categories.items()
        },
        "features": features,
        "fills": recipe.learnt.fills,
        "levels": recipe.learnt.levels,
        "expressions": [
            {"text": variable.spelling, "shiftable": shiftable, "learnt": [_plain(state) for state in states]}
            for (variable, shiftable), states in recipe.learnt.states.items()
        ],
    }


def _names(columns: dict[str, Column], categories: dict[str, pd.CategoricalDtype], fills: dict[str, Any]) -> Names:
    """What names meant in training. One empty row stands for the table, and gives a category its level for gaps."""
    table = pd.DataFrame({name: pd.Series([np.nan], dtype=categories.get(name, float)) for name in columns})
    return Names(table, categories, keeps_gaps=bool(fills))


def recipe_from_plain(stored: dict[str, Any]) -> Recipe:
    """The recipe that ``recipe_to_plain`` was given."""
    columns = {
        each["name"]: Column(each["role"], each["note"], each["gaps"], each["filled"]) for each in stored["columns"]
    }
    categories = {
        name: pd.CategoricalDtype(pd.Index(each["levels"], dtype="str"), each["ordered"])
        for name, each in stored["categories"].items()
    }
    names = _names(columns, categories, stored["fills"])
    variables = {each["text"]: variable_for(checked(read(each["text"]), names)) for each in stored["expressions"]}
    states = {
        (variables[each["text"]], each["shiftable"]): [_learnt(state) for state in each["learnt"]]
        for each in stored["expressions"]
    }

    def lookup(each: dict[str, Any]) -> Lookup:
        of = variables[each["of"]] if each["kind"].startswith("expression") else each["of"]
        return Lookup(each["kind"], of, each["position"], each["shiftable"])

    features = {}
    for each in stored["features"]:
        parts = tuple((column, level) for column, level in each["parts"])
        features[each["name"]] = Feature(each["predictor"], parts, tuple(map(lookup, each["lookups"])), each["is_flag"])
    learnt = Learnt(stored["fills"], stored["levels"], states)
    return Recipe(stored["target"], columns, features, [], categories, learnt)
