import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landscape.landscapes import SHAPES, by_name, design
from refusals import refused

from kodkod.analyses.landscape import sets
from kodkod.analyses.landscape.sets import FEATURE_SETS, compute_features

X = design(200, 3)
Y = SHAPES["rugged"](X)


def undefined(found):
    return {name: value for name, value in found.items() if isinstance(value, str)}


def assert_same(found, expected):
    numbers = {
        name: pytest.approx(value, abs=1e-9, rel=1e-6) for name, value in expected.items() if not isinstance(value, str)
    }
    assert found == expected | numbers


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_instances_of_one_design_get_what_each_would_get_alone(name, monkeypatch):
    monkeypatch.setattr(sets, "_BATCH_VALUES", 4 * len(X))
    y = np.array([np.ones(len(X)), *(shape(X) for shape in SHAPES.values()), np.append(Y[1:], np.inf)])
    together = compute_features(X, y, name)
    assert together.values.shape == (6, 9 if "core" in name else 64)
    for instance, values, reasons in zip(y, together.values, together.reasons, strict=True):
        alone = compute_features(X, instance, name)
        np.testing.assert_allclose(values, alone.values, rtol=1e-9, atol=1e-12)
        assert list(reasons) == list(alone.reasons)


@pytest.mark.parametrize("name", ["core-unit", "flacco-unit"])
@given(shape=st.sampled_from(list(SHAPES)), power=st.integers(-200, 200), bounded=st.booleans())
def test_unit_sets_ignore_the_units(name, shape, power, bounded):
    y, stretch, shift = SHAPES[shape](X), np.array([0.003, 7, 1e5]), np.array([1, -40, 3])
    before = {"lower": -5, "upper": 5} if bounded else {}
    after = {side: bound * stretch + shift for side, bound in before.items()}
    rescaled = by_name(X * stretch + shift, (y - 17) * 10.0**power, name, **after)
    assert_same(rescaled, by_name(X, y, name, **before))


@pytest.mark.parametrize("name", ["core", "flacco"])
def test_unit_sets_are_the_published_ones_on_scaled_data(name):
    expected = by_name((X + 6) / 12, (Y - Y.min()) / np.ptp(Y), name)
    assert by_name(X, Y, f"{name}-unit", lower=-6, upper=6) == pytest.approx(expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_flacco_ignores_the_order_of_the_rows(shape):
    x = np.unique(np.round(design(300, 3)), axis=0)
    y, rows = SHAPES[shape](x), np.random.default_rng(0).permutation(len(x))
    assert_same(by_name(x[rows], y[rows]), by_name(x, y))


@pytest.mark.parametrize("name", FEATURE_SETS)
@pytest.mark.parametrize(
    ("y", "reason"),
    [
        (np.full(200, 0.1), "y is constant"),
        (np.append(Y[1:], np.nan), "y has missing or infinite values"),
        (np.append(Y[1:], -np.inf), "y has missing or infinite values"),
        (np.sign(X[:, 0]) * 1.7e308, "the value is beyond the range of floating point"),
    ],
)
def test_an_unusable_y_leaves_only_the_features_of_the_design(name, y, reason):
    for feature, value in by_name(X, y, name).items():
        assert value == (by_name(X, Y, name)[feature] if feature.endswith(("_x", "dimension")) else reason)


@pytest.mark.parametrize("digits", [17, 8])
def test_a_linear_function_has_no_condition(digits):
    y = np.array([float(f"{value:.{digits}g}") for value in X @ [1, -20, 3] + 80])
    found = undefined(by_name(X, y, "core") | by_name(X, y, groups=["ela_meta"]))
    assert list(found) == ["core.condition", "ela_meta.quad_simple.cond"]


def test_an_idle_variable_has_a_zero_coefficient():
    assert by_name(X, X[:, 0] ** 2, "core")["core.condition"] == 0
    assert "zero" in by_name(X, X[:, 0] ** 2)["ela_meta.quad_simple.cond"]
    assert "zero" in by_name(X, X[:, 0] + 1e6)["ela_meta.lin_simple.coef.max_by_min"]
    assert by_name(X, X**2 @ [1, 1e5, 1e10])["ela_meta.quad_simple.cond"] == pytest.approx(1e10, rel=1e-4)


def test_duplicates_leave_nearest_better_features_undefined():
    found = undefined(by_name(np.vstack([X, X[:5]]), np.append(Y, Y[:5])))
    assert set(found.values()) == {"the sample has duplicate points"}
    assert {name.split(".")[0] for name in found} == {"nbc"}


def test_models_need_more_points_than_terms_and_independent_variables():
    assert undefined(by_name(X[:7], Y[:7], "core")) == dict.fromkeys(
        ["core.r2_interactions", "core.r2_quadratic", "core.condition"], "too few points"
    )
    for column in (np.full(200, 0.3), 3 * X[:, 0] + 1):
        found = undefined(by_name(np.column_stack([X, column]), Y))
        assert all(name in found for name in FEATURE_SETS["flacco"].names if "meta" in name or "level" in name)


def test_a_plateau_at_the_bottom_has_no_lower_class():
    found = undefined(by_name(X, np.maximum(Y, np.percentile(Y, 80))))
    assert found["ela_level.mmce_lda_50"] == "too many values of y are equal"
    assert "bandwidth" in found["ela_distr.number_of_peaks"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FEATURE_SETS)
@given(
    n=st.integers(1, 40),
    dimension=st.integers(1, 4),
    step=st.sampled_from([1e-9, 2, 8, 20]),
    values=st.lists(st.floats(), min_size=1, max_size=40),
)
def test_every_feature_is_a_finite_number_or_has_a_reason(name, n, dimension, step, values):
    x = np.round(design(n, dimension) / step)
    assert len(by_name(x, np.resize(values, n), name)) == len(FEATURE_SETS[name].names)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feature_set": "ela"}, "choose from core, core-unit"),
        ({"groups": ["nbc"]}, "choose from core"),
        ({"x": X[:, 0]}, "one row per point"),
        ({"y": Y[1:]}, "x has 200 points"),
        ({"y": ["a"] * 200}, "not an array of numbers"),
        ({"x": np.where(X[3, 1] == X, np.nan, X)}, r"x\[3\]"),
        ({"lower": 0}, "both or neither"),
        ({"lower": [0, 0], "upper": 1}, "3 variables"),
        ({"lower": 1, "upper": 1}, "lower below upper"),
        ({"x": np.zeros((200_001, 1)), "y": np.zeros(200_001), "feature_set": "flacco"}, "at most 200,000"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with refused(message):
        compute_features(**{"x": X, "y": Y} | arguments)
