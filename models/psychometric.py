"""Psychometric functions with guess and lapse rates (Wichmann and Hill 2001).

    ψ(x) = γ + (1 − γ − λ) F((x − m) / s)

F is the normal distribution function for a rising curve, its mirror for a falling one, and exp(−z² / 2) for
a window. An agent's x is in seconds. That of `fit_psychometric` is in units of the tested range.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from ..numerics import FloatArray
from .declaration import CurveModel
from .free_parameter import FreeParameter, Prior

Shape = Literal["rising", "falling", "window"]
RATE_PSEUDO_COUNTS = (0.5, 5.0)
"""The prior on γ and λ, as the numbers of additional trials with and without a lapse."""
_RATE_PRIOR = Prior(
    RATE_PSEUDO_COUNTS[0] / sum(RATE_PSEUDO_COUNTS), sum(1 / count for count in RATE_PSEUDO_COUNTS) ** 0.5, 1
)
"""The normal prior with the same mode and curvature on the logit scale."""
_MIN_RATE = 1 / (1 + math.exp(15))

LOCATION = FreeParameter(
    "location_s",
    -20,
    20,
    "linear",
    0.1,
    prior=Prior(0, 20, 0.9),
    plausible=(-0.05, 0.05),
    description="m, the center of a window or the midpoint of a cumulative curve.",
)
SD = FreeParameter(
    "sd_s",
    math.exp(-10),
    math.exp(10),
    prior=Prior(0.2, 2, 0.6),
    plausible=(0.08, 0.2),
    description="s, the SD of the Gaussian or of the cumulative normal.",
)
_RATES = tuple(
    FreeParameter(name, _MIN_RATE, 1 - _MIN_RATE, "logit", 1, "baseline", _RATE_PRIOR, (0.02, 0.1), text)
    for name, text in (("guess_rate", "γ, the floor."), ("lapse_rate", "λ, 1 minus the ceiling."))
)
CURVE_PARAMETERS = (LOCATION, SD, *_RATES)


def evaluate_core(shape: Shape, z: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return F and its derivative at each `z`."""
    from scipy.special import ndtr

    gaussian = np.exp(-z * z / 2)
    if shape == "window":
        return gaussian, -z * gaussian
    sign = 1 if shape == "rising" else -1
    return ndtr(sign * z), sign * gaussian / math.sqrt(2 * math.pi)


def apply_rates(core_probability: FloatArray, guess_rate: Any, lapse_rate: Any) -> FloatArray:
    """Return ψ, given F as `core_probability`."""
    return guess_rate + (1 - guess_rate - lapse_rate) * core_probability


def _compute_probability(shape: Shape, values: Mapping[str, Any], level: FloatArray) -> FloatArray:
    core_probability = evaluate_core(shape, (level - values[LOCATION.name]) / values[SD.name])[0]
    return apply_rates(core_probability, values["guess_rate"], values["lapse_rate"])


def _restrict_parameters(shape: Shape, level: FloatArray) -> tuple[FreeParameter, ...]:
    """Return the parameters with the bounds within which `level` can identify them.

    The rates of a cumulative curve stay below ½, so that it cannot reverse its direction.
    """
    low, high = float(level.min()), float(level.max())
    extent = high - low
    return (
        replace(LOCATION, low=low - extent / 2, high=high + extent / 2),
        replace(SD, low=extent / 100, high=2 * extent),
        *(replace(rate, low=1e-4, high=0.95 if shape == "window" else 0.5) for rate in _RATES),
    )


CURVES = {
    shape: CurveModel(
        label=f"psychometric curve, {shape}",
        description=f"a {shape} psychometric function with guess and lapse rates (Wichmann & Hill, 2001)",
        parameters=CURVE_PARAMETERS,
        null={"guess_rate": 0.5, "lapse_rate": 0.5},
        compute_probability=partial(_compute_probability, shape),
        restrict_parameters=partial(_restrict_parameters, shape),
    )
    for shape in get_args(Shape)
}
