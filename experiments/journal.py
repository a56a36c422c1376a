"""A recorder's state in files, which outlast its process. It slows evaluations, so it is kept only after a death."""

import faulthandler
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .recorder import Recorder, Trace
from .user_code import is_users


def keep_journal(f: Recorder, folder: Path) -> None:
    (folder / "improvements").touch()
    faulthandler.enable((folder / "stack").open("w"), all_threads=False)
    state = np.asarray(np.memmap(folder / "state", float, "w+", shape=2 + f.dimension))  # evaluations, seconds, best_x
    improve, written = f._improve, 0

    def counting(evaluate: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def counted(x: Any) -> Any:
            state[0], state[1] = f.evaluations, time.perf_counter() - f._started
            return evaluate(x)

        return counted

    def improving(*arguments: Any) -> int:
        nonlocal written
        count = improve(*arguments)
        with f._lock:
            if new := f.improvements[written:]:
                with (folder / "improvements").open("ab") as file:
                    file.write(np.array(new, float).tobytes())
                state[2:], written = f.best_x, written + len(new)
        return count

    f._evaluate, f._evaluate_many = counting(f._evaluate), counting(f._evaluate_many)
    f._evaluate_lists = counting(f._evaluate_lists) if f._evaluate_lists else None
    f._improve = improving  # type: ignore[method-assign, assignment]


def last_lines(folder: Path) -> str:
    """The lines of the user's code that the process died in, if it could tell."""
    stack = (folder / "stack").read_text(errors="replace") if (folder / "stack").exists() else ""
    frames = re.findall(r'(  File "(.*)", line .*\n)', stack)
    return "".join(reversed([line for line, file in frames if is_users(file)][:6]))


def read_journal(f: Recorder, folder: Path) -> Trace:
    """The run as far as it got. `f` is a new recorder like the one that kept the journal."""
    state = np.fromfile(folder / "state") if (folder / "state").exists() else np.empty(0)
    if not state.size:
        return f.trace()
    numbers = np.fromfile(folder / "improvements").tolist()
    f.evaluations, f.improvements = int(state[0]), list(zip(numbers[::2], numbers[1::2], strict=False))
    f.best_x = state[2:] if f.improvements else None
    return f.trace()._replace(seconds=state.item(1))
