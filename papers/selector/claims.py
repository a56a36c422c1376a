"""The paper's outcomes beside ours, and which of its claims hold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ...analyses.suites.agreement import Trials
from ...analyses.suites.friedman import Verdict
from ...schema.declaration import BOOLEAN, INTEGER, TEXT, Column, result_table
from .published import COMPILED, NO_DIFFERENCE, PORTFOLIOS, ROBUST

REPRODUCTION_PUBLISHED = result_table(
    "reproduction_published",
    "The outcomes of SELECTOR's first portfolio, beside the authors'",
    Column("selection", TEXT, "A source suite, or how the instances were chosen by the paper's recipe", required=True),
    Column("algorithm_a", TEXT, "One algorithm of the pair, as it was run here", required=True),
    Column("algorithm_b", TEXT, "The other", required=True),
    Column("no_difference", INTEGER, "Suites on which the tests find no difference"),
    Column("suites", INTEGER, "Suites tested"),
    Column("published_no_difference", INTEGER, "The authors' count"),
    Column("published_suites", INTEGER, "The suites that they tested"),
    Column("same", BOOLEAN, "Whether most of our suites have the outcome that most of theirs have"),
)

REPRODUCTION_CLAIMS = result_table(
    "reproduction_claims",
    "SELECTOR's claims, and whether they hold on these runs",
    Column("claim", TEXT, "What the paper concludes", required=True),
    Column("holds", BOOLEAN, "Whether it is so here"),
    Column("evidence", TEXT, "The figures that decide it"),
)

# The trials of the source suites and of the paper's recipe, by the label of their selection.
Found = Mapping[str, Trials]


class Claim(NamedTuple):
    claim: str
    holds: bool
    evidence: str


def _first_portfolio(algorithms: list[str]) -> list[int] | None:
    """The places of its three members, or of their stand-ins."""
    for members in (PORTFOLIOS[1], [COMPILED[name] for name in PORTFOLIOS[1]]):
        if sorted(members) == sorted(algorithms):
            return [algorithms.index(name) for name in members]
    return None


def beside_published(found: Found, algorithms: list[str]) -> list[dict[str, Any]]:
    """No rows unless the algorithms are the first portfolio."""
    rows, places, columns = [], _first_portfolio(algorithms), list(combinations(range(len(algorithms)), 2))
    for label in (label for label in NO_DIFFERENCE if places and label in found):
        counts, total = NO_DIFFERENCE[label]
        outcomes = np.array([verdict.outcomes for verdict in found[label].chosen])
        for (a, b), theirs in zip(combinations(places or (), 2), counts, strict=True):
            ours = int((outcomes[:, columns.index((min(a, b), max(a, b)))] == 0).sum())
            rows.append(
                {"selection": label, "algorithm_a": algorithms[a], "algorithm_b": algorithms[b]}
                | {"no_difference": ours, "suites": len(outcomes)}
                | {"published_no_difference": theirs, "published_suites": total}
                | {"same": (2 * ours > len(outcomes)) == (2 * theirs > total)}
            )
    return rows


def _steadiness(verdicts: Sequence[Verdict]) -> float:
    """The share of the suites that give a pair its commonest outcome, for the pair on which that is least."""
    by_pair = np.array([verdict.outcomes for verdict in verdicts]).T
    return min(max(Counter(outcomes.tolist()).values()) for outcomes in by_pair) / len(verdicts)


def _reproducible(claim: str, group: list[Trials]) -> Claim:
    ours, random = ([_steadiness(getattr(one, side)) for one in group] for side in ("chosen", "random"))
    evidence = (
        f"the least steady pair has one outcome in {min(ours):.0%} to {max(ours):.0%} of the draws, where the paper "
        f"accepts {ROBUST:.0%}; on random suites in {min(random):.0%} to {max(random):.0%}"
    )
    return Claim(claim, min(ours) >= ROBUST, evidence)


def _distinct(group: list[Trials]) -> int:
    return len({tuple(one.chosen[0].outcomes) for one in group})


def claims(found: Found, sources: Sequence[str], algorithms: list[str]) -> list[Claim]:
    """Those that the suites tested can decide."""
    whole = [found[source] for source in sources if source in found]
    clusters = {label: one for label, one in found.items() if label.startswith("clusters")}
    central = [one for label, one in clusters.items() if "nearest" not in label]
    drawn = [one for label, one in clusters.items() if "nearest" in label]
    graphs = [one for label, one in found.items() if "threshold" in label and len(one.chosen) > 1]
    decided = []
    if len(whole) > 1:
        evidence = f"distinct outcomes on {len(whole)} suites: {_distinct(whole)}"
        decided.append(Claim("The established suites give different outcomes", _distinct(whole) > 1, evidence))
    if len(central) > 1:
        evidence = f"distinct outcomes on {len(central)} suites: {_distinct(central)}"
        claim = "The clusters' centres give one outcome, whatever the split or centroid"
        decided.append(Claim(claim, _distinct(central) == 1, evidence))
    if drawn:
        decided.append(_reproducible("Draws from near the centres reproduce their outcome", drawn))
    if graphs:
        decided.append(_reproducible("Dominating and independent sets reproduce their outcome", graphs))
    if places := _first_portfolio(algorithms):
        full, (de, pso, cma) = found["all"].chosen[0], places
        differs = dict(zip(combinations(range(3), 2), full.outcomes != 0, strict=True))
        only_pso = all(is_apart == (pso in pair) for pair, is_apart in differs.items())
        is_first = full.mean_ranks[pso] < min(full.mean_ranks[de], full.mean_ranks[cma])
        ranks = ", ".join(f"{algorithms[place]} {full.mean_ranks[place]:.2f}" for place in places)
        evidence = f"mean ranks {ranks}; critical difference {full.critical_difference:.2f}"
        claim = "On all instances PSO is best, and DE and CMA-ES do not differ"
        decided.append(Claim(claim, bool(only_pso and is_first), evidence))
    return decided


def verdict(decided: list[Claim], published: list[dict[str, Any]]) -> str:
    same = f", and {sum(row['same'] for row in published)} of {len(published)} outcomes are the authors'"
    held = sum(claim.holds for claim in decided)
    return f"These runs bear out {held} of {len(decided)} claims of the paper{same if published else ''}."
