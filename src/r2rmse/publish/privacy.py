"""Keep out of published notebooks what the run knows of a user's file, but a reader should not."""

import sys
from typing import TYPE_CHECKING

from r2rmse.analysis.study import Study
from r2rmse.analysis.subgroups import subgroup_columns
from r2rmse.data.columns import resolve
from r2rmse.data.privacy import FEWEST_SHOWN
from r2rmse.errors import InputError
from r2rmse.parameters import Parameters
from r2rmse.report.remarks import remarks_on, split_of, warnings_on
from r2rmse.report.splits import alternatives
from r2rmse.report.text import printable
from r2rmse.report.words import Words

if TYPE_CHECKING:  # a sweep's workers need not wait for it
    from nbformat import NotebookNode


def publishable(study: Study) -> Parameters:
    """Parameters that give the same study, but name only the columns in use."""
    parameters, prepared = study.parameters, study.prepared
    if not parameters.file:
        return parameters
    if rare := prepared.named_levels & Words(study).rare_levels.keys():
        column, level = min(rare)
        raise InputError(
            f"A formula names the level {level!r} of {column!r}, which has fewer than {FEWEST_SHOWN} rows and "
            f"so may not appear in a notebook. Write its dummy as {column}.{level} instead."
        )
    in_use = [*prepared.table.columns, *subgroup_columns(study), study.split.column]
    return parameters.changed(
        columns=list(prepared.table.columns.drop(study.target)),
        exclude=[],
        include=[name for name in resolve(parameters.include, study.source.columns) if name in in_use],
        categorical=[name for name in resolve(parameters.categorical, study.source.columns) if name in in_use],
        formula=prepared.spelt_out,
        **study.split.settings,
    )


def tell_the_author(study: Study) -> None:
    """Print the split, the remarks that the pages leave out, and the warnings."""
    split = f"{split_of(study, on_a_page=False)} {alternatives(study.split)}"
    if study.parameters.folds == study.train_scheme.most_folds and study.split.column:
        split += f" The training set allows only {study.parameters.folds} folds."
    for line in [split, *remarks_on(study), *(f"Warning: {each}" for each in warnings_on(study))]:
        print(printable(line), file=sys.stderr)


def drop_figure_data(notebook: NotebookNode) -> None:
    """A figure's text form is there for nbval, and gives the exact extremes of its data."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if any(kind.startswith("image/") for kind in output.get("data", {})):
                output.data["text/plain"] = "Figure"
