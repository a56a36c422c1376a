"""Selectors on imported scores and features, the user's own features, and scikit-learn's estimators."""

import json

import numpy as np
import pytest
from refusals import refused
from selection.helpers import made_up_cases
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import kodkod
from kodkod.analyses.selectors import fitting
from kodkod.analyses.selectors.models import scaling
from kodkod.analyses.selectors.models.estimator import Estimator
from kodkod.analyses.selectors.models.regression import regrets
from kodkod.analyses.selectors.settings import Settings


@pytest.fixture
def imported(archive, tmp_path):
    """`even` scores higher on the even functions, which `parity` tells. Function 21 has features only."""
    scores = [
        f"{a},own,{f},5,{0.9 if (f % 2 == 0) == (a == 'even') else 0.2}" for f in range(1, 21) for a in ("even", "odd")
    ]
    (tmp_path / "auc.csv").write_text("\n".join(["algorithm,suite,function,dimension,auc", *scores]))
    features = [f"own,{f},5,1,{f % 2 + f / 1000},{f * 7 % 5}" for f in range(1, 22)]
    (tmp_path / "mine.csv").write_text("\n".join(["suite,function,dimension,instance,ela.parity,ela.noise", *features]))
    archive.ingest(tmp_path / "auc.csv", columns={"score": "auc"}, direction="max")
    archive.ingest(tmp_path / "mine.csv", columns={"feature": "ela.*"})
    return archive


@pytest.mark.parametrize(
    "model",
    ["regression", SVR(), SVC(), ExtraTreesClassifier(5), make_pipeline(StandardScaler(), KNeighborsRegressor(1))],
    ids=str,
)
def test_any_estimator_selects_for_an_imported_score(imported, model):
    result = imported.validate_selector(model, measure="auc", folds=4, trees=10, jobs=1)
    assert result.table["gap_closed"][0].as_py() == 1 and "is worth using" in result.analysis.notes[-1]
    imported.train_selector(model, measure="auc", trees=10)
    answer = imported.recommend(features={"ela.noise": 3, "ela.parity": 0}, using=[model])
    assert answer.table["algorithm"].to_pylist() == ["even", "odd"]
    assert imported.replay(using=[model])["same"].to_pylist() == [True] * 3


def test_the_command_takes_a_problems_imported_features(imported, cli):
    cli("selector", "train", imported, "--measure", "auc", "--model", "regression")
    rows = json.loads(cli("selector", "recommend", imported, "--features", "own/21/5", "--format", "json").stdout)
    assert (rows[0]["algorithm"], rows[0]["expected"], rows[0]["survival"]) == ("odd", pytest.approx(-0.55), None)
    with refused("also needs the features ela.noise"):
        imported.recommend(features={"ela.parity": 0})
    with refused("cannot compute the features"):
        imported.recommend(function=kodkod.Function(lambda x: 1 / 0, name="never", bounds=(0, 1), dimension=5))


def test_an_estimator_predicts_what_it_would_by_itself():
    cases, model = made_up_cases(), Estimator(KNeighborsRegressor(3))
    selector = fitting.fit(cases, Settings(model.name), 0, {model.name: model})
    points = scaling.apply(selector.arrays, cases.features)
    expected = KNeighborsRegressor(3).fit(points, regrets(cases, Settings())).predict(points)
    np.testing.assert_allclose(-selector.scores(cases.features, cases.dimension), expected)


class Spread:
    names = ("mine.spread",)

    def fill(self, sample, sheet):
        sheet["mine.spread"] = np.ptp(sample.y, axis=1)


def test_the_users_own_features_are_learnt_and_computed_again(study):
    mine = kodkod.FeatureSet("mine", [Spread(), "pca"])
    study.features(mine, jobs=1)
    study.train_selector("regression", feature_set=mine, trees=10)
    bowl = kodkod.Function(lambda x: x @ x, name="bowl", bounds=(-5, 5), dimension=2)
    answer = study.recommend(function=bowl, using=[mine], resamples=5)
    assert answer.table["algorithm"][0].as_py() == "quick" and sum(answer.table["survival"].to_pylist()) == 1
    members = dict.fromkeys(("quick", "slow", "special"), "scipy:SLSQP")
    assert study.minimize(bowl, using=[mine], members=members, budget=100).fun < 1e-8
