"""From a design and lists of names to the arrays that the kernels work on."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from r2rmse.errors import InputError, require_known
from r2rmse.kernels.arrays import Array, padded

#: Up to so many cells, one copy of all the columns is quicker than asking pandas for each.
FEW_CELLS = 2**18


def columns(design: pd.DataFrame, names: Sequence[str]) -> Iterator[Array]:
    """The named columns as finite floats, for reading only: those of a long design may share its memory."""
    positions = {name: i for i, name in enumerate(design.columns.tolist())}
    require_known("design column", names, positions)
    if len(positions) < design.shape[1]:
        raise InputError("The design has two columns of one name. Rename one.")
    wanted, dtypes = [positions[name] for name in names], design.dtypes.tolist()
    for name in names:
        if dtypes[positions[name]].kind not in "fiub":
            raise InputError(f"Column {name!r} is not numeric. Pass the table through r2rmse.encode first.")
    found: Iterable[Array]
    if len(design) * len(names) <= FEW_CELLS:
        found = design.take(wanted, axis=1).to_numpy(float).T
    else:
        found = (design[name].to_numpy(float) for name in names)
    for name, values in zip(names, found):
        if not np.isfinite(values).all():
            raise InputError(f"Column {name!r} has missing or infinite values. Drop those rows first.")
        yield np.ascontiguousarray(values)


def matrix(design: pd.DataFrame, names: Sequence[str]) -> Array:
    """A copy of the named columns as finite floats, one column of the design per *row* of the result."""
    values = np.empty((len(names), len(design)))
    for number, column in enumerate(columns(design, names)):
        values[number] = column
    return values


def number_terms(target: str, formulas: Iterable[Sequence[str]]) -> tuple[Array, list[str]]:
    """The padded formulas, and the names that their numbers stand for."""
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
    return padded(numbered), list(positions)


def extract(design: pd.DataFrame, target: str, formulas: Iterable[Sequence[str]]) -> tuple[Array, Array, list[str]]:
    """The columns that the formulas use with the target last, the padded formulas, and the names."""
    numbered, names = number_terms(target, formulas)
    return matrix(design, [*names, target]), numbered, names
