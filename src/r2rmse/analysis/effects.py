"""What a model makes of each column: coefficients in the columns' own units, and curves."""

import numpy as np
import pandas as pd

from r2rmse.analysis.recommendation import Recommendation, Task
from r2rmse.data import privacy
from r2rmse.data.columns import as_factor
from r2rmse.kernels.arrays import Array, spaced
from r2rmse.models import scales
from r2rmse.stats.coefficients import with_errors
from r2rmse.threads import one_thread

INTERCEPT = "(intercept)"
#: An effect is averaged over at most so many rows.
SAMPLE_ROWS = 200
CURVE_POINTS = 40
COLUMNS = ["term", "column", "level", "is_baseline", "estimate", "se", "low", "high", "chosen"]


def clusters_of(task: Task) -> Array | None:
    """The groups or stretches of time within which errors go together, if there are any."""
    return None if task.split.is_shuffled else task.split.scheme.clusters


def _with_baselines(task: Task, table: pd.DataFrame) -> pd.DataFrame:
    """From a table by feature to one that also has each factor's first level, whose effect is zero."""
    features, rows, done = task.prepared.recipe.features, [], set()
    for name, values in zip(table.index, table.to_dict("records")):
        if name not in features:
            rows.append({"term": name, "is_baseline": False, **values})
            continue
        feature = features[name]
        is_single = len(feature.parts) == 1
        column, level = feature.parts[0] if is_single else (feature.predictor, None)
        is_of_factor = is_single and feature.lookups[0].kind == "level" and feature.predictor != name
        if is_of_factor and column not in done:
            done.add(column)
            first = as_factor(task.prepared.rows[column]).dropna().cat.remove_unused_categories().cat.categories[0]
            rows.append(
                {"term": f"{column}.{first}", "column": column, "level": first, "is_baseline": True, "estimate": 0.0}
            )
        rows.append({"term": name, "column": column, "level": level, "is_baseline": False, **values})
    return pd.DataFrame(rows, columns=COLUMNS)


def of_formula(task: Task, features: list[str], scale: str, was_searched: bool) -> pd.DataFrame:
    """A formula's coefficients, on its scale. After a search, errors and intervals would mislead, and are NaN."""
    design = task.prepared.design
    y = scales.onto(scale, design[task.prepared.recipe.target].to_numpy())
    table = with_errors(np.vstack([design[features].to_numpy().T, y]), clusters_of(task))
    table.index = pd.Index([INTERCEPT, *features])
    return _with_baselines(task, table[["estimate"]] if was_searched else table)


def _mean_prediction(recommendation: Recommendation, x: Array, settings: dict[int, float]) -> float:
    """Over some rows, with the same value of some features in all of them."""
    changed = x.copy()
    for feature, value in settings.items():
        changed[feature] = value
    return float(recommendation.model.predictor.predict(changed).mean())


@one_thread()
def of_blend(task: Task, recommendation: Recommendation) -> pd.DataFrame:
    """Average effects, which for a straight model are its coefficients.

    A level's is the rise in the mean prediction from the baseline. A number's is the rise for each unit, from its
    10th to its 90th percentile.
    """
    recipe, x = task.prepared.recipe, task.design.values[:-1]
    sample = x[:, spaced(np.arange(task.design.n), SAMPLE_ROWS)]
    places = recipe.places
    estimates = {}
    for names in recipe.groups.values():
        dummies = {places[name]: 0.0 for name in names if recipe.features[name].is_dummy}
        at_baseline = _mean_prediction(recommendation, sample, dummies)
        for name in names:
            place = places[name]
            if place in dummies:
                estimates[name] = _mean_prediction(recommendation, sample, dummies | {place: 1}) - at_baseline
                continue
            low, high = np.quantile(x[place], [0.1, 0.9])
            if low == high:
                low, high = x[place].min(), x[place].max()
            ends = [_mean_prediction(recommendation, sample, dummies | {place: end}) for end in (low, high)]
            estimates[name] = (ends[1] - ends[0]) / (high - low) if high > low else np.nan
    return _with_baselines(task, pd.DataFrame({"estimate": estimates, "chosen": recommendation.chosen}))


def numbers_with_curves(task: Task, recommendation: Recommendation) -> list[str]:
    """The model's numeric columns with more than two values, and rows enough for two points."""
    rows = task.prepared.rows
    model = recommendation.model
    lookups = [lookup for feature in model.recipe.features.values() for lookup in feature.lookups]
    as_factors = {name for lookup in lookups if lookup.is_of_factor for name in lookup.columns}
    numbers = [name for name in model.seen.numbers if name not in as_factors and rows[name].nunique() > 2]
    return [name for name in numbers if rows[name].count() >= 2 * privacy.FEWEST_SHOWN]


def curve(task: Task, recommendation: Recommendation, column: str) -> pd.DataFrame:
    """The mean prediction when every row is given each ``value`` of one number: its partial dependence.

    The values are the means of bands of rows, so that none is a single row's.
    """
    rows = task.prepared.rows
    known = rows[[column]].dropna()
    points = np.unique(privacy.averaged(known, column, len(known) // CURVE_POINTS))
    sample = spaced(np.arange(len(rows)), SAMPLE_ROWS // 2)
    changed = rows.iloc[np.tile(sample, len(points))].reset_index(drop=True)
    changed[column] = np.repeat(points, len(sample))
    predictions = recommendation.model.on_known_rows(changed).reshape(len(points), -1)
    values = pd.to_datetime(points, unit="D") if recommendation.model.seen.numbers[column].is_date else points
    return pd.DataFrame({"value": values, "prediction": predictions.mean(axis=1)})
