"""Dispersion: how close together the best points lie (Lunacek and Whitley 2006)."""

from .distances import mean_and_median
from .sample import Design, Sample
from .sheet import Group, Reason, Sheet

_PERCENTS = (2, 5, 10, 25)
_KINDS = ("ratio_mean", "ratio_median", "diff_mean", "diff_median")


def _fill(sample: Sample, sheet: Sheet) -> None:
    """Mean and median distance among the points with y <= a quantile, against those among all points."""
    design = sample.design
    whole = design.shared(_whole_sample)
    for percent in _PERCENTS:
        names = [f"disp.{kind}_{percent:02}" for kind in _KINDS]
        sheet.undefined(names[:1], Reason.DUPLICATES, whole[0] == 0)
        sheet.undefined(names[1:2], Reason.DUPLICATES, whole[1] == 0)
        for instance, count in enumerate(sample.count_below(percent, inclusive=True)):
            if count < 2:
                sheet.put(instance, dict.fromkeys(names, Reason.TOO_FEW_POINTS))
                continue
            mean, median = mean_and_median(design.columns[:, sample.order[instance, :count]])
            values = mean / whole[0], median / whole[1], mean - whole[0], median - whole[1]
            sheet.put(instance, dict(zip(names, values, strict=True)))


def _whole_sample(design: Design) -> tuple[float, float]:
    return mean_and_median(design.columns)


GROUP = Group(
    tuple(f"disp.{kind}_{percent:02}" for kind in _KINDS for percent in _PERCENTS), _fill, uses_distances=True
)
