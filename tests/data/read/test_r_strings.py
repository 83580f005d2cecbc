import numpy as np
import pandas as pd
import pytest
import rdata

from conftest import FAULTS
from r2rmse import InputError, load
from r2rmse.data.read import r
from r2rmse.data.read.r_strings import QuickStrings


def write(path, rows):
    # Words of one length in bytes, with and without a stated encoding, have headers that are nearly alike.
    words = np.array(["abc", "xyz", "éa", "aé", "a", None, "a longer one"], object)
    text = np.random.default_rng(0).choice(words, rows)
    table = pd.DataFrame({"g": pd.Series(text, dtype=object), "y": np.arange(rows) / 2})
    rdata.write_rds(path, table, compression=None)
    return table


def test_strings_that_start_alike_keep_their_own_text(tmp_path):
    table = write(tmp_path / "t.rds", 200)
    assert load(tmp_path / "t.rds").g.astype(object).fillna("gap").tolist() == table.g.fillna("gap").tolist()


@pytest.mark.parametrize("name", ["classes.rds", "labelled.rds", "add-na.rds", "one-frame.RData"])
def test_r_files_are_read_as_by_rdata_alone(name, monkeypatch):
    quick = load(FAULTS / name)
    monkeypatch.setattr(r, "QuickStrings", QuickStrings.__base__)
    pd.testing.assert_frame_equal(quick, load(FAULTS / name))


def test_a_file_cut_short_among_its_strings_is_refused(tmp_path):
    write(tmp_path / "t.rds", 20)
    whole = (tmp_path / "t.rds").read_bytes()
    for length in range(40, 200, 3):
        (tmp_path / "cut.rds").write_bytes(whole[:length])
        with pytest.raises(InputError, match="corrupt"):
            load(tmp_path / "cut.rds")
