"""The declaration of the diffusion model for conflict tasks, which `numerics/conflict.py` solves."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..numerics import BoolArray, FloatArray, IntArray
from ..numerics.contaminants import UNCODED, UNDECIDED
from .declaration import ChoiceModel, Pullback, ResponseSummary, UnitValues
from .free_parameter import FreeParameter, Prior

_STEP_S = 0.005
"""The time step of the likelihood. It is the smallest SD of the non-decision time."""
_MAX_TIME_S = 20.0
"""A slower response has the likelihood of this time."""


def _make_rows(
    values: UnitValues, unit: IntArray, congruency: FloatArray
) -> tuple[FloatArray, IntArray, FloatArray]:
    """Return the parameter sets, each trial's index into them, and the factors that were applied to them.

    If any trial has no distractor, a second set for each unit follows, whose amplitude is 0.
    """
    from ..numerics.conflict import PARAMETERS

    rows = np.column_stack([values[name] for name in PARAMETERS])
    copies = np.unique(congruency == 0)
    factors = np.ones((len(copies), 1, len(PARAMETERS)))
    factors[copies, :, PARAMETERS.index("amplitude")] = 0
    row = unit + len(rows) * (len(copies) - 1) * (congruency == 0)
    return (factors * rows).reshape(-1, len(PARAMETERS)), row, factors


def _differentiate_likelihoods(
    values: UnitValues, unit: IntArray, congruency: FloatArray, time: FloatArray, outcome: IntArray
) -> tuple[FloatArray, Pullback]:
    from ..numerics.conflict import (
        PARAMETERS,
        differentiate_conflict_densities,
        integrate_densities,
        pull_back_integral,
    )

    rows, row, factors = _make_rows(values, unit, congruency)
    position = np.clip(time, 0, _MAX_TIME_S) / _STEP_S
    step = position.astype(np.int64)
    table, pull_back_densities = differentiate_conflict_densities(rows, _STEP_S, int(step.max()) + 2)
    total = table.sum(axis=2, keepdims=True)
    survival = np.maximum(1 - _STEP_S * integrate_densities(total), 0)
    table = np.concatenate([table, total, survival], axis=2)  # The third axis has the outcome codes.
    index = ((2 * row + (congruency > 0)) * table.shape[2] + outcome) * table.shape[3] + step
    indices, fractions = np.array([index, index + 1]), np.array([step + 1 - position, position - step])

    def pull_back(weights: FloatArray) -> UnitValues:
        sums = np.bincount(indices.ravel(), (fractions * weights).ravel(), table.size)
        sums = np.asarray(sums, float).reshape(table.shape)
        by_total = sums[:, :, UNCODED] - _STEP_S * pull_back_integral(sums[:, :, UNDECIDED])
        gradients = pull_back_densities(sums[:, :, :UNCODED] + by_total[:, :, None])
        gradients = (factors * gradients.reshape(len(factors), -1, len(PARAMETERS))).sum(axis=0)
        return dict(zip(PARAMETERS, gradients.T, strict=True))

    return (table.ravel()[indices] * fractions).sum(axis=0), pull_back


def _simulate(
    values: UnitValues, unit: IntArray, congruency: FloatArray, uniforms: FloatArray
) -> tuple[FloatArray, BoolArray]:
    from scipy.special import ndtri

    from ..numerics.conflict import sample_decisions

    decision_s, is_correct = sample_decisions(
        *_make_rows(values, unit, congruency)[:2], congruency > 0, uniforms
    )
    deviation_s = values["non_decision_sd_s"][unit] * ndtri(uniforms[:, 2])
    return decision_s + np.abs(values["non_decision_s"][unit] + deviation_s), is_correct


def estimate_starts(summary: ResponseSummary) -> Sequence[Mapping[str, Any]]:
    """Return starting points for an early, an intermediate and a late pulse.

    They are derived from the moments of the response times, as in EZ diffusion.
    """
    first_decile, median, ninth_decile = map(summary.get_quantile, (0.1, 0.5, 0.9))
    decision_s = np.minimum(0.5 * (ninth_decile - first_decile) + 0.01, 0.8 * median)
    log_odds = 1.3 * np.minimum(summary.log_odds, math.log(99))
    v = np.sqrt(log_odds * np.tanh(log_odds / 2) / (2 * decision_s))
    a = log_odds / v
    start = {
        "a": a,
        "v": v,
        "amplitude": np.clip(0.7 * v * summary.effect_s, -a / 3, a / 3),
        "shape": 2.0,
        "start_shape": 4.0,
        "non_decision_s": median - 0.8 * decision_s,
        "non_decision_sd_s": decision_s / 4,
    }
    return [start | {"tau_s": factor * decision_s} for factor in (0.25, 0.8, 2.5)]


CONFLICT = ChoiceModel(
    label="diffusion for conflict tasks",
    description="a diffusion model for conflict tasks (Ulrich, Schröter, Leuthold & Birngruber, 2015)",
    parameters=(
        FreeParameter("a", 0.2, 6.0, prior=Prior(1.1, 0.6, 0.3), description="The boundary separation."),
        FreeParameter("v", 0.05, 20.0, prior=Prior(4, 0.7, 0.4), description="The drift rate."),
        FreeParameter(
            "amplitude",
            -1.5,
            1.5,
            "linear",
            0.2,
            "effect",
            Prior(0.15, 1.5, 0.4),
            (0.08, 0.25),
            "The peak of the pulse, in the unit of `a`.",
        ),
        FreeParameter(
            "tau_s", 0.01, 2.0, role="effect", prior=Prior(0.08, 1), description="The pulse's time constant."
        ),
        FreeParameter(
            "shape",
            1.3,
            5.0,
            role="shape",
            prior=Prior(2, 0.3),
            description="The pulse peaks at (shape − 1) · tau_s.",
        ),
        FreeParameter(
            "start_shape",
            1.5,
            50.0,
            role="shape",
            prior=Prior(4, 0.8),
            description="The shape of the symmetric beta distribution of the starting point.",
        ),
        FreeParameter(
            "non_decision_s",
            0.05,
            3.0,
            prior=Prior(0.35, 0.6, 0.3),
            description="The mean non-decision time.",
        ),
        FreeParameter(
            "non_decision_sd_s",
            0.005,
            0.5,
            prior=Prior(0.04, 0.7, 0.4),
            description="The SD of the non-decision time.",
        ),
    ),
    fixed=("shape",),
    null={"amplitude": 0.0},
    simulate=_simulate,
    uniform_count=3,
    compute_likelihoods=lambda *arguments: _differentiate_likelihoods(*arguments)[0],
    differentiate_likelihoods=_differentiate_likelihoods,
    estimate_starts=estimate_starts,
    distractor_parameters=("amplitude", "tau_s"),
)
