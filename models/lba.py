"""The linear ballistic accumulator (Brown and Heathcote 2008), with one accumulator for each response.

Each accumulator starts uniformly between 0 and A, and rises linearly to the threshold b = A + B. Its rate is
normal and truncated at 0 (Heathcote and Love 2012), so each trial has a response. The rate of the correct
accumulator has an SD of 1, which sets the scale. A distractor adds `distractor_rate` to the mean rate of the
response that it indicates.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ..numerics import BoolArray, FloatArray, IntArray
from .declaration import ChoiceModel, Pullback, ResponseSummary, UnitValues
from .free_parameter import FreeParameter, ParameterRole, Prior

_COLUMNS = (
    ("start_range", "start_range"),
    ("threshold_gap", "threshold_gap"),
    ("error_rate", "correct_rate"),
    ("error_rate_sd", ""),
    ("non_decision_s", "non_decision_s"),
)
"""For each parameter of `numerics.lba`, its name in the incorrect and in the correct accumulator."""
_MEAN = 2


def _make_accumulators(values: UnitValues) -> FloatArray:
    """Return the parameters of `numerics.lba`, as units × 3 congruencies × (error, correct) × parameters."""
    accumulators = np.ones((len(values["start_range"]), 3, 2, len(_COLUMNS)))
    for column, names in enumerate(_COLUMNS):
        for side, name in enumerate(names):
            if name:
                accumulators[:, :, side, column] = values[name][:, None]
    accumulators[:, [0, 2], [0, 1], _MEAN] += values["distractor_rate"][:, None]
    return accumulators


def _differentiate_likelihoods(
    values: UnitValues, unit: IntArray, congruency: FloatArray, time: FloatArray, outcome: IntArray
) -> tuple[FloatArray, Pullback]:
    from ..numerics.lba import differentiate_race, sum_by_cell

    accumulators, cell = _make_accumulators(values), 3 * unit + congruency.astype(np.int64) + 1
    likelihoods, derivatives = differentiate_race(accumulators.reshape(-1, 2, 5), cell, time, outcome)

    def pull_back(weights: FloatArray) -> UnitValues:
        sums = sum_by_cell(derivatives, weights, cell, 3 * len(accumulators)).reshape(accumulators.shape)
        gradients = {"distractor_rate": sums[:, [0, 2], [0, 1], _MEAN].sum(axis=1)}
        for names, column_sums in zip(_COLUMNS, sums.sum(axis=1).T, strict=True):
            for name, side_sums in zip(names, column_sums, strict=True):
                gradients[name] = gradients.get(name, 0) + side_sums
        return gradients

    return likelihoods, pull_back


def _simulate(
    values: UnitValues, unit: IntArray, congruency: FloatArray, uniforms: FloatArray
) -> tuple[FloatArray, BoolArray]:
    from scipy.special import ndtr, ndtri

    accumulators = _make_accumulators(values)[unit, congruency.astype(np.int64) + 1]
    start_range, gap, mean, sd, non_decision_s = accumulators.T
    rates = mean - sd * ndtri(uniforms.T[:2] * ndtr(mean / sd))
    times = (gap + start_range * uniforms.T[2:]) / np.maximum(rates, 1e-300) + non_decision_s
    return times.min(axis=0), times[1] < times[0]


def _estimate_starts(summary: ResponseSummary) -> Sequence[Mapping[str, FloatArray]]:
    starts = []
    for fraction, rate in ((0.6, 4.0), (0.3, 6.0), (0.85, 3.0)):
        non_decision_s = fraction * summary.get_quantile(0.05)
        decision_s = summary.get_quantile(0.5) - non_decision_s
        starts.append(
            {
                "start_range": 0.5 * rate * decision_s,
                "threshold_gap": 0.75 * rate * decision_s,
                "correct_rate": np.full(len(decision_s), rate),
                "error_rate": rate - 0.8 * summary.log_odds,
                "distractor_rate": rate * summary.effect_s / decision_s,
                "non_decision_s": non_decision_s,
            }
        )
    return starts


def _declare_linear(
    name: str,
    low: float,
    high: float,
    center: float,
    unit: float,
    description: str,
    role: ParameterRole = "baseline",
) -> FreeParameter:
    """Return a parameter whose prior is normal around `center`, with an SD of `unit`."""
    return FreeParameter(name, low, high, "linear", unit, role, Prior(center, 1), description=description)


LBA = ChoiceModel(
    label="linear ballistic accumulator",
    description="a linear ballistic accumulator (Brown & Heathcote, 2008) with positive rates",
    # The parameters trade off almost linearly, so logarithms would make their joint distribution curved.
    parameters=(
        _declare_linear("start_range", 0.01, 10, 0.6, 0.6, "A, the range of the starting points."),
        _declare_linear("threshold_gap", 0.02, 10, 1.0, 0.7, "B, the threshold minus A."),
        _declare_linear("correct_rate", 0.1, 20, 4, 1.5, "The mean rate of the correct accumulator."),
        _declare_linear("error_rate", -25, 15, 1.5, 1.5, "The mean rate of the incorrect accumulator."),
        FreeParameter(
            "error_rate_sd", 0.1, 10, prior=Prior(1, 0.5), description="The SD of the incorrect rate."
        ),
        _declare_linear(
            "distractor_rate", -1, 5, 0.5, 0.5, "What a distractor adds to its response's rate.", "effect"
        ),
        _declare_linear("non_decision_s", 0.01, 2, 0.2, 0.15, "The non-decision time."),
    ),
    fixed=("error_rate_sd",),
    null={"distractor_rate": 0.0},
    simulate=_simulate,
    uniform_count=4,
    compute_likelihoods=lambda *arguments: _differentiate_likelihoods(*arguments)[0],
    differentiate_likelihoods=_differentiate_likelihoods,
    estimate_starts=_estimate_starts,
    distractor_parameters=("distractor_rate",),
)
