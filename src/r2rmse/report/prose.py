"""Computed sentences and tables for notebooks."""

from collections.abc import Mapping
from inspect import cleandoc

import numpy as np
import pandas as pd
from IPython.display import display
from numpy.typing import ArrayLike

from r2rmse.kernels.arrays import slices
from r2rmse.report.text import decimals, fixed, is_extreme, number, percent, printable

PIECE = 2**13  #: in rows


def say(markdown: str, **metadata: object) -> None:
    """Show Markdown. Pass any text that came from the data through ``plain`` first."""
    display({"text/markdown": cleandoc(markdown)}, raw=True, metadata={"r2rmse": metadata} if metadata else {})


def _in_pieces(ours: ArrayLike, theirs: ArrayLike) -> list[tuple[ArrayLike, ArrayLike]]:
    """Two long tables, some rows at a time. To compare them whole would take six more of their size."""
    if isinstance(ours, pd.DataFrame) and isinstance(theirs, pd.DataFrame) and len(ours) == len(theirs) > PIECE:
        return [(ours.iloc[rows], theirs.iloc[rows]) for rows in slices(len(ours), PIECE)]
    return [(ours, theirs)]


def agree(ours: ArrayLike, theirs: ArrayLike) -> None:
    """Stop unless two computations agree to seven digits. Their raw difference is rounding, and is not shown."""
    for one, other in _in_pieces(ours, theirs):
        np.testing.assert_allclose(np.asarray(one, float), np.asarray(other, float), rtol=1e-7, atol=1e-9)
    say("✓ The two computations agree.")


def _formatted(column: pd.Series, style: int | str | None) -> list[str]:
    if column.dtype.kind not in "fiu":
        return ["–" if pd.isna(cell) else printable(cell) for cell in column.astype(object)]
    values = column.astype(float)
    if style is None:
        largest = values[np.isfinite(values)].abs().max()
        if is_extreme(largest):
            return ["–" if np.isnan(x) else number(x) for x in values]
        style = 0 if (values.dropna() % 1 == 0).all() else decimals(max(largest, 1e-6), 3 if largest < 1 else 4)
    return ["–" if np.isnan(x) else percent(x) if isinstance(style, str) else fixed(x, style) for x in values]


def table(frame: pd.DataFrame, places: Mapping[str, int | str] | int | None = None, index: bool = False) -> None:
    """Show every cell of a small table, so that nbval checks every cell.

    ``places`` gives decimal places, for all columns or by name; ``"%"`` shows a share as a percentage.
    """
    frame = frame.reset_index(allow_duplicates=True) if index else frame
    styles = places if isinstance(places, Mapping) else dict.fromkeys(frame.select_dtypes(float).columns, places)
    cells = pd.DataFrame([_formatted(column, styles.get(name)) for name, column in frame.items()]).T
    cells.columns = [printable(name) for name in frame.columns]
    words = [f"words-{i}" for i, dtype in enumerate(frame.dtypes, 1) if dtype.kind not in "fiu"]
    with pd.option_context("display.max_colwidth", None):
        html = cells.to_html(index=False, border=0, classes=["tex2jax_ignore", "mathjax_ignore", *words])
        display({"text/html": html, "text/plain": cells.to_string(index=False)}, raw=True)
