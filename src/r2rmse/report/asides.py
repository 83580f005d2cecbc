"""What changes in a chapter when rows are not shuffled."""

from r2rmse.analysis.splitting import Split
from r2rmse.report.prose import say
from r2rmse.report.text import plain

ROWS_AS_CASES = "Adjusted R² counts every row as a separate case, and this split does not."


def aside(split: Split, groups: str, time: str) -> None:
    """Say how a chapter's method changes with the split. For shuffled rows it does not, and nothing is shown."""
    text = time if split.kind == "time" else groups
    if text and not split.is_shuffled:
        heading = "With copies of a row as one group" if split.copies else f"Split by {plain(split.column)}"
        say(f"> **{heading}.** {' '.join(text.split())}")
