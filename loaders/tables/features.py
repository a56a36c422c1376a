"""Tables of landscape features: wide, with a column per feature, or long, with the columns feature and value."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...progress import listing
from ...schema.records import Source
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.dialect import MISSING
from ..text.header import Header, find_header
from ..text.table import MAX_INT32, Labels, Table, doubles, flags, tidy
from . import ert, runs, scores
from .column_names import HARMLESS, PARAMETER, PERFORMANCE, words
from .keys import PROBLEM_OPTIONS, group, marked, note_similar, owners, places, problem_keys, repeated, repeats, texts
from .kinds import KNOWN_FEATURE, RESULTS, feature_columns, is_long, is_mixed, kind_of, results_kind
from .leftovers import Context, ask, check_leftovers
from .problems import is_unprintable

OPTIONS = (*PROBLEM_OPTIONS, "instance", "repeat", "feature_set", "score", "target", "optimum")

DEFAULT_SET = "imported"
COMPUTED_SET = re.compile(r"(core|flacco)(-unit)?", re.I)

_NO_FEATURE = re.compile(
    r"|x|n|(unnamed\W*)?\d+|(.*[ ._-])?(id|idx|index|label|cluster|class|fold|split|seed|version)([ ._-]?\d+)?"
    r"|(cluster|label|class|best)[ ._-].*|group|category|type|name|sample|design|size|year|row|rank|winner"
    r"|(.*[._])?(costs_runtime|costs_fun_evals|additional_function_eval)",
    re.I,
)
_RESULT_LOADERS = {"runs": runs, "ert": ert, "scores": scores}


class Values(NamedTuple):
    """One entry per feature value; `row` is its row in the table."""

    row: np.ndarray
    feature: Labels
    value: np.ndarray
    reason: pa.Array | None = None


def recognise(member: Member, options: Options) -> bool:
    return kind_of(member, options) == "features"


def _is_mostly_numbers(table: Table, column: int) -> bool:
    """Whether a column is meant as numbers, so that a cell that is none is a fault."""
    if table.as_numbers(column) is not None:
        return True
    if table.columns[column].type != pa.string():
        return False
    cells = table.text(column)
    if KNOWN_FEATURE.match(table.header.names[column]):
        return bool(flags(pc.match_substring_regex(cells, r"\d")).any())
    filled = ~flags(pc.is_in(cells, pa.array(MISSING)))
    return bool(
        flags(pc.match_substring_regex(cells, r"^[(+−-]?[\d.,' \xa0]+([eE][+-]?\d+)?[)-]?$"))[filled].mean() >= 0.5
    )


def _feature_columns(table: Table, sampling: np.ndarray) -> dict[str, np.ndarray]:
    """The columns named as features are or, in a table with none such, all numbers that neither identify nor label.

    Beside the former, other fractions may be features, results or parameters, so the user must say. So too for the
    latter, if they are named as results or parameters are.
    """
    header = table.header
    named = [n for n in feature_columns(header) if n in header.stated or not _NO_FEATURE.fullmatch(header.names[n])]
    others = [
        n
        for n, name in enumerate(header.names)
        if not (n in table.used or n in named or header.roles[n] or _NO_FEATURE.fullmatch(name) or table.is_empty(n))
        and _is_mostly_numbers(table, n)
    ]
    unclear = {}
    for n in () if named else others:
        if PERFORMANCE.fullmatch(name := words(header.names[n])) or PARAMETER.fullmatch(name):
            unclear[n] = "ignore" if PERFORMANCE.fullmatch(name) else "parameter"
    for n in others if named else ():
        numbers = table.as_numbers(n)
        values, codes = np.zeros(1) if numbers is None else doubles(numbers), table.codes(n)
        is_time = HARMLESS.fullmatch(words(header.names[n]))
        if (np.floor(values) < values).any() and (codes.any() or table.rows == 1) and not is_time:
            splits = len(group(sampling, codes).first) > sampling.max() + 1
            unclear[n] = "parameter" if splits and len(set(codes)) <= table.rows / 2 else "ignore"
    if unclear:
        raise ask(table, unclear, "feature, parameter, or for each algorithm's results score, ert, error or value")
    found = {}
    for n in named or others:
        if header.states("features") or _is_mostly_numbers(table, n):
            name = _feature_name(header.names[n])
            if name in found or is_unprintable(name):
                raise table.refuse(f"the feature {name!r} has two columns, or a control character; rename it")
            found[name] = table.numbers(n)
    return found


def _feature_name(name: str) -> str:
    """Known features are in lower case, but for the PC1 of some."""
    name = tidy(name) or ""
    return name.lower().replace(" ", "_").replace("_pc1", "_PC1") if KNOWN_FEATURE.match(name) else name


def _wide(table: Table, sampling: np.ndarray) -> Values:
    columns = _feature_columns(table, sampling)
    if not columns:
        raise table.refuse("no column holds a feature: all are identifiers, labels or text")
    feature = Labels(np.tile(np.arange(len(columns), dtype=np.int32), table.rows), list(columns))
    row = np.repeat(np.arange(table.rows, dtype=np.int32), len(columns))
    return Values(row, feature, np.column_stack(list(columns.values())).ravel())


def _long(table: Table) -> Values:
    column = table.find("feature")
    assert column is not None
    said = table.labels(column)
    table.forbid(marked(said, lambda name: not name or is_unprintable(name)), column, "but must name the feature")
    names, codes = np.unique([_feature_name(str(name)) for name in said.names], return_inverse=True)
    feature = Labels(codes[said.codes], names.tolist())
    note_similar(table.note, feature.names)
    labels = marked(feature, lambda name: any(Header((name,)).roles) or _NO_FEATURE.fullmatch(name))
    if labels.any():
        left = listing((names[n] for n in np.unique(feature.codes[labels])), 50)
        table.note("unused rows", f"left out {left}, which identify or label and are no features")
    row, keys = np.flatnonzero(~labels), table.header.keys
    reason = texts(table.labels(keys.index("reason")), row) if "reason" in keys else None
    return Values(row, Labels(feature.codes[row], feature.names), table.numbers(table.find("value"))[row], reason)


def _sets(table: Table, options: Options) -> Labels:
    """Each row's feature set. Imported values never go under the name of a computed set."""
    said = table.labels(table.find("feature_set"))
    if options.feature_set:
        if COMPUTED_SET.fullmatch(options.feature_set):
            raise table.refuse(f"{options.feature_set} names features that kodkod computes; give --set another name")
        if len(said.names) > 1:
            raise table.refuse("--set would join the several sets in its column feature_set; leave it out")
        return Labels(said.codes, [options.feature_set])
    renamed = [f"{DEFAULT_SET}-{name}" if COMPUTED_SET.fullmatch(name or "") else name for name in said.names]
    for old, new in zip(said.names, renamed, strict=True):
        if old != new:
            table.note("renamed set", f"stored {old} as {new}, because imported and computed values never mix")
    names, codes = np.unique([name or DEFAULT_SET for name in renamed], return_inverse=True)
    return Labels(codes[said.codes], names.tolist())


def _numbered(table: Table, key: np.ndarray, repeat: np.ndarray | None) -> np.ndarray:
    """Each row's repeat. Rows that nothing tells apart are repeats."""
    if repeat is None:
        repeat = places(group(key))
        if repeat.max() > 1:
            table.note("repeats", "numbered the several rows of each instance as its repeats")
    elif (row := repeated(group(key, repeat))) is not None:
        raise table.refuse(
            "an earlier row has the same problem, instance and repeat; number them in a column repeat", row
        )
    return repeat


def _reasons(values: Values) -> pa.Array:
    kind = pa.array(np.isinf(values.value).astype(np.int8), mask=np.isfinite(values.value))
    reason = pa.array(["missing in the imported table", "infinite in the imported table"]).take(kind)
    return reason if values.reason is None else pc.if_else(reason.is_valid(), pc.coalesce(values.reason, reason), None)


def _repeating(labels: Labels, rows: np.ndarray | slice) -> pa.Array:
    """Texts that recur in millions of rows are kept once."""
    return pa.array(labels.names, pa.string()).dictionary_encode().take(labels.codes[rows])


def _may_hold_features(header: Header) -> bool:
    named = [name for name in header.names if name]
    return header.separator != " " and len(named) > 1 and all(re.search(r"[^\d.eE+-]", name) for name in named)


def _names_features(header: Header) -> bool:
    return is_long(header) or (len(header.names) > 1 and bool(feature_columns(header)))


def load(pack: Pack, options: Options) -> list[Source]:
    """The features and, if --column says which columns hold them, the results beside them."""
    (member,) = pack.members()
    fits = _names_features if find_header(member, _names_features, options) else _may_hold_features
    table = Table.open(member, fits, "a header that names its features", options)
    kind = results_kind(table.header, options) if is_mixed(table.header) else None
    if not kind:
        return [_features(table, pack, options)]
    table.used.update(table.header.having(*RESULTS))
    features = _features(table, pack, replace(options, direction=None) if kind == "scores" else options)
    return [features, *_RESULT_LOADERS[kind].load(pack, options)]


def _features(table: Table, pack: Pack, options: Options) -> Source:
    header = table.header
    whose, sets = owners(table, options), _sets(table, options)
    size = table.counts(table.find("sample_size"), 1, MAX_INT32)
    design = table.labels(header.keys.index("design") if "design" in header.keys else None)
    sampling = group(sets.codes, whose.problem, whose.instance, size, design.codes).of
    repeat = repeats(table, sampling, options)
    values = (
        _long(table) if is_long(header) else _wide(table, sampling if repeat is None else group(sampling, repeat).of)
    )
    row = values.row
    if is_long(header):
        sampling = group(sampling, table.codes(table.find("feature"))).of
    check_leftovers(table, Context(whose, sampling if repeat is None else group(sampling, repeat).of), options)
    repeat = _numbered(table, sampling, repeat)
    table.note_unused()
    features = {
        "feature_set": _repeating(sets, row),
        "problem": problem_keys(whose, np.arange(table.rows)).dictionary_encode().take(row),
        "instance": pa.array(whose.instance, pa.int32(), from_pandas=True).take(row),
        "design": _repeating(design, row),
        "sample_size": pa.array(size, pa.int32(), from_pandas=True).take(row),
        "repeat": pa.array(repeat, pa.int32()).take(row),
        "feature": _repeating(values.feature, slice(None)),
        "value": pa.array(values.value, mask=~np.isfinite(values.value)),
        "reason": _reasons(values),
    }
    instances, count = len(group(whose.problem, whose.instance).first), len(np.unique(values.feature.codes))
    reading = f"a {'long' if is_long(header) else 'wide'} table of {count} features of {instances:,} instances"
    if (draws := len(np.unique(repeat))) > 1:
        reading += f", with up to {draws} repeats"
    digest, rows = pack.digest([table.member.name]), pa.table(features)
    return Source(pack.name, "features", digest, whose.problems, features=rows, log=table.log, reading=reading)
