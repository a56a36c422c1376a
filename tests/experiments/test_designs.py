import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from refusals import refused
from scipy.spatial import KDTree
from scipy.stats import qmc

from kodkod.experiments.designs import METHODS, make_design


def unit(method, size, dimension, **options):
    return make_design(method, size, (0.0,) * dimension, (1.0,) * dimension, **options).x


@given(st.sampled_from(["lhs", "improved-lhs"]), st.integers(1, 70), st.integers(1, 6), st.integers(0, 99))
def test_a_latin_hypercube_has_one_point_in_every_slice(method, size, dimension, seed):
    slices = np.floor(unit(method, size, dimension, seed=seed) * size)
    assert (np.sort(slices, axis=0) == np.arange(size)[:, None]).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_design_follows_from_its_settings_and_stretches_to_the_box(method):
    x = unit(method, 50, 2)
    assert np.allclose(make_design(method, 50, (-5.0, 10.0), (5.0, 11.0)).x, x * [10, 1] + [-5, 10])
    assert (unit(method, 50, 2) == x).all()
    for other in (unit(method, 50, 2, repeat=2), unit(method, 50, 2, seed=1), unit(method, 51, 2)):
        assert not np.isin(other, x).any()


@pytest.mark.parametrize(("size", "dimension"), [(400, 2), (1000, 10)])
def test_the_improved_hypercube_spaces_its_points_near_the_ideal(size, dimension):
    def miss(method):
        x = unit(method, size, dimension)
        return np.abs(KDTree(x).query(x, 2)[0][:, 1] - size ** (-1 / dimension)).mean()

    assert miss("improved-lhs") < 0.6 * miss("lhs")


def test_sobol_is_more_even_than_chance():
    assert qmc.discrepancy(unit("sobol", 500, 3)) < qmc.discrepancy(unit("uniform", 500, 3)) / 20


@pytest.mark.parametrize(
    ("method", "size", "message"),
    [("grid", 5, "choose one of"), ("lhs", 10**9, "coordinates"), ("improved-lhs", 10**6, "use lhs")],
)
def test_limits(method, size, message):
    with refused(message):
        unit(method, size, 2)
