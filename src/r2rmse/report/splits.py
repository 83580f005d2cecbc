"""Which split was used, why, what the error then means, and how to choose another."""

from r2rmse.analysis.shuffling import Shuffled
from r2rmse.analysis.splitting import Split
from r2rmse.errors import listing, option
from r2rmse.report.text import count, fixed, number

INDEPENDENCE = (
    "Adjusted R², AIC, BIC, Cp and leave-one-out assume independent rows, which these are not. Only "
    "cross-validation respects the split."
)
SHORT_HISTORY = (
    "Forward in time, the first folds learn from few rows, which can favour too small a model; and one history is too "
    "little to rank the rules."
)


def which(split: Split, on_a_page: bool = False) -> str:
    """The split, and the reason for it. A build hands its choice to the notebooks, so a page cannot say who chose."""
    asked = "" if on_a_page else ", as was asked"
    if split.copies:
        return (
            f"Rows are shuffled, but {count(split.copies, 'row is an exact copy', 'rows are exact copies')} of an "
            "earlier one on the columns in use, and copies stay together."
        )
    if split.kind == "rows":
        reason = ", since no column shows that they depend on each other" if split.is_automatic else asked
        return f"Rows are shuffled{reason}."
    if split.kind == "groups":
        said, alike = f"Rows are split by the {count(split.units, 'group')} of {split.column!r}", "within a group"
    else:
        said, alike = f"Rows are split forward in time by {split.column!r}", "that are close in time"
    if split.correlation is None:
        return f"{said}{asked}."
    return f"{said}, since residuals {alike} are alike (correlation {fixed(split.correlation, 2)})."


def meaning(split: Split) -> str:
    """What a holdout error estimates."""
    if split.kind == "groups":
        return f"Each holdout error is that on a {split.column!r} not seen before."
    if split.kind == "time":
        return "Each holdout error, the baseline's too, is that of predicting later rows from earlier ones."
    return "Each holdout error is that on a row not seen before, drawn as these were."


def alternatives(split: Split) -> str:
    """How to choose another split."""
    if split.untested:
        return (
            f"But {listing(split.untested, 3)} could not be tested, being a named predictor, unreadable as dates, "
            f"or often blank. If rows share a subject or run in time, name that column with {option('split_by')}."
        )
    if split.column is None:
        return f"If rows share a subject or run in time, name that column with {option('split_by')}."
    return f"To go by another column give {option('split_by')}, and to shuffle give {option('split', 'rows')}."


def beside(shuffled: Shuffled, split: Split, name: str) -> str:
    """The error under this split, and what shuffling would claim, of the formula that ``name`` introduces."""
    honest, claimed = number(shuffled.honest, 4), number(shuffled.shuffled, 4)
    said = f"{name} has an RMSE of {honest}; on shuffled rows it would claim {claimed}"
    if shuffled.with_groups is None:
        return f"{said}."
    return f"{said}, or {number(shuffled.with_groups, 4)} with {split.column!r} as a category."
