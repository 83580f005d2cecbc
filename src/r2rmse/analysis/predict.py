"""Predict the rows of a file with a saved model."""

import pandas as pd

from r2rmse.data.columns import resolve
from r2rmse.data.read.options import Options, checked_delimiter, checked_encoding, copy_name
from r2rmse.data.sources import load_with
from r2rmse.errors import InputError, listing, option
from r2rmse.models.model import Model, require_level
from r2rmse.parameters import Parameters


def predict_file(
    model: Model, parameters: Parameters, interval: float | None, keep: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The columns to ``keep`` as they are written, then the predictions; and any remarks."""
    require_level(interval)
    options = Options(
        missing=[*model.missing, *parameters.missing],
        decimal=parameters.decimal or model.decimal,
        categorical=list(model.seen.levels),
        encoding=checked_encoding(parameters.encoding),
        sheet=parameters.sheet,
        delimiter=checked_delimiter(parameters.delimiter),
        expected=model.columns,
        copies=keep,
    )
    table = load_with(parameters.data, options).reset_index(drop=True)
    kept = {name: table[copy_name(name)] for name in resolve(keep, table.columns)}
    predictions, remarks = model.predict_tidy(table, interval)
    if clash := set(kept) & set(predictions):
        raise InputError(
            f"The output has its own {listing(sorted(clash))}. Rename it, or drop it from {option('keep')}."
        )
    return pd.DataFrame({**kept, **predictions}, copy=False), remarks
