"""Nevergrad's benchmark tables, of any version: one row per run, with its final loss."""

import json
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...progress import listing
from ...schema.records import Problem, Source, content_hash
from ...schema.runs import build_runs
from ...schema.suites import is_numbered, suite_named
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..settings import normal, with_settings
from ..tables.algorithms import Configurations, configurations
from ..tables.keys import MAX_PROBLEMS, beats_optimum, group, marked, note_similar, texts
from ..tables.leftovers import ask
from ..tables.problems import is_unprintable
from ..text.dialect import MISSING
from ..text.header import IGNORED, PARQUET, Header, find_header
from ..text.table import MAX_INT32, Labels, Table

OPTIONS = ("suite", "algorithm", "optimum", "columns", "ignore", "sheet")

# All other columns describe the problem.
_RUN_COLUMNS = re.compile(
    r"optimizer_?name|budget|num_?workers|batch_?mode|seed"
    r"|loss|elapsed_?budget|elapsed_?time|pseudotime|error|num_?objectives|info/.*"
    r"||unnamed:_\d+(\.\d+)?"  # row numbers that pandas added
)
# Those of its artificial functions, which surely describe the problem.
_OWN_DESCRIPTORS = re.compile(
    r"(function_)?name|function_class|(block_)?dimension|num_blocks|useless_variables|useful_dimensions|noise_.*"
    r"|rotation|translation_factor|hashing|aggregator|split|bounded|expo|zero_pen|parametrization|instrumentation"
)


def _is_nevergrad(header: Header) -> bool:
    keys = set(header.keys)
    # Such a table has no algorithm column of its own: without optimizer_name it is damaged, not plain.
    return "loss" in keys and ({"optimizername", "budget"} <= keys or "elapsedbudget" in keys)


def recognise(member: Member, options: Options) -> bool:
    if b"loss" not in member.head.lower() and not member.data.startswith(PARQUET):
        return False
    return find_header(member, _is_nevergrad, options) is not None


def _column(table: Table, key: str) -> int | None:
    return table.header.keys.index(key) if key in table.header.keys else None


def _descriptor(table: Table, column: int | None) -> tuple[np.ndarray, list[Any]]:
    """A column as indices into its normalised values."""
    numbers = None if column is None else table.as_numbers(column)
    if numbers is None:
        labels = table.labels(column)
        return labels.codes, [normal(name) for name in labels.names]
    encoded = numbers.fill_null(np.nan).dictionary_encode().combine_chunks()
    return encoded.indices.to_numpy(), [normal(value) for value in encoded.dictionary.to_pylist()]


def _dimensions(table: Table) -> np.ndarray:
    dimension = table.counts(_column(table, "dimension"), 1, MAX_INT32)
    useful, useless = (_column(table, key) for key in ("usefuldimensions", "uselessvariables"))
    if np.isnan(dimension).any() and useful is not None and useless is not None:
        total = table.counts(useful, 1, MAX_INT32 // 2) + table.counts(useless, 0, MAX_INT32 // 2)
        table.note("no dimension", "took useful_dimensions + useless_variables for the dimension")
        return np.where(np.isnan(dimension), total, dimension)
    return dimension


def _check_descriptors(table: Table, columns: dict[int, np.ndarray], optimizer: np.ndarray) -> None:
    """Refuse a column of the user's that parts the optimisers, so that no problem would have them all."""
    names = {n: re.sub(r"[ -]+", "_", table.header.names[n].lower()) for n in columns}
    sure = [n for n in columns if _OWN_DESCRIPTORS.fullmatch(names[n]) or table.header.roles[n] == "parameter"]
    whole = group(table.codes(None), *(columns[n] for n in sure))
    rivals = np.bincount(whole.of[group(whole.of, optimizer).first])
    unclear = {}
    for n in columns.keys() - sure:
        parts = group(whole.of, columns[n])
        most = np.zeros_like(rivals)
        np.maximum.at(most, whole.of[parts.first], np.bincount(parts.of[group(parts.of, optimizer).first]))
        is_split = (np.bincount(whole.of[parts.first]) > 1) & (rivals > 1)
        if is_split.any() and (most < rivals)[is_split].all():
            unclear[n] = "ignore"
    if unclear:
        raise ask(table, dict(sorted(unclear.items())), "setting, parameter")


def _problems(table: Table, suite: str, optimizer: np.ndarray) -> tuple[list[Problem], np.ndarray]:
    """The distinct problems, and each row's index into them."""
    names = [re.sub(r"[ -]+", "_", name.lower()) for name in table.header.names]
    if len(named := [name for name in names if name]) > len(set(named)):
        raise table.refuse(f"it has two columns named {max(named, key=named.count)}; remove one")
    places = [
        n
        for n, name in enumerate(names)
        if not _RUN_COLUMNS.fullmatch(name) and table.header.roles[n] not in (IGNORED, "setting")
    ]
    columns = {names[n]: _descriptor(table, n) for n in places}
    _check_descriptors(table, {n: columns[names[n]][0] for n in places}, optimizer)
    dimension = _dimensions(table)
    groups = group(dimension, *(codes for codes, _ in columns.values()))
    if len(groups.first) > MAX_PROBLEMS:
        raise table.refuse(f"it describes more than the limit of {MAX_PROBLEMS:,} problems; split it")
    _, function_names = columns.get("name", (None, []))
    note_similar(table.note, function_names)
    place: dict[Problem, int] = {}
    index = []
    for row in groups.first:
        said = {name: value for name, (codes, values) in columns.items() if (value := values[codes[row]]) is not None}
        name = next((str(said[key]) for key in ("name", "function_name", "function_class") if key in said), None)
        if name is None or is_unprintable(name):
            raise table.refuse("no function is named in plain text in name, function_name or function_class", row)
        size = None if np.isnan(dimension[row]) else int(dimension[row])
        problem = Problem(suite, name, size, content_hash(said)[:12], descriptors=json.dumps(said, sort_keys=True))
        index.append(place.setdefault(problem, len(place)))
    problems = list(place)
    _note_descriptors(table, problems)
    return problems, np.array(index)[groups.of]


def _note_descriptors(table: Table, problems: list[Problem]) -> None:
    """Name the descriptors, for a column that a user added counts as one too."""
    first: dict[tuple[Any, Any], dict[str, Any]] = {}
    used: set[str] = set()
    differing: set[str] = set()
    for problem in problems:
        said = json.loads(problem.descriptors or "{}")
        other = first.setdefault((problem.function, problem.dimension), said)
        used.update(said)
        differing |= {key for key, _ in said.items() ^ other.items()}
    message = f"identified problems by {listing(sorted(used), 40)}"
    if differing:
        message += f"; told those of one name and dimension apart by {listing(sorted(differing), 20)}"
    table.note("descriptors", message)


def _with_workers(
    table: Table, algorithm: Configurations, cell: np.ndarray
) -> tuple[Labels, dict[str, dict[str, list[Any]]]]:
    """Algorithms and their settings. Runs that differ only in their workers must not pool, so those get a name."""
    workers = table.counts(_column(table, "numworkers"), 1)
    mode, modes = _descriptor(table, _column(table, "batchmode"))
    steady = np.array([value is False for value in modes])[mode] & (workers > 1)
    setups = group(cell, np.nan_to_num(workers, nan=1), steady)
    renamed = (np.bincount(cell[setups.first]) > 1)[cell] & (workers > 1)
    if renamed.any():
        table.note("workers", "one optimiser ran with several num_workers or batch_mode; added those to its name")
    groups = group(algorithm.codes, workers, mode, renamed)
    names: list[str | None] = []
    settings: dict[str, dict[str, list[Any]]] = {}
    for row in groups.first:
        name = str(algorithm.names[algorithm.codes[row]])
        if renamed[row]:
            name += f" ({workers[row]:.0f} workers{', steady state' if steady[row] else ''})"
        names.append(name)
        known = settings.setdefault(name, {})
        for key, value in (("num_workers", normal(float(workers[row]))), ("batch_mode", modes[mode[row]])):
            if value is not None and value not in known.setdefault(key, []):
                known[key].append(value)
    return Labels(groups.of, names), settings


def _messages(table: Table, loss: np.ndarray) -> pa.Array:
    """Why each run failed, or NULL. A run that raised an error may still have recommended a point."""
    said = table.labels(_column(table, "error"))
    said = Labels(said.codes, [None if name in MISSING else name for name in said.names])
    raised, lost = marked(said, bool), ~np.isfinite(loss)
    for kind, rows, what in (
        ("failed run", raised & lost, "raised an error and have no loss; kept them as failed"),
        ("stopped run", raised & ~lost, "raised an error but have a loss; kept them as failed, with that loss"),
        ("no value", lost & ~raised, "have no finite loss; kept them as failed"),
    ):
        if rows.any():
            table.note(kind, f"{rows.sum():,} runs {what}", rows.argmax())
    return pc.coalesce(texts(said), pc.if_else(lost, "the loss is not a finite number", None))


def _losses(table: Table, options: Options) -> tuple[np.ndarray, np.ndarray | None]:
    """The raw losses, and their errors if the optimum is given."""
    column = table.header.keys.index("loss")
    loss = table.numbers(column)
    loss[np.isinf(loss)] = np.nan
    if (several := table.counts(_column(table, "numobjectives")) > 1).any():
        message = f"{several.sum():,} runs have several objectives; their loss is Nevergrad's score of the whole front"
        table.note("several objectives", message, several.argmax())
    if options.optimum is None:
        return loss, None
    error = loss - options.optimum
    table.forbid(beats_optimum(error, options.optimum), column, f"which is below --optimum {options.optimum:g}")
    return loss, error


def load(pack: Pack, options: Options) -> list[Source]:
    (member,) = pack.members()
    needed = {"loss", "budget"} if options.algorithm else {"loss", "budget", "optimizername"}
    table = Table.open(
        member, lambda header: needed <= set(header.keys), "the columns optimizer_name, budget and loss", options
    )
    suite = suite_named(options.suite or "nevergrad")
    if is_numbered(suite):
        raise table.refuse(f"Nevergrad shifts its functions at random, so they are not {suite}'s; leave out --suite")
    named = configurations(table, options)
    problems, problem = _problems(table, suite, named.codes)
    column = table.header.keys.index("budget")
    budget, spent = table.counts(column, 1), table.counts(_column(table, "elapsedbudget"))
    table.forbid(np.isnan(budget), column, "but each run needs one")
    if (over := spent > budget).any():
        message = f"{over.sum():,} runs spent more than their budget; they still count at that budget"
        table.note("over budget", message, over.argmax())
    algorithm, settings = _with_workers(table, named, group(named.codes, problem, budget).of)
    loss, error = _losses(table, options)
    message, seed = _messages(table, loss), table.seeds(_column(table, "seed"))
    runs = build_runs(
        problems,
        problem,
        algorithm=texts(algorithm),
        resolution="final",
        evaluations=spent,
        best_value=loss,
        best_error=error,
        status=pc.if_else(message.is_valid(), "failed", "finished"),
        budget=budget,
        seed=None if seed is None else pc.if_else(pc.equal(seed, -1), None, seed),
        message=message,
    )
    runs = with_settings(runs, named.settings, named.codes)
    kind = "raw losses" if error is None else "errors"
    reading = f"Nevergrad's final {kind} at budgets of {listing(np.unique(budget).astype(int))}"
    digest = pack.digest([member.name])
    return [Source(pack.name, "nevergrad", digest, problems, runs, settings=settings, log=table.log, reading=reading)]
