"""Tables whose header does not say what their numbers are. Each is refused, with the options that would load it."""

import re
import shlex

import numpy as np

from ...errors import KodkodError
from ...progress import listing
from ...schema.suites import is_numbered
from ..files.packs import Pack
from ..files.unpack import Member
from ..options import Options
from ..text.header import Header, find_header
from ..text.table import Table, doubles
from . import column_names as names
from .column_names import options_for, shown, words
from .kinds import FUNCTION_LABEL, WHOSE, has_results

OPTIONS = ("columns", "ignore", "suite", "direction", "layout", "target", "sheet")

_READINGS = {
    "value": "objective values",
    "error": "errors (distances from the optimum)",
    "score": "scores (such as an AUC, a time or a mean)",
    "ert": "ERT",
    "feature": "landscape features",
}
_HINTS_AT_SCORES = re.compile(r"(?i).*\b(ert|art|auc|aocc|scores?|times?|ranks?|means?|medians?)\b.*")


def names_whose(header: Header) -> bool:
    """Whether a header has a column that says whose the rows are, beside others."""
    return header.separator != " " and header.has(*WHOSE) and None in header.roles


def _is_header(header: Header) -> bool:
    named = [name for name in header.names if name]
    is_text = len(named) > 1 and all(re.search(r"[^\W\d_eE]", name) for name in named)
    return names_whose(header) or (is_text and (header.separator != " " or all(map(FUNCTION_LABEL.fullmatch, named))))


def recognise(member: Member, options: Options) -> bool:
    return find_header(member, _is_header, Options()) is not None


def refuse_statistics(table: Table, columns: list[int]) -> KodkodError:
    header = table.header
    centres = [n for n in columns if re.search("mean|av|median", header.keys[n])] + header.having("error", "value")
    score = [*centres, *columns][0]
    advice = [*options_for(header, {score: "score"}), "--direction", "min"]
    return table.refuse(
        f"its column {header.names[columns[0]]} marks it as statistics, and no run can be made from those. To keep "
        f"{header.names[score]} as a score where less is better, give {shlex.join(advice)}. If each row is from a "
        f"single run, leave the statistics out with {shown(header, dict.fromkeys(columns, 'ignore'))}",
        advice=advice,
    )


def statistics_in(header: Header) -> list[int]:
    return [n for n, name in enumerate(header.names) if not header.roles[n] and names.STATISTIC.fullmatch(words(name))]


def names_steps(header: Header) -> bool:
    """Then statistics are likely those of a population, and the rows one run's."""
    return any(names.STEP.fullmatch(words(name)) for name in header.names)


def _figures(table: Table) -> list[int]:
    """The columns of numbers that have no role and may be results."""
    found = []
    for n, name in enumerate(map(words, table.header.names)):
        has_role = table.header.roles[n] and name != "fun"  # SciPy's name for the value
        numbers = None if has_role or table.is_empty(n) else table.as_numbers(n)
        if numbers is None or names.ROW_NUMBER.fullmatch(name):
            continue
        is_whole = not (np.floor(doubles(numbers)) < doubles(numbers)).any()
        if not (is_whole and (name == "fun" or names.STEP.fullmatch(name) or names.EVALUATIONS.fullmatch(name))):
            found.append(n)
    return found


def _choose(table: Table, figures: list[int]) -> tuple[list[int], str]:
    """The columns that are likeliest to be the results, and what they would be, in words."""
    header = table.header
    if labelled := [n for n in figures if FUNCTION_LABEL.fullmatch(header.names[n])]:
        return labelled, "each function's"
    if labelled := [n for n in figures if names.RUN_LABEL.fullmatch(words(header.names[n]))]:
        return labelled, "each run's"
    if labelled := [n for n in figures if header.names[n].isdigit()]:
        return labelled, "each function's" if not header.has(*WHOSE[1:]) else "the"
    figures = [n for n in figures if not names.STATISTIC.fullmatch(words(header.names[n]))] or figures
    figures = [n for n in figures if not re.fullmatch("class|label|cluster|fold|year", header.keys[n])] or figures
    for pattern in (names.RESULT, names.SCORE):
        if named := [n for n in figures if pattern.fullmatch(words(header.names[n]))]:
            stems = {words(header.names[n]).split()[0] for n in named}
            if len(named) > 1 and len(stems) == 1 and not header.has("algorithm"):  # as in auc_CMA and auc_DE
                return named, "each algorithm's"
            return [min(named, key=lambda n: not re.search(r"best|^(f ?)?min", words(header.names[n])))], "the"
    figures = [n for n in figures if not names.HARMLESS.fullmatch(words(header.names[n]))] or figures
    if header.has("algorithm"):
        return (figures[-1:], "the") if header.has(*WHOSE[1:]) else (figures, "each function's")
    return figures, "each algorithm's" if len(figures) > 1 else "the"


def _likeliest_role(table: Table, columns: list[int], options: Options) -> str:
    name = words(table.header.names[columns[0]])
    if options.target is not None:
        return "ert"
    if (
        _HINTS_AT_SCORES.fullmatch(words(table.member.name)) and not names.RUN_LABEL.fullmatch(name)
    ) or names.SCORE.fullmatch(name):
        return "score"
    least = min(np.nanmin(table.numbers(n)) for n in columns)
    is_small = is_numbered(options.suite or "") and 0 <= least < 1  # their raw values are shifted
    return "error" if is_small or re.search("err|gap|precision|delta", name) else "value"


def _ask(table: Table, options: Options) -> KodkodError:
    header, figures = table.header, _figures(table)
    statistics, others = statistics_in(header), set(figures) - set(statistics_in(header))
    has_runs = any(names.RUN_LABEL.fullmatch(words(header.names[n])) or names_steps(header) for n in others)
    if statistics and not has_runs:
        return refuse_statistics(table, statistics)
    if has_results(header):
        advice = ["--from", "runs"]
        return table.refuse("it does not say what its rows are; if they are runs, give --from runs", advice=advice)
    if not figures:
        return table.refuse(f"none of its columns holds results: {listing(filter(None, header.names), 12)}")
    columns, whose = _choose(table, figures)
    role = _likeliest_role(table, columns, options)
    advice, reading = options_for(header, dict.fromkeys(columns, role)), f"{whose} {_READINGS[role]}"
    if role == "score" and not options.direction:
        is_maximised = any(
            names.MAXIMISED.fullmatch(words(text)) for text in (header.names[columns[0]], table.member.name)
        )
        advice += ["--direction", "max" if is_maximised else "min"]
        reading += f", where {'more' if is_maximised else 'less'} is better"
    elif whose == "each run's" and not header.has("evaluations", *WHOSE[1:]) and not options.layout:
        advice += ["--layout", "columns"]
        reading += ", step by step"
    further = "; ".join(f"{other} for {meaning}" for other, meaning in _READINGS.items() if other != role)
    return table.refuse(
        f"it does not say what is in {listing(header.names[n] for n in columns)}. For {reading}, give "
        f"{shlex.join(advice)}. The other roles are {further}",
        advice=advice,
    )


def load(pack: Pack, options: Options) -> list[KodkodError]:
    (member,) = pack.members()
    fits = names_whose if find_header(member, names_whose, options) else _is_header
    return [_ask(Table.open(member, fits, "a column of results", options), options)]
