"""The answer's words when a fit is exact, or nearly so."""

import re

import numpy as np
import pandas as pd
import pytest

from conftest import FAULTS
from r2rmse import compare


def doubled(noise=0.0):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(50, 2)), columns=["a", "b"])
    return table.assign(y=2 * table.a + noise * rng.normal(size=50))


def one_line(text):
    return " ".join(str(text).split())


@pytest.mark.parametrize("formulas", [None, ["a", "a + b", "b"]])
@pytest.mark.parametrize("table", [pd.read_csv(FAULTS / "exact-fit.csv"), doubled()], ids=["file", "doubled"])
def test_an_exact_fit_is_called_exact_and_its_rounding_is_no_error(table, formulas):
    result = compare(table, "y", formulas)
    summary = one_line(result)
    assert "It predicts every held-out row exactly" in summary and "% below" not in summary
    errors = summary + one_line(result.about_formulas)
    assert not re.search(r"\de−\d", errors)


def test_a_nearly_exact_fit_keeps_its_error():
    summary = one_line(compare(doubled(noise=1e-5), "y", ["a"]))
    (error,) = re.findall(r"Expect an error \(RMSE\) of ([\d.]+) on a new row: over 99.9% below", summary)
    assert float(error) == pytest.approx(1e-5, rel=0.3)
