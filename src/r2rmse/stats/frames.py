"""From a design and lists of names to the arrays that the kernels work on."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from r2rmse.errors import InputError, require_known
from r2rmse.kernels.arrays import Array, padded, slices


def matrix(design: pd.DataFrame, names: Sequence[str]) -> Array:
    """The named columns as finite floats, one column of the design per *row* of the result."""
    positions = {name: i for i, name in enumerate(design.columns.tolist())}
    require_known("design column", names, positions)
    if len(positions) < design.shape[1]:
        raise InputError("The design has two columns of one name. Rename one.")
    wanted, dtypes = [positions[name] for name in names], design.dtypes.tolist()
    for name in names:
        if dtypes[positions[name]].kind not in "fiub":
            raise InputError(f"Column {name!r} is not numeric. Pass the table through r2rmse.encode first.")
    values = np.empty((len(names), len(design)))
    for rows in slices(len(design), 2**14):  # pandas would otherwise make two more copies of a long table
        block = design.iloc[rows].take(wanted, axis=1).to_numpy(float).T
        values[:, rows] = block
        if not np.isfinite(block).all():
            name = names[np.isfinite(block).all(axis=1).argmin()]
            raise InputError(f"Column {name!r} has missing or infinite values. Drop those rows first.")
    return values


def extract(design: pd.DataFrame, target: str, formulas: Iterable[Sequence[str]]) -> tuple[Array, Array, list[str]]:
    """The columns that the formulas use with the target last, the padded formulas, and the names."""
    positions: dict[str, int] = {}
    numbered = []
    for formula in formulas:
        if isinstance(formula, str):
            raise InputError(f"A formula here is a list of design columns, such as [{formula!r}].")
        numbered.append([positions.setdefault(name, len(positions)) for name in formula])
    if not numbered:
        raise InputError("There are no formulas. Give at least one; [] is the mean-only model.")
    if target in positions:
        raise InputError(f"The target {target!r} cannot be one of its own predictors. Take it out.")
    return matrix(design, [*positions, target]), padded(numbered), list(positions)
