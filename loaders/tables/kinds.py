"""Which kind of table a header announces."""

import re

from ..files.unpack import Member
from ..options import Options
from ..text.header import Header, find_header

# The groups of flacco, pflacco and kodkod.
KNOWN_FEATURE = re.compile(
    r"(disp|(ela|cm)[_ ][a-z]+|ic|nbc|pca|core|limo|gcm|bt|basic|gradient|lon"
    r"|fla[_ ]metrics|fitness[_ ]distance|hill[_ ]climbing|length[_ ]scale)\.\w",
    re.I,
)
FUNCTION_LABEL = re.compile(r"(?i)(?:f|fn|fid|fun|func|function|problem)[\W_]*(\d{1,3})")
RESULTS = ("value", "error", "ert", "score")
WHOSE = ("algorithm", "function", "function_name", "problem")


def variables(header: Header) -> list[tuple[int, int]]:
    """Number and column of each variable."""
    if header.states("x"):
        return list(enumerate(header.having("x"), 1))
    found = [(int(key[1:]), n) for n, key in enumerate(header.keys) if re.fullmatch(r"x[0-9]{1,6}", key)]
    # Beside x1, a column X is the row number that R adds.
    return sorted(found) or [(1, n) for n, key in enumerate(header.keys) if key == "x"]


def feature_columns(header: Header) -> list[int]:
    """Those that are named as features are, or stated to be some."""
    named = (header.stated.get(n, KNOWN_FEATURE.match(name) and "features") for n, name in enumerate(header.names))
    return [n for n, role in enumerate(named) if role == "features"]


def is_long(header: Header) -> bool:
    return header.has("feature") and header.has("value")


def is_study(header: Header) -> bool:
    """As Optuna's `trials_dataframe` has it."""
    keys = [key for key in header.keys if key]
    has_value = header.has("value", "error") or any(key.startswith("value") for key in keys)
    return "number" in keys and has_value and ("state" in keys or any(key.startswith("params") for key in keys))


def has_results(header: Header) -> bool:
    return header.has("hit", "error", "value") or (header.has("success") and header.has("target")) or is_study(header)


def holds_sample(header: Header) -> bool:
    return bool(variables(header)) and (header.has("value") or "f" in header.keys)


def _holds_runs(header: Header, options: Options) -> bool:
    if not has_results(header) or (header.has("ert", "feature") and not header.states("value", "error", "hit")):
        return False
    if header.has("algorithm", "hit", "step") or is_study(header) or options.layout or options.per_step:
        return True
    if header.states("x") or ({"x1", "x0"} & set(header.keys) and not header.has("evaluations")):
        return False  # a sample
    if header.states("value", "error"):
        return True
    if header.separator == " " and not header.has("function", "run"):
        return False  # IOHprofiler's data files
    return header.has("function", "function_name", "problem", "evaluations")


def results_kind(header: Header, options: Options) -> str | None:
    if header.has("score"):
        return "scores"
    if not header.states("ert") and _holds_runs(header, options):
        return "runs"
    return "ert" if header.has("ert") and (header.has("target", *WHOSE) or header.states("ert")) else None


def is_mixed(header: Header) -> bool:
    """Whether a row has a problem's features, and beside them each algorithm's result."""
    return header.states(*RESULTS) and bool(feature_columns(header)) and not header.has("algorithm")


def _kind(header: Header, options: Options) -> str | None:
    if is_mixed(header):
        return "features"
    if kind := results_kind(header, options):
        return kind
    if holds_sample(header):
        return "sample"
    if is_long(header) or (len(header.names) > 1 and feature_columns(header)):
        return "features"
    return "features" if options.feature_set and header.has("function", "problem") else None


def kind_of(member: Member, options: Options) -> str | None:
    """The format, by the first header that announces one."""
    header = find_header(member, lambda header: bool(_kind(header, options)), options)
    return _kind(header, options) if header else None
