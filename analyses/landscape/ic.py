"""Information content of the slopes along a nearest-neighbour tour (Muñoz, Kirley and Halgamuge 2015)."""

from bisect import bisect_left

import numpy as np

from .distances import tour
from .sample import Sample
from .sheet import Group, Reason, Sheet

_NAMES = ("ic.h.max", "ic.eps.s", "ic.eps.max", "ic.eps.ratio", "ic.m0")
_EPSILONS = np.append(0.0, np.logspace(-5, 15, 1000))
_SETTLED = 0.05


def _fill(sample: Sample, sheet: Sheet) -> None:
    path = sample.design.shared(tour)
    if len(path.steps) < 2:
        sheet.undefined(_NAMES, Reason.DUPLICATES)
        return
    visits = np.bincount(path.stop_of_row)
    for instance, y in enumerate(sample.y):
        slopes = np.diff(np.bincount(path.stop_of_row, weights=y) / visits) / path.steps
        sheet.put(instance, dict(zip(_NAMES, _features(slopes), strict=True)))


def _features(slopes: np.ndarray) -> tuple[float | Reason, ...]:
    """A slope's symbol is 0 where its size is below epsilon, else its sign."""
    rising = slopes > 0
    # A symbol is non-zero for the first so many epsilons.
    lives = np.where(slopes == 0, 0, np.searchsorted(_EPSILONS, np.abs(slopes), side="right"))

    def sign_changes(epsilon: int) -> int:
        return int(np.count_nonzero(np.diff(rising[lives > epsilon])))

    entropy = _entropy(rising, lives)
    settled = np.flatnonzero(entropy < _SETTLED)
    changes = sign_changes(0)
    # Dropping symbols never adds a change of sign, so bisection finds the last epsilon with over half.
    halved = bisect_left(range(len(_EPSILONS)), True, key=lambda epsilon: 2 * sign_changes(epsilon) <= changes)
    return (
        entropy.max(),
        _log_epsilon(settled[0] if len(settled) else 0),
        np.median(_EPSILONS[entropy >= entropy.max() - 1e-14]) if entropy.any() else Reason.NO_EPSILON,
        _log_epsilon(halved - 1),
        changes / (len(slopes) - 1),
    )


def _entropy(rising: np.ndarray, lives: np.ndarray) -> np.ndarray:
    """H at every epsilon: the entropy, base 6, of unequal neighbouring symbols.

    As epsilon grows, a pair goes from two signs, to a sign and a zero, to two zeros. So each of the
    six kinds of pair is counted by where its spells start and end.
    """
    first, second = rising[:-1], rising[1:]
    early, late = np.minimum(lives[:-1], lives[1:]), np.maximum(lives[:-1], lives[1:])
    opposed = first != second
    with_zero = np.where(lives[:-1] > lives[1:], 2 + first, 4 + second)
    size = len(_EPSILONS) + 1

    def tally(kinds: np.ndarray, epsilons: np.ndarray | int) -> np.ndarray:
        return np.bincount(kinds * size + epsilons, minlength=6 * size).reshape(6, size)

    starts = tally(first[opposed], 0) + tally(with_zero, early)
    ends = tally(first[opposed], early[opposed]) + tally(with_zero, late)
    shares = np.cumsum(starts - ends, axis=1)[:, :-1] / len(first)
    return (shares * np.log(1 / np.where(shares > 0, shares, 1))).sum(axis=0) / np.log(6)


def _log_epsilon(index: int) -> float | Reason:
    return np.log10(_EPSILONS[index]) if index > 0 else Reason.NO_EPSILON


GROUP = Group(_NAMES, _fill, uses_distances=True)
