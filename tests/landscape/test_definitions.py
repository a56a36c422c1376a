import csv
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landscape import plain
from landscape.landscapes import SHAPES, by_name, design
from scipy.spatial.distance import pdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_score

from kodkod.analyses.landscape import distances, ela_level
from kodkod.analyses.landscape.entropy import Y, entropies
from kodkod.analyses.landscape.sample import Design, Sample


def test_features_equal_those_of_r_flacco(data):
    references = defaultdict(dict)
    with (data / "landscape" / "features.csv").open() as file:
        for row in csv.DictReader(file):
            references[row["sample"]][row["feature"]] = float(row["value"])
    assert len(references) == 13
    for sample, reference in references.items():
        table = np.loadtxt(data / "landscape" / "samples" / f"{sample}.csv", delimiter=",", skiprows=1)
        found = by_name(table[:, :-1], table[:, -1]) | by_name(table[:, :-1], table[:, -1], "core")
        assert [name for name, value in found.items() if not isinstance(value, str)] == list(reference)
        for name, value in reference.items():
            if "mmce" in name:
                assert abs(found[name] - value) <= (0.04 if "mda" in name else 0.025), (sample, name)
            elif "ela_level" not in name:
                assert found[name] == pytest.approx(value, rel=1e-9), (sample, name)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "dimension"), [(77, 1), (200, 2), (301, 3), (256, 7)])
def test_features_follow_their_definitions(shape, n, dimension):
    x = design(n, dimension)
    y = SHAPES[shape](x)
    found = by_name(x, y) | by_name(x, y, "core")
    for group in (plain.core, plain.disp, plain.ela_meta, plain.ic, plain.nbc, plain.pca):
        expected = group(x, y)
        assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-7, abs=1e-11)


def test_core_in_forty_dimensions():
    x = design(900, 40)
    y = SHAPES["rugged"](x)
    assert by_name(x, y, "core") == pytest.approx(plain.core(x, y), rel=1e-7)


@given(n=st.integers(4, 300), dimension=st.integers(1, 14), step=st.sampled_from([1e-9, 1, 4]))
def test_entropies_of_any_columns_follow_the_definition(n, dimension, step):
    x = np.round(design(n, dimension) ** 3 / step)
    y = np.round(np.exp(design(n, 1, seed=1)[:, 0] + 5) / step)
    found = entropies(Sample(Design(x), y[None]), [[Y, *range(count)] for count in range(dimension + 1)])
    assert found[0] == pytest.approx([plain.entropy([y, *x.T[:count]]) for count in range(dimension + 1)])


def test_models_keep_their_digits_on_a_crowded_design():
    x = design(300, 3) * np.geomspace(1, 1e-6, 300)[:, None] ** 4
    x[:, 1] = x[:, 0] + x[:, 1] / 3
    y = SHAPES["heavy_tail"](x)
    assert by_name(x, y, groups=["ela_meta"]) == pytest.approx(plain.ela_meta(x, y), rel=1e-6)


def test_the_tour_averages_duplicates_and_breaks_ties_in_lexicographic_order():
    x = np.round(design(300, 2))
    y = SHAPES["heavy_tail"](x) + np.random.default_rng(0).normal(size=300)
    assert by_name(x, y, groups=["ic"]) == pytest.approx(plain.ic(x, y))


@given(n=st.integers(2, 900), dimension=st.integers(1, 12), step=st.sampled_from([1e-9, 1, 6, 20]))
def test_mean_and_median_distance_are_exact(n, dimension, step):
    x = np.round(design(n, dimension) / step) * step
    assert distances.mean_and_median(x.T) == pytest.approx((pdist(x).mean(), np.median(pdist(x))), rel=1e-13)


def test_a_bracket_that_misses_the_median_is_widened(monkeypatch):
    x = design(400, 2)
    monkeypatch.setattr(distances, "_brackets", lambda *_: [(0.0, 1.0), (9.0, 11.0), (3.0, 8.0)])
    assert distances.mean_and_median(x.T)[1] == pytest.approx(np.median(pdist(x)), rel=1e-13)


@pytest.mark.parametrize("percent", [10, 25, 50])
def test_lda_and_qda_agree_with_scikit_learn_on_the_same_folds(percent):
    x = design(1003, 3)
    y = SHAPES["rugged"](x - 2)
    found = by_name(x, y, groups=["ela_level"])
    rows, folds, _ = ela_level._folds(Design(x))
    below = y[rows] < np.percentile(y, percent)
    errors = {
        name: 1 - cross_val_score(model, x[rows], below, cv=PredefinedSplit(folds)).mean()
        for name, model in (("lda", LinearDiscriminantAnalysis()), ("qda", QuadraticDiscriminantAnalysis()))
    }
    for name, error in errors.items():  # scikit-learn divides covariances by n, which may move a point
        assert found[f"ela_level.mmce_{name}_{percent}"] == pytest.approx(error, abs=0.0021)
    lda, qda, mda = (found[f"ela_level.mmce_{name}_{percent}"] for name in ("lda", "qda", "mda"))
    ratios = [found[f"ela_level.{name}_{percent}"] for name in ("lda_qda", "lda_mda", "qda_mda")]
    assert ratios == [lda / qda, lda / mda, qda / mda]


def test_mda_separates_what_one_line_cannot():
    x = design(600, 2)
    found = by_name(x, x[:, 0] * x[:, 1], groups=["ela_level"])
    assert found["ela_level.mmce_mda_50"] < 0.2 < 0.35 < found["ela_level.mmce_lda_50"]


@pytest.mark.parametrize("peaks", [1, 2, 4])
def test_peaks_of_separate_bumps_are_counted(peaks):
    y = np.random.default_rng(1).normal(size=2000) + 12 * (np.arange(2000) % peaks)
    assert by_name(design(2000, 1), y, groups=["ela_distr"])["ela_distr.number_of_peaks"] == peaks
