"""Paths on wide tables with rare levels, against one plain fit for each model."""

from itertools import product

import numpy as np
import pytest

from r2rmse.kernels import paths
from r2rmse.kernels.arrays import PAD
from r2rmse.kernels.samples import Samples, TrainingSets

WIDTH = 45  # more than one panel


def rare_levels(n, seed):
    """Three tables of numbers and rare dummies, in which two columns repeat what earlier ones say."""
    rng = np.random.default_rng(seed)
    tables = rng.normal(size=(3, n, WIDTH + 2))
    tables[:, :, 0] = 1
    tables[:, :, 2:-1:2] = rng.random(tables[:, :, 2:-1:2].shape) < 1.5 / n
    tables[:, :, 21] = tables[:, :, 1] - 2 * tables[:, :, 19]
    tables[:, :, 40] = 1 - tables[:, :, 4]
    tables[:, :, -1] += tables[:, :, 1] + 4 * tables[:, :, 2:9:2].sum(axis=2)
    return tables


def sets_of(tables, with_gram):
    """Two splits of each table, and the rows and the table of each set."""
    samples = Samples(tables, np.zeros((len(tables), tables.shape[2])))
    training = np.arange(tables.shape[1]) % 5 != np.arange(2)[:, None]
    gram = np.array([samples.products(rows) for rows in training]) if with_gram else None
    return TrainingSets(samples, training, gram), list(product(training, tables))


def errors_of(table, rows, columns):
    slopes, *_ = np.linalg.lstsq(table[rows][:, columns], table[rows, -1])
    return table[:, -1] - table[:, columns] @ slopes


def adds_rank(table, rows, columns, column):
    return np.linalg.matrix_rank(table[rows][:, [*columns, column]], tol=1e-9) > len(columns)


@pytest.mark.parametrize("with_gram", [True, False])
@pytest.mark.parametrize("n", [20, 42, 150])
def test_columns_in_order_skip_those_that_add_no_rank(n, with_gram, monkeypatch):
    monkeypatch.setattr(paths, "BATCH_CELLS", 4000)  # several batches
    sets, plain = sets_of(rare_levels(n, seed=n), with_gram)
    path, last = paths.unselected(sets), paths.unselected(sets, slice(-1, None))
    np.testing.assert_allclose(last.weights, path.weights[:, -1:], atol=1e-9)
    for (rows, table), order, weights in zip(plain, path.order, path.weights, strict=True):
        kept = [0]
        for column in range(1, WIDTH + 1):
            if adds_rank(table, rows, kept, column):
                kept.append(column)
            assert table @ weights[column] == pytest.approx(errors_of(table, rows, kept), abs=1e-8)
        assert (order[order != PAD] + 1).tolist() == kept[1:]


@pytest.mark.parametrize("with_gram", [True, False])
@pytest.mark.parametrize(("n", "steps"), [(20, 15), (42, 20), (150, 10)])
def test_selection_takes_the_first_of_the_best_columns(n, steps, with_gram):
    sets, plain = sets_of(rare_levels(n, seed=n), with_gram)
    path = paths.selected(sets, steps)
    for (rows, table), order, weights in zip(plain, path.order, path.weights, strict=True):
        chosen = [0]
        for step in range(steps):
            others = [column for column in range(1, WIDTH + 1) if adds_rank(table, rows, chosen, column)]
            sse = np.array([np.sum(errors_of(table, rows, [*chosen, column])[rows] ** 2) for column in others])
            chosen.append(others[np.argmax(sse <= sse.min() * (1 + 1e-9) + 1e-20)])
            assert order[step] + 1 == chosen[-1]
            assert table @ weights[step + 1] == pytest.approx(errors_of(table, rows, chosen), abs=1e-8)


def test_aliased_columns_alone_do_not_call_for_the_exact_way(monkeypatch):
    monkeypatch.delattr(paths, "_exact_paths")
    sets, _ = sets_of(rare_levels(150, seed=1), with_gram=True)
    assert (paths.unselected(sets).order[:, 20] == PAD).all()
    for order in paths.selected(sets, WIDTH).order:
        assert len({0, 18, 20} & set(order)) == 2
