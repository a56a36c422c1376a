"""Meta-models: how well linear and quadratic models fit, and their coefficients (Mersmann et al. 2011)."""

from . import regression
from .sample import Sample
from .sheet import Group, Reason, Sheet

_LINEAR = tuple(
    f"ela_meta.lin_simple.{name}" for name in ("adj_r2", "intercept", "coef.min", "coef.max", "coef.max_by_min")
)
_QUADRATIC = ("ela_meta.quad_simple.adj_r2", "ela_meta.quad_simple.cond")
_LINEAR_INTERACTIONS = "ela_meta.lin_w_interact.adj_r2"
_QUADRATIC_INTERACTIONS = "ela_meta.quad_w_interact.adj_r2"


def _fill(sample: Sample, sheet: Sheet) -> None:
    _fill_linear(sample, sheet)
    _fill_quadratic(sample, sheet)
    for name, terms in (
        (_LINEAR_INTERACTIONS, regression.interactions),
        (_QUADRATIC_INTERACTIONS, regression.quadratic_interactions),
    ):
        model = regression.fit(sample, terms)
        sheet[name] = model.adjusted_r2
        sheet.undefined([name], model.reason)


def _fill_linear(sample: Sample, sheet: Sheet) -> None:
    design, model = sample.design, regression.fit(sample, regression.linear)
    r2, intercept, least, greatest, ratio = _LINEAR
    sizes = regression.slopes(sample, model)
    sheet[r2] = model.adjusted_r2
    sheet[intercept] = sample.mean - (design.centre / design.width) @ model.coefficients[1:] * sample.width
    sheet[least], sheet[greatest] = sizes.min(axis=0), sizes.max(axis=0)
    sheet[ratio] = sizes.max(axis=0) / sizes.min(axis=0)
    sheet.undefined(_LINEAR, model.reason)
    sheet.undefined([ratio], Reason.ZERO_COEFFICIENT, sizes.min(axis=0) == 0)


def _fill_quadratic(sample: Sample, sheet: Sheet) -> None:
    model = regression.fit(sample, regression.quadratic)
    r2, condition = _QUADRATIC
    sizes = regression.curvatures(sample, model)
    sheet[r2], sheet[condition] = model.adjusted_r2, sizes.max(axis=0) / sizes.min(axis=0)
    sheet.undefined(_QUADRATIC, model.reason)
    sheet.undefined([condition], Reason.NO_CURVATURE, sizes.max(axis=0) == 0)
    sheet.undefined([condition], Reason.ZERO_COEFFICIENT, sizes.min(axis=0) == 0)


GROUP = Group((*_LINEAR, _LINEAR_INTERACTIONS, *_QUADRATIC, _QUADRATIC_INTERACTIONS), _fill)
