"""What a suite method is, and what it returns."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .space import Space


@dataclass(frozen=True)
class Suite:
    """One chosen suite: ascending row numbers, and for graph methods the threshold they were chosen at."""

    members: np.ndarray
    threshold: float | None = None
    proven: bool | None = None


@dataclass(frozen=True)
class Choice:
    """The suites that a method drew, with the clusters behind them where it has any."""

    suites: list[Suite]
    clusters: np.ndarray | None = None
    silhouettes: dict[int, float] | None = None
    replayable: bool = True


class SuiteMethod(Protocol):
    """A way of choosing instances. `choose` may also take `size`, `repeats` and `seed`, by those names."""

    name: str

    def choose(self, space: Space, /) -> Choice: ...
