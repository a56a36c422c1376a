"""Tables with a column of results for each algorithm, function or run, turned into one row per result."""

import numpy as np
import pyarrow as pa

from ..options import Options
from ..text.table import Table
from .column_names import RUN_LABEL, words
from .kinds import FUNCTION_LABEL, RESULTS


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
    if not header.has("algorithm") and not options.algorithm and not any(map(str.isdigit, labels)):
        return "algorithm"
    if role == "score" and not options.score:
        return "score_name"
    raise table.refuse(
        f"--column gives {len(labels)} columns the role {role}, but their names are not those of algorithms, "
        "functions or runs; name one column"
    )


def lengthen(table: Table, options: Options) -> None:
    """If --column gives several columns one role, stack them. An empty cell there was not run."""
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
        table.put(differing, differing, pa.array(labels).take(column))
