"""SELECTOR (Cenikj et al., GECCO 2022): its outcomes, its ways of choosing suites, and their scaled counterparts."""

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
# The paper calls an outcome robust that 25 of 30 suites give.
ROBUST = 25 / 30
# Its results for the first portfolio: how many suites showed no difference between DE and RealSpacePSO, DE and CMA,
# and RealSpacePSO and CMA, and how many it tested.
NO_DIFFERENCE = {
    "all": ((0, 1, 0), 1),
    "bbob": ((0, 1, 0), 1),
    "cec2013": ((1, 1, 1), 1),
    "cec2014": ((1, 1, 1), 1),
    "cec2015": ((0, 0, 1), 1),
    "cec2017": ((0, 1, 0), 1),
    "clusters split=10 nearest=25": ((15, 15, 0), 15),
    "dominating threshold=0.9": ((30, 27, 5), 30),
    "independent threshold=0.9": ((30, 27, 3), 30),
}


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
    """Each of these methods as `kodkod suite` runs it with no other options."""
    yield Way("clusters", {})
    yield Way("dominating", {"repeats": DRAWS})
    yield Way("independent", {"repeats": DRAWS})
    yield Way("minimum", {})
