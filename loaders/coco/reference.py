"""COCO's reference algorithms, such as "best 2009": not runs, but the least ERT of many entries at each target."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa

from ...errors import KodkodError
from ...progress import listing
from ...schema.records import Problem, Source
from ...schema.targets import REFERENCE_FORMAT, STANDARD_TARGETS, grid_step, grid_target
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.decoding import decode

OPTIONS = ("algorithm",)

_NAME = re.compile(r"(?:coco:)?(best\d[\w-]*)")
_DATA_FILE = re.compile(r"_f(\d{1,9})_d(\d{1,9})\.dat$")
_UNNAMED = "bestCustomAlg"  # what cocopp writes if nobody chose a name


def installed(location: str) -> Path | None:
    """The file in an installed cocopp that a name such as `best2009` stands for; None if it is no such name."""
    named = _NAME.fullmatch(location)
    if not named or Path(location).exists():
        return None
    cocopp = find_spec("cocopp")  # importing it would go to the network
    if cocopp is None or cocopp.origin is None:
        raise KodkodError(
            "there is no such file, and no cocopp to take it from; `pip install cocopp`, "
            "or give the path of a file in its folder refalgs, such as best2009-bbob.tar.gz"
        )
    files = {path.name.removesuffix(".tar.gz"): path for path in Path(cocopp.origin).parent.glob("refalgs/*.tar.gz")}
    if found := files.get(named[1]) or files.get(f"{named[1]}-bbob"):
        return found
    raise KodkodError(f"cocopp has no such reference algorithm; it has {listing(sorted(files), 12) or 'none'}")


def recognise(member: Member, options: Options) -> bool:
    if member.suffix == ".info":
        return b"\n% Combination of " in member.head
    return member.suffix in (".dat", ".tdat") and b"\n% algorithm type = best" in member.head


def _figures(member: Member) -> tuple[list[float], np.ndarray]:
    """The standard targets, after any easier ones that the file spans, and the ERT at each."""
    lines = [line.split()[:2] for line in decode(member.data, member.name).splitlines() if line.strip()]
    try:
        ert, reached = np.array([line for line in lines if not line[0].startswith("%")], float).T
        is_sound = ert[0] >= 1 and 0 < reached[0] < np.inf and (np.diff([ert, -reached]) >= 0).all()
    except ValueError:
        is_sound = False
    if not is_sound:
        raise KodkodError(f"{member.name} is damaged: its lines should give rising ERT and falling targets")
    easier = range(grid_step(reached[0]), grid_step(STANDARD_TARGETS[0]), -1)
    targets = [*map(grid_target, easier), *STANDARD_TARGETS]
    first_line = np.searchsorted(-reached, -np.array(targets) * (1 + 1e-9))  # the file rounds its targets
    return targets, np.r_[ert, np.inf][first_line]


def load(pack: Pack, options: Options) -> Iterator[Source]:
    members = list(pack.members(lambda name: name.endswith((".info", ".dat"))))
    if others := [member.name for member in members if member.suffix == ".dat" and not recognise(member, options)]:
        raise KodkodError(f"{others[0]} is not part of a reference algorithm; ingest runs and references apart")
    index = "".join(decode(member.data, member.name) for member in members if member.suffix == ".info")
    names, suites = (set(re.findall(rf"\b(?:{key}) = '([^']+)'", index)) for key in ("algId|algorithm", "suite"))
    if len(names) != 1 or len(suites) != 1:
        raise KodkodError("expected an .info file that names one reference algorithm and its suite")
    (name,), (suite,) = names, suites
    algorithm = options.algorithm or (pack.stem if name == _UNNAMED else name)
    tables = {}
    for member in members:
        if numbers := _DATA_FILE.search(member.name):
            problem = Problem(suite.lower(), int(numbers[1]), int(numbers[2]))
            targets, ert = _figures(member)
            keys = {"algorithm": [algorithm] * len(ert), "problem": [problem.key] * len(ert)}
            tables[problem] = pa.table(keys | {"target": targets, "ert": ert})
    if tables:
        digest, figures = pack.digest(member.name for member in members), pa.concat_tables(tables.values())
        reading = f"the ERT of a reference algorithm on {suite}"
        yield Source(pack.name, REFERENCE_FORMAT, digest, list(tables), ert=figures, reading=reading)
