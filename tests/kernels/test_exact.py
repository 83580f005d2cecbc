import numpy as np
import pytest

from r2rmse.kernels import exact


@pytest.mark.parametrize("apart", [1, 1e-8])
def test_a_formula_of_several_blocks_equals_householders_qr_and_drops_what_is_aliased(apart):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 300))
    x[45], x[90] = x[44] + apart * x[45], x[3] + apart * x[90]  # near copies, within a block and across blocks
    x[50], x[70] = x[49], x[2] - x[40] + x[69]
    y = x[:5].sum(axis=0) + rng.normal(size=300)
    solved = exact.solve(exact.reduce(np.vstack([x, y])), np.arange(100)[None])
    assert np.flatnonzero(~solved.kept[0]).tolist() == [50, 70]
    triangle = np.linalg.qr(np.column_stack([np.ones(300), *np.delete(x, [50, 70], axis=0), y]), mode="r")
    assert solved.sse[0] == pytest.approx(triangle[-1, -1] ** 2, rel=1e-13 / apart)
