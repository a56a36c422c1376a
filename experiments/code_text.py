"""What the user's code says, read from its bytecode and source without running it."""

import ast
import dis
import functools
import linecache
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from .user_code import is_users

# Calls whose results tell one process from the next, and say nothing of the code.
_PASSING = {
    *("time", "time_ns", "perf_counter", "monotonic", "process_time", "default_timer", "now", "today", "strftime"),
    *("mkdtemp", "mktemp", "getpid", "gethostname", "uuid4"),
}


class Step(NamedTuple):
    operation: str
    value: Any


@functools.lru_cache(maxsize=4096)
def instructions(code: CodeType) -> tuple[Step, ...]:
    """What a function and those within it do, without their line numbers and docstrings."""
    steps: list[Step] = []
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            steps += instructions(step.argval)
        elif isinstance(step.argval, frozenset):  # its order differs between processes
            steps += [Step(step.opname, item) for item in sorted(step.argval, key=repr)]
        elif step.opname != "EXTENDED_ARG":
            steps.append(Step(step.opname, step.argval))
    return tuple(steps)


def _imports(steps: tuple[Step, ...], package: str | None) -> Iterator[str]:
    """Everything that these steps import and that may be a module."""
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.operation == "IMPORT_NAME":
            with suppress(ImportError):
                module = resolve_name("." * level.value + step.value, package)
                yield from (module, *(f"{module}.{member}" for member in members.value or ()))


def _is_in_users_package(module: str) -> bool:
    """Looking for the module itself would import its package, which a library's may take long over."""
    top = find_spec(module.partition(".")[0])
    return top is not None and any(map(is_users, top.submodule_search_locations or [str(top.origin)]))


def imported_late(function: FunctionType) -> dict[str, tuple[Step, ...]]:
    """The user's modules that a function imports only when it is called, and those that they import."""
    found: dict[str, tuple[Step, ...]] = {}
    waiting = list(_imports(instructions(function.__code__), function.__globals__.get("__package__")))
    while waiting:
        name = waiting.pop()
        with suppress(ImportError, ValueError, OSError, SyntaxError):
            if name not in found and _is_in_users_package(name) and (spec := find_spec(name)) and spec.has_location:
                found[name] = instructions(compile(Path(str(spec.origin)).read_bytes(), name, "exec"))
                waiting += _imports(found[name], spec.parent)
    return found


@functools.lru_cache(maxsize=4096)
def _source(code: CodeType, identity: int) -> str:
    linecache.checkcache(code.co_filename)
    return "".join(linecache.getlines(code.co_filename))


def source_around(code: CodeType) -> str:
    """The file that some code is from, as first seen: an edit changes nothing in a program that is running."""
    return _source(code, id(code))  # equal code may come from different text


@functools.lru_cache(maxsize=64)
def nodes_in(source: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except SyntaxError:  # a notebook's cell may hold more than Python
        return []


def name_in(node: ast.AST) -> str | None:
    """The last name in `a` or `a.b`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def _items(node: ast.AST) -> Sequence[ast.AST]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


@functools.lru_cache(maxsize=64)
def passing_names(source: str) -> set[str | None]:
    """The variables that a file sets to the time, a temporary folder or the like, and to nothing else."""
    nodes, passing = nodes_in(source), set()
    for node in nodes:
        if isinstance(node, ast.Assign):
            for target, value in zip(_items(node.targets[0]), _items(node.value), strict=False):
                if isinstance(value, ast.Call) and name_in(value.func) in _PASSING:
                    passing.add(target)
    stored = {node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)}
    return set(map(name_in, passing)) - set(map(name_in, stored - passing))


def written_defaults(code: CodeType) -> list[str]:
    """A function's parameters as they are written, defaults included."""
    return [
        ast.dump(node.args)
        for node in nodes_in(source_around(code))
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name
    ]
