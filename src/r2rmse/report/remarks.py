"""What a reader should know of how a study's table was treated."""

from r2rmse.analysis.study import Study
from r2rmse.data.columns import UNUSED
from r2rmse.data.suspects import warnings_about
from r2rmse.report.text import count


def remarks_on(study: Study) -> list[str]:
    """What was done to the table. Once ``columns`` lists what to use, the rest of the file goes unnamed."""
    left_out = {name: each.note for name, each in study.recipe.columns.items() if each.role == "ignored"}
    if study.parameters.columns:
        said = [f"The run leaves out {count(len(left_out), 'other column')}."] if left_out else []
    else:
        reasons = [f"{name!r} is left out: {note}." for name, note in left_out.items() if note != UNUSED]
        said = [*study.prepared.notes, *reasons]
    if copies := len(study.as_read.design) - len(study.design):
        said.append(
            f"Rows that are exact copies of an earlier one are left out ({copies:,} of them), "
            "so that no model is tested on a row that it has seen."
        )
    return said + [f"{name!r} is counted in units of 1e{power}." for name, power in study.powers.items()]


def warnings_on(study: Study) -> list[str]:
    """What would make every result worthless."""
    return warnings_about(study.as_read.rows, study.target)
