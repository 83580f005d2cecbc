"""What a reader should know of how a study's table was treated."""

from contextlib import suppress

from r2rmse.analysis import shuffling
from r2rmse.analysis.study import Study
from r2rmse.data.columns import UNUSED
from r2rmse.data.suspects import warnings_about
from r2rmse.errors import InputError, listing
from r2rmse.report import splits
from r2rmse.report.text import count


def split_of(study: Study, on_a_page: bool = True) -> str:
    """Which split a study uses, what its errors mean, and what shuffling would claim."""
    said = [splits.which(study.split, on_a_page), splits.meaning(study.split)]
    if not study.split.is_shuffled:
        with suppress(InputError):  # a sweep's own parameters need not work, since its points replace them
            shuffled = shuffling.in_study(study)
            repeats = count(min(study.parameters.repeats, shuffling.REPEATS), "repeat")
            name = f"In the target's units and over {repeats}, formula {shuffled.formula + 1} of chapter 3"
            said.append(splits.beside(shuffled, study.split, name))
        said.append(splits.INDEPENDENCE)
    return " ".join(said)


def remarks_on(study: Study) -> list[str]:
    """What was done to the table. Once ``columns`` lists what to use, the rest of the file goes unnamed."""
    left_out = {name: each.note for name, each in study.recipe.columns.items() if each.role == "ignored"}
    splitter = left_out.pop(study.split.column or "", None)
    if study.parameters.columns:
        said = [f"The run leaves out {count(len(left_out), 'other column')}."] if left_out else []
    else:
        reasons = [f"{name!r} is left out: {note}." for name, note in left_out.items() if note != UNUSED]
        said = [*study.prepared.notes, *reasons]
    if splitter:
        said.append(f"{study.split.column!r} splits the rows, and is no predictor.")
    if filled := study.recipe.filled:
        said.append(f"Gaps are filled in {listing(filled)}: {sum(filled.values()):,} in the rows in use.")
    return said + [f"{name!r} is counted in units of 1e{power}." for name, power in study.powers.items()]


def warnings_on(study: Study) -> list[str]:
    """What would make every result worthless."""
    return warnings_about(study.as_read.rows, study.target)
