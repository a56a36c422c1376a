"""Finding a table's header, and what its column names stand for. Cheap, so that any file can be asked."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from ...errors import KodkodError
from ..files.unpack import Member
from ..options import Options
from .decoding import skim
from .dialect import sniff, split

MAX_TITLE_LINES = 50
PARQUET = b"PAR1"
PADDING = " \t\r\n\xa0\0"
_NUMBERS = re.compile(rb"\.\d[\deE+-]*[,;\t| ]+[+-]?\d")  # two side by side, as in a row of data

# Each role, and the other names that it goes by, without letter case and punctuation.
ROLES = {
    "algorithm": "algorithmname alg algo algid algname optimizer optimiser optimizername solver method",
    "suite": "suitename benchmark",
    "problem": "problemid problemname",
    "function": "fid func funcid fun functionid functionnumber",
    "function_name": "funcname",
    "variant": "",
    "dimension": "dimensions dim dims d",
    "instance": "iid instanceid inst",
    "direction": "",
    "run": "runid runno runnumber trial repeat repetition rep replicate",
    "seed": "randomseed",
    "evaluations": "evaluation evals eval nevals numevals fevals fes fe nfe nfev functionevaluations "
    "neval nevaluations numevaluations evalcount evaluationcount countevals nfes fcalls funcalls funcevals",
    "length": "runlength runevaluations totalevaluations totalevals",
    "budget": "maxevaluations maxevals maxfes",
    "target": "targeterror",
    "hit": "firsthit hittingtime",
    "success": "solved",
    "error": "besterror finalerror errorvalue regret",
    "value": "bestvalue finalvalue fitness bestfitness loss bestloss objective y besty rawy fx bestf fbest bestsofar",
    "optimum": "fopt optimalvalue",
    "violation": "constraintviolation constrviolation maxcv",
    "feasible": "isfeasible",
    "stop_target": "",
    "status": "",
    "resolution": "",
    "message": "",
    "ert": "art expectedrunningtime",
    "feature": "featurename",
    "feature_set": "",
    "sample_size": "",
}
# No name is enough for these.
STATED_ROLES = ("step", "setting", "parameter", "score", "features", "x")
IGNORED = "ignored"
_SHARED_ROLES = ("run", "seed", "violation", "feasible")  # a stated one does not displace those found by name
# `query` puts an apostrophe before text that a spreadsheet would run.
GUARDED = r"^'('*(?:\s*[=+\-@]|[\t\r]))"


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column name without letter case and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


_ROLE_OF = {plain(name): role for role, others in ROLES.items() for name in (role, *others.split())}


def parse_column(option: str) -> tuple[str, str]:
    """The role and the names in a value of --column."""
    word, _, names = option.partition("=")
    role = plain(word) if plain(word) in STATED_ROLES else _ROLE_OF.get(plain(word))
    if not role or not names.strip():
        raise KodkodError(f"{option!r} is not ROLE=NAME; the roles are {', '.join(sorted([*ROLES, *STATED_ROLES]))}")
    return role, names.strip()


@dataclass(frozen=True)
class Header:
    """Column names and, for text, the separator, the header's line number and the byte after it.

    `stated` has the roles that the user gave, by column.
    """

    names: tuple[str, ...]
    separator: str | None = None
    line: int = 0
    end: int = 0
    stated: dict[int, str] = field(default_factory=dict)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(plain(self.stated.get(n, name)) for n, name in enumerate(self.names))

    @cached_property
    def roles(self) -> tuple[str | None, ...]:
        taken = set(self.stated.values()).difference(_SHARED_ROLES)
        found = (None if role in taken else role for role in map(_ROLE_OF.get, self.keys))
        return tuple(self.stated.get(n, role) for n, role in enumerate(found))

    def has(self, *roles: str) -> bool:
        """Whether a column has any of these roles."""
        return any(role in self.roles for role in roles)

    def states(self, *roles: str) -> bool:
        """Whether the user gave a column any of these roles."""
        return any(role in roles for role in self.stated.values())

    def having(self, *roles: str) -> list[int]:
        return [n for n, role in enumerate(self.roles) if role in roles]

    def called(self, column: int) -> str:
        """A name that `matching` understands: the column's number, if it has no name of its own."""
        name = self.names[column]
        return name if name and self.names.count(name) == 1 and "," not in name else str(column + 1)

    def matching(self, names: str) -> list[int]:
        """The columns that a name, a pattern, a number from 1, or a list of those stands for; none if any fails."""
        tests: list[Callable[[int], object]] = [
            lambda n: self.names[n] == names,
            lambda n: "," not in names and fnmatchcase(self.names[n], names),
            lambda n: not re.search("[,*?]", names) and plain(self.names[n]) == plain(names) != "",
            lambda n: "," not in names and fnmatchcase(self.names[n].lower(), names.lower()),
            lambda n: str(n + 1) == names,
        ]
        for test in tests:
            if found := list(filter(test, range(len(self.names)))):
                return found
        parts = [self.matching(name.strip()) for name in names.split(",")] if "," in names else []
        return [n for part in parts for n in part] if all(parts) else []

    def under(self, options: Options) -> "Header | None":
        """The header as --column and --ignore describe it, or None if it lacks a column that they give a role."""
        if not options.columns and not options.ignore:
            return self
        lists = [[names] if names in self.names else names.split(",") for names in options.ignore or ()]
        stated = {n: IGNORED for names in lists for name in names for n in self.matching(name.strip())}
        # A name goes before a pattern that covers it too.
        for role, names in sorted(map(parse_column, options.columns or ()), key=lambda pair: "*" not in pair[1]):
            if not (found := self.matching(names)):
                return None
            stated |= dict.fromkeys(found, role)
        header = replace(self, stated=stated)
        if header.states("feature") and not (len(header.having("feature")) == 1 and header.has("value")):
            return replace(self, stated={n: "features" if role == "feature" else role for n, role in stated.items()})
        return header


@lru_cache(maxsize=256)  # each loader asks in turn, and the tables of a folder are alike
def _line_as_headers(raw: bytes, number: int, end: int) -> list[Header]:
    if (number > 1 and _NUMBERS.search(raw)) or not raw.translate(None, b"0123456789.eE+-,;\t\r\n "):
        return []
    line, headers = skim(raw).rstrip("\r\n"), []
    # Spaces separate only where nothing else does, for names and titles have spaces too.
    for mark in [mark for mark in sniff(line, len) if mark != " "] or " ":
        names = tuple(re.sub(GUARDED, r"\1", cell.strip(PADDING)) for cell in next(split([line], mark), []))
        headers.append(Header(names, mark, number, end))
    return headers


def _text_headers(head: bytes) -> Iterator[Header]:
    end = 0
    for number, raw in enumerate(head.splitlines(keepends=True)[: MAX_TITLE_LINES + 1], 1):
        end += len(raw)
        yield from _line_as_headers(raw, number, end)


def headers(member: Member) -> Iterator[Header]:
    """Each way to take one of a file's first lines for its header."""
    if member.data.startswith(PARQUET):
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            yield Header(tuple(pq.read_schema(pa.BufferReader(member.data)).names))
        except (pa.ArrowException, OSError, ValueError):
            return
    elif b"\0" not in member.data[:8] and not member.data.startswith((b"PK\3\4", b"MATLAB", b"\xd0\xcf")):
        yield from _text_headers(member.head)


def find_header(member: Member, fits: Callable[[Header], bool], options: Options) -> Header | None:
    """The first header that fits. Lines above it are a title."""
    described = (header.under(options) for header in headers(member))
    return next((header for header in described if header and fits(header)), None)
