"""One DuckDB file for black-box optimisation experiments and their analyses.

>>> import kodkod
>>> archive = kodkod.open("a.duckdb")  # doctest: +SKIP
>>> archive.ingest("coco:bbob/2009/BIPOP")  # doctest: +SKIP
>>> archive.query("SELECT * FROM ert WHERE target = 1e-8")  # doctest: +SKIP
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import IngestError, KodkodError

__version__ = "0.2.0"
__all__ = [
    "Archive",
    "FeatureGroup",
    "FeatureSet",
    "Function",
    "IngestError",
    "KodkodError",
    "Loader",
    "Measure",
    "Model",
    "Recorder",
    "Result",
    "SuiteMethod",
    "compute_features",
    "open",
]

# Type checkers see the real names. Programs get each on first use, so that `import kodkod` costs nothing.
if TYPE_CHECKING:
    from .analyses.data.measures import Measure
    from .analyses.landscape.sets import FeatureSet, compute_features
    from .analyses.landscape.sheet import FeatureGroup
    from .analyses.selectors.models.protocol import Model
    from .analyses.suites.choice import SuiteMethod
    from .api import Archive
    from .archive.results import Result
    from .experiments.problems import Function
    from .experiments.recorder import Recorder
    from .loaders.formats import Loader
else:
    _HOMES = {
        "Archive": ".api",
        "FeatureGroup": ".analyses.landscape.sheet",
        "FeatureSet": ".analyses.landscape.sets",
        "Function": ".experiments.problems",
        "Loader": ".loaders.formats",
        "Measure": ".analyses.data.measures",
        "Model": ".analyses.selectors.models.protocol",
        "Recorder": ".experiments.recorder",
        "Result": ".archive.results",
        "SuiteMethod": ".analyses.suites.choice",
        "compute_features": ".analyses.landscape.sets",
    }

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'kodkod' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__


def open(path: str | os.PathLike[str]) -> Archive:
    """The archive at a path. The file is locked only during each call, and created when data first lands.

    Args:
        path: A DuckDB file, or an exported Parquet folder, which can only be read.
    """
    from .api import Archive

    return Archive(path)
