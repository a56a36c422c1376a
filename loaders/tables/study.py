"""Optuna's `trials_dataframe`: each trial is one evaluation of one run."""

import math
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..options import Options
from ..text.table import Table
from .column_names import CONSTRAINT, MAXIMISED, words
from .keys import file_stem, marked

_OWN_COLUMN = re.compile(r"params|(user|system)attrs|datetime|duration$|intermediatevalues")
_CONVINCING = 3  # standard deviations


def _value_column(table: Table) -> int:
    header = table.header
    found = header.having("value", "error") or [n for n, key in enumerate(header.keys) if key.startswith("value")]
    if len(found) > 1 and not header.has("value", "error"):
        raise table.refuse(
            f"the study has several objectives, and kodkod stores runs with one; choose it, as in "
            f"--column value={header.called(found[0])}"
        )
    return found[0]


def _breaks_constraint(cell: str | None) -> bool:
    return any(float(number) > 0 for number in re.findall(r"-?(?:\d+\.?\d*(?:e[+-]?\d+)?|inf)", cell or ""))


def _check_direction(table: Table, column: int, values: np.ndarray) -> None:
    """The table does not give the study's direction. Optuna's default is taken unless the trials speak against it."""
    drift = np.corrcoef(np.arange(len(values)), values.argsort().argsort())[0, 1] if len(set(values)) > 2 else 0
    if drift * math.sqrt(len(values)) > _CONVINCING or MAXIMISED.fullmatch(words(table.header.names[column])):
        message = "it looks like a study that was maximised; give --direction max, or else --direction min"
        raise table.refuse(message, advice=("--direction", "max"))
    table.note("direction", "took the study to minimise, as Optuna does by default; if not, give --direction max")


def read_study(table: Table, options: Options) -> Options:
    """Make the table one of a run's steps. Returns the options with what a study implies."""
    keys = table.header.keys
    value, state = _value_column(table), keys.index("state") if "state" in keys else None
    if state is not None:
        started = ~marked(table.labels(state), lambda word: str(word).upper().endswith(("WAITING", "RUNNING")))
        if not started.any():
            raise table.refuse("no trial has ended")
        table.keep(np.flatnonzero(started))
    counts = marked(table.labels(state), lambda word: state is None or str(word).upper().endswith("COMPLETE"))
    if "systemattrsconstraints" in keys:
        counts &= ~marked(table.labels(keys.index("systemattrsconstraints")), _breaks_constraint)
    header, values = table.header, table.numbers(value)
    table.used.update(
        n
        for n, name in enumerate(header.names)
        if (_OWN_COLUMN.match(keys[n]) and not CONSTRAINT.fullmatch(words(name))) or keys[n].startswith("value")
    )
    if not options.direction and not header.has("direction"):
        _check_direction(table, value, values[counts & np.isfinite(values)])
    if not counts.all():
        table.note("no value", f"{(~counts).sum():,} pruned, failed or infeasible trials count, but give no value")
    table.put("value", header.roles[value] or "value", pa.array(np.where(counts, values, np.nan)))
    table.put("number", "step", pa.array(table.counts(keys.index("number")) + 1))
    if not options.function and not header.has("function", "function_name", "problem"):
        options = replace(options, function=file_stem(table.member.name))
        table.note("no function", f"named the function {options.function} after the file; --function names it")
    searched = sum(key.startswith("params") for key in keys)
    dimension = options.dimension or (None if header.has("dimension") else searched or None)
    return replace(options, dimension=dimension, per_step=options.per_step or 1)
