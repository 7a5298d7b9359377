"""The drift-diffusion model (Ratcliff 1978), without and with inter-trial variability.

The noise SD is 1, and the upper boundary is the correct response. A distractor multiplies the drift rate by
1 ± `light`. `analysis.fit_diffusion` names the parameters by their symbols and puts them on a linear scale,
because either of its boundaries may be the more frequent one and its effects are additive.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..numerics import BoolArray, FloatArray, IntArray
from .declaration import ChoiceModel, ResponseSummary, UnitValues
from .free_parameter import FreeParameter, Prior

NON_DECISION = FreeParameter(
    "non_decision_s",
    0.01,
    5.0,
    prior=Prior(0.4, 0.5, 0.25),
    plausible=(0.38, 0.58),
    description="t0, the minimum non-decision time.",
)
START_POINT = FreeParameter(
    "start_point",
    0.02,
    0.98,
    "logit",
    role="shape",
    prior=Prior(0.5, 0.3, 0.2),
    description="w, the mean starting point, as a fraction of a from the incorrect boundary.",
)
PARAMETERS = {
    "a": FreeParameter(
        "separation",
        0.1,
        10.0,
        prior=Prior(1.5, 0.5, 0.7 / 3),
        plausible=(1.0, 1.6),
        description="a, the boundary separation.",
    ),
    "v": FreeParameter(
        "drift_rate",
        0.1,
        20.0,
        prior=Prior(2.5, 0.8, 0.3),
        plausible=(2.3, 3.6),
        description="v, the mean drift rate without a distractor.",
    ),
    "t0": NON_DECISION,
    "w": START_POINT,
    "sv": FreeParameter(
        "drift_sd",
        0.001,
        10.0,
        role="shape",
        prior=Prior(0.5, 1.0, None),
        description="sv, the across-trial SD of the drift rate.",
    ),
    "sw": FreeParameter(
        "start_point_range",
        0.001,
        0.99,
        role="shape",
        prior=Prior(0.1, 1.0, None),
        description="sw, the width of the uniform distribution of w, clipped at the boundaries.",
    ),
    "st0": FreeParameter(
        "non_decision_range_s",
        0.001,
        3.0,
        role="shape",
        prior=Prior(0.1, 1.0, None),
        description="st0, the width of the uniform distribution of the non-decision time.",
    ),
}
"""The parameters by symbol, in the column order of a parameter row of `numerics.wiener`."""
LIGHT = FreeParameter(
    "light",
    -1.5,
    1.5,
    "linear",
    0.5,
    "effect",
    Prior(0.15, 1, 0.3),
    (0.0, 0.25),
    description="The fraction of v that a congruent distractor adds and an incongruent one subtracts.",
)
SIMPLE_VALUES = {"w": 0.5, "sv": 0.0, "sw": 0.0, "st0": 0.0}
"""The values of the parameters that the simple model lacks."""
OMITTED_VALUES = {parameter.name: SIMPLE_VALUES.get(symbol, 0.0) for symbol, parameter in PARAMETERS.items()}
"""The value that each parameter has if it is omitted, by name. Omitting t0 gives decision times."""
_LINEAR_PRIOR_FACTOR = 2.0
"""The factor by which a linear prior is widened, since it lacks the long upper tail of a log-normal one."""
_START_FRACTIONS = (0.8, 0.6, 0.95)
"""The non-decision time of each starting point, as a fraction of a unit's fifth percentile."""


def get_linear_bounds(symbol: str) -> tuple[float, float]:
    """Return a parameter's bounds on the linear scale, where v is signed and a time or a width may be 0."""
    parameter = PARAMETERS[symbol]
    return {"a": parameter.low, "w": parameter.low, "v": -parameter.high}.get(symbol, 0.0), parameter.high


def make_linear_prior(symbol: str) -> Prior:
    """Return a parameter's prior, linearized at its centre and widened. For the signed v, its mean is 0."""
    parameter = PARAMETERS[symbol]
    prior = parameter.full_prior
    factor = _LINEAR_PRIOR_FACTOR * prior.centre * (1 - prior.centre if parameter.scale == "logit" else 1)
    centre = 0.0 if symbol == "v" else prior.centre
    return Prior(centre, factor * prior.sd, prior.spread and factor * prior.spread)


def _make_rows(values: UnitValues, unit: IntArray, congruency: FloatArray) -> FloatArray:
    """Return the seven parameters of each trial."""
    from ..numerics.wiener_trials import compute_max_sw

    a, v, t0, w, sv, sw, st0 = np.broadcast_arrays(*(values.get(*item) for item in OMITTED_VALUES.items()))
    rows = np.column_stack([a, v, t0, w, sv, np.clip(compute_max_sw(w), 0, sw), st0]).take(unit, axis=0)
    rows[:, 1] *= 1 + congruency * values[LIGHT.name][unit]
    return rows


def _simulate(
    values: UnitValues, unit: IntArray, congruency: FloatArray, uniforms: FloatArray
) -> tuple[FloatArray, BoolArray]:
    from ..numerics import wiener_sample

    return wiener_sample(uniforms, *_make_rows(values, unit, congruency).T)


def _compute_likelihoods(
    values: UnitValues, unit: IntArray, congruency: FloatArray, time: FloatArray, outcome: IntArray
) -> FloatArray:
    from ..numerics.wiener_trials import compute_likelihoods

    return compute_likelihoods(time, outcome, _make_rows(values, unit, congruency))


def list_start_times(summary: ResponseSummary) -> list[tuple[FloatArray, FloatArray]]:
    """Return the non-decision time and the mean decision time of each starting point of a search."""
    leading_edge, median = summary.get_quantile(0.05), summary.get_quantile(0.5)
    return [
        (fraction * leading_edge, 1.2 * (median - fraction * leading_edge)) for fraction in _START_FRACTIONS
    ]


def _estimate_starts(summary: ResponseSummary) -> Sequence[Mapping[str, FloatArray]]:
    return [
        {
            "separation": np.sqrt(2 * summary.log_odds * decision_s),
            "drift_rate": np.sqrt(summary.log_odds / (2 * decision_s)),
            "non_decision_s": non_decision_s,
        }
        for non_decision_s, decision_s in list_start_times(summary)
    ]


DIFFUSION = ChoiceModel(
    label="diffusion",
    description="a diffusion model (after Ratcliff, 1978) with a drift rate for each congruency",
    parameters=(PARAMETERS["a"], PARAMETERS["v"], NON_DECISION, LIGHT),
    null={LIGHT.name: 0.0},
    simulate=_simulate,
    uniform_count=5,
    compute_likelihoods=_compute_likelihoods,
    estimate_starts=_estimate_starts,
    distractor_parameters=(LIGHT.name,),
)
FULL_DIFFUSION = replace(
    DIFFUSION,
    label="full diffusion",
    description=f"{DIFFUSION.description}, a free starting point and inter-trial variability",
    parameters=(*PARAMETERS.values(), LIGHT),
)
