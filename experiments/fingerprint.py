"""Fingerprints of the user's code. They follow what it does, and not its comments, layout or location."""

import ast
import dis
import functools
import hashlib
import importlib.util
import linecache
import random
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .user_code import found, is_users

MAX_DEPTH = 40  # of objects within objects; what lies deeper is not looked at
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, np.generic)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)  # their state is noise, and no setting
_became: dict[str, str] = {}  # a fingerprint after calls changed the code's own state, and the one before


def _short(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


@functools.lru_cache(maxsize=4096)
def _instructions(code: CodeType) -> tuple[tuple[str, Any], ...]:
    """What a function and those within it do, without their line numbers and docstrings."""
    steps: list[tuple[str, Any]] = []
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            steps += _instructions(step.argval)
        else:
            steps.append((step.opname, step.argval))
    return tuple(steps)


def _is_own(thing: Any) -> bool:
    if isinstance(thing, FunctionType):
        return is_users(thing.__code__.co_filename)
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(name)
    return name == "__main__" or module is None or is_users(getattr(module, "__file__", None))


class _Walk:
    """Describes a callable with all of the user's code that it names and, `with_data`, the values that it uses."""

    def __init__(self, with_data: bool) -> None:
        self.with_data, self.depth = with_data, 0
        self.seen: dict[int, tuple[Any, str]] = {}  # holding each object keeps its id from being used again

    def __call__(self, thing: Any) -> str:
        if isinstance(thing, _PLAIN):
            return repr(thing) if self.with_data else ""
        if id(thing) not in self.seen and self.depth < MAX_DEPTH:
            self.seen[id(thing)], self.depth = (thing, "itself"), self.depth + 1
            self.seen[id(thing)], self.depth = (thing, _short(repr(self._parts(thing)))), self.depth - 1
        return self.seen.get(id(thing), (thing, "deep"))[1]

    def _parts(self, thing: Any) -> Any:
        if isinstance(thing, FunctionType) and (_is_own(thing) or self.depth == 1):
            return self._function(thing)
        if isinstance(thing, type) and _is_own(thing):
            members = {n: m for n, m in vars(thing).items() if isinstance(m, FunctionType) or not n.startswith("__")}
            return [self(base) for base in thing.__bases__], [(name, self(m)) for name, m in members.items()]
        if isinstance(thing, ModuleType):
            return thing.__name__
        if isinstance(thing, MethodType):
            return self(thing.__func__), self(thing.__self__)
        if isinstance(thing, functools.partial):
            return self(thing.func), self(thing.args), self(thing.keywords)
        if isinstance(thing, property):
            return self(thing.fget)
        if (wrapped := getattr(thing, "__wrapped__", None)) is not None:  # as by Numba, or a cache
            return self(wrapped)
        if callable(thing) and hasattr(thing, "__qualname__"):
            return thing.__qualname__
        return self._data(thing) if self.with_data else None

    def _function(self, function: FunctionType) -> Any:
        steps = _instructions(function.__code__)
        text = [(step, sorted(map(repr, value)) if isinstance(value, frozenset) else value) for step, value in steps]
        if not _is_own(function):
            return text
        names = [value for _, value in steps if isinstance(value, str)]
        used = [function.__globals__.get(value) for step, value in steps if step in ("LOAD_GLOBAL", "LOAD_NAME")]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not bound yet
                used.append(cell.cell_contents)
        late = [_source_of(value) for step, value in steps if step == "IMPORT_NAME"]
        defaults = self(function.__defaults__), self(function.__kwdefaults__)
        return text, defaults, late, [self(thing) for thing in _with_members(used, names)]

    def _data(self, thing: Any) -> Any:
        if isinstance(thing, dict):
            return [(self(key), self(value)) for key, value in thing.items()]
        if isinstance(thing, list | tuple | set | frozenset):
            return (sorted if isinstance(thing, set | frozenset) else list)(map(self, thing))
        if isinstance(thing, _GENERATORS):
            return "generator"
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return thing.shape, thing.dtype.str, hashlib.sha256(thing.tobytes()).hexdigest()
        if _is_own(type(thing)):
            return self(type(thing)), self(object.__getstate__(thing))
        import joblib

        try:
            return joblib.hash(thing)
        except Exception:  # a handle or a compiled object, of which only its own description can be had
            return re.sub(r"0x[0-9a-f]+", "", repr(thing))


def _with_members(things: Iterable[Any], names: list[str]) -> list[Any]:
    """The things and, of the user's modules among them, the members that have one of the names."""
    listed = list(things)
    for thing in listed:  # it grows, for modules within modules
        if isinstance(thing, ModuleType) and (_is_own(thing) or _is_plain_folder(thing)):
            members = (vars(thing)[name] for name in dict.fromkeys(names) if name in vars(thing))
            listed += [member for member in members if not any(member is other for other in listed)]
    return listed


def _is_plain_folder(module: ModuleType) -> bool:
    return getattr(module, "__file__", None) is None and any(map(is_users, getattr(module, "__path__", ())))


def _source_of(module: str) -> str | None:
    """The code of a user's module that a function imports only when it is called."""
    with suppress(ImportError, ValueError, OSError, SyntaxError):
        spec = importlib.util.find_spec(module)
        if spec and spec.has_location and is_users(spec.origin):
            return ast.dump(ast.parse(Path(str(spec.origin)).read_bytes()))
    return None


def fingerprint(thing: Any) -> str:
    """Changes with a callable's code, with the user's code that it names, and with the values that these use."""
    mark = _short(_Walk(with_data=True)(found(thing)))
    return _became.get(mark, mark)


@contextmanager
def allowing_state(things: Iterable[Any]) -> Iterator[None]:
    """Whatever calls to these change within the block, such as a counter or a cache, keeps their fingerprints."""
    before = [(thing, fingerprint(thing)) for thing in things]
    try:
        yield
    finally:
        for thing, mark in before:
            _became[_short(_Walk(with_data=True)(found(thing)))] = mark


@functools.lru_cache(maxsize=64)
def _block(code: CodeType, file: str, line: int) -> tuple[dict[str, str], list[str]]:
    """The fingerprint of the `with` block that starts at a line, under its place in the file, and the names in it."""
    linecache.checkcache(file)
    try:
        nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
    except SyntaxError:  # a notebook's cell may hold more than Python
        return {}, []
    blocks = [n for n in nodes if isinstance(n, ast.With) and any(".record(" in ast.unparse(item) for item in n.items)]
    for number, block in enumerate(sorted(blocks, key=lambda block: block.lineno)):
        if block.lineno <= line <= (block.items[-1].context_expr.end_lineno or 0):
            body = ast.Module(block.body, [])
            names = [
                n.id if isinstance(n, ast.Name) else n.attr
                for n in ast.walk(body)
                if isinstance(n, ast.Name | ast.Attribute)
            ]
            return {_short(f"{Path(file).name} {number}"): _short(ast.dump(body))}, names
    return {}, []


def loop_fingerprints(caller: FrameType) -> dict[str, str]:
    """Fingerprints of a `with archive.record(...)` block, and of each of the user's functions and classes in it.

    Values are left out, as a loop's variables differ from run to run.
    """
    parts, names = _block(caller.f_code, caller.f_code.co_filename, caller.f_lineno)
    visible = caller.f_globals | dict(caller.f_locals)
    for thing in _with_members((visible[name] for name in names if name in visible), names):
        thing = thing.func if isinstance(thing, functools.partial) else thing
        code = thing if isinstance(thing, FunctionType | type) else type(thing)
        if _is_own(code):
            parts = parts | {_short(code.__qualname__): _short(_Walk(with_data=False)(code))}
    return parts
