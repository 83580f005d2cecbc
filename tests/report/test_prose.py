import numpy as np
import pandas as pd
import pytest

from r2rmse.report.prose import PIECE, agree


@pytest.mark.parametrize("row", [0, PIECE, 2 * PIECE])
def test_long_tables_that_differ_in_one_cell_do_not_agree(row):
    ours = pd.DataFrame(np.ones((2 * PIECE + 1, 2)))
    theirs = ours.copy()
    agree(ours, theirs)
    theirs.iloc[row, 1] = 1.001
    with pytest.raises(AssertionError):
        agree(ours, theirs)
