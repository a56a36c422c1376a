"""Which algorithms to hold out, so that a suite is judged by some that had no part in its choice."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import KodkodError
from ...progress import listing
from .past import filled
from .predictive import squared_distances

WAYS = {"year": "by year", "group": "by group", "random": "at random", "one": "one at a time"}
FOLDS = 5
# With fewer algorithms, those held out together make too few pairs.
FEW = 30
MOST_ONE_AT_A_TIME = 60
# The shares of the algorithms that are known before each later period.
CUTS = (1 / 3, 1 / 2, 2 / 3, 5 / 6)
# Groups are merged while their results lie closer than this share of the median distance.
ALIKE = 0.5

Groups = str | Mapping[str, Any] | None


class Fold(NamedTuple):
    """Places of algorithms. A suite is chosen from the `known`, and each of the `held` is paired with the `rivals`."""

    known: np.ndarray
    held: np.ndarray
    rivals: np.ndarray

    @property
    def pairs(self) -> np.ndarray:
        """Each pair once, as two rows of places."""
        first, second = (grid.ravel() for grid in np.meshgrid(self.held, self.rivals, indexing="ij"))
        return np.array([first, second])[:, (first < second) | ~np.isin(second, self.held)]


def _year(label: object) -> int | None:
    found = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", str(label))
    return int(found[0]) if found else None


def _labels(names: Sequence[str], groups: str | Mapping[str, Any]) -> list[str]:
    """Each algorithm's group. One that has none is a group by itself."""
    if isinstance(groups, str):
        try:
            matches = {name: re.search(groups, name) for name in names}
        except re.error as error:
            raise KodkodError(f"--groups must be a regular expression, and {groups!r} is none: {error}") from error
        groups = {name: match[match.lastindex or 0] for name, match in matches.items() if match}
    if not any(name in groups for name in names):
        raise KodkodError(f"--groups fits none of the algorithms: {listing(names)}")
    return [str(groups.get(name, name)) for name in names]


class HoldOut(NamedTuple):
    """How results are to judge a suite. With `until`, no algorithm of a later year has any part in the choice."""

    way: str | None = None
    groups: Groups = None
    until: int | None = None
    per: str | None = None

    def parameters(self, names: Sequence[str]) -> dict[str, Any]:
        """The way, and each algorithm's year and named group. The default is the strictest that the names allow."""
        if self.way not in (None, *WAYS):
            raise KodkodError(f"--hold-out must be one of {listing(WAYS)}, not {self.way!r}")
        if self.groups is not None and self.way in ("random", "one"):
            raise KodkodError(f"--hold-out {self.way} has no use for --groups. Leave it out.")
        labels = None if self.groups is None else _labels(names, self.groups)
        years = [_year(label) or _year(name) for label, name in zip(labels or names, names, strict=True)]
        dated = 10 * years.count(None) <= len(years)
        if not dated and (self.way == "year" or self.until is not None):
            undated = listing(name for name, year in zip(names, years, strict=True) if year is None)
            raise KodkodError(f"these algorithms have no year in their names: {undated}; hold out by group instead")
        known = known_until(years, self.until)
        if self.until is not None and (len(known) < 3 or len(known) == len(names)):
            raise KodkodError(
                f"--until needs 3 algorithms up to {self.until} and some later one; their years are "
                f"{listing(sorted(set(filter(None, years))), 20)}"
            )
        later = sum(held.sum() for _, held in _by_year([years[place] for place in known]))
        by_year = dated and labels is None and len(known) >= FEW and 3 * later >= len(known)
        way = self.way or ("year" if by_year else "group")
        if way == "one" and len(known) > MOST_ONE_AT_A_TIME:
            raise KodkodError(f"--hold-out one takes at most {MOST_ONE_AT_A_TIME} algorithms; use group or random")
        return {"way": way, "years": years, "groups": labels, "until": self.until}


def known_until(years: Sequence[int | None], until: int | None) -> np.ndarray:
    """The places of the algorithms that may shape the suite. One without a year counts as the latest."""
    return np.flatnonzero([until is None or (year is not None and year <= until) for year in years])


def _by_year(years: Sequence[int | None]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each of a few periods, with all that came before it."""
    dates = np.array([year or 9999 for year in years])
    ends = np.unique([*np.quantile(dates, CUTS, method="lower"), dates.max()])
    period = np.searchsorted(ends, dates)
    return [(period < later, period == later) for later in range(1, len(ends)) if (period < later).sum() > 1]


def alike(costs: np.ndarray) -> np.ndarray:
    """A label for each algorithm, shared by those with much the same results, as variants of one algorithm have."""
    from scipy.cluster import hierarchy

    distances = np.sqrt(squared_distances(filled(costs))[np.triu_indices(len(costs), 1)]).round(12)
    return hierarchy.fcluster(hierarchy.linkage(distances, "average"), ALIKE * np.median(distances), "distance")


def _packed(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold for each algorithm. Whole groups, the largest first, go into the emptiest of `count` folds."""
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    loads, fold = np.zeros(count, int), np.empty(len(sizes), int)
    for one in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold[one] = loads.argmin()
        loads[fold[one]] += sizes[one]
    return fold[group]


def folds(costs: np.ndarray, asked: Mapping[str, Any], seed: int) -> list[Fold]:
    """The folds among the algorithms up to `until`, from the parameters of a `HoldOut`."""
    known, way = known_until(asked["years"], asked["until"]), asked["way"]
    is_few = len(known) < FEW or way == "one"
    if way == "year":
        splits = _by_year([asked["years"][place] for place in known])
    else:
        labels = np.arange(len(known))
        if way == "group":
            labels = alike(costs[known]) if asked["groups"] is None else np.array(asked["groups"])[known]
        # Algorithms that are all alike are variants of one, and so a new variant is what there is to predict.
        if way == "group" and asked["groups"] is None and len(set(labels)) == 1:
            labels = np.arange(len(known))
        fold = _packed(labels, len(known) if is_few and way != "random" else FOLDS, seed)
        splits = [(fold != one, fold == one) for one in np.unique(fold) if (fold != one).any()]
    found = [Fold(known[a], known[b], known[a | b] if is_few else known[b]) for a, b in splits]
    if not any(one.pairs.size for one in found):
        raise KodkodError(f"these algorithms cannot be held out {WAYS[way]}, as too few differ; try --hold-out one")
    return found


def later_fold(asked: Mapping[str, Any]) -> Fold:
    """The algorithms after `until`. A single one is paired with all the others."""
    known, everyone = known_until(asked["years"], asked["until"]), np.arange(len(asked["years"]))
    later = np.setdiff1d(everyone, known)
    return Fold(known, later, later if len(later) > 1 else everyone)
