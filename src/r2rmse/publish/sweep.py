"""`r2rmse sweep`: the showdown at every point of a grid of parameters."""

import math
from collections.abc import Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from r2rmse import limits
from r2rmse.analysis.checks import checked, with_possible_folds
from r2rmse.analysis.showdown import showdown
from r2rmse.analysis.study import Study
from r2rmse.console import bar
from r2rmse.data.requested import read
from r2rmse.errors import OUT_OF_MEMORY, InputError, RunError, naming_flags, require_known
from r2rmse.parameters import Parameters
from r2rmse.publish.folders import staged
from r2rmse.publish.privacy import tell_the_author
from r2rmse.publish.workers import DIED, as_finished
from r2rmse.report.export import to_csv
from r2rmse.report.words import Words
from r2rmse.stats.inference import judge

VARIABLE = ("seed", "folds", "repeats", "train_share", "margin")
COLUMNS = ["adj_r2_pick", "rmse_pick", "adj_r2_pick_test_rmse", "rmse_pick_test_rmse", "difference", "low", "high"]
COLUMNS += ["winner", "verdict", "tie_rule", "error"]


def grid(parameters: Parameters, specifications: Sequence[str]) -> tuple[list[str], list[Parameters]]:
    """The varied names, and every combination of their values.

    >>> names, points = grid(Parameters(), ["seed=1,2", "train-share=0.5"])
    >>> names, [point.seed for point in points]
    (['seed', 'train_share'], [1, 2])
    """
    axes: dict[str, list[str]] = {}
    for each in specifications:
        name, _, values = each.partition("=")
        name = name.strip().replace("-", "_")
        require_known("parameter to vary", [name], VARIABLE)
        if name in axes or not values.strip():
            raise InputError(f"Give --vary {name}=V1,V2,... once, with at least one value.")
        axes[name] = list(dict.fromkeys(value.strip() for value in values.split(",")))
    limits.require_within(math.prod(map(len, axes.values())), limits.SWEEP_POINTS, "points", "Vary fewer values.")
    return list(axes), [parameters.changed(**dict(zip(axes, values))) for values in product(*axes.values())]


def _target_scale(study: Study) -> float:
    """How many of the file's units one of the study's is: one, unless the target is of extreme size."""
    return 10.0 ** study.powers.get(study.target, 0)


def run_point(table: pd.DataFrame, parameters: Parameters) -> dict[str, Any]:
    """One row of the result. A failure becomes that row's ``error``."""
    try:
        with naming_flags():  # a worker does not know that it serves a command
            study = checked(Study(parameters, table, standardize=False))
            result = showdown(study)
    except InputError as error:
        return {"error": str(error)}
    except Exception as error:
        return {"error": OUT_OF_MEMORY if isinstance(error, MemoryError) else repr(error)}
    scale = _target_scale(study)
    gap, rmse = result.difference.times(scale), result.rmse * scale
    picks = [Words(study).describe(study.formulas[model_id - 1], most=limits.FEATURES) for model_id in result.model_ids]
    winner = "neither" if not gap.excludes_zero else "RMSE pick" if gap.estimate > 0 else "Adjusted R² pick"
    values = [
        *picks,
        *rmse,
        gap.estimate,
        gap.low,
        gap.high,
        winner,
        judge(gap, parameters.margin * rmse.min()),
        result.tie_rule,
    ]
    return dict(zip(COLUMNS, values))


def run_points(
    table: pd.DataFrame, points: Sequence[Parameters], jobs: int | None = None, scheduler: str | None = None
) -> list[dict[str, Any]]:
    """Every point's row, in order."""
    finished = as_finished(run_point, table, points, jobs, scheduler)
    rows = {}
    with bar("Sweep", len(points)) as shown, closing(finished):
        for number, row in finished:
            rows[number] = row or {"error": DIED}
            shown.update()
    return [rows[number] for number in range(len(points))]


def _draw(results: pd.DataFrame, names: list[str], unit: str, scale: float, path: Path) -> None:
    import plotnine as p9

    from r2rmse.report import figures
    from r2rmse.report.text import shorten

    if not figures.font_draws(unit):  # a PNG would show boxes
        unit = "units of the target"
    labels = [", ".join(f"{name} {row[name]}" for name in names) for row in results.to_dict("records")]
    shown = results.assign(point=range(len(results))).dropna(subset="difference")
    shown[["difference", "low", "high"]] /= scale
    shown["finalists"] = shown.tie_rule.map({False: "each metric's leader", True: "same leader: tie rule"})
    labelled = range(0, len(results), math.ceil(len(results) / 40))
    colours = {"Adjusted R² pick": figures.BLUE, "RMSE pick": figures.ORANGE, "neither": figures.GREY}
    plot = (
        p9.ggplot(shown, p9.aes("difference", "point", color="winner"))
        + p9.geom_vline(xintercept=0)
        + p9.geom_segment(p9.aes(x="low", xend="high", yend="point"))
        + p9.geom_point(p9.aes(shape="finalists"), size=2.5)
        + p9.scale_y_reverse(breaks=list(labelled), labels=[labels[i] for i in labelled])
        + p9.scale_x_continuous(labels=figures.ticks)
        + p9.scale_color_manual(colours)
        + p9.scale_shape_manual({"each metric's leader": "o", "same leader: tie rule": "x"})
        + p9.labs(
            x=f"Test RMSE, adjusted R² pick minus RMSE pick\n({shorten(unit)}; 95% interval)",
            y="",
            color="Clearly better",
            shape="Finalists",
        )
    )
    path.write_bytes(figures.png(plot, height=2.3 + 0.22 * len(labelled), legend_box="vertical"))


def sweep(
    parameters: Parameters,
    specifications: Sequence[str],
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Path]:
    """Write sweep.csv and sweep.png. If some points fail, the others are written before the error is raised."""
    grid(parameters, specifications)  # a bad grid is refused before the table is read
    study = with_possible_folds(Study(parameters, read(parameters)))
    # Workers get only the columns in use, already typed, and need no access to the file.
    prepared = study.as_read
    table, predictors = prepared.table.assign(**study.split.stand_in(prepared)), prepared.recipe.predictors
    settled = study.parameters.changed(
        columns=predictors,
        include=predictors,
        exclude=[],
        categorical=[],
        group_by=[],
        formula=prepared.spelt_out,
        **study.split.settings,
    )
    names, points = grid(settled, specifications)
    with staged(out, "sweep", ["sweep.csv", "sweep.png"]) as stage:
        tell_the_author(study)
        rows = run_points(table, points, jobs, scheduler)
        settings = pd.DataFrame([{name: getattr(point, name) for name in names} for point in points])
        results = settings.join(pd.DataFrame(rows, columns=COLUMNS))
        failures = results.error.dropna()
        if len(failures) == len(results):
            raise InputError(f"Every point failed. The first: {failures.iloc[0]}")
        (stage / "sweep.csv").write_text(to_csv(results), encoding="utf-8")
        _draw(results, names, Words(study).unit, _target_scale(study), stage / "sweep.png")
    if len(failures):
        raise RunError(
            f"{len(failures)} of {len(results)} points failed; the others are in {out / 'sweep.csv'}. "
            f"The first: {failures.iloc[0]}"
        )
    return [out / "sweep.csv", out / "sweep.png"]
