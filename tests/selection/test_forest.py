import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier

from kodkod import KodkodError
from kodkod.analyses.selectors.models import forest, scaling

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 4)).round(1)
Y = X[:, :3] ** 2 + RNG.normal(size=(300, 3))


@pytest.fixture(scope="module")
def classifiers():
    return [RandomForestClassifier(7, random_state=n).fit(X, Y[:, n] > 1, abs(Y[:, n])) for n in range(2)]


def queries(rows, arrays):
    """Spread rows, a tight cloud, and values exactly on thresholds."""
    rng = np.random.default_rng(rows)
    spread, cloud = rng.normal(size=(rows, 4)), X[0] + rng.normal(0, 0.05, (rows, 4))
    return spread, cloud, rng.choice(arrays["threshold"], (rows, 4))


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 512, 1100])
def test_predictions_equal_scikit_learns(classifiers, rows):
    arrays = forest.from_sklearn(zip(classifiers, (2, 0), strict=True))
    for x in queries(rows, arrays):
        first, second = (model.predict_proba(x)[:, 1] for model in classifiers)
        np.testing.assert_allclose(forest.predict(arrays, x, 3), np.c_[second, np.zeros(rows), first], atol=1e-14)


@pytest.mark.parametrize("outputs", [2, 3, 5, 9])
def test_regression_equals_scikit_learns(outputs):
    model = ExtraTreesRegressor(5, random_state=0).fit(X, np.tile(Y, 3)[:, :outputs])
    arrays = forest.from_sklearn([(model, 0)])
    forest.check(arrays, 4, outputs)
    for x in queries(700, arrays):
        np.testing.assert_allclose(forest.predict(arrays, x, outputs), model.predict(x), atol=1e-13)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("left", 0),
        ("right", 10**6),
        ("right", 1.5),
        ("feature", 4),
        ("roots", -1),
        ("columns", 1),
        ("threshold", np.nan),
    ],
)
def test_damaged_trees_are_refused(classifiers, name, value):
    arrays = {key: array.astype(float) for key, array in forest.from_sklearn([(classifiers[0], 0)]).items()}
    forest.check(arrays, 4, 1)
    arrays[name][0] = value
    with pytest.raises(KodkodError, match="damaged"):
        forest.check(arrays, 4, 1)


def test_scaling_keeps_order_and_fills_gaps_from_training_data():
    names = ["core.entropy", "core.condition", "core.skewness", "never defined"]
    train = np.array([[-3, 0.2, 1, np.nan], [0, 0.4, 2, np.nan], [1e300, 0.6, 9, np.nan]])
    constants = scaling.fit(train, names)
    scaled = scaling.apply(constants, train)
    assert (np.diff(scaled[:, :3], axis=0) > 0).all()
    np.testing.assert_allclose(scaled[:, 1], [0, 0.5, 1])
    np.testing.assert_allclose(scaling.apply(constants, np.full((1, 4), np.nan))[0], scaled[1])
