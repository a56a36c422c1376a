"""Finding a table's header, and what its column names stand for. Cheap, so that any file can be asked."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..files.unpack import Member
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
    "evaluations": "evaluation evals eval nevals numevals fevals fes fe nfe nfev functionevaluations",
    "length": "runlength runevaluations totalevaluations totalevals",
    "budget": "maxevaluations maxevals maxfes",
    "target": "targeterror",
    "hit": "firsthit hittingtime",
    "success": "solved",
    "error": "besterror finalerror errorvalue regret",
    "value": "bestvalue finalvalue fitness bestfitness loss bestloss objective y besty rawy fx bestf fbest bestsofar",
    "optimum": "fopt optimalvalue",
    "status": "",
    "resolution": "",
    "message": "",
    "ert": "art expectedrunningtime",
    "feature": "featurename",
    "feature_set": "",
    "sample_size": "",
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column name without letter case and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


_ROLE_OF = {plain(name): role for role, others in ROLES.items() for name in (role, *others.split())}


@dataclass(frozen=True)
class Header:
    """Column names and, for text, the separator, the header's line number and the byte after it."""

    names: tuple[str, ...]
    separator: str | None = None
    line: int = 0
    end: int = 0

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(plain, self.names))

    @cached_property
    def roles(self) -> tuple[str | None, ...]:
        return tuple(map(_ROLE_OF.get, self.keys))

    def has(self, *roles: str) -> bool:
        """Whether a column has any of these roles."""
        return any(role in self.roles for role in roles)


@lru_cache(maxsize=4)  # each loader asks in turn
def _text_headers(head: bytes) -> list[Header]:
    headers, end = [], 0
    for number, raw in enumerate(head.splitlines(keepends=True)[: MAX_TITLE_LINES + 1], 1):
        end += len(raw)
        if (number == 1 or not _NUMBERS.search(raw)) and raw.translate(None, b"0123456789.eE+-,;\t\r\n "):
            line = skim(raw).rstrip("\r\n")
            # Spaces separate only where nothing else does, for names and titles have spaces too.
            for mark in [mark for mark in sniff(line, len) if mark != " "] or " ":
                names = tuple(cell.strip(PADDING) for cell in next(split([line], mark), []))
                headers.append(Header(names, mark, number, end))
    return headers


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


def find_header(member: Member, fits: Callable[[Header], bool]) -> Header | None:
    """The first header that fits. Lines above it are a title."""
    return next(filter(fits, headers(member)), None)
