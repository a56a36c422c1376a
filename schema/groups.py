"""The groups into which each suite's authors divide its functions."""

_BBOB = {
    "separable": (1, 5),
    "moderately conditioned": (6, 9),
    "ill-conditioned": (10, 14),
    "multi-modal": (15, 19),
    "weakly structured": (20, 24),
}
_CEC_2020 = {"unimodal": (1, 1), "basic": (2, 4), "hybrid": (5, 7), "composition": (8, 10)}

# The first and last function of each.
GROUPS = {
    "bbob": _BBOB,
    "bbob-largescale": _BBOB,
    "bbob-boxed": _BBOB,
    "bbob-mixint": _BBOB,
    "bbob-noisy": {"moderate noise": (101, 106), "severe noise": (107, 121), "noisy multi-modal": (122, 130)},
    "cec2013": {"unimodal": (1, 5), "multimodal": (6, 20), "composition": (21, 28)},
    "cec2014": {"unimodal": (1, 3), "multimodal": (4, 16), "hybrid": (17, 22), "composition": (23, 30)},
    "cec2015": {"unimodal": (1, 2), "multimodal": (3, 5), "hybrid": (6, 8), "composition": (9, 15)},
    "cec2017": {"unimodal": (1, 3), "multimodal": (4, 10), "hybrid": (11, 20), "composition": (21, 30)},
    "cec2020": _CEC_2020,
    "cec2021": _CEC_2020,
    "cec2022": {"unimodal": (1, 1), "basic": (2, 5), "hybrid": (6, 8), "composition": (9, 12)},
}
