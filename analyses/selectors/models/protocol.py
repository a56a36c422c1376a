"""What a selector model is."""

from typing import Protocol

import numpy as np

from ..cases import Cases
from ..settings import Settings
from .arrays import Arrays


class Model(Protocol):
    """A way to choose. Once fitted it is numeric arrays, so that an archive can keep it without any code.

    It may also have `max_algorithms`, and `check(arrays, features)` to refuse stored arrays.
    """

    name: str
    uses_features: bool  # and so pays for a sample

    def fit(self, cases: Cases, settings: Settings, seed: int, /) -> Arrays:
        """Learn from `cases.features`, `cases.dimension` and `cases.loss`, which has a column per algorithm."""

    def scores(self, arrays: Arrays, features: np.ndarray, dimension: np.ndarray, /) -> np.ndarray:
        """A row per case and a column per algorithm; higher is better."""
