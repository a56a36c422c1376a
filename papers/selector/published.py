"""The ways of choosing suites in SELECTOR (Cenikj et al., GECCO 2022), and their counterparts on scaled features."""

from collections.abc import Iterator
from typing import Any, NamedTuple

PORTFOLIOS = {
    1: ("DE", "RealSpacePSO", "CMA"),
    2: ("ECMA", "MilliCMA", "NewPSO"),
    3: ("DE", "NewPSO", "RealSpacePSO"),
    4: ("NewPSO", "RealSpacePSO", "SQP"),
    5: ("AlmostRotationInvariantDE", "MilliCMA", "RealSpacePSO"),
}
# Nevergrad has no NewPSO, and the paper does not say what it is.
STAND_INS = {"NewPSO": "PSO"}
# Nevergrad's would take days on the first portfolio's 2e9 evaluations.
COMPILED = {"DE": "minion:DE", "RealSpacePSO": "minion:PSO", "CMA": "minion:CMAES"}
SCALINGS = {"paper": "none", "kodkod": "rank"}
CLUSTERS, DRAWS = 12, 30
THRESHOLDS = (0.5, 0.7, 0.9, 0.95, 0.97)


class Way(NamedTuple):
    """A suite method with its options. The label is `method`, then the options that tell it from its like."""

    method: str
    options: dict[str, Any]

    @property
    def label(self) -> str:
        shown = (f"{name}={value}" for name, value in self.options.items() if name not in ("repeats", "clusters"))
        return " ".join([self.method, *shown])

    def sized(self, size: int) -> "Way":
        """The same way, with a size in place of the counts and thresholds that suit only unscaled features."""
        kept = {name: value for name, value in self.options.items() if name not in ("clusters", "split", "threshold")}
        return Way(self.method, {"size": size, **kept})


def paper_ways() -> Iterator[Way]:
    """The paper's twelve clusters with the largest split, and its graph heuristics at each threshold."""
    split = {"clusters": CLUSTERS, "split": 10}
    yield Way("clusters", split)
    yield Way("clusters", split | {"split": 15})
    yield Way("clusters", split | {"centroid": "median"})
    for percent in (12.5, 25):
        yield Way("clusters", split | {"nearest": percent, "repeats": DRAWS // 2})
    for method in ("dominating", "independent"):
        for threshold in THRESHOLDS:
            yield Way(method, {"threshold": threshold, "repeats": DRAWS})


def default_ways() -> Iterator[Way]:
    """Each method as `kodkod suite` runs it with no options."""
    yield Way("clusters", {})
    yield Way("dominating", {"repeats": DRAWS})
    yield Way("independent", {"repeats": DRAWS})
    yield Way("minimum", {})
