"""Entries to the CEC competitions: a matrix of errors for each function and dimension, named by its file."""

import os
import posixpath
import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...errors import KodkodError
from ...progress import listing
from ...schema.records import Note, Source
from ...schema.suites import SUITES, Year
from ..files.packs import Pack
from ..files.unpack import Member, escaped
from ..options import Options
from . import layouts, names
from .matrices import Matrix, NoRuns, is_binary_table, is_statistic, read_matrices
from .runs import Result, entry_runs
from .years import year_of

OPTIONS = (
    "suite", "algorithm", "function", "dimension", "variant",
    "pattern", "sheet", "layout", "checkpoints", "numbering", "values", "per_step",
)  # fmt: skip

_NUMBERS = re.compile(rb'(?:[-+eE.,;|"\s]*+\d++){10}')
_ENDS_IN_NUMBER = re.compile(rb'[\s,;:=]-?\d[-+.\deE]*+[ \t"]*+[\r\n]')
_FUNCTIONS = re.compile(rb'(?i)(?:[,;|"\t ]*+f\d{1,3}+){2,}+[,;|"\t ]*+[\r\n]')
_INPUT_DATA = re.compile(r"(?i)(^|/)(input_data/|(shift|shuffle)_data[^/]*$)")
_NOT_ERRORS = re.compile(r"(?i)(?<![a-z])(stats?|statistics|summary|means?|std|times?|timing|fes|feterm)(?![a-z])")


def _is_matrix(member: Member) -> bool:
    """Lines of numbers, a header of functions, or under a numbered name, lines that end in a number."""
    start = member.data[:4096]
    if is_binary_table(member) or _NUMBERS.match(start.removeprefix(BOM_UTF8)):
        return True
    if _FUNCTIONS.match(start.removeprefix(BOM_UTF8)):
        return True
    if b"\0" in start or not re.search(r"\d", posixpath.basename(member.name)):
        return False
    return bool(_NUMBERS.search(start)) or len(_ENDS_IN_NUMBER.findall(start)) > max(9, start.count(b"\n") // 2)


def recognise(member: Member, options: Options) -> bool:
    return _is_matrix(member)


class _Item(NamedTuple):
    """One matrix. `path` is what may name it: the file without its extension and, if it has several, the sheet."""

    file: str
    sheet: str
    path: str
    matrix: Matrix | KodkodError
    foreign: bool = False  # not meant as results, like a readme or a program

    @property
    def label(self) -> str:
        return f"{self.file} ({self.sheet})" if self.sheet else self.file

    @property
    def family(self) -> tuple[str, str]:
        return names.family(self.path), self.file[-4:]  # with the ending, which `path` lacks

    def explain(self, error: KodkodError) -> KodkodError:
        return (NoRuns if self.foreign else type(error))(f"{self.label} {error.message}")


_Entry = list[tuple[_Item, names.Name]]


def _items(pack: Pack, options: Options) -> Iterator[_Item]:
    for member in pack.members():
        path = names.stem(member.name if member.name in (pack.name, pack.stem) else f"{pack.stem}/{member.name}")
        if _INPUT_DATA.search(member.name):
            yield _Item(member.name, "", path, NoRuns("is data of the organisers' code"), True)
            continue
        matrices = read_matrices(member)
        if options.sheet and "" not in matrices:
            lacking = NoRuns(f"has no sheet or variable {options.sheet}, only {listing(matrices)}")
            matrices = {"": matrices.get(options.sheet, lacking)}
        filled = {name: t for name, t in matrices.items() if not isinstance(t, NoRuns) and not is_statistic(name)}
        matrices = filled or matrices
        for sheet, matrix in matrices.items():
            sheet = sheet if len(matrices) > 1 else ""
            yield _Item(member.name, sheet, f"{path}_{sheet}" if sheet else path, matrix, not _is_matrix(member))


def _name(family: list[_Item], pack: Pack, year: Year, options: Options) -> list[names.Name]:
    def neighbours() -> list[str]:
        try:
            beside = os.listdir(pack.path.parent) if family[0].file == pack.name else []
        except OSError:
            return []
        return [names.stem(escaped(name)) for name in beside]

    if options.pattern:
        return [names.match(family[0].path, names.compile_pattern(options.pattern), year)]
    found = names.infer([item.path for item in family], year, options, neighbours)
    # Sheet2 is function 2 only where there is a sheet for each function.
    sheets = {item.sheet for item in family}
    if re.fullmatch(r"(?i)(?!f|d|prob)[^\W\d_]+ ?\d+", family[0].sheet) and len(sheets) < year.function_counts.start:
        raise NoRuns("is one of several sheets or variables whose names say nothing; choose one with --sheet")
    return found


def _entries(pack: Pack, year: Year, options: Options) -> tuple[list[_Entry], list[tuple[_Item, KodkodError]]]:
    """The matrices of each algorithm in each folder, and those whose names could not be understood."""
    families: defaultdict[str, list[_Item]] = defaultdict(list)
    for item in _items(pack, options):
        families[item.path if options.pattern else names.family(item.path)].append(item)
    entries: defaultdict[tuple[str, str], _Entry] = defaultdict(list)
    strays = []
    for family in families.values():
        try:
            for item, name in zip(family, _name(family, pack, year, options), strict=True):
                entries[name.folder, name.algorithm.lower()].append((item, name))
        except KodkodError as error:
            strays.append((family[0], family[0].explain(error)))
    return [entries[key] for key in sorted(entries)], strays


def _settle(what: str, named: int | str | None, stated: int | str | None) -> str | None:
    """What the name or the option says, if they do not disagree."""
    if named is not None and stated is not None and str(named) != str(stated):
        raise KodkodError(f"has the {what} {named} in its name, not {stated}; leave out --{what}, or give --pattern")
    return next((str(value) for value in (named, stated) if value is not None), None)


def _check_errors(path: str, values: np.ndarray, budget: int, options: Options) -> None:
    """Final values have no shape that tells them from running times or counts, so look for other signs."""
    if budget and (values == budget).any() and not (values % 1).any():
        raise NoRuns("holds counts of evaluations, not errors")
    if not options.pattern and (word := _NOT_ERRORS.search(posixpath.basename(path))):
        raise NoRuns(f"has {word[0]!r} in its name; if it holds the final errors of runs, give --pattern")


def _read(item: _Item, name: names.Name, year: Year, options: Options) -> Iterator[Result]:
    """The runs in one matrix, with functions as the entry numbers them."""
    if isinstance(item.matrix, KodkodError):
        raise item.matrix
    function = _settle("function", name.function, options.function)
    if not (function and options.layout):
        layouts.check_not_statistics(item.matrix.values)
    if is_statistic(item.sheet):
        raise NoRuns("holds statistics, not runs")
    only = year.dimensions[0] if len(year.dimensions) == 1 else None
    dimension = int(_settle("dimension", name.dimension, options.dimension) or only or 0)
    variant = _settle("variant", name.variant, options.variant) if year.variants else None
    if not dimension:
        raise NoRuns("has no dimension in its name; give --dimension or --pattern")
    if not year.has_dimension(dimension):
        raise KodkodError(
            f"is for dimension {dimension}, but {year.name} has {listing(year.dimensions)}; check --suite"
        )
    if year.variants and not re.fullmatch("[01]{3}", variant or ""):
        raise KodkodError("has no three digits for bias, shift and rotation in its name; give --variant, such as 111")
    if function:
        found = {int(function): layouts.curves(item.matrix, year, dimension, options)}
    else:
        columns = layouts.by_function(item.matrix, year, options)
        budget = layouts.checkpoints(year, dimension, options)[-1]
        found = {number: layouts.final_values(values, budget) for number, values in columns.items()}
    for number, curves in found.items():
        if len(curves.marks) == 1:
            _check_errors(item.path, item.matrix.values, curves.marks[0], options)
        if not 1 <= number <= len(year.optima):
            raise KodkodError(f"is for function {number}, but {year.name} has {len(year.optima)}; check --suite")
        yield Result(item.label, year.problem(number, dimension, variant), curves)


def _results(entry: _Entry, year: Year, options: Options, log: list[Note]) -> tuple[list[Result], set[str]]:
    """An entry's results and their files. A file without runs may lie beside them, but not among them."""
    results: dict[tuple[str, str | None], Result] = {}
    used, passed = [], []
    for item, name in entry:
        try:
            found = list(_read(item, name, year, options))
        except KodkodError as error:
            if not isinstance(cause := item.explain(error), NoRuns):
                raise cause from error
            passed.append((item, cause))
            continue
        used.append(item)
        for result in found:
            if np.isnan(result.curves.values).all():
                log.append(Note("not run", f"holds no result for {result.problem.key}", item.label))
            elif (twin := results.setdefault((result.problem.key, name.run), result)) is not result:
                raise KodkodError(f"{twin.file} and {item.label} are for one problem; choose with --pattern or --sheet")
        if isinstance(item.matrix, Matrix) and item.matrix.skipped:
            message = f"passed over {len(item.matrix.skipped)} lines of text with figures, outside the matrix"
            log.append(Note("other lines", message, item.label, item.matrix.skipped[0]))
    families = {item.family for item in used} if passed else set()
    for item, cause in passed:
        if not used:
            raise cause
        if item.family in families:
            raise KodkodError(f"{cause.message}; mend or remove it")
        log.append(Note("not read", f"not read: {cause.message}"))
    if not results:
        raise NoRuns(f"{used[0].label} holds only placeholders")
    lines = [result for result in results.values() if result.curves.reading == layouts.IN_ONE_LINE]
    if lines and (len(results) == 1 or len(lines) < len(results)):
        raise KodkodError(
            f"{lines[0].file} has one line; if that is the final errors, not a cut file, give --layout final"
        )
    return sorted(results.values(), key=_order), {item.file for item in used}


def _order(result: Result) -> tuple[object, ...]:
    return result.problem.dimension, result.problem.variant, result.problem.function, result.file


def _describe(results: list[Result], year: Year, renumbered: bool) -> str:
    functions = sorted({result.problem.function for result in results})
    dimensions = sorted({result.problem.dimension or 0 for result in results})
    example = next(
        (r for r in results if r.problem.function != r.problem.dimension and r.problem.function != 1), results[0]
    )
    key = example.problem.key
    readings = Counter(result.curves.reading for result in results)
    ways = [way if len(readings) == 1 else f"{way} ({count} problems)" for way, count in readings.most_common()]
    scope = "1 function" if len(functions) == 1 else f"{len(functions)} functions"
    scope += f"{', renumbered,' if renumbered else ''} in D = {listing(dimensions)}"
    rules = f"{year.name} rules" if year.runs else year.name
    return f"{rules}; {scope}; {'; '.join(ways)}; {posixpath.basename(example.file)} is {key}"


def _source(entry: _Entry, pack: Pack, year: Year, options: Options) -> Source:
    log: list[Note] = []
    results, files = _results(entry, year, options, log)
    _, first_name = entry[0]
    algorithm = options.algorithm or names.algorithm_of(first_name)
    try:
        if not algorithm:
            raise KodkodError("nothing names the algorithm; give --algorithm")
        official = all(re.search(year.official_name, file, re.I) for file in files)
        renumbered = names.is_renumbered({int(r.problem.function) for r in results}, official, year, options)
        results = [_renumber(result, year) for result in results] if renumbered else results
        problems, runs = entry_runs(results, algorithm, year, options, log)
    except KodkodError as error:
        raise KodkodError(f"{algorithm or results[0].file}: {error.message}") from error
    reading = _describe(results, year, renumbered)
    return Source(f"{pack.name}:{algorithm}", "cec", pack.digest(files), problems, runs, log=log, reading=reading)


def _renumber(result: Result, year: Year) -> Result:
    function, suite = int(result.problem.function), SUITES[year.suite]
    if function > len(suite.scored):
        raise KodkodError(f"{result.file} is for function {function}, so it is not renumbered; leave out --numbering")
    return result._replace(problem=suite.problem(suite.original_number(function), result.problem.dimension or 0))


def _rules(pack: Pack, options: Options) -> Year:
    """The year that `--suite` names, once the other options are found to fit it."""
    year = year_of(pack.name, options)
    if options.function and not re.fullmatch("[1-9][0-9]?", options.function):
        raise KodkodError(f"--function {options.function} is not a number from 1 to {len(year.optima)}")
    if options.pattern:
        names.compile_pattern(options.pattern)
    layouts.checkpoints(year, year.dimensions[-1], options)
    return year


def load(pack: Pack, options: Options) -> Iterator[Source | KodkodError]:
    """One source per entry. Files without runs are noted if they lie with an entry, and refused otherwise."""
    year = _rules(pack, options)
    entries, others = _entries(pack, year, options)
    sources: list[tuple[str, Source]] = []
    for entry in entries:
        first, _ = entry[0]
        try:
            sources.append((posixpath.dirname(first.file), _source(entry, pack, year, options)))
        except KodkodError as error:
            others.append((first, error))
    for item, cause in others:
        folder = posixpath.dirname(item.file) + "/"
        beside = next((source for place, source in sources if folder.startswith(place + "/") or not place), None)
        host = beside or next((source for _, source in sources if item.foreign or options.pattern), None)
        if host and isinstance(cause, NoRuns):
            host.log.append(Note("not read", f"not read: {cause.message}"))
        else:
            yield cause
    for _, source in sources:
        source.name = pack.name if len(sources) == 1 else source.name
        yield source
