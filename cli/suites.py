"""The commands `suite`, `compare` and `reproduce selector`."""

from typing import Any

import click

from ..api import Archive
from .options import FILTERS, PROBLEM_FILTERS, Decorator, archive_argument, choice, given, prints_table, shared
from .output import Output

_METHODS = ("predictive", "energy", "clusters", "dominating", "independent", "minimum")


def _other_tables(prefix: str, *names: str) -> Decorator:
    def in_full(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
        return name and {"algorithms": prefix}.get(name, f"{prefix}_{name}")

    return click.option("--show", type=choice(*names), callback=in_full, help="Which of the result's tables to print.")


def _parts(context: click.Context, option: click.Parameter, value: Any) -> int | str | None:
    return value if value in (None, "auto") else click.IntRange(2).convert(value, option, context)


@click.command()
@archive_argument
@click.option("--method", type=choice(*_METHODS), help="Only predictive goes by results.  [default: energy]")
@click.option("--size", type=click.IntRange(1), metavar="N", help="Instances wanted, or the nearest number attainable.")
@click.option("--accuracy", type=float, help="predictive: share of held-out pairs to order rightly.  [default: 0.95]")
@click.option("--cost", type=choice("evaluations", "seconds", "dimension"), help="predictive: the price of a problem.")
@click.option("--share", type=float, help="predictive: the most to take of the full set's cost, or of its instances.")
@click.option("--hold-out", type=choice("year", "group", "random", "one"), help="[default: year if named, else group]")
@click.option("--groups", metavar="REGEX", help="Finds the group in an algorithm's name.  [default: by like results]")
@click.option("--until", type=int, metavar="YEAR", help="Choose by algorithms up to then; judge by the later ones too.")
@click.option("--per", type=choice("instance", "problem"), help="Of results.  [default: instance if possible; not ERT]")
@click.option("--scaling", type=choice("rank", "zscore", "none"), help="Of each feature.  [default: rank]")
@click.option("--repeats", type=click.IntRange(1), metavar="N", help="Suites to draw.  [default: 1]")
@click.option("--threshold", type=float, help="Graphs: join above this similarity.  [default: 0.5; unscaled, 0.9]")
@click.option("--time-limit", type=float, metavar="SECONDS", help="minimum: when to stop proving.  [default: 60]")
@click.option("--clusters", type=click.IntRange(1), metavar="N", help="clusters: how many.  [default: by silhouette]")
@click.option("--min-clusters", type=click.IntRange(2), metavar="N", help="clusters: the fewest to try.  [default: 10]")
@click.option("--split", metavar="N|auto", callback=_parts, help="clusters: cut the largest into so many again.")
@click.option("--centroid", type=choice("mean", "median"), help="clusters: their centre.  [default: mean]")
@click.option("--nearest", type=float, metavar="PERCENT", help="clusters: draw from this share nearest the centre.")
@click.option("--set", "feature_set", metavar="NAME", help="Feature set, if there are several.")
@click.option("--measure", metavar="ert|error|anytime|SCORE", help="[default: mean cost over the archive's targets]")
@shared("target", "budget", "sample_size", "design", *FILTERS, "seed", "name")
@_other_tables(
    "suite", "members", "validation", "predictions", "candidates", "draws", "quality", "sources", "pool", "features"
)
@prints_table
def suite(archive: Archive, output: Output, show: str | None, **options: Any) -> None:
    """Choose a benchmark suite by earlier results, or by landscape features.

    Prints one row per chosen instance, and how often such a suite misorders held-out algorithms.
    Give the result's name to `run` and `compare` as --selection.
    """
    output.result(archive.suite(**given(options)), show)


@click.command()
@archive_argument
@click.option("--selection", metavar="NAME", help="Compare on each suite that `kodkod suite` stored under this name.")
@click.option("--place/--no-place", default=None, help="Predict places on the full set.  [default: if predictive]")
@click.option("--against", metavar="ALGORITHM", help="The control of the paired tests.  [default: whoever is ahead]")
@click.option("--by", metavar="SETTING", help="Compare the values of this setting, or of several, not the algorithms.")
@click.option("--ranking", type=choice("dsc", "mean", "ert"), help="How to rank on one problem.  [default: dsc]")
@click.option("--test", type=choice("ks", "ad"), help="DSC: Kolmogorov-Smirnov or Anderson-Darling.  [default: ks]")
@click.option("--alpha", type=float, help="Significance level.  [default: 0.05]")
@click.option("--per", type=choice("instance", "problem"), help="What to rank on.  [default: instance, if runs allow]")
@click.option("--measure", metavar="error|ert|anytime|SCORE", help="What is ranked.  [default: error]")
@shared("target", "budget", "algorithms", *PROBLEM_FILTERS, "seed", "name")
@_other_tables("comparison", "algorithms", "dimensions", "pairs", "tests", "ranks", "problems", "quality", "places")
@prints_table
def compare(archive: Archive, output: Output, show: str | None, **options: Any) -> None:
    """Test which algorithms differ significantly.

    Ranks them on each problem, then runs Friedman's and Nemenyi's tests. Prints mean ranks or, over several
    suites, how often each pair had each outcome. Says who is ahead in each dimension, and how surely. On fewer than 10
    problems it works on the runs. On a predictive suite it predicts each new algorithm's place on the full set.
    """
    output.result(archive.compare(**given(options)), show)


@click.command("selector")
@archive_argument
@click.option("--portfolio", type=click.IntRange(1, 5), help="Run Nevergrad's own optimisers, from the paper's five.")
@shared("algorithms")
@click.option("--paper-budget", is_flag=True, help="Spend what the paper did: 30 runs of 10000d, 30 samples of 800d.")
@click.option("--budget", metavar="N|Nd", help="Evaluations of each run.  [default: 10000d; not compiled, 30d]")
@click.option("--runs", type=click.IntRange(1), help="Runs on each instance.  [default: 10; not compiled, 5]")
@click.option("--size", metavar="N|Nd", help="Points in each sample.  [default: 800d; not compiled, 100d]")
@click.option("--repeats", type=click.IntRange(1), help="Samples of each instance.  [default: 1]")
@click.option("--set", "feature_set", metavar="NAME", help="Use this stored feature set instead of sampling.")
@click.option("--no-run", "run", flag_value=False, default=True, help="Use the runs that the archive has.")
@click.option("--replace", is_flag=True, help="Replace runs made under other settings.")
@shared(*PROBLEM_FILTERS, "seed", "name", "jobs", "scheduler")
@_other_tables("reproduction", "suites", "outcomes", "published", "claims")
@prints_table
def reproduce_selector(archive: Archive, output: Output, show: str | None, **options: Any) -> None:
    """SELECTOR, by its own recipe and by kodkod's.

    Samples and runs whatever the archive lacks, on BBOB and CEC in 10 dimensions, by default with compiled DE, PSO
    and CMA-ES at the paper's budget. Then chooses suites in the paper's ways, and says which of its claims hold.
    """
    output.result(archive.reproduce_selector(**given(options)), show)
