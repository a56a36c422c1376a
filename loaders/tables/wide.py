"""Tables with a column of results for each algorithm, function, run or budget, turned into one row per result."""

import numpy as np
import pyarrow as pa

from ..options import Options
from ..text.table import Table
from .column_names import RUN_LABEL, words
from .kinds import FUNCTION_LABEL, RESULTS, feature_columns, is_mixed


def _what_differs(table: Table, labels: list[str], role: str, options: Options) -> str | None:
    """The role of what the columns' names say."""
    header = table.header
    has_function = options.function or header.has("function", "function_name", "problem")
    if all(map(FUNCTION_LABEL.fullmatch, labels)) and not has_function:
        return "function"
    if len(labels) == 1:
        return None
    if all(RUN_LABEL.fullmatch(words(label)) for label in labels) and not header.has("run"):
        return "run"
    if not has_function and (header.has("algorithm") or options.algorithm or all(map(str.isdigit, labels))):
        return "function"
    if all(map(str.isdigit, labels)):
        counts_runs = sorted(map(int, labels)) in (list(range(len(labels))), list(range(1, len(labels) + 1)))
        if not header.has("run" if counts_runs else "evaluations") and (counts_runs or role in ("value", "error")):
            return "run" if counts_runs else "evaluations"
    elif not header.has("algorithm") and not options.algorithm:
        return "algorithm"
    if role == "score" and not options.score:
        return "score_name"
    raise table.refuse(
        f"--column gives {len(labels)} columns the role {role}, but their names are not those of algorithms, "
        "functions or runs; name one column"
    )


def lengthen(table: Table, options: Options) -> None:
    """If --column gives several columns one role, stack them. An empty cell there was not run."""
    if is_mixed(table.header):
        table.used.update(feature_columns(table.header))  # their own loader has read them
    for role in RESULTS:
        columns = [n for n, stated in sorted(table.header.stated.items()) if stated == role]
        labels = [table.header.names[n] for n in columns]
        differing = _what_differs(table, labels, role, options) if columns else None
        if differing is None:
            continue
        if differing == "function":
            labels = [found[1] if (found := FUNCTION_LABEL.fullmatch(label)) else label for label in labels]
        values = np.concatenate([table.numbers(n) for n in columns])
        filled = np.flatnonzero(~np.isnan(values))
        if not len(filled):
            raise table.refuse(f"the columns with the role {role} hold no number")
        if len(filled) < len(values):
            table.note("no figure", f"left out {len(values) - len(filled):,} cells with no number, as not run")
        column, row = np.divmod(filled, table.rows)
        table.keep(row)
        table.put(role, role, pa.array(values[filled]))
        if differing == "evaluations" and not table.header.has("run", "seed"):
            table.put("run", "run", pa.array(row))
        table.put(differing, differing, pa.array(labels).take(column))
