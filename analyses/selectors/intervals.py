"""How much a validation owes to the functions that happen to be in it. They are redrawn with replacement."""

from typing import Any

import numpy as np

from .cases import penalised
from .folds import Validation
from .scoring import Trials, gap_closed

DRAWS = 1000
_RESAMPLES = 250  # that the draws take in turn
FEWEST_FUNCTIONS = 5  # with fewer, no interval holds its level


def _draws(functions: int, seed: int) -> np.ndarray:
    """How often each draw has each function."""
    return np.random.default_rng(seed).multinomial(functions, np.full(functions, 1 / functions), DRAWS)


def bounds(values: np.ndarray, functions: int) -> np.ndarray:
    """A 95% interval from the draws along the first axis; NaN if a tenth of them are, or the functions too few.

    The percentiles are moved outwards as Student's t is from the normal, or they would cover too little.
    """
    from scipy.special import ndtr, stdtrit

    unknown = (np.isnan(values).mean(axis=0) > 0.1) | (functions < FEWEST_FUNCTIONS)
    count = max(functions, FEWEST_FUNCTIONS)
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.025))
    return np.where(unknown, np.nan, np.nanquantile(np.where(unknown, 0, values), [tail, 1 - tail], axis=0))


def case_costs(validation: Validation, trials: Trials) -> np.ndarray:
    """A method's mean penalised cost on each case."""
    costs = penalised(validation.scorer.costs(trials), validation.scorer.penalty)
    return np.bincount(trials.case, costs) / np.bincount(trials.case)


def _luck_of_training(leads: np.ndarray, counts: np.ndarray, validation: Validation, seed: int) -> np.ndarray:
    """Draws of how far one training may move the mean cost, given each function's summed lead and its cases.

    Nadeau and Bengio put its variance at k / (k - 1) times that of the mean, for k folds.
    """
    folds = validation.folds[-1].number
    error = np.linalg.norm(leads - counts * leads.sum() / counts.sum()) / counts.sum()
    spread = error * np.sqrt(folds / (folds - 1)) if folds > 1 else 0  # a stored selector is trained already
    return np.random.default_rng([seed, 1]).normal(0, spread, DRAWS)


def comparisons(validation: Validation, seed: int) -> list[dict[str, Any]]:
    """A row for each method and each algorithm: how far the selector is ahead of it, and the gap that it closes."""
    cases = validation.cases
    alone = [(name, Trials.free(loss)) for name, loss in zip(cases.performance.algorithms, cases.loss.T, strict=True)]
    rivals = [*validation.methods.items(), *alone]
    function = np.unique_inverse(cases.function).inverse_indices
    sums = np.array([np.bincount(function, case_costs(validation, trials)) for _, trials in rivals]).T
    counts, means = np.bincount(function), sums.sum(axis=0) / len(function)
    selector, single, oracle, random = map(
        list(validation.methods).index, ("selector", "single best", "oracle", "random")
    )
    # A selector that mostly chooses the single best shows too few of its other choices to tell their risk. So two
    # imagined functions join in, weighing as much as it does that. On them it is as chance is, or the oracle.
    imagined = np.array([means, means])
    imagined[:, selector] = means[[random, oracle]]
    weight = np.isclose(sums[:, selector], sums[:, single]).mean() * counts.mean()
    draws = _draws(len(counts) + 2, seed)
    sizes = draws @ np.r_[counts, weight, weight]
    drawn = draws @ np.r_[sums, imagined * weight] / np.where(sizes > 0, sizes, np.nan)[:, None]
    # Folds train on fewer functions, and face a rival picked in hindsight. That makes up for the luck of training
    # at the low end, so only the high end needs it.
    lucky = drawn.copy()
    lucky[:, selector] += _luck_of_training(sums[:, single] - sums[:, selector], counts, validation, seed)
    low, _ = bounds(drawn - drawn[:, [selector]], len(counts))
    _, high = bounds(lucky - lucky[:, [selector]], len(counts))
    gap_low, _ = bounds(gap_closed(drawn, drawn[:, [single]], drawn[:, [oracle]]), len(counts))
    _, gap_high = bounds(gap_closed(lucky, lucky[:, [single]], lucky[:, [oracle]]), len(counts))
    return [
        {
            "rival": name,
            "is_algorithm": place >= len(validation.methods),
            "penalised_mean": means[place],
            "lead": means[place] - means[selector],
            "low": low[place],
            "high": high[place],
            "gap_low": gap_low[place],
            "gap_high": gap_high[place],
        }
        for place, (name, _) in enumerate(rivals)
    ]


def over_functions(
    validation: Validation, options: list[np.ndarray], grid: np.ndarray, seed: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Intervals of each of the selector's measures and of its success curve, given its `options` on resamples.

    A resample has duplicate points, which bias its features. So the functions are redrawn once with the choices on the
    samples themselves and once with those on resamples, and an interval spans both.
    """
    scorer, own = validation.scorer, validation.methods["selector"]
    resampled = validation.trials(chosen[:_RESAMPLES] for chosen in options)
    function = np.unique_inverse(validation.cases.function).inverse_indices
    draws = _draws(function.max() + 1, seed)
    single, oracle = (case_costs(validation, validation.methods[name]) for name in ("single best", "oracle"))
    found = []
    for number, counts in enumerate(draws):
        rows, which = np.repeat(np.arange(len(own.case)), counts[function[own.case]]), number % len(resampled.loss)
        ends = single[own.case[rows]].mean(), oracle[own.case[rows]].mean()
        for trials in (own, Trials(own.case, resampled.loss[which], resampled.paid[which])):
            drawn = trials.take(rows)
            measures = scorer.measures(drawn)
            measures["gap_closed"] = float(gap_closed(measures["penalised_mean"], *ends))
            found.append([*measures.values(), *scorer.curve(drawn, grid)])
    low, high = bounds(np.reshape(found, (DRAWS, 2, -1)), draws.shape[1])
    spans = np.c_[low.min(axis=0), high.max(axis=0)]
    return dict(zip(measures, spans, strict=False)), spans[len(measures) :].T


def verdict(validation: Validation, rows: list[dict[str, Any]]) -> str:
    """One sentence on whether the selector is worth using."""
    rivals = {row["rival"]: row for row in rows if not row["is_algorithm"]}
    single, robin = rivals["single best"], rivals.get("round robin")
    name = validation.cases.performance.algorithms[validation.single_best]
    best = f"{name}, the best algorithm in hindsight,"

    def lead(row: dict[str, Any]) -> str:
        interval = "" if np.isnan(row["low"]) else f" (95% interval {row['low']:.3g} to {row['high']:.3g})"
        return f"{row['lead']:.3g}{interval}"

    if single["lead"] <= 1e-12:
        return f"The selector is not worth using: its lead in mean cost over {best} is {lead(single)}."
    found = f"it leads {best} by {lead(single)} in mean cost"
    if not single["low"] > 0:
        why = "there are too few functions to tell that from luck" if np.isnan(single["low"]) else "that may be luck"
        return f"The selector is not shown to be worth using: {found}, but {why}."
    if robin is None:
        return f"The selector is worth using: {found}."
    if robin["low"] > 0:
        return f"The selector is worth using: {found}, and an untrained round robin by {lead(robin)}."
    return f"The selector is worth using: {found}, though its lead over an untrained round robin is only {lead(robin)}."
