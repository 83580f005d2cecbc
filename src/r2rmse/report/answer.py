"""The recommendation in sentences and small tables. The terminal, the page and the JSON all use these."""

from typing import TYPE_CHECKING

import pandas as pd

from r2rmse.errors import listing
from r2rmse.kernels.trust import TIE
from r2rmse.report.digits import part_of
from r2rmse.report.text import count, decimals, fixed, is_extreme, number, percent

if TYPE_CHECKING:
    from r2rmse.analysis.result import Result
    from r2rmse.report.comparison import Comparison

NOT_DEFINED = "–"
IMPORTANCE = "A column's importance is the rise in holdout error when the model is refitted without it."
NOTHING_STANDS_OUT = "The errors show no curvature, no unequal spread, and no row that moves the fit."
ONLY_LEAST_SQUARES = (
    "Adjusted R² can judge only plain least squares on the target's own scale. Holdout RMSE can judge any model."
)


def units(result: Result) -> str:
    """What errors are counted in."""
    return result.unit or f"the units of {result.target}"


def is_rounding(result: Result, value: float) -> bool:
    """Whether an error is only what the arithmetic leaves of an exact fit."""
    return value <= TIE * result.recommendation.baseline


def written_error(result: Result, value: float) -> str:
    """An error to four digits. That of an exact fit is 0."""
    return "0" if is_rounding(result, value) else number(value, 4)


def error(result: Result, value: float) -> str:
    """An error with its unit, if that is known."""
    return f"{written_error(result, value)} {result.unit or ''}".strip()


def typical_error(result: Result, value: float) -> float:
    """The error that sets a table's decimal places: ``value``, or the mean's if that is only rounding."""
    return result.recommendation.baseline if is_rounding(result, value) else value


def errors(values: pd.Series, typical: float) -> list[str]:
    """Errors for a table, all to the same decimal place."""
    written = [number(x, 4) if is_extreme(typical) else fixed(x, decimals(typical, 4)) for x in values]
    return [NOT_DEFINED if pd.isna(value) else text for value, text in zip(values, written)]


def _beside_model(result: Result, value: float) -> str:
    """Another error, and how it compares with the model's."""
    ours = result.model.cv_rmse
    if is_rounding(result, ours):
        return written_error(result, value)
    excess = value / ours - 1
    how = "the same" if abs(excess) < 0.0005 else f"{percent(abs(excess), 1)} {'more' if excess > 0 else 'less'}"
    return f"{written_error(result, value)} ({how})"


def _named(family: str, scale: str) -> str:
    name = "a fit with curves" if family == "curves" else f"the {family}".replace("the ridge", "ridge regression")
    return name if scale == "own" else f"{name} on the {scale} scale"


def what(result: Result, formula: str | None = None) -> str:
    """The model in a few words. ``formula`` may stand in for the text of a given one."""
    model = result.model
    if model.kind == "formula":
        return f"the formula '{formula or model.formula}'"
    if model.kind == "mean":
        return "the mean alone"
    members = result.families[result.families.weight > 0]
    leader = members.loc[members.weight.idxmax()]
    name = _named(leader.family, leader.scale)
    return name if len(members) == 1 else f"a blend of {len(members)} models, with most weight on {name}"


def expectation(result: Result) -> str:
    """The error to expect, and whether it beats the mean's."""
    found, split = result.recommendation, result.split
    where = {"rows": "a new row", "groups": f"a {split.column!r} not seen before", "time": "later rows"}[split.kind]
    baseline = number(found.baseline, 4)
    if found.model.columns and is_rounding(result, found.model.cv_rmse):
        return f"It predicts every held-out row exactly, where predicting the mean has an error (RMSE) of {baseline}."
    said = f"Expect an error (RMSE) of {error(result, found.model.cv_rmse)} on {where}"
    if found.row is not None and number(found.model.cv_rmse, 4) != number(result.leaderboard.cv_rmse[found.row], 4):
        said += ", allowing for the choice among formulas"
    if not found.model.columns:
        if result.method == "given":
            return f"{said}."
        return f"{said}. The blend does not beat it by the margin of {percent(result.margin, 1)}."
    if found.model.cv_rmse >= found.baseline:
        why = " It wins in most folds, but a few of its errors are very large." if found.model.kind == "blend" else ""
        return f"{said}. That is no better than predicting the mean, at {baseline}.{why}"
    if not found.gain.low > 0:
        return f"{said}. That is not clearly better than predicting the mean, at {baseline}: the gain is unsteady."
    gain = 1 - found.model.cv_rmse / found.baseline
    return f"{said}: {part_of(gain, 0 if 0.1 < gain < 0.99 else 1)} below the {baseline} of predicting the mean."


def headline(result: Result, formula: str | None = None) -> str:
    """The answer."""
    return f"To predict {result.target}, use {what(result, formula)}. {expectation(result)}"


def about_simplest(result: Result) -> str | None:
    """The words that introduce the simplest formula, unless that is the model itself."""
    simplest, model = result.recommendation.simplest, result.model
    if simplest.formula == model.formula or not (simplest.size or model.columns):
        return None
    cap = " (the cap)" if simplest.size == result.cap else ""
    margin, has = percent(result.margin, 1), f"has {count(simplest.size, 'term')}{cap} and an error of"
    if simplest.cv_rmse <= model.cv_rmse or is_rounding(result, simplest.cv_rmse):
        return f"The simplest formula that does at least as well {has} {_beside_model(result, simplest.cv_rmse)}:"
    if simplest.cv_rmse <= (1 + result.margin) * model.cv_rmse:
        return f"The simplest formula within {margin} of that {has} {_beside_model(result, simplest.cv_rmse)}:"
    return (
        f"No searched formula comes within {margin} of that. The simplest that is near their best {has} "
        f"{_beside_model(result, simplest.cv_rmse)}:"
    )


def about_adjusted_r2(result: Comparison) -> str:
    """What choosing by adjusted R² would have given."""
    row = result.picks["adj_r2"]
    if row is None:
        return f"Adjusted R² has no pick here. {ONLY_LEAST_SQUARES}"
    if row == result.recommendation.row:
        said = "Adjusted R² picks the same formula."
    else:
        pick = (
            f"#{row + 1}"
            if result.method == "given"
            else f"a formula of {count(result.leaderboard['size'][row], 'term')}"
        )
        cap = " (the cap)" if result.is_at_cap(row) else ""
        said = (
            f"Adjusted R² picks {pick}{cap}, with an error of {_beside_model(result, result.error_beside_model(row))}."
        )
    if result.method == "given" and set(result.scales) == {"own"}:
        return said
    return f"{said} {ONLY_LEAST_SQUARES}"


def families_table(result: Result) -> pd.DataFrame:
    """A row for each family, with its error on each scale."""
    families, typical = result.families, typical_error(result, result.model.cv_rmse)
    by_scale = families.pivot(index="family", columns="scale", values="cv_rmse").reindex(families.family.unique())
    table = pd.DataFrame({"family": by_scale.index, "CV RMSE": errors(by_scale["own"], typical)})
    if "log" in by_scale:
        table["fitted on log"] = errors(by_scale["log"], typical)
    if result.model.kind == "blend":
        weights = families.groupby("family", sort=False).weight.sum(min_count=1)
        table["in blend"] = [NOT_DEFINED if pd.isna(weight) else percent(weight) for weight in weights]
    return table


def about_checks(result: Result, names_row: bool = True) -> list[str]:
    """What the residuals show, with a remedy."""
    checks, is_formula, said = result.checks, result.model.kind == "formula", []
    if checks.curved:
        remedy = "Try ns(column, df=3), or give no formula." if is_formula else "The blend misses some of that."
        said.append(f"There is curvature in the errors along {listing(checks.curved, 3)}. {remedy}")
    if checks.spread:
        larger, ratio = ("high", checks.spread) if checks.spread > 1 else ("low", 1 / checks.spread)
        if len(result.model.spread.sizes) > 1:
            doubt = ", but standard errors do not" if is_formula and result.split.is_shuffled else ""
            intervals = f"Prediction intervals allow for that{doubt}."
        else:
            intervals = "There are too few rows for prediction intervals to allow for that."
        said.append(
            f"The spread is unequal: errors are {fixed(ratio, 1)} times as large for {larger} predictions. {intervals}"
        )
    if checks.row and checks.distance:
        row = f"Data row {checks.row:,}" if names_row else "One row"
        said.append(f"{row} moves the fit (Cook's distance {number(checks.distance, 2)}). Check its values.")
    if checks.worst_share:
        rows = (
            f" (data {'row' if len(checks.worst) == 1 else 'rows'} {', '.join(map(str, checks.worst))})"
            if names_row
            else ""
        )
        said.append(
            f"{percent(checks.worst_share)} of the squared error comes from {count(len(checks.worst), 'row')}{rows}, "
            "so the error to expect depends on how often such rows come."
        )
    return said


def about_coefficients(result: Result) -> str:
    """How to read the table of coefficients."""
    model = result.model
    if model.kind == "blend":
        return (
            f"Average effects on {result.target}: of each level against its factor's baseline, and of one unit of a "
            "number, between its 10th and 90th percentiles. Chosen is the share of the folds in which the subset "
            "search took the term. These rows shaped the model, so there are no standard errors or p-values."
        )
    said = "Least-squares coefficients in the columns' own units, with 95% intervals."
    if set(result.scales) != {"own"}:
        said += " Where a formula's left side is a log or a root, they are on that scale."
    if not result.split.is_shuffled:
        said += " The standard errors are cluster-robust, since the rows depend on each other."
    return f"{said} They hold for a formula that was fixed before these rows were seen."


def coefficients_table(coefficients: pd.DataFrame) -> pd.DataFrame:
    """With only the columns that say something."""

    def written(values: pd.Series, absent: str = "") -> list[str]:
        return [absent if pd.isna(value) else number(value, 4) for value in values]

    table = pd.DataFrame({"term": coefficients.term, "estimate": written(coefficients.estimate, "aliased")})
    table.loc[coefficients.is_baseline, "estimate"] = "baseline"
    for name, heading in {"se": "std. error", "low": "low", "high": "high"}.items():
        if coefficients[name].notna().any():
            table[heading] = written(coefficients[name])
    if coefficients.chosen.notna().any():
        table["chosen"] = ["" if pd.isna(share) else percent(share) for share in coefficients.chosen]
    return table


def importance_table(result: Result) -> pd.DataFrame:
    """Each column's rise in error."""
    rises, typical = result.importance, typical_error(result, result.model.cv_rmse)
    return pd.DataFrame({"column": rises.index, "rise in RMSE": errors(rises, typical)})


def about_families(result: Result) -> str:
    """How the families were scored."""
    used = result.recommendation.resamples
    said = (
        "Each family's penalty or size, and the blend's weights, are chosen inside every training fold, so these "
        f"errors allow for the choosing. All are in {units(result)}, and come from "
        f"{used.folds} folds × {count(used.repeats, 'repeat')}."
    )
    if used.folds < result.folds:
        said += f" The formulas' errors come from {result.folds} folds, and so from larger training sets."
    elif used.repeats < result.repeats:
        said += " A formula's error that is set beside them uses the same splits; the table of formulas uses more."
    return said
