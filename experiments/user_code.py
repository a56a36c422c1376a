"""Finding the user's own code by `module:name`. Only what the user types is imported, never a stored name."""

import functools
import importlib
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import KodkodError


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def shareable(error: BaseException) -> str:
    """An error's description for the archive: short, and without the folders of this machine."""
    text = describe(error)[:2000].encode(errors="replace").decode()
    for folder in (os.getcwd(), os.path.expanduser("~")):  # these may have spaces
        text = text.replace(folder, "/.") if len(folder) > 3 else text
    return re.sub(r"""(?<![\w.)\]])(?:[A-Za-z]:)?(?:[/\\]+[^/\\\s'"]+)+[/\\]+""", "", text)[:500]


@dataclass(frozen=True)
class Imported:
    """A callable that travels to workers as its name, so that its module need not be picklable."""

    reference: str
    folder: str = field(default_factory=os.getcwd)

    @property
    def name(self) -> str:
        return self.reference.rpartition(":")[2]

    @functools.cached_property
    def target(self) -> Callable[..., Any]:
        module, folder = self.reference.rpartition(":")[0], self.folder
        if not module or not self.name:
            raise KodkodError(f"{self.reference!r} is not of the form MODULE:NAME, such as model:loss")
        if module.endswith(".py"):
            file = Path(folder, module).resolve()
            module, folder = file.stem, str(file.parent)
        if folder not in sys.path:
            sys.path.insert(0, folder)
        try:
            importlib.invalidate_caches()
            target: Any = functools.reduce(getattr, self.name.split("."), importlib.import_module(module))
        except Exception as error:
            raise KodkodError(f"cannot load {self.reference} from the working folder: {describe(error)}") from error
        if not callable(target):
            raise KodkodError(f"{self.reference} is not a function")
        return target

    def __call__(self, *arguments: Any) -> Any:
        return self.target(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Imported, (self.reference, self.folder)


def name_of(function: Callable[..., Any]) -> str | None:
    """The name that a callable was defined under; None for a lambda or an object."""
    name = function.name if isinstance(function, Imported) else getattr(function, "__name__", None)
    return None if name == "<lambda>" else name


def found(function: Any) -> Any:
    """The object itself, imported if it was given by name."""
    return function.target if isinstance(function, Imported) else function
