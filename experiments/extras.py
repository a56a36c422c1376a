"""Importing the compiled libraries of the extra `cec`, which not every platform has."""

import platform
import sys
from importlib import import_module
from types import ModuleType

from ..errors import KodkodError


def _way_out(module: str) -> str:
    """The platforms are those of the markers in pyproject.toml."""
    if module == "pygmo" and sys.platform != "linux":
        return "PyPI has wheels of it only for Linux, so kodkod's `cec` extra leaves it out here; try conda-forge"
    if module == "minionpy" and sys.platform == "linux" and platform.machine() != "x86_64":
        return (
            f"PyPI has no wheel of it for Linux on {platform.machine()}, so kodkod's `cec` extra leaves it out here; "
            "build it from its source"
        )
    return "install kodkod's `cec` extra" if module in ("pygmo", "minionpy") else "install kodkod again"


def import_library(module: str, user: str) -> ModuleType:
    """`user` is the suite or optimiser that needs it."""
    try:
        return import_module(module)
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError) and error.name == module:
            raise KodkodError(f"{user} needs {module}: {_way_out(module)}") from error
        raise KodkodError(f"{user} needs {module}, which is installed but cannot be imported: {error}") from error
