"""Small samples of awkward shapes."""

import numpy as np

from kodkod.analyses.landscape.sets import compute_features

SHAPES = {
    "rugged": lambda x: (x**2 - 10 * np.cos(2 * np.pi * x)).sum(axis=1),
    "steps": lambda x: np.floor(np.abs(x - 1)).sum(axis=1),
    "flat_bottom": lambda x: np.maximum((x**2).mean(axis=1), 6.0),
    "heavy_tail": lambda x: np.exp(3 * x[:, 0]) + np.exp(-x).sum(axis=1) * (2 + np.sin(5 * x[:, 0])),
}


def design(n, dimension, seed=0):
    return np.random.default_rng(seed).uniform(-5, 5, (n, dimension))


def by_name(x, y, feature_set="flacco", **options):
    """Each feature's value, or its reason."""
    features = compute_features(x, y, feature_set, **options)
    assert np.array_equal(np.isfinite(features.values), np.equal(features.reasons, None))
    return {name: reason or value for name, value, reason in zip(*features, strict=True)}
