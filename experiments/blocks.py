"""Fingerprints of a `with archive.record(...)` block."""

import ast
import functools
from pathlib import Path
from types import FrameType, FunctionType, ModuleType

from .code_text import name_in, nodes_in, source_around
from .fingerprint import code_fingerprint, is_own, short


def _record_call(block: ast.With) -> str | None:
    """The algorithm of a `with archive.record(...)` block, as it is written."""
    for item in block.items:
        if isinstance(call := item.context_expr, ast.Call) and name_in(call.func) == "record":
            return ast.dump([*call.args, *(k.value for k in call.keywords if k.arg in ("algorithm", None)), call][0])
    return None


@functools.lru_cache(maxsize=64)
def _block(source: str, file: str, line: int) -> tuple[dict[str, str], set[str]]:
    """The fingerprint of the `with` block that starts at a line, and the names in it.

    It is known by its file, and its place among the blocks that record the same algorithm.
    """
    blocks = [node for node in nodes_in(source) if isinstance(node, ast.With) and _record_call(node)]
    for block in blocks:
        if block.lineno <= line <= (block.items[-1].context_expr.end_lineno or 0):
            place = sum(other.lineno < block.lineno and _record_call(other) == _record_call(block) for other in blocks)
            body = ast.Module(block.body, [])
            return {short([Path(file).name, place]): short(ast.dump(body))}, {
                *filter(None, map(name_in, ast.walk(body)))
            }
    return {}, set()


def loop_fingerprints(caller: FrameType) -> dict[str, str]:
    """Fingerprints of a `with archive.record(...)` block, and of each of the user's functions and classes in it.

    Values are left out, as a loop's variables differ from run to run.
    """
    parts, names = _block(source_around(caller.f_code), caller.f_code.co_filename, caller.f_lineno)
    visible = caller.f_globals | dict(caller.f_locals)
    things = [visible[name] for name in sorted(names) if name in visible]
    for thing in things:  # it grows by the members of the user's modules
        if isinstance(thing, ModuleType) and is_own(thing):
            members = (vars(thing)[name] for name in sorted(names) if name in vars(thing))
            things += [member for member in members if not any(member is other for other in things)]
        thing = thing.func if isinstance(thing, functools.partial) else thing
        code = thing if isinstance(thing, FunctionType | type) else type(thing)
        if is_own(code):
            parts = parts | {short(code.__qualname__): code_fingerprint(code)}
    return parts
