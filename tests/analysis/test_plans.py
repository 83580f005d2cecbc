import numpy as np
import pandas as pd
import pytest

from r2rmse.analysis import plans
from r2rmse.notebook import open_study


@pytest.mark.parametrize("seed", range(5))
def test_scarce_rows_hold_some_of_a_rare_target_and_a_rare_feature(tmp_path, seed):
    row = np.arange(20_000)
    table = pd.DataFrame({"x": np.where(row % 1000 == 1, row, 0), "y": np.where(row % 1000 == 2, row, 0)})
    table.to_csv(tmp_path / "rare.csv", index=False)
    study = open_study({"data": tmp_path / "rare.csv", "target": "y", "split": "rows", "seed": seed}, standardize=False)
    sample = plans.scarce_rows(study)
    assert len(sample) == plans.SCARCE_ROWS and sample.index.is_unique and (sample.nunique() > 1).all()
    assert sample.equals(study.train.loc[sample.index])


def test_ample_test_rows_are_all_of_them_or_an_even_sample(monkeypatch):
    study = open_study({}, standardize=False)
    pd.testing.assert_frame_equal(plans.ample_test_rows(study), study.test)
    monkeypatch.setattr(plans, "AMPLE_ROWS", 2)
    pd.testing.assert_frame_equal(plans.ample_test_rows(study), study.test.iloc[[0, -1]])
