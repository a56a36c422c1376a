"""Telling whether a sample is unlike all that a selector was trained on."""

import numpy as np

from .models.arrays import Arrays, require

USUAL_PERCENTILE = 95


def fit(features: np.ndarray, function: np.ndarray) -> Arrays:
    """Keep the training samples, and learn how far an unseen function usually lies from the nearest of them.

    Distances are Euclidean in z-scores of the asinh of the features. The limit is the 95th percentile, over the
    samples, of the distance to the nearest sample of another function.
    """
    from scipy.spatial import KDTree

    known = np.ma.masked_invalid(np.arcsinh(features))
    centre, width = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    frame = np.array([centre, np.where(width > 1e-9, width, np.inf), known.count(axis=0) == len(features)])
    points = _points(frame, features)
    functions = np.unique(function)
    if len(functions) > 1:
        distances = np.concatenate([KDTree(points[function != f]).query(points[function == f])[0] for f in functions])
    else:
        distances = np.linalg.norm(points, axis=1)
    limit = max(np.percentile(distances, USUAL_PERCENTILE), 1e-9)
    return {"novelty_frame": frame, "novelty_points": points, "novelty_limit": np.array([limit])}


def novelty(arrays: Arrays, features: np.ndarray) -> float:
    """The distance to the nearest training sample, over the limit: above 1 is unfamiliar.

    It is infinite if a feature is undefined that every training sample had.
    """
    frame = arrays["novelty_frame"]
    if (~np.isfinite(features) & (frame[2] > 0)).any():
        return np.inf
    distances = np.linalg.norm(arrays["novelty_points"] - _points(frame, features), axis=1)
    return float(distances.min() / arrays["novelty_limit"][0])


def check(arrays: Arrays, features: int) -> None:
    """Refuse arrays that `fit` cannot have made."""
    points, limit = arrays["novelty_points"], arrays["novelty_limit"]
    require(arrays["novelty_frame"].shape == (3, features) and limit.shape == (1,) and limit[0] > 0, "novelty")
    require(points.ndim == 2 and points.shape[1] == features and len(points) > 0, "novelty")


def _points(frame: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(features), np.arcsinh(features) - frame[0], 0.0) / frame[1]
