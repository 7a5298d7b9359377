"""The compiled quantile function of a Wiener process's first passage at the lower boundary, for a = 1."""

import math

import numpy as np

from .arrays import FloatArray
from .compiling import LOOP_OPTIONS, compile_internal, make_jit_decorator
from .wiener_distribution import MAX_DECISION_TIME

_LONG_TIME_THRESHOLD = 0.05
"""The time below which two images are accurate to 1e-17, and from which at most 12 modes are."""


@compile_internal
def _compute_mills_ratio(x: float) -> float:
    """Return the upper tail probability of the standard normal at `x`, divided by its density there."""
    if x > 30:
        inverse_square = 1 / (x * x)
        return (1 - inverse_square * (1 - 3 * inverse_square * (1 - 5 * inverse_square))) / x
    return math.sqrt(math.pi / 2) * math.erfc(x / math.sqrt(2)) * math.exp(min(x * x / 2, 600.0))


@compile_internal
def _sum_images(u: float, v: float, w: float) -> tuple[float, float]:
    """Return the CDF and the density at time `u` from the short-time series, for `v` ≤ 0."""
    sd = math.sqrt(u)
    cdf = density = 0.0
    for sign, distance in ((1.0, w), (-1.0, 2 - w)):
        weight = math.exp(-v * w - v * v * u / 2 - distance * distance / (2 * u)) / math.sqrt(2 * math.pi)
        cdf += sign * weight * _compute_mills_ratio((distance - v * u) / sd)
        x = (distance + v * u) / sd
        if x > 0:
            cdf += sign * weight * _compute_mills_ratio(x)
        else:
            cdf += sign * math.exp(v * (distance - w)) * math.erfc(x / math.sqrt(2)) / 2
        density += sign * weight * distance / (u * sd)
    return cdf, density


@compile_internal
def _sum_modes(u: float, v: float, w: float, sine: float, cosine: float) -> tuple[float, float]:
    """Return the mass after time `u` and the density, given the `sine` and `cosine` of πw."""
    decay = math.exp(-(math.pi**2) / 2 * u)
    weight, ratio, previous_sine = 1.0, decay, 0.0
    tail = density = 0.0
    for mode in range(1, 13):
        density += mode * sine * weight
        tail += mode * sine * weight / (v * v + (mode * math.pi) ** 2)
        previous_sine, sine = sine, 2 * cosine * sine - previous_sine
        ratio *= decay * decay
        weight *= ratio
        if weight < 1e-17:
            break
    factor = math.pi * decay * math.exp(-v * w - v * v * u / 2)
    return 2 * factor * tail, factor * density


@make_jit_decorator(**LOOP_OPTIONS)
def invert_lower_cdf(
    quantile_levels: FloatArray, v: FloatArray, w: FloatArray, lower_probability: FloatArray
) -> FloatArray:
    """Return the first-passage times at `quantile_levels`, conditional on the lower boundary, for `v` ≤ 0.

    `lower_probability` is the probability of that boundary. The asinh of a level's log odds is nearly linear
    in log time, so Newton's method needs few iterations on that scale. A shrinking bracket safeguards it.
    """
    times = np.empty(len(v))
    for trial in range(len(v)):
        drift, start, level = v[trial], w[trial], quantile_levels[trial]
        sine, cosine = math.sin(math.pi * start), math.cos(math.pi * start)
        target = math.asinh(math.log(level / (1 - level)) / 2)
        low, high = 1e-4 * start * start / (1 - drift), MAX_DECISION_TIME
        time = min(start / (3 - drift) * math.exp(target), high)
        for _ in range(100):
            if time < _LONG_TIME_THRESHOLD:
                cdf, density = _sum_images(time, drift, start)
                tail = lower_probability[trial] - cdf
            else:
                tail, density = _sum_modes(time, drift, start, sine, cosine)
                cdf = lower_probability[trial] - tail
            half_log_odds = math.log(max(cdf, 0.0) / max(tail, 0.0)) / 2
            residual = math.asinh(half_log_odds) - target
            slope = time * density * lower_probability[trial] / (2 * cdf * tail)
            step = residual * math.sqrt(1 + half_log_odds * half_log_odds) / slope
            proposal = time * math.exp(-step)
            low, high = (low, time) if residual > 0 else (time, high)
            is_inside = low <= proposal <= high
            time = proposal if is_inside else math.sqrt(low * high)
            # Convergence is quadratic, so the remaining error is about the square of the step.
            if (is_inside and abs(step) < 1e-5) or high - low < 1e-10 * time:
                break
        times[trial] = time
    return times
