"""From what the user named to sources, or to refusals that name the input."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa

from ..errors import KodkodError
from ..progress import track
from ..schema.evaluations import Evaluations
from ..schema.records import Note, Source
from ..workers import Workers
from .coco.reference import installed
from .files.packs import Pack, open_packs
from .files.unpack import COMPRESSED_NAME, escaped
from .formats import FORMATS, Loader
from .options import Options
from .recognition import assign
from .text.header import parse_column

_MANY_TABLES, _TABLES_A_TASK = 100, 50


class Reading(NamedTuple):
    label: str
    source: Source


def refusal(label: str, error: KodkodError) -> KodkodError:
    """The error under the input's label, which takes the place of its name if the message starts with that."""
    label, message = escaped(label), escaped(error.message)
    path = "/" + COMPRESSED_NAME.sub("", label).replace(os.sep, "/")
    for mark in re.finditer(r"[:,] ", message):
        if path.endswith("/" + message[: mark.start()]):
            return KodkodError(label + message[mark.start() :], error.advice)
    return KodkodError(f"{label}: {message}", error.advice)


def _words(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else [str(word) for word in given]


def _column_options(columns: Any, ignore: Any) -> dict[str, tuple[str, ...] | None]:
    """--column and --ignore in one form, whichever way Python or the command line gave them."""
    if isinstance(columns, Mapping):
        columns = [f"{role}={name}" for role, names in columns.items() for name in _words(names)]
    stated = {"=".join(parse_column(word)) for word in _words(columns or ())}
    return {"columns": tuple(sorted(stated)) or None, "ignore": tuple(sorted(set(_words(ignore or ())))) or None}


def make_options(format: str | Loader | None, given: dict[str, Any]) -> Options:
    if isinstance(format, str):
        if format not in FORMATS:
            raise KodkodError(f"there is no format {format}; the formats are {', '.join(FORMATS)}")
    elif isinstance(format, type) or not isinstance(format, Loader | None):
        raise KodkodError(f"{format!r} is no loader; give a format's name, or an object with OPTIONS and load()")
    given = given | _column_options(given.get("columns"), given.get("ignore"))
    given = {name: value for name, value in given.items() if value is not None}
    if given.get("per_step", 1) < 1:
        raise KodkodError("--per-step must be 1 or more")
    if "run_length" in given:
        length = str(given["run_length"]).lower()
        given["run_length"] = length if length == "last" else str(Evaluations.parse(length))
    for name in ("suite", "function", "algorithm", "feature_set", "score"):
        if name in given:
            given[name] = (given[name].lower() if name == "suite" else str(given[name])).strip()
            if not given[name]:
                raise KodkodError(f"the {name.replace('_', ' ')} cannot be empty")
    for name, value in given.items():
        if isinstance(value, str) and escaped(value) != value:
            raise KodkodError(f"the {name.replace('_', ' ')} {escaped(value)} is not UTF-8 text")
    return Options(**given)


def locate(location: str | os.PathLike[str]) -> Sequence[Pack | KodkodError]:
    """The inputs at a path, or those that `coco:NAME` or a reference algorithm's name stands for."""
    if isinstance(location, str) and (file := installed(location)):
        return [Pack(file, location)]
    if isinstance(location, str) and location.startswith("coco:"):
        from .coco.official import fetch

        return fetch(location.removeprefix("coco:"))
    return open_packs(location)


def _load(loader: Loader, pack: Pack, options: Options) -> Iterator[Reading | KodkodError]:
    given = {key: value for key, value in vars(options).items() if value is not None}
    used = {key: value for key, value in given.items() if key in loader.OPTIONS}
    ignored = [key for key in given if key not in used]
    try:
        source, sources = None, loader.load(pack, Options(**used))
        if pa.default_memory_pool().max_memory() > 64 << 20:
            pa.default_memory_pool().release_unused()  # a table's cells, since storing it needs the memory
        for source in sources:
            if isinstance(source, KodkodError):
                yield refusal(pack.label, source)
            elif not source.records:
                yield refusal(pack.label, KodkodError(f"{source.name} holds no results"))
            else:
                source.options, source.sha256 = used, pack.sha256
                source.citation = pack.origin and f"COCO data archive, {pack.origin}"
                source.log += [Note("ignored option", f"{key} does not apply to {source.format}") for key in ignored]
                yield Reading(pack.label, source)
        if source is None:
            raise KodkodError("found no results in it")
    except KodkodError as error:
        yield refusal(pack.label, error)


def _load_all(parts: list[tuple[Loader, Pack]], options: Options) -> list[Reading | KodkodError]:
    return [reading for loader, part in parts for reading in _load(loader, part, options)]


def read(
    pack: Pack | KodkodError, format: str | Loader | None, options: Options, workers: Workers | None = None
) -> Iterator[Reading | KodkodError]:
    """Each data set in an input. A refusal of one does not stop the others. `workers` share a folder of tables."""
    if isinstance(pack, KodkodError):
        yield pack
        return
    try:
        parts, size = assign(pack, format, options)
        if workers and size >= _MANY_TABLES:
            waiting, each = iter(parts), min(size // _MANY_TABLES, _TABLES_A_TASK)
            tasks = ((some, options) for some in iter(lambda: list(islice(waiting, each)), []))
            yield from chain.from_iterable(workers.map(_load_all, tasks, -(-size // each), "Reading"))
        else:
            readings = (reading for loader, part in parts for reading in _load(loader, part, options))
            yield from track(readings, "Reading") if workers else readings
    except KodkodError as error:
        yield refusal(pack.label, error)
