"""Selectors that are really run, beside their members: on held-out BBOB functions, and on suites never trained on.

    python benchmarks/selectors_run.py ARCHIVE [--ngopt]

The runs stay in ARCHIVE, so a second call only prints. The figures do not depend on the machine's speed.
"""

import sys

import numpy as np

import kodkod
from kodkod.analyses.data.losses import read_losses
from kodkod.analyses.data.options import choose_measure
from kodkod.analyses.selectors.intervals import bounds
from kodkod.archive.scope import Scope

MEMBERS = [
    *("scipy:SLSQP", "scipy:BFGS", "scipy:Powell", "minion:NelderMead"),
    *("minion:BIPOP_aCMAES", "minion:jSO", "minion:DA", "minion:ARRDE"),
]
TRAINING = {
    "bbob": {"dimensions": "2,5,10", "instances": "1-5"},
    "cec2013": {"dimensions": "2,5,10", "runs": 2},
    "cec2017": {"dimensions": "2,10", "runs": 2},
}
UNSEEN = {"mabbob": {"dimensions": "2,5,10", "functions": "1-100"}, "cec2022": {"dimensions": "2,10", "runs": 10}}
# NGOpt takes 3 ms an evaluation, so it makes one run on each of these.
FEW = {
    "bbob": {"dimensions": "2,5,10", "instances": 1},
    "mabbob": {"dimensions": "2,5,10", "functions": "1-12"},
    "cec2022": {"dimensions": "2,10"},
}
FOLDS = np.random.default_rng(0).permutation(np.arange(1, 25)).reshape(6, 4).tolist()
ANYTIME = {"measure": "anytime", "budget": "1000d"}


def trained(archive, name, **options):
    if name not in archive.results()["name"].to_pylist():
        archive.train_selector(algorithms=MEMBERS, name=name, **options)
    return name


def without(functions):
    """The other function numbers. They are left out of every suite, which is more than is needed."""
    return [function for function in range(1, 31) if function not in functions]


def figures(archive, suite, algorithms, **filters):
    """Each problem's function, and by problem and algorithm the mean anytime area and mean log10 of the error."""
    scope = Scope.of(archive._store, algorithms, suite, **filters)
    anytime, error = (
        read_losses(archive._store, scope, choose_measure(m, None, "1000d")) for m in ("anytime", "error")
    )
    logs = np.vectorize(lambda errors: np.nan if errors is None else np.log10(errors).mean())(error.samples)
    return anytime.problems["function"].to_numpy(), np.stack([1 - anytime.values, logs], axis=2)


def beside(archive, suite, selectors, rivals, **filters):
    """The same with the selector first. On BBOB, each function has the one that did not see it."""
    function, found = figures(archive, suite, [*selectors, *rivals], **filters)
    return function, np.concatenate([np.nanmean(found[:, : len(selectors)], 1)[:, None], found[:, len(selectors) :]], 1)


def show(title, names, parts):
    """Suites count equally, and the interval redraws the functions of each."""
    rng, drawn = np.random.default_rng(0), 0
    for function, found in parts:
        _, label = np.unique(function, return_inverse=True)
        count = label.max() + 1
        weights = rng.multinomial(count, np.full(count, 1 / count), 4000)[:, label]
        drawn = drawn + np.tensordot(weights / weights.sum(1, keepdims=True), found, 1) / len(parts)
    means = np.mean([found.mean(axis=0) for _, found in parts], axis=0)
    low, high = bounds(drawn[:, :1] - drawn, min(len(set(function)) for function, _ in parts))
    print(
        f"\n{title}\n\n| | area | log10 error | selector's area less this | selector's error less this |\n"
        + "|---" * 5
        + "|"
    )
    for place, name in enumerate(["selector", *names]):
        leads = (
            f"{means[0, k] - means[place, k]:+.3f} ({low[place, k]:+.3f} to {high[place, k]:+.3f})" for k in (0, 1)
        )
        print(f"| {name} | {means[place, 0]:.3f} | {means[place, 1]:.2f} | {' | '.join(leads)} |")


def against_the_estimate(archive, relays):
    """Held-out BBOB problems: the loss of real runs over that which validation states."""
    ratios = {"anytime loss": [], "ERT": []}
    for number, functions in enumerate(FOLDS):
        where = {"suite": "bbob", "functions": functions}
        stated = archive.validate_selector(selector=relays[number], **where)["selector_predictions"]
        real = 1 - figures(archive, "bbob", [relays[number]])[1][:, 0, 0]
        ratios["anytime loss"] += list(real / stated["cost"].to_numpy())
        schedule = trained(archive, f"schedule{number}", suite="bbob", functions=without(functions))
        for row in archive.validate_selector(selector=schedule, **where)["selector_predictions"].to_pylist():
            # Ten times the estimate must be affordable, or a real ERT would rest on a success or two.
            if row["ert"] <= 3000 * row["dimension"]:
                problem = {"functions": row["function"], "dimensions": row["dimension"], "instances": "1-5"}
                archive.run("bbob", algorithms=schedule, budget="30000d", runs=2, **problem)
                query = "SELECT ert FROM ert WHERE algorithm = ? AND problem = ? AND target = 1e-8"
                ratios["ERT"].append(archive.query(query, [schedule, row["problem"]])[0][0].as_py() / row["ert"])
    for name, found in ratios.items():
        print(f"\nReal {name} over its estimate, on {len(found)} problems: {np.exp(np.log(found).mean()):.3f}")
        print("Quartiles:", np.percentile(found, [25, 75]).round(2))


def main(path, *flags):
    archive = kodkod.open(path)
    for suite, options in (TRAINING | UNSEEN).items():
        archive.run(suite, algorithms=MEMBERS, **options)
    on_training = {"suite": list(TRAINING), **ANYTIME}
    selectors = {
        "bbob": [trained(archive, f"relay{n}", functions=without(f), **on_training) for n, f in enumerate(FOLDS)]
    }
    for name, functions in zip(selectors["bbob"], FOLDS, strict=True):
        archive.run("bbob", algorithms=name, functions=functions, **TRAINING["bbob"])
    for suite, options in UNSEEN.items():
        selectors[suite] = [trained(archive, "relay", **on_training)]
        archive.run(suite, algorithms=["relay", trained(archive, "bbob-only", suite="bbob", **ANYTIME)], **options)
    print("Best in training:", archive.summarize(algorithms=MEMBERS, **on_training).table["algorithm"][0])
    parts = {suite: beside(archive, suite, names, MEMBERS) for suite, names in selectors.items()}
    for suite, part in parts.items():
        show(suite, MEMBERS, [part])
    show("The three together", MEMBERS, list(parts.values()))
    for suite in UNSEEN:
        show(f"{suite}, trained on BBOB alone", MEMBERS, [beside(archive, suite, ["bbob-only"], MEMBERS)])
    against_the_estimate(archive, selectors["bbob"])
    if "--ngopt" in flags:
        for suite, options in FEW.items():
            archive.run(suite, algorithms="NGOpt", **options)
            show(
                f"{suite}, where NGOpt ran", ["NGOpt"], [beside(archive, suite, selectors[suite], ["NGOpt"], **options)]
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
