import numpy as np
import pytest
from landscape import plain
from landscape.landscapes import SHAPES, design

from kodkod.analyses.landscape import sets
from kodkod.analyses.landscape.resampling import resample_indices, resampled_features
from kodkod.analyses.landscape.sets import FEATURE_SETS, compute_features


def instances(x):
    return np.array([shape(x) for shape in SHAPES.values()])


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_the_bootstrap_equals_a_plain_recomputation(dimension):
    x = design(100 * dimension, dimension)
    y = instances(x)
    for number, found in enumerate(resampled_features(x, y, seed=7, resamples=range(3))):
        rows = resample_indices(len(x), 7, number)
        expected = [list(plain.core(x[rows], values[rows]).values()) for values in y]
        np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_every_set_equals_its_features_on_the_resampled_rows(name):
    x = design(200, 2)
    y = instances(x)
    y[0, 0], y[1, 1] = np.nan, 1e100  # each spoils only the resamples that draw it
    found = resampled_features(x, y, name, seed=1, resamples=range(6), lower=-5, upper=5)
    for number in range(6):
        rows = resample_indices(200, 1, number, replace="core" in name)
        expected = compute_features(x[rows], y[:, rows], name, lower=-5, upper=5)
        np.testing.assert_array_equal(found[number], expected.values)
    assert 0 < np.isnan(found[:, 0, -1]).sum() < 6


def test_chunks_of_resamples_and_of_instances_give_the_same_values(monkeypatch):
    x = design(150, 3)
    y = instances(x)
    whole = resampled_features(x, y, seed=2, resamples=range(5))
    pieces = [resampled_features(x, y, seed=2, resamples=part) for part in (range(2), [2], range(3, 5))]
    np.testing.assert_array_equal(np.concatenate(pieces), whole)
    monkeypatch.setattr(sets, "_BATCH_VALUES", 450)
    np.testing.assert_allclose(resampled_features(x, y, seed=2, resamples=range(5)), whole, rtol=1e-10)
    np.testing.assert_allclose(resampled_features(x, y[2], seed=2, resamples=range(5)), whole[:, 2], rtol=1e-10)


def test_resamples_draw_every_row_equally_often():
    drawn = [resample_indices(50, 0, number) for number in range(1000)]
    assert np.bincount(np.concatenate(drawn)) == pytest.approx(np.full(50, 1000), rel=0.12)
    assert np.mean([len(set(rows)) for rows in drawn]) == pytest.approx(50 * (1 - 0.98**50), rel=0.01)
    assert not np.array_equal(drawn[0], resample_indices(50, 1, 0))
    assert len(set(resample_indices(50, 0, 0, replace=False))) == 25
