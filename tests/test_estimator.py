import numpy as np
import pytest
from oracles import houses, visits
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from r2rmse import Regressor, compare


@parametrize_with_checks([Regressor(repeats=1, folds=3)])
def test_scikit_learns_checks(estimator, check):
    if "array_api" not in check.func.__name__:  # it skips itself unless SciPy is set up for other kinds of array
        check(estimator)


def test_it_is_compares_model_on_a_raw_frame():
    table = houses(0).assign(age=lambda t: t.age.mask(t.index < 9))
    fitted = Regressor(repeats=1).fit(table.drop(columns="price"), table.price)
    model = compare(table, "price", repeats=1).model
    assert fitted.cv_rmse_ == pytest.approx(model.cv_rmse)
    np.testing.assert_allclose(fitted.predict(table.drop(columns="price")), model.predict(table))


def test_it_works_in_a_pipeline():
    table = houses(0).query("town == 'North'")
    pipeline = make_pipeline(StandardScaler(), Regressor(repeats=1))
    assert cross_val_score(pipeline, table[["area", "age"]], table.price, cv=3).min() > 0.95


def test_groups_are_held_out_whole():
    table = visits(0)
    fitted = Regressor("a").fit(table[["a"]], table.y, groups=table.subject)
    assert fitted.cv_rmse_ == pytest.approx(compare(table, "y", "a", split_by="subject").model.cv_rmse)
