"""What a stored result covers and what it found, in words."""

import re
from collections.abc import Callable

from ...analyses.suites.selection import pool_table
from ...archive.results import Analysis, Result, find_analyses
from ...progress import listing
from ..names import counted, measure_named

MOST_REMARKS = 30
# Columns whose heading says all.
OBVIOUS = ("algorithm", "suite", "problem", "function", "function_name", "dimension", "instance", "method", "measure")
TERMS = {
    "ERT": "Expected running time: the evaluations spent per run that reached the target.",
    "T": "The cost log10(evaluations / dimension), so 3 means 1,000 evaluations per variable.",
    "instance": "A shifted or rotated copy of a problem, which is a function in one dimension.",
    "selector": "A rule, learnt from other problems, that chooses which algorithms to run.",
    "case": "A problem, or a sample of one, that was held out: the selector did not learn from it.",
    "single best": "Always running the one algorithm that is best on average.",
    "round robin": "Running all the algorithms in turn, with nothing learnt.",
    "oracle": "Choosing the best algorithm for each problem with hindsight.",
    "coverage": "How similar the instances are to their nearest chosen one, on average. Higher is better.",
    "worst coverage": "The same for the instance that is least like any chosen one.",
    "redundancy": "How similar the chosen instances are to each other. Lower is better.",
    "rank error": "How far the algorithms' mean ranks lie from those on the full set. Lower is better.",
    "held-out algorithm": "One whose results were not used to choose the suite.",
    "misorders": "Puts two algorithms in another order than the full set does.",
    "agreement": "The share of pairs of algorithms for which the tests give the same outcome as on the full set.",
    "all agree": "How often every pair has that outcome.",
    "critical difference": "Mean ranks further apart than this differ significantly, by Nemenyi's test.",
}
_TITLES = {
    "summary": "Summary of each algorithm",
    "errors-table": "Table of errors",
    "ert-table": "Table of expected running times",
    "anytime-table": "Table of anytime performance",
    "score-table": "Competition score",
    "portfolio": "A portfolio of algorithms",
    "validation": "The {selector} on {split}s that it has not seen",
    "bootstrap": "How much the {selector} owes to its sample",
    "selector": "A trained {selector}",
    "recommendation": "A recommendation for one function",
    "suite": "A benchmark suite",
    "sampling-effects": "Reproduction of the sampling-effects study",
    "reproduction": "Reproduction of the SELECTOR study",
}
_TABLE_TITLES = {
    "selector_validation": "The {selector} beside its baselines",
    "selector_by_dimension": "The {selector} and its baselines in each dimension",
    "suite_members": "The chosen instances",
    "selector_comparisons": "The {selector} against each baseline and each algorithm",
    "suite_quality": "The chosen suite beside random ones",
    "comparison": "The ranking on {compared}",
    "comparison_pairs": "The pairs that differ on {compared}",
}
_NAMED_TERMS = re.compile("|".join(term.replace(" ", "_") for term in TERMS))
_RANGES = re.compile(r"In [\w, ]+, \w*low and \w*high bound ")  # the tables' captions say the same


def plainly(text: str) -> str:
    """Names of columns and tables within a text, as words."""
    words = re.sub(r"\b[a-z]+(_[a-z]+)+\b", lambda name: name[0].replace("_", " "), text)
    return re.sub(r"\bert\b", "ERT", words).replace("NULL", "empty")


def terms_in(text: str) -> dict[str, str]:
    """Those that a text uses. A heading may start one with a capital."""
    return {term: why for term, why in TERMS.items() if re.search(rf"\b({term}|{term.capitalize()})s?\b", text)}


def selector_name(analysis: Analysis) -> str:
    model = (analysis.parameters.get("settings") or {}).get("model")
    return f"{model} selector" if model else "selector"


def _selection(result: Result) -> str:
    """The name of the suite that a comparison is on, unless the report's filters hide that."""
    sources = find_analyses(result.store, result.analysis.parameters["selection"])
    return f" “{sources[0].name}”" if sources else ""


def compared_on(result: Result) -> str:
    """The problems or instances behind a comparison's main figures."""
    asked, tables = result.analysis.parameters, result.analysis.tables
    unit = asked.get("per") or "problem"
    tests = result["comparison_tests"].to_pylist() if "comparison_tests" in tables else []
    if not (drawn := [test["problems"] for test in tests if test["repeat"]]):
        return counted(tests[0]["problems"] if tests else len(asked["units"]), unit)
    name = _selection(result)
    if len(drawn) == 1:
        return f"the {counted(drawn[0], unit)} of the suite{name}"
    return f"{len(drawn)} draws of the suite{name}, of about {counted(round(sum(drawn) / len(drawn)), unit)} each"


def title(result: Result) -> str:
    analysis = result.analysis
    if "comparison_places" in analysis.tables:
        return f"Places on the full set, predicted from the suite{_selection(result)}"
    if analysis.kind == "comparison":
        return f"Which algorithms differ on {compared_on(result)}"
    if analysis.kind == "suite":
        size = result["suite_members"]["repeat"].to_pylist().count(1)
        pool = result[pool_table(result)]
        unit = "problem" if pool["instance"].null_count == len(pool) else "instance"
        return f"A suite of {size:,} out of {counted(len(pool), unit)}"
    words = {"selector": selector_name(analysis), "split": analysis.parameters.get("split", "problem")}
    return _TITLES[analysis.kind].format(**words) if analysis.kind in _TITLES else analysis.kind


def table_title(result: Result, name: str, comment: str) -> str:
    if name not in _TABLE_TITLES:
        words = plainly(comment)
        return words[0].upper() + words[1:]
    compared = compared_on(result) if name.startswith("comparison") else ""
    return _TABLE_TITLES[name].format(selector=selector_name(result.analysis), compared=compared)


def covers(result: Result, *, with_algorithms: bool = True) -> str:
    """Its algorithms, problems, dimensions and measure, as far as it has any."""
    asked, parts = result.analysis.parameters, []
    asked = asked.get("judged") or asked
    has_pool = "suite_pool" in result.analysis.tables
    keys = set(result["suite_pool"]["problem"].to_pylist() if has_pool else asked.get("problems") or ())
    if with_algorithms and (algorithms := asked.get("algorithms")):
        parts.append(f"{counted(len(algorithms), 'algorithm')} ({listing(algorithms, 6)})")
    if keys:
        suites, ends = sorted({key.split("/")[0] for key in keys}), {key.rpartition("/")[2] for key in keys}
        sizes = sorted(int(end) for end in ends if end.isdecimal())
        where = f" in {'dimensions' if len(sizes) > 1 else 'dimension'} {listing(sizes, 10)}" if sizes else ""
        parts.append(f"{counted(len(keys), 'problem')} of {listing(suites, 6)}{where}")
    text = f"It covers {' on '.join(parts)}." if parts else ""
    if measure := measure_named(asked):
        text += f" The measure is the {measure}."
    method = result.analysis.parameters.get("method")
    return text + (f" The method is “{method}”." if method else "")


def _of_selector(result: Result) -> str:
    rows = {row["method"]: row for row in result["selector_validation"].to_pylist()}
    own, rival = rows["selector"]["penalised_mean"], rows["single best"]["penalised_mean"]
    side = "did as well as" if own == rival else "did better than" if own < rival else "did worse than"
    name, low, high = selector_name(result.analysis), rows["selector"].get("gap_low"), rows["selector"].get("gap_high")
    doubt = " Other functions might reverse that." if low is not None and low < 0 < high else ""
    return f"On held-out cases the {name} {side} the single best: a mean cost of {own:.3g} against {rival:.3g}.{doubt}"


def _of_comparison(result: Result) -> str:
    best, *others = result["comparison"].to_pylist()
    lead = "shares the lead" if others[0]["mean_rank"] == best["mean_rank"] else "is ahead"
    return (
        f"On {compared_on(result)}, {best['algorithm']} {lead}, with the mean rank {best['mean_rank']:.2f}. "
        f"It is significantly better than {best['better_than']:.3g} of the {len(others)} others."
    )


def _of_suite(result: Result) -> str:
    row = next(row for row in result["suite_quality"].to_pylist() if row["measure"] == "coverage")
    return (
        f"It covers the instances better than {row['beats_random']:.0%} of random suites of its size: "
        f"{row['chosen']:.3f} against {row['random']:.3f} on average."
    )


def _of_prediction(result: Result) -> str:
    rows = [row for row in result["suite_validation"].to_pylist() if row["chosen"] and row["misordered"] is not None]
    said = "Such a suite misorders {misordered:.1%} of pairs of held-out algorithms, and a random one {random:.1%}."
    return said.format_map(rows[0]) if rows else ""


def _of_summary(result: Result) -> str:
    best = result.table.to_pylist()[0]
    if "solved" in best:
        return f"No algorithm solves more problems than {best['algorithm']}: {best['solved']} of {best['problems']}."
    return f"No algorithm has a lower mean {'loss' if 'mean_loss' in best else 'rank'} than {best['algorithm']}."


def _of_portfolio(result: Result) -> str:
    rows = result.table.to_pylist()
    rate, names = rows[-1]["success_rate"], listing(row["algorithm"] for row in rows)
    return f"Its members are {names}." + ("" if rate is None else f" Together they solve {rate:.0%} of the problems.")


def _of_totals(result: Result) -> str:
    leaders: dict[str, str] = {}
    for row in sorted(result[result.analysis.tables[1]].to_pylist(), key=lambda row: row["mean_rank"] or 0):
        if row["mean_rank"] is not None and row["dimension"]:
            leaders.setdefault(f"{row['suite']} in {row['dimension']}-D", row["algorithm"])
    found = listing((f"{name} on {where}" for where, name in sorted(leaders.items())), 8)
    return found and f"None has a lower mean rank than {found}."


# A result with one of these tables ends its remarks with its own verdict. A filtered report has no remarks.
_CONCLUDED = {"selector_comparisons", "suite_validation", "reproduction_claims"}
# For the others, by a table that they have.
_VERDICTS: dict[str, Callable[[Result], str]] = {
    "selector_validation": _of_selector,
    "comparison": _of_comparison,
    "suite_quality": _of_suite,
    "suite_validation": _of_prediction,
    "portfolio": _of_portfolio,
    "table_score": lambda result: f"No entry scores higher than {result.table['algorithm'][0]}.",
    "recommendation": lambda result: f"It recommends {result.table['algorithm'][0]}.",
    **dict.fromkeys(("summary", "budget_summary", "loss_summary"), _of_summary),
    **dict.fromkeys(("table_errors_totals", "table_anytime_totals"), _of_totals),
}


def verdict_and_remarks(result: Result) -> tuple[str, list[str]]:
    analysis = result.analysis
    notes = [
        _NAMED_TERMS.sub(lambda name: plainly(name[0]), note) for note in analysis.notes if not _RANGES.match(note)
    ]
    is_selection = analysis.kind == "comparison" and analysis.parameters.get("selection")
    if notes and (is_selection or _CONCLUDED.intersection(analysis.tables)):
        return notes[-1], notes[:-1][:MOST_REMARKS]
    judges = (_VERDICTS[name] for name in analysis.tables if name in _VERDICTS)
    return next((judge(result) for judge in judges), ""), notes[:MOST_REMARKS]
