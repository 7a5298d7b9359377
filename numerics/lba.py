"""The likelihood of a race of two linear ballistic accumulators with positive rates, and its gradient."""

import math

import numpy as np

from .arrays import FloatArray, IntArray
from .compiling import LOOP_OPTIONS, compile_internal, make_jit_decorator
from .contaminants import LOWER, UNDECIDED, UPPER

START_RANGE, GAP, MEAN, SD, NON_DECISION = range(5)
"""The parameters of one accumulator. Its threshold lies `GAP` above the range of starting points."""
_MIN_DECISION_S = 1e-6


@compile_internal
def _evaluate_normal(z: float) -> tuple[float, float]:
    """Return the standard normal density and distribution function at `z`."""
    return math.exp(-z * z / 2) / math.sqrt(2 * math.pi), math.erfc(-z / math.sqrt(2)) / 2


@make_jit_decorator(**LOOP_OPTIONS)
def differentiate_race(
    accumulators: FloatArray, cell: IntArray, time: FloatArray, outcome: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return each trial's likelihood, and its derivatives with shape trials × 2 × parameters.

    Args:
        accumulators: The parameters, with shape cells × (`LOWER`, `UPPER`) × parameters.
        cell: The cell index of each trial.
        time: The time of each response, or the time by which there was none.
        outcome: The outcome code of each trial.
    """
    truncation = np.empty((len(accumulators), 2, 2))
    for index, side in np.ndindex(len(accumulators), 2):
        pdf, cdf = _evaluate_normal(accumulators[index, side, MEAN] / accumulators[index, side, SD])
        truncation[index, side, 0], truncation[index, side, 1] = pdf / cdf, cdf
    likelihoods, derivatives = np.empty(len(time)), np.empty((len(time), 2, 5))
    # Each has the derivatives by the parameters, and then the value.
    density, survival = np.empty((2, 6)), np.empty((2, 6))
    for trial in range(len(time)):
        index = cell[trial]
        for side in range(2):
            start_range, gap = accumulators[index, side, START_RANGE], accumulators[index, side, GAP]
            mean, sd = accumulators[index, side, MEAN], accumulators[index, side, SD]
            t = max(time[trial] - accumulators[index, side, NON_DECISION], _MIN_DECISION_S)
            near_rate, far_rate = gap / t, (gap + start_range) / t
            near, far = (near_rate - mean) / sd, (far_rate - mean) / sd
            # The smaller tail keeps its precision if the truncation leaves only a tiny probability.
            sign = -1.0 if near > 0 else 1.0
            near_pdf, near_tail = _evaluate_normal(sign * near)
            far_pdf, far_tail = _evaluate_normal(sign * far)
            pdf_difference, cdf_difference = far_pdf - near_pdf, sign * (far_tail - near_tail)
            # The density and the distribution function without truncation, times `start_range`.
            raw_density = mean * cdf_difference - sd * pdf_difference
            tail_area = t * sd * (sign * (far * far_tail - near * near_tail) + pdf_difference)
            failure = (sign > 0) * start_range - tail_area
            near_flux, far_flux = near_rate * near_pdf / sd, far_rate * far_pdf / sd
            hazard, positive_probability = truncation[index, side, 0] / sd, truncation[index, side, 1]
            scale = 1 / (start_range * positive_probability)
            density[side, START_RANGE] = scale * (far_flux / t - raw_density / start_range)
            density[side, GAP] = scale * (far_flux - near_flux) / t
            density[side, MEAN] = scale * (cdf_difference - far_flux + near_flux - hazard * raw_density)
            density[side, SD] = scale * (
                near * near_flux - far * far_flux - pdf_difference + hazard * mean / sd * raw_density
            )
            density[side, NON_DECISION] = scale * (far_rate * far_flux - near_rate * near_flux) / t
            density[side, 5] = max(scale * raw_density, 0.0)
            survival[side, START_RANGE] = scale * (sign * far_tail - tail_area / start_range)
            survival[side, GAP] = scale * cdf_difference
            survival[side, MEAN] = scale * (hazard * failure - t * cdf_difference)
            survival[side, SD] = scale * (t * pdf_difference - hazard * mean / sd * failure)
            survival[side, NON_DECISION] = scale * raw_density
            survival[side, 5] = min(max(1 - scale * failure, 0.0), 1.0)
        is_undecided = outcome[trial] == UNDECIDED
        for side in range(2):
            other, other_outcome = 1 - side, UPPER if side == LOWER else LOWER
            by_density = (not is_undecided and outcome[trial] != other_outcome) * survival[other, 5]
            by_survival = survival[other, 5] if is_undecided else (outcome[trial] != side) * density[other, 5]
            for parameter in range(5):
                derivatives[trial, side, parameter] = (
                    by_density * density[side, parameter] + by_survival * survival[side, parameter]
                )
            likelihoods[trial] = by_density * density[side, 5] + by_survival * survival[side, 5]
    return likelihoods, derivatives


@make_jit_decorator(**LOOP_OPTIONS)
def sum_by_cell(derivatives: FloatArray, weights: FloatArray, cell: IntArray, cell_count: int) -> FloatArray:
    """Return the weighted sum of the trials' `derivatives` in each cell."""
    sums = np.zeros((cell_count, 2, 5))
    for trial in range(len(cell)):
        for side in range(2):
            for parameter in range(5):
                sums[cell[trial], side, parameter] += weights[trial] * derivatives[trial, side, parameter]
    return sums
