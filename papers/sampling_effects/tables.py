"""Tables 3, 4 and 5 and the data of Figures 5 and 6 of the sampling-effects paper, beside its own figures."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...analyses.data.features import Samples
from ...analyses.jobs import Job, Kind
from ...analyses.selectors.bootstrap import interval_rows, resample_study
from ...analyses.selectors.folds import Validation, cross_validate
from ...analyses.selectors.reading import Study, read_performance, with_features
from ...analyses.selectors.scoring import Measures, Scorer, Trials
from ...analyses.selectors.settings import Settings
from ...analyses.selectors.tables import best_algorithms, breakdown, from_rows
from ...archive.results import Outcome
from . import outputs, published

Row = dict[str, Any]
_KEYS = ("method", "portfolio", "split", "size")
_FIGURE5 = {"ICARUS": ("ICARUS", "problem"), "BBLL": ("BBLL", "problem")}
_REMARK = (
    "Best and worst rates count ties, so failure_rate is every avoidable failure; the paper's random rows show "
    "that it counts one worst algorithm per problem. Its BFGS solves 42 of the 96 problems, and COCO's data 43."
)


def compute(job: Job) -> Outcome:
    """`algorithms` are the archive's names for those of `published.SOURCES`, in that order."""
    p = job.parameters
    plain = read_performance(job)
    performance = replace(plain.cases.performance, algorithms=tuple(published.SOURCES))
    plain = replace(plain, cases=replace(plain.cases, performance=performance))
    methods = dict(_baselines(plain))
    parts: dict[tuple[Any, ...], list[Measures]] = defaultdict(list)
    table5: list[Row] = []
    for size, samples in p["samples"]:
        study = with_features(job.store, plain, Samples.stored(samples))
        validations = _validations(job, study, size)
        for (portfolio, split), validation in validations.items():
            methods["selector", portfolio, split, size] = validation.scorer, validation.methods["selector"]
            for key, measures in _parts(study, validation):
                parts[split, *key].append(measures)
        if p["resamples"]:
            table5 += _table5(job, study, validations, size)
    order = {key: place for place, key in enumerate(published.TABLE3)}
    methods = dict(sorted(methods.items(), key=lambda item: order.get(item[0], len(order))))
    tables = {
        outputs.TABLE3: from_rows(_table3(methods)),
        outputs.TABLE4: from_rows(_table4(parts)),
        **({outputs.TABLE5: from_rows(table5)} if table5 else {}),
        outputs.FIGURE5: pa.concat_tables(_figure5(plain)),
        outputs.FIGURE6: from_rows(_figure6(methods)),
    }
    scale = (
        f"Instances: {len(study.cases.problem):,} (the paper has 1,440). "
        f"Repeats: {p['repeats']} ({published.REPEATS}). Resamples: {p['resamples']:,} ({published.RESAMPLES:,})."
    )
    return Outcome(tables, [scale, _REMARK])


def _baselines(study: Study) -> Iterator[tuple[tuple[Any, ...], tuple[Scorer, Trials]]]:
    for column, name in enumerate(published.SOURCES):
        yield (
            (name, None, None, None),
            (Scorer.of(study.cases, published.PENALTY), Trials.free(study.cases.loss[:, column])),
        )
    for (portfolio, split), members in published.PORTFOLIOS.items():
        cases = study.cases.of_algorithms(members)
        scorer, key = Scorer.of(cases, published.PENALTY), (portfolio, None if portfolio == "BBLL" else split, None)
        yield ("oracle", *key), (scorer, Trials.free(scorer.best))
        yield ("random", *key), (scorer, Trials.free(cases.loss.T))


def _validations(job: Job, study: Study, size: int) -> dict[tuple[str, str], Validation]:
    p = job.parameters
    return {
        (portfolio, split): cross_validate(
            study.cases.of_algorithms(members),
            Settings("pairwise-forest", penalty=published.PENALTY, trees=p["trees"]),
            split,
            repeats=p["repeats"],
            seed=job.seed or 0,
            map_tasks=job.map,
            stage=f"{portfolio} by {split}, {size}d",
            keep_repeats=min(p["resamples"], 1),
        )
        for (portfolio, split), members in published.PORTFOLIOS.items()
    }


def _parts(study: Study, validation: Validation) -> Iterator[tuple[tuple[int | None, int | None], Measures]]:
    function = study.problems["function"].to_numpy()[study.cases.problem]
    yield from (((f, None), row) for f, name, row in breakdown(validation, function) if name == "selector")
    yield from (((None, d), row) for d, name, row in breakdown(validation, study.cases.dimension) if name == "selector")


def _beside(ours: Row, published: Row, names: tuple[str, ...]) -> Row:
    return {key: value for name in names for key, value in ((name, ours[name]), (f"paper_{name}", published.get(name)))}


def _table3(methods: dict[tuple[Any, ...], tuple[Scorer, Trials]]) -> Iterator[Row]:
    for key, (scorer, trials) in methods.items():
        ours = scorer.measures(trials)
        if key[0] in published.SOURCES:  # a lone algorithm makes no choice
            ours |= dict.fromkeys(published.RATES[1:], np.nan)
        yield dict(zip(_KEYS, key, strict=True)) | _beside(
            ours, published.TABLE3.get(key, {}), published.TABLE3_MEASURES
        )


def _table4(parts: dict[tuple[Any, ...], list[Measures]]) -> Iterator[Row]:
    for key, found in parts.items():
        ours = {name: np.mean([measures[name] for measures in found]) for name in published.RATES}
        keys = dict(zip(("split", "function", "dimension"), key, strict=True))
        yield keys | _beside(ours, published.TABLE4.get(key, {}), published.RATES)


def _table5(job: Job, study: Study, validations: dict[tuple[str, str], Validation], size: int) -> Iterator[Row]:
    """From the models of the first repeat alone, as those of 30 would take gigabytes."""
    validations = {key: replace(v, folds=[f for f in v.folds if f.repeat == 1]) for key, v in validations.items()}
    found = resample_study(job, study, list(validations.values()), "core", f"resamples, {size}d")
    for (key, validation), options in zip(validations.items(), found.options, strict=True):
        for row in interval_rows(validation, options):
            if row["measure"] in published.TABLE5_MEASURES:
                theirs = published.TABLE5.get((*key, size, row["measure"]), {})
                keys = {
                    "portfolio": key[0],
                    "split": key[1],
                    "size": size,
                    "measure": row["measure"],
                    "value": row["value"],
                }
                yield keys | _beside(row, theirs, ("bias", "low", "high"))


def _figure5(study: Study) -> Iterator[pa.Table]:
    for portfolio, key in _FIGURE5.items():
        table = best_algorithms(study, published.PORTFOLIOS[key])
        yield table.add_column(0, "portfolio", pa.repeat(portfolio, len(table)))


def _figure6(methods: dict[tuple[Any, ...], tuple[Scorer, Trials]]) -> Iterator[Row]:
    grid = max((scorer.grid(trials) for scorer, trials in methods.values()), key=np.max)
    for key, (scorer, trials) in methods.items():
        for cost, share in zip(grid, scorer.curve(trials, grid), strict=True):
            yield dict(zip(_KEYS, key, strict=True)) | {"log_ert": cost, "success_rate": share}


KIND = Kind(
    "sampling-effects", compute, (outputs.TABLE3, outputs.TABLE4, outputs.TABLE5, outputs.FIGURE5, outputs.FIGURE6)
)
