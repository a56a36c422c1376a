"""What the names of a folder's files say: algorithm, function, dimension and, in 2021, variant."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...errors import KodkodError
from ...schema.suites import SUITES, Year
from ..options import Options
from .matrices import NoRuns

_FIELDS = {
    "algorithm": "[^/]+?",
    "function": r"\d{1,9}",
    "dimension": r"\d{1,9}",
    "variant": "[01]{3}",
    "run": r"\d+",
}
_VARIANT = re.compile(r"[(\[]?(?<![^\W_])([01]{3})(?![^\W_])[)\]]?")
_FUNCTION_WORD = re.compile(r"(?i)(?<![a-z])(f|fn|fun|func|function|problem|prob)[\W_]*(id|no|num)?[\W_]*$")
_DIMENSION_WORD = re.compile(r"(?i)(?<![a-z])(d|dims?|dimensions?)[\W_]*$")
_DIMENSION_UNIT = re.compile(r"(?i)(d|dim)(?![a-z])")
_FOLDER_DIMENSION = re.compile(
    r"(?i)(?<![a-z])d(?:im[a-z]*)?[-_= ]*(\d{1,3})(?!\d)|(?<![^\W_])(\d{1,3})[-_ ]?d(?:im)?(?![a-z])"
)
_NO_NAME = re.compile(r"(?i)(results?|res|table|data|out(put)?|errors?|final|raw|runs?|txt|cec|[\W\d_])*[a-z]?")


class Name(NamedTuple):
    """`folder` leaves out what only sorts an entry's files, such as D10. `run` tells files of one problem apart."""

    folder: str
    algorithm: str
    function: int | None
    dimension: int | None
    variant: str | None = None
    run: str | None = None


class _Parts(NamedTuple):
    """A base name as its numbers and the text before, between and after them."""

    texts: list[str]
    numbers: list[str]

    def role(self, slot: int) -> str | None:
        """What a word beside a number calls it. The D of 5D10 goes with 10, and that of 10D_5 with 10 too."""

        def has_unit(n: int) -> bool:
            after = self.texts[n + 1]
            return bool(_DIMENSION_UNIT.match(after)) and not (after.isalpha() and n + 1 < len(self.numbers))

        if _FUNCTION_WORD.search(self.texts[slot]):
            return "function"
        before = _DIMENSION_WORD.search(self.texts[slot]) and not (slot and has_unit(slot - 1))
        return "dimension" if before or has_unit(slot) else None

    def prefix(self, slot: int, word: re.Pattern[str]) -> str:
        text = "".join(t + n for t, n in zip(self.texts[:slot], self.numbers, strict=False)) + self.texts[slot]
        return word.sub("", text).strip(" _-.(")


def _parts(base: str) -> _Parts:
    pieces = re.split(r"(?<!\\x)(?<!\\x.)([0-9]{1,18})", base)  # the digits of an escaped byte are no number
    return _Parts(pieces[::2], pieces[1::2])


def stem(path: str) -> str:
    return re.sub(r"\.[A-Za-z]\w{0,4}$", "", path)


def family(path: str) -> str:
    """What the names of one entry's files have in common."""
    folder, _, base = path.rpartition("/")
    return _FOLDER_DIMENSION.sub("#", folder) + "/" + re.sub(r"[\W_]+", "_", re.sub(r"[0-9]+", "0", base.lower()))


def _place(folder: str, year: Year) -> tuple[str, int | None, str | None]:
    """A folder without the parts that name a dimension or variant, and what those say."""
    kept, dimension, variant = [], None, None
    for part in folder.split("/"):
        if year.variants and (switches := _VARIANT.search(part)):
            variant, part = switches[1], _VARIANT.sub("", part)
        found = _FOLDER_DIMENSION.search(part)
        if found and year.has_dimension(number := int(found[found.lastindex or 0])):
            dimension, part = number, part.replace(found[0], "")
        kept.append(part.strip(" _-"))
    return "/".join(filter(None, kept)), dimension, variant


def _orders(
    names: list[_Parts], year: Year, dimension: int | None, function: str | None
) -> list[tuple[int | None, int | None]]:
    """The places that function and dimension can have among the numbers of all these names.

    Words such as F and D decide. Otherwise they are the last numbers, as an algorithm's name may have digits.
    """
    model, last = names[0], len(names[0].numbers) - 1
    seen = [{int(name.numbers[slot]) for name in names} for slot in range(last + 1)]
    apart = {slot for slot in range(last + 1) if not model.texts[slot][-1:].isalpha()}
    functions = {slot for slot, numbers in enumerate(seen) if min(numbers) >= 1 and max(numbers) <= len(year.optima)}
    dimensions = {slot for slot in apart if all(map(year.has_dimension, seen[slot]))}
    official = {slot for slot in apart if seen[slot] <= set(year.dimensions)}
    worded = {model.role(slot): slot for slot in range(last + 1)}
    f, d = worded.get("function"), worded.get("dimension")

    if f is not None:
        others = {slot for slot in dimensions if slot > f} or official & {f - 1}
        return [(f, min(others, default=None) if d is None else d)]
    usual = last - 1 in functions and last in official
    if d is not None and not (usual and d == last - 1 and d not in official and d in apart):  # as in MOEA-D_5_10
        return [(max(functions & {d - 1, d + 1}, default=None), d)]
    pairs = [(last - 1, last, dimensions), (last, last - 1, official), (last - 2, last - 1, () if usual else official)]
    if found := [(f, d) for f, d, allowed in pairs if f in functions and d in allowed]:
        return list(found)
    if (
        last > 0
        and last in apart
        and max(seen[-2]) <= 100
        and not dimension
        and (len(seen[-2]) > 1 or last - 1 in apart)
    ):
        return [(last - 1, last)]  # the official order with numbers of another year, which the reader will name
    if last in official and (not dimension or seen[last] == {dimension}):
        return [(None, last)]
    if last >= 0 and not function and (last in functions or len(seen[last]) > 1):
        return [(last, None)]
    return [(None, None)]


def infer(paths: list[str], year: Year, options: Options, neighbours: Callable[[], Iterable[str]]) -> list[Name]:
    """The meaning of names of one family. `neighbours` lists more names, for when these leave the order open."""
    places, names = [], []
    for path in paths:
        folder, _, base = path.rpartition("/")
        folder, dimension, variant = _place(folder, year)
        if year.variants and (switches := _VARIANT.search(base)):
            variant, base = switches[1], base.replace(switches[0], "", 1)
        places.append((folder, dimension, variant))
        names.append(_parts(base))
    if len({len(name.numbers) for name in names}) > 1:
        raise NoRuns("is named unlike the files beside it; give --pattern")

    def meaning(f: int | None, d: int | None) -> list[Name]:
        first = min((slot for slot in (f, d) if slot is not None), default=len(names[0].numbers))
        word = _FUNCTION_WORD if first == f else _DIMENSION_WORD
        return [
            Name(folder, name.prefix(first, word), None if f is None else int(name.numbers[f]),
                 dimension if d is None else int(name.numbers[d]), variant)
            for name, (folder, dimension, variant) in zip(names, places, strict=True)
        ]  # fmt: skip

    _, in_folder, _ = places[0]
    known = options.dimension or in_folder or (year.dimensions[0] if len(year.dimensions) == 1 else None)
    orders = _orders(names, year, known, options.function)
    if len({tuple(meaning(*order)) for order in orders}) > 1:
        kin = [parts for parts in map(_parts, neighbours()) if parts.texts == names[0].texts]
        stated = [(f, d) for f, d in orders if all(
            known in (None, name.dimension) and options.function in (None, str(name.function)) for name in meaning(f, d)
        )]  # fmt: skip
        wider = _orders(names + kin, year, known, options.function)
        orders = stated if len(stated) == 1 else [order for order in wider if order in orders]
        if len(orders) != 1:
            raise KodkodError(
                "has a name that leaves open which number is the function and which the dimension; give --pattern, "
                "such as '{algorithm}_{function}_{dimension}' or '{algorithm}_{dimension}_{function}'"
            )
    return meaning(*orders[0])


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """`--pattern` as an expression for the end of a path without its extension."""
    pieces = re.split(r"\{(\w*)\}", stem(pattern))
    fields = pieces[1::2]
    if not _FIELDS.keys() >= set(fields) or len(set(fields)) < len(fields) or pattern.count("*") > 3:
        known = ", ".join("{" + field + "}" for field in _FIELDS)
        raise KodkodError(f"--pattern {pattern} may hold each of {known} once, and * for any text up to three times")
    pieces[::2] = [re.escape(text).replace(r"\*", "[^/]*?") for text in pieces[::2]]
    pieces[1::2] = [f"(?P<{field}>{_FIELDS[field]})" for field in fields]
    return re.compile("(?:^|/)" + "".join(pieces) + "$", re.I)


def match(path: str, pattern: re.Pattern[str], year: Year) -> Name:
    found = pattern.search(path)
    if not found:
        raise NoRuns("does not match --pattern")
    fields = defaultdict(str, found.groupdict())
    folder, dimension, variant = _place(path[: found.start()], year)
    function = int(fields["function"]) if fields["function"] else None
    dimension = int(fields["dimension"]) if fields["dimension"] else dimension
    return Name(folder, fields["algorithm"], function, dimension, fields["variant"] or variant, fields["run"] or None)


def algorithm_of(name: Name) -> str:
    """The start of the file's name or, where that is a mere 'results' or 'F', the nearest folder that says more."""
    choices = [name.algorithm, *reversed(name.folder.split("/"))]
    return next((choice for choice in choices if not _NO_NAME.fullmatch(choice)), name.algorithm)


def is_renumbered(functions: set[int], official: bool, year: Year, options: Options) -> bool:
    """Whether an entry counts 2017's functions 1 to 29, as the report does that withdrew function 2."""
    if not year.numbering:
        return False
    if options.numbering:
        return options.numbering == "renumbered"
    suite = SUITES[year.suite]
    skips_withdrawn = functions.isdisjoint(suite.withdrawn) and {1, 3} < functions and len(functions) > 9
    if suite.functions[-1] in functions or functions == {1} or skips_withdrawn:
        return False
    whole = len(functions) == len(suite.scored)
    if year.numbering == "renumbered" and (whole or official):
        return True
    if year.numbering == "original" and not whole:
        return False
    raise KodkodError(
        "its functions may be counted 1 to 30 as in the organisers' code, or 1 to 29 without the withdrawn "
        "function 2; give --numbering original or --numbering renumbered"
    )
