"""Finding the user's own code by `module:name`, and telling what went wrong in it.

Only what the user types is imported, never a stored name.
"""

import functools
import importlib
import os
import pkgutil
import re
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import KodkodError

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = (
    "<frozen",
    *(
        f"{folder}{os.sep}"
        for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    ),
)
_imported: dict[str, tuple[Path, int]] = {}  # the modules that references brought in: their file, and when it changed


def is_users(file: str | None) -> bool:
    """Whether a source file is the user's own, and neither Python's, an installed library's nor kodkod's."""
    return file is not None and not file.startswith(_INSTALLED) and not _is_kodkods(file)


@functools.cache
def _is_kodkods(file: str) -> bool:
    path = Path(os.path.realpath(file))
    return _PACKAGE in path.parents and path.is_file() and path.with_name("__init__.py").exists()


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def located(error: BaseException) -> str:
    """An error's description, under the lines of the user's code that led to it, or else the last few."""
    frames = traceback.extract_tb(error.__traceback__)
    shown = [frame for frame in frames if is_users(frame.filename)][-6:] or frames[-2:]
    return "".join(traceback.format_list(shown)) + describe(error)


def shareable(error: BaseException) -> str:
    """An error's description for the archive: short, and without the folders of this machine."""
    text = describe(error)[:2000].encode(errors="replace").decode()
    for folder in (os.getcwd(), os.path.expanduser("~")):  # these may have spaces
        text = text.replace(folder, "/.") if len(folder) > 3 else text
    return re.sub(r"""(?<![\w.)\]])(?:[A-Za-z]:)?(?:[/\\]+[^/\\\s'"]+)+[/\\]+""", "", text)[:500]


@contextmanager
def keeping_folder() -> Iterator[None]:
    """Return to the working folder, which the user's code may leave. It may be gone, before or after."""
    folder = os.curdir
    with suppress(OSError):
        folder = os.getcwd()
    try:
        yield
    finally:
        with suppress(OSError):
            os.chdir(folder)


def _changed_at(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0


def _import_from(folder: Path, module: str) -> Any:
    """Import as if for the first time where a file was edited since, or another folder's module has the name."""
    here = {found.name for found in pkgutil.iter_modules([str(folder)])}
    edited = any(_changed_at(file) != then for file, then in _imported.values())
    for name, (file, _) in list(_imported.items()):
        top = name.partition(".")[0]
        if edited or (top in here and file.parent != folder and folder / top not in file.parents):
            sys.modules.pop(name, None)
            del _imported[name]
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        return importlib.import_module(module)
    finally:
        for name in sys.modules.keys() - before:
            if is_users(source := getattr(sys.modules[name], "__file__", None)):
                _imported[name] = Path(str(source)), _changed_at(Path(str(source)))


@dataclass(frozen=True)
class Imported:
    """A callable that travels to workers as its name, so that its module need not be picklable.

    A worker imports it once for each `command`, so that an edit in the meantime changes nothing.
    """

    reference: str
    folder: str = field(default_factory=os.getcwd)
    command: str = field(default_factory=lambda: os.urandom(8).hex(), compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.reference.rpartition(":")[2]

    @functools.cached_property
    def target(self) -> Callable[..., Any]:
        return _load(self.reference, self.folder, self.command)

    def __call__(self, *arguments: Any) -> Any:
        return self.target(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Imported, (self.reference, self.folder, self.command)


@functools.lru_cache(maxsize=256)
def _load(reference: str, working_folder: str, command: str) -> Callable[..., Any]:
    (module, _, name), folder, file = reference.rpartition(":"), Path(working_folder), None
    if not module or not name:
        raise KodkodError(f"{reference!r} is not of the form MODULE:NAME, such as model:loss")
    if module.endswith(".py"):
        file = Path(os.path.realpath(folder / os.path.expanduser(module)))
        if not file.is_file():
            raise KodkodError(f"cannot load {reference}: there is no file {module}")
        module, folder = file.stem, file.parent
    try:
        loaded = _import_from(folder, module)
        target: Any = functools.reduce(getattr, name.split("."), loaded)
    except (Exception, SystemExit) as error:
        raise KodkodError(f"cannot load {reference} from the working folder: {describe(error)}") from error
    if file and os.path.realpath(getattr(loaded, "__file__", "")) != str(file):
        raise KodkodError(f"cannot load {reference}: another module {module} is imported already; rename the file")
    if not callable(target):
        raise KodkodError(f"{reference} is not a function")
    return target


def name_of(function: Callable[..., Any]) -> str | None:
    """The name that a callable was defined under; None for a lambda or an object."""
    if isinstance(function, functools.partial):
        return name_of(function.func)
    name = function.name if isinstance(function, Imported) else getattr(function, "__name__", None)
    return None if name == "<lambda>" else name


def found(function: Any) -> Any:
    """The object itself, imported if it was given by name."""
    return function.target if isinstance(function, Imported) else function
