"""What every suite method returns."""

from dataclasses import dataclass

import numpy as np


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
