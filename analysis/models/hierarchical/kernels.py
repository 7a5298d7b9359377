"""The compiled prior, in coordinates in which the posterior is nearly a standard normal.

A position holds the group means μ, the logarithms of the between-subject SDs τ, and a value z for each
subject-specific coefficient θ. With the subject's log-likelihood approximated as η θ − h θ² / 2,

    θ = (η + μ / τ²) / p + z / √p,    p = h + 1 / τ²,

where η decreases linearly with the preceding coefficients. This is the centred parameterization where the
trials are informative and the non-centred one where they are not (Papaspiliopoulos, Roberts and Sköld 2007).
The approximation affects only the sampling speed: the density is exact for any η and h.
"""

import math
from typing import NamedTuple

import numpy as np

from ....numerics.arrays import FloatArray, IntArray
from ....numerics.compiling import make_jit_decorator

_compiled = make_jit_decorator(error_model="numpy")


class PriorGeometry(NamedTuple):
    """The arrays of a `Hierarchy` and of the quadratic approximation, in the format of the kernels."""

    unit_subject_indices: IntArray
    weights: FloatArray
    coefficient_parameter_indices: IntArray
    low: FloatArray
    high: FloatArray
    prior_means: FloatArray
    prior_sds: FloatArray
    subject_sd_indices: IntArray
    subject_sd_scales: FloatArray
    varying_indices: IntArray
    """The indices of the coefficients that vary between subjects."""
    linear: FloatArray
    """η with all other coefficients at 0, with shape subjects × coefficients."""
    quadratic: FloatArray
    """One matrix for each subject: h on the diagonal, and in each row the decrease of η per preceding
    coefficient.
    """


@_compiled
def set_points(coefficients: FloatArray, geometry: PriorGeometry, points: FloatArray) -> None:
    """Set each unit's parameters, within their bounds, from the subjects' coefficients."""
    weights, low, high = geometry.weights, geometry.low, geometry.high
    parameter_indices, subject_indices = geometry.coefficient_parameter_indices, geometry.unit_subject_indices
    points.fill(0.0)
    for unit in range(len(points)):
        for index in range(len(parameter_indices)):
            points[unit, parameter_indices[index]] += (
                weights[unit, index] * coefficients[subject_indices[unit], index]
            )
        for parameter in range(points.shape[1]):
            points[unit, parameter] = min(high[parameter], max(low[parameter], points[unit, parameter]))


@_compiled
def accumulate_gradients(
    points: FloatArray,
    point_gradients: FloatArray,
    geometry: PriorGeometry,
    coefficient_gradients: FloatArray,
) -> None:
    """Backpropagate `point_gradients` to the subjects' coefficients, adding to `coefficient_gradients`."""
    weights, low, high = geometry.weights, geometry.low, geometry.high
    parameter_indices, subject_indices = geometry.coefficient_parameter_indices, geometry.unit_subject_indices
    for unit in range(len(points)):
        for index in range(len(parameter_indices)):
            parameter = parameter_indices[index]
            if low[parameter] < points[unit, parameter] < high[parameter]:
                coefficient_gradients[subject_indices[unit], index] += (
                    weights[unit, index] * point_gradients[unit, parameter]
                )


@_compiled
def _compute_prior_precisions(position: FloatArray, geometry: PriorGeometry) -> FloatArray:
    """Return 1 / τ² for each coefficient that varies between subjects. The other elements are undefined."""
    precisions = np.empty(len(geometry.prior_means))
    for index in geometry.varying_indices:
        precisions[index] = math.exp(-2 * position[len(precisions) + geometry.subject_sd_indices[index]])
    return precisions


@_compiled
def transform_position(
    position: FloatArray, geometry: PriorGeometry, coefficients: FloatArray, points: FloatArray
) -> None:
    """Write the subjects' `coefficients` and the units' parameters (`points`) at `position`."""
    coefficient_count = len(geometry.prior_means)
    cursor = coefficient_count + len(geometry.subject_sd_scales)
    prior_precisions = _compute_prior_precisions(position, geometry)
    for subject in range(len(coefficients)):
        for index in range(coefficient_count):
            coefficients[subject, index] = position[index]
        for index in geometry.varying_indices:
            prior_precision = prior_precisions[index]
            precision = geometry.quadratic[subject, index, index] + prior_precision
            weighted_mean = geometry.linear[subject, index] + prior_precision * position[index]
            for other_index in range(coefficient_count):
                if other_index != index:
                    weighted_mean -= (
                        geometry.quadratic[subject, index, other_index] * coefficients[subject, other_index]
                    )
            coefficients[subject, index] = weighted_mean / precision + position[cursor] / math.sqrt(precision)
            cursor += 1
    set_points(coefficients, geometry, points)


@_compiled
def compute_log_prior(
    position: FloatArray,
    geometry: PriorGeometry,
    coefficients: FloatArray,
    points: FloatArray,
    point_gradients: FloatArray,
    gradient: FloatArray,
) -> float:
    """Return the log prior including its Jacobian, and write the log posterior's `gradient`.

    `point_gradients` holds the derivatives of the log-likelihood by `points`.
    """
    coefficient_count = len(geometry.prior_means)
    coefficient_gradients = np.empty(coefficients.shape)
    coefficient_gradients.fill(0.0)
    accumulate_gradients(points, point_gradients, geometry, coefficient_gradients)
    total = 0.0
    for index in range(coefficient_count):
        z_score = (position[index] - geometry.prior_means[index]) / geometry.prior_sds[index]
        total -= z_score * z_score / 2
        gradient[index] = -z_score / geometry.prior_sds[index]
    for index, scale in enumerate(geometry.subject_sd_scales):
        ratio = math.exp(position[coefficient_count + index]) / scale
        total += position[coefficient_count + index] - ratio * ratio / 2
        gradient[coefficient_count + index] = 1 - ratio * ratio
    cursor = len(position)
    prior_precisions = _compute_prior_precisions(position, geometry)
    reversed_indices = geometry.varying_indices[::-1]
    for subject in range(len(coefficients) - 1, -1, -1):
        for index in reversed_indices:
            cursor -= 1
            sd_index = coefficient_count + geometry.subject_sd_indices[index]
            prior_precision = prior_precisions[index]
            precision = geometry.quadratic[subject, index, index] + prior_precision
            conditional_sd = 1 / math.sqrt(precision)
            deviation = coefficients[subject, index] - position[index]
            total += (
                math.log(conditional_sd) - position[sd_index] - prior_precision * deviation * deviation / 2
            )
            coefficient_gradient = coefficient_gradients[subject, index] - prior_precision * deviation
            d_prior_precision = (position[cursor] * conditional_sd / 2 - deviation) / precision
            gradient[cursor] = coefficient_gradient * conditional_sd
            gradient[index] += prior_precision * (deviation + coefficient_gradient / precision)
            gradient[sd_index] += (
                prior_precision
                * (deviation * deviation + 1 / precision - 2 * coefficient_gradient * d_prior_precision)
                - 1
            )
            for other_index in range(coefficient_count):
                if other_index != index:
                    coefficient_gradients[subject, other_index] -= (
                        coefficient_gradient * geometry.quadratic[subject, index, other_index] / precision
                    )
        for index in range(coefficient_count):
            if geometry.subject_sd_indices[index] < 0:
                gradient[index] += coefficient_gradients[subject, index]
    return total
