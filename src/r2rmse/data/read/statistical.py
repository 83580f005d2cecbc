"""SAS, Stata and SPSS files."""

from pathlib import Path

import pandas as pd

from r2rmse.errors import listing

STATISTICAL = {".xpt": "read_xport", ".sas7bdat": "read_sas7bdat", ".dta": "read_dta", ".sav": "read_sav"}


def read_statistical(path: Path) -> pd.DataFrame:
    """SAS, Stata or SPSS. A column whose values are all labelled is a factor, in the order of its codes."""
    import pyreadstat

    table, about = getattr(pyreadstat, STATISTICAL[path.suffix.lower()])(path)
    notes = []
    for name, labels in about.variable_value_labels.items():
        labelled = table[name].dropna().isin(labels)
        if labelled.all():
            levels = dict.fromkeys(label for _, label in sorted(labels.items()))
            table[name] = pd.Categorical(table[name].map(labels), list(levels))
        elif labelled.any():
            shown = listing(f"{code} = {label}" for code, label in labels.items())
            notes.append(f"{name!r} is read as numbers, though some are labelled ({shown}); see --missing.")
    table.attrs["notes"] = notes
    return table
