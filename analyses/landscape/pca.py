"""Principal components of the points, alone ("x") and with their values ("init")."""

import numpy as np

from .sample import Sample
from .sheet import Group, Reason, Sheet

_MEASURES = ("expl_var", "expl_var_PC1")


def _names(*matrices: str) -> tuple[str, ...]:
    return tuple(f"pca.{measure}.{matrix}" for measure in _MEASURES for matrix in matrices)


def _fill(sample: Sample, sheet: Sheet) -> None:
    design = sample.design
    scatter = np.empty((sample.instances, design.dimension + 1, design.dimension + 1))
    scatter[:, :-1, :-1] = design.centred @ design.centred.T
    scatter[:, -1, :-1] = scatter[:, :-1, -1] = sample.centred @ design.centred.T
    scatter[:, -1, -1] = design.size * sample.variance
    widths = np.column_stack([np.tile(design.width, (sample.instances, 1)), sample.width])

    sheet.undefined(GROUP.names, Reason.TOO_FEW_POINTS, design.size < 2)
    sheet.undefined(_names("cor_x", "cor_init"), Reason.CONSTANT_X, design.has_constant)
    sheet.undefined(_names("cov_x"), Reason.CONSTANT_X, not np.ptp(design.columns, axis=1).any())
    for data, matrix, width in (("x", scatter[:1, :-1, :-1], widths[:1, :-1]), ("init", scatter, widths)):
        to_covariance = width / width.max(axis=1, keepdims=True)
        to_correlation = np.diagonal(matrix, axis1=1, axis2=2) ** -0.5
        for kind, scale in (("cov", to_covariance), ("cor", to_correlation)):
            needed, first = _names(f"{kind}_{data}")
            sheet[needed], sheet[first] = _explained(matrix * scale[:, :, None] * scale[:, None, :])


def _explained(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of the components that 90% of the variance needs, and the first one's share of it."""
    variances = np.linalg.eigvalsh(np.nan_to_num(matrices, posinf=0, neginf=0))[:, ::-1]
    shares = np.cumsum(variances, axis=1) / variances.sum(axis=1, keepdims=True)
    return ((shares < 0.9 - 1e-12).sum(axis=1) + 1) / shares.shape[1], shares[:, 0]


GROUP = Group(_names("cov_x", "cor_x", "cov_init", "cor_init"), _fill, design_only=_names("cov_x", "cor_x"))
