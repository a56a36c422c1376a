"""What the name of a column without a role hints at. Patterns are for the name's words, in lower case."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from ..text.header import Header

_TIME = r"times?|timestamp|date|datetime|duration|elapsed|seconds?|secs?|ms|runtime|walltime|cputime|wall|cpu|memory"
_POINT = r"x|xs|xbest|bestx|pos|position|solution|sol|point|var|variable|coord|coordinate|genome|individual"
HARMLESS = re.compile(
    rf"(?!.*\b(limit|max|budget|out|steps?)\b).*\b({_TIME})\b.*|((best|final) )?({_POINT})( best| opt)?( \d+)?"
    r"|notes?|comments?|remarks?|description|host(name)?|machine|node|user|pid|uuid|(source|job) id"
    r"|success|solved|converged|rank|auc|aocc|(\w+ )?reason|termination|message|resolution|origin|outside"
    r"|exit ?(flag|code)|((n|num) )?restarts|log ?(file|path)|(initial|start) (error|value|fitness|loss)"
    r"|algorithm (settings|code)|.*\bcosts (runtime|fun evals)|.*\badditional function eval"
)
ROW_NUMBER = re.compile(r"|unnamed \d+( \d+)?|index|idx|row|id|no|sr no|s no")
STATISTIC = re.compile(
    r".*\b(mean|avg|average|ave|median|std|stdev|stddev|stderr|stderror|sd|sem|variance|worst|iqr|quartile)\b.*"
    r"|((n|num) ?)?(runs|repeats|repetitions)|q \d+|(mean|avg|median|std)(error|fitness|value|loss)"
)
STEP = re.compile(
    r"((n|num|current|time) ?)?(gen|generations?|iter|iterations?|it|nit|epochs?|steps?|milestone|checkpoint|round"
    r"|progress|percent(age)?|fraction|number|t)( (no|number|count|index|id))?"
)
SPENT = re.compile(r"((n|num) ?)?(generations|iterations|epochs|steps)|nit|(n|num) ?(gen|iter)")  # by a whole run
EVALUATIONS = re.compile(r".*(eval|\bfes?\b|calls|queries).*")
CONSTRAINT = re.compile(r".*(viol|constr|penalty|feasib|\bvalid\b).*|cv( min)?|[gh] \d+")
BOUND = re.compile(r"(c|con|cons|g|h|eq|ineq)( \d+)?")  # may be a constraint, or as well a setting
PARAMETER = re.compile(r".*\b(noise|noisy|rotat\w+|shift\w*|cond\w*|epsilon|eps|difficulty|dataset|task|scenario)\b.*")
SETTING = re.compile(r".*(pop|size|rate|sigma|lambda|strategy|mutation|crossover|config).*|mu|f|cr|np|lr|w")
ALGORITHM = re.compile(r"|id|name|label|model|approach|technique|entry|archive|file(name)?|.*(alg|heuristic|sampler).*")
RUN = re.compile(r"(exp|experiment|job|attempt|execution|iteration|id|no|sample|fold|.*(run|rep|trial|seed).*)( id)?")
RUN_LABEL = re.compile(r"(run|trial|seed|rep|repeat|repetition|r|v) \d+")
SCORE = re.compile(r".*\b(auc|aoc|aocc|score|hv|hypervolume|accuracy|acc|reward|rank|time|runtime)\b.*")
MAXIMISED = re.compile(r".*\b(acc|accuracy|auc|aocc|score|reward|hv|hypervolume|f 1|r 2)\b.*")
RESULT = re.compile(r".*(best|fit|obj|cost|loss|err|result|gap|precision|delta|val|min|max$).*|f|fun|f x")
PERFORMANCE = re.compile(
    r".*\b(ert|art|auc|aocc|error|regret|performance|cma|cmaes|de|pso|ga|es|bfgs|shade|lshade|nelder|cobyla)\b.*"
)
DIRECTION = re.compile(r"(is )?(maximi[sz]|minimi[sz])\w+|sense|goal")


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """`bestX_1` is `best x 1`."""
    return " ".join(re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def spelt(header: Header, columns: Iterable[int]) -> str:
    """Columns as --column and --ignore take them, with a pattern for a numbered series."""
    series: defaultdict[str, list[int]] = defaultdict(list)
    for n in columns:
        series[re.sub(r"(?<=\D)\d+$", "*", header.called(n))].append(n)
    whole = {pattern for pattern, own in series.items() if len(own) > 2 and header.matching(pattern) == own}
    return ",".join(key if key in whole else ",".join(map(header.called, own)) for key, own in series.items())


def options_for(header: Header, roles: dict[int, str]) -> list[str]:
    """The words of the options that give columns these roles. The role `ignore` leaves one out."""
    options = []
    for role in dict.fromkeys(roles.values()):
        names = spelt(header, (n for n, own in roles.items() if own == role))
        options += ["--ignore", names] if role == "ignore" else ["--column", f"{role}={names}"]
    return options


def shown(header: Header, roles: dict[int, str]) -> str:
    return shlex.join(options_for(header, roles))
