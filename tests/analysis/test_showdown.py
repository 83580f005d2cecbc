import numpy as np
import pandas as pd

from r2rmse.analysis.showdown import finalists, top_formulas


def test_top_lists_and_the_tie_rule():
    scores = pd.DataFrame({"model_id": [1, 1, 2, 3], "adj_r2": [0.5, 0.6, 0.4, np.nan], "rmse": [3, 2, 1, 4]})
    assert top_formulas(scores, "adj_r2").model_id.tolist() == [1, 2]
    assert finalists(scores) == (1, 2)
    assert finalists(scores.assign(rmse=[1, 2, 3, 4])) == (2, 1)
    assert finalists(scores[:2]) == (1, 1)
