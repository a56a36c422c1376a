"""Fingerprints of the user's code. They follow what it does, and not its comments, layout or location."""

import argparse
import functools
import hashlib
import inspect
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import PurePath
from types import FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .code_text import imported_late, instructions, passing_names, source_around, written_defaults
from .user_code import found, is_users

MAX_DEPTH = 60  # of objects within objects; what lies deeper is not looked at
_PLAIN = (type(None), bool, int, float, complex, bytes, range, np.generic)
# The objects of these modules hold noise, such as a generator's state or a progress bar's time, and no setting.
_MACHINERY = re.compile(r"(numpy\.random|random|logging|threading|multiprocessing|concurrent|tempfile|tqdm|rich)\b")
_NAMESPACES = (argparse.Namespace, SimpleNamespace)
_WRAPPERS = {property: "fget", functools.cached_property: "func", classmethod: "__func__", np.vectorize: "pyfunc"}


class Fingerprint(NamedTuple):
    """`code` follows the user's functions alone, and `whole` also the values that they use."""

    code: str
    whole: str


class _Seen(NamedTuple):
    """Holding an object keeps its id from being used again."""

    thing: Any
    mark: str


class _State(NamedTuple):
    """A variable that calls were seen to change, such as a counter, with its first mark; None if it was not there.

    If they changed an object in place, only that object is `held` to be the same, and no other in its place.
    """

    owner: Any
    mark: str | None
    held: Any = None


_Key = tuple[int, str]  # the id of a variable's owner, and its name
_states: dict[_Key, _State] = {}


def short(parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:16]


def is_own(thing: FunctionType | type | ModuleType) -> bool:
    if isinstance(thing, FunctionType):
        return is_users(thing.__code__.co_filename)
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    return any(map(is_users, vars(module).get("__path__") or [vars(module).get("__file__")]))


class _Walk:
    """Describes a callable with all of the user's code that it names and, `with_data`, the values that it uses.

    Variables that differ from those of the walk `before` are taken for state from then on.
    """

    def __init__(self, with_data: bool = True, before: "_Walk | None" = None) -> None:
        self.with_data, self.before, self.depth = with_data, before, 0
        self.seen: dict[int, _Seen] = {}
        self.variables: dict[_Key, _State] = {}
        self.texts: set[str] = set()
        self.names: set[str] = set()  # all that the code mentions
        self.passing: set[str | None] = set()
        self.namespaces: list[Any] = []  # modules too: of these, only the members that are mentioned count
        self.folder: str | None = None  # of the first function, which may move with all that is in it

    def describe(self, thing: Any) -> Fingerprint:
        marks, members = [self._variable(thing, "", thing)], set[tuple[int, str]]()
        while new := sorted(set(self._mentioned()) - members):
            members.update(new)
            for number, name in new:
                values = vars(self.namespaces[number])
                marks += [name, self._variable(values, name, values[name])]
        return Fingerprint(short(sorted(self.texts) or marks), short([sorted(self.texts), marks]))

    def _mentioned(self) -> Iterator[tuple[int, str]]:
        for number, namespace in enumerate(self.namespaces):
            wholly = isinstance(namespace, _NAMESPACES) and self.names & {"vars", "__dict__", "getattr"}
            yield from ((number, name) for name in vars(namespace) if wholly or name in self.names)

    def __call__(self, thing: Any) -> str:
        if issubclass(type(thing), (str, PurePath)):
            text = str(thing).replace(self.folder, ".") if self.folder else str(thing)
            return text if self.with_data else ""
        if issubclass(type(thing), _PLAIN):
            return repr(thing) if self.with_data else ""
        if id(thing) not in self.seen and self.depth < MAX_DEPTH:
            self.seen[id(thing)] = _Seen(thing, "itself")
            self.depth += 1
            self.seen[id(thing)] = _Seen(thing, short(self._parts(thing)))
            self.depth -= 1
        return self.seen[id(thing)].mark if id(thing) in self.seen else "deep"

    def _variable(self, owner: Any, name: str, value: Any) -> str | None:
        key = id(owner), name
        state, then = _states.get(key), self.before.variables.get(key) if self.before else None
        if state and (state.held is None or state.held is value):
            if type(value) not in (list, dict, set):  # a history or a cache may be large, and holds no code
                self(value)
            now = _State(owner, state.mark, value)
        else:
            now = _State(owner, "" if name in self.passing else self(value), value)
            if then and then.mark != now.mark:
                _states[key] = _State(owner, then.mark, value if then.held is value else None)
                now = now._replace(mark=then.mark)
        self.variables[key] = now
        return now.mark

    def _members(self, owner: Any, values: Mapping[Any, Any]) -> list[tuple[str, str]]:
        named = [(name if isinstance(name, str) else self(name), value) for name, value in values.items()]
        return [(name, mark) for name, value in named if (mark := self._variable(owner, name, value)) is not None]

    def _parts(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is FunctionType:
            return self._function(thing)
        if issubclass(kind, type):
            if not is_own(thing):
                return thing.__qualname__
            members = {n: m for n, m in vars(thing).items() if type(m) is FunctionType or not n.startswith("__")}
            return [self(base) for base in thing.__bases__], self._members(thing, members)
        if issubclass(kind, ModuleType):
            self.namespaces += [thing] if is_own(thing) else []
            return thing.__name__
        if kind in _NAMESPACES and self.with_data:
            self.namespaces.append(thing)
            return kind.__name__
        if is_own(kind):
            return self(kind), self._contents(thing), self._attributes(thing)
        if inspect.ismethod(thing) or inspect.isbuiltin(thing):
            return self(getattr(thing, "__func__", thing.__qualname__)), self(thing.__self__)
        if kind is functools.partial:
            return self(thing.func), self._members(thing, dict(enumerate(thing.args)) | thing.keywords)
        if kind in _WRAPPERS:
            return self(getattr(thing, _WRAPPERS[kind]))
        if callable(thing) and (wrapped := getattr(thing, "__wrapped__", None)) is not None:  # Numba, or a cache
            return self(wrapped)
        return self._library_object(thing) if self.with_data else None

    def _function(self, function: FunctionType) -> Any:
        code, steps = function.__code__, instructions(function.__code__)
        if not is_own(function):  # it may be a decorator's, around one of the user's
            return function.__qualname__, steps if self.depth == 1 else None, self(vars(function))
        self.texts.add(text := short([steps, imported_late(function), self.with_data or written_defaults(code)]))
        self.names.update(step.value for step in steps if isinstance(step.value, str))
        self.passing |= passing_names(source_around(code))
        if self.folder is None and os.path.isfile(code.co_filename):
            self.folder = os.path.dirname(os.path.abspath(code.co_filename)).rstrip(os.sep) or None
        used = [step.value for step in steps if step.operation in ("LOAD_GLOBAL", "LOAD_NAME")]
        marks = [self._variable(function.__globals__, name, function.__globals__.get(name)) for name in used]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not bound yet
                marks.append(self._variable(cell, name, cell.cell_contents))
        defaults = {"positional": function.__defaults__, "keyword": function.__kwdefaults__}
        return text, marks, self._members(function, defaults | vars(function))

    def _contents(self, thing: Any) -> Any:
        if not self.with_data:
            return None
        if issubclass(type(thing), dict | MappingProxyType):
            return self._members(thing, thing)
        if issubclass(type(thing), list | tuple):
            return [self(item) for item in thing]
        if issubclass(type(thing), set | frozenset):
            return sorted(map(self, thing))
        if issubclass(type(thing), np.ndarray) and not thing.dtype.hasobject:
            return thing.shape, thing.dtype.str, hashlib.sha256(thing.tobytes()).hexdigest()
        return None

    def _attributes(self, thing: Any) -> Any:
        state: Any = object.__getstate__(thing) if self.with_data else None
        parts = state if isinstance(state, tuple) else [state]  # of its dictionary, and of its slots
        values = {name: value for part in parts for name, value in (part or {}).items()}
        if self.before and id(thing) in self.before.seen:
            added = [key for name in values if (key := (id(thing), name)) not in self.before.variables]
            _states.update(dict.fromkeys(added, _State(thing, None)))
        return self._members(thing, values)

    def _library_object(self, thing: Any) -> Any:
        if (contents := self._contents(thing)) is not None:
            return contents
        if _MACHINERY.match(type(thing).__module__):
            return type(thing).__module__
        if hasattr(thing, "__dlpack__") and hasattr(thing, "tolist"):  # a tensor pickles with its address
            return self(thing.tolist())
        try:
            recipe = thing.__reduce_ex__(4)
            return self([list(part) if isinstance(part, Iterator) else part for part in recipe])
        except Exception:  # a handle or a compiled object, of which only its own description can be had
            return self(re.sub(r"0x[0-9a-f]+", "", repr(thing)))


def fingerprint(thing: Any) -> Fingerprint:
    """Changes with a callable's code, with the user's code that it names, and with the values that these use."""
    return _Walk().describe(found(thing))


@contextmanager
def allowing_state(things: Iterable[Any]) -> Iterator[None]:
    """What calls to these change within the block, such as a counter or a cache, never changes their fingerprints."""
    walks = [(found(thing), _Walk()) for thing in things]
    for thing, walk in walks:
        walk.describe(thing)
    try:
        yield
    finally:
        for thing, walk in walks:
            _Walk(before=walk).describe(thing)


def code_fingerprint(thing: FunctionType | type) -> str:
    """Follows no values, but for the defaults that are written in the code."""
    return _Walk(with_data=False).describe(thing).code
