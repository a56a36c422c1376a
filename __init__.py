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

from .errors import KodkodError

if TYPE_CHECKING:
    from .api import Archive

__version__ = "0.1.0"

# Imported on first use, so that `import kodkod` costs nothing.
_EXPORTS = {
    "Archive": ".api",
    "Result": ".archive.results",
    "Function": ".experiments.problems",
    "Recorder": ".experiments.recorder",
    "compute_features": ".analyses.landscape.sets",
}
__all__ = ["Archive", "Function", "KodkodError", "Recorder", "Result", "compute_features", "open"]


def open(path: str | os.PathLike[str]) -> Archive:
    """The archive at `path`. The file is locked only during each call, and created when data first lands."""
    from .api import Archive

    return Archive(path)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'kodkod' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
