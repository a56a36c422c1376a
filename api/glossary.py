"""What the parameters that several commands share mean, for `help()` and for `--help`."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from ..loaders.options import Options

Method = TypeVar("Method", bound=Callable[..., Any])

MEANINGS = {
    "algorithms": "Algorithms, or a stored portfolio.",
    "suite": "Benchmark suite, or several with commas.",
    "functions": "Function numbers, such as 1-5,8. A withdrawn function counts only if it is named.",
    "dimensions": "Dimensions.",
    "instances": "Instance numbers.",
    "selection": "Only the instances of this stored suite.",
    "measure": "ert (at the target), error (at the budget) or anytime (up to it), or an imported score. By default the "
    "budget decides.",
    "target": "The error to reach; by default 1e-8, or else the hardest that most algorithms have.",
    "targets": "Errors such as 10,1e-3. Or, for run-length-based targets, the reference's budgets such as 0.5d,3d, or "
    "run-length for COCO's.",
    "budget": "Evaluations, or evaluations per dimension as in 100d.",
    "feature_set": "The stored feature set, if there are several.",
    "size": "The size of the samples, such as 500 or 100d, if there are several.",
    "sample_size": "The size of the features' samples, such as 500 or 100d, if there are several.",
    "design": "The design of the samples, if there are several.",
    "portfolio": "Narrow the algorithms first, on the training data: icarus, greedy or exact.",
    "portfolio_size": "How many algorithms greedy or exact keeps.",
    "penalty": "log10(evaluations / dimension) that unsolved counts as; by default ten times the slowest solved cost.",
    "trees": "Trees per forest.",
    "resume": "Whether a schedule may pause runs.",
    "split": "Hold out each function (problem), each instance number (instance), or each suite.",
    "folds": "Hold them out in this many groups. By default one at a time, or in ten groups if they are over 50.",
    "repeats": "Validations, each with its own seeds.",
    "append": "Add to the runs that an algorithm has under other settings, and pool them.",
    "replace": "Put the new results in place of those of other settings, and of all that rests on other code.",
    "same_code": "Vouch that changed code does the same as that behind the stored results.",
    "members": "Optimisers for those of a selector's algorithms that are your own, or have only imported results.",
    "using": "Your own measures, models, feature sets and suite methods that the stored results were made with.",
    "seed": "Seed of the random numbers.",
    "name": "Name to store the result under; using it again adds a version.",
    "jobs": "Worker processes; by default all cores, once the work proves long, but none for your own function or "
    "optimiser.",
    "scheduler": "Work on the Dask cluster at this address.",
}
READING = {field.name: field.metadata["help"] for field in fields(Options)}


def explained(meanings: dict[str, str] = MEANINGS) -> Callable[[Method], Method]:
    """Add, to a docstring that ends with its Args, a line for each parameter that it leaves out."""

    def explain(method: Method) -> Method:
        text = inspect.cleandoc(method.__doc__ or "")
        if not text:  # as under python -OO
            return method
        names = [name for name in list(inspect.signature(method).parameters)[1:] if f"\n    {name}:" not in text]
        lines = "".join(f"\n    {name}: {meanings.get(name) or MEANINGS[name]}" for name in names)
        method.__doc__ = text + ("" if "\nArgs:" in text else "\n\nArgs:") + lines
        return method

    return explain
