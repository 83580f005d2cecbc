from itertools import combinations

import numpy as np
import pytest
from oracles import lstsq_errors

from r2rmse.kernels import bounding, exact, two_sided
from r2rmse.kernels.arrays import padded

KINDS = ["equal", "fading", "noise", "collinear", "close fit", "exact fit", "a constant"]


def table(kind, seed, n=80, p=9):
    rng = np.random.default_rng(seed)
    x, slopes, noise = rng.normal(size=(n, p)), np.ones(p), rng.normal(size=n)
    if kind in ("fading", "noise"):
        x = x @ (np.eye(p) + 0.3 * rng.normal(size=(p, p)))
        slopes = 0.6 ** np.arange(p) if kind == "fading" else np.zeros(p)
    if kind == "collinear":  # the last two columns are useful only together
        x[:, -1] = x[:, -2] + 0.02 * x[:, -1]
        slopes[-2:] = 500, -500
    if kind == "close fit":
        slopes[3:] = 0
        noise *= 1e-5
    if kind == "exact fit":
        noise *= 0
    if kind == "a constant":
        x[:, 2] = 7
    return x, x @ slopes + noise


def triangle_of(x, y):
    return exact.reduce(np.vstack([x.T, y]))


@pytest.mark.parametrize("seed", range(40))
def test_no_set_of_columns_costs_less_to_leave_out_than_the_bound(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(30, 7)) @ (np.eye(7) + rng.choice([0, 0.3, 3]) * rng.normal(size=(7, 7)))
    slopes = rng.choice([-1, 0, 1e-12, 1, 5], 7) if seed % 2 else rng.normal(size=7)
    y = x @ slopes
    (bound,) = two_sided.least_costs(np.linalg.inv(x.T @ x)[None], slopes[None])
    for left_out in range(1, 8):
        kept = [x[:, list(each)] for each in combinations(range(7), 7 - left_out)]
        least = min(np.sum((y - each @ np.linalg.lstsq(each, y)[0]) ** 2) for each in kept)
        assert bound[left_out - 1] <= least * (1 + 1e-8) + 1e-15


def test_the_bound_is_the_cost_itself_for_uncorrelated_columns():
    (bound,) = two_sided.least_costs(np.diag([1, 2, 4, 1])[None], np.array([[3, -2, 2, 0]]))
    assert bound == pytest.approx([0, 1, 3, 12])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_the_fast_search_matches_brute_force(kind, seed):
    x, y = table(kind, seed)
    triangle, varying = triangle_of(x, y), np.flatnonzero(x.std(axis=0)).tolist()
    assert two_sided.tree_of(triangle) is not None
    rss = {
        subset: np.sum(lstsq_errors(x, y, subset, ..., ...) ** 2)
        for size in range(1, 10)
        for subset in combinations(varying, size)
    }
    ranked = sorted(rss, key=rss.get)
    for max_size, top in [(9, 1), (9, 5), (4, 3), (1, 2), (9, 200)]:
        by_size = [[each for each in ranked if len(each) == size][:top] for size in range(1, max_size + 1)]
        expected = [each for leaders in by_size for each in leaders]
        subsets, found = bounding.least_rss(triangle, max_size, top)
        assert list(map(tuple, subsets)) == expected
        np.testing.assert_allclose(found, [rss[each] for each in expected], rtol=1e-8, atol=1e-20)


@pytest.mark.parametrize("kind", KINDS)
def test_both_kinds_of_node_agree_on_a_wider_table(kind, monkeypatch):
    triangle = triangle_of(*table(kind, 5, n=300, p=18))
    subsets, rss = bounding.least_rss(triangle, 18, 5)
    np.testing.assert_allclose(rss, exact.solve(triangle, padded(subsets)).sse, rtol=1e-9)
    monkeypatch.setattr(two_sided, "tree_of", lambda triangle: None)
    assert bounding.least_rss(triangle, 18, 5)[0] == subsets


def test_thirty_equally_useful_columns_need_a_tiny_share_of_the_tree(monkeypatch):
    counts, children = [], two_sided.Nodes.children

    def counted(nodes, leaders):
        counts.append(len(nodes))
        return children(nodes, leaders)

    monkeypatch.setattr(two_sided.Nodes, "children", counted)
    shares = []
    bounding.least_rss(triangle_of(*table("equal", 0, n=1000, p=30)), 30, 5, advance=shares.append)
    assert 0 < sum(counts) < 2**30 / 5000
    assert sum(shares) == 1


def test_tables_that_cross_products_cannot_settle_get_exact_nodes():
    x, y = table("fading", 0)
    nearly_aliased = np.column_stack([x, x[:, 0] + 1e-5 * y])
    assert two_sided.tree_of(triangle_of(nearly_aliased, y)) is None
    assert two_sided.tree_of(triangle_of(x, x[:, 0] - x[:, 1])) is None
    assert two_sided.tree_of(triangle_of(x, np.ones(len(y)))) is None


def test_the_limit_counts_the_nodes_that_a_fold_might_need():
    with pytest.raises(bounding.TooLong):
        bounding.least_rss(triangle_of(*table("equal", 0, n=1000, p=20)), 20, 1, max_nodes=5000)
