"""Which algorithm each row of a table is about, and under which settings."""

import posixpath
import re
from typing import Any, NamedTuple

import numpy as np

from ...progress import listing
from ..options import Options
from ..text.table import Labels, Table
from .keys import FUNCTION_IN_NAME, described, file_stem, group, marked, note_similar
from .problems import is_unprintable

_NO_NAME = re.compile(r"(?i)(convergence|results?|history|log|output|data|runs?|seed|trial|[\W\d_])*+")


class Configurations(NamedTuple):
    """Each row's index into the names, and into the settings."""

    codes: np.ndarray
    names: list[str | None]
    settings: list[dict[str, Any]]

    @property
    def by_name(self) -> dict[str, dict[str, Any]]:
        return dict(zip(map(str, self.names), self.settings, strict=True))


def _after_file(table: Table, options: Options) -> str:
    """The file's name, less the function if it gives that. Within an input, the folder's if the rest says nothing."""
    stem, folder = file_stem(table.member.name), posixpath.basename(posixpath.dirname(table.member.name))
    has_function = options.function or table.header.has("function", "function_name", "problem")
    rest = stem if has_function else FUNCTION_IN_NAME.sub("", stem).strip("_ -")
    return (folder if _NO_NAME.fullmatch(rest) else "") or rest or stem


def _algorithms(table: Table, options: Options) -> Labels:
    """Each row's algorithm: from --algorithm, else the column, else the file's name."""
    column = table.find("algorithm")
    labels = table.labels(column)
    if options.algorithm:
        if len(named := [name for name in labels.names if name]) > 1:
            raise table.refuse(f"--algorithm would join {listing(named, 3)} into one; leave it out, and rename later")
        return Labels(table.codes(None), [options.algorithm])
    if column is None:
        name = _after_file(table, options)
        table.note("no algorithm", f"named the algorithm {name} after the file; --algorithm gives another name")
        return Labels(labels.codes, [name])
    way = "fill it in" if len(labels.names) > 2 else "or give --algorithm"
    table.forbid(marked(labels, lambda name: name is None), column, f"but each row needs one; {way}")
    table.forbid(marked(labels, is_unprintable), column, "which has a control character; remove it")
    note_similar(table.note, labels.names)
    return labels


def configurations(table: Table, options: Options) -> Configurations:
    """Each row's algorithm, with its settings in its name, so that configurations never pool."""
    said = _algorithms(table, options)
    if not table.header.has("setting"):
        return Configurations(said.codes, said.names, [{} for _ in said.names])
    codes, settings = described(table, "setting")
    groups = group(said.codes, codes)
    own = [settings[code] for code in codes[groups.first]]
    names: list[str | None] = []
    for row, values in zip(groups.first, own, strict=True):
        words = ", ".join(f"{key}={value}" for key, value in values.items())
        names.append(f"{said.names[said.codes[row]]}" + (f" ({words})" if words else ""))
    return Configurations(groups.of, names, own)
