"""Ranks that rounding error cannot change."""

import numpy as np


def average_ranks(values: np.ndarray, tolerance: float = 1e-15) -> np.ndarray:
    """Rank each row from 1, smallest first; values within a relative `tolerance` share their mean rank.

    >>> average_ranks(np.array([[0.3, 0.1 + 0.2, 0.0]]))
    array([[2.5, 2.5, 1. ]])
    """
    order = np.argsort(values, axis=1, kind="stable")
    ordered = np.take_along_axis(values, order, axis=1)
    first = np.ones(values.shape, dtype=bool)
    first[:, 1:] = ~np.isclose(ordered[:, 1:], ordered[:, :-1], rtol=tolerance, atol=0)
    starts = np.flatnonzero(first)
    lengths = np.diff(starts, append=values.size)
    shared = np.repeat(starts % values.shape[1] + (lengths + 1) / 2, lengths)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.reshape(values.shape), axis=1)
    return ranks
